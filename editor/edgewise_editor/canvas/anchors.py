"""Widgets that stay beside a node, such as the question that it asks."""

from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, QObject, QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QPainter, QPen
from PySide6.QtWidgets import QWidget
from shiboken6 import isValid

from edgewise.graph.topology import SEPARATOR
from edgewise_editor.canvas.camera import Camera
from edgewise_editor.theme import theme

if TYPE_CHECKING:
    from edgewise_editor.canvas.surface import Surface

GAP = 44
MARGIN = 10


class Anchors(QObject):
    def __init__(self, surface: "Surface") -> None:
        super().__init__(surface)
        self._surface = surface
        self._anchored: dict[QWidget, tuple[str, str]] = {}

    def add(self, widget: QWidget, node: str, color: str) -> None:
        self._anchored[widget] = node, color
        widget.setParent(self._surface)
        widget.setAttribute(Qt.WidgetAttribute.WA_NoMousePropagation)
        widget.setCursor(Qt.CursorShape.ArrowCursor)
        widget.installEventFilter(self)
        widget.show()
        widget.adjustSize()
        self._make_room()

    def remove(self, widget: QWidget) -> None:
        if self._anchored.pop(widget, None):
            widget.removeEventFilter(self)
            widget.hide()
            self._surface.update()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.LayoutRequest and isinstance(watched, QWidget):
            before = watched.size()
            watched.adjustSize()
            if watched.size() != before:
                self._make_room()
        return False

    def arrange(self) -> None:
        """Put each widget in view, where it hides least and is near its node."""
        for widget, spot in self._places(self._surface.camera).items():
            widget.move(spot.topLeft().toPoint())
            self._surface.update()

    def crowded(self, camera: Camera) -> QSize | None:
        """The size of a widget that would hide a card or an edge in this view, if one would."""
        places, hidden_by = self._places(camera).items(), self._surface.hidden_by
        return next((widget.size() for widget, spot in places if hidden_by(spot, camera)), None)

    def paint_leaders(self, painter: QPainter) -> None:
        for widget, (node, color) in self._anchored.items():
            card = self._card(node, self._surface.camera)
            if card and isValid(widget) and widget.isVisible():
                box = QRectF(widget.geometry())
                end = _nearest(box.adjusted(0, 12, 0, -12), card.center())
                painter.setPen(QPen(theme.color(color), 1.2, Qt.PenStyle.DashLine))
                painter.drawLine(_nearest(card, end), end)

    def _make_room(self) -> None:
        """A graph that is all in view stays so: it steps aside for a widget that hides some."""
        surface = self._surface
        view = surface.camera.visible(surface.size())
        if (
            surface.scene.graph
            and view.holds(surface.scene.bounds)
            and self.crowded(surface.camera)
        ):
            surface.fit()
        self.arrange()

    def _places(self, camera: Camera) -> dict[QWidget, QRectF]:
        self._anchored = {w: anchor for w, anchor in self._anchored.items() if isValid(w)}
        places: dict[QWidget, QRectF] = {}
        for widget, (node, _) in self._anchored.items():
            card = self._card(node, camera) or QRectF(self._surface.width() / 2, MARGIN, 0, 0)
            taken = [QRectF(self._surface.covered), *places.values()]
            spots = self._spots(card, widget.width(), widget.height())
            places[widget] = min(spots, key=lambda spot: self._cost(spot, card, camera, taken))
        return places

    def _card(self, node: str, camera: Camera) -> QRectF | None:
        """The node's card, or that of the closed subgraph which holds it."""
        while node:
            if rect := self._surface.scene.rect_of(node):
                return camera.rect_in_widget(rect)
            node = node.rpartition(SEPARATOR)[0]
        return None

    def _spots(self, card: QRectF, width: int, height: int) -> list[QRectF]:
        right, bottom = self._surface.width() - MARGIN, self._surface.height() - MARGIN
        beside = card.left() - GAP - width, card.right() + GAP, MARGIN, right
        levels = card.center().y() - 26, card.center().y() + 26 - height
        corners = [(x, y) for x in beside for y in (*levels, MARGIN)]
        corners += [(card.center().x() - width / 2, y) for y in (card.bottom() + GAP, MARGIN)]
        return [
            QRectF(
                max(MARGIN, min(x, right - width)),
                max(MARGIN, min(y, bottom - height)),
                width,
                height,
            )
            for x, y in corners
        ]

    def _cost(self, spot: QRectF, card: QRectF, camera: Camera, taken: list[QRectF]) -> float:
        hidden = self._surface.hidden_by(spot, camera) + 1000 * sum(
            map(spot.intersects, (card, *taken))
        )
        on_map = spot.intersects(QRectF(self._surface.minimap.covered))
        return (
            2000 * hidden
            + 200 * on_map
            + (_nearest(spot, card.center()) - card.center()).manhattanLength()
        )


def _nearest(rect: QRectF, point: QPointF) -> QPointF:
    x, y = point.x(), point.y()
    return QPointF(min(max(x, rect.left()), rect.right()), min(max(y, rect.top()), rect.bottom()))
