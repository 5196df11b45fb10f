"""Stores what happens in one scope, and works out which keys may have changed in place."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING

from edgewise.engine.sent import SENT_NOTE, Handouts
from edgewise.engine.suspects import Suspects, reach_of
from edgewise.graph.functions import Function
from edgewise.graph.parts import Path
from edgewise.graph.schema import Schema
from edgewise.graph.secret_keys import as_declared
from edgewise.graph.state import State, Writes, only_adds
from edgewise.graph.topology import START
from edgewise.graph.uses import uses_of
from edgewise.trace.records import StepKind, task_id
from edgewise.trace.watch import WatchedState, worth_watching

if TYPE_CHECKING:
    from edgewise.engine.borrowed import Borrowed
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
        self._handouts: Handouts | None = None
        self.borrowed: Borrowed | None = None

    @property
    def handouts(self) -> Handouts:
        """What the `Send`s that are due share with the state."""
        self._handouts = self._handouts or Handouts(self._scope.state, self._scope.due)
        return self._handouts

    def lends(self, task: Task) -> None:
        """A node's subgraph starts. Beside other tasks, it reaches only what its own tasks read."""
        caller = self._scope.caller
        beside = self._suspects or (caller and caller.inner is not None)
        task.inner = [] if beside and task.index is None and not task.attempts else None

    def watched(
        self, values: State, schema: Schema, task: Task, function: Function | None
    ) -> State:
        """The values to hand to a task's function. Notes in `task.read` what that may reach."""
        caller = self._scope.caller
        beside = caller.inner if caller else None
        if beside is not None:
            beside.append(task)
        if task.read is None:
            task.inner = None
            return values
        # Among parallel tasks, what each has read also tells whose change in place is whose.
        if function and (beside or len(self._scope.due) > 1 or worth_watching(values)):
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

    def withhold(self, writes: Writes) -> None:
        """Keeps what is written to keys that are declared secret out of the store."""
        if secret := self._scope.keys.secret:
            self._log.withhold(as_declared(secret, writes))

    def done(self, task: Task) -> None:
        self.withhold(task.writes)
        is_input = task.plan.name == START and task.index is None
        self._log.done(task.id, task.start, None if is_input else task.writes, task.hops)
        task.recorded = True

    def together(self) -> None:
        """A step of several tasks begins. Each then `starts`, and has `ended` however it went."""
        scope = self._scope
        self._suspects = Suspects(self._log, scope.path, scope.state, self.handouts.parts)

    def starts(self, task: Task) -> None:
        if self._suspects and self._suspects.follows(task):
            with self._log.lock:
                task.read = set()
                self._suspects.starts(task)

    def ended(self, task: Task) -> None:
        """Stores a task's result while others of its step may still run."""
        if self._suspects and self._suspects.follows(task):
            with self._log.lock:
                regions, tasks = self._suspects.ends(task)
                self._scan(regions)
                for cleared in tasks:
                    self.done(cleared)
        elif task.finished:
            self.done(task)
        self._log.flush(wait=False)

    def is_tangled(self, task: Task) -> bool:
        if not (self._suspects and self._suspects.follows(task)):
            return False
        self._suspects.look(task)
        return self._suspects.is_tangled(task)

    def _scan(self, regions: Collection[Path], exact: bool = False) -> None:
        with self._log.lock:
            changed = self._log.scan(self._scope.path, self._scope.state, regions, exact)
            if changed and self.borrowed:
                self.borrowed.stored(changed)
            if changed and self._handouts and self._handouts.have_moved(self._scope.state, regions):
                self._note_handouts()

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
        tasks, self._suspects, self._handouts = scope.last, None, None
        written: set[str] = set()
        tails: frozenset[str] = frozenset()
        read: set[str] | None = set() if scope.due and kind == "step" else None
        for task in tasks:
            if not task.recorded:
                self.done(task)
            written.update([key for key, _ in task.writes])
            read = None if read is None or task.read is None else read | task.read
            tails |= task.tails
        in_place = self._log.step(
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
        if self.borrowed:
            self.borrowed.stored(in_place)
        if scope.due and scope.due[-1][1] is not None:
            self._note_handouts()

    def _note_handouts(self) -> None:
        self._log.mark(SENT_NOTE + self._scope.path, [self._scope.step, self.handouts.noted()])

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
        keys = scope.state.keys() - (self._suspects.in_doubt() if self._suspects else ())
        reached: set[str] = set()
        for task in tasks:
            if not task.finished and not (self._suspects and task.index is not None):
                reached |= {*reach_of(task, scope.state), *(key for key, _ in task.writes)}
        # A change that leaves a value equal may be that of any earlier step, and so is kept.
        changed = self._log.changed(scope.path, scope.state, keys & reached, {})
        self._scan([*zip(keys - changed)], exact=True)

    def paused(self) -> None:
        """Stores a pause between steps, which the next resume then goes past."""
        scope = self._scope
        self._scan([*zip(scope.state)], exact=True)
        self._log.note("", PAUSE_NOTE, [scope.path, scope.step])
