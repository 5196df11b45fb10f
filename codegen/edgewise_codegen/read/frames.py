"""The state of one reading: variables, the branches being explored, and the work left."""

import ast
from collections.abc import Callable
from pathlib import Path

from edgewise_codegen.model import FunctionNode, ReadError, Site, Source
from edgewise_codegen.read.outline import Outline
from edgewise_codegen.read.sources import Files
from edgewise_codegen.read.values import (
    Builder,
    Class,
    Const,
    External,
    Function,
    Guard,
    Guards,
    Lazy,
    Value,
    one_of,
)

FUEL = 60_000
"""Loop turns, calls and copied items in one stage of a reading, with more for a long file.

Past it, loops and calls give unknown results.
"""
MAX_COPIED = 10_000_000
TOO_BRANCHED = "The file has too many branches and variables to read. Split it into modules."

Names = dict[str, Value]


class World:
    """`in_body` is set while a node's or router's function is explored, rather than wiring."""

    def __init__(self, files: Files, root: Source, run_module: Callable[["Frame"], object]) -> None:
        self.files = files
        self.root = root
        self.run_module = run_module
        self.modules: dict[Path, Frame | None] = {}
        self.frames: list[Frame] = []
        self.builders: list[Builder] = []
        self.functions: list[Function] = []
        self.entered: set[FunctionNode] = set()
        self.labels: dict[FunctionNode, set[str | None]] = {}
        self.guards: Guards = ()
        self.stack: tuple[Function, ...] = ()
        self.loop: ast.AST | None = None
        self.in_body = False
        self.may_stop = False
        self.asks = False
        self.set_on_input: list[Const] = []
        self.wrappers: list[Site] = []
        self.copied = 0
        self.refuel()

    def refuel(self) -> None:
        self._fuel = FUEL + len(self.root.text) // 10

    def doubt(self, guards: Guards) -> Guard | None:
        """The branch, if any, that makes the present code uncertain for a value made earlier."""
        for index, guard in enumerate(self.guards):
            if index >= len(guards) or guards[index] is not guard:
                return guard
        return None

    def spend(self, amount: int = 1) -> bool:
        enough = amount <= self._fuel
        self._fuel -= amount if enough else 0
        return enough

    def within(
        self, guards: Guards, stack: tuple[Function, ...], in_body: bool, work: Callable[[], Value]
    ) -> Value:
        before = self.guards, self.stack, self.in_body
        self.guards, self.stack, self.in_body = guards, stack, in_body
        try:
            return work()
        finally:
            self.guards, self.stack, self.in_body = before

    def release(self) -> None:
        """Break the cycles among frames and values, so that they need no garbage collection."""
        for frame in self.frames:
            frame.names.clear()
            frame.returns.clear()
            frame.defining = None
        for builder in self.builders:
            builder.wires.clear()
        self.frames.clear()
        self.modules.clear()
        self.builders.clear()
        self.functions.clear()

    def later(self, work: Callable[[], Value]) -> Lazy:
        """Put work off, to be done as if from here."""
        guards, stack, in_body = self.guards, self.stack, self.in_body
        return Lazy(lambda: self.within(guards, stack, in_body, work))


class Frame:
    """The variables of a module, a class body, or one call of a function."""

    __slots__ = (
        "arguments",
        "broken",
        "continued",
        "defining",
        "function",
        "names",
        "outer",
        "outline",
        "parent",
        "returns",
        "scope",
        "source",
        "statement",
        "world",
    )

    def __init__(self, world: World, source: Source, parent: "Frame | None" = None) -> None:
        world.frames.append(self)
        self.world = world
        self.source = source
        self.parent = parent
        self.outline: Outline = parent.outline if parent else Outline(source)
        self.scope: FunctionNode | None = parent.scope if parent else None
        self.statement: ast.stmt = parent.statement if parent else ast.Pass(lineno=1, end_lineno=1)
        self.function: Function | None = None
        self.defining: Class | None = None
        self.names: Names = {}
        self.arguments: Names = {}
        self.outer: tuple[str, ...] = ()
        self.returns: list[Value] = []
        self.broken: list[Names] = []
        self.continued: list[Names] = []

    def site(self, node: ast.expr | ast.stmt) -> Site:
        return Site(self.source, node, self.statement, self.scope)

    def inner(self) -> "Frame":
        return Frame(self.world, self.source, self)

    def holder(self, name: str) -> "Frame | None":
        frame: Frame | None = self
        while frame is not None and name not in frame.names:
            frame = frame.parent
        return frame

    def lookup(self, name: str) -> Value:
        if name in self.names:
            return self.names[name]
        return self.parent.lookup(name) if self.parent else External(f"builtins.{name}")

    def copy_of(self, names: Names) -> Names:
        self.world.copied += len(names)
        if self.world.copied > MAX_COPIED:
            raise ReadError(self.source.path, TOO_BRANCHED, self.statement.lineno)
        return names.copy()

    def merge(self, outcomes: list[Names]) -> None:
        """Go on with whatever each variable might be after any of several paths."""
        merged = outcomes[0]
        for names in outcomes[1:]:
            for name, value in names.items():
                other = merged.setdefault(name, value)
                if other is not value:
                    merged[name] = one_of((other, value))
        self.names = merged
