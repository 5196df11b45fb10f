"""Completion for the code editor. Jedi works on its own thread and runs none of the project."""

import re
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent, QTextCursor
from PySide6.QtWidgets import QListWidget, QPlainTextEdit

from edgewise_editor.speech import announce
from edgewise_editor.theme import font

Key = Qt.Key
MOST_ROWS = 8
WIDTH = 260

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


class Completion(QListWidget):
    """Drawn inside the editor. Wayland dismisses a popup that no key or click has just opened."""

    _found = Signal(int, list)

    def __init__(self, editor: QPlainTextEdit) -> None:
        super().__init__(editor)
        self._editor = editor
        self._asked: Future[None] | None = None
        self._start = -1
        self._names: list[str] = []
        self.setProperty("role", "card")
        self.setFont(font(12, mono=True))
        self.setAccessibleName("Completions")
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.itemClicked.connect(lambda item: self._insert(item.text()))
        self.currentTextChanged.connect(partial(announce, editor))
        self._found.connect(self._receive)
        editor.cursorPositionChanged.connect(self._follow)
        editor.verticalScrollBar().valueChanged.connect(self._follow)
        self.hide()

    def takes(self, event: QKeyEvent) -> bool:
        """Act on a key that is meant for the list, and say whether it was."""
        if not self.isVisible() or event.modifiers() & ~Qt.KeyboardModifier.KeypadModifier:
            return False
        match event.key():
            case Key.Key_Up | Key.Key_Down | Key.Key_PageUp | Key.Key_PageDown:
                self.keyPressEvent(event)
            case Key.Key_Return | Key.Key_Enter | Key.Key_Tab:
                self._insert(self.currentItem().text())
            case Key.Key_Escape:
                self.dismiss()
            case _:
                return False
        return True

    def ask(self, text: str, path: Path, root: Path) -> None:
        """Offer completions for the word at the cursor, once they are known."""
        cursor, word = self._editor.textCursor(), self._word()
        start = cursor.position() - len(word)
        if start == self._start and self.isVisible():
            self._show()
            return
        self.dismiss()
        self._start = start
        line, column = cursor.blockNumber() + 1, len(before_cursor(cursor)) - len(word)
        self._asked = _worker.submit(
            lambda: self._found.emit(start, names_at(text, path, root, line, column))
        )

    def dismiss(self) -> None:
        self._start = -1
        if self._asked:
            self._asked.cancel()
        self.hide()

    def _word(self) -> str:
        return re.split(r"\W", before_cursor(self._editor.textCursor()))[-1]

    def _follow(self) -> None:
        if self.isVisible():
            self._show()

    def _receive(self, start: int, names: list[str]) -> None:
        if start == self._start:
            self._names = names
            self._show()

    def _show(self) -> None:
        editor, word = self._editor, self._word()
        fitting = [name for name in self._names if name.casefold().startswith(word.casefold())]
        names = [name for name in fitting if word or not name.startswith("_")]
        room, at = editor.viewport().geometry(), editor.cursorRect()
        at.translate(room.topLeft())
        moved = editor.textCursor().position() - len(word) != self._start
        if moved or names[:1] in ([], [word]) or not room.contains(at.center()):
            self.dismiss()
            return
        self.clear()
        self.addItems(names)
        self.setCurrentRow(0)
        above, below = at.top() - room.top(), room.bottom() - at.bottom()
        wanted = min(len(names), MOST_ROWS) * self.sizeHintForRow(0) + 2 * self.frameWidth()
        width, height = min(WIDTH, editor.width()), min(wanted, max(above, below))
        top = at.bottom() + 1 if height <= below else at.top() - height
        self.setGeometry(min(at.left(), editor.width() - width), top, width, height)
        self.show()

    def _insert(self, name: str) -> None:
        cursor = self._editor.textCursor()
        cursor.setPosition(self._start, QTextCursor.MoveMode.KeepAnchor)
        self.dismiss()
        cursor.insertText(name)


def before_cursor(cursor: QTextCursor) -> str:
    """The text of the cursor's line up to the cursor."""
    line = QTextCursor(cursor)
    line.clearSelection()
    line.movePosition(QTextCursor.MoveOperation.StartOfBlock, QTextCursor.MoveMode.KeepAnchor)
    return line.selectedText()
