"""What the reader finds in a module: graphs, and where in the source each part is written.

None of it may be changed. The records that a reading makes by the thousand are not frozen only
because that would take four times as long.
"""

import ast
from collections.abc import Iterator, Mapping, Set
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple

from edgewise.errors import GraphError
from edgewise.graph.topology import Edge, Join, Key, Router, Topology
from edgewise_codegen.signatures import PARAMETERS, parameter_name

Dialect = Literal["edgewise", "langgraph"]

Part = str | Edge | Router | Key
"""Something in a graph that can be selected. A string is a node's name, or START or END."""

Definition = ast.FunctionDef | ast.AsyncFunctionDef
FunctionNode = Definition | ast.Lambda

StateKind = Literal["typeddict", "dataclass", "pydantic", "other"]

Role = Literal[
    "node",  # the name given to add_node
    "source",  # where an edge, a join or a router starts
    "target",  # where a fixed edge or a join ends
    "table",  # a value of a dict table
    "label",  # a key of a dict table
    "listed",  # an item of a list table: label and target at once
    "return",  # an answer in a router's body
    "literal",  # an item of a router's Literal return type
    "goto",  # a Command's goto in a node's body
    "declared",  # an item of a node's Command[Literal[...]] return type, or of destinations=
    "send",  # the first argument of a Send
    "interrupt",  # an item of interrupt_before or interrupt_after
]


class ReadError(GraphError):
    """A file cannot be read, or lacks the graph asked for. The message includes the place."""

    def __init__(self, path: Path, reason: str, line: int | None = None, column: int = 1) -> None:
        super().__init__(f"{path}:{line}: {reason}" if line else f"{path}: {reason}")
        self.path = path
        self.reason = reason
        self.line = line
        self.column = column


@dataclass(frozen=True, slots=True)
class Place:
    """A range of lines in a file, counted from 1, both ends included."""

    path: Path
    line: int
    end_line: int


@dataclass(frozen=True, slots=True, weakref_slot=True, eq=False, repr=False)
class Source:
    """A parsed file. Trees are shared between readings, so they must not be changed."""

    path: Path
    text: str
    tree: ast.Module


@dataclass(slots=True)
class Site:
    """A piece of syntax, the innermost statement around it, and the function that holds that."""

    source: Source
    node: ast.expr | ast.stmt
    statement: ast.stmt
    scope: FunctionNode | None

    @property
    def place(self) -> Place:
        return Place(self.source.path, self.node.lineno, self.node.end_lineno or self.node.lineno)

    def at(self, node: ast.expr | ast.stmt) -> "Site":
        return Site(self.source, node, self.statement, self.scope)


class Places(Mapping[Part, Place]):
    """The lines of each part, worked out from its site when they are asked for."""

    def __init__(self, sites: Mapping[Part, Site]) -> None:
        self._sites = sites

    def __getitem__(self, part: Part) -> Place:
        return self._sites[part].place

    def __iter__(self) -> Iterator[Part]:
        return iter(self._sites)

    def __len__(self) -> int:
        return len(self._sites)


@dataclass(slots=True)
class Call:
    """A call of `StateGraph` or of a builder's method.

    `shared` says why changing the call would change more than one thing (a loop, a helper called
    twice).
    """

    site: Site
    method: str
    shared: str | None = None

    @property
    def arguments(self) -> dict[str, ast.expr]:
        """By LangGraph's parameter names, however they were passed."""
        call = self.site.node
        if not isinstance(call, ast.Call):
            return {}
        found: dict[str, ast.expr] = {}
        for name, argument in zip(PARAMETERS[self.method], call.args, strict=False):
            if type(argument) is ast.Starred:
                break
            found[name] = argument
        for keyword in call.keywords:
            if keyword.arg:
                found[parameter_name(self.method, keyword.arg)] = keyword.value
        return found

    @property
    def alone(self) -> bool:
        """Whether the call is a whole statement, rather than a link of a chain or a value."""
        call, statement = self.site.node, self.site.statement
        return (
            isinstance(statement, ast.Expr)
            and statement.value is call
            and isinstance(call, ast.Call)
            and not (isinstance(call.func, ast.Attribute) and isinstance(call.func.value, ast.Call))
        )


@dataclass(slots=True)
class Mention:
    """A place that names a node, a label, or both at once.

    `use` is the expression at that place. `literal` is the string constant that spells the name:
    the same syntax, or the value of a constant elsewhere; None if the name is computed, is START
    or END, or is a function's own. `owner` is the node or router whose code or table this is.
    """

    role: Role
    node: str | None
    label: str | None
    use: Site
    literal: Site | None
    owner: str | Router | None = None


@dataclass(slots=True)
class Write:
    """A key in an update that a node returns. `always` if every return holds it.

    `in_place` means that the node sets it on the state that it was given, and returns that.
    `filtered` means that the node may take it out again before it returns.
    """

    key: str
    site: Site
    always: bool
    in_place: bool = False
    filtered: bool = False


class Prompt(NamedTuple):
    """A `prompt_node(...)` call, and the `node.yaml` that it names.

    `name` is None where only a run can tell the file, `path` also where there is none, and `text`
    also where it cannot be read.
    """

    site: Site
    name: str | None = None
    path: Path | None = None
    text: str | None = None


class Wrapping(NamedTuple):
    """What stands between a graph and a function.

    `wrappers` are the functions that the project's decorators may put in its place, and `bound`
    the parameters that `functools.partial` gives by name.
    """

    wrappers: tuple[Site, ...] = ()
    bound: tuple[str, ...] = ()


UNWRAPPED = Wrapping()


@dataclass(slots=True)
class NodeCode:
    """How a node is added and what its function does.

    `understood` means that every value it can return was worked out, `plain` that no decorator or
    wrapper stands between the function and the graph, `may_stop` that it might pause or raise.
    `always_goes` is the target of a `goto` that every return holds. `together` and `single`
    are as for a router.
    """

    call: Call
    function: Site | None = None
    is_async: bool = False
    writes: tuple[Write, ...] = ()
    understood: bool = False
    plain: bool = False
    may_stop: bool = True
    always_goes: str | None = None
    together: tuple[tuple[str, ...], ...] = ()
    single: bool = False
    prompt: Prompt | None = None
    wrapping: Wrapping = UNWRAPPED


@dataclass(slots=True)
class RouterCode:
    """How a router is added and what it can answer.

    `table` is the dict or list display, wherever it is written. `single` means that the router is
    known to pick exactly one label. `together` holds, for each return, the nodes that it surely
    starts; one sent to many times is there twice. `understood` and `plain` are as for a node.
    `mapped` holds the labels in all the tables that the module gives this function. `keys` are the
    state keys that a `match_router` is told to read.
    """

    call: Call
    form: Literal["dict", "list", "literal", "none", "unknown"]
    table: Site | None = None
    function: Site | None = None
    understood: bool = False
    plain: bool = False
    single: bool = False
    together: tuple[tuple[str, ...], ...] = ()
    mapped: Set[str | None] = frozenset()
    keys: tuple[tuple[str, Site], ...] = ()
    wrapping: Wrapping = UNWRAPPED


@dataclass(frozen=True, slots=True)
class KeyCode:
    """A state key. `site` is its `name: type` statement, None for a library's key.

    `reducer` is the expression inside `Annotated`, `reducer_name` the dotted name of a library's
    reducer (`operator.add`), `reducer_function` the definition of one of the project's.
    `opaque` means that the type is an alias from elsewhere, which might carry a reducer.
    `annotated` holds the items of the `Annotated` that has the reducer, then of each around it.
    """

    site: Site | None
    annotation: ast.expr | None = None
    default: ast.expr | None = None
    reducer: Site | None = None
    reducer_name: str | None = None
    reducer_function: Site | None = None
    opaque: bool = False
    annotated: tuple[list[ast.expr], ...] = ()


@dataclass(frozen=True, slots=True)
class StateCode:
    """The state's class and keys, inherited ones included. `closed` if there are no others."""

    kind: StateKind = "other"
    site: Site | None = None
    keys: Mapping[str, KeyCode] = field(default_factory=dict)
    closed: bool = False


@dataclass(slots=True)
class Code:
    """The syntax behind a graph, for edits, checks and export.

    `calls` holds every method call on the builder in the order made, `compile` included. `edges`
    gives the calls that add each fixed or join edge. `channels` holds the keys of all the graph's
    schemas, or is None if some are not known. `whole` means that nothing else can add nodes,
    `pauses_anywhere` that the interrupt lists are "*" or not known.
    """

    creation: Call
    state: StateCode = field(default_factory=StateCode)
    other_schemas: tuple[StateCode, ...] = ()
    calls: list[Call] = field(default_factory=list)
    nodes: dict[str, NodeCode] = field(default_factory=dict)
    edges: dict[Edge, list[Call]] = field(default_factory=dict)
    routers: dict[Router, RouterCode] = field(default_factory=dict)
    joins: dict[Join, Call] = field(default_factory=dict)
    mentions: list[Mention] = field(default_factory=list)
    channels: frozenset[str] | None = None
    whole: bool = True
    pauses_anywhere: bool = False


@dataclass(frozen=True, slots=True)
class Unresolved:
    """Wiring that depends on run-time values. `node` is the node that it leaves, if known."""

    place: Place
    reason: str
    node: str | None = None


@dataclass(frozen=True, slots=True)
class Graph:
    """One `StateGraph(...)` call and all that is wired to it.

    `wiring` gives the statement or table entry that adds a part, `definitions` the function behind
    a node or router, and `locked` the reason why a part cannot be edited. `subgraphs` gives the
    graph behind each node that is one. `uncertain` holds the locked parts that a run may lack.
    `compiled` names the module's variables that hold the compiled graph, and `factories` the
    functions that build it, outermost first. `code` is None only in a graph not read from source.
    """

    id: str
    path: Path
    line: int
    dialect: Dialect
    topology: Topology
    wiring: Mapping[Part, Place] = field(default_factory=dict)
    definitions: Mapping[Part, Place] = field(default_factory=dict)
    locked: Mapping[Part, str] = field(default_factory=dict)
    subgraphs: Mapping[str, "Graph"] = field(default_factory=dict)
    unresolved: tuple[Unresolved, ...] = ()
    uncertain: frozenset[Part] = frozenset()
    compiled: tuple[str, ...] = ()
    factories: tuple[str, ...] = ()
    code: Code | None = field(default=None, compare=False, repr=False)


@dataclass(frozen=True, slots=True)
class Module:
    """The graphs of a file, in source order, and every file that was read to find them."""

    path: Path
    graphs: tuple[Graph, ...]
    sources: Mapping[Path, Source]
