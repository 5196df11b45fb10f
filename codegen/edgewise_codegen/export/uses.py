"""Where a project uses its compiled graphs: `graph.invoke(...)`, `self.app.stream(...)`."""

import ast
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from edgewise_codegen.edits import syntax
from edgewise_codegen.edits.lookup import code_of
from edgewise_codegen.export.rewrite import Files, Rewrite
from edgewise_codegen.model import Graph

RUNNING = ("ainvoke", "astream", "invoke", "stream")

_Giving = defaultdict[object, set[int]]
"""For a call or a name, the positions of the graphs that it gives."""


class Use(NamedTuple):
    """`call` is there if the member is called."""

    graph: Graph
    file: Rewrite
    member: ast.Attribute
    call: ast.Call | None

    @property
    def input(self) -> ast.expr | None:
        """What a run is started with."""
        given = self.call.args if self.call and self.member.attr in RUNNING else ()
        return next(iter(given), None)


def find_uses(graphs: Sequence[Graph], files: Files) -> list[Use]:
    # By a `compile` call, and by the name of a function that returns the graph.
    calls, exported = _Giving(set), _Giving(set)
    holders = {path: _Holders(file, calls) for path, file in files.items()}
    for index, graph in enumerate(graphs):
        for call in code_of(graph).calls:
            if call.method == "compile":
                calls[call.site.node].add(index)
        for name in graph.compiled:
            holders[graph.path].names[name].add(index)
            exported[name].add(index)
    for path, file in files.items():
        for alias in file.all(ast.alias):
            holders[path].names[syntax.local_name(alias)] |= exported[alias.name]
        holders[path].add_assigned()
        holders[path].add_factories()
    found: list[Use] = []
    for path, file in files.items():
        holders[path].add_assigned()
        found += (Use(graphs[index], file, *use) for index, use in holders[path].members())
    return found


class _Holders:
    """The variables of one file that are given a graph, and never anything else."""

    def __init__(self, file: Rewrite, calls: _Giving) -> None:
        self._file, self._calls = file, calls
        self.names = _Giving(set)

    def add_assigned(self) -> None:
        always: dict[str, set[int]] = {}
        for statement in self._file.all(ast.Assign):
            name, value = _dotted(statement.targets[0]), statement.value
            if name and not isinstance(value, ast.Constant):
                given = self._given(value)
                always[name] = always.get(name, given) & given
        for name, given in always.items():
            self.names[name] |= given

    def add_factories(self) -> None:
        for function in self._file.functions:
            if isinstance(last := function.body[-1], ast.Return):
                self._calls[function.name] |= self._given(last.value)

    def members(self) -> Iterator[tuple[int, tuple[ast.Attribute, ast.Call | None]]]:
        calls = {call.func: call for call in self._file.all(ast.Call)}
        for member in self._file.all(ast.Attribute):
            for index in self._given(member.value) if isinstance(member.ctx, ast.Load) else ():
                yield index, (member, calls.get(member))

    def _given(self, node: ast.expr | None) -> set[int]:
        if isinstance(node, ast.Await):
            return self._given(node.value)
        if isinstance(node, ast.Call):
            return self._calls.get(node) or self._calls[syntax.last_name(node.func)]
        return self.names[_dotted(node)]


def _dotted(node: ast.expr | None) -> str | None:
    match node:
        case ast.Name(id=name):
            return name
        case ast.Attribute(value=ast.Name(id=owner), attr=name):
            return f"{owner}.{name}"
    return None
