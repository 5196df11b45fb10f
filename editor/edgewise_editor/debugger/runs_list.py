"""The RUNS list: the current graph's runs, newest first."""

import time
from functools import partial

from PySide6.QtCore import QPoint, Qt, QTimer, Signal
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import (
    QLineEdit,
    QListWidgetItem,
    QMenu,
    QMessageBox,
    QSizePolicy,
    QWidget,
)

from edgewise.trace.records import RunInfo
from edgewise_editor.debugger.clock import age
from edgewise_editor.debugger.control import Control
from edgewise_editor.debugger.names import node_text
from edgewise_editor.panels.widgets import (
    DETAIL,
    VALUE,
    EmptyHint,
    RowList,
    column,
    icon_button,
    tooltip,
)
from edgewise_editor.theme import font, icon

LISTED = 200
"""Older runs are found by searching."""

POLL_MS = 3000
"""How soon a run from the command line shows up."""

_LOOKS = {
    "running": ("running", "play-circle-outline", "accent"),
    "paused": ("waiting for you", "pause-circle-outline", "amber"),
    "done": ("done", "check-circle-outline", "green"),
    "failed": ("failed", "alert-circle-outline", "red"),
    "stopped": ("stopped", "stop-circle-outline", "muted"),
    "crashed": ("cut short", "close-circle-outline", "red"),
}


def run_text(run: RunInfo) -> str:
    return f"#{run.number}  {_LOOKS[run.status][0]}"


class RunsList(QWidget):
    comparison_wanted = Signal(int)

    def __init__(self, control: Control) -> None:
        super().__init__()
        self._control, self._viewer = control, control.viewer
        self._shown: list[tuple[RunInfo, str, str]] = []
        self._failed_in: dict[tuple[str, float | None], str] = {}
        self.search = QLineEdit(placeholderText="Input, status or error", clearButtonEnabled=True)
        self.search.setAccessibleName("Search runs")
        self.search.hide()
        self.search_button = icon_button("magnify", "Search runs", self.toggle_search)
        self.rows = RowList("Runs", 32, font(11))
        self.rows.setFont(font(12, 500))
        self.rows.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Expanding)
        self.rows.setSelectionMode(RowList.SelectionMode.ExtendedSelection)
        self.rows.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self._hint = EmptyHint()
        self._hint.setMinimumWidth(1)
        self._hint.setAlignment(Qt.AlignmentFlag.AlignTop)
        column(self.search, self.rows, self._hint, on=self, spacing=4)
        self._delete = QAction("Delete", self)
        self._delete.setShortcuts([QKeySequence("Del"), QKeySequence("Backspace")])
        self._delete.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
        self._delete.triggered.connect(self._ask_delete)
        self.rows.addAction(self._delete)
        self.rows.itemClicked.connect(self._open)
        self.rows.itemActivated.connect(self._open)
        self.rows.customContextMenuRequested.connect(self._offer)
        self.search.textChanged.connect(self._fill)
        self._viewer.listed.connect(self._fill)
        self._viewer.opened.connect(self._mark_shown)
        self._timer = QTimer(self, interval=POLL_MS)
        self._timer.timeout.connect(self._poll)
        self._timer.start()
        self._fill()

    def toggle_search(self) -> None:
        self.search.setVisible(self.search.isHidden())
        self.search.clear()
        self.search.setFocus()

    def _poll(self) -> None:
        if self.isVisible():
            self._viewer.refresh_soon()
            self._fill()

    def _fill(self) -> None:
        runs = self._viewer.runs(self.search.text(), LISTED)
        empty = "No run matches." if self.search.text() else "No runs yet. Press F5."
        self._hint.setText(self._viewer.problem or empty)
        self._hint.setVisible(not runs)
        self.rows.setVisible(bool(runs))
        trace = self._viewer.trace
        if trace and not trace.growing and (failed := trace.unfinished("failed")):
            self._failed_in[trace.info.id, trace.info.ended] = f" in {node_text(failed[0].node)}"
        shown = [(run, self._title(run), age(time.time() - run.started)) for run in runs]
        moved = [run.id for run in runs] != [run.id for run, *_ in self._shown]
        if moved:
            self.rows.clear()
            self.rows.addItems([""] * len(runs))
        for index, line in enumerate(shown):
            if moved or line != self._shown[index]:
                self._describe(self.rows.item(index), *line)
        self._shown = shown
        if moved:
            self._mark_shown()

    def _title(self, run: RunInfo) -> str:
        """Where a run failed is in its log, so that is known once it has been shown."""
        where = self._failed_in.get((run.id, run.ended), "") if run.status == "failed" else ""
        return run_text(run) + where

    def _describe(self, item: QListWidgetItem, run: RunInfo, title: str, when: str) -> None:
        item.setText(title)
        item.setIcon(icon(*_LOOKS[run.status][1:]))
        item.setData(DETAIL, when)
        item.setData(VALUE, run.number)
        lines = [
            time.strftime("%c", time.localtime(run.started)),
            f"Forked from #{run.parent}" if run.fork else "",
            run.summary,
            (run.error or "")[:500],
        ]
        item.setToolTip(tooltip("\n".join(filter(None, lines))))

    def _mark_shown(self) -> None:
        number = self._viewer.trace.info.number if self._viewer.trace else None
        places = (place for place, (run, *_) in enumerate(self._shown) if run.number == number)
        self.rows.clearSelection()
        self.rows.setCurrentRow(next(places, -1))

    def _open(self, item: QListWidgetItem) -> None:
        if len(self.rows.selectedItems()) == 1:
            self._viewer.open(item.data(VALUE))

    def _offer(self, point: QPoint) -> None:
        if not (item := self.rows.itemAt(point)):
            return
        menu, number, trace = QMenu(self), item.data(VALUE), self._viewer.trace
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        menu.addAction("Open", partial(self._viewer.open, number))
        if trace and trace.info.number != number:
            compare = partial(self.comparison_wanted.emit, number)
            menu.addAction(f"Compare with #{trace.info.number}", compare)
        menu.addAction(self._delete)
        menu.popup(self.rows.viewport().mapToGlobal(point))

    def _ask_delete(self) -> None:
        numbers = [item.data(VALUE) for item in self.rows.selectedItems()]
        if not numbers:
            return
        what = f"{len(numbers)} runs" if numbers[1:] else f"run #{numbers[0]}"
        box = QMessageBox(self)
        box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        box.setWindowTitle("Delete")
        box.setText(f"Delete {what}? This cannot be undone.")
        delete = box.addButton("Delete", QMessageBox.ButtonRole.DestructiveRole)
        box.setDefaultButton(box.addButton(QMessageBox.StandardButton.Cancel))
        delete.clicked.connect(lambda: self._control.delete(numbers))
        box.open()
