"""Keep the pictures of cards, pills and labels for the next frame."""

import math
import time

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QPixmap

from edgewise_editor.canvas.faces import paint_face
from edgewise_editor.canvas.looks import Face
from edgewise_editor.theme import theme

PADDING = 10
"""The room round a face for its ring and badges."""
# Seconds that one frame may spend on new pictures.
ALLOWANCE = 0.002
ALLOWANCE_IN_SMALL_GRAPH = 0.01


class FaceCache:
    """The pictures of the faces in the last frame.

    A frame may paint only so many afresh. The rest are stretched from another zoom, or left blank,
    and `behind` asks for one more frame.
    """

    def __init__(self) -> None:
        self.behind = False
        self._last: dict[Face, tuple[float, QPixmap]] = {}
        self._used: dict[Face, tuple[float, QPixmap]] = {}
        self._scale, self._allowance = 1.0, 0.0
        self._may_leave_blank = False

    def clear(self) -> None:
        self._used = {}

    def begin_frame(self, scale: float, *, may_leave_blank: bool) -> None:
        self._last, self._used = self._used, {}
        self._scale, self._may_leave_blank, self.behind = scale, may_leave_blank, False
        self._allowance = ALLOWANCE if may_leave_blank else ALLOWANCE_IN_SMALL_GRAPH

    def draw(self, painter: QPainter, face: Face, left: float, top: float) -> None:
        if face.shape == "frame":
            paint_face(painter, face, QRectF(left, top, face.width, face.height))
            return
        kept = self._used.get(face) or self._last.get(face)
        if kept is None or kept[0] != self._scale:
            if self._allowance > 0 or not (kept or self._may_leave_blank):
                started = time.perf_counter()
                kept = self._scale, self._paint(face)
                self._allowance -= time.perf_counter() - started
            else:
                self.behind = True
        if kept is None:
            if face.fill:
                painter.fillRect(QRectF(left, top, face.width, face.height), theme.color(face.fill))
            return
        self._used[face] = kept
        painter.drawPixmap(QPointF(left - PADDING, top - PADDING), kept[1])

    def _paint(self, face: Face) -> QPixmap:
        width, height = (math.ceil((n + 2 * PADDING) * self._scale) for n in face[1:3])
        pixmap = QPixmap(width, height)
        pixmap.fill(Qt.GlobalColor.transparent)
        with QPainter(pixmap) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.scale(self._scale, self._scale)
            paint_face(painter, face, QRectF(PADDING, PADDING, face.width, face.height))
        pixmap.setDevicePixelRatio(self._scale)
        return pixmap
