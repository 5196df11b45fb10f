"""Views that keep the graph clear of what floats over the canvas."""

from typing import TYPE_CHECKING

from PySide6.QtCore import QRectF, QSizeF

from edgewise.graph.topology import START
from edgewise_codegen.layout.geometry import Rect
from edgewise_editor.canvas.anchors import GAP
from edgewise_editor.canvas.camera import Camera

if TYPE_CHECKING:
    from edgewise_editor.canvas.surface import Surface

SMALLEST_ROOM = 140


def fitting(surface: "Surface") -> Camera:
    """The whole graph, as large as it can be with nothing under a message or an anchored widget."""
    bounds, room = surface.scene.bounds, QRectF(surface.rect())

    def beside(cover: QRectF) -> QRectF:
        return max(_rooms_beside(room, cover), key=lambda each: Camera.fitting(bounds, each).zoom)

    if surface.hidden_by(QRectF(surface.covered), Camera.fitting(bounds, room)):
        room = beside(QRectF(surface.covered))
    if size := surface.anchors.crowded(Camera.fitting(bounds, room)):
        room = beside(QRectF(room.topLeft(), size.toSizeF() + QSizeF(GAP, GAP) / 2))
    return Camera.fitting(bounds, room)


def opening(surface: "Surface") -> Camera:
    scene = surface.scene
    return fitting(surface).opening(
        scene.bounds, scene.diagram.boxes[START][0].rect, surface.size()
    )


def showing(surface: "Surface", rect: Rect) -> Camera:
    """The least pan that brings `rect` into view, and out from under a message or the minimap."""
    room = QRectF(surface.rect())
    camera = surface.camera.showing(rect, room)
    for cover in map(QRectF, (surface.covered, surface.minimap.covered)):
        if cover.intersects(camera.rect_in_widget(rect)):
            choices = [(camera.showing(rect, each), each) for each in _rooms_beside(room, cover)]
            camera, room = min(choices, key=lambda choice: choice[0].distance_to(surface.camera))
    return camera


def _rooms_beside(room: QRectF, cover: QRectF) -> list[QRectF]:
    """The parts of `room` on each side of `cover`, or all of it if they are too small to use."""
    sides = (
        room.adjusted(cover.right() - room.left(), 0, 0, 0),
        room.adjusted(0, 0, cover.left() - room.right(), 0),
        room.adjusted(0, cover.bottom() - room.top(), 0, 0),
        room.adjusted(0, 0, 0, cover.top() - room.bottom()),
    )
    return [side for side in sides if min(side.width(), side.height()) >= SMALLEST_ROOM] or [room]
