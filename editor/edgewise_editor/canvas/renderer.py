"""Paint a scene as a camera sees it."""

import math
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache

from PySide6.QtCore import QPointF, QRect, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QPainter, QPen, QPixmap

from edgewise.graph.topology import Edge
from edgewise_codegen.layout.diagram import Diagram
from edgewise_codegen.layout.figures import Box
from edgewise_codegen.layout.file import Note
from edgewise_codegen.layout.geometry import Rect
from edgewise_codegen.layout.ports import sketch
from edgewise_codegen.layout.wiring import Wire
from edgewise_editor.canvas import looks
from edgewise_editor.canvas.camera import Camera
from edgewise_editor.canvas.face_cache import FaceCache
from edgewise_editor.canvas.faces import paint_note, paint_port
from edgewise_editor.canvas.lift import Lift
from edgewise_editor.canvas.lines import Path, paint_lines
from edgewise_editor.canvas.overview import Overview
from edgewise_editor.canvas.scene import Scene
from edgewise_editor.theme import theme

MANY_BOXES = 160
DETAIL_ZOOM = 0.5
DOT_SPACING = 24
SHORT = 300


class Renderer:
    def __init__(self, scene: Scene, *, interactive: bool = True) -> None:
        self.scene = scene
        self.faces = FaceCache()
        self.overview = Overview(scene)
        self.lift: Lift | None = None
        self.moved_notes: dict[str, Note] = {}
        self.hidden_edge: Edge | None = None
        self._interactive = interactive

    @property
    def is_large(self) -> bool:
        boxes = sum(len(diagram.index.rects) for diagram, _ in self.scene.diagram.nested())
        return self._interactive and boxes > MANY_BOXES

    def shows_detail(self, zoom: float) -> bool:
        return zoom >= DETAIL_ZOOM or not self.is_large

    def paint(self, painter: QPainter, camera: Camera, size: QSize) -> None:
        """Leaves `painter` set to the diagram's coordinates."""
        scene, ratio = self.scene, painter.device().devicePixelRatioF()
        self._paint_background(painter, camera, size, ratio)
        painter.setTransform(camera.transform)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        area = camera.visible(size).grown(16)
        for saved in scene.layout.notes:
            note = self.moved_notes.get(saved.id, saved)
            if note.rect.overlaps(area):
                paint_note(painter, note, selected=saved in scene.selected)
        self.faces.begin_frame(camera.zoom * ratio, may_leave_blank=self.is_large)
        if not self.shows_detail(camera.zoom):
            painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
            self.overview.paint(painter, self.lift)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        elif self.lift:
            self._paint_lifted(painter, self.lift, area)
        else:
            self._paint_diagram(painter, scene.diagram, area)

    def paint_handles(self, painter: QPainter, camera: Camera, size: QSize) -> None:
        """Ports on what is pointed at, selected or leads nowhere yet; a selected edge's ends."""
        scene, wiring = self.scene, self.scene.diagram.wiring
        if scene.read_only or not self.shows_detail(camera.zoom):
            return
        only = next(iter(scene.selected)) if len(scene.selected) == 1 else None
        for box in scene.diagram.index.within(camera.visible(size)):
            lit = box.part == scene.hovered or box.part == only
            if (lit or self._leads_nowhere(box)) and scene.can_start_wire(box):
                paint_port(painter, QPointF(*box.port) + QPointF(0, 3), lit=lit)
        if isinstance(only, Edge) and only in wiring.wires and not scene.lock_on(only):
            points = wiring.wires[only].route.points
            painter.setPen(QPen(theme.color("accent"), 1.5))
            painter.setBrush(theme.color("canvas"))
            for end in (points[0], points[-1]):
                painter.drawEllipse(QPointF(*end), 3.5, 3.5)

    def _leads_nowhere(self, box: Box) -> bool:
        diagram = self.scene.diagram
        if box.shape != "pill" and len(diagram.boxes[box.owner]) > 1:
            return False
        return all(wire.source is not box for wire in diagram.wiring.touching.get(box.owner, ()))

    def _paint_background(
        self, painter: QPainter, camera: Camera, size: QSize, ratio: float
    ) -> None:
        whole = QRect(0, 0, size.width(), size.height())
        if not self._interactive or camera.zoom < 0.5:
            painter.fillRect(whole, theme.color("canvas"))
            return
        step = round(DOT_SPACING * camera.zoom * ratio * (1 if camera.zoom > 0.7 else 2))
        tile = _dotted_tile(step, ratio, theme.colors.canvas, theme.colors.grid)
        shift = QPointF(-round(camera.x * ratio) % step, -round(camera.y * ratio) % step) / ratio
        painter.drawTiledPixmap(QRectF(whole), tile, shift)

    def _paint_diagram(self, painter: QPainter, diagram: Diagram, area: Rect) -> None:
        self._paint_parts(
            painter, diagram, diagram.index.within(area), diagram.wiring.within(area), area
        )

    def _paint_lifted(self, painter: QPainter, lift: Lift, area: Rect) -> None:
        diagram, (dx, dy) = self.scene.diagram, lift.offset
        boxes = [box for box in diagram.index.within(area) if box not in lift.boxes]
        wires = [wire for wire in diagram.wiring.within(area) if wire not in lift.wires]
        self._paint_parts(painter, diagram, boxes, wires, area)
        stretched = defaultdict(list)
        for wire in lift.across:
            source, target = lift.ends_of(wire)
            if Rect.between(source.center, target.center).grown(1).overlaps(area):
                stretched[looks.edge_line(self.scene, wire.edge)].append(sketch(source, target))
        for line, paths in stretched.items():
            paint_lines(painter, line, paths)
        area = area.moved(-dx, -dy)
        boxes = [box for box in diagram.index.within(area) if box in lift.boxes]
        wires = [wire for wire in diagram.wiring.within(area) if wire in lift.inside]
        painter.translate(dx, dy)
        self._paint_parts(painter, diagram, boxes, wires, area)
        painter.translate(-dx, -dy)

    def _paint_parts(
        self,
        painter: QPainter,
        diagram: Diagram,
        boxes: Iterable[Box],
        wires: list[Wire],
        area: Rect,
    ) -> None:
        scene = self.scene
        edges: defaultdict[looks.Line, list[Path]] = defaultdict(list)
        stems: defaultdict[looks.Line, list[Path]] = defaultdict(list)
        labels = []
        for wire in wires:
            if wire.edge is not self.hidden_edge and self._is_shown(wire):
                line, route = looks.edge_line(scene, wire.edge), wire.route
                edges[line].append(route.points)
                if face := looks.edge_face(scene, wire, line.color):
                    labels.append((face, route.spot))
        for box in boxes:
            if box.stem:
                stems[looks.stem_line(scene, diagram, box)].append(box.stem)
        for line in sorted(edges, key=lambda line: line.extra_width):
            paint_lines(painter, line, edges[line])
        for line, paths in stems.items():
            paint_lines(painter, line, paths, heads=False)
        for box in boxes:
            self.faces.draw(painter, looks.box_face(scene, diagram, box), box.rect[0], box.rect[1])
            if box.inner:
                x, y = box.inner_origin
                painter.translate(x, y)
                self._paint_diagram(painter, box.inner, area.moved(-x, -y))
                painter.translate(-x, -y)
        for face, (x, y) in labels:
            self.faces.draw(painter, face, x - face.width / 2, y - face.height / 2)

    def _is_shown(self, wire: Wire) -> bool:
        """A long edge would cut behind cards until it is routed, so it waits, unless in hand."""
        if wire.is_routed or math.dist(wire.source.rect.center, wire.target.rect.center) < SHORT:
            return True
        selected = self.scene.selected
        return wire.source.owner in selected or wire.target.owner in selected


@lru_cache(maxsize=4)
def _dotted_tile(step: int, ratio: float, background: str, dot: str) -> QPixmap:
    repeats = max(1, 200 // step)
    tile = QPixmap(step * repeats, step * repeats)
    tile.fill(QColor(background))
    with QPainter(tile) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(QPen(QColor(dot), 2 * ratio, c=Qt.PenCapStyle.RoundCap))
        places = range(step // 2, step * repeats, step)
        painter.drawPoints([QPointF(x, y) for x in places for y in places])
    tile.setDevicePixelRatio(ratio)
    return tile
