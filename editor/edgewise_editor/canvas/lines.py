"""Paint edges."""

from collections.abc import Sequence
from functools import cache, lru_cache

from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor, QPainter, QPainterPath, QPen, QPolygonF

from edgewise.graph.topology import EdgeKind
from edgewise_codegen.layout.geometry import Point, corners
from edgewise_codegen.layout.strokes import STROKES, arrowheads, shaft
from edgewise_editor.canvas.looks import Line
from edgewise_editor.theme import theme

Path = tuple[Point, ...]


def paint_lines(
    painter: QPainter, line: Line, paths: Sequence[Path], *, heads: bool = True
) -> None:
    color = getattr(theme.colors, line.color)
    shapes = [_shapes(points, line.kind, heads) for points in paths]
    painter.setBrush(Qt.BrushStyle.NoBrush)
    painter.setPen(_pen(line, color))
    for curve, _ in shapes:
        painter.drawPath(curve)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(QColor(color))
    for _, polygons in shapes:
        for polygon in polygons:
            painter.drawConvexPolygon(polygon)


@cache
def _pen(line: Line, color: str) -> QPen:
    stroke = STROKES[line.kind]
    width = stroke.width + line.extra_width
    pen = QPen(QColor(color), width, c=Qt.PenCapStyle.FlatCap)
    if stroke.dashes:
        pen.setDashPattern([length / width for length in stroke.dashes])
    return pen


@lru_cache(maxsize=4096)
def _shapes(points: Path, kind: EdgeKind, heads: bool) -> tuple[QPainterPath, list[QPolygonF]]:
    line = shaft(points) if heads else points
    curve = QPainterPath(QPointF(*line[0]))
    for start, corner, end in corners(line):
        curve.lineTo(*start)
        curve.quadTo(*corner, *end)
    curve.lineTo(*line[-1])
    polygons = arrowheads(points, STROKES[kind]) if heads else []
    return curve, [QPolygonF([QPointF(*point) for point in polygon]) for polygon in polygons]
