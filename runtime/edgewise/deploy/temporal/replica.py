"""A worker's copy of a leased run. Any call may be repeated, on this worker or on another."""

from __future__ import annotations

import threading
from asyncio import AbstractEventLoop
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

from edgewise.deploy.temporal.attempts import Attempt, HandBack, Retry, RootScope
from edgewise.deploy.temporal.board import Board, post
from edgewise.deploy.temporal.workflow import MOST_ACTIVITIES, Due, Position
from edgewise.engine.call import Call
from edgewise.engine.compiled import CompiledGraph
from edgewise.engine.drivers import drive
from edgewise.engine.hooks import Boundary, Hooks
from edgewise.engine.opening import steps_before
from edgewise.engine.restore import (
    index_of,
    load,
    load_task,
    local_name,
    restored,
    restored_state,
    take_up,
)
from edgewise.engine.scope import RECENT, Scope
from edgewise.engine.signals import Paused
from edgewise.engine.task import Task
from edgewise.errors import InvalidUpdateError, StoreError
from edgewise.graph.state import State, isolated
from edgewise.host.adapter import StandIn
from edgewise.host.capture import Capture
from edgewise.host.conditions import Judge
from edgewise.host.failures import culprit, describe
from edgewise.host.gate import Gate
from edgewise.host.protocol import Finished, Held, Pause
from edgewise.host.recorded import Launch, launch_of
from edgewise.telemetry import spans_of
from edgewise.trace import records
from edgewise.trace.leases import Holder
from edgewise.trace.shadow import capture, unchanged
from edgewise.trace.store import RunStore

# The part of a run's work that is not one task among several.
STEPS = "steps"

Ending = Finished | Held


@dataclass(frozen=True)
class Program:
    """What a worker has for all its runs. Async nodes run on `loop`."""

    worker: str
    graph: CompiledGraph
    judge: Judge
    store: RunStore
    loop: AbstractEventLoop
    capture: Capture
    stand_ins: Callable[[dict[str, Any]], Mapping[str, StandIn]]


class _Hold(Paused):
    def __init__(self, held: Held | None) -> None:
        super().__init__()
        self.held = held


def _hold(held: Held | None) -> None:
    raise _Hold(held)


class Replica:
    def __init__(self, program: Program, run: str, lease: str) -> None:
        self._program = program
        self._lease = lease
        self._leases = program.store.leases
        self._log = program.store.log(run)
        self._info = self._log.info
        self._board = Board(self._log.notes)
        self._offset = steps_before(self._log)
        self._spans = spans_of(program.graph.name, program.store)
        self._reading = threading.RLock()
        self._stepping = threading.Lock()
        # The root scope as this worker last left it, and the state that parallel tasks copy.
        self._scope: Scope | None = None
        self._shared: tuple[records.Step, State] | None = None

    def advance(self, position: Position) -> Due | None:
        """Takes a step, or names the tasks to run for it. Nothing once the run has come to rest."""
        with self._stepping:
            scope, self._scope = self._scope, None
            writer = self._take(STEPS)
            if writer is None:
                return None
            outcome = self._board.ending or self._rest_of_step(position)
            if outcome is None:
                outcome = self._guarded(writer, partial(self._step, scope, writer, position))
            if isinstance(outcome, Due):
                return outcome
            post(writer, "ending", outcome)
            writer.flush()
            failure = outcome.failure if isinstance(outcome, Finished) else None
            status = outcome.status if isinstance(outcome, Finished) else "paused"
            error = failure.message if failure else None
            self._leases.end(self._info.number, self._lease, status, error)
            return None

    def run_task(self, id: str) -> bool:
        """Runs one of a step's parallel tasks, and says whether more of them should start."""
        writer = self._take(id)
        if writer is None:
            return False
        if self._log.tasks[id].status == "done":
            return True
        trouble = self._guarded(writer, partial(self._run_beside, writer, self._log.tasks[id]))
        if trouble:
            post(writer, "trouble", trouble)
            writer.flush()
        return not _is_failure(trouble)

    def _take(self, part: str) -> Holder | None:
        """Once a part is taken, nobody else adds to it, so the log read next is complete."""
        token = self._leases.take(self._info.number, self._lease, part)
        self._refresh()
        return self._leases.writer(self._info, part, token) if token else None

    def _refresh(self) -> records.Step:
        with self._reading:
            self._board.read(self._log.read_on().notes)
            return self._last_step()

    def _last_step(self) -> records.Step:
        step = self._log.last_step()
        assert step
        return step

    def _guarded(self, writer: Holder, work: Callable[[], Any]) -> Any:
        """What `work` gives, or else why the run cannot go on. A fault of the store is raised."""
        try:
            return work()
        except Retry:
            raise
        except _Hold as hold:
            return hold.held
        except Paused:
            return Finished("paused")
        except BaseException as error:
            # A node may have a store of its own, whose faults are failures like any other.
            if isinstance(error, StoreError) and not describe(error).path:
                raise
            writer.flush()
            with self._reading:
                self._refresh()
                return Finished("failed", failure=describe(error, culprit(self._log, error)))
        finally:
            writer.flush()

    def _rest_of_step(self, position: Position) -> Due | Ending | None:
        """What follows on tasks that were handed out. Nothing if the step can be closed."""
        if position.step != self._last_step().number or not position.started:
            return None
        if not position.failed and (due := self._due(position, position.started)).tasks:
            return due
        troubles = self._board.troubles
        if all(self._log.tasks[id].status == "done" for id in self._last_step().next):
            return None
        # A failure comes first, then a breakpoint, then questions.
        return min(troubles, key=lambda t: (not _is_failure(t), not isinstance(t, Held)))

    def _due(self, position: Position, first: int) -> Due:
        step, tasks, place = self._last_step(), list[str](), first
        while place < len(step.next) and len(tasks) < MOST_ACTIVITIES:
            if self._log.tasks[step.next[place]].status != "done":
                tasks.append(step.next[place])
            place += 1
        width = self._call().settings.concurrency or MOST_ACTIVITIES
        return Due(replace(position, step=step.number, started=place), tasks, width)

    def _step(self, scope: Scope | None, writer: Holder, position: Position) -> Due | Ending:
        step = self._last_step()
        if scope and scope.step == step.number and self._is_untouched(step):
            assert isinstance(scope.run.log, Holder)
            scope.run.log.token = writer.token
        else:
            scope = self._restore(writer)
        taken = step.number - self._board.first_step
        scope.run.gate = partial(self._at_boundary, self._gate(), step.number)
        # Only the message at the step limit needs the nodes that ran before.
        earlier = self._log.steps_at()[-RECENT:] if scope.settings.limit - taken <= 1 else ()
        recent = [local_name(self._log.tasks[each.tasks[0]]) for each in earlier]
        try:
            drive(scope.steps(taken, recent), self._program.loop)
        except HandBack as back:
            self._scope = scope
            if back.wide:
                self._refresh()
                return self._due(position, 0)
            return Due(replace(position, step=scope.step, started=0))
        finally:
            if len(step.next) == 1:
                self._program.capture.settle(step.next[0])
            assert scope.run.log
            scope.run.log.flush()
        return Finished("done")

    def _is_untouched(self, step: records.Step) -> bool:
        """Whether no other worker has begun on the tasks that follow `step`."""
        return all(self._log.tasks[id].status == "pending" for id in step.next)

    def _restore(self, writer: Holder) -> Scope:
        with self._reading:
            scope = self._new_scope(writer)
            run = scope.run
            run.is_fork = self._board.is_fork and self._last_step().number == self._board.first_step
            load(run, self._log, scope.plan)
            take_up(scope, run.saved.pop(""))
            self._start_over_if_retried(scope, self._last_step().next[0:1])
            return scope

    def _start_over_if_retried(self, scope: Scope, ids: Sequence[str]) -> None:
        """A subgraph goes on from where a lost worker left it, but a retry starts it anew."""
        for task in (self._log.tasks[id] for id in ids):
            if self._board.attempts[task.id] and task.failures:
                scope.run.saved.clear()

    @cached_property
    def _launch(self) -> Launch:
        return launch_of(self._log)

    def _call(self) -> Call:
        program, launch = self._program, self._launch
        pins = program.stand_ins(self._board.controls.pins)
        hooks = Hooks(wrap=pins.get if pins else None)
        return Call(program.graph, launch.config, program.loop, launch.context, hooks)

    def _new_scope(self, writer: Holder) -> Scope:
        call = self._call()
        call.settings.configurable.setdefault("thread_id", self._info.thread)
        run = call.run
        run.log, run.offset = writer, self._offset
        run.spans = self._spans
        run.make_task = partial(Attempt, self._program.worker, self._attempts)
        return RootScope(run, self._program.graph.plan, call.settings)

    def _attempts(self, task: str) -> int:
        return self._board.attempts[task]

    def _gate(self) -> Gate:
        gate = Gate(self._program.judge, lambda crossings: None, _hold)
        gate.admit()
        return gate

    def _at_boundary(self, gate: Gate, began: int, boundary: Boundary) -> None:
        if not boundary.path and boundary.step == began:
            return
        self._refresh()
        gate.breakpoints = self._board.controls.breakpoints
        if self._board.hold:
            gate.order(Pause())
        gate(boundary)
        if not boundary.path and len(boundary.next) == 1:
            raise HandBack(wide=False)

    def _run_beside(self, writer: Holder, stored: records.Task) -> None:
        with self._reading:
            scope, step = self._new_scope(writer), self._last_step()
            node, index = scope.plan.nodes[local_name(stored)], index_of(stored)
            if index is None or node.routes:
                scope.state = self._state_after(step, scope)
            load_task(scope.run, self._log, stored, node.subgraph)
            self._start_over_if_retried(scope, [stored.id])
        if index is None:
            scope.state = isolated(scope.state)
        before = {} if index is not None else {k: capture(v) for k, v in scope.state.items()}
        payload = stored.payload and restored(stored.payload, f"the Send to {stored.node}")
        scope.step = step.number
        scope.run.gate = partial(self._at_boundary, self._gate(), step.number)
        task = scope.make_task(scope, node, stored.step, index, payload)
        try:
            drive(task.run(alone=False), self._program.loop)
        finally:
            self._program.capture.settle(stored.id)
        _refuse_changes_in_place(task, before)
        assert scope.recorder
        scope.recorder.done(task)

    def _state_after(self, step: records.Step, scope: Scope) -> State:
        if self._shared is None or self._shared[0] is not step:
            state = restored_state(self._log.state(step), scope.plan, ())
            self._shared = step, scope.keys.start() | state
        return self._shared[1]


def _is_failure(ending: Ending | None) -> bool:
    return isinstance(ending, Finished) and ending.status == "failed"


def _refuse_changes_in_place(task: Task, before: Mapping[str, Any]) -> None:
    """The task had its own copy of the state, so what it changed there would be lost."""
    scope = task.scope
    replaced = {key for key, _ in task.writes if key not in scope.keys.reducers}
    for key, shadow in before.items():
        if key not in replaced and not unchanged(shadow, scope.state[key]):
            error = InvalidUpdateError(
                f'{task.node} changed "{key}" in place while other tasks ran beside it. On Temporal'
                " each of them has its own copy of the state, so return the change instead."
            )
            task.fail(error)
            raise error
