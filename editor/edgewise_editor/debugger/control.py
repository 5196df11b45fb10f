"""What the user can ask of a run: start, hold, step, answer, edit, fork and go on."""

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QObject

from edgewise.errors import GraphError
from edgewise.graph.topology import Edge
from edgewise.host.protocol import (
    EditState,
    Finished,
    Fork,
    Loaded,
    Proceed,
    Recorded,
    Request,
    Resume,
    RunNode,
    Start,
    Started,
)
from edgewise.project import Target
from edgewise.trace.records import Step, Task
from edgewise.trace.store import RunStore
from edgewise_codegen.read import fill_in
from edgewise_editor.debugger.dialogs import (
    FormDialog,
    InputDialog,
    condition_dialog,
    edit_dialog,
    fork_dialog,
)
from edgewise_editor.debugger.inputs import sample_input, showable
from edgewise_editor.debugger.marks import Marks
from edgewise_editor.debugger.runner import Runner
from edgewise_editor.debugger.unsent import Place, Unsent
from edgewise_editor.debugger.viewer import Viewer
from edgewise_editor.runs.history import target_of
from edgewise_editor.runs.site import Site

if TYPE_CHECKING:
    from edgewise_editor.workspace.window import Window

RESUMABLE = ("paused", "failed", "stopped", "crashed")


class Control(QObject):
    """Joins the child process to the run that is shown."""

    def __init__(self, window: "Window") -> None:
        super().__init__(window)
        self._window, self._bench = window, window.bench
        self.runner = Runner(self, lambda: window.python)
        self.viewer = Viewer(self, window.bench)
        self.marks = Marks(self)
        self.unsent = Unsent(self, window.bench)
        self.dialog: FormDialog | None = None
        self._last_start: dict[Target, Start] = {}
        self._last_shown: dict[Target, str] = {}
        self._graph: tuple[object, str] | None = None
        self.runner.loaded.connect(self._loaded)
        self.runner.started.connect(self._started)
        self.runner.advanced.connect(self._advanced)
        self.runner.changed.connect(self._runner_changed)
        self.runner.finished.connect(self._finished)
        self.viewer.opened.connect(self._remember_shown)
        self.viewer.opened.connect(self._fill_in)
        self.marks.changed.connect(self._send_marks)
        window.bench.graph_changed.connect(self.follow_graph)
        window.closing.connect(self._close)

    @property
    def target(self) -> Target | None:
        return target_of(self._bench.graph) if self._bench.graph else None

    @property
    def live(self) -> bool:
        """Whether the shown run is the one that the child has in hand."""
        return self.viewer.trace is not None and self.viewer.trace.info.id == self.runner.run

    @property
    def can_start(self) -> bool:
        return self.target is not None and self.runner.phase == "idle"

    @property
    def can_go_on(self) -> bool:
        trace = self.viewer.trace
        stands = trace and trace.info.status in RESUMABLE and not trace.log.questions()
        return self.runner.phase == "held" or (self.can_start and bool(stands))

    @property
    def can_edit(self) -> bool:
        trace = self.viewer.trace
        stands = self.can_start and trace and trace.info.status in RESUMABLE
        return bool(stands or (self.live and self.runner.held))

    def ask_input(self, *, hold: bool = False) -> None:
        """The module loads while the user fills in the form."""
        if not self._bench.save_all() or not (target := self.target) or not self._bench.graph:
            return
        self.runner.prepare(target)
        problem = ""
        try:
            last = self._last_input(target)
        except GraphError as error:
            last, problem = Start({}), str(error)

        def start(request: Start) -> None:
            self._last_start[target] = request
            self.request(replace(request, hold=hold))

        topology, verb = self._bench.graph.topology, "Step" if hold else "Run"
        dialog = InputDialog(self._window, target.path.name, topology, last, verb, start)
        if problem:
            dialog.say(problem)
        if self.runner.built:
            dialog.learn(self.runner.built)
        self._open(dialog, (str(target.path), f"input of {target.name}"))

    def use_site(self, site: Site) -> None:
        """Later runs take place there, and the runs that are listed are those of its store."""
        if site == self.runner.site:
            return
        root = self._bench.root
        store = RunStore.at(root, site.store) if root and site.store else None
        self.runner.discard()
        self.runner.site = site
        for run in self.viewer.runs():
            self.marks.forget_run(run.id)
        self.viewer.use_store(store)

    def run_again(self) -> None:
        if self.target in self._last_start:
            self.request(self._last_start[self.target])
        else:
            self.ask_input()

    def say(self, input: Any, thread: str | None) -> None:
        """Start a run on a thread, with the context and the limit of the last one."""
        last = self._last_start.get(self.target) if self.target else None
        self.request(replace(last or Start({}), input=input, thread=thread))

    def request(self, request: Request) -> None:
        if self.runner.phase != "idle":
            raise GraphError("A run is under way. Wait for it, or stop it.")
        if not self._bench.save_all() or not (target := self.target):
            raise GraphError("Nothing was run, because the module is not saved.")
        self._bench.show_present()
        self.runner.request(target, request, self.marks.controls(target))

    def go_on(self, *, one_step: bool = False) -> None:
        if self.runner.held:
            self.runner.order(Proceed(one_step))
        elif self.viewer.trace:
            self.request(Resume(self.viewer.trace.info.id, hold=one_step))

    def step(self) -> None:
        trace = self.viewer.trace
        if self.runner.held or (self.can_go_on and trace and trace.info.status == "paused"):
            self.go_on(one_step=True)
        else:
            self.ask_input(hold=True)

    def answer(self, question: str, value: Any) -> None:
        if trace := self.viewer.trace:
            self.request(Resume(trace.info.id, {question: value}))
            self.unsent.put((trace.info.id, question), {})

    def edit_state(self) -> None:
        trace, held = self.viewer.trace, self.runner.held
        if not trace or not (step := trace.log.last_step(held.scope if held else "")):
            return

        def apply(edits: dict[str, Any]) -> None:
            if edits and self.runner.held:
                self.runner.order(EditState(edits))
            elif edits:
                self.request(Resume(trace.info.id, edits=edits, hold=True))

        self._open(
            edit_dialog(self._window, trace, step, apply), (trace.info.id, f"edit {step.index}")
        )

    def fork(self, step: Step) -> None:
        if not (trace := self.viewer.trace):
            return

        def start(edits: dict[str, Any]) -> None:
            if self.runner.held:
                self.runner.discard()
            same = [s.index for s in trace.log.steps_at(step.path) if s.number == step.number]
            edition = same.index(step.index)
            self.request(Fork(trace.info.id, step.number, edits, path=step.path, edition=edition))

        self._open(
            fork_dialog(self._window, trace, step, start), (trace.info.id, f"fork {step.index}")
        )

    def run_alone(self, task: Task) -> None:
        if self.viewer.trace:
            self.request(RunNode(self.viewer.trace.info.id, task.node, task=task.id))

    def toggle_pin(self, node: str) -> None:
        trace, target = self.viewer.trace, self.target
        if target and node in self.marks.pins(target):
            self.marks.set_pin(target, node, None)
        elif target and trace and (task := self.viewer.task_of(node, "done")):
            self.marks.set_pin(target, node, Recorded(trace.info.id, task.id))

    def toggle_breakpoint(self, at: str | Edge) -> None:
        if target := self.target:
            there = at in self.marks.breakpoints(target)
            self.marks.set_breakpoint(target, at, None if there else "")

    def ask_condition(self, at: str | Edge) -> None:
        if target := self.target:
            condition = self.marks.breakpoints(target).get(at, "")
            apply = partial(self.marks.set_breakpoint, target, at)
            self._open(condition_dialog(self._window, at, condition, apply))

    def delete(self, numbers: list[int]) -> None:
        if not (store := self.viewer.store):
            return
        for run in map(store.run, numbers):
            if run.id == self.runner.run:
                raise GraphError(f"Run #{run.number} is under way. Stop it first.")
            if self.viewer.trace and self.viewer.trace.info.id == run.id:
                self.viewer.hide()
            store.delete(run.number)
            self.unsent.forget_run(run.id)
            self.marks.forget_run(run.id)
        self.viewer.listed.emit()

    def follow_graph(self) -> None:
        """A graph comes up with the run that it last showed, or with one that waits."""
        graph = self._bench.graph
        key = (graph.path, graph.id) if graph else None
        if key == self._graph:
            return
        self._graph, target = key, self.target
        wanted = self._last_shown.get(target) if target else None
        if self.runner.run and self.runner.target == target:
            wanted = self.runner.run
        self.viewer.show(None)
        self.viewer.listed.emit()
        runs = self.viewer.runs(wanted) if wanted else self.viewer.runs(limit=1)
        for run in runs:
            if run.id == wanted or (not wanted and run.status == "paused"):
                self.viewer.show(run.number)

    def _last_input(self, target: Target) -> Start:
        if target in self._last_start:
            return self._last_start[target]
        for run in self.viewer.runs(limit=20):
            if not run.fork and (store := self.viewer.store):
                return Start(showable(store.log(run.number, steps=1).input))
        return Start(sample_input(self._bench.root) if self._bench.root else {})

    def _open(self, dialog: FormDialog, place: Place | None = None) -> None:
        """What is typed stays at `place` until the dialog is confirmed or cancelled."""
        self.dialog = dialog
        if place:
            self.unsent.follow(dialog.form, place)
            dialog.form_replaced.connect(lambda: self.unsent.follow(dialog.form, place))
            dialog.finished.connect(lambda: self.unsent.put(place, {}))
        dialog.finished.connect(self._dialog_closed)
        dialog.open()

    def _dialog_closed(self) -> None:
        self.dialog = None

    def _loaded(self, built: Loaded) -> None:
        if isinstance(self.dialog, InputDialog):
            self.dialog.learn(built)

    def _started(self, event: Started) -> None:
        if self.runner.target != self.target:
            return
        if self.live:
            self.viewer.move(None)
            self.viewer.refresh()
            self._fill_in()
        else:
            self.viewer.show(event.run)
        self.viewer.listed.emit()

    def _fill_in(self) -> None:
        """Draw the parts that the source does not show, as a run of this same code built them."""
        graph, trace, built = self._bench.graph, self.viewer.trace, self.runner.built
        if not (graph and trace):
            return
        if self.live and built:
            filled = fill_in(graph, built.topology)
        elif graph.unresolved and self.viewer.is_current(trace.info.number):
            filled = fill_in(graph, trace.topology)
        else:
            return
        if filled.topology != graph.topology:
            self._bench.fill_in(filled)

    def _advanced(self) -> None:
        if self.live:
            self.viewer.refresh_soon()

    def _runner_changed(self) -> None:
        if self.live and self.runner.held:
            self.viewer.refresh()

    def _finished(self, request: Request | None, end: Finished) -> None:
        if request is None and end.failure and self.dialog:
            install = f"\n{end.failure.install}" if end.failure.install else ""
            self.dialog.say(end.failure.message + install)
        self.viewer.refresh()
        self.viewer.listed.emit()

    def _remember_shown(self) -> None:
        if self.target and self.viewer.trace:
            self._last_shown[self.target] = self.viewer.trace.info.id
        elif self.target:
            self._last_shown.pop(self.target, None)

    def _send_marks(self) -> None:
        if self.runner.target:
            self.runner.order(self.marks.controls(self.runner.target))

    def _close(self) -> None:
        self.unsent.close()
        self.runner.close()
        self.viewer.close()
