"""The settings dialog, with one tab for each feature that has settings."""

from collections.abc import Callable, Mapping

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QDialog, QFormLayout, QLineEdit, QWidget

from edgewise.errors import GraphError
from edgewise_editor.panels.widgets import TabPanel, button, column, label, row
from edgewise_editor.theme import theme
from edgewise_editor.workspace.preferences import THEMES, Preferences


class SettingsDialog(QDialog):
    """A page may have an `apply()`, which Save calls. If that raises, the dialog stays open."""

    def __init__(
        self, parent: QWidget, pages: Mapping[str, Callable[[], QWidget]], title: str
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle("Settings")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setMinimumWidth(560)
        self._tabs = TabPanel("Settings")
        self._pages = [make() for make in pages.values()]
        for name, page in zip(pages, self._pages, strict=True):
            self._tabs.add(page, name)
            if name == title:
                self._tabs.setCurrentWidget(page)
        self._refusal = label(role="error")
        self._refusal.setWordWrap(True)
        save = button("Save", self._save, primary=True)
        foot = row(self._refusal, button("Cancel", self.reject), save, spacing=8)
        foot.setContentsMargins(16, 8, 16, 16)
        foot.setStretch(0, 1)
        column(self._tabs, on=self).addLayout(foot)
        save.setDefault(True)

    def _save(self) -> None:
        for page in self._pages:
            try:
                if hasattr(page, "apply"):
                    page.apply()
            except (GraphError, OSError) as error:
                self._tabs.setCurrentWidget(page)
                self._refusal.setText(str(error))
                return
        self.accept()


class GeneralPage(QWidget):
    def __init__(self, preferences: Preferences) -> None:
        super().__init__()
        self._preferences = preferences
        self._theme = QComboBox()
        self._theme.setAccessibleName("Theme")
        self._theme.addItems(["Follow the system", "Light", "Dark"])
        self._theme.setCurrentIndex(THEMES.index(theme.mode))
        self._editor = QLineEdit(preferences.get("editor", ""))
        self._editor.setAccessibleName("My editor")
        self._editor.setPlaceholderText("code --goto {file}:{line}")
        form = QFormLayout(self)
        form.setContentsMargins(16, 16, 16, 16)
        form.addRow("Theme", self._theme)
        form.addRow("My editor", self._editor)
        form.addRow("", label("Leave it empty to use a known editor that is installed.", "muted"))

    def apply(self) -> None:
        self._preferences.setValue("editor", self._editor.text().strip())
        self._preferences.use_theme(THEMES[self._theme.currentIndex()])
