"""A graph from far away: plain rectangles and straight lines, a few calls for all of them."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

from PySide6.QtCore import QLineF, QRectF, Qt
from PySide6.QtGui import QPainter, QPen

from edgewise.graph.topology import Edge
from edgewise_codegen.layout.diagram import Diagram
from edgewise_codegen.layout.figures import Box
from edgewise_codegen.layout.geometry import Point
from edgewise_codegen.layout.wiring import Wire
from edgewise_editor.canvas.camera import qrect
from edgewise_editor.canvas.looks import SEVERITY_MARKS, STATUS_COLORS
from edgewise_editor.canvas.scene import Scene
from edgewise_editor.theme import theme


@dataclass(slots=True)
class Lift:
    """Nodes that are being dragged, and drawn `offset` away, while the diagram stays as it is."""

    names: frozenset[str]
    inside: list[Wire]
    across: list[Wire]
    offset: Point = (0, 0)

    @classmethod
    def of(cls, diagram: Diagram, nodes: Collection[str]) -> "Lift":
        lift = cls(frozenset(nodes), [], [])
        for wire in {w: None for name in nodes for w in diagram.wiring.touching.get(name, ())}:
            both = wire.edge.source in lift.names and wire.edge.target in lift.names
            (lift.inside if both else lift.across).append(wire)
        return lift


@dataclass(slots=True)
class Layer:
    box_color: str
    line_color: str
    rects: list[QRectF] = field(default_factory=list)
    lines: list[QLineF] = field(default_factory=list)

    def paint(self, painter: QPainter) -> None:
        painter.setPen(QPen(theme.color(self.line_color), 0))
        painter.drawLines(self.lines)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(theme.color(self.box_color))
        painter.drawRects(self.rects)


class Overview:
    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self._rects: dict[Box, QRectF] = {}
        self._lines: dict[Wire, QLineF] = {}
        self._stale = True
        self._layers: list[Layer] = []
        self._lift: Lift | None = None

    def forget_shapes(self) -> None:
        self._stale, self._layers = True, []

    def forget_marks(self) -> None:
        self._layers = []

    def rects(self) -> list[QRectF]:
        self._measure()
        return list(self._rects.values())

    def paint(self, painter: QPainter, lift: Lift | None) -> None:
        self._measure()
        if not self._layers or lift is not self._lift:
            self._layers, self._lift = self._sort_into_layers(lift), lift
        for layer in self._layers[:-1] if lift else self._layers:
            layer.paint(painter)
        if lift:
            dx, dy = lift.offset
            stretched = []
            for wire in lift.across:
                line = QLineF(self._lines[wire])
                if wire.edge.source in lift.names:
                    line.setLine(line.x1() + dx, line.y1() + dy, line.x2(), line.y2())
                else:
                    line.setLine(line.x1(), line.y1(), line.x2() + dx, line.y2() + dy)
                stretched.append(line)
            Layer("accent", "accent", [], stretched).paint(painter)
            painter.translate(dx, dy)
            self._layers[-1].paint(painter)
            painter.translate(-dx, -dy)

    def _measure(self) -> None:
        if self._stale:
            diagram, known = self._scene.diagram, self._rects
            self._rects = {box: known.get(box) or qrect(box.rect) for box in diagram.index.rects}
            self._lines = {wire: _straight(wire) for wire in diagram.wiring.wires.values()}
            self._stale = False

    def _sort_into_layers(self, lift: Lift | None) -> list[Layer]:
        """From the bottom up. What is lifted is the last."""
        scene, diagram = self._scene, self._scene.diagram
        rects, lines = self._rects.copy(), self._lines.copy()

        def take(color: str, parts: Iterable[object]) -> Layer:
            layer = Layer(color, color)
            for part in parts:
                if isinstance(part, str):
                    layer.rects += [rects.pop(b) for b in diagram.boxes.get(part, ()) if b in rects]
                elif isinstance(part, Edge) and (wire := diagram.wiring.wires.get(part)) in lines:
                    layer.lines.append(lines.pop(wire))
            return layer

        layers = []
        if lift:
            take("accent", (wire.edge for wire in lift.across))
            layers.append(take("accent", [*lift.names, *(wire.edge for wire in lift.inside)]))
        layers.append(take("accent", scene.selected))
        if overlay := scene.overlay:
            for status, color in STATUS_COLORS.items():
                layers.append(
                    take(color, (n for n, r in overlay.nodes.items() if r.status == status))
                )
            layers.append(
                take("green", [*overlay.nodes, *(e for e, n in overlay.edges.items() if n)])
            )
        for severity, (_, color) in SEVERITY_MARKS.items():
            layers.append(
                take(color, (p for p in scene.problems if scene.severity_of(p) == severity))
            )
        layers.append(Layer("edge", "faint", list(rects.values()), list(lines.values())))
        return layers[::-1]


def _straight(wire: Wire) -> QLineF:
    source, target = wire.source.rect, wire.target.rect
    return QLineF((source[0] + source[2]) / 2, source[3], (target[0] + target[2]) / 2, target[1])
