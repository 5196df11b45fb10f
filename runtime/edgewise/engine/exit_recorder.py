"""`durability="exit"`: each edge is recorded, but a graph's values only when it comes to rest."""

from __future__ import annotations

from collections.abc import Sequence
from threading import Lock
from typing import TYPE_CHECKING, Any

from edgewise.engine.recorder import Recorder
from edgewise.graph.functions import Function
from edgewise.graph.schema import Schema
from edgewise.graph.state import State
from edgewise.trace.records import StepKind, task_id

if TYPE_CHECKING:
    from edgewise.engine.scope import Scope
    from edgewise.engine.task import Task
    from edgewise.trace.writer import RunWriter


class ExitRecorder(Recorder):
    def __init__(self, scope: Scope, log: RunWriter) -> None:
        super().__init__(scope, log)
        # Where the scope stood after its last step, unless that is stored.
        self._unstored: tuple[Any, ...] | None = None
        self._early: list[Task] = []
        # Subgraph nodes that have ended in this step. Their states matter only if it does not end.
        self._inside: list[ExitRecorder] = []
        self._storing = Lock()

    def watched(
        self, values: State, schema: Schema, task: Task, function: Function | None
    ) -> State:
        return values

    def together(self) -> None:
        """Changes in place are not followed from task to task."""

    def _note_handouts(self) -> None:
        """A paused task's changes are kept, so its payload must not reach the state again."""

    def ended(self, task: Task) -> None:
        self._early.append(task)

    def step(self, kind: StepKind) -> None:
        scope = self._scope
        if kind != "step" or not (scope.step or scope.path):
            return super().step(kind)
        for task in scope.last:
            if not task.recorded:
                self.withhold(task.writes)
                self._log.passed(task.id, task.start, task.hops)
        self._early.clear()
        self._inside.clear()
        scheduled = (scope.scheduler.waiting, scope.scheduler.held)
        self._unstored = (scope.step, scope.state, scope.last, scope.due, scheduled, scope.undo)

    def settle(self) -> None:
        scope = self._scope
        outer = scope.caller and scope.caller.scope.recorder
        if not scope.due and scope.journal is not None and isinstance(outer, ExitRecorder):
            outer._inside.append(self)
            return
        self._catch_up()
        for inner in self._inside:
            inner._catch_up()
        early, self._early = [task for task in self._early if task.finished], []
        if early:
            with self._log.lock:
                self._scan([*zip(scope.state)])
                for task in early:
                    self.done(task)

    def _catch_up(self) -> None:
        """Stores the last step. That of an unfinished subgraph builds on its parent's."""
        scope = self._scope
        outer = scope.caller and scope.caller.scope.recorder
        if scope.due and isinstance(outer, ExitRecorder):
            outer._catch_up()
        with self._storing:
            unstored, self._unstored = self._unstored, None
            if unstored:
                self._store_step(*unstored)

    def _store_step(
        self, step: int, state: State, last: Sequence[Task], due: Any, scheduled: Any, undo: Any
    ) -> None:
        scope, log = self._scope, self._log
        for task in last:
            if not task.recorded:
                log.wrote(task.id, task.writes, task.hops)
        # A resume would otherwise read these from the steps before.
        journal = (scope.journal or {}).items()
        skipped = {
            "waiting": [[join.target, [*join.arrived], [*join.awaited]] for join in undo[0]],
            "deferred": [*undo[1]],
            "journal": {key: all if key in scope.keys.reducers else None for key, all in journal},
        }
        next = [task_id(scope.path, name, step + 1, index) for name, index, _ in due]
        ids = [task.id for task in last]
        waiting, held = scheduled
        log.step(scope.path, step, state, ids, next, "step", waiting, held, skipped, commit=False)
        # A subgraph's last step can wait for the commit of the root's.
        if not scope.path:
            log.flush()

    def left_for_parent(self, tasks: Sequence[Task]) -> None:
        self.settle()
        super().left_for_parent(tasks)

    def rest(self, tasks: Sequence[Task]) -> None:
        self.settle()

    def paused(self) -> None:
        self.settle()
        super().paused()
