"""The mouse, the wheel and the trackpad: what is under the pointer, and which gesture begins."""

import math
from typing import TYPE_CHECKING, Literal, NamedTuple

from PySide6.QtCore import QObject, QPointF, Qt, QTimer
from PySide6.QtGui import QInputDevice, QMouseEvent, QWheelEvent
from PySide6.QtWidgets import QApplication

from edgewise.graph.topology import Edge
from edgewise_codegen.layout.file import Note
from edgewise_codegen.layout.geometry import Point, Rect
from edgewise_editor.canvas import gestures, intent
from edgewise_editor.canvas.camera import qrect
from edgewise_editor.canvas.faces import TEXT_LEFT, toggle_rect
from edgewise_editor.canvas.scene import Item

if TYPE_CHECKING:
    from edgewise_editor.canvas.view import Canvas

Zone = Literal["body", "name", "port", "head", "tail", "toggle", "corner"]

CURSORS = {
    "port": Qt.CursorShape.CrossCursor,
    "head": Qt.CursorShape.SizeAllCursor,
    "tail": Qt.CursorShape.SizeAllCursor,
    "toggle": Qt.CursorShape.PointingHandCursor,
    "corner": Qt.CursorShape.SizeFDiagCursor,
}
ADDING = Qt.KeyboardModifier.ShiftModifier | Qt.KeyboardModifier.ControlModifier
SCROLL_ZONE = 12
WHEEL_NOTCH = 120


class Hit(NamedTuple):
    item: Item | None
    zone: Zone = "body"


class Pointer(QObject):
    def __init__(self, canvas: "Canvas") -> None:
        super().__init__(canvas)
        self.space_held = False
        self._canvas, self._scene = canvas, canvas.scene
        self._pressed: tuple[QPointF, Hit] | None = None
        self._dragging = False
        self._panning: QPointF | None = None
        self._last = QPointF()
        self._modifiers = Qt.KeyboardModifier.NoModifier
        self._scroller = QTimer(self, interval=16)
        self._scroller.timeout.connect(self._scroll_at_border)

    def hit(self, position: QPointF) -> Hit:
        canvas, scene = self._canvas, self._scene
        point, pixel = canvas.camera.to_diagram(position), 1 / canvas.camera.zoom
        if not canvas.renderer.shows_detail(canvas.camera.zoom):
            box = scene.box_at(point, 3 * pixel)
            return Hit(box.part if box else scene.note_at(point))
        if not scene.read_only and (handle := self._handle_at(point, min(pixel, 2))):
            return handle
        item = scene.item_at(point, 6 * pixel)
        rect = None if item is None else scene.rect_of(item)
        if isinstance(item, Note) and math.dist(point, item.rect[2:]) < 18:
            return Hit(item, "corner")
        if isinstance(item, str) and rect:
            if canvas.is_subgraph(item) and toggle_rect(qrect(rect)).contains(*point):
                return Hit(item, "toggle")
            if point[0] > rect.left + TEXT_LEFT - 6 and point[1] < rect.top + 32:
                return Hit(item, "name")
        return Hit(item)

    def press(self, event: QMouseEvent) -> None:
        canvas, button = self._canvas, event.button()
        self._last = event.position()
        left = button == Qt.MouseButton.LeftButton
        if button == Qt.MouseButton.MiddleButton or (left and self.space_held):
            self._panning = event.position()
            canvas.setCursor(Qt.CursorShape.ClosedHandCursor)
        elif not left:
            canvas.end_gesture(cancelled=True)
        elif canvas.gesture:
            self._follow()  # A wire that was begun by a key or a click ends at this click.
            self._pressed, self._dragging = (event.position(), Hit(None)), True
        else:
            hit = self.hit(event.position())
            self._pressed, self._dragging = (event.position(), hit), False
            selected = list(self._scene.selected)
            if not event.modifiers() & ADDING:
                if hit.item not in selected:
                    canvas.choose([] if hit.item is None else [hit.item])
            elif hit.item in selected:
                canvas.choose(item for item in selected if item != hit.item)
            elif hit.item is not None:
                canvas.choose([*selected, hit.item])

    def move(self, event: QMouseEvent) -> None:
        canvas, position = self._canvas, event.position()
        self._last, self._modifiers = position, event.modifiers()
        if self._panning is not None:
            step, self._panning = position - self._panning, position
            canvas.look_through(canvas.camera.panned(step.x(), step.y()))
            return
        if self._pressed and not self._dragging:
            start, hit = self._pressed
            if (position - start).manhattanLength() < QApplication.startDragDistance() / 2:
                return
            self._dragging = True
            self._begin(hit, start)
            self._scroller.start()
        if canvas.gesture:
            self._follow()
        else:
            self._hover(self.hit(position))

    def release(self, event: QMouseEvent) -> None:
        canvas = self._canvas
        self._last = event.position()
        if self._panning is not None:
            self._panning = None
        elif event.button() == Qt.MouseButton.LeftButton and self._pressed:
            hit, self._pressed = self._pressed[1], None
            self._scroller.stop()
            if self._dragging:
                self._follow()
                canvas.end_gesture(cancelled=False)
            elif hit.item is not None and not event.modifiers() & ADDING:
                canvas.choose([hit.item])
                if hit.zone == "toggle":
                    canvas.toggle_expanded()
                elif hit.zone == "port":
                    self._begin(hit, event.position())
        self._hover(self.hit(event.position()))

    def double_click(self, event: QMouseEvent) -> None:
        canvas = self._canvas
        if event.button() != Qt.MouseButton.LeftButton or self.space_held:
            self.press(event)
            return
        canvas.end_gesture(cancelled=True)
        item, zone = self.hit(event.position())
        if item is None:
            point = canvas.camera.to_diagram(event.position())
            canvas.ask_for_node(intent.drop_at(self._scene, point, None))
        elif zone not in ("toggle", "port"):
            canvas.choose([item])
            on_text = zone == "name" or not isinstance(item, str)
            if not self._scene.is_own(item) and not canvas.is_subgraph(item):
                canvas.go_inside(item)
            elif on_text and canvas.can_rename(item) and not canvas.is_subgraph(item):
                canvas.rename(item)
            else:
                canvas.activate(item)

    def wheel(self, event: QWheelEvent) -> None:
        """A wheel zooms; two fingers pan, and zoom with Ctrl."""
        canvas, angle, modifiers = self._canvas, event.angleDelta(), event.modifiers()
        fingers = (
            event.deviceType() == QInputDevice.DeviceType.TouchPad
            or event.phase() != Qt.ScrollPhase.NoScrollPhase
            or angle.x() != 0
            or angle.y() % WHEEL_NOTCH != 0
        )
        step = angle / 2 if event.pixelDelta().isNull() else event.pixelDelta()
        if modifiers & Qt.KeyboardModifier.ShiftModifier:
            canvas.look_through(canvas.camera.panned(step.x() or step.y(), 0))
        elif fingers and not modifiers & Qt.KeyboardModifier.ControlModifier:
            canvas.look_through(canvas.camera.panned(step.x(), step.y()))
        else:
            canvas.zoom_by(1.15 ** (angle.y() / WHEEL_NOTCH), event.position())
        if self._pressed and self._dragging:
            self._follow()

    def leave(self) -> None:
        self._hover(Hit(None))

    def _handle_at(self, point: Point, pixel: float) -> Hit | None:
        """An end of the selected edge, else a port, else the head of any edge.

        A router's port comes before the tail there: its last label is selected when the next
        is drawn.
        """
        scene, (x, y) = self._scene, point
        near = Rect.between(point, point).grown(18 * pixel)
        wires = scene.diagram.wiring.within(near)
        for wire in wires:
            if len(scene.selected) == 1 and wire.edge in scene.selected:
                if math.dist(point, wire.route.points[-1]) < 10 * pixel:
                    return Hit(wire.edge, "head")
                tail = wire.route.points[0]
                at_port = wire.source.shape == "pill" and math.dist(tail, wire.source.port) < 16
                if math.dist(point, tail) < 10 * pixel and not at_port:
                    return Hit(wire.edge, "tail")
        for box in scene.diagram.index.within(near):
            below, aside = y - box.rect.bottom, abs(x - box.rect.center[0])
            if -8 <= below <= 13 * pixel and aside <= 16 * pixel and scene.can_start_wire(box):
                covered = scene.box_at(point)
                if covered is None or covered is box or not covered.rect.contains(point):
                    return Hit(box.part, "port")
        nearest = min(wires, key=lambda wire: math.dist(point, wire.route.points[-1]), default=None)
        on_head = nearest and math.dist(point, nearest.route.points[-1]) < 14
        if nearest and on_head and not nearest.target.rect.grown(-2).contains(point):
            return Hit(nearest.edge, "head")
        return None

    def _begin(self, hit: Hit, start: QPointF) -> None:
        with self._canvas.refusals_reported():
            self._canvas.gesture = self._gesture_for(hit, self._canvas.camera.to_diagram(start))
        self._canvas.update()

    def _gesture_for(self, hit: Hit, start: Point) -> gestures.Gesture | None:
        canvas, scene, item = self._canvas, self._scene, hit.item
        if item is None:
            return gestures.BoxSelect(canvas, start)
        if item not in scene.selected or not scene.is_own(item):
            return None
        intent.editable(scene)
        if isinstance(item, Edge):
            intent.editable(scene, item)
            wire = scene.diagram.wiring.wires[item]
            return gestures.Reconnect(canvas, wire, head=hit.zone != "tail")
        if isinstance(item, Note):
            if hit.zone == "corner":
                return gestures.ResizeNote(canvas, item)
        elif hit.zone == "port" and (box := scene.box_of(item)):
            return gestures.Connect(canvas, box)
        return gestures.Move(canvas, start, item)

    def _follow(self) -> None:
        canvas = self._canvas
        if canvas.gesture:
            canvas.gesture.move(canvas.camera.to_diagram(self._last), self._modifiers)
            canvas.update()

    def _hover(self, hit: Hit) -> None:
        canvas = self._canvas
        shape = CURSORS.get(hit.zone, Qt.CursorShape.ArrowCursor)
        canvas.setCursor(Qt.CursorShape.OpenHandCursor if self.space_held else shape)
        if hit.item != self._scene.hovered:
            self._scene.hovered = hit.item
            canvas.update()

    def _scroll_at_border(self) -> None:
        canvas = self._canvas

        def push(at: float, size: int) -> float:
            return max(-20, min(20, max(SCROLL_ZONE - at, 0) + min(size - SCROLL_ZONE - at, 0)))

        dx, dy = push(self._last.x(), canvas.width()), push(self._last.y(), canvas.height())
        if canvas.gesture and (dx or dy):
            canvas.look_through(canvas.camera.panned(dx, dy))
            self._follow()
