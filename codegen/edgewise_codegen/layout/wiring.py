"""The paths of all edges, kept up to date as boxes come, go and move."""

import math
import time
from collections import defaultdict
from collections.abc import Generator, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace

from edgewise.graph.topology import END, Edge
from edgewise_codegen.layout.figures import Box
from edgewise_codegen.layout.geometry import Point, Rect, one_line, segments
from edgewise_codegen.layout.grid import Mark, Surroundings
from edgewise_codegen.layout.index import Index
from edgewise_codegen.layout.labels import (
    COVERS_EDGE,
    COVERS_TEXT,
    LABEL_HEIGHT,
    label_width,
    midpoint,
    place_label,
)
from edgewise_codegen.layout.ports import fan, leads_down, sketch, twin_fan
from edgewise_codegen.layout.routing import Request, find_path

MOST_EVICTIONS = 3
MOST_DETOURS = 10
MANY_EDGES = 80
HUB = 60
"""A box with more edges than this has no port for each, so they share a trunk."""

Way = tuple[tuple[Point, ...], Rect | None]
"""The corners of an edge and the room for its label."""


@dataclass(frozen=True, slots=True, eq=False)
class Route:
    """The corners of an edge, the room for its label, and a spot on it for a count or a mark."""

    points: tuple[Point, ...]
    label: Rect | None
    spot: Point
    is_sketch: bool = False


@dataclass(eq=False, slots=True)
class Wire:
    """An edge between two boxes. Until it has been routed, `route` is a sketch."""

    edge: Edge
    source: Box
    target: Box
    evictions: int = 0
    marks: list[Mark] = field(default_factory=list)
    drawn: Route | None = None

    @property
    def text(self) -> str | None:
        label = self.edge.label
        return None if label is None else "END" if label == END else one_line(label)

    @property
    def is_routed(self) -> bool:
        return self.drawn is not None and not self.drawn.is_sketch

    @property
    def route(self) -> Route:
        if self.drawn is None:
            points = sketch(self.source.rect, self.target.rect)
            spot, text = midpoint(points), self.text
            label = None if text is None else Rect.around(spot, label_width(text), LABEL_HEIGHT)
            self.drawn = Route(points, label, spot, is_sketch=True)
        return self.drawn


class Wiring:
    """Edges are routed one by one, each round those before it, when `advance` is called."""

    def __init__(self, boxes: Index[Box]) -> None:
        self.wires: dict[Edge, Wire] = {}
        self.touching: defaultdict[str, dict[Wire, None]] = defaultdict(dict)
        self._around = Surroundings(boxes, Index())
        self._waiting: Index[Wire] = Index()
        self._job: Iterator[None] | None = None
        self._area: Rect | None = None

    def connect(self, ends: Mapping[Edge, tuple[Box, Box]]) -> None:
        """Add these edges, or tie them to new boxes. One whose ends stay put keeps its path."""
        for edge, (source, target) in ends.items():
            wire = self.wires.get(edge)
            if wire is None:
                wire = self.wires[edge] = Wire(edge, source, target)
                self.touching[edge.source][wire] = self.touching[edge.target][wire] = None
            elif (wire.source.rect, wire.target.rect) == (source.rect, target.rect):
                wire.source, wire.target = source, target
                continue
            wire.source, wire.target = source, target
            self.reroute([wire])

    def remove(self, edge: Edge) -> None:
        wire = self.wires.pop(edge)
        self._erase(wire)
        self._job = None
        for name in (edge.source, edge.target):
            self.touching[name].pop(wire, None)
            if not self.touching[name]:
                del self.touching[name]

    def reroute(self, wires: Iterable[Wire]) -> None:
        self._job = None
        for wire in wires:
            wire.evictions = 0
            self._queue(wire)

    def start_over(self) -> None:
        """Route every edge again. Each is drawn as it was until its turn comes."""
        for wire in self.wires.values():
            drawn = wire.drawn
            self.reroute([wire])
            wire.drawn = drawn

    def clear_room(self, rect: Rect) -> None:
        """Send the edges that run through `rect` another way."""
        self.reroute(self._routed_within(rect.grown(6)))

    def within(self, area: Rect) -> list[Wire]:
        return [*self._routed_within(area), *self._waiting.within(area)]

    def advance(self, seconds: float = math.inf, area: Rect | None = None) -> bool:
        """Route the waiting edges in `area` for about `seconds`. True if none is left there."""
        deadline = time.perf_counter() + seconds
        self._area, self._job = area, self._job or self._route_all()
        for _ in self._job:
            if time.perf_counter() > deadline:
                return False
        self._job = None
        return True

    def is_waiting(self, area: Rect | None = None) -> bool:
        return bool(self._waiting.within(area) if area else self._waiting.rects)

    def _routed_within(self, area: Rect) -> dict[Wire, None]:
        return {mark.owner: None for mark in self._around.marks.within(area)}

    def _erase(self, wire: Wire) -> None:
        for mark in wire.marks:
            self._around.marks.discard(mark)
        wire.marks.clear()
        wire.drawn = None
        self._waiting.discard(wire)

    def _queue(self, wire: Wire) -> None:
        self._erase(wire)
        self._waiting.add(wire, Rect.between(wire.source.rect.center, wire.target.rect.center))

    def _route_all(self) -> Iterator[None]:
        """A search that has begun is finished even if the area moves on, as it does in a pan."""
        while waiting := self._waiting.within(self._area) if self._area else self._waiting.rects:
            area = self._area
            for wire in sorted(waiting, key=self._urgency):
                yield from self._route(wire)
                yield
                if self._area != area:
                    break

    def _urgency(self, wire: Wire) -> tuple[bool, bool, float, str, str, str, str]:
        """Edges that end in the area go first, and of those the short and straight ones.

        The names make the order the same on every opening.
        """
        span, edge, area = self._waiting.rects[wire], wire.edge, self._area
        passes = bool(area and not any(area.overlaps(b.rect) for b in (wire.source, wire.target)))
        straight = span.left == span.right and leads_down(wire.source.rect, wire.target.rect)
        length = span.width + 3 * span.height
        first = straight and span.height < 300
        return passes, not first, length, edge.source, edge.target, edge.kind, edge.label or ""

    def _route(self, wire: Wire) -> Iterator[None]:
        width = 0 if wire.text is None else label_width(wire.text)
        trunk = self._by_trunk(wire, width)
        points, label = trunk or (yield from self._search(wire, width))
        self._erase(wire)
        wire.drawn = Route(points, label, label.center if label else midpoint(points))
        marks = [(Mark(wire), rect) for rect in segments(points)]
        marks += [(Mark(wire, is_label=True), label)] if label else []
        for mark, rect in () if trunk else marks:
            self._evict(mark, rect)
        for mark, rect in marks:
            wire.marks.append(mark)
            self._around.marks.add(mark, rect)

    def _evict(self, mark: Mark, rect: Rect) -> None:
        """An earlier edge that `mark` covers, rather than crosses, tries another way."""
        for other, place in self._around.marks.within(rect.grown(2)).items():
            wire = other.owner
            if mark.is_label or other.is_label:
                covered = place.overlaps(rect)
            else:
                covered = (place.width == 0) == (rect.width == 0)
            if covered and wire.marks and wire.evictions < MOST_EVICTIONS:
                wire.evictions += 1
                self._queue(wire)

    def _by_trunk(self, wire: Wire, width: float) -> Way | None:
        """The plain elbow of an edge at a hub, if no box is in its way."""
        source, target = wire.source, wire.target
        leaving, arriving = (len(self.touching[box.owner]) for box in (source, target))
        if max(leaving, arriving) <= HUB or not leads_down(source.rect, target.rect):
            return None
        points = sketch(source.rect, target.rect)
        if any(self._around.boxes.within(s).keys() - {source, target} for s in segments(points)):
            return None
        branch = points[-2:] if leaving > arriving else points[:2]
        return points, place_label(branch, width, self._around)[0] if width else None

    def _search(self, wire: Wire, width: float) -> Generator[None, None, Way]:
        """The cheapest path that has room for a label of `width`, if there is to be one."""
        request, hasty = self._request(wire, width), len(self.wires) > MANY_EDGES
        found = yield from find_path(request, self._around, hasty=hasty)
        points = found or sketch(wire.source.rect, wire.target.rect)
        if not width:
            return points, None
        label, price = place_label(points, width, self._around)
        # An edge that has been evicted would only start the same quarrel by evicting in turn.
        bearable = COVERS_EDGE if wire.evictions else COVERS_TEXT
        for attempt in range(MOST_DETOURS):
            if price < bearable or not found:
                break
            request = replace(request, shunned=request.shunned | {found[attempt % 2 - 1]})
            if found := (yield from find_path(request, self._around, hasty=hasty)):
                other, other_price = place_label(found, width, self._around)
                if other_price < price:
                    points, label, price = found, other, other_price
        return points, label

    def _request(self, wire: Wire, label: float) -> Request:
        source, target = wire.source, wire.target
        if label and source.rect.center[0] == target.rect.center[0]:
            others = self.touching[wire.edge.source]
            twins = sorted(
                w.edge.label or "" for w in others if w.source is source and w.target is target
            )
            if len(twins) > 1 and leads_down(source.rect, target.rect):
                place = twin_fan(twins.index(wire.edge.label or ""), len(twins))
                return Request(source, target, place, place, label)
        leaving = [
            other.target.rect
            for other in self.touching[wire.edge.source]
            if other is not wire and other.source is source
            if leads_down(source.rect, other.target.rect)
        ]
        arriving = [
            other.source.rect
            for other in self.touching[wire.edge.target]
            if other is not wire and other.target is target
            if leads_down(other.source.rect, target.rect)
        ]
        fans = fan(source.rect, target.rect, leaving), fan(target.rect, source.rect, arriving)
        return Request(source, target, *fans, label)
