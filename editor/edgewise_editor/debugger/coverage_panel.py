"""The Coverage tab: edges that no stored run has crossed. The canvas shows them too."""

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QListWidgetItem, QProgressBar, QSizePolicy, QWidget

from edgewise.graph.topology import Edge
from edgewise.trace.coverage import Coverage, measure, stored_coverage
from edgewise_editor.debugger.names import edge_text, node_text
from edgewise_editor.debugger.stage import Stage
from edgewise_editor.debugger.viewer import Viewer
from edgewise_editor.panels.widgets import DETAIL, RowList, button, column, label, row
from edgewise_editor.runs.history import names_of
from edgewise_editor.theme import icon
from edgewise_editor.workspace.background import Background

if TYPE_CHECKING:
    from edgewise_editor.workspace.window import Window


class CoveragePanel(QWidget):
    def __init__(self, window: "Window", viewer: Viewer, stage: Stage) -> None:
        super().__init__()
        self._bench, self._viewer, self._stage = window.bench, viewer, stage
        self._edges: list[Edge] = []
        self._asked: object = None
        self.summary = label()
        self._bar = QProgressBar(textVisible=False)
        self._bar.setMaximumWidth(160)
        self._bar.setAccessibleName("Edges crossed")
        self.rows = RowList("Edges", 28)
        self.rows.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Expanding)
        self.rows.currentRowChanged.connect(self._select)
        test = button("Save a topology test", partial(window.commands.trigger, "run.topology"))
        head = row(self._bar, self.summary, test, spacing=12)
        head.setStretchFactor(self.summary, 1)
        head.setContentsMargins(8, 0, 4, 0)
        layout = column(self.rows, on=self, spacing=4)
        layout.insertLayout(0, head)
        layout.setContentsMargins(8, 8, 8, 0)
        self._work = Background(self)
        self._work.done.connect(self._show)
        window.closing.connect(self._work.close)
        window.bench.graph_changed.connect(self._measure)
        viewer.listed.connect(self._measure)

    def showEvent(self, event: QShowEvent) -> None:
        self._measure()

    def hideEvent(self, event: QHideEvent) -> None:
        self._work.cancel()
        self._asked = None
        self._stage.show_coverage(None)

    def _measure(self) -> None:
        graph = self._bench.past.graph if self._bench.past else self._bench.graph
        if not self.isVisible() or not graph:
            return
        runs = self._viewer.runs()
        asked = (graph.path, graph.topology, runs)
        if asked == self._asked:
            return
        self._asked = asked
        if runs and (store := self._viewer.store) and self._bench.graph:
            names = names_of(self._bench.graph)
            self._work.start(partial(stored_coverage, store, graph.path, graph.topology, names))
        else:
            self._show(measure(graph.topology, ()))

    def _show(self, coverage: Coverage) -> None:
        counts = coverage.counts
        crossed, runs = len(counts) - len(coverage.missed), coverage.runs
        where = f"in {runs:,} run{'s' * (runs != 1)}" if runs else "so far. Run the graph first"
        self.summary.setText(f"{crossed:,} of {len(counts):,} edges crossed {where}.")
        self._bar.setValue(int(coverage.percent))
        self._edges = []
        self.rows.clear()
        self._edges = sorted(counts, key=lambda edge: counts[edge] > 0)
        for edge in self._edges:
            why = node_text(edge.label or "") or ("" if edge.kind == "direct" else edge.kind)
            item = QListWidgetItem(edge_text(edge) + (f"   ({why})" if why else ""))
            item.setIcon(icon("check", "green") if counts[edge] else icon("close", "red"))
            item.setData(DETAIL, f"×{counts[edge]:,}" if counts[edge] else "never crossed")
            self.rows.addItem(item)
        self._stage.show_coverage(coverage)

    def _select(self, place: int) -> None:
        if 0 <= place < len(self._edges):
            self._stage.select(self._edges[place])
