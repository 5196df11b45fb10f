"""The left column: titled sections that fold."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSizePolicy, QToolButton, QWidget

from edgewise_editor.panels.widgets import column, no_mnemonic, row, rule
from edgewise_editor.workspace.preferences import Preferences

LEAST_HEIGHT = 68


class Section(QWidget):
    def __init__(self, title: str, body: QWidget, buttons: tuple[QWidget, ...]) -> None:
        super().__init__()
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
        height = QSizePolicy.Policy.Preferred if shown else QSizePolicy.Policy.Fixed
        self.setSizePolicy(QSizePolicy.Policy.Preferred, height)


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
            widget.setMinimumHeight(LEAST_HEIGHT)
        section = Section(title, widget, buttons)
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
