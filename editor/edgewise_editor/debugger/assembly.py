"""Puts the debugger's parts into a window."""

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Qt

from edgewise_editor.debugger import commands
from edgewise_editor.debugger.attention import Attention
from edgewise_editor.debugger.chat_panel import ChatPanel
from edgewise_editor.debugger.compare_panel import ComparePanel
from edgewise_editor.debugger.control import Control
from edgewise_editor.debugger.coverage_panel import CoveragePanel
from edgewise_editor.debugger.interpreter_button import InterpreterButton
from edgewise_editor.debugger.output_panel import OutputPanel
from edgewise_editor.debugger.runs_list import RunsList
from edgewise_editor.debugger.section import RunSection
from edgewise_editor.debugger.site_button import SiteButton
from edgewise_editor.debugger.stage import Stage
from edgewise_editor.debugger.trace_table import TracePanel
from edgewise_editor.panels.widgets import button
from edgewise_editor.theme import icon

if TYPE_CHECKING:
    from edgewise_editor.workspace.window import Window


class Debugger(QObject):
    """Found again with `window.findChild(Debugger)`."""

    def __init__(self, window: "Window") -> None:
        super().__init__(window)
        self.window = window
        self.control = control = Control(window)
        viewer = control.viewer
        self.stage = Stage(window, control)
        self.attention = Attention(window, control)
        self.trace = TracePanel(viewer)
        self.output = OutputPanel(control)
        self.chat = ChatPanel(window.bench, control)
        self.coverage = CoveragePanel(window, viewer, self.stage)
        self.compare = ComparePanel(window, viewer)
        self.runs = RunsList(control)
        self.site = SiteButton(window, control)
        self.interpreter = InterpreterButton(window, control.runner)
        self.run_button = button("Run", partial(window.commands.trigger, "run.start"), primary=True)
        window.commands.add(*commands.driving(self), *commands.on_parts(self))
        window.commands.add(*commands.on_runs(self))
        self.section = RunSection(window, control, self.stage)
        self._place()
        self.runs.comparison_wanted.connect(self.compare.compare_with)
        control.runner.started.connect(self._leave_coverage)
        for signal in (
            control.runner.changed,
            control.runner.loaded,
            control.runner.finished,
            control.marks.changed,
            viewer.opened,
            viewer.moved,
            viewer.listed,
            window.bench.graph_changed,
        ):
            signal.connect(self._refresh)
        self._refresh()
        control.follow_graph()

    def _place(self) -> None:
        window = self.window
        self.run_button.setIcon(icon("play", "on_accent"))
        self.run_button.setToolTip("Run (F5)")
        self.run_button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.run_button.setMinimumWidth(108)
        window.top_bar.add_control(self.interpreter)
        window.top_bar.add_control(self.site)
        window.top_bar.add_control(self.run_button)
        for id in ("run.step", "run.pause", "run.stop", "run.replay"):
            window.top_bar.add_control(window.commands.button(id))
        window.sidebar.add_section("Runs", self.runs, self.runs.search_button)
        window.bottom.add(self.trace, "Trace", 0)
        window.bottom.add(self.output, "Output")
        window.bottom.add(self.chat, "Chat")
        window.bottom.add(self.coverage, "Coverage")
        window.side.add(self.compare, "Compare")
        window.inspector.add_section(self.section)

    def _refresh(self) -> None:
        self.window.commands.refresh()
        runner = self.control.runner
        busy = "Running" if runner.built else "Loading"
        self.run_button.setText({"idle": "Run", "running": busy, "held": "Continue"}[runner.phase])
        self.run_button.setEnabled(self.window.commands["run.start"].enabled())

    def _leave_coverage(self) -> None:
        """Coverage has the canvas while its tab is open, and a new run needs it."""
        if self.coverage.isVisible():
            self.window.bottom.reveal(self.trace)
