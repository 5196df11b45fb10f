"""What the canvas shows: a diagram, and the selection, problems and run that are marked on it."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Protocol

from edgewise.graph.topology import END, SEPARATOR, START, Edge, Router, Topology
from edgewise_codegen.layout.diagram import Diagram, measure
from edgewise_codegen.layout.figures import Box, Figure
from edgewise_codegen.layout.file import Layout, Note
from edgewise_codegen.layout.geometry import Point, Rect, segments, union
from edgewise_codegen.layout.wiring import Wire
from edgewise_codegen.model import Graph, Part
from edgewise_editor.canvas.overlay import Overlay

Item = str | Edge | Router | Note
"""Something that can be pointed at."""


class Problem(Protocol):
    @property
    def part(self) -> Part | None: ...
    @property
    def severity(self) -> str: ...
    @property
    def message(self) -> str: ...


class Scene:
    def __init__(self) -> None:
        self.graph: Graph | None = None
        self.layout = Layout()
        self.diagram = Diagram()
        self.read_only = False
        self.selected: dict[Item, None] = {}
        """In the order of choosing. It is replaced, never changed."""
        self.hovered: Item | None = None
        self.aimed: Item | None = None
        """What a wire or a drag from the palette would land on."""
        self.overlay: Overlay | None = None
        self.breakpoints: Collection[str | Edge] = ()
        self.pinned: Collection[str] = ()
        self.problems: Sequence[Problem] = ()
        self.severities: Mapping[Part, str] = {}
        self.unresolved: dict[str | None, list[str]] = {}

    @property
    def topology(self) -> Topology:
        return self.graph.topology if self.graph else Topology()

    @property
    def bounds(self) -> Rect:
        return union([self.diagram.bounds, *(note.rect for note in self.layout.notes)])

    @property
    def selected_nodes(self) -> list[str]:
        """The nodes that move with the selection: those of this graph, and a pill's source."""
        names = (item.source if isinstance(item, Router) else item for item in self.selected)
        return [n for n in dict.fromkeys(names) if isinstance(n, str) and n in self.diagram.boxes]

    @property
    def selected_notes(self) -> tuple[Note, ...]:
        return tuple(item for item in self.selected if isinstance(item, Note))

    @property
    def movable(self) -> list[Item]:
        return [*self.selected_nodes, *self.selected_notes]

    def shows(self, graph: Graph | None) -> bool:
        """Whether `graph` is the one that is shown, be it changed or not."""
        shown = self.graph
        return bool(graph and shown and (graph.path, graph.id) == (shown.path, shown.id))

    def figures_for(self, topology: Topology, expanded: frozenset[str]) -> Mapping[str, Figure]:
        if topology is self.topology and expanded == self.layout.expanded and self.diagram.figures:
            return self.diagram.figures
        return measure(topology, expanded)

    def show(
        self, graph: Graph, layout: Layout, figures: Mapping[str, Figure], at: Mapping[str, Point]
    ) -> None:
        self.graph, self.layout = graph, replace(layout, positions=at)
        self.diagram.update(graph.topology, figures, at)
        self.selected = self.present(self.selected)
        self.hovered = None
        self.unresolved = {}
        for each in graph.unresolved:
            node = each.node if each.node in figures else None
            self.unresolved.setdefault(node, []).append(f"Line {each.place.line}: {each.reason}")

    def present(self, items: Iterable[object]) -> dict[Item, None]:
        """Those of `items` that are drawn. A router or a note that has changed is followed."""
        found: list[Item] = []
        for item in items:
            if isinstance(item, Note):
                found += (note for note in self.layout.notes if note.id == item.id)
            elif isinstance(item, str) and item in self.diagram.boxes:
                found.append(item)
            elif isinstance(item, str | Router | Edge) and (located := self.locate(item)):
                drawn = located[0]
                found.append(drawn.edge if isinstance(drawn, Wire) else drawn.part)
        return dict.fromkeys(found)

    def locate(self, part: str | Router | Edge) -> tuple[Box | Wire, Point] | None:
        """What is drawn for `part`, and the origin of the diagram that it is in."""
        for diagram, origin in self.diagram.nested():
            if isinstance(part, Edge):
                if wire := diagram.wiring.wires.get(part):
                    return wire, origin
            elif isinstance(part, Router):
                for box in diagram.boxes.get(part.source, ()):
                    if isinstance(box.part, Router) and box.part.name == part.name:
                        return box, origin
            elif part in diagram.boxes:
                return diagram.boxes[part][0], origin
        return None

    def box_of(self, item: Item) -> Box | None:
        found = self.locate(item) if isinstance(item, str | Router) else None
        return found[0] if found and isinstance(found[0], Box) else None

    def rect_of(self, item: Item) -> Rect | None:
        """A note, a card, a frame's heading, a pill, or an edge's label or middle."""
        if isinstance(item, Note):
            return item.rect
        match self.locate(item):
            case Box(heading=rect), origin:
                return rect.moved(*origin)
            case Wire(route=route), origin:
                return (route.label or Rect.around(route.spot, 20, 20)).moved(*origin)
        return None

    def is_own(self, item: Item) -> bool:
        """False for what belongs to an expanded subgraph."""
        return isinstance(item, Note) or node_of(item) in self.diagram.boxes

    def is_loose(self, item: Item) -> bool:
        """Whether `item` is a card with no edge and no router."""
        figure = self.diagram.figures.get(item) if isinstance(item, str) else None
        if figure is None or figure.shape != "card" or figure.routers:
            return False
        return figure.name not in self.diagram.wiring.touching

    def holder_of(self, item: Item) -> str | None:
        """The expanded subgraph that `item` is drawn in."""
        if isinstance(item, Note) or self.is_own(item):
            return None
        return node_of(item).rpartition(SEPARATOR)[0]

    def item_at(self, point: Point, reach: float = 6) -> Item | None:
        """The topmost thing at `point`. An edge counts within `reach`."""
        for diagram, (x, y) in reversed(list(self.diagram.nested())):
            local = point[0] - x, point[1] - y
            area = Rect.between(local, local).grown(reach)
            for box in reversed(diagram.index.within(area)):
                if box.rect.contains(local):
                    return box.part
            near = [(_distance(wire, local), wire) for wire in diagram.wiring.within(area)]
            if near and (nearest := min(near, key=lambda each: each[0]))[0] <= reach:
                return nearest[1].edge
        return self.note_at(point)

    def note_at(self, point: Point) -> Note | None:
        return next((n for n in reversed(self.layout.notes) if n.rect.contains(point)), None)

    def box_at(self, point: Point, reach: float = 0) -> Box | None:
        """The box of this graph, not of a subgraph, that is nearest to `point` within `reach`."""
        near = self.diagram.index.within(Rect.between(point, point).grown(reach))
        return min(near, key=lambda box: box.rect.distance_to(point), default=None)

    def items_within(self, area: Rect) -> list[Item]:
        boxes = self.diagram.index.within(area)
        cards = {box.part: None for box in boxes if not box.stem}
        pills = (box for box in boxes if box.stem and box.owner not in cards)
        alone = [box.part for box in pills if box.rect.overlaps(area)]
        return [*cards, *alone, *(note for note in self.layout.notes if note.rect.overlaps(area))]

    def obstacles(self, area: Rect) -> list[Rect]:
        return [*self.diagram.index.within(area).values(), *(n.rect for n in self.layout.notes)]

    def drawn_within(self, area: Rect) -> list[Rect]:
        """The obstacles, and the edges and labels too: those do not give way to a note."""
        routes = [wire.route for wire in self.diagram.wiring.within(area) if wire.is_routed]
        stretches = (stretch for route in routes for stretch in segments(route.points))
        return [*self.obstacles(area), *stretches, *(r.label for r in routes if r.label)]

    def lock_on(self, item: Item) -> str | None:
        """Why `item` cannot be edited."""
        if not self.graph or not self.graph.locked or isinstance(item, Note):
            return None
        return self.graph.locked.get(item)

    def severity_of(self, part: Part) -> str | None:
        """A graph that has no nodes yet is not scolded for it."""
        return self.severities.get(part) if len(self.diagram.boxes) > 2 else None

    def mark_problems(self, problems: Sequence[Problem]) -> None:
        if problems != self.problems:
            self.problems = problems
            worst_last = sorted(problems, key=lambda problem: problem.severity == "error")
            self.severities = {p.part: p.severity for p in worst_last if p.part is not None}

    def can_start_wire(self, box: Box) -> bool:
        return not self.read_only and box.shape not in ("end", "missing")


def node_of(part: str | Edge | Router) -> str:
    """A node itself, or the one that an edge or a router comes after."""
    return part if isinstance(part, str) else part.source


def unprefixed(part: str | Edge | Router, prefix: str) -> str | Edge | Router:
    """A part of an expanded subgraph, as the subgraph itself names it."""

    def edge(outer: Edge) -> Edge:
        source, target = outer.source.removeprefix(prefix), outer.target.removeprefix(prefix)
        return replace(outer, source=source, target=target)

    if isinstance(part, Router):
        return Router(part.source.removeprefix(prefix), part.name, tuple(map(edge, part.edges)))
    return edge(part) if isinstance(part, Edge) else part.removeprefix(prefix)


def node_title(name: str) -> str:
    """A node's id as people read it."""
    head, separator, last = name.rpartition(SEPARATOR)
    return head + separator + {START: "START", END: "END"}.get(last, last)


def _distance(wire: Wire, point: Point) -> float:
    route = wire.route
    if route.label and route.label.contains(point):
        return -1
    return min(stretch.distance_to(point) for stretch in segments(route.points))
