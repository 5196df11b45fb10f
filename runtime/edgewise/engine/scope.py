"""One graph within a run, root or subgraph: its state and its loop of steps."""

from __future__ import annotations

from collections.abc import Sequence
from threading import Lock
from time import time
from typing import Any

from edgewise.engine.drivers import FLUSH, THREAD, WIDE, Work
from edgewise.engine.exit_recorder import ExitRecorder
from edgewise.engine.hooks import Boundary
from edgewise.engine.outputs import Journal, add_to_journal, shown
from edgewise.engine.parallel import run_together
from edgewise.engine.recorder import Recorder
from edgewise.engine.run import Run, Settings
from edgewise.engine.scheduler import Due, Scheduler
from edgewise.engine.signals import Paused, ToParent
from edgewise.engine.streams import Stream
from edgewise.engine.subgraphs import run_subgraph
from edgewise.engine.task import Task, call_path
from edgewise.errors import GraphRecursionError
from edgewise.graph.commands import ABSENT
from edgewise.graph.functions import Function
from edgewise.graph.instances import Instances
from edgewise.graph.routes import Plan
from edgewise.graph.schema import Schema
from edgewise.graph.state import Rejected, State, Writes
from edgewise.graph.topology import START
from edgewise.trace.records import Crossing, Hop, StepKind

INTERRUPT = "__interrupt__"
# How many steps before the limit are remembered, in order to name the cycle.
RECENT = 200
_COUNTING = Lock()


class Scope:
    """`last` are the tasks of step `step`, and `due` those of the next."""

    def __init__(
        self, run: Run, plan: Plan, settings: Settings, caller: Task | None = None
    ) -> None:
        self.run = run
        self.plan = plan
        self.keys = plan.keys
        self.settings = settings
        self.caller = caller
        self.path = self.prefix = ""
        self.streams: dict[str, list[Stream]] = {}
        if caller:
            with _COUNTING:
                call = caller.calls = caller.calls + 1
            self.path = call_path(caller.id, call)
            self.prefix = caller.node + "::"
            for mode, streams in caller.scope.streams.items():
                if inherited := [s for s in streams if s.subgraphs or mode == "edges"]:
                    self.streams[mode] = inherited
        recorder = ExitRecorder if run.at_exit else Recorder
        self.recorder: Recorder | None = recorder(self, run.log) if run.log else None
        self.make_task = run.make_task or Task
        self.scheduler = Scheduler(plan.joins, plan.deferred)
        # What the scheduler knew before the last step, so that an edit can redo its decision.
        self.undo: tuple[Any, Any] = ((), ())
        self.state: State = {}
        self.step = 0
        self.last: Sequence[Task] = ()
        self.due: Sequence[Due] = ()
        # Tasks of the next step that finished before the run was resumed.
        self.finished: dict[tuple[str, int | str | None], Task] = {}
        self.journal: Journal | None = None
        self.resumed = False
        self.released = False
        self._paced = False
        self._instances = {schema: Instances(schema, self.keys) for schema in self.keys.models}

    def listen(self, stream: Stream) -> None:
        stream.path = self.path
        self._paced = True
        for mode in stream.modes:
            self.streams[mode] = [*self.streams.get(mode, ()), stream]

    def emit(self, mode: str, data: Any) -> None:
        for stream in self.streams.get(mode, ()):
            stream.put(self.path, mode, data)

    def view(
        self, schema: Schema, state: State, task: Task, function: Function | None, last: bool = True
    ) -> Any:
        """What a node or router is given. It may not be the `last` to see that state."""
        values = self.keys.view(schema, state)
        if self.recorder:
            values = self.recorder.watched(values, schema, task, function)
        if schema.build is None:
            return values
        if schema.validates:
            return self._instances[schema].given(state, values, function and function.call, last)
        return schema.build(values)

    def applied(self, tasks: Sequence[Task], trial: bool = False) -> State:
        """The state after the writes of `tasks`."""
        state = self.keys.applied(self.state, tasks, trial)
        if self._instances and not trial:
            for instances in self._instances.values():
                instances.check(state, tasks)
        return state

    def start(self, writes: Writes) -> Work[None]:
        """Step 0: writes the input, and takes the edges out of START."""
        task = Task(self, self.plan.nodes[START], 0, None, writes)
        yield from task.run(alone=True)
        self.close_step([task])

    def steps(self, taken: int = 0, ran: Sequence[str] = ()) -> Work[None]:
        """Runs steps until none is due. The limit counts those `taken`, which `ran` names."""
        run, plan, nodes = self.run, self.plan, self.plan.nodes
        limit, recent, make_task = self.settings.limit, [*ran], self.make_task
        pauses = plan.pause_before or plan.pause_after
        if self.resumed:
            self._announce_values()
        while True:
            if self._paced:
                yield FLUSH
            if run.gate:
                yield THREAD
                run.gate(Boundary(self, self.resumed and not taken))
            if pauses and (taken or not self.released):
                self._pause_if_asked()
            due = self.due
            if not due:
                return
            if run.stopping or (self.caller and self.caller.error):
                raise Paused(status="stopped")
            if limit - taken <= RECENT:
                recent.append(due[0][0])
                if taken == limit:
                    raise self._endless(recent)
            taken += 1
            if len(due) == 1 and not self.finished:
                name, index, payload = due[0]
                tasks = [make_task(self, nodes[name], self.step + 1, index, payload)]
                work = tasks[0].run(alone=True)
            else:
                tasks = self.next_tasks(due)
                work = run_together(self, tasks)
            try:
                yield from work
            except Paused:
                self._rest(tasks)
                raise
            except ToParent:
                if self.recorder:
                    self.recorder.left_for_parent(tasks)
                raise
            self.close_step(tasks)

    def steps_to_rest(self) -> Work[None]:
        """`steps`, after which all is stored, however they end."""
        try:
            yield from self.steps()
        finally:
            if self.recorder:
                self.recorder.settle()

    def next_tasks(self, due: Sequence[Due]) -> list[Task]:
        nodes, step, finished = self.plan.nodes, self.step + 1, self.finished
        self.finished, make = {}, self.make_task
        return [
            (finished and finished.get((name, index))) or make(self, nodes[name], step, index, load)
            for name, index, load in due
        ]

    def close_step(self, tasks: Sequence[Task], kind: StepKind = "step") -> None:
        """Applies the writes of finished tasks, stores the step and decides on the next."""
        first = tasks[0]
        try:
            self.state = self.applied(tasks) if first.after is None else first.after
        except Rejected as rejected:
            rejected.writer.fail(rejected.error)
            raise rejected.error from rejected.error.__cause__
        first.after = None
        scheduler = self.scheduler
        self.undo = (scheduler.waiting, scheduler.held)
        hops = first.hops if len(tasks) == 1 else [hop for task in tasks for hop in task.hops]
        if kind == "step":
            self.due = scheduler.advance(hops)
        else:
            self.due = scheduler.advance_over(self.due, self.hops(), hops)
        self.step, self.last = first.step, tasks
        if self.journal is not None and first.step:
            for task in tasks:
                add_to_journal(self.journal, task.writes)
        if self.recorder:
            self.run.early_answer = ABSENT if first.step else self.run.early_answer
            self.recorder.step(kind)
        if self.streams or self.run.observers:
            self._announce(tasks)

    def output(self) -> State:
        output: State = self.keys.shown(self.keys.view(self.plan.output, self.state))
        return output

    def hops(self) -> list[Hop]:
        return [hop for task in self.last for hop in task.hops]

    def crossings(self) -> list[Crossing]:
        """Those of the last step."""
        now, path, prefix, found = time(), self.path, self.prefix, []
        for task in self.last:
            id, step = task.id, task.step
            for source, target, kind, label, router, untaken, payload in task.hops:
                if prefix:
                    source, target = prefix + source, prefix + target
                found.append(
                    Crossing(
                        step, source, target, kind, label, path, id, now, router, untaken, payload
                    )
                )
        return found

    def announce_pause(self, pause: Paused) -> None:
        self.emit("updates", {INTERRUPT: pause.interrupts})
        if pause.interrupts:
            self.emit("values", {**self.keys.shown(self._visible()), INTERRUPT: pause.interrupts})

    def _visible(self) -> State:
        """A graph inside another shows only its output keys."""
        return self.keys.view(self.plan.output, self.state) if self.caller else self.state.copy()

    def announce_update(self, task: Task) -> None:
        task.announced = True
        if "updates" in self.streams and task.plan.name != START:
            writes = task.writes
            if self.caller:
                writes = [write for write in writes if write[0] in self.plan.output.fields]
            self.emit("updates", {task.plan.name: shown(writes)})

    def _announce_values(self, tasks: Sequence[Task] | None = None) -> None:
        """Unless `tasks` wrote nothing."""
        if "values" in self.streams:
            state = self._visible()
            if tasks is None or any(key in state for task in tasks for key, _ in task.writes):
                self.emit("values", self.keys.shown(state))

    def _announce(self, tasks: Sequence[Task]) -> None:
        streams, observers = self.streams, self.run.observers
        if "updates" in streams and not tasks[0].announced:
            self.announce_update(tasks[0])
        if observers or "edges" in streams:
            for crossing in self.crossings():
                for stream in streams.get("edges", ()):
                    stream.put(self.path, "edges", crossing)
                for observer in observers:
                    observer(self.plan, crossing)
        self._announce_values(tasks)

    def _pause_if_asked(self) -> None:
        plan = self.plan
        if (self.path, self.step) in self.run.passed:
            return
        if any(task.plan.name in plan.pause_after for task in self.last) or any(
            name in plan.pause_before for name, _, _ in self.due
        ):
            if self.recorder:
                self.recorder.paused()
            raise Paused()

    def _rest(self, tasks: Sequence[Task]) -> None:
        """A pause in mid-step shows the writes of the tasks that did finish."""
        if self.recorder:
            self.recorder.rest(tasks)
        finished = [task for task in tasks if task.finished]
        try:
            self.state = self.applied(finished, trial=True)
        except Rejected as rejected:
            rejected.writer.fail(rejected.error)
            raise rejected.error from None
        if not self.caller:
            self._announce_values(finished)

    def _endless(self, recent: list[str]) -> GraphRecursionError:
        *before, node = recent
        cycle = ""
        if node in before:
            names = recent[len(before) - 1 - before[::-1].index(node) :]
            cycle = f" in the cycle {' -> '.join(self.prefix + name for name in names)}"
        return GraphRecursionError(
            f"The run stopped after {self.settings.limit:,} steps{cycle}, before"
            f' {self.prefix}{node}. Give the loop a way out, or raise "recursion_limit" in the'
            " config." + (" The run can be resumed." if self.recorder else "")
        )

    def run_subgraph(self, task: Task, input: Any) -> Work[Any]:
        assert task.plan.subgraph
        yield WIDE
        inner = Scope(self.run, task.plan.subgraph, self.settings.over(task.plan.defaults), task)
        return (yield from run_subgraph(inner, input))
