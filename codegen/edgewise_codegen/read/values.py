"""What the reader knows about a value without running the code that makes it."""

import ast
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from edgewise_codegen.model import Dialect, FunctionNode, Site

if TYPE_CHECKING:
    from edgewise_codegen.read.frames import Frame

MAX_OPTIONS = 500
MAX_ITEMS = 20_000


class Value:
    """On its own, a value that only a run can tell."""

    __slots__ = ()


UNKNOWN = Value()
INPUT = Value()
"""The state that a node or router is given."""


@dataclass(slots=True, eq=False)
class Guard:
    """A branch that a run may or may not take."""

    site: Site


Guards = tuple[Guard, ...]


@dataclass(slots=True, eq=False)
class Const(Value):
    """`literal` spells it, `use` last gave it, and `member` is its name in an enum.

    That is `Class.NAME` if the member is printed so, rather than as its value.
    """

    value: object
    literal: Site | None = None
    use: Site | None = None
    member: str | None = None


NONE = Const(None)


@dataclass(slots=True, eq=False)
class Items(Value):
    """A list, tuple or set. Unless `exact`, these are only the items that it might hold.

    If `filtered`, some of them may be there only to be taken out.
    """

    items: list[Value]
    guards: Guards
    exact: bool = True
    site: Site | None = None
    filtered: bool = False


@dataclass(slots=True, eq=False)
class Table(Value):
    """A dict. It might lack the keys in `maybe`; `others` are the values under unknown keys.

    `filtered` means that code which cannot be followed may have taken any key out for good.
    """

    entries: dict[object, tuple[Const, Value]]
    guards: Guards
    site: Site | None = None
    maybe: set[object] = field(default_factory=set)
    others: list[Value] = field(default_factory=list)
    filtered: bool = False

    @property
    def exact(self) -> bool:
        return not self.maybe and not self.others


@dataclass(slots=True, eq=False)
class OneOf(Value):
    choices: list[Value]


@dataclass(slots=True, eq=False)
class Lazy(Value):
    """An import or a call, worked out only if a graph turns out to depend on it."""

    work: Callable[[], Value] | None
    result: Value = UNKNOWN


@dataclass(slots=True, eq=False)
class External(Value):
    """Something from outside the project, by its dotted name."""

    name: str


@dataclass(slots=True, eq=False)
class Made(Value):
    """The result of calling something external; a subscript's `maker` ends in `[]`.

    `looped` means that it is a `Send` made on every turn of a loop of unknown length.
    """

    maker: str
    args: list[Value]
    keywords: Mapping[str, Value]
    site: Site
    looped: bool = False


@dataclass(slots=True, eq=False)
class Namespace(Value):
    """A module of the project, or a folder of modules."""

    path: Path


@dataclass(slots=True, eq=False)
class Function(Value):
    """`args` and `keywords` are bound already. `run` works out its body in a prepared frame.

    `decorators` may wrap it, and `renamed` is what was assigned to its `__name__`.
    """

    node: FunctionNode
    site: Site
    closure: "Frame"
    run: Callable[["Frame"], Value]
    defaults: Mapping[str, Value]
    owner: "Class | None" = None
    binding: str = "method"
    args: tuple[Value, ...] = ()
    keywords: Mapping[str, Value] | None = None
    decorators: tuple[Value, ...] = ()
    wraps: "Function | None" = None
    renamed: Value | None = None

    @property
    def name(self) -> str:
        return "<lambda>" if isinstance(self.node, ast.Lambda) else self.node.name


@dataclass(slots=True, eq=False)
class Class(Value):
    node: ast.ClassDef
    site: Site
    frame: "Frame"
    bases: list[Value]


@dataclass(slots=True, eq=False)
class Instance(Value):
    """With `defaults`, a field that was not set has the value that the class gives it.

    `builder` is set where the class derives from `StateGraph`.
    """

    of: Class
    guards: Guards
    defaults: bool
    attributes: dict[str, Value] = field(default_factory=dict)
    builder: "Builder | None" = None


@dataclass(slots=True, eq=False)
class Super(Value):
    after: Class
    instance: Value


@dataclass(slots=True)
class Arguments:
    """A call's values. `open` if a `*` or `**` of something unknown may add more."""

    args: list[Value]
    keywords: dict[str, Value]
    site: Site
    open: bool = False


@dataclass(slots=True)
class Wire:
    """One call made on a builder. `guard` is the branch that it depends on, if any."""

    method: str
    arguments: Arguments
    guard: Guard | None = None
    looped: bool = False


@dataclass(slots=True, eq=False)
class Builder(Value):
    """`escapes` are the calls that hand it to code which cannot be followed."""

    creation: Wire
    dialect: Dialect
    guards: Guards
    loop: ast.AST | None
    stack: tuple[Function, ...]
    wires: list[Wire] = field(default_factory=list)
    escapes: list[Site] = field(default_factory=list)


@dataclass(slots=True, eq=False)
class Compiled(Value):
    builder: Builder
    name: Value


@dataclass(slots=True, eq=False)
class Method(Value):
    """A builder's method, taken without being called."""

    builder: Builder
    name: str


def force(value: Value) -> Value:
    while type(value) is Lazy:
        # Taking the work away first makes a value that depends on itself unknown.
        if work := value.work:
            value.work = None
            value.result = force(work())
        value = value.result
    return value


def one_of(values: Iterable[Value]) -> Value:
    choices: dict[Value, None] = {}
    for value in values:
        if type(value) is OneOf:
            choices.update(dict.fromkeys(value.choices))
        else:
            choices[value] = None
    if len(choices) == 1:
        return next(iter(choices))
    if len(choices) > MAX_OPTIONS:
        return OneOf([UNKNOWN, *list(choices)[: MAX_OPTIONS - 1]])
    return OneOf(list(choices)) if choices else UNKNOWN


def options(value: Value) -> list[Value]:
    """Everything that a value might be, worked out."""
    if not isinstance(value, OneOf | Lazy):
        return [value]
    found: list[Value] = []
    seen: set[Value] = set()
    waiting: list[Value] = [value]
    while waiting:
        value = force(waiting.pop())
        if value in seen:
            continue
        seen.add(value)
        if type(value) is OneOf:
            waiting.extend(reversed(value.choices))
        else:
            found.append(value)
    return found or [UNKNOWN]


def members(value: Value) -> list[Value]:
    """Everything that a value might be or, where it is a list, might hold."""
    found: list[Value] = []
    for option in options(value):
        if type(option) is Items:
            for item in option.items:
                found += options(item)
        else:
            found.append(option)
    return found


def text_of(value: Value | None) -> str | None:
    value = value and force(value)
    return value.value if type(value) is Const and isinstance(value.value, str) else None


def printed(value: Value) -> Value:
    """What `str` and an f-string see in a value."""
    return Const(value.member) if type(value) is Const and "." in (value.member or "") else value


def truth(value: Value) -> bool | None:
    """Whether a value counts as true; None if only a run can tell."""
    answers: set[bool | None] = set()
    for option in options(value):
        match option:
            case Const():
                answers.add(bool(option.value))
            case Items(exact=True):
                answers.add(bool(option.items))
            case Table(exact=True):
                answers.add(bool(option.entries))
            case Function() | Class() | Builder() | Compiled():
                answers.add(True)
            case _:
                return None
    return answers.pop() if len(answers) == 1 else None
