"""Whose change in place is whose, among the nodes of one step.

A change may be stored only once every task that could have made it has finished, or a task that
starts again would make it twice. Until then, the results of the other suspects wait with it.
"""

from __future__ import annotations

from collections.abc import Collection
from threading import Lock
from typing import TYPE_CHECKING

from edgewise.graph.state import State

if TYPE_CHECKING:
    from edgewise.engine.task import Task
    from edgewise.trace.patches import Tracked
    from edgewise.trace.writer import RunWriter


class Suspects:
    """Looks at the state whenever a task starts or ends. Its user holds `lock`."""

    def __init__(self, log: RunWriter, path: str) -> None:
        self.lock = Lock()
        self._log = log
        self._path = path
        self._running: list[Task] = []
        self._ended: list[Task] = []
        self._seen: dict[str, Tracked] = {}
        # The keys that changed between two looks, and the tasks that could reach them then.
        self._changes: list[tuple[set[str], set[Task]]] = []

    def starts(self, task: Task, state: State) -> None:
        self._look(state)
        self._running.append(task)

    def ends(self, task: Task, state: State) -> None:
        self._look(state)
        self._running.remove(task)
        self._ended.append(task)

    def _look(self, state: State) -> None:
        reach = {task: _reach(task, state) for task in self._running}
        if keys := self._log.changed(self._path, state, set().union(*reach.values()), self._seen):
            # The same object may be held under other keys too.
            keys |= self._log.changed(self._path, state, state.keys() - keys, self._seen)
            suspects = {task for task in reach if not keys.isdisjoint(reach[task])}
            self._changes.append((keys, suspects))

    def cleared(self) -> tuple[set[str], list[Task]]:
        """The changed keys and the finished tasks that can be stored now. Each is given once."""
        keys, tasks = self.in_doubt()
        free = {key for changed, _ in self._changes for key in changed} - keys
        self._changes = [change for change in self._changes if change[0] <= keys]
        done = [task for task in self._ended if task.finished and task not in tasks]
        self._ended = [task for task in self._ended if task not in done]
        return free, done

    def in_doubt(self) -> tuple[set[str], set[Task]]:
        """The keys and tasks that are bound up with a task which may start again."""
        tasks = {t for _, some in self._changes for t in some if not t.finished}
        keys: set[str] = set()
        for _ in self._changes:
            for changed, suspects in self._changes:
                if changed & keys or suspects & tasks:
                    keys |= changed
                    tasks |= suspects
        return keys, tasks


def _reach(task: Task, state: State) -> Collection[str]:
    read = task.read
    return state.keys() if read is None else state.keys() & (read | task.tails)
