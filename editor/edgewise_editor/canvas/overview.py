"""A graph from far away: plain rectangles and straight lines, a few calls for all of them."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from PySide6.QtCore import QLineF, QRectF, Qt
from PySide6.QtGui import QPainter, QPen

from edgewise.graph.topology import Edge
from edgewise_codegen.layout.figures import Box
from edgewise_codegen.layout.geometry import Rect
from edgewise_codegen.layout.wiring import Wire
from edgewise_editor.canvas.camera import qrect
from edgewise_editor.canvas.lift import Lift
from edgewise_editor.canvas.looks import SEVERITY_MARKS, STATUS_COLORS
from edgewise_editor.canvas.scene import Scene
from edgewise_editor.theme import theme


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
    """Each layer is kept until what it was made from is replaced."""

    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self._rects: dict[Box, QRectF] = {}
        self._lines: dict[Wire, QLineF] = {}
        self._ends: dict[tuple[Box, Box], QLineF] = {}
        self._stale = True
        self._layers: dict[Callable[[], list[Layer]], tuple[object, list[Layer]]] = {}
        self._lift: Lift | None = None

    def forget_shapes(self) -> None:
        self._stale, self._layers = True, {}

    def rects(self) -> list[QRectF]:
        self._measure()
        return list(self._rects.values())

    def paint(self, painter: QPainter, lift: Lift | None) -> None:
        self._measure()
        if lift is not self._lift:
            self._layers, self._lift = {}, lift
        scene = self._scene
        self._paint_kept(painter, self._ground, None)
        self._paint_kept(painter, self._problems, scene.severities)
        self._paint_kept(painter, self._run, scene.overlay)
        if lift is None:
            self._paint_kept(painter, self._selection, scene.selected)
            return
        stretched = [_straight(*lift.ends_of(wire)) for wire in lift.across]
        Layer("accent", "accent", [], stretched).paint(painter)
        painter.save()
        painter.translate(*lift.offset)
        self._paint_kept(painter, self._lifted, None)
        painter.restore()

    def _paint_kept(
        self, painter: QPainter, make: Callable[[], list[Layer]], source: object
    ) -> None:
        if make not in self._layers or self._layers[make][0] is not source:
            self._layers[make] = source, make()
        for layer in self._layers[make][1]:
            layer.paint(painter)

    def _measure(self) -> None:
        """A box that moves is a new box, so the shapes of all others can be kept."""
        if self._stale:
            diagram, rects, ends = self._scene.diagram, self._rects, self._ends
            self._rects = {
                b: rects[b] if b in rects else qrect(b.rect) for b in diagram.index.rects
            }
            self._lines, self._ends, self._stale = {}, {}, False
            for wire in diagram.wiring.wires.values():
                pair = wire.source, wire.target
                line = ends[pair] if pair in ends else _straight(pair[0].rect, pair[1].rect)
                self._lines[wire] = self._ends[pair] = line

    def _ground(self) -> list[Layer]:
        boxes, wires = (self._lift.boxes, self._lift.wires) if self._lift else ((), ())
        rects = [rect for box, rect in self._rects.items() if box not in boxes]
        lines = [line for wire, line in self._lines.items() if wire not in wires]
        return [Layer("edge", "faint", rects, lines)]

    def _lifted(self) -> list[Layer]:
        assert self._lift
        rects = [self._rects[box] for box in self._lift.boxes]
        return [Layer("accent", "accent", rects, [self._lines[w] for w in self._lift.inside])]

    def _problems(self) -> list[Layer]:
        marked = self._scene.severities.items()
        return [
            self._layer(color, (part for part, its in marked if its == severity))
            for severity, (_, color) in reversed(SEVERITY_MARKS.items())
        ]

    def _run(self) -> list[Layer]:
        if (run := self._scene.overlay) is None:
            return []
        layers = [self._layer("green", [*run.nodes, *(e for e, n in run.edges.items() if n)])]
        busy = {name: node.status for name, node in run.nodes.items() if node.status != "done"}
        for status, color in STATUS_COLORS.items():
            layers.append(self._layer(color, (name for name in busy if busy[name] == status)))
        return layers

    def _selection(self) -> list[Layer]:
        return [self._layer("accent", self._scene.selected)]

    def _layer(self, color: str, parts: Iterable[object]) -> Layer:
        """Those of `parts` that are not lifted."""
        diagram, layer = self._scene.diagram, Layer(color, color)
        boxes, wires = (self._lift.boxes, self._lift.wires) if self._lift else ((), ())
        for part in parts:
            if isinstance(part, str):
                for box in diagram.boxes.get(part, ()):
                    if box not in boxes:
                        layer.rects.append(self._rects[box])
            elif isinstance(part, Edge):
                wire = diagram.wiring.wires.get(part)
                if wire and wire not in wires:
                    layer.lines.append(self._lines[wire])
        return layer


def _straight(source: Rect, target: Rect) -> QLineF:
    return QLineF((source[0] + source[2]) / 2, source[3], (target[0] + target[2]) / 2, target[1])
