"""The size and shape of each node: its card, and a pill under it for each of its routers."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, NamedTuple

from edgewise.graph.topology import END, START, Node, Router, Topology
from edgewise_codegen.layout.geometry import Point, Rect, one_line, simplified, text_width, union

if TYPE_CHECKING:
    from edgewise_codegen.layout.diagram import Diagram

Shape = Literal["card", "frame", "missing", "start", "end", "pill"]

CARD_WIDTH = 200
CARD_HEIGHT = 52
CARD_STEP = 40
PILL_HEIGHT = 26
WIDEST = 400
FRAME_PADDING = 24
TRACK = 14
"""The distance between edges that run side by side."""


@dataclass(eq=False, slots=True)
class Box:
    """A card or a pill in its place. Edges keep out of `solid`, which also covers a pill's stem."""

    part: str | Router
    shape: Shape
    title: str
    rect: Rect
    solid: Rect
    node: Node | None = None
    stem: tuple[Point, ...] = ()
    inner: "Diagram | None" = None
    inner_origin: Point = (0, 0)
    """Where the point (0, 0) of an expanded subgraph lies."""

    @property
    def owner(self) -> str:
        """The node that this box moves with."""
        return self.part if isinstance(self.part, str) else self.part.source

    @property
    def port(self) -> Point:
        """Where a new edge is drawn from."""
        return self.rect.center[0], self.rect.bottom

    @property
    def heading(self) -> Rect:
        """The box without what an expanded subgraph adds to it."""
        return self.rect._replace(bottom=self.rect.top + CARD_HEIGHT) if self.inner else self.rect

    @property
    def radius(self) -> float:
        return PILL_HEIGHT / 2 if self.shape in ("start", "end", "pill") else 9


class Figure(NamedTuple):
    """All that is drawn for one node. Its position is the middle of its card, or frame heading."""

    name: str
    shape: Shape
    title: str
    width: float
    height: float
    node: Node | None
    routers: tuple[Router, ...]
    inner: "Diagram | None"

    def boxes(self, position: Point) -> list[Box]:
        x, rect = position[0], self._card(position)
        boxes = [Box(self.name, self.shape, self.title, rect, rect, self.node, (), self.inner)]
        if self.inner:
            inside = self.inner.bounds
            boxes[0].inner_origin = x - inside.center[0], rect.top + CARD_HEIGHT + 8 - inside.top
        if not self.routers:
            return boxes
        widths = [_pill_width(router) for router in self.routers]
        gap, drop = 4 * TRACK, 16 if len(widths) == 1 else 28
        left = x - (sum(widths) + gap * (len(widths) - 1)) / 2
        for router, width in zip(self.routers, widths, strict=True):
            pill = Rect(left, rect.bottom + drop, left + width, rect.bottom + drop + PILL_HEIGHT)
            middle, level = pill.center[0], rect.bottom + drop / 2
            stem = simplified([(x, rect.bottom), (x, level), (middle, level), (middle, pill.top)])
            solid = union([pill, Rect.between(stem[0], stem[-1])])
            boxes.append(Box(router, "pill", one_line(router.name), pill, solid, stem=stem))
            left += width + gap
        return boxes

    def extent(self, position: Point = (0, 0)) -> Rect:
        """The room that the card and its pills take."""
        if self.routers:
            return union(box.rect for box in self.boxes(position))
        return self._card(position)

    def _card(self, position: Point) -> Rect:
        x, y = position
        top = y - min(self.height, CARD_HEIGHT) / 2
        return Rect(x - self.width / 2, top, x + self.width / 2, top + self.height)


NEW_CARD = Figure("", "card", "", CARD_WIDTH, CARD_HEIGHT, None, (), None)


def figures_of(
    topology: Topology, inner: Mapping[str, "Diagram"], prefix: str = ""
) -> dict[str, Figure]:
    """START, each node, each name that an edge uses but no node has, and END."""
    routers = defaultdict(list)
    for router in topology.routers:
        routers[router.source].append(router)
    arriving = Counter(edge.target for edge in topology.edges)
    leaving = Counter(edge.source for edge in topology.edges if edge.kind != "route")
    nodes = {node.name: node for node in topology.nodes}
    terminals: dict[str, Shape] = {prefix + START: "start", prefix + END: "end"}
    named = (name for edge in topology.edges for name in (edge.source, edge.target))
    names = dict.fromkeys([prefix + START, *nodes, *named, *routers])
    names.pop(prefix + END, None)

    def figure(name: str) -> Figure:
        node, diagram = nodes.get(name), inner.get(name)
        ports = _room_for(max(arriving.get(name, 0), leaving.get(name, 0)))
        height: float
        if shape := terminals.get(name):
            narrowest = 112 if shape == "end" and _has_twins(topology, name) else 72
            title, width, height = shape.upper(), _fitted(narrowest, ports), PILL_HEIGHT
        else:
            shape, title = "card" if node else "missing", one_line(name.removeprefix(prefix))
            width, height = _fitted(CARD_WIDTH, ports, text_width(title, 14) + 112), CARD_HEIGHT
            width = -(-width // CARD_STEP) * CARD_STEP
        if diagram:
            shape = "frame"
            width = max(width, (diagram.bounds.width + 2 * FRAME_PADDING) // 2 * 2)
            height += round(diagram.bounds.height) + FRAME_PADDING
        return Figure(
            name, shape, title, width, height, node, tuple(routers.get(name, ())), diagram
        )

    return {name: figure(name) for name in [*names, prefix + END]}


def _has_twins(topology: Topology, target: str) -> bool:
    return any(sum(edge.target == target for edge in r.edges) > 1 for r in topology.routers)


def _pill_width(router: Router) -> float:
    name = text_width(one_line(router.name), 11, mono=True) + 54
    return _fitted(124, name, _room_for(len(router.edges)))


def _room_for(edges: int) -> float:
    return TRACK * edges + PILL_HEIGHT


def _fitted(*widths: float) -> float:
    return min(WIDEST, -(-max(widths) // 4) * 4)
