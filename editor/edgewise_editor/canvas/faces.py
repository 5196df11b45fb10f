"""Paint cards, pills, labels and notes."""

from functools import cache

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QFont, QFontMetricsF, QPainter, QPen, QTextOption

from edgewise_codegen.layout.colors import role_look
from edgewise_codegen.layout.figures import CARD_HEIGHT
from edgewise_codegen.layout.file import Note
from edgewise_editor.canvas.camera import qrect
from edgewise_editor.canvas.looks import Face
from edgewise_editor.theme import font, paint_icon, theme

TEXT_LEFT = 52
NOTE_INSET = 12
LONGEST_NOTE = 4000

LEFT = Qt.AlignmentFlag.AlignVCenter | Qt.AlignmentFlag.AlignLeft
RIGHT = Qt.AlignmentFlag.AlignVCenter | Qt.AlignmentFlag.AlignRight
CENTER = Qt.AlignmentFlag.AlignCenter


@cache
def scalable_font(size: int, weight: int = 400, mono: bool = False) -> QFont:
    """Unhinted, so that text keeps its width at every zoom."""
    result = font(size, weight, mono=mono)
    result.setHintingPreference(QFont.HintingPreference.PreferNoHinting)
    result.setStyleStrategy(QFont.StyleStrategy.NoSubpixelAntialias)
    return result


def write(
    painter: QPainter,
    rect: QRectF,
    text: str,
    style: QFont,
    ink: str,
    align: Qt.AlignmentFlag = LEFT,
) -> float:
    """Draw one line, cut short if it must be, and return its width."""
    metrics = QFontMetricsF(style)
    width = metrics.horizontalAdvance(text)
    if width > rect.width():
        width = rect.width()
        text = metrics.elidedText(text, Qt.TextElideMode.ElideRight, width)
    painter.setFont(style)
    painter.setPen(theme.color(ink))
    painter.drawText(rect, align | Qt.TextFlag.TextDontClip, text)
    return width


def toggle_rect(card: QRectF) -> QRectF:
    """The button that expands a subgraph."""
    return QRectF(card.right() - 28, card.top() + 27, 20, 20)


def paint_face(painter: QPainter, face: Face, rect: QRectF) -> None:
    if face.shape in ("beside", "above"):
        _paint_edge_marks(painter, face, rect.center())
        return
    radius = 9 if face.height >= CARD_HEIGHT else face.height / 2
    painter.setPen(Qt.PenStyle.NoPen)
    if face.selected:
        painter.setPen(QPen(theme.color("accent"), 2))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.drawRoundedRect(rect.adjusted(-3, -3, 3, 3), radius + 3, radius + 3)
    painter.setOpacity(0.5 if face.faded else 1)
    style = Qt.PenStyle.DashLine if face.dashed else Qt.PenStyle.SolidLine
    painter.setPen(QPen(theme.color(face.outline), 2 if face.bold_outline else 1, style))
    painter.setBrush(theme.color(face.fill))
    painter.drawRoundedRect(rect.adjusted(0.5, 0.5, -0.5, -0.5), radius, radius)
    if face.height >= CARD_HEIGHT:
        _paint_card(painter, face, rect)
    elif face.shape == "pill":
        icon = QRectF(rect.left() + 10, rect.top() + 6, 14, 14)
        paint_icon(painter, icon, "source-branch", theme.color("purple"))
        text = rect.adjusted(26, 0, -10, 0)
        write(painter, text, face.title, scalable_font(11, 400, True), face.ink, CENTER)
    elif face.shape == "label":
        text, style_of_text = rect.adjusted(7, 0, -7, 0), scalable_font(11, 500)
        if face.status:
            count = write(painter, text, face.status, style_of_text, face.ink, RIGHT)
            text.adjust(0, 0, -count - 2, 0)
        write(painter, text, face.title, style_of_text, face.ink, CENTER)
    else:
        write(painter, rect, face.title, scalable_font(11, 700), face.ink, CENTER)
    painter.setOpacity(1)
    if face.breakpoint:
        _paint_breakpoint(
            painter, QPointF(rect.left(), rect.top() + min(face.height, CARD_HEIGHT) / 2)
        )
    for index, badge in enumerate(face.badges):
        _paint_badge(painter, QPointF(rect.right() - 5 - 18 * index, rect.top()), *badge)


def _paint_card(painter: QPainter, face: Face, rect: QRectF) -> None:
    tile = QRectF(rect.left() + 10, rect.top() + 10, 32, 32)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(theme.color("canvas"))
    painter.drawRoundedRect(tile, 7, 7)
    name, tint = role_look(face.role) if face.role else ("help", "red")
    paint_icon(painter, tile.adjusted(7, 7, -7, -7), name, theme.color(tint))
    line = QRectF(rect.left() + TEXT_LEFT, rect.top() + 8, rect.width() - TEXT_LEFT - 11, 20)
    below = line.translated(0, 19)
    if face.toggle:
        button = toggle_rect(rect).adjusted(2, 2, -2, -2)
        paint_icon(painter, button, face.toggle, theme.color("muted"))
        below.adjust(0, 0, -20, 0)
    title_font, small = scalable_font(14, 600), scalable_font(11, 500)
    needed = QFontMetricsF(title_font).horizontalAdvance(face.title) + 6
    crowded = needed + QFontMetricsF(small).horizontalAdvance(face.status) > line.width()
    if not face.subtitle and not (face.status and crowded):
        line.translate(0, 8)
    # The name matters more than the keys, so a status that does not fit beside it goes below.
    if face.status and not (crowded and face.subtitle_ink == "red"):
        row = below if crowded else line
        row.adjust(0, 0, -write(painter, row, face.status, small, face.status_ink, RIGHT) - 6, 0)
    write(painter, line, face.title, title_font, face.ink)
    if face.subtitle:
        write(painter, below, face.subtitle, scalable_font(11, 400, True), face.subtitle_ink)


def _paint_edge_marks(painter: QPainter, face: Face, spot: QPointF) -> None:
    if face.breakpoint:
        _paint_breakpoint(painter, spot)
    for index, badge in enumerate(face.badges, face.breakpoint):
        _paint_badge(painter, spot - QPointF(18 * index, 0), *badge)
    if face.shape == "beside":
        rect, align = QRectF(spot.x() + 11, spot.y() - 10, 64, 20), LEFT
    else:
        rect, align = QRectF(spot.x() - 32, spot.y() - 24, 64, 20), CENTER
    write(painter, rect, face.title, scalable_font(11, 600), face.ink, align)


def _paint_breakpoint(painter: QPainter, center: QPointF) -> None:
    painter.setPen(QPen(theme.color("canvas"), 1.5))
    painter.setBrush(theme.color("red"))
    painter.drawEllipse(center, 6.5, 6.5)


def _paint_badge(painter: QPainter, center: QPointF, icon: str, tint: str) -> None:
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(theme.color("canvas"))
    painter.drawEllipse(center, 9, 9)
    size = 12 if tint == "muted" else 16
    rect = QRectF(center.x() - size / 2, center.y() - size / 2, size, size)
    paint_icon(painter, rect, icon, theme.color(tint))


def paint_port(painter: QPainter, center: QPointF, *, lit: bool) -> None:
    """The handle that a wire is dragged from."""
    radius, ink = (8, "accent") if lit else (6.5, "edge")
    painter.setPen(QPen(theme.color(ink), 1.2))
    painter.setBrush(theme.color("accent" if lit else "canvas"))
    painter.drawEllipse(center, radius, radius)
    painter.setPen(QPen(theme.color("on_accent" if lit else "muted"), 1.5))
    for arm in (QPointF(radius - 4.5, 0), QPointF(0, radius - 4.5)):
        painter.drawLine(center - arm, center + arm)


def paint_note(painter: QPainter, note: Note, *, selected: bool) -> None:
    rect, rim = qrect(note.rect), theme.color("amber")
    rim.setAlpha(90)
    painter.setPen(QPen(theme.color("accent"), 2) if selected else QPen(rim, 1))
    painter.setBrush(theme.color("amber_soft"))
    painter.drawRoundedRect(rect, 6, 6)
    painter.setPen(QPen(rim, 1.2))
    for size in (8, 13):
        painter.drawLine(
            rect.bottomRight() - QPointF(size, 4), rect.bottomRight() - QPointF(4, size)
        )
    option = QTextOption()
    option.setWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
    inside = rect.adjusted(NOTE_INSET, NOTE_INSET - 2, -NOTE_INSET, -6)
    painter.save()
    painter.setClipRect(inside)
    painter.setFont(scalable_font(12))
    painter.setPen(theme.color("text" if note.text else "muted"))
    painter.drawText(inside, note.text[:LONGEST_NOTE] or "Double-click to write", option)
    painter.restore()
