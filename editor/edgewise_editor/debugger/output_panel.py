"""The Output tab: what each node printed, logged, streamed and noted."""

from collections.abc import Iterable
from typing import Any

from PySide6.QtCore import QAbstractListModel, QModelIndex, Qt, QTimer
from PySide6.QtGui import QShowEvent, QTextCharFormat, QTextCursor
from PySide6.QtWidgets import QListView, QPlainTextEdit, QWidget

from edgewise.host.protocol import Finished
from edgewise.trace.records import Note
from edgewise_editor.debugger.control import Control
from edgewise_editor.debugger.following import Following
from edgewise_editor.debugger.notes import Piece, heading, is_output, pieces
from edgewise_editor.debugger.trace_table import Index
from edgewise_editor.panels.widgets import row
from edgewise_editor.theme import font, theme

REDRAW_MS = 100
NOTES_IN_ALL = 1000
NOTES_IN_ONE = 20_000
LONGEST_PIECE = 50_000
_ROOT = QModelIndex()


class Transcript(QPlainTextEdit):
    """Coloured plain text that follows its end, unless the user has scrolled away from it."""

    def __init__(self, name: str, hint: str, *, mono: bool) -> None:
        super().__init__(readOnly=True, placeholderText=hint, undoRedoEnabled=False)
        self.setAccessibleName(name)
        self.setProperty("role", "page")
        self.setFont(font(12 if mono else 13, mono=mono))
        self._shown: list[Piece] = []
        self._ends: list[int] = []
        Following(self.verticalScrollBar())
        theme.changed.connect(self._recolor)

    def show_pieces(self, wanted: list[Piece]) -> None:
        """Only what differs from the last time is written, so a selection survives."""
        pairs = enumerate(zip(wanted, self._shown, strict=False))
        kept = next((at for at, (a, b) in pairs if a != b), min(len(wanted), len(self._shown)))
        cursor = QTextCursor(self.document())
        cursor.beginEditBlock()
        cursor.setPosition(self._ends[kept - 1] if kept else 0)
        cursor.movePosition(QTextCursor.MoveOperation.End, QTextCursor.MoveMode.KeepAnchor)
        cursor.removeSelectedText()
        del self._ends[kept:]
        for piece in wanted[kept:]:
            look, text = QTextCharFormat(), piece.text
            look.setForeground(theme.color("text" if piece.tone == "heading" else piece.tone))
            look.setFontWeight(700 if piece.tone == "heading" else 400)
            if len(text) > LONGEST_PIECE:
                text = f"{text[:LONGEST_PIECE]}… ({len(text):,} characters in all)\n"
            cursor.insertText(text, look)
            self._ends.append(cursor.position())
        cursor.endEditBlock()
        self._shown = wanted

    def _recolor(self) -> None:
        shown, self._shown = self._shown, []
        self.show_pieces(shown)


class _Speakers(QAbstractListModel):
    """A row for all output, then one for each task that has some."""

    def __init__(self, control: Control) -> None:
        super().__init__(control)
        self._viewer = control.viewer
        self.tasks: list[str] = []
        self.notes: dict[str, list[Note]] = {}
        self._read = 0

    def reset(self) -> None:
        self.beginResetModel()
        self.tasks, self.notes, self._read = [], {}, 0
        self.endResetModel()

    def grow(self) -> bool:
        fresh = self._viewer.trace.log.notes[self._read :] if self._viewer.trace else []
        self._read += len(fresh)
        for note in fresh:
            if is_output(note):
                self.notes.setdefault(note.task, []).append(note)
        if len(self.notes) > len(self.tasks):
            self.beginInsertRows(_ROOT, len(self.tasks) + 1, len(self.notes))
            self.tasks = list(self.notes)
            self.endInsertRows()
        return bool(fresh)

    def title(self, task: str) -> str:
        return heading(self._viewer.trace.log.tasks.get(task) if self._viewer.trace else None)

    def rowCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.tasks) + 1

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if role != Qt.ItemDataRole.DisplayRole:
            return None
        return self.title(self.tasks[index.row() - 1]) if index.row() else "All"


class OutputPanel(QWidget):
    """Does no work while it is hidden."""

    def __init__(self, control: Control) -> None:
        super().__init__()
        self._control = control
        self._speakers = _Speakers(control)
        self._decoded: dict[int, list[Piece]] = {}
        self._traceback = ""
        self.tasks = QListView(uniformItemSizes=True)
        self.tasks.setAccessibleName("Nodes with output")
        self.tasks.setModel(self._speakers)
        self.tasks.setFixedWidth(190)
        self.tasks.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        hint = "What nodes print, log and stream appears here, under the node that made it."
        self.text = Transcript("Output", hint, mono=True)
        row(self.tasks, self.text, on=self, spacing=8).setContentsMargins(8, 6, 0, 0)
        self.tasks.selectionModel().currentChanged.connect(self._show)
        self._soon = QTimer(self, singleShot=True, interval=REDRAW_MS)
        self._soon.timeout.connect(self._show)
        control.viewer.opened.connect(self._reset)
        control.viewer.advanced.connect(self._grow)
        control.runner.finished.connect(self._finished)

    def showEvent(self, event: QShowEvent) -> None:
        self._show()

    def _reset(self) -> None:
        self._decoded.clear()
        self._traceback = ""
        self._speakers.reset()
        self._show()

    def _grow(self) -> None:
        if self.isVisible() and self._speakers.grow() and not self._soon.isActive():
            self._soon.start()

    def _finished(self, request: object, end: Finished) -> None:
        self._traceback = end.failure.traceback if end.failure and not end.failure.node else ""
        self._show()

    def _show(self) -> None:
        if not self.isVisible():
            return
        speakers = self._speakers
        speakers.grow()
        self.tasks.setVisible(bool(speakers.tasks))
        if not self.tasks.currentIndex().isValid():
            self.tasks.setCurrentIndex(speakers.index(0))
        if chosen := self.tasks.currentIndex().row():
            self.text.show_pieces(self._tail([speakers.tasks[chosen - 1]], NOTES_IN_ONE))
        else:
            self.text.show_pieces([*self._unstored(), *self._tail(speakers.tasks, NOTES_IN_ALL)])

    def _unstored(self) -> Iterable[Piece]:
        runner = self._control.runner
        if runner.target == self._control.target and (runner.printed or self._traceback):
            yield Piece("Outside the run\n", "heading")
            yield Piece("".join(event.text for event in runner.printed).rstrip("\n") + "\n")
            yield Piece(self._traceback + "\n", "red")

    def _tail(self, tasks: list[str], room: int) -> list[Piece]:
        """The last notes of these tasks, each task's under its name."""
        parts: list[list[Piece]] = []
        for task in reversed(tasks):
            notes = self._speakers.notes[task]
            if room > 0:
                title = Piece(f"{self._speakers.title(task)}\n", "heading")
                parts.append([title, *pieces(notes[-room:], self._decoded), Piece("\n")])
            room -= len(notes)
            if room < 0:
                advice = " Pick a node on the left for more." if len(tasks) > 1 else ""
                parts.append([Piece(f"Earlier output is left out.{advice}\n\n", "muted")])
                break
        return [piece for part in reversed(parts) for piece in part][:-1]
