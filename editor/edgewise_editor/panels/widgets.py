"""Small widgets that several panels share. All of them show text as plain text."""

from collections.abc import Callable
from html import escape

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QSize, Qt
from PySide6.QtGui import QFont, QFontMetrics, QKeyEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QFrame,
    QLabel,
    QListWidget,
    QPushButton,
    QSizePolicy,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTabWidget,
    QToolButton,
    QWidget,
)

from edgewise_editor.theme import font, icon, theme

DETAIL = Qt.ItemDataRole.AccessibleDescriptionRole
"""Dim text at the right of a row of a `RowList`."""
VALUE = Qt.ItemDataRole.UserRole


class PlainLabel(QLabel):
    def __init__(self, text: str = "", role: str = "") -> None:
        super().__init__()
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setText(text)
        self.setProperty("role", role)


def label(text: str = "", role: str = "") -> QLabel:
    return PlainLabel(text, role)


def button(text: str, run: Callable[[], object], *, primary: bool = False) -> QPushButton:
    result = QPushButton(no_mnemonic(text), autoDefault=True)
    result.setProperty("role", "primary" if primary else "")
    result.clicked.connect(lambda: run())
    return result


def icon_button(name: str, title: str, run: Callable[[], object]) -> QToolButton:
    result = QToolButton()
    result.setIcon(icon(name))
    result.setToolTip(tooltip(title))
    result.setAccessibleName(title)
    result.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    result.clicked.connect(lambda: run())
    return result


def rule() -> QFrame:
    line = QFrame()
    line.setProperty("role", "rule")
    return line


def no_mnemonic(text: str) -> str:
    return text.replace("&", "&&")


def tooltip(text: str) -> str:
    """`text` as a tooltip, which Qt would otherwise read as HTML whenever it looks like it."""
    if len(text) < 60 and not {"<", "&"} & set(text):
        return text  # A screen reader would spell out the markup.
    return f'<p style="white-space: pre-wrap">{escape(text)}</p>'


def column(*items: QWidget, on: QWidget | None = None, spacing: int = 0) -> QBoxLayout:
    return _box(QBoxLayout.Direction.TopToBottom, items, on, spacing)


def row(*items: QWidget, on: QWidget | None = None, spacing: int = 0) -> QBoxLayout:
    return _box(QBoxLayout.Direction.LeftToRight, items, on, spacing)


def _box(
    direction: QBoxLayout.Direction, items: tuple[QWidget, ...], on: QWidget | None, spacing: int
) -> QBoxLayout:
    layout = QBoxLayout(direction, on)
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setSpacing(spacing)
    for item in items:
        layout.addWidget(item)
    return layout


class EmptyHint(PlainLabel):
    """What to do next, for a panel that has nothing to show."""

    def __init__(self, text: str = "") -> None:
        super().__init__(text, "muted")
        self.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.setWordWrap(True)
        self.setMargin(12)


class ShortLabel(PlainLabel):
    """One line that is cut in the middle, instead of widening its panel."""

    def minimumSizeHint(self) -> QSize:
        return QSize(0, super().minimumSizeHint().height())

    def paintEvent(self, event: QPaintEvent) -> None:
        area = self.contentsRect()
        text = self.fontMetrics().elidedText(
            self.text(), Qt.TextElideMode.ElideMiddle, area.width() + 1
        )
        with QPainter(self) as painter:
            painter.drawText(area, self.alignment(), text)


class TabPanel(QTabWidget):
    """Tabs with a dim note at the right."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.tabBar().setAccessibleName(name)
        self.note = label(role="muted")
        self.note.setMinimumHeight(28)
        corner = QWidget()
        self.corner = row(self.note, on=corner, spacing=6)
        self.corner.setContentsMargins(8, 0, 12, 2)
        self.setCornerWidget(corner)

    def add(self, widget: QWidget, title: str, index: int | None = None) -> None:
        """Add a tab. One that is put first becomes the current one."""
        self.insertTab(self.count() if index is None else index, widget, no_mnemonic(title))
        if index == 0:
            self.setCurrentIndex(0)

    def reveal(self, widget: QWidget) -> None:
        self.show()
        self.setCurrentWidget(widget)

    def set_title(self, widget: QWidget, title: str) -> None:
        self.setTabText(self.indexOf(widget), no_mnemonic(title))

    def set_note(self, text: str) -> None:
        self.note.setText(text)


class RowList(QListWidget):
    """A list that asks for the height of its rows, and scrolls when it gets less."""

    most_rows = 12

    def __init__(self, name: str, row_height: int = 30, detail_font: QFont | None = None) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self._row_height = row_height
        self.setItemDelegate(_RowDelegate(self, row_height, detail_font or font(12)))
        self.setUniformItemSizes(True)
        self.setIconSize(QSize(18, 18))
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollMode(QListWidget.ScrollMode.ScrollPerPixel)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Maximum)
        self.model().rowsInserted.connect(self.updateGeometry)
        self.model().modelReset.connect(self.updateGeometry)

    def sizeHint(self) -> QSize:
        return QSize(180, min(self.count(), self.most_rows) * self._row_height)

    def minimumSizeHint(self) -> QSize:
        return QSize(80, min(self.count(), 2) * self._row_height)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        # On macOS, Return would start an editor instead.
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and self.currentItem():
            self.itemActivated.emit(self.currentItem())
        else:
            super().keyPressEvent(event)


def shortened(detail: str, metrics: QFontMetrics, room: int) -> str:
    """What fits of a row's detail and can still be read. Two spaces divide its parts."""
    while "  " in detail and metrics.horizontalAdvance(detail) > room:
        detail = detail.rpartition("  ")[0]
    cut = metrics.elidedText(detail, Qt.TextElideMode.ElideMiddle, room)
    return cut if cut == detail or len(cut) >= 8 else ""


class _RowDelegate(QStyledItemDelegate):
    def __init__(self, view: QListWidget, height: int, detail_font: QFont) -> None:
        super().__init__(view)
        self._view, self._height, self._font = view, height, detail_font

    def sizeHint(
        self, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex
    ) -> QSize:
        return QSize(40, self._height)

    def paint(
        self,
        painter: QPainter,
        option: QStyleOptionViewItem,
        index: QModelIndex | QPersistentModelIndex,
    ) -> None:
        self.initStyleOption(option, index)
        text, picture, area = option.text, option.icon, option.rect.adjusted(8, 0, -8, 0)
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        selected = option.state & QStyle.StateFlag.State_Selected
        focused = option.state & QStyle.StateFlag.State_HasFocus
        if selected or focused or option.state & QStyle.StateFlag.State_MouseOver:
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(theme.color("selection" if selected or focused else "hover"))
            painter.drawRoundedRect(option.rect.adjusted(0, 1, 0, -1), 6, 6)
        if not picture.isNull():
            picture.paint(painter, area.left(), area.center().y() - 8, 18, 18)
            area.setLeft(area.left() + 30)
        middle, cut = Qt.AlignmentFlag.AlignVCenter, Qt.TextElideMode.ElideRight
        text = option.fontMetrics.elidedText(text, cut, area.width())
        painter.setFont(option.font)
        enabled = option.state & QStyle.StateFlag.State_Enabled
        painter.setPen(theme.color("text" if enabled else "muted"))
        painter.drawText(area, middle, text)
        room = area.width() - option.fontMetrics.horizontalAdvance(text) - 12
        detail = shortened(index.data(DETAIL) or "", QFontMetrics(self._font), room)
        painter.setFont(self._font)
        painter.setPen(theme.color("muted"))
        painter.drawText(area, middle | Qt.AlignmentFlag.AlignRight, detail)
        painter.restore()
