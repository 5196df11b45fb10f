"""What the window remembers between launches."""

from pathlib import Path
from typing import TypeVar, cast

from platformdirs import user_config_path
from PySide6.QtCore import QObject, QSettings

from edgewise_editor.theme import Mode, theme

THEMES: tuple[Mode, ...] = ("system", "light", "dark")
VERSION = 1
RECENT_FILES = 8

Value = TypeVar("Value")


class Preferences(QSettings):
    def __init__(self, parent: QObject | None = None) -> None:
        path = user_config_path("edgewise", appauthor=False) / "window.ini"
        super().__init__(str(path), QSettings.Format.IniFormat, parent)
        if not self.contains("version"):
            self.setValue("version", VERSION)

    def get(self, key: str, default: Value) -> Value:
        """The stored value, as the type of `default`."""
        return cast(Value, self.value(key, default, type(default)))

    @property
    def recent(self) -> list[Path]:
        """Files opened before that still exist, the latest first."""
        names: list[str] = self.get("recent", [])
        return [path for path in map(Path, names) if path.is_file()]

    def remember(self, path: Path) -> None:
        paths = [path, *(other for other in self.recent if other != path)]
        self.setValue("recent", [str(path) for path in paths[:RECENT_FILES]])

    def use_theme(self, mode: Mode | None = None) -> None:
        """Switch to `mode` and remember it, or without one to the theme that was remembered."""
        if mode:
            self.setValue("theme", mode)
        theme.apply(next((mode for mode in THEMES if mode == self.value("theme")), "system"))
