"""Completion for the code editor. Jedi works on its own thread and runs none of the project."""

import re
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

from PySide6.QtCore import QObject, QStringListModel, Qt, Signal
from PySide6.QtGui import QTextCursor
from PySide6.QtWidgets import QCompleter, QListView, QPlainTextEdit

from edgewise_editor.theme import font

# Jedi is not thread-safe, so all windows share one worker.
_worker = ThreadPoolExecutor(1, "completion")


def names_at(text: str, path: Path, root: Path, line: int, column: int) -> list[str]:
    """What could be written at a place, with `line` counted from 1 and `column` from 0."""
    import jedi

    # Left to itself, Jedi would start the project's interpreter and obey its .jedi folder.
    packages = [*root.glob(".venv/lib/*/site-packages"), *root.glob(".venv/Lib/site-packages")]
    project = jedi.Project(root, added_sys_path=packages, load_unsafe_extensions=False)
    script = jedi.Script(
        text, path=path, project=project, environment=jedi.InterpreterEnvironment()
    )
    return [found.name for found in script.complete(line, column)]


class Completion(QObject):
    _found = Signal(int, list)

    def __init__(self, editor: QPlainTextEdit) -> None:
        super().__init__(editor)
        self._editor = editor
        self._asked: Future[None] | None = None
        self._start = -1
        self._names = QStringListModel(self)
        self._completer = QCompleter(self._names, self)
        self._popup = QListView()
        self._popup.setProperty("role", "card")
        self._popup.setFont(font(12, mono=True))
        self._popup.setAccessibleName("Completions")
        self._popup.setEditTriggers(QListView.EditTrigger.NoEditTriggers)
        self._completer.setPopup(self._popup)
        self._completer.setWidget(editor)
        self._completer.setCaseSensitivity(Qt.CaseSensitivity.CaseInsensitive)
        self._completer.activated.connect(self._insert)
        self._found.connect(self._receive)

    @property
    def showing(self) -> bool:
        return self._popup.isVisible()

    def ask(self, text: str, path: Path, root: Path) -> None:
        """Offer completions for the word at the cursor, once they are known."""
        cursor, word = self._editor.textCursor(), self._word()
        start = cursor.position() - len(word)
        if start == self._start and self.showing:
            self._show()
            return
        self.close()
        self._start = start
        line, column = cursor.blockNumber() + 1, len(before_cursor(cursor)) - len(word)
        self._asked = _worker.submit(
            lambda: self._found.emit(start, names_at(text, path, root, line, column))
        )

    def follow(self) -> None:
        """Narrow what is shown to the word as it is now."""
        if self.showing:
            self._show()

    def close(self) -> None:
        self._start = -1
        if self._asked:
            self._asked.cancel()
        self._popup.hide()

    def _word(self) -> str:
        return re.split(r"\W", before_cursor(self._editor.textCursor()))[-1]

    def _receive(self, start: int, names: list[str]) -> None:
        if start == self._start and self._editor.hasFocus():
            self._names.setStringList(names)
            self._show()

    def _show(self) -> None:
        word = self._word()
        self._completer.setCompletionPrefix(word)
        moved = self._editor.textCursor().position() - len(word) != self._start
        if moved or self._completer.currentCompletion() in ("", word):
            self.close()
            return
        place = self._editor.cursorRect().translated(self._editor.viewport().pos())
        place.setWidth(260)
        self._completer.complete(place)
        self._popup.setCurrentIndex(self._completer.completionModel().index(0, 0))

    def _insert(self, name: str) -> None:
        cursor = self._editor.textCursor()
        cursor.setPosition(self._start, QTextCursor.MoveMode.KeepAnchor)
        self.close()
        cursor.insertText(name)


def before_cursor(cursor: QTextCursor) -> str:
    """The text of the cursor's line up to the cursor."""
    line = QTextCursor(cursor)
    line.clearSelection()
    line.movePosition(QTextCursor.MoveOperation.StartOfBlock, QTextCursor.MoveMode.KeepAnchor)
    return line.selectedText()
