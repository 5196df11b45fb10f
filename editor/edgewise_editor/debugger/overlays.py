"""Carries what a run knows by its own ids over to the graph that is on the canvas."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache

from edgewise.graph.topology import DrawnEdges, Edge, Topology
from edgewise.trace.records import Crossing
from edgewise_editor.canvas.overlay import NodeRun, Overlay


class Drawing:
    """The shown graph. `prefix` leads its names in a trace: `review::` inside that subgraph."""

    def __init__(self, topology: Topology, prefix: str) -> None:
        self._edges = DrawnEdges(topology.expanded())
        self._prefix = prefix

    def node(self, id: str) -> str | None:
        return id.removeprefix(self._prefix) if id.startswith(self._prefix) else None

    def edge(self, crossed: Edge) -> Edge | None:
        source, target = self.node(crossed.source), self.node(crossed.target)
        if source is None or target is None:
            return None
        return self._edges.match(Edge(source, target, crossed.kind, crossed.label))

    def part(self, part: str | Edge) -> str | Edge | None:
        return self.node(part) if isinstance(part, str) else self.edge(part)

    def crossings_over(self, drawn: Edge, crossings: Sequence[Crossing]) -> list[int]:
        """The places in a log at which an edge was crossed."""
        target = self._prefix + drawn.target
        over = cache(lambda *fields: self.edge(Edge(*fields)) == drawn)
        return [
            place
            for place, c in enumerate(crossings)
            if c.target == target and over(c.source, target, c.kind, c.label)
        ]

    def overlay(
        self, edges: Mapping[Edge, int], nodes: Mapping[str, NodeRun], current: Edge | None = None
    ) -> Overlay:
        counts: Counter[Edge] = Counter()
        for crossed, count in edges.items():
            if count and (edge := self.edge(crossed)):
                counts[edge] += count
        shown = {name: run for id, run in nodes.items() if (name := self.node(id))}
        return Overlay(dict(counts), shown, current and self.edge(current))


def in_trace(part: str | Edge, prefix: str) -> str | Edge:
    if isinstance(part, str):
        return prefix + part
    return replace(part, source=prefix + part.source, target=prefix + part.target)
