"""Keeps the canvas in step with the shown run: overlay, marks and selection."""

from typing import TYPE_CHECKING

from PySide6.QtCore import QObject

from edgewise.graph.topology import Edge, Topology
from edgewise.trace.coverage import Coverage
from edgewise_editor.canvas.overlay import Overlay
from edgewise_editor.debugger.clock import duration
from edgewise_editor.debugger.control import Control
from edgewise_editor.debugger.overlays import Drawing, in_trace

if TYPE_CHECKING:
    from edgewise_editor.workspace.window import Window


class Stage(QObject):
    def __init__(self, window: "Window", control: Control) -> None:
        super().__init__(window)
        self._window, self._bench, self._control = window, window.bench, control
        self._viewer = control.viewer
        self._drawing: Drawing | None = None
        self._coverage: Coverage | None = None
        self._syncing = False
        self.overlay: Overlay | None = None
        self._bench.graph_changed.connect(self._graph_changed)
        self._bench.selection_changed.connect(self._follow_selection)
        self._viewer.moved.connect(self._follow_position)
        self._viewer.opened.connect(self._follow_position)
        self._viewer.advanced.connect(self._catch_up)
        control.marks.changed.connect(self._show_marks)
        for signal in (self._viewer.advanced, control.runner.changed):
            signal.connect(self._show_run)
        self._graph_changed()

    @property
    def drawing(self) -> Drawing:
        """Made on first use, so that editing without a run pays nothing for it."""
        if self._drawing is None:
            shown = self._bench.shown
            self._drawing = Drawing(shown.topology if shown else Topology(), self._bench.prefix)
        return self._drawing

    @property
    def selected(self) -> str | Edge | None:
        """The one node or edge that is selected, as a trace names it."""
        match self._bench.selection:
            case [str() | Edge() as part]:
                return in_trace(part, self._bench.prefix)
        return None

    def show_coverage(self, coverage: Coverage | None) -> None:
        self._coverage = coverage
        self._show_run()

    def select(self, part: str | Edge) -> None:
        drawn = self.drawing.part(part)
        self._bench.select([drawn] if drawn else [])

    def _graph_changed(self) -> None:
        self._drawing = None
        self._show_marks()
        self._show_run()

    def _show_marks(self) -> None:
        target, marks = self._control.target, self._control.marks
        stops = [self.drawing.part(at) for at in marks.breakpoints(target)] if target else []
        pins = [self.drawing.node(node) for node in marks.pins(target)] if target else []
        self._window.canvas.set_marks({*filter(None, stops)}, {*filter(None, pins)})

    def _show_run(self) -> None:
        viewer, trace = self._viewer, self._viewer.trace
        if self._coverage:
            self.overlay = Overlay(
                self.drawing.overlay(self._coverage.counts, {}).edges, coverage=True
            )
        elif trace:
            held = self._control.runner.held if self._control.live else None
            position = viewer.position if viewer.replaying else None
            current = viewer.crossing.edge if viewer.crossing else None
            totals = trace.totals(position, held.next if held else ())
            self.overlay = self.drawing.overlay(*totals, current)
        else:
            self.overlay = None
        self._window.canvas.set_overlay(self.overlay)
        note = [duration(trace.clock.seconds)] if trace else []
        if trace and trace.tokens:
            note.append(f"{trace.tokens:,} tokens")
        self._window.bottom.set_note("   ".join(note))

    def _follow_position(self) -> None:
        if not self._syncing:
            self._syncing = True
            try:
                if crossing := self._viewer.crossing:
                    self.select(crossing.edge)
                elif isinstance(self.selected, Edge):
                    self._bench.select([])
            finally:
                self._syncing = False
        self._show_run()

    def _catch_up(self) -> None:
        """An edge may have been selected before the run crossed it."""
        viewer = self._viewer
        waiting = viewer.position is None and isinstance(self.selected, Edge)
        if waiting and viewer.trace and not viewer.trace.growing:
            self._follow_selection()

    def _follow_selection(self) -> None:
        """A click on an edge goes to its last crossing, as far as the run has been replayed."""
        viewer, trace = self._viewer, self._viewer.trace
        if self._syncing or trace is None:
            return
        position = viewer.position if viewer.replaying else None
        match self._bench.selection:
            case [Edge() as edge]:
                places = self.drawing.crossings_over(edge, trace.log.crossings)
                earlier = [place for place in places if position is None or place <= position]
                position = (earlier or places)[-1] if places else position
        self._syncing = True
        try:
            viewer.move(position)
        finally:
            self._syncing = False
