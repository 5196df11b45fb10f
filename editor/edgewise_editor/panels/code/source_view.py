"""Source text on screen: line numbers, colours for what is in view, and marked lines."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import QRect, Qt, QTimer, Signal
from PySide6.QtGui import (
    QPainter,
    QPaintEvent,
    QResizeEvent,
    QTextBlock,
    QTextCharFormat,
    QTextCursor,
    QTextFormat,
    QTextLayout,
)
from PySide6.QtWidgets import QPlainTextEdit, QTextEdit, QWidget

from edgewise_editor.panels.before_paint import BeforePaint
from edgewise_editor.panels.code.syntax import data_spans, spans
from edgewise_editor.theme import font, theme

COLORS = {
    "comment": "muted",
    "string": "green",
    "number": "amber",
    "keyword": "purple",
    "definition": "accent",
}
# Qt keeps lines apart with U+2029, so one in the file needs a stand-in that text never holds.
_SEPARATOR, _STAND_IN = "\u2029", "\ufdef"


class Spot(NamedTuple):
    line: int
    column: int
    scrolled: int


class SourceView(QPlainTextEdit):
    typed = Signal()
    """The user changed the text."""

    def __init__(self) -> None:
        super().__init__()
        self.language = "python"
        self.source = ""
        self._quiet = self._painted = False
        self._marks: dict[str, tuple[int, int]] = {}
        self.setProperty("role", "flat")
        self.setFont(font(12, mono=True))
        self.setLineWrapMode(QPlainTextEdit.LineWrapMode.NoWrap)
        self.setTabStopDistance(4 * self.fontMetrics().horizontalAdvance(" "))
        self.setUndoRedoEnabled(False)
        self._gutter = _Gutter(self)
        self._colouring = BeforePaint(self, self._colour)
        self.textChanged.connect(self._take_text)
        self.blockCountChanged.connect(self._fit_gutter)
        self.updateRequest.connect(lambda: self._gutter.update())
        self.verticalScrollBar().valueChanged.connect(self._colouring.ask)
        theme.changed.connect(self._restyle)

    @property
    def is_python(self) -> bool:
        return self.language == "python"

    @property
    def spot(self) -> Spot:
        cursor = self.textCursor()
        return Spot(
            cursor.blockNumber() + 1, cursor.positionInBlock(), self.verticalScrollBar().value()
        )

    def return_to(self, spot: Spot) -> None:
        self.put_cursor(spot.line, spot.column)
        self.verticalScrollBar().setValue(spot.scrolled)

    def show_source(self, text: str) -> None:
        """Show `text`, replacing only the lines that differ so that the view stays put."""
        if text == self.source:
            return
        old, new = self.source.split("\n"), text.split("\n")
        most = min(len(old), len(new)) - 1
        head = next((n for n in range(most) if old[n] != new[n]), most)
        tail = next((n for n in range(most - head) if old[-1 - n] != new[-1 - n]), most - head)
        spot = self.spot
        self._quiet = True
        cursor = QTextCursor(self.document().findBlockByNumber(head))
        last = self.document().findBlockByNumber(len(old) - 1 - tail)
        cursor.setPosition(last.position() + last.length() - 1, QTextCursor.MoveMode.KeepAnchor)
        cursor.insertText("\n".join(new[head : len(new) - tail]).replace(_SEPARATOR, _STAND_IN))
        if head < spot.line <= len(old) - tail:
            self.put_cursor(spot.line, spot.column)
        self.verticalScrollBar().setValue(spot.scrolled)
        self._quiet = False
        self.source = text
        self._colouring.ask()

    def put_cursor(self, line: int, column: int | None = None) -> None:
        """Move the cursor to a line, by default to where its text starts."""
        block = self._block(line)
        if column is None:
            column = len(block.text()) - len(block.text().lstrip())
        cursor = QTextCursor(block)
        cursor.setPosition(block.position() + min(column, block.length() - 1))
        self.setTextCursor(cursor)

    def reveal(self, first: int, last: int) -> None:
        """Scroll so that these lines, or the first of them, are in view."""
        bar = self.verticalScrollBar()
        room = self.viewport().height() // self.fontMetrics().lineSpacing()
        if not (bar.value() < first and last < bar.value() + room):
            bar.setValue(first - 1 - max(1, (room - (last - first + 1)) // 2))
        self.horizontalScrollBar().setValue(0)

    def mark(self, token: str, lines: tuple[int, int] | None) -> None:
        """Tint a range of lines with a colour of the theme, or with None stop doing so."""
        self._marks.pop(token, None)
        if lines:
            self._marks[token] = lines
        self._show_marks()

    def visible_blocks(self) -> Iterator[tuple[QTextBlock, QRect]]:
        block = self.firstVisibleBlock()
        while block.isValid():
            area = self.blockBoundingGeometry(block).translated(self.contentOffset()).toRect()
            if area.top() > self.viewport().height():
                return
            yield block, area
            block = block.next()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit_gutter()
        self._colouring.ask()

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if not self._painted:
            # Loading the lexer would hold up the window's first picture.
            self._painted = True
            QTimer.singleShot(0, self, self._colouring.ask)

    def _block(self, line: int) -> QTextBlock:
        return self.document().findBlockByNumber(max(1, min(line, self.blockCount())) - 1)

    def _take_text(self) -> None:
        if self._quiet:
            return
        # toPlainText would turn no-break spaces into plain ones.
        text = self.document().toRawText().replace(_SEPARATOR, "\n").replace(_STAND_IN, _SEPARATOR)
        if text != self.source:
            self.source = text
            self._colouring.ask()
            self.typed.emit()

    def _fit_gutter(self) -> None:
        width = 22 + self.fontMetrics().horizontalAdvance("9" * max(2, len(str(self.blockCount()))))
        self.setViewportMargins(width, 0, 0, 0)
        self._gutter.setGeometry(0, 0, width, self.height())

    def _restyle(self) -> None:
        self._show_marks()
        self._colouring.ask()

    def _show_marks(self) -> None:
        selections = []
        for token, (first, last) in self._marks.items():
            for line in range(first, min(last, first + 200) + 1):
                selection = QTextEdit.ExtraSelection()
                selection.cursor = QTextCursor(self._block(line))
                selection.format.setBackground(theme.color(token))
                selection.format.setProperty(QTextFormat.Property.FullWidthSelection, True)
                selections.append(selection)
        self.setExtraSelections(selections)

    def _colour(self) -> None:
        blocks = [block for block, _ in self.visible_blocks()]
        if not blocks or not self._painted:
            return
        first, last = blocks[0].blockNumber(), blocks[-1].blockNumber()
        by_line = defaultdict(list)
        lex = spans if self.is_python else partial(data_spans, language=self.language)
        for span in lex(self.source, first=first, last=last):
            by_line[span.line].append(span)
        looks = {kind: QTextCharFormat() for kind in COLORS}
        for kind, look in looks.items():
            look.setForeground(theme.color(COLORS[kind]))
        self._quiet = True
        for block in blocks:
            text, ranges = block.text(), []
            for span in by_line[block.blockNumber()]:
                coloured = QTextLayout.FormatRange()
                coloured.start = _units(text[: span.start])
                coloured.length = _units(text[span.start : span.end])
                coloured.format = looks[span.kind]
                ranges.append(coloured)
            # While an input method composes, the block's formats are its own.
            if not block.layout().preeditAreaText():
                block.layout().setFormats(ranges)
        start = blocks[0].position()
        self.document().markContentsDirty(
            start, blocks[-1].position() + blocks[-1].length() - start
        )
        self._quiet = False


def _units(text: str) -> int:
    """The length of `text` as Qt counts it."""
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


class _Gutter(QWidget):
    def __init__(self, view: SourceView) -> None:
        super().__init__(view)
        self._view = view

    def paintEvent(self, event: QPaintEvent) -> None:
        current = self._view.textCursor().blockNumber()
        right = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
        height, width = self._view.fontMetrics().lineSpacing(), self.width() - 8
        faint, muted = theme.color("faint"), theme.color("muted")
        with QPainter(self) as painter:
            painter.setFont(font(11, mono=True))
            for block, area in self._view.visible_blocks():
                number = block.blockNumber()
                painter.setPen(muted if number == current else faint)
                painter.drawText(QRect(0, area.top(), width, height), right, str(number + 1))
