"""Widgets that stay beside a node, such as the question that it asks."""

from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, QObject, QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QPen
from PySide6.QtWidgets import QWidget
from shiboken6 import isValid

from edgewise.graph.topology import SEPARATOR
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
        self.arrange()

    def remove(self, widget: QWidget) -> None:
        if self._anchored.pop(widget, None):
            widget.removeEventFilter(self)
            widget.hide()
            self._surface.update()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.LayoutRequest and isinstance(watched, QWidget):
            watched.adjustSize()
            self.arrange()
        return False

    def arrange(self) -> None:
        """Put each widget in view, where it hides least and is near its node."""
        self._anchored = {w: anchor for w, anchor in self._anchored.items() if isValid(w)}
        placed: list[QRectF] = []
        for widget, (node, _) in self._anchored.items():
            card = self._card(node) or QRectF(self._surface.width() / 2, MARGIN, 0, 0)
            spots = self._spots(card, widget.width(), widget.height())
            best = min(spots, key=lambda spot: self._cost(spot, card, placed))
            widget.move(best.topLeft().toPoint())
            placed.append(best)
            self._surface.update()

    def paint_leaders(self, painter: QPainter) -> None:
        for widget, (node, color) in self._anchored.items():
            if isValid(widget) and widget.isVisible() and (card := self._card(node)):
                box = QRectF(widget.geometry())
                end = _nearest(box.adjusted(0, 12, 0, -12), card.center())
                painter.setPen(QPen(theme.color(color), 1.2, Qt.PenStyle.DashLine))
                painter.drawLine(_nearest(card, end), end)

    def _card(self, node: str) -> QRectF | None:
        """The node's card, or that of the closed subgraph which holds it."""
        while node:
            if rect := self._surface.scene.rect_of(node):
                return self._surface.camera.rect_in_widget(rect)
            node = node.rpartition(SEPARATOR)[0]
        return None

    def _spots(self, card: QRectF, width: int, height: int) -> list[QRectF]:
        right, bottom = self._surface.width() - MARGIN, self._surface.height() - MARGIN
        beside = card.left() - GAP - width, card.right() + GAP, MARGIN, right
        levels = card.center().y() - 26, card.center().y() + 26 - height
        corners = [(x, y) for x in beside for y in levels]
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

    def _cost(self, spot: QRectF, card: QRectF, placed: list[QRectF]) -> float:
        surface = self._surface
        area = surface.camera.area_under(spot)
        diagram = surface.scene.diagram
        hidden = 3 * len(diagram.index.within(area)) + len(diagram.wiring.within(area))
        hidden += 1000 * sum(spot.intersects(rect) for rect in (card, *placed))
        hidden += spot.intersects(QRectF(surface.minimap.geometry()))
        return 200 * hidden + (_nearest(spot, card.center()) - card.center()).manhattanLength()


def _nearest(rect: QRectF, point: QPointF) -> QPointF:
    x, y = point.x(), point.y()
    return QPointF(min(max(x, rect.left()), rect.right()), min(max(y, rect.top()), rect.bottom()))
