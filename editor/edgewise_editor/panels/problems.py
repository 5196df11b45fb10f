"""What the checks find in the open file, each with its fix."""

from dataclasses import dataclass
from functools import partial
from operator import is_
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QRect, QSize, Qt, QTimer, Signal
from PySide6.QtWidgets import (
    QHeaderView,
    QStackedWidget,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTreeWidget,
    QTreeWidgetItem,
)

from edgewise.nodes.location import NODE_FILE
from edgewise_codegen.model import Module, Part, ReadError
from edgewise_editor.panels.stage import FORM
from edgewise_editor.panels.widgets import EmptyHint, tooltip
from edgewise_editor.theme import font, icon, theme
from edgewise_editor.workspace.background import Background
from edgewise_editor.workspace.open_file import OpenFile
from edgewise_editor.workspace.workbench import Workbench

if TYPE_CHECKING:
    from edgewise_codegen.checks import Fix, Problem

PAGE = 30
"""Rows are made this many at a time, as the list is scrolled."""
CHECK_MS = 60
MESSAGE, PLACE, FIX = range(3)
_SIGNS = {
    "error": ("alert-circle-outline", "red"),
    "warning": ("alert-outline", "amber"),
    "locked": ("lock-outline", "muted"),
}


@dataclass(frozen=True, slots=True)
class _Row:
    sign: str
    message: str
    path: Path
    line: int
    graph: str | None = None
    part: Part | None = None
    fix: "Fix | None" = None


def _checked(reading: Module | None) -> "tuple[Module | None, list[Problem]]":
    from edgewise_codegen.checks import check_module

    return reading, check_module(reading) if reading else []


def _refused(file: OpenFile) -> list[_Row]:
    return [
        _Row("error", f"The text under {title} cannot go into the file as it is.", file.path, 1)
        for left in file.unfinished
        if left.fields == FORM
        for title in left.typed.texts
    ]


def _why_none(file: OpenFile | None) -> str:
    if file is None:
        return "Open a graph, and it is checked as you edit it."
    if file.is_module or file.path.name == NODE_FILE:
        return f"No problems. {file.title} is checked as you edit it."
    return f"{file.title} is not checked here. A run reports what is wrong with it."


class _Wrapping(QStyledItemDelegate):
    """A tree wraps text, but by itself does not make the row taller for it."""

    def __init__(self, tree: QTreeWidget) -> None:
        super().__init__(tree)
        self._tree = tree

    def sizeHint(
        self, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex
    ) -> QSize:
        room = QRect(0, 0, max(80, self._tree.columnWidth(MESSAGE) - 44), 0)
        text = option.fontMetrics.boundingRect(room, Qt.TextFlag.TextWordWrap, index.data())
        return QSize(room.width(), text.height() + 12)


class Problems(QStackedWidget):
    checked = Signal()

    def __init__(self, bench: Workbench) -> None:
        super().__init__()
        self._bench = bench
        self._reading: Module | None = None
        self._rows: list[_Row] = []
        self._listed: tuple[object, ...] = ()
        self.found: list[Problem] = []
        self.total = 0
        self.list = QTreeWidget(columnCount=3)
        self.list.setHeaderHidden(True)
        self.list.setRootIsDecorated(False)
        self.list.setAccessibleName("Problems")
        self.list.setWordWrap(True)
        self.list.setItemDelegateForColumn(MESSAGE, _Wrapping(self.list))
        header = self.list.header()
        header.setStretchLastSection(False)
        header.setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        header.setSectionResizeMode(MESSAGE, QHeaderView.ResizeMode.Stretch)
        header.sectionResized.connect(lambda: self.list.scheduleDelayedItemsLayout())
        self.list.itemClicked.connect(self._click)
        self.list.itemActivated.connect(self._visit)
        self.list.verticalScrollBar().valueChanged.connect(self._scrolled)
        self._hint = EmptyHint()
        self.addWidget(self._hint)
        self.addWidget(self.list)
        # The picture of an edit comes first, and its problems a moment later.
        self._soon = QTimer(self, singleShot=True, interval=CHECK_MS)
        self._soon.timeout.connect(self._check)
        self._background = Background(self)
        self._background.done.connect(self._take)
        theme.changed.connect(self._fill)

    def start(self) -> None:
        """Check the open file, and from now on every change to it."""
        self._bench.graph_changed.connect(self._soon.start)
        self._bench.typing.released.connect(self._soon.start)
        self._bench.drafts.noted.connect(self._soon.start)
        self._soon.start()

    def stop(self) -> None:
        self._soon.stop()
        self._background.cancel()

    @property
    def next_fix(self) -> "Fix | None":
        """The fix for the current row, else for the selection, else the first that there is."""
        item = self.list.currentItem()
        current = [self._row(item)] if item and self.list.hasFocus() else []
        selected = [row for row in self._rows if row.part in self._bench.selection]
        return next((row.fix for row in (*current, *selected, *self._rows) if row.fix), None)

    def apply_fix(self, fix: "Fix | None") -> None:
        # Until the check of a large file is done, its rows are those of the text before.
        if fix and self._reading is self._current() and self._bench.change(fix.edits):
            self._check()

    def _current(self) -> Module | None:
        file = self._bench.file
        return file.document.reading if file and file.is_module and not file.error else None

    def _check(self) -> None:
        file, reading = self._bench.file, self._current()
        if self._bench.typing.reading:
            return
        if reading is self._reading:
            self._list()
        elif file and file.is_large:
            self._background.start(partial(_checked, reading))
        else:
            self._take(_checked(reading))

    def _take(self, checked: "tuple[Module | None, list[Problem]]") -> None:
        if checked[0] is self._current():
            self._reading, self.found = checked
            self._list()

    def _list(self) -> None:
        bench, file, reading, found = self._bench, self._bench.file, self._reading, self.found
        sources = (bench.shown, found, *((file.text, file.error, file.unfinished) if file else ()))
        if len(self._listed) == len(sources) and all(map(is_, sources, self._listed)):
            return
        self._listed = sources
        self._hint.setText(_why_none(file))
        if file and file.path.name == NODE_FILE:
            from edgewise_codegen.checks.prompts import check_node_file

            found = check_node_file(file.path, file.text)
        rows = [
            _Row(p.severity, p.message, p.path, p.line, p.graph, p.part, p.fix)
            for p in sorted(found, key=lambda problem: problem.severity != "error")
        ]
        if file and isinstance(error := file.error, ReadError):
            rows = [_Row("error", error.reason, error.path, error.line or 1)]
        rows += _refused(file) if file else ()
        self.total = len(rows)
        if reading and bench.shown:
            rows += [
                _Row("locked", gap.reason, gap.place.path, gap.place.line, bench.shown.id, gap.node)
                for gap in bench.shown.unresolved
            ]
        shown, before, self._rows = max(PAGE, self.list.topLevelItemCount()), self._rows, rows
        if rows[:shown] != before[:shown]:
            self._fill()
        self.checked.emit()

    def _fill(self) -> None:
        self.list.clear()
        self._add_page()
        page = self.list if self._rows else self._hint
        self.setCurrentWidget(page)
        self.setFocusProxy(page)

    def _scrolled(self, to: int) -> None:
        if to == self.list.verticalScrollBar().maximum():
            self._add_page()

    def _add_page(self) -> None:
        start = self.list.topLevelItemCount()
        for row in self._rows[start : start + PAGE]:
            texts = [row.message, f"{row.path.name}:{row.line}", row.fix.title if row.fix else ""]
            item = QTreeWidgetItem(self.list, texts)
            item.setIcon(MESSAGE, icon(*_SIGNS[row.sign]))
            item.setToolTip(MESSAGE, tooltip(row.message))
            item.setData(MESSAGE, Qt.ItemDataRole.AccessibleDescriptionRole, row.sign)
            item.setForeground(PLACE, theme.color("muted"))
            if row.fix:
                item.setIcon(FIX, icon("auto-fix", "accent"))
                item.setFont(FIX, font(13, 600))
                item.setForeground(FIX, theme.color("accent"))
                item.setToolTip(FIX, "Click to make this change")

    def _row(self, item: QTreeWidgetItem) -> _Row:
        return self._rows[self.list.indexOfTopLevelItem(item)]

    def _click(self, item: QTreeWidgetItem, column: int) -> None:
        if column == FIX and self._row(item).fix:
            self.apply_fix(self._row(item).fix)
        else:
            self._visit(item)

    def _visit(self, item: QTreeWidgetItem) -> None:
        bench, row = self._bench, self._row(item)
        elsewhere = bench.shown and bench.shown.id != row.graph
        if elsewhere and bench.file and any(graph.id == row.graph for graph in bench.file.graphs):
            bench.pick(row.graph or "")
        if row.part is not None:
            bench.select([row.part])
        bench.jump_to(row.path, row.line)
