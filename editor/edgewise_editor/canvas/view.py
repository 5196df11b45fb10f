"""The canvas: a graph on the screen, and the events that reach it."""

from PySide6.QtCore import QEvent, QPoint, QPointF, Qt, Signal
from PySide6.QtGui import (
    QContextMenuEvent,
    QDragEnterEvent,
    QDragLeaveEvent,
    QDragMoveEvent,
    QDropEvent,
    QFocusEvent,
    QHelpEvent,
    QKeyEvent,
    QMouseEvent,
    QNativeGestureEvent,
    QPainter,
    QWheelEvent,
)
from PySide6.QtWidgets import QToolTip, QWidget

from edgewise.graph.topology import Edge
from edgewise_codegen.layout.file import Layout, Note
from edgewise_codegen.layout.geometry import Point, one_line
from edgewise_codegen.model import Graph
from edgewise_editor.canvas import captions, intent, keyboard
from edgewise_editor.canvas.commands import EditableSurface
from edgewise_editor.canvas.gestures import Gesture
from edgewise_editor.canvas.intent import PALETTE_MIME, ROUTER
from edgewise_editor.canvas.pointer import Pointer
from edgewise_editor.canvas.scene import Item

DROP_REACH = 16


class Canvas(EditableSurface):
    """Shows a `Graph` with a `Layout`, and says by signals what the user wants done to them."""

    menu_requested = Signal(QPoint)
    dropped = Signal(str, object)
    """The key of a palette entry, and the `Drop` that it was dragged to."""

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.snapping = True
        self.gesture: Gesture | None = None
        self._pointer = Pointer(self)
        self._drop_hint = ""
        self.setAccessibleName("Graph canvas")
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setMouseTracking(True)
        self.setAcceptDrops(True)

    def show_graph(self, graph: Graph | None, layout: Layout, *, read_only: bool = False) -> None:
        if self.gesture and (graph is not self.scene.graph or layout != self.scene.layout):
            self.end_gesture(cancelled=True)
        if not self.gesture:
            super().show_graph(graph, layout, read_only=read_only)

    def start_wire(self) -> None:
        """Begin a wire at the selection, to be steered by the arrow keys or the mouse."""
        self.setFocus()
        with self.refusals_reported():
            keyboard.begin_wire(self)

    def end_gesture(self, *, cancelled: bool) -> None:
        gesture, self.gesture = self.gesture, None
        if gesture:
            gesture.clean_up(cancelled=cancelled)
            self.update()
            if not cancelled:
                gesture.finish()

    def paint_above(self, painter: QPainter) -> None:
        if self.gesture:
            self.gesture.paint(painter)
        else:
            self.renderer.paint_handles(painter, self.camera, self.size())
        painter.resetTransform()
        captions.paint_captions(painter, self, self._hint())

    def event(self, event: QEvent) -> bool:
        kind = event.type()
        if kind == QEvent.Type.ToolTip and isinstance(event, QHelpEvent):
            QToolTip.showText(event.globalPos(), self.tooltip_at(event.pos()), self)
            return True
        if isinstance(event, QNativeGestureEvent):
            if event.gestureType() == Qt.NativeGestureType.ZoomNativeGesture:
                self.zoom_by(1 + event.value(), event.position())
            elif event.gestureType() == Qt.NativeGestureType.PanNativeGesture:
                self.look_through(self.camera.panned(event.delta().x(), event.delta().y()))
            return True
        if kind == QEvent.Type.ShortcutOverride and self.gesture:
            event.accept()
            return True
        return super().event(event)

    def tooltip_at(self, position: QPoint) -> str:
        hit, notice = self._pointer.hit(QPointF(position)), captions.unresolved_notice(self.scene)
        on_notice = notice is not None and notice[1].contains(position)
        return captions.tooltip(self.scene, hit) if hit.item is not None or on_notice else ""

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.commit_field()
        if self.scene.graph:
            self._pointer.press(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._pointer.move(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._pointer.release(event)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if self.scene.graph:
            self._pointer.double_click(event)

    def wheelEvent(self, event: QWheelEvent) -> None:
        self._pointer.wheel(event)

    def leaveEvent(self, event: QEvent) -> None:
        self._pointer.leave()

    def focusOutEvent(self, event: QFocusEvent) -> None:
        self._hold_space(False)
        self.end_gesture(cancelled=True)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        # A key that a field on the canvas had no use for arrives here too, and is not meant for us.
        focused = self.focusWidget()
        if self.scene.graph is None or (focused and focused is not self and focused.hasFocus()):
            event.ignore()
        elif event.key() == Qt.Key.Key_Space:
            self._hold_space(True)
        elif not keyboard.handle_key(self, event):
            event.ignore()

    def keyReleaseEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Space and not event.isAutoRepeat():
            self._hold_space(False)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        if self.scene.graph is None:
            return
        position = event.pos()
        if event.reason() == QContextMenuEvent.Reason.Mouse:
            item = self._pointer.hit(QPointF(position)).item
            if item not in self.scene.selected:
                self.choose([] if item is None else [item])
        elif self.current is not None:
            position = self.point_of(self.current)
        self.menu_requested.emit(self.mapToGlobal(position))

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if event.mimeData().hasFormat(PALETTE_MIME) and self.scene.graph:
            event.acceptProposedAction()

    def dragMoveEvent(self, event: QDragMoveEvent) -> None:
        key, point, aimed = self._read_drop(event)
        inside = aimed is not None and not self.scene.is_own(aimed)
        if key.startswith(ROUTER) and not (inside or isinstance(aimed, Edge)):
            aimed = intent.drop_at(self.scene, point, aimed).host
        self.scene.aimed = aimed
        if aimed is None:
            self._drop_hint = ""
        else:
            verb = "Insert into" if isinstance(aimed, Edge) else "Add after"
            self._drop_hint = f"{verb} {intent.title_of(aimed)}"
        event.acceptProposedAction()
        self.update()

    def dragLeaveEvent(self, event: QDragLeaveEvent) -> None:
        self._forget_drop()

    def dropEvent(self, event: QDropEvent) -> None:
        self._forget_drop()
        event.acceptProposedAction()
        self.setFocus()
        with self.refusals_reported():
            intent.editable(self.scene)
            self.hold_view()
            key, point, under = self._read_drop(event)
            if under is None or self.scene.is_own(under):
                self.dropped.emit(key, intent.drop_at(self.scene, point, under))
            elif self.go_inside(under):
                self.dropped.emit(key, self.drop_here())

    def _hint(self) -> str:
        if hint := self.gesture.hint if self.gesture else self._drop_hint:
            return hint
        if self.arranger.busy:
            return "Laying out…"
        if self.pacer.far_behind:
            return "Drawing edges…"
        if self.current is not None and (holder := self.scene.holder_of(self.current)):
            return f"Double-click or press Enter to edit this inside {one_line(holder)}"
        return ""

    def _read_drop(self, event: QDropEvent) -> tuple[str, Point, Item | None]:
        """The palette entry, where it is, and the part that it would attach to."""
        key = bytes(event.mimeData().data(PALETTE_MIME).data()).decode()
        point = self.camera.to_diagram(event.position())
        under = self.scene.item_at(point, DROP_REACH / max(self.camera.zoom, 0.5))
        return key, point, None if key == "note" or isinstance(under, Note) else under

    def _forget_drop(self) -> None:
        self.scene.aimed, self._drop_hint = None, ""
        self.update()

    def _hold_space(self, held: bool) -> None:
        if held != self._pointer.space_held:
            self._pointer.space_held = held
            self.setCursor(Qt.CursorShape.OpenHandCursor if held else Qt.CursorShape.ArrowCursor)
