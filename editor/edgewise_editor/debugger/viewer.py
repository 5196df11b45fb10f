"""Which stored run is being looked at, and where in it."""

import gc
import time
from itertools import chain
from pathlib import Path

from PySide6.QtCore import QObject, QTimer, Signal

from edgewise.collector import collector_paused
from edgewise.errors import StoreError
from edgewise.graph.topology import Topology
from edgewise.trace.records import Crossing, RunInfo, Task
from edgewise.trace.store import RunRef, RunStore, code_changes, store_path
from edgewise_codegen.model import Graph
from edgewise_editor.debugger.trace import Trace
from edgewise_editor.runs.history import names_of
from edgewise_editor.workspace.workbench import Workbench

FRAME_MS = 40
"""The least time between two looks at a log that is growing."""

SLICE = 4000
"""Rows of a log that are read between two events of the window."""

PROGRESS_SECONDS = 0.25
"""How often the window is drawn anew while a long log is being read."""


class Viewer(QObject):
    """`position` is the chosen crossing. While `replaying`, the canvas shows the run up to it."""

    opened = Signal()
    """Another run is shown, or none."""
    advanced = Signal()
    moved = Signal()
    listed = Signal()
    """A run came or went, or its status changed."""

    def __init__(self, parent: QObject, bench: Workbench) -> None:
        super().__init__(parent)
        self._bench = bench
        self._stores: dict[Path, RunStore] = {}
        self._shared: RunStore | None = None
        self.trace: Trace | None = None
        self.position: int | None = None
        self.replaying = False
        self.problem = ""
        """Why no runs could be listed."""
        self._drawn = 0.0
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self.refresh)

    @property
    def store(self) -> RunStore | None:
        """The store that was picked, or else the project's. Looking does not create one."""
        if self._shared:
            return self._shared
        root = self._bench.root
        if root is None or not store_path(root).exists():
            if root and (gone := self._stores.pop(root, None)):
                gone.close()
            return None
        if root not in self._stores:
            self._stores[root] = RunStore.in_project(root, create=False)
        return self._stores[root]

    @property
    def crossing(self) -> Crossing | None:
        if self.trace is None or self.position is None:
            return None
        return self.trace.log.crossings[self.position]

    def use_store(self, store: RunStore | None) -> None:
        """Read `store`, and close it in the end. Without one, read the project's."""
        self.hide()
        if self._shared:
            self._shared.close()
        self._shared = store
        self.listed.emit()

    def task_of(self, node: str, status: str | None = None) -> Task | None:
        """A node's task that the chosen crossing led to or came from, or else its latest."""
        if (trace := self.trace) is None:
            return None
        near = [trace.target_of(c), trace.log.tasks[c.task]] if (c := self.crossing) else []
        tasks = (t for t in chain(near, reversed(trace.log.tasks.values())) if t and t.node == node)
        return next((task for task in tasks if task.start and status in (None, task.status)), None)

    def runs(self, search: str = "", limit: int | None = None) -> list[RunInfo]:
        """The current graph's runs, and those of graphs that its file no longer has."""
        file, graph = self._bench.file, self._bench.graph
        self.problem = ""
        if not (file and graph):
            return []
        others = {name for other in file.graphs for name in names_of(other)} - names_of(graph)
        try:
            store, most = self.store, None if others else limit
            runs = store.runs(str(file.path), search=search, limit=most) if store else []
        except StoreError as error:
            self.problem = str(error)
            return []
        return [run for run in runs if run.graph not in others][:limit]

    def show(self, ref: RunRef | None) -> None:
        """Draw a run over the current graph."""
        self._timer.stop()
        self.position, self.replaying = None, False
        self._release()
        if ref is not None and (store := self.store):
            self.trace = Trace(store.log(ref, rows=SLICE), store.topology(ref))
        self._drawn = time.monotonic()
        self.opened.emit()
        self._follow()

    def open(self, ref: RunRef) -> None:
        """Draw a run over the graph that it ran, which may since have changed."""
        self.show(ref)
        if self.is_current(ref):
            self._bench.show_present()
        elif self.trace and (store := self.store):
            title = f"Run #{self.trace.info.number}, with the code as it was then."
            self._bench.show_past(title, self.trace.topology, store.source(ref))

    @property
    def ran_earlier_code(self) -> bool:
        """Whether the chosen crossing, or else the run's start, came before a change of code."""
        changes = code_changes(self.trace.log) if self.trace else []
        return any(self._moment < change.time for change in changes)

    def show_earlier_code(self) -> None:
        if self.trace and (store := self.store):
            code = next(c for c in store.earlier_code(self.trace.log) if self._moment < c.until)
            title = f"Run #{self.trace.info.number}, with the code as it was before a resume."
            self._bench.show_past(title, code.topology, code.source)

    @property
    def _moment(self) -> float:
        return self.crossing.time if self.crossing else 0

    def hide(self) -> None:
        self.show(None)
        self._bench.show_present()

    def is_current(self, ref: RunRef) -> bool:
        """Whether a run ran the code that is open."""
        file, graph, store = self._bench.file, self._bench.graph, self.store
        if not (file and graph and store):
            return False
        return _lines(store.source(ref)) == _lines(file.text) and _has_shape(
            graph, store.topology(ref)
        )

    def move(self, position: int | None, *, replaying: bool | None = None) -> None:
        self.position = position
        self.replaying = position is not None and (
            self.replaying if replaying is None else replaying
        )
        self.moved.emit()

    def refresh_soon(self) -> None:
        if not self._timer.isActive():
            self.refresh()

    def refresh(self) -> None:
        if self.trace is None:
            return
        was_growing, status = self.trace.growing, self.trace.info.status
        try:
            with collector_paused():
                changed = self.trace.refresh(SLICE)
                if changed and self.trace.log.rows_read > SLICE:
                    # A collection would walk every record of a long run, and stall the window.
                    gc.freeze()
        except StoreError:
            self.hide()  # deleted from another window, or damaged
            self.listed.emit()
            raise
        due = self.trace.log.caught_up or time.monotonic() > self._drawn + PROGRESS_SECONDS
        if due and (changed or was_growing):
            self._drawn = time.monotonic()
            self.advanced.emit()
        if self.trace.info.status != status or was_growing != self.trace.growing:
            self.listed.emit()
        self._follow()

    def close(self) -> None:
        self._timer.stop()
        self._release()
        if self._shared:
            self._shared.close()
        while self._stores:
            self._stores.popitem()[1].close()

    def _release(self) -> None:
        if self.trace and self.trace.log.rows_read > SLICE:
            gc.unfreeze()
        self.trace = None

    def _follow(self) -> None:
        """Look again while the run goes on, in this window or elsewhere."""
        if self.trace and self.trace.growing:
            self._timer.start(FRAME_MS if self.trace.log.caught_up else 0)


def _lines(text: str) -> list[str]:
    return text.removeprefix("\ufeff").splitlines()


def _has_shape(graph: Graph, ran: Topology) -> bool:
    """Whether a graph can show a run. Its wiring may be in other files than the stored source."""

    def fixed(topology: Topology) -> set[object]:
        edges = (edge for edge in topology.edges if edge.kind in ("direct", "join"))
        return {*(node.name for node in topology.nodes), *edges}

    inner = ((graph.subgraphs.get(node.name), node.subgraph) for node in ran.nodes)
    fits = fixed(ran) <= fixed(graph.topology) or bool(graph.unresolved)
    return fits and all(_has_shape(now, then) for now, then in inner if now and then)
