"""The left column: titled sections that fold."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSizePolicy, QToolButton, QWidget

from edgewise_editor.panels.widgets import column, no_mnemonic, row, rule
from edgewise_editor.workspace.preferences import Preferences

Policy = QSizePolicy.Policy

LEAST_HEIGHT = 68
FIRST = 1000
"""The stretch of a section that takes spare room before the others, up to what it asks for."""


class Section(QWidget):
    def __init__(
        self, title: str, body: QWidget, buttons: tuple[QWidget, ...], stretch: int
    ) -> None:
        super().__init__()
        self._policy = Policy.Maximum if stretch == FIRST else Policy.Preferred
        self._title = title
        self._body = QWidget()
        column(body, on=self._body).setContentsMargins(8, 0, 8, 8)
        self.heading = QToolButton()
        self.heading.setProperty("role", "heading")
        self.heading.setAccessibleName(f"Show or hide {title}")
        self.heading.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.heading.clicked.connect(lambda: self.set_open(not self.is_open))
        head = row(self.heading)
        head.setContentsMargins(8, 7, 8, 5)
        head.addStretch()
        for button in buttons:
            head.addWidget(button)
        layout = column(on=self)
        layout.addLayout(head)
        layout.addWidget(self._body)
        self.set_open(True)

    @property
    def is_open(self) -> bool:
        return not self._body.isHidden()

    def set_open(self, shown: bool) -> None:
        self._body.setHidden(not shown)
        self.heading.setText(no_mnemonic(self._title.upper()) + ("" if shown else "  ›"))
        self.setSizePolicy(Policy.Preferred, self._policy if shown else Policy.Fixed)


class Sidebar(QWidget):
    def __init__(self, preferences: Preferences) -> None:
        super().__init__()
        self._preferences = preferences
        self.sections: list[Section] = []
        self._column = column(on=self)
        self._column.addStretch()

    def add_section(
        self, title: str, widget: QWidget, *buttons: QWidget, stretch: int = 1, folded: bool = False
    ) -> Section:
        """Add a section at the foot. One with no `stretch` takes only the height it asks for."""
        if stretch:
            widget.setMinimumHeight(max(widget.minimumHeight(), LEAST_HEIGHT))
        section = Section(title, widget, buttons, stretch)
        key = f"sections/{title}"
        section.set_open(self._preferences.get(key, not folded))
        section.heading.clicked.connect(lambda: self._preferences.setValue(key, section.is_open))
        if self.sections:
            self._column.insertWidget(self._column.count() - 1, rule())
        self._column.insertWidget(self._column.count() - 1, section, stretch)
        self.sections.append(section)
        return section

    def reveal(self, widget: QWidget) -> None:
        self.show()
        for section in self.sections:
            if section.isAncestorOf(widget):
                section.set_open(True)
