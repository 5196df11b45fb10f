"""Find a name, a label, a key or a note in the graph."""

from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QFocusEvent, QKeyEvent
from PySide6.QtWidgets import QFrame, QHBoxLayout, QLabel, QLineEdit

from edgewise_editor.canvas.fields import ENTER
from edgewise_editor.canvas.scene import Item, Scene, node_title
from edgewise_editor.theme import icon, set_role

if TYPE_CHECKING:
    from edgewise_editor.canvas.surface import Surface

READABLE_ZOOM = 0.8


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
