"""Which part of the diagram is in view, and how large."""

from dataclasses import dataclass, field, replace

from PySide6.QtCore import QPointF, QRectF, QSize
from PySide6.QtGui import QTransform

from edgewise_codegen.layout.geometry import Point, Rect

CLOSEST = 3.0
MARGIN = 24
ILLEGIBLE = 0.2
LEGIBLE = 0.6


def qrect(rect: Rect) -> QRectF:
    return QRectF(rect[0], rect[1], rect[2] - rect[0], rect[3] - rect[1])


@dataclass(frozen=True, slots=True)
class Camera:
    """The diagram's (0, 0) is at `x`, `y` in the widget.

    A `fitted` view refits on a resize. So does the `first` view of a graph, until it is moved.
    """

    zoom: float = 1.0
    x: float = 0
    y: float = 0
    fitted: bool = False
    first: bool = field(default=False, compare=False)

    @classmethod
    def fitting(cls, bounds: Rect, room: QRectF) -> "Camera":
        """All of `bounds` in the part `room` of the widget."""
        width, height = (max(side - 2 * MARGIN, 1) for side in (room.width(), room.height()))
        zoom = min(1.0, width / bounds.width, height / bounds.height)
        return replace(cls(zoom).centered(bounds.center, room), fitted=True)

    def opening(self, bounds: Rect, start: Rect, size: QSize) -> "Camera":
        """This fitted view or, where the graph is a thin line in it, the part around `start`."""
        across, down = bounds.width / max(size.width(), 1), bounds.height / max(size.height(), 1)
        if self.zoom > ILLEGIBLE or min(across, down) * self.zoom > 0.25:
            return replace(self, first=True)
        zoom = max(LEGIBLE, min(1.0, 0.9 / min(across, down)))
        middle = (bounds if across * zoom < 1 else start).center[0]
        x = round(size.width() / 2 - middle * zoom)
        return Camera(zoom, x, round(MARGIN - start.top * zoom), first=True)

    @property
    def transform(self) -> QTransform:
        return QTransform(self.zoom, 0, 0, self.zoom, self.x, self.y)

    def to_diagram(self, point: QPointF) -> Point:
        return (point.x() - self.x) / self.zoom, (point.y() - self.y) / self.zoom

    def to_widget(self, point: Point) -> QPointF:
        return QPointF(point[0] * self.zoom + self.x, point[1] * self.zoom + self.y)

    def rect_in_widget(self, rect: Rect) -> QRectF:
        return self.transform.mapRect(qrect(rect))

    def area_under(self, rect: QRectF) -> Rect:
        return Rect(*self.to_diagram(rect.topLeft()), *self.to_diagram(rect.bottomRight()))

    def visible(self, size: QSize) -> Rect:
        return self.area_under(QRectF(0, 0, size.width(), size.height()))

    def panned(self, dx: float, dy: float) -> "Camera":
        return Camera(self.zoom, self.x + dx, self.y + dy)

    def zoomed(self, zoom: float, fixed: QPointF) -> "Camera":
        """What is under `fixed` stays there."""
        x, y = self.to_diagram(fixed)
        return Camera(zoom, fixed.x() - x * zoom, fixed.y() - y * zoom)

    def centered(self, point: Point, room: QRectF) -> "Camera":
        origin = room.center() - QPointF(*point) * self.zoom
        return Camera(self.zoom, round(origin.x()), round(origin.y()))

    def distance_to(self, other: "Camera") -> float:
        return abs(self.x - other.x) + abs(self.y - other.y)

    def showing(self, rect: Rect, room: QRectF) -> "Camera":
        """The least pan that brings `rect` into `room`; this camera if it is there already."""
        view = self.area_under(room)
        if view.holds(rect):
            return self
        if not view.overlaps(rect.grown(200)):
            return self.centered(rect.center, room)
        view = view.grown(-2 * MARGIN / self.zoom)
        dx = max(view.left - rect.left, min(0, view.right - rect.right))
        dy = max(view.top - rect.top, min(0, view.bottom - rect.bottom))
        return self.panned(round(dx * self.zoom), round(dy * self.zoom))
