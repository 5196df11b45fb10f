"""The text fields that open on the canvas: a name, a note's text, and the search."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, QObject, QRect, Qt
from PySide6.QtGui import QFocusEvent, QKeyEvent
from PySide6.QtWidgets import QFrame, QHBoxLayout, QLabel, QLineEdit, QPlainTextEdit

from edgewise.graph.topology import Router
from edgewise_codegen.layout.file import Note
from edgewise_editor.canvas.faces import TEXT_LEFT
from edgewise_editor.canvas.intent import title_of
from edgewise_editor.canvas.scene import Item, Scene, node_title
from edgewise_editor.theme import font, icon, set_role

if TYPE_CHECKING:
    from edgewise_editor.canvas.surface import Surface

ENTER = (Qt.Key.Key_Return, Qt.Key.Key_Enter)
READABLE_ZOOM = 0.8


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
            rect = rect._replace(left=rect.left + TEXT_LEFT - 7, right=rect.right - 6)
        shown = camera.rect_in_widget(rect).toRect()
        height = max(shown.height(), 80) if isinstance(self.item, Note) else 26
        box = QRect(0, 0, max(shown.width(), 140), height)
        box.moveCenter(shown.center())
        self.field.setGeometry(box)


def matches(scene: Scene, text: str) -> list[Item]:
    """What mentions `text`: names before the keys that nodes write, and whole names first."""
    wanted = text.casefold()
    found: list[tuple[int, Item]] = []

    def consider(item: Item, name: str | None, *more: str) -> None:
        if name and wanted in (folded := name.casefold()):
            found.append((0 if folded == wanted else 1, item))
        elif any(wanted in each.casefold() for each in more):
            found.append((2, item))

    for diagram, _ in scene.diagram.nested():
        for name, figure in diagram.figures.items():
            consider(name, node_title(name), *(figure.node.writes if figure.node else ()))
            for router in figure.routers:
                consider(router, router.name)
        for edge in diagram.wiring.wires:
            consider(edge, edge.label)
    for note in scene.layout.notes:
        consider(note, None, note.text)
    return [item for _, item in sorted(found, key=lambda each: each[0])]


class FindBar(QFrame):
    """Enter and Down go to the next match, Shift+Enter and Up to the one before."""

    def __init__(self, surface: "Surface") -> None:
        super().__init__(surface)
        self._surface, self._at = surface, 0
        self.field, self.count = QLineEdit(), QLabel()
        self.field.setPlaceholderText("Find in the graph")
        self.field.setAccessibleName("Find in the graph")
        self.field.addAction(icon("magnify"), QLineEdit.ActionPosition.LeadingPosition)
        self.field.textEdited.connect(lambda: self._go_to(0))
        self.field.installEventFilter(self)
        set_role(self, "card")
        set_role(self.count, "muted")
        row = QHBoxLayout(self)
        row.setContentsMargins(6, 6, 10, 6)
        row.addWidget(self.field, 1)
        row.addWidget(self.count)
        self.setFixedSize(300, 44)
        self.setAttribute(Qt.WidgetAttribute.WA_NoMousePropagation)
        surface.view_changed.connect(self._keep_in_corner)

    def open(self) -> None:
        self._keep_in_corner()
        self.show()
        self.field.setFocus()
        self.field.selectAll()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QFocusEvent) and event.lostFocus():
            self.setVisible(event.reason() == Qt.FocusReason.PopupFocusReason)
        if not isinstance(event, QKeyEvent) or event.type() == QEvent.Type.KeyRelease:
            return False
        key = event.key()
        if key not in (*ENTER, Qt.Key.Key_Up, Qt.Key.Key_Down, Qt.Key.Key_Escape):
            return False
        event.accept()
        if event.type() == QEvent.Type.KeyPress:
            back = key == Qt.Key.Key_Up or event.modifiers() & Qt.KeyboardModifier.ShiftModifier
            if key == Qt.Key.Key_Escape:
                self._surface.setFocus()
                self.hide()
            else:
                self._go_to(self._at + (-1 if back else 1))
        return True

    def _keep_in_corner(self) -> None:
        self.move(max(0, self._surface.width() - self.width() - 14), 14)

    def _go_to(self, index: int) -> None:
        surface, text = self._surface, self.field.text().strip()
        found = matches(surface.scene, text) if text else []
        if not found:
            self.count.setText("No match" if text else "")
            return
        self._at = index % len(found)
        self.count.setText(f"{self._at + 1} of {len(found)}")
        if not surface.camera.fitted or surface.camera.zoom < 0.5:
            surface.zoom_by(max(1, READABLE_ZOOM / surface.camera.zoom))
        surface.choose([found[self._at]])
        surface.reveal(found[self._at])
