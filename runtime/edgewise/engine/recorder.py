"""Stores what happens in one scope, and works out which keys may have changed in place."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING

from edgewise.engine.suspects import Suspects
from edgewise.graph.functions import Function
from edgewise.graph.schema import Schema
from edgewise.graph.secret_keys import as_declared
from edgewise.graph.state import State, only_adds
from edgewise.graph.topology import START
from edgewise.graph.uses import uses_of
from edgewise.trace.records import StepKind, task_id
from edgewise.trace.watch import WatchedState, worth_watching

if TYPE_CHECKING:
    from edgewise.engine.scope import Scope
    from edgewise.engine.task import Task
    from edgewise.trace.writer import RunWriter

PAUSE_NOTE = "pause"


class Recorder:
    """A task and its changes in place are recorded under one lock, so no crash parts them."""

    def __init__(self, scope: Scope, log: RunWriter) -> None:
        self._scope = scope
        self._log = log
        self._suspects: Suspects | None = None

    def watched(
        self, values: State, schema: Schema, task: Task, function: Function | None
    ) -> State:
        """The values to hand to a task's function. Notes in `task.read` what that may reach."""
        if task.read is None:
            return values
        # Among parallel tasks, what each has read also tells whose change in place is whose.
        if function and (len(self._scope.due) > 1 or worth_watching(values)):
            uses = uses_of(function.call, by_attribute=schema.build is not None)
            if uses and uses.within(schema.fields):
                task.read |= uses.whole
                task.tails |= uses.tails
                return values
            if schema.build is None:
                watched = WatchedState(values)
                watched.read = task.read
                return watched
        task.read = None
        return values

    def _withhold(self, task: Task) -> None:
        if secret := self._scope.keys.secret:
            self._log.withhold(as_declared(secret, task.writes))

    def done(self, task: Task) -> None:
        self._withhold(task)
        is_input = task.plan.name == START and task.index is None
        self._log.done(task.id, task.start, None if is_input else task.writes, task.hops)
        task.recorded = True

    def together(self) -> None:
        """A step of several tasks begins. Each then `starts`, and has `ended` however it went."""
        self._suspects = Suspects(self._log, self._scope.path)

    def starts(self, task: Task) -> None:
        if self._suspects and task.index is None:
            with self._suspects.lock:
                task.read = set()
                self._suspects.starts(task, self._scope.state)

    def ended(self, task: Task) -> None:
        """Stores a task's result while others of its step may still run."""
        scope, suspects = self._scope, self._suspects
        if suspects and task.index is None:
            with suspects.lock:
                suspects.ends(task, scope.state)
                keys, tasks = suspects.cleared()
                with self._log.lock:
                    self._log.scan(scope.path, scope.state, keys)
                    for cleared in tasks:
                        self.done(cleared)
        elif task.finished:
            self.done(task)
        self._log.flush(wait=False)

    def settle(self) -> None:
        """The scope comes to rest. All that it has done is stored already."""

    def left_for_parent(self, tasks: Sequence[Task]) -> None:
        """The parent's task holds the result of a `Command.PARENT`, so these are only noted."""
        for task in tasks:
            if not task.recorded:
                self._log.left(task.id, task.start)

    def step(self, kind: StepKind) -> None:
        with self._log.lock:
            self._add_step(kind)
        self._log.flush()

    def _add_step(self, kind: StepKind) -> None:
        scope = self._scope
        tasks, self._suspects = scope.last, None
        written: set[str] = set()
        tails: frozenset[str] = frozenset()
        read: set[str] | None = set() if scope.due and kind == "step" else None
        for task in tasks:
            if not task.recorded:
                self.done(task)
            written.update([key for key, _ in task.writes])
            read = None if read is None or task.read is None else read | task.read
            tails |= task.tails
        self._log.step(
            scope.path,
            scope.step,
            scope.state,
            [task.id for task in tasks],
            [task_id(scope.path, name, scope.step + 1, index) for name, index, _ in scope.due],
            kind,
            scope.scheduler.waiting,
            scope.scheduler.held,
            scope.run.offset or None if not scope.step and not scope.path else None,
            written if kind == "step" else None,
            read,
            self._grown(written) if kind == "step" else (),
            tails,
            commit=False,
        )

    def _grown(self, written: set[str]) -> Collection[str]:
        """The keys whose writes only added items to the end of a list."""
        scope = self._scope
        grown = written.intersection(scope.keys.reducers) if scope.step else set()
        for task in scope.last:
            for key, value in task.writes:
                if key in grown and not only_adds(scope.keys.reducers.get(key), value):
                    grown.remove(key)
        return grown

    def rest(self, tasks: Sequence[Task]) -> None:
        """At a pause in mid-step, stores changes in place but those of tasks that will rerun."""
        scope = self._scope
        keys = scope.state.keys() - (self._suspects.in_doubt()[0] if self._suspects else ())
        # A `Send`'s payload may hold parts of the state, and nothing tells which.
        sent = any(task.finished and task.index is not None for task in tasks)
        for task in tasks:
            if not task.finished and task.read is not None:
                keys -= task.read | task.tails | {key for key, _ in task.writes}
            elif not task.finished and not sent:
                keys = set()
        self._log.scan(scope.path, scope.state, keys)

    def paused(self) -> None:
        """Stores a pause between steps, which the next resume then goes past."""
        scope = self._scope
        self._log.scan(scope.path, scope.state, scope.state)
        self._log.note("", PAUSE_NOTE, [scope.path, scope.step])
