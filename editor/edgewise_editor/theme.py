"""Colours, fonts, icons and the style sheet, in a light and a dark theme."""

import json
from dataclasses import asdict
from functools import cache
from importlib.resources import files
from importlib.util import find_spec
from pathlib import Path
from string import Template
from typing import Literal

from PySide6.QtCore import QObject, QPoint, QRect, QRectF, QSize, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QFont,
    QFontDatabase,
    QIcon,
    QIconEngine,
    QPainter,
    QPalette,
    QPixmap,
)
from PySide6.QtWidgets import QApplication, QWidget

from edgewise_codegen.layout.colors import MONO, SANS, Colors, load_colors, role_look

Mode = Literal["system", "light", "dark"]

ASSETS = Path(str(files("edgewise_assets")))

PALETTE = {
    QPalette.ColorRole.Window: "panel",
    QPalette.ColorRole.WindowText: "text",
    QPalette.ColorRole.Base: "canvas",
    QPalette.ColorRole.AlternateBase: "card",
    QPalette.ColorRole.Text: "text",
    QPalette.ColorRole.PlaceholderText: "muted",
    QPalette.ColorRole.Button: "card",
    QPalette.ColorRole.ButtonText: "text",
    QPalette.ColorRole.Highlight: "selection",
    QPalette.ColorRole.HighlightedText: "text",
    QPalette.ColorRole.ToolTipBase: "card",
    QPalette.ColorRole.ToolTipText: "text",
    QPalette.ColorRole.Link: "accent",
    QPalette.ColorRole.Accent: "accent",
    QPalette.ColorRole.Mid: "border",
}


class Theme(QObject):
    """The theme in use. `changed` fires after the application has been restyled."""

    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.mode: Mode = "system"
        self.dark = True
        self._app: QApplication | None = None

    @property
    def colors(self) -> Colors:
        return load_colors(self.dark)

    def color(self, token: str) -> QColor:
        """The colour that a field of `Colors` has now."""
        return QColor(getattr(self.colors, token))

    def apply(self, mode: Mode = "system") -> None:
        """Style the application. A system that states no preference gets the dark theme."""
        app = QApplication.instance()
        assert isinstance(app, QApplication)
        self.mode = mode
        system_is_light = app.styleHints().colorScheme() == Qt.ColorScheme.Light
        dark = not system_is_light if mode == "system" else mode == "dark"
        if app is self._app and dark == self.dark:
            return
        if app is not self._app:
            self._app = app
            app.setStyle("Fusion")
            app.setFont(font())
            app.styleHints().colorSchemeChanged.connect(self._follow_system)
        self.dark = dark
        app.setPalette(self._palette())
        sheet = Template((ASSETS / "themes" / "widgets.qss").read_text(encoding="utf-8"))
        app.setStyleSheet(
            sheet.substitute(asdict(self.colors), icons=(ASSETS / "icons").as_posix())
        )
        self.changed.emit()

    def _follow_system(self) -> None:
        self.apply(self.mode)

    def _palette(self) -> QPalette:
        palette = QPalette(self.color("card"), self.color("panel"))
        for role, token in PALETTE.items():
            palette.setColor(role, self.color(token))
            if token == "text":
                palette.setColor(QPalette.ColorGroup.Disabled, role, self.color("faint"))
        return palette


theme = Theme()


def font(size: int = 13, weight: int = 400, *, mono: bool = False) -> QFont:
    """The interface font, or the one for code, `size` pixels high."""
    result = QFont()
    result.setFamilies(_installed(MONO if mono else SANS))
    result.setStyleHint(QFont.StyleHint.Monospace if mono else QFont.StyleHint.SansSerif)
    result.setPixelSize(size)
    result.setWeight(QFont.Weight(weight))
    if mono:
        # Ligatures would draw `->` and `==` as signs that are not in the file.
        result.setFeature(QFont.Tag("calt"), 0)
    return result


@cache
def _installed(families: tuple[str, ...]) -> list[str]:
    """The first of `families` on this system: asking Qt for a missing one is slow on macOS."""
    system = QFontDatabase.SystemFont
    default = QFontDatabase.systemFont(system.FixedFont if families == MONO else system.GeneralFont)
    return [next(filter(QFontDatabase.hasFamily, families), default.family())]


def set_role(widget: QWidget, role: str) -> None:
    """Give a widget one of the looks that `widgets.qss` lists under `role`."""
    widget.setProperty("role", role)
    widget.style().unpolish(widget)
    widget.style().polish(widget)


@cache
def _icon_font() -> tuple[str, dict[str, str]]:
    """Load one of qtawesome's fonts. Importing it loads all twelve, a third of our start-up."""
    spec = find_spec("qtawesome")
    assert spec and spec.origin
    folder = Path(spec.origin).parent / "fonts"
    loaded = QFontDatabase.addApplicationFont(str(max(folder.glob("materialdesignicons6-*.ttf"))))
    codes = json.loads(max(folder.glob("materialdesignicons6-*.json")).read_bytes())
    return QFontDatabase.applicationFontFamilies(loaded)[0], codes


def paint_icon(painter: QPainter, rect: QRect | QRectF, name: str, color: QColor) -> None:
    """Draw the Material Design icon `name` in the middle of `rect`."""
    family, codes = _icon_font()
    glyphs = QFont(family)
    glyphs.setPixelSize(max(1, round(min(rect.width(), rect.height()))))
    glyphs.setHintingPreference(QFont.HintingPreference.PreferNoHinting)
    glyphs.setStyleStrategy(QFont.StyleStrategy.NoSubpixelAntialias)
    painter.save()
    painter.setFont(glyphs)
    painter.setPen(color)
    painter.drawText(rect, Qt.AlignmentFlag.AlignCenter, chr(int(codes[name], 16)))
    painter.restore()


class _ThemedIcon(QIconEngine):
    def __init__(self, name: str, token: str) -> None:
        super().__init__()
        self._name, self._token = name, token

    def paint(self, painter: QPainter, rect: QRect, mode: QIcon.Mode, state: QIcon.State) -> None:
        token = "faint" if mode == QIcon.Mode.Disabled else self._token
        paint_icon(painter, rect, self._name, theme.color(token))

    def pixmap(self, size: QSize, mode: QIcon.Mode, state: QIcon.State) -> QPixmap:
        pixmap = QPixmap(size)
        if pixmap.isNull():
            return pixmap
        pixmap.fill(Qt.GlobalColor.transparent)
        with QPainter(pixmap) as painter:
            self.paint(painter, QRect(QPoint(), size), mode, state)
        return pixmap

    def clone(self) -> QIconEngine:
        return _ThemedIcon(self._name, self._token)


@cache
def icon(name: str, token: str = "muted") -> QIcon:
    """The Material Design icon `name`, in a colour that follows the theme by itself."""
    if name not in _icon_font()[1]:
        raise KeyError(f"There is no icon named {name!r}.")
    return QIcon(_ThemedIcon(name, token))


def role_icon(role: str) -> QIcon:
    return icon(*role_look(role))


def app_icon() -> QIcon:
    return QIcon(str(ASSETS / "icons" / "edgewise.svg"))
