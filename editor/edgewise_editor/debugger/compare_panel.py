"""The Compare tab: where the shown run and another part, and how their states differ."""

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QComboBox, QScrollArea, QStackedWidget, QWidget

from edgewise.trace.diff import ABSENT, Change, Comparison, compare
from edgewise.trace.records import Crossing
from edgewise_editor.debugger.crossings import why
from edgewise_editor.debugger.names import edge_text
from edgewise_editor.debugger.runs_list import LISTED, run_text
from edgewise_editor.debugger.value_tree import ValueTree
from edgewise_editor.debugger.values import PAGE, Row
from edgewise_editor.debugger.viewer import Viewer
from edgewise_editor.panels.widgets import EmptyHint, ShortLabel, button, column, label, row
from edgewise_editor.theme import font
from edgewise_editor.workspace.background import Background

if TYPE_CHECKING:
    from edgewise_editor.workspace.window import Window


class ComparePanel(QStackedWidget):
    def __init__(self, window: "Window", viewer: Viewer) -> None:
        super().__init__()
        self._window, self._viewer = window, viewer
        self._parting: Crossing | None = None
        self._wanted: int | None = None
        self._shown = label(role="title")
        self.other = QComboBox(minimumContentsLength=10)
        self.other.setSizeAdjustPolicy(
            QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
        )
        self.other.setAccessibleName("Run to compare with")
        self.other.activated.connect(lambda: self.compare_with(self.other.currentData()))
        self.verdict = label()
        self.verdict.setWordWrap(True)
        self.sides = [ShortLabel(), ShortLabel()]
        for side in self.sides:
            side.setFont(font(12, mono=True))
        self.go = button("Show that crossing", self._go)
        self._heading = label(role="heading")
        self.changes = ValueTree("Differences", 14)
        page = QWidget()
        parts = (self.verdict, *self.sides, self.go, self._heading, self.changes)
        layout = column(*parts, on=page, spacing=10)
        layout.setContentsMargins(16, 14, 16, 14)
        head = row(self._shown, label("against", "muted"), self.other, spacing=8)
        head.setStretchFactor(self.other, 1)
        layout.insertLayout(0, head)
        layout.addStretch()
        scroll = QScrollArea(widgetResizable=True)
        scroll.setWidget(page)
        self.addWidget(EmptyHint("Run the graph twice, or fork a run, to see where two runs part."))
        self.addWidget(scroll)
        self._work = Background(self)
        self._work.done.connect(self._show)
        window.closing.connect(self._work.close)
        viewer.opened.connect(self._opened)
        viewer.listed.connect(self._compare)

    def compare_with(self, number: int) -> None:
        self._wanted = number
        self._window.side.reveal(self)
        self._compare()

    def showEvent(self, event: QShowEvent) -> None:
        self._compare()

    def _opened(self) -> None:
        self._wanted = None
        self._compare()

    def _compare(self) -> None:
        self._work.cancel()
        if not self.isVisible():
            return
        trace = self._viewer.trace
        number = trace.info.number if trace else 0
        others = [run for run in self._viewer.runs(limit=LISTED) if run.number != number]
        self.setCurrentIndex(bool(trace and others))
        if not (trace and others and (store := self._viewer.store)):
            return
        self._shown.setText(f"#{number}")
        self.other.clear()
        for run in others:
            self.other.addItem(f"{run_text(run)}   {run.summary[:60]}", run.number)
        earlier = next((run.number for run in others if run.number < number), None)
        places = map(self.other.findData, (self._wanted, trace.info.parent, earlier))
        self.other.setCurrentIndex(next((place for place in places if place >= 0), 0))
        self._work.start(partial(compare, store, self.other.currentData(), number))

    def _show(self, found: Comparison) -> None:
        names = f"#{self.other.currentData()}", self._shown.text()
        edges = f"{found.shared:,} edge{'s' * (found.shared != 1)}"
        self.verdict.setText(
            f"They part after {edges}." if found.parting else f"Both take the same {edges}."
        )
        for side, name, crossing in zip(
            self.sides, names, found.parting or (None, None), strict=True
        ):
            way = f"{edge_text(crossing)}  {why(crossing)}" if crossing else "goes no further"
            side.setText(f"{name}  {way}")
            side.setVisible(found.parting is not None)
        self._parting = found.parting[1] if found.parting else None
        self.go.setVisible(self._parting is not None)
        differ = f"LAST STATE:  − {names[0]}   + {names[1]}"
        self._heading.setText(differ if found.changes else "THEIR LAST STATES ARE EQUAL")
        rows = [row for change in found.changes[:PAGE] for row in _rows(change)]
        if rest := found.changes[PAGE:]:
            more = {c.path: {row.mark: row.value for row in _rows(c)} for c in rest}
            rows.append(Row("more", more))
        self.changes.show_rows(rows)
        self.changes.setVisible(bool(rows))

    def _go(self) -> None:
        wanted, trace = self._parting, self._viewer.trace
        for place, crossing in enumerate(trace.log.crossings if trace and wanted else ()):
            if wanted and crossing.task == wanted.task and crossing.edge == wanted.edge:
                self._viewer.move(place, replaying=False)
                return


def _rows(change: Change) -> list[Row]:
    sides = Row(change.path, change.a, "-"), Row(change.path, change.b, "+")
    return [side for side in sides if side.value is not ABSENT]
