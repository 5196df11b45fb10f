"""A graph with every box and edge in its place: what the canvas and exported pictures draw."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import lru_cache

from edgewise.graph.topology import SEPARATOR, Edge, Router, Topology
from edgewise_codegen.layout.automatic import Plan
from edgewise_codegen.layout.figures import Box, Figure, figures_of
from edgewise_codegen.layout.file import Layout
from edgewise_codegen.layout.geometry import Point, Rect, segments, union
from edgewise_codegen.layout.index import Index
from edgewise_codegen.layout.placement import place_missing
from edgewise_codegen.layout.wiring import Wiring

FEW_EDGES = 32
"""Up to here all edges are routed afresh on each change, so paths do not depend on history."""


class Diagram:
    """Changes are incremental: only what a change touches is measured and routed again."""

    def __init__(self) -> None:
        self.figures: Mapping[str, Figure] = {}
        self.positions: dict[str, Point] = {}
        self.boxes: dict[str, list[Box]] = {}
        """For each node its card, then its pills."""
        self.index: Index[Box] = Index()
        self.wiring = Wiring(self.index)
        self.frames: dict[str, Box] = {}
        self._topology = Topology()
        self._bounds: Rect | None = None
        self._measured_early = False

    def update(
        self, topology: Topology, figures: Mapping[str, Figure], positions: Mapping[str, Point]
    ) -> None:
        """Show `topology`. `positions` has a place for each of its `figures`."""
        if topology is self._topology and figures is self.figures:
            self.move({n: p for n, p in positions.items() if self.positions[n] != p})
        else:
            for edge in self.wiring.wires.keys() - set(topology.edges):
                self.wiring.remove(edge)
            before, self.figures, self._topology = self.figures, figures, topology
            for name in before.keys() - figures.keys():
                self._take_away(name)
            for name, figure in figures.items():
                if positions[name] != self.positions.get(name) or figure != before[name]:
                    self._put(name, positions[name])
            self._connect(topology.edges)
        if len(topology.edges) <= FEW_EDGES:
            self.wiring.start_over()

    def move(self, positions: Mapping[str, Point]) -> None:
        for name, position in positions.items():
            self._put(name, position)
        touching = self.wiring.touching
        self._connect([wire.edge for name in positions for wire in touching.get(name, ())])

    @property
    def bounds(self) -> Rect:
        """The room that the boxes take and, once all are routed, the edges."""
        waiting = self.wiring.is_waiting()
        if self._bounds is None or (self._measured_early and not waiting):
            self._measured_early = waiting
            rects = list(self.index.rects.values())
            for wire in () if waiting else self.wiring.wires.values():
                rects += segments(wire.route.points)
                rects += [wire.route.label] if wire.route.label else []
            self._bounds = union(rects)
        return self._bounds

    def nested(self, origin: Point = (0, 0)) -> Iterator[tuple["Diagram", Point]]:
        """This diagram and those of its expanded subgraphs, each with where its (0, 0) lies."""
        yield self, origin
        for frame in self.frames.values():
            assert frame.inner
            x, y = frame.inner_origin
            yield from frame.inner.nested((origin[0] + x, origin[1] + y))

    def _take_away(self, name: str) -> list[Box]:
        self._bounds = None
        self.positions.pop(name, None)
        self.frames.pop(name, None)
        boxes = self.boxes.pop(name, [])
        for box in boxes:
            self.index.discard(box)
        return boxes

    def _put(self, name: str, position: Point) -> None:
        taken = [box.solid for box in self._take_away(name)]
        self.positions[name] = position
        boxes = self.boxes[name] = self.figures[name].boxes(position)
        for box in boxes:
            self.index.add(box, box.solid)
            if box.solid not in taken and self.wiring.wires:
                self.wiring.clear_room(box.solid)
        if boxes[0].inner:
            self.frames[name] = boxes[0]

    def _connect(self, edges: Iterable[Edge]) -> None:
        self.wiring.connect({e: (self._origin(e), self.boxes[e.target][0]) for e in edges})

    def _origin(self, edge: Edge) -> Box:
        card, *pills = self.boxes[edge.source]
        if edge.kind != "direct":
            for pill in pills:
                if isinstance(pill.part, Router) and (
                    (edge.kind == "route" and len(pills) == 1) or edge in pill.part.edges
                ):
                    return pill
        return card


def measure(topology: Topology, expanded: frozenset[str], prefix: str = "") -> dict[str, Figure]:
    """The figure of each node, with the subgraphs named in `expanded` drawn inside theirs."""
    inner = {}
    for node in topology.nodes:
        if node.subgraph and node.name in expanded:
            below = node.name + SEPARATOR
            deeper = frozenset(name for name in expanded if name.startswith(below))
            inner[node.name] = _subgraph_diagram(node.subgraph, deeper, below)
    return figures_of(topology, inner, prefix)


def draw(topology: Topology, layout: Layout | None = None, *, expand: bool = False) -> Diagram:
    """A finished diagram. `expand` opens every subgraph, and lays the graph out anew if any is."""
    layout = layout or Layout()
    if expand and (subgraphs := frozenset(_subgraph_names(topology))):
        layout = Layout(expanded=subgraphs)
    figures = measure(topology, layout.expanded)
    if layout.positions.keys() & figures.keys():
        positions = place_missing(figures, topology.edges, layout.positions, layout.notes)
    else:
        positions = Plan(figures, topology.edges).best()
    diagram = Diagram()
    diagram.update(topology, figures, positions)
    for each, _ in diagram.nested():
        each.wiring.advance()
    return diagram


def _subgraph_names(topology: Topology, prefix: str = "") -> Iterator[str]:
    for node in topology.nodes:
        if node.subgraph:
            yield prefix + node.name
            yield from _subgraph_names(node.subgraph, prefix + node.name + SEPARATOR)


@lru_cache(maxsize=64)
def _subgraph_diagram(topology: Topology, expanded: frozenset[str], prefix: str) -> Diagram:
    def edges(plain: Iterable[Edge]) -> tuple[Edge, ...]:
        return tuple(Edge(prefix + e.source, prefix + e.target, e.kind, e.label) for e in plain)

    topology = Topology(
        tuple(replace(node, name=prefix + node.name) for node in topology.nodes),
        edges(topology.edges),
        tuple(Router(prefix + r.source, r.name, edges(r.edges)) for r in topology.routers),
    )
    figures = measure(topology, expanded, prefix)
    diagram = Diagram()
    diagram.update(topology, figures, Plan(figures, topology.edges).at_once())
    if len(topology.edges) <= FEW_EDGES:
        diagram.wiring.advance()  # The frame is to hold the loops as well.
    return diagram
