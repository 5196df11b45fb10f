"""The inspector's rows for each kind of selection, as data. No Qt.

A row that can be changed holds a function from what was entered to the edit that it means.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from math import isfinite

from edgewise.graph.topology import END, START, Edge, Key, Node, Router
from edgewise_codegen import Document
from edgewise_codegen.edits import kinds
from edgewise_codegen.edits.kinds import Edit, EditRefused
from edgewise_codegen.model import Graph, Part
from edgewise_editor.canvas.scene import node_title
from edgewise_editor.workspace.parts import ENGINES, locate, nodes_in, router_of, title

REPLACE = "replace"
REDUCERS = (REPLACE, "append", "merge")
TYPES = ("str", "int", "float", "bool", "list[str]", "list[Any]", "dict[str, Any]", "Any")
_KINDS = {
    "direct": "Always taken",
    "route": "Taken when the router answers with its label",
    "join": "Taken once all of the join's sources have run",
    "goto": "Taken when the node returns a Command with this goto",
    "send": "Taken once for each Send",
}


@dataclass(frozen=True, slots=True)
class Fact:
    label: str
    value: str


@dataclass(frozen=True, slots=True)
class Text:
    """`options` are suggestions; any text may be entered."""

    label: str
    value: str
    edit: Callable[[str], Edit]
    hint: str = ""
    options: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Choice:
    """One of the graph's nodes."""

    label: str
    value: str
    edit: Callable[[str], Edit]
    options: tuple[str, ...]
    hint: str = ""


@dataclass(frozen=True, slots=True)
class Flag:
    label: str
    value: bool
    edit: Callable[[bool], Edit]
    hint: str = ""


@dataclass(frozen=True, slots=True)
class Answer:
    """One label of a router: its text, where it leads, and how to take it out."""

    label: str
    text: Text
    target: Choice
    remove: Edit


Row = Fact | Text | Choice | Flag | Answer


@dataclass(frozen=True, slots=True)
class Form:
    title: str
    rows: tuple[Row, ...] = ()
    hint: str = ""


def reducer_source(text: str) -> str | None:
    return None if text.strip() in ("", REPLACE) else text.strip()


def form_for(document: Document | None, graph: Graph, selection: Sequence[Part]) -> Form:
    """Without a `document`, as for an earlier run, the form only tells."""
    if not selection:
        return _graph_form(graph)
    if len(selection) > 1:
        names = ", ".join(nodes_in(selection)[:20])
        return Form(f"{len(selection)} selected", (Fact("Nodes", names),) if names else ())
    owner, part = locate(graph, selection[0])
    locked = owner.locked.get(part)
    facts = (*_facts(owner, part), *([Fact("Locked", locked)] if locked else []))
    if document is None or locked:
        return Form(title(selection[0]), facts)
    if owner is not graph:
        return Form(title(selection[0]), facts, "Open the subgraph to change this.")
    return Form(title(part), (*facts, *_fields(document, graph, part)))


def _graph_form(graph: Graph) -> Form:
    topology = graph.topology
    rows = (
        Fact("Engine", ENGINES[graph.dialect]),
        Fact("Nodes", f"{len(topology.nodes):,}"),
        Fact("Edges", f"{len(topology.edges):,}"),
    )
    hint = "Select a node, an edge or a state key to change it."
    return Form(graph.id, rows, hint if topology.nodes else "Drag a Function onto the canvas.")


def _node(graph: Graph, name: str) -> Node | None:
    return next((node for node in graph.topology.nodes if node.name == name), None)


def _facts(graph: Graph, part: Part) -> Iterator[Fact]:
    match part:
        case str() if node := _node(graph, part):
            if node.function and node.function != node.name:
                yield Fact("Function", node.function)
            if node.writes:
                yield Fact("Writes", ", ".join(node.writes))
        case str() if part in (START, END):
            yield Fact("Role", "Runs begin here" if part == START else "A branch ends here")
        case Edge():
            yield Fact("Kind", _KINDS[part.kind])
        case Router():
            yield Fact("After", node_title(part.source))
        case Key():
            writers = [node.name for node in graph.topology.nodes if part.name in node.writes]
            if writers:
                yield Fact("Written by", ", ".join(writers[:20]))


def _fields(document: Document, graph: Graph, part: Part) -> Iterator[Row]:
    match part:
        case str() if _node(graph, part):
            yield from _node_fields(document, graph, part)
        case Edge():
            yield from _edge_fields(graph, part)
        case Router():
            yield from _router_fields(graph, part)
        case Key(name=name):
            yield Text("Name", name, partial(kinds.RenameKey, graph.id, name))
            yield Text("Type", part.type, partial(kinds.SetKeyType, graph.id, name), options=TYPES)
            yield Text(
                "Reducer",
                part.reducer or REPLACE,
                lambda text: kinds.SetReducer(graph.id, name, reducer_source(text)),
                "How a write combines with the old value: one of these, or a function's name",
                REDUCERS,
            )


def _node_fields(document: Document, graph: Graph, name: str) -> Iterator[Row]:
    settings = document.settings(graph.id, name)

    def retry(text: str) -> Edit:
        attempts = _number(text, "Attempts", whole=True)
        return kinds.SetRetry(graph.id, name, int(attempts) if attempts else None)

    def wait(text: str) -> Edit:
        return kinds.SetRetry(graph.id, name, settings.max_attempts, _number(text, "First wait"))

    yield Text("Name", name, partial(kinds.RenameNode, graph.id, name))
    yield Text("Attempts", _written(settings.max_attempts), retry, "1, with no retry")
    if settings.max_attempts:
        yield Text("First wait", _written(settings.initial_interval), wait, "Seconds")
    yield Text(
        "Timeout",
        _written(settings.timeout),
        lambda text: kinds.SetTimeout(graph.id, name, _number(text, "Timeout")),
        "Seconds; no limit",
    )
    defer = partial(kinds.SetDefer, graph.id, name)
    yield Flag("Defer", settings.defer, defer, "Wait until nothing else can run")
    yield from _join_field(graph, name)


def _join_field(graph: Graph, target: str) -> Iterator[Row]:
    joins = [join for join in graph.topology.joins if join.target == target]
    fixed = (e for e in graph.topology.edges if e.target == target and e.kind in ("direct", "join"))
    sources = tuple(dict.fromkeys(edge.source for edge in fixed if edge.source != START))

    def edit(joined: bool) -> Edit:
        if joined:
            return kinds.AddJoin(graph.id, sources, target)
        return kinds.Batch(tuple(kinds.SplitJoin(graph.id, j.sources, target) for j in joins))

    if joins or len(sources) > 1:
        awaited = [source for join in joins for source in join.sources] or sources
        yield Flag("Join", bool(joins), edit, f"Wait for all {len(awaited)} branches")


def _edge_fields(graph: Graph, edge: Edge) -> Iterator[Row]:
    router = router_of(graph, edge)
    if router and edge.label is not None:
        yield _label_field(graph, router, edge.label)
    if edge.kind in ("direct", "join"):
        sources = (START, *(node.name for node in graph.topology.nodes))
        yield Choice("From", edge.source, lambda to: kinds.Reconnect(graph.id, edge, to), sources)
    if edge.kind in ("direct", "join", "route"):
        yield _target_field(graph, edge)
    if edge.kind in ("direct", "join"):
        yield from _join_field(graph, edge.target)


def _router_fields(graph: Graph, router: Router) -> Iterator[Row]:
    place = graph.id, router.source, router.name
    yield Text("Name", router.name, partial(kinds.RenameRouter, *place))
    for number, edge in enumerate(router.edges, 1):
        if edge.label is not None:
            yield Answer(
                f"Label {number}",
                replace(_label_field(graph, router, edge.label), label=f"Label {number}"),
                replace(_target_field(graph, edge), label=f"Target {number}"),
                kinds.RemoveLabel(*place, edge.label),
            )
    yield Text("New label", "", lambda text: kinds.AddLabel(*place, text, END), "Type an answer")


def _label_field(graph: Graph, router: Router, label: str) -> Text:
    rename = partial(kinds.RenameLabel, graph.id, router.source, router.name, label)
    return Text("Label", label, rename)


def _target_field(graph: Graph, edge: Edge) -> Choice:
    targets = (*(node.name for node in graph.topology.nodes), END)
    return Choice("To", edge.target, lambda to: kinds.Reconnect(graph.id, edge, None, to), targets)


def _written(number: float | None) -> str:
    return "" if number is None else f"{number:g}"


def _number(text: str, label: str, *, whole: bool = False) -> float | None:
    if not text:
        return None
    refusal = EditRefused(f'{label} takes a {"whole " * whole}number above 0, not "{text}".')
    try:
        number = float(text)
    except ValueError:
        raise refusal from None
    if not isfinite(number) or number <= 0 or (whole and not number.is_integer()):
        raise refusal
    return int(number) if number.is_integer() else number
