"""Where the user is in one tab, and which graph that stands for. No Qt."""

from dataclasses import dataclass, replace
from pathlib import Path

from edgewise.graph.topology import SEPARATOR, Topology
from edgewise_codegen.model import Graph, Module, Part
from edgewise_codegen.read import find_graph


@dataclass(slots=True)
class View:
    root: Path
    graph: str | None = None
    trail: tuple[str, ...] = ()
    selection: tuple[Part, ...] = ()


@dataclass(frozen=True, slots=True)
class Past:
    """The graph and the source of an earlier run."""

    graph: Graph
    source: str


def picked(reading: Module | None, id: str | None) -> Graph | None:
    """The graph with this id, or else the module's main one."""
    if not reading or not reading.graphs:
        return None
    return next((g for g in reading.graphs if g.id == id), None) or find_graph(reading, None)


def descend(graph: Graph, trail: tuple[str, ...], module: Path) -> tuple[Graph, tuple[str, ...]]:
    """The subgraph that `trail` leads to, and as much of the trail as still leads somewhere."""
    for depth, name in enumerate(trail):
        if name not in graph.subgraphs:
            return graph, trail[:depth]
        inner = graph.subgraphs[name]
        # Ids are unique only within a file, so a graph in another is named by the way to it.
        graph = inner if inner.path == module else replace(inner, id=graph.id + SEPARATOR + name)
    return graph, trail


def without_source(like: Graph, topology: Topology) -> Graph:
    """A graph that only has a shape. It keeps the ids of `like`, and so its layouts."""
    subgraphs = {
        node.name: without_source(
            like.subgraphs.get(node.name) or replace(like, id=f"{like.id}.{node.name}"),
            node.subgraph,
        )
        for node in topology.nodes
        if node.subgraph
    }
    return Graph(like.id, like.path, like.line, like.dialect, topology, subgraphs=subgraphs)
