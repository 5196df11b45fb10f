"""Every edit, as plain data. `graph` is a graph's id; a router is named by its source and name."""

from dataclasses import dataclass
from pathlib import Path

from edgewise.errors import GraphError
from edgewise.graph.topology import Edge, EdgeKind, Router


class EditRefused(GraphError):
    """An edit that cannot be made safely. The message gives the reason; nothing was changed."""


@dataclass(frozen=True, slots=True)
class GraphEdit:
    """A change to one graph."""

    graph: str


@dataclass(frozen=True, slots=True)
class AddNode(GraphEdit):
    """Add a node with a new empty function, or with `function`, a Python expression."""

    name: str
    function: str | None = None


@dataclass(frozen=True, slots=True)
class RemoveNode(GraphEdit):
    """Remove a node, its routers and its edges. A function that the user wrote stays."""

    name: str


@dataclass(frozen=True, slots=True)
class RenameNode(GraphEdit):
    """Rename a node in every place that names it."""

    name: str
    new_name: str


@dataclass(frozen=True, slots=True)
class Connect(GraphEdit):
    """Add a direct edge."""

    source: str
    target: str


@dataclass(frozen=True, slots=True)
class Disconnect(GraphEdit):
    """Remove an edge. `kind` and `label` are needed only to tell several edges apart."""

    source: str
    target: str
    kind: EdgeKind | None = None
    label: str | None = None

    @classmethod
    def of(cls, graph: str, edge: Edge) -> "Disconnect":
        return cls(graph, edge.source, edge.target, edge.kind, edge.label)


@dataclass(frozen=True, slots=True)
class Reconnect(GraphEdit):
    """Move an edge's source, its target, or both.

    A route's source is its router's, and a join edge's target is its join's; those move whole.
    """

    edge: Edge
    source: str | None = None
    target: str | None = None


@dataclass(frozen=True, slots=True)
class InsertNode(GraphEdit):
    """Put a node into an edge, adding it first if the graph has none of that name."""

    edge: Edge
    name: str


@dataclass(frozen=True, slots=True)
class AddRouter(GraphEdit):
    """Add a router after `source`. `table` holds (label, target) pairs and may be empty.

    With `match`, it is a `match_router` that reads this state key. Its first label is the fallback.
    """

    source: str
    name: str | None = None
    table: tuple[tuple[str, str], ...] = ()
    match: str | None = None


@dataclass(frozen=True, slots=True)
class RemoveRouter(GraphEdit):
    """Remove a router and its edges. A function that the user wrote stays."""

    source: str
    router: str


@dataclass(frozen=True, slots=True)
class RenameRouter(GraphEdit):
    """Rename a router, which is to rename its function."""

    source: str
    router: str
    new_name: str


@dataclass(frozen=True, slots=True)
class EdgeToRouter(GraphEdit):
    """Turn a direct edge into a router with one label, by default the target's name.

    `match` is as in `AddRouter`.
    """

    edge: Edge
    name: str | None = None
    label: str | None = None
    match: str | None = None


@dataclass(frozen=True, slots=True)
class RouterToEdge(GraphEdit):
    """Replace a router by a direct edge to the target of `label`, by default its first."""

    source: str
    router: str
    label: str | None = None


@dataclass(frozen=True, slots=True)
class AddLabel(GraphEdit):
    """Give a router one more answer."""

    source: str
    router: str
    label: str
    target: str


@dataclass(frozen=True, slots=True)
class RenameLabel(GraphEdit):
    """Rename a label in the router's table, its `Literal` and its `return` statements."""

    source: str
    router: str
    label: str
    new_label: str


@dataclass(frozen=True, slots=True)
class RemoveLabel(GraphEdit):
    """Take one answer out of a router's table."""

    source: str
    router: str
    label: str


@dataclass(frozen=True, slots=True)
class AddJoin(GraphEdit):
    """Make `target` wait for all `sources`, in place of their direct edges and joins to it."""

    sources: tuple[str, ...]
    target: str


@dataclass(frozen=True, slots=True)
class SplitJoin(GraphEdit):
    """Turn a join into one direct edge from each source."""

    sources: tuple[str, ...]
    target: str


@dataclass(frozen=True, slots=True)
class SetDefer(GraphEdit):
    """Choose whether a node waits until nothing else can run."""

    node: str
    defer: bool


@dataclass(frozen=True, slots=True)
class SetRetry(GraphEdit):
    """Set a node's attempts, or with `None` stop retrying. Other policy settings stay."""

    node: str
    max_attempts: int | None
    initial_interval: float | None = None


@dataclass(frozen=True, slots=True)
class SetTimeout(GraphEdit):
    """Set a node's time limit in seconds, or with `None` remove it."""

    node: str
    seconds: float | None


@dataclass(frozen=True, slots=True)
class AddKey(GraphEdit):
    """Add a state key. `type` and `reducer` are Python source, such as `list[str]`, `append`."""

    name: str
    type: str = "str"
    reducer: str | None = None


@dataclass(frozen=True, slots=True)
class RemoveKey(GraphEdit):
    """Remove a state key. A notice names the functions that still use it."""

    name: str


@dataclass(frozen=True, slots=True)
class RenameKey(GraphEdit):
    """Rename a state key, also where the graph's nodes and routers read and write it."""

    name: str
    new_name: str


@dataclass(frozen=True, slots=True)
class SetKeyType(GraphEdit):
    """Change a key's type and keep its reducer."""

    name: str
    type: str


@dataclass(frozen=True, slots=True)
class SetReducer(GraphEdit):
    """Change a key's reducer, or with `None` remove it. `append` makes the type a list."""

    name: str
    reducer: str | None


@dataclass(frozen=True, slots=True)
class Extract(GraphEdit):
    """Move `nodes` into a new subgraph, which takes their place as the node `name`."""

    nodes: tuple[str, ...]
    name: str


@dataclass(frozen=True, slots=True)
class Inline(GraphEdit):
    """Replace a subgraph node by its nodes, named `parent__child`."""

    node: str


@dataclass(frozen=True, slots=True)
class Paste(GraphEdit):
    """Add the graph in `text`, a module from `Document.copy` or a palette template.

    Its nodes bring their functions, imports, state keys and the wiring among them; names that are
    taken get a number. `name` renames its first node.

    `into` an edge, its START and END stand for that edge's two ends. Otherwise its edges from START
    are dropped, and so are its direct edges to END; then `into` a node or a router leads from there
    to its first node, and `into` END leads there from its last.
    """

    text: str
    into: Edge | Router | str | None = None
    name: str | None = None


@dataclass(frozen=True, slots=True)
class AddPrompt(GraphEdit):
    """Add a new `node.yaml`, for a node that is pasted next. Saving writes it."""

    path: Path
    text: str


@dataclass(frozen=True, slots=True)
class Duplicate(GraphEdit):
    """Copy `nodes` and paste them into the same graph."""

    nodes: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class GotoToEdge(GraphEdit):
    """Replace a node's unconditional `Command(goto=...)` by a direct edge."""

    node: str


@dataclass(frozen=True, slots=True)
class SetLiteral(GraphEdit):
    """Set the members of the `Literal` that a node, or its router, is declared to return."""

    node: str
    members: tuple[str, ...]
    router: str | None = None


@dataclass(frozen=True, slots=True)
class RenameWrite(GraphEdit):
    """Make a node write `new_key` where it writes `key`, and leave the state as it is."""

    node: str
    key: str
    new_key: str


@dataclass(frozen=True, slots=True)
class Batch:
    """Several edits as one undo step: all of them are made, or none.

    Removals that follow one another are made together, so they may overlap.
    """

    edits: tuple["Edit", ...]


Edit = GraphEdit | Batch
