"""The Run menu, which also gives the shortcuts, the top bar's buttons and the canvas's menu."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING

from edgewise.graph.topology import END, START, Edge
from edgewise.host.protocol import Pause
from edgewise.trace.records import Step, Task
from edgewise_codegen.model import Part
from edgewise_editor.debugger.names import local_name
from edgewise_editor.debugger.saved_tests import save_replay_test, save_topology_test
from edgewise_editor.workspace.actions import Action

if TYPE_CHECKING:
    from edgewise_editor.debugger.assembly import Debugger

Run = partial(Action, menu="Run")


def driving(debugger: "Debugger") -> list[Action]:
    control, runner = debugger.control, debugger.control.runner

    def can_move() -> bool:
        return control.can_start or runner.phase == "held"

    def start() -> None:
        control.go_on() if runner.held else control.ask_input()

    def running() -> bool:
        return runner.phase == "running"

    def busy() -> bool:
        return runner.phase != "idle"

    return [
        Run("run.start", "Run", start, shortcut="F5", enabled=can_move),
        Run(
            "run.again",
            "Run again with the last input",
            control.run_again,
            shortcut="Ctrl+F5",
            enabled=lambda: control.can_start,
        ),
        Run(
            "run.step",
            "Step",
            control.step,
            shortcut="F10",
            icon="debug-step-over",
            enabled=can_move,
        ),
        Run(
            "run.pause",
            "Pause",
            partial(runner.order, Pause()),
            shortcut="F6",
            icon="pause",
            enabled=running,
        ),
        Run("run.stop", "Stop", runner.stop, shortcut="Shift+F5", icon="stop", enabled=busy),
        Run(
            "run.resume",
            "Go on with this run",
            control.go_on,
            shortcut="F8",
            enabled=lambda: control.can_go_on,
        ),
        Run("run.edit", "Edit state…", control.edit_state, enabled=lambda: control.can_edit),
        Run(
            "run.answer",
            "Go to the run's question or error",
            debugger.attention.focus_card,
            shortcut="Ctrl+Shift+A",
            enabled=lambda: debugger.attention.showing,
        ),
    ]


def on_parts(debugger: "Debugger") -> list[Action]:
    control, viewer, stage = debugger.control, debugger.control.viewer, debugger.stage

    def stop() -> str | Edge | None:
        part = stage.selected or (viewer.crossing.edge if viewer.crossing else None)
        return None if isinstance(part, str) and local_name(part) in (START, END) else part

    def node() -> str | None:
        return part if isinstance(part := stop(), str) else None

    def task() -> Task | None:
        return viewer.task_of(name) if (name := node()) and control.can_start else None

    def pinnable() -> str | None:
        name, target = node(), control.target
        known = (
            name and target and (name in control.marks.pins(target) or viewer.task_of(name, "done"))
        )
        return name if known else None

    def step() -> Step | None:
        idle = control.runner.phase != "running"
        return (
            viewer.trace.log.step_of(viewer.crossing)
            if idle and viewer.trace and viewer.crossing
            else None
        )

    def on(
        id: str,
        title: str,
        find: Callable[[], object],
        act: Callable[..., None],
        shortcut: str = "",
    ) -> Action:
        """An action on whatever `find` gives, which is offered while that is something."""

        def one(selection: Sequence[Part]) -> bool:
            return len(selection) == 1 and isinstance(selection[0], str | Edge)

        return Run(
            id,
            title,
            lambda: act(find()),
            shortcut=shortcut,
            enabled=lambda: bool(find()),
            context=one,
            group="parts",
        )

    def clear() -> None:
        if control.target:
            control.marks.clear(control.target)

    return [
        on("run.break", "Toggle breakpoint", stop, control.toggle_breakpoint, "F9"),
        on("run.condition", "Break if…", stop, control.ask_condition, "Shift+F9"),
        on("run.fork", "Fork from here…", step, control.fork),
        on("run.alone", "Run this node alone", task, control.run_alone),
        on("run.pin", "Pin or unpin output", pinnable, control.toggle_pin),
        Run(
            "run.clear",
            "Remove all breakpoints and pins",
            clear,
            enabled=lambda: bool(control.target),
            group="parts",
        ),
    ]


def on_runs(debugger: "Debugger") -> list[Action]:
    window, viewer = debugger.window, debugger.control.viewer
    bench = window.bench

    def shown() -> bool:
        return viewer.trace is not None

    def ended() -> bool:
        return viewer.trace is not None and viewer.trace.info.status != "running"

    def has_graph() -> bool:
        return bench.graph is not None

    Past = partial(Run, group="runs")
    return [
        Past(
            "run.replay",
            "Replay the run",
            debugger.trace.table.scrubber.toggle,
            icon="history",
            enabled=shown,
        ),
        Past(
            "run.hide",
            "Hide the run",
            viewer.hide,
            enabled=shown,
            context=lambda selection: not selection,
        ),
        Past(
            "run.earlier",
            "Show the code from before the resume",
            viewer.show_earlier_code,
            enabled=lambda: viewer.ran_earlier_code,
        ),
        Past("run.search", "Search runs", debugger.runs.toggle_search, enabled=has_graph),
        Past(
            "run.compare",
            "Compare runs",
            partial(window.side.reveal, debugger.compare),
            enabled=shown,
        ),
        Past(
            "run.coverage",
            "Show edge coverage",
            partial(window.bottom.reveal, debugger.coverage),
            enabled=has_graph,
        ),
        Past("run.test", "Save as test", partial(save_replay_test, bench, viewer), enabled=ended),
        Past(
            "run.topology",
            "Save a topology test",
            partial(save_topology_test, bench, viewer),
            enabled=has_graph,
        ),
        Past(
            "run.python",
            "Pick the interpreter…",
            debugger.interpreter.showMenu,
            enabled=debugger.interpreter.isEnabled,
        ),
    ]
