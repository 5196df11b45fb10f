"""The text field that opens on the canvas, for a name or a note's text."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, QObject, QRect, Qt
from PySide6.QtGui import QFocusEvent, QKeyEvent
from PySide6.QtWidgets import QLineEdit, QPlainTextEdit

from edgewise.graph.topology import Router
from edgewise_codegen.layout.file import Note
from edgewise_editor.canvas.faces import TEXT_LEFT
from edgewise_editor.canvas.intent import title_of
from edgewise_editor.canvas.scene import Item
from edgewise_editor.theme import font, set_role

if TYPE_CHECKING:
    from edgewise_editor.canvas.surface import Surface

ENTER = (Qt.Key.Key_Return, Qt.Key.Key_Enter)
NARROWEST = 120


class InPlaceEditor(QObject):
    """A field over `item`. Enter, or leaving it, keeps the text; Esc drops it.

    In a note Enter starts a line, and Esc keeps the text too: it may be a long one.
    """

    def __init__(self, surface: "Surface", item: Item, text: str, keep: Callable[[str], None]):
        self.item = item
        self.field = (
            QPlainTextEdit(text, surface) if isinstance(item, Note) else QLineEdit(text, surface)
        )
        super().__init__(self.field)
        self._surface, self._text, self._keep = surface, text, keep
        self.is_open = True
        field = self.field
        field.setAccessibleName("Note" if isinstance(item, Note) else f"Name of {title_of(item)}")
        field.setAttribute(Qt.WidgetAttribute.WA_NoMousePropagation)
        if isinstance(field, QLineEdit):
            field.setFont(
                font(13, 600 if isinstance(item, str) else 400, mono=isinstance(item, Router))
            )
            field.setStyleSheet("padding: 0 4px")
            field.selectAll()
        else:
            set_role(field, "note")
            field.moveCursor(field.textCursor().MoveOperation.End)
        field.installEventFilter(self)
        surface.view_changed.connect(self._follow)
        self._follow()
        field.show()
        field.setFocus()

    def close(self, *, keep: bool) -> None:
        if not self.is_open:
            return
        self.is_open, field = False, self.field
        text = field.text().strip() if isinstance(field, QLineEdit) else field.toPlainText()
        if field.hasFocus():
            self._surface.setFocus()
        field.hide()
        if keep and text != self._text and (text or isinstance(self.item, Note)):
            self._keep(text)
        # Last, as keeping may run an event loop while the field is still inside one of its events.
        field.deleteLater()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        is_note = isinstance(self.item, Note)
        if isinstance(event, QFocusEvent) and event.lostFocus():
            away = (Qt.FocusReason.PopupFocusReason, Qt.FocusReason.ActiveWindowFocusReason)
            if event.reason() not in away:
                self.close(keep=True)
        elif isinstance(event, QKeyEvent) and event.type() != QEvent.Type.KeyRelease:
            control = event.modifiers() & Qt.KeyboardModifier.ControlModifier
            enter = event.key() in ENTER and (control or not is_note)
            if enter or event.key() == Qt.Key.Key_Escape:
                event.accept()
                if event.type() == QEvent.Type.KeyPress:
                    self.close(keep=bool(enter) or is_note)
                return True
        return False

    def _follow(self) -> None:
        camera, rect = self._surface.camera, self._surface.scene.rect_of(self.item)
        if rect is None:
            return
        if isinstance(self.item, str):
            text = rect._replace(left=rect.left + TEXT_LEFT - 7, right=rect.right - 6)
            rect = text if camera.rect_in_widget(text).width() >= NARROWEST else rect
        shown = camera.rect_in_widget(rect).toRect()
        # On a card the field hides both lines of text.
        line = max(26, min(40, shown.height() - 10))
        height = max(shown.height(), 80) if isinstance(self.item, Note) else line
        box = QRect(0, 0, max(shown.width(), NARROWEST), height)
        box.moveCenter(shown.center())
        self.field.setGeometry(box)
