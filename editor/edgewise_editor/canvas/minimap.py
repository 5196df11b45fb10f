"""The whole graph in a corner, with the part that is in view."""

from typing import TYPE_CHECKING

from PySide6.QtCore import QRect, QRectF, Qt
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent, QPen, QPixmap
from PySide6.QtWidgets import QWidget

from edgewise_editor.canvas.camera import Camera, qrect
from edgewise_editor.theme import theme

if TYPE_CHECKING:
    from edgewise_editor.canvas.surface import Surface

INSET = 10


class Minimap(QWidget):
    """Press or drag in it to move the view."""

    def __init__(self, surface: "Surface") -> None:
        super().__init__(surface)
        self._surface = surface
        self._picture: QPixmap | None = None
        self._in_the_way = False
        surface.view_changed.connect(self._give_way)
        self.setFixedSize(124, 100)
        self.setAccessibleName("Minimap")
        self.setCursor(Qt.CursorShape.PointingHandCursor)

    @property
    def covered(self) -> QRect:
        """The part of the canvas that the map hides."""
        return QRect() if self.isHidden() or self._in_the_way else self.geometry()

    def forget(self) -> None:
        self._picture = None

    def paintEvent(self, event: QPaintEvent) -> None:
        surface = self._surface
        if surface.scene.graph is None or self._in_the_way:
            return
        if self._picture is None or self._picture.devicePixelRatio() != self.devicePixelRatioF():
            self._picture = self._draw_graph()
        with QPainter(self) as painter:
            painter.drawPixmap(0, 0, self._picture)
            view = self._camera.rect_in_widget(surface.camera.visible(surface.size()))
            inside = QRectF(self.rect()).adjusted(3.5, 3.5, -3.5, -3.5)
            if not view.contains(self._camera.rect_in_widget(self._bounds)):
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                painter.setPen(QPen(theme.color("accent"), 1))
                painter.drawRoundedRect(view.adjusted(-1, -1, 1, 1) & inside, 2, 2)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        surface = self._surface
        if self._picture is not None:
            point = self._camera.to_diagram(event.position())
            surface.look_through(surface.camera.centered(point, QRectF(surface.rect())))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if event.buttons():
            self.mousePressEvent(event)

    def _give_way(self) -> None:
        """A fitted view needs no map, so there it never hides anything."""
        camera, place = self._surface.camera, QRectF(self.geometry())
        self._in_the_way = camera.fitted and self._surface.hidden_by(place, camera) > 0
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents, self._in_the_way)

    def _draw_graph(self) -> QPixmap:
        scene, ratio = self._surface.scene, self.devicePixelRatioF()
        bounds = self._bounds = scene.bounds
        width, height = self.width() - 2 * INSET, self.height() - 2 * INSET
        zoom = min(width / bounds.width, height / bounds.height)
        self._camera = Camera(zoom).centered(bounds.center, QRectF(self.rect()))
        picture = QPixmap(self.size() * ratio)
        picture.setDevicePixelRatio(ratio)
        picture.fill(Qt.GlobalColor.transparent)
        with QPainter(picture) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(theme.color("border"))
            painter.setBrush(theme.color("panel"))
            painter.drawRoundedRect(QRectF(self.rect()).adjusted(0.5, 0.5, -0.5, -0.5), 6, 6)
            painter.setTransform(self._camera.transform)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing, zoom > 0.02)
            for note in scene.layout.notes:
                painter.fillRect(qrect(note.rect), theme.color("amber_soft"))
            # From far away a card is smaller than a pixel, and only its outline shows.
            painter.setPen(Qt.PenStyle.NoPen if zoom > 0.02 else QPen(theme.color("faint"), 0))
            painter.setBrush(theme.color("faint"))
            painter.drawRects(self._surface.renderer.overview.rects())
        return picture
