"""Find text in the code pane."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent, QTextCursor, QTextDocument
from PySide6.QtWidgets import QLineEdit, QWidget

from edgewise_editor.panels.code.source_view import SourceView
from edgewise_editor.panels.widgets import icon_button, label, row


class FindBar(QWidget):
    def __init__(self, view: SourceView) -> None:
        super().__init__()
        self._view = view
        self.field = QLineEdit(placeholderText="Find")
        self.field.setAccessibleName("Find in the code")
        self.field.textEdited.connect(self._restart)
        self._count = label(role="muted")
        row(
            self.field,
            self._count,
            icon_button("chevron-up", "Previous match", lambda: self._next(backward=True)),
            icon_button("chevron-down", "Next match", self._next),
            icon_button("close", "Close find", self._leave),
            on=self,
            spacing=4,
        ).setContentsMargins(8, 6, 8, 6)
        self.hide()

    def start(self) -> None:
        selected = self._view.textCursor().selectedText()
        if selected and "\u2029" not in selected:
            self.field.setText(selected)
        self.show()
        self.field.setFocus()
        self.field.selectAll()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self._leave()
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._next(backward=bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier))
        else:
            super().keyPressEvent(event)

    def _restart(self) -> None:
        cursor = self._view.textCursor()
        cursor.setPosition(cursor.selectionStart())
        self._view.setTextCursor(cursor)
        self._next()

    def _next(self, *, backward: bool = False) -> None:
        text, document = self.field.text(), self._view.document()
        flags = QTextDocument.FindFlag.FindBackward if backward else QTextDocument.FindFlag(0)
        edge = QTextCursor(document)
        if backward:
            edge.movePosition(QTextCursor.MoveOperation.End)
        for start in (self._view.textCursor(), edge):
            if not (found := document.find(text, start, flags)).isNull():
                self._view.setTextCursor(found)
                break
        self._count.setText(text and f"{self._view.source.lower().count(text.lower())} found")

    def _leave(self) -> None:
        self._view.setFocus()
        self.hide()
