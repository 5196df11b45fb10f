"""Find the parts of a graph: by name after an edit, inside subgraphs, and by line."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path

from edgewise.graph.topology import END, SEPARATOR, START, Edge, Key, Router
from edgewise_codegen.layout.file import Note
from edgewise_codegen.model import Graph, Part, Place
from edgewise_editor.canvas.scene import node_of, node_title, unprefixed

ENGINES = {"edgewise": "Edgewise", "langgraph": "LangGraph"}


def title(part: Part) -> str:
    match part:
        case str():
            return node_title(part)
        case Edge():
            return f"{node_title(part.source)} → {node_title(part.target)}"
        case _:
            return part.name


def nodes_in(parts: Iterable[Part]) -> tuple[str, ...]:
    """The graph's own nodes among `parts`: not START, END or those of an expanded subgraph."""
    names = (part for part in parts if isinstance(part, str))
    return tuple(name for name in names if name not in (START, END) and SEPARATOR not in name)


def still_there(graph: Graph, parts: Sequence[Part]) -> tuple[Part, ...]:
    """`parts` as `graph` has them now, without those that it no longer has."""
    if not parts:
        return ()
    kinds = set(map(type, parts))
    known = {identity(part): part for part in all_parts(graph) if type(part) in kinds}
    found = (
        known.get(identity(part), part if locate(graph, part)[0] is not graph else None)
        for part in parts
    )
    return tuple(part for part in found if part is not None)


def successor(before: Graph, after: Graph, part: Part) -> tuple[Part, ...]:
    """What an edit turned `part` into: the first new part of its kind, if there is one."""
    old, new = ([p for p in all_parts(graph) if type(p) is type(part)] for graph in (before, after))
    known = set(map(identity, old))
    return tuple(other for other in new if identity(other) not in known)[:1]


def locate(graph: Graph, part: Part) -> tuple[Graph, Part]:
    """The graph that owns a part of an expanded view, and the part as it is named there."""
    if isinstance(part, Key):
        return graph, part
    parent, separator, _ = node_of(part).partition(SEPARATOR)
    if not separator or parent not in graph.subgraphs:
        return graph, part
    return locate(graph.subgraphs[parent], unprefixed(part, parent + separator))


def place_of(graph: Graph, part: Part) -> Place | None:
    """Where to look for a part: its function if it has one, else what adds it."""
    graph, part = locate(graph, part)
    return graph.definitions.get(part) or graph.wiring.get(part)


def part_at(graph: Graph, path: Path, line: int) -> Part | None:
    """The part written on a line. Of several, the one that takes the fewest lines."""
    found = [
        (place.end_line - place.line, not isinstance(part, Router), part)
        for places in (graph.definitions, graph.wiring)
        for part, place in places.items()
        if place.line <= line <= place.end_line and place.path == path
    ]
    return min(found, key=lambda item: item[:2])[2] if found else None


def router_of(graph: Graph, edge: Edge) -> Router | None:
    return next((router for router in graph.topology.routers if edge in router.edges), None)


def all_parts(graph: Graph) -> Iterator[Part]:
    topology = graph.topology
    names = (node.name for node in topology.nodes)
    return chain((START, END), names, topology.edges, topology.routers, topology.keys)


def identity(part: Part | Note) -> tuple[str | None, ...]:
    """What stays the same while a part's settings change. Drafts store it."""
    match part:
        case str():
            return "node", part
        case Edge():
            return "edge", part.source, part.target, part.kind, part.label
        case Router():
            return "router", part.source, part.name
        case Key():
            return "key", part.name
        case Note():
            return "note", part.id
