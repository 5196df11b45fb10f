"""A tree of values that opens only as far as it is asked to."""

from collections.abc import Sequence

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QPoint, QSize, Qt
from PySide6.QtGui import QKeyEvent, QKeySequence
from PySide6.QtWidgets import (
    QApplication,
    QHeaderView,
    QMenu,
    QSizePolicy,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTreeWidget,
    QTreeWidgetItem,
)

from edgewise_editor.debugger.form import pretty
from edgewise_editor.debugger.values import Row, loaded
from edgewise_editor.panels.widgets import tooltip
from edgewise_editor.theme import font, theme

_COLORS = {"": "muted", "+": "green", "-": "red", "~": "amber"}
_ROW_HEIGHT = 25
_NAME_SHARE = 0.45


class _Item(QTreeWidgetItem):
    def __init__(self, row: Row, marked: bool) -> None:
        name = f"{row.mark or ' '} {row.name[:60]}" if marked else row.name[:60]
        super().__init__([name, row.text, row.note])
        self.row = row
        self.setSizeHint(1, QSize(0, _ROW_HEIGHT))
        if row.opens:
            self.setChildIndicatorPolicy(QTreeWidgetItem.ChildIndicatorPolicy.ShowIndicator)
        whole = row.value if isinstance(row.value, str) and row.span is None else None
        self.setToolTip(0, tooltip(row.name[:2000]))
        self.setToolTip(1, tooltip(whole[:2000] if whole else row.text))
        if row.note:
            self.setToolTip(2, tooltip(f"Last written by {row.note}"))

    def recolor(self, marked: bool) -> None:
        self.setForeground(0, theme.color(_COLORS[self.row.mark]))
        self.setForeground(1, theme.color(_COLORS[self.row.mark] if marked else "text"))
        self.setForeground(2, theme.color("edge"))


class _Names(QStyledItemDelegate):
    """A long path keeps its end, which tells it from its neighbours."""

    def initStyleOption(
        self, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex
    ) -> None:
        super().initStyleOption(option, index)
        option.textElideMode = Qt.TextElideMode.ElideMiddle


class ValueTree(QTreeWidget):
    """Rows with a name, a value and a note. It asks for the height of up to `most_rows`."""

    def __init__(self, name: str, most_rows: int = 12) -> None:
        super().__init__()
        self._most_rows = most_rows
        self._items: list[_Item] = []
        self._marked = False
        self.setAccessibleName(name)
        self.setProperty("role", "well")
        self.setFont(font(12, mono=True))
        self.setColumnCount(3)
        self.setItemDelegateForColumn(0, _Names(self))
        self.setHeaderHidden(True)
        self.setIndentation(14)
        self.setUniformRowHeights(True)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        header = self.header()
        header.setStretchLastSection(False)
        header.setMinimumSectionSize(0)
        header.setMaximumSectionSize(2000)
        header.setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        header.setSectionResizeMode(1, QHeaderView.ResizeMode.Stretch)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.customContextMenuRequested.connect(self._offer_copy)
        self.itemExpanded.connect(self._open)
        self.itemCollapsed.connect(self.updateGeometry)
        theme.changed.connect(self._recolor)

    def show_rows(self, rows: Sequence[Row]) -> None:
        self.clear()
        self._items = []
        self._marked = any(row.mark for row in rows)
        self.setRootIsDecorated(any(row.opens for row in rows))
        self._add(self.invisibleRootItem(), rows)

    def lines(self) -> list[tuple[str, str]]:
        """The name and the text of each row that is not folded away, from the top."""
        found, item = [], self.topLevelItem(0)
        while item:
            found.append((item.text(0).strip(), item.text(1)))
            item = self.itemBelow(item)
        return found

    def sizeHint(self) -> QSize:
        rows = min(max(len(self.lines()), 1), self._most_rows)
        return QSize(240, rows * _ROW_HEIGHT + 2 * self.frameWidth() + 2)

    def minimumSizeHint(self) -> QSize:
        return QSize(120, self.sizeHint().height())

    def sizeHintForColumn(self, column: int) -> int:
        return min(super().sizeHintForColumn(column), round(self.width() * _NAME_SHARE))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.Copy):
            self._copy()
        else:
            super().keyPressEvent(event)

    def _add(self, parent: QTreeWidgetItem, rows: Sequence[Row]) -> None:
        items = [_Item(row, self._marked) for row in rows]
        for item in items:
            item.recolor(self._marked)
        self._items += items
        parent.addChildren(items)
        self.updateGeometry()

    def _open(self, item: _Item) -> None:
        self._add(item, [] if item.childCount() else item.row.children())

    def _recolor(self) -> None:
        for item in self._items:
            item.recolor(self._marked)

    def _offer_copy(self, point: QPoint) -> None:
        if self.currentItem():
            menu = QMenu(self)
            menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
            menu.addAction("Copy value", self._copy)
            menu.popup(self.viewport().mapToGlobal(point))

    def _copy(self) -> None:
        item = self.currentItem()
        if isinstance(item, _Item):
            value, span = loaded(item.row.value), item.row.span
            if span is not None:
                part = slice(span.start, span.stop)
                value = dict([*value.items()][part]) if isinstance(value, dict) else value[part]
            QApplication.clipboard().setText(value if isinstance(value, str) else pretty(value))
