"""The keys of the code editor: indentation, comments and completion."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QEvent, Qt, Signal
from PySide6.QtGui import QFocusEvent, QKeyEvent, QKeySequence, QTextCursor

from edgewise_editor.panels.code.completion import Completion, before_cursor
from edgewise_editor.panels.code.source_view import SourceView
from edgewise_editor.panels.code.syntax import indent_unit, next_indent

Key = Qt.Key
_SHIFT = Qt.KeyboardModifier.ShiftModifier
_INDENTING = (Key.Key_Return, Key.Key_Enter, Key.Key_Tab, Key.Key_Backtab, Key.Key_Backspace)


class CodeEditor(SourceView):
    escaped = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Code")
        self.setAccessibleDescription("Tab indents. Escape goes back to the canvas.")
        self.path = self.root = Path()
        self._completion: Completion | None = None

    def complete(self) -> None:
        if self.is_python and not self.isReadOnly():
            self.setFocus()
            self._completion = self._completion or Completion(self)
            self._completion.ask(self.source, self.path, self.root)

    def toggle_comment(self) -> None:
        def toggled(lines: list[str]) -> list[str]:
            written = [line for line in lines if line.strip()]
            if all(line.lstrip().startswith("#") for line in written):
                return [
                    line.replace("# " if line.lstrip().startswith("# ") else "#", "", 1)
                    for line in lines
                ]
            depth = min(len(line) - len(line.lstrip()) for line in written)
            return [f"{line[:depth]}# {line[depth:]}" if line.strip() else line for line in lines]

        self._change_lines(toggled)

    def event(self, event: QEvent) -> bool:
        # Undo and redo belong to the window, whose history also holds gestures.
        if event.type() == QEvent.Type.ShortcutOverride and isinstance(event, QKeyEvent):
            keys = QKeySequence.StandardKey
            if any(map(event.matches, (keys.Undo, keys.Redo, keys.DeleteEndOfLine))):
                return False
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if self._completion and self._completion.takes(event):
            return
        if event.key() == Key.Key_Escape:
            self.escaped.emit()
        elif event.key() == Key.Key_Home and not event.modifiers() & ~_SHIFT:
            self._go_home(selecting=event.modifiers() == _SHIFT)
        elif self.isReadOnly() or not self._indent(event):
            super().keyPressEvent(event)
            line = before_cursor(self.textCursor())
            if event.text() == "." and not line[-2:-1].isdigit() and "#" not in line:
                self.complete()

    def focusOutEvent(self, event: QFocusEvent) -> None:
        super().focusOutEvent(event)
        if self._completion:
            self._completion.dismiss()

    def _go_home(self, *, selecting: bool) -> None:
        """Go to where the line's text starts, and from there to its very start."""
        cursor, modes = self.textCursor(), QTextCursor.MoveMode
        line = cursor.block()
        indent = len(line.text()) - len(line.text().lstrip())
        start = line.position() + (0 if cursor.positionInBlock() == indent else indent)
        cursor.setPosition(start, modes.KeepAnchor if selecting else modes.MoveAnchor)
        self.setTextCursor(cursor)

    def _indent(self, event: QKeyEvent) -> bool:
        """Handle a key that has to do with indentation, and say whether it was one."""
        cursor, key = self.textCursor(), event.key()
        if key not in _INDENTING:
            return False
        unit, before = indent_unit(self.source) if self.is_python else "  ", before_cursor(cursor)
        if key in (Key.Key_Return, Key.Key_Enter):
            cursor.insertText("\n" + next_indent(before, unit))
        elif key == Key.Key_Backtab:
            self._change_lines(lambda lines: [line.removeprefix(unit) for line in lines])
        elif key == Key.Key_Tab and cursor.hasSelection():
            self._change_lines(lambda lines: [line and unit + line for line in lines])
        elif key == Key.Key_Tab:
            cursor.insertText(unit)
        elif before.isspace() and before.endswith(unit) and not cursor.hasSelection():
            cursor.setPosition(cursor.position() - len(unit), QTextCursor.MoveMode.KeepAnchor)
            cursor.removeSelectedText()
        else:
            return False
        self.ensureCursorVisible()
        return True

    def _change_lines(self, change: Callable[[list[str]], list[str]]) -> None:
        """Replace the whole lines that the selection touches."""
        if self.isReadOnly():
            return
        cursor, document = self.textCursor(), self.document()
        selected = cursor.hasSelection()
        start = document.findBlock(cursor.selectionStart()).position()
        last = document.findBlock(cursor.selectionEnd() - selected)
        cursor.setPosition(start)
        cursor.setPosition(last.position() + last.length() - 1, QTextCursor.MoveMode.KeepAnchor)
        cursor.insertText("\n".join(change(cursor.selectedText().split("\u2029"))))
        if selected:
            cursor.setPosition(start, QTextCursor.MoveMode.KeepAnchor)
            self.setTextCursor(cursor)
