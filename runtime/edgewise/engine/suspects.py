"""Whose change in place is whose, among the tasks of one step.

A change may be stored only once every task that could have made it has finished, or a task that
starts again would make it twice. Until then, the results of the other suspects wait with it.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from edgewise.engine.sent import Sent
from edgewise.graph.parts import Path
from edgewise.graph.state import State
from edgewise.trace.patches import Tracked
from edgewise.trace.shadow import capture

if TYPE_CHECKING:
    from edgewise.engine.task import Task
    from edgewise.trace.writer import RunWriter


class Suspects:
    """Looks at what a task can reach whenever it starts or ends. Its user holds the log's lock.

    A change is in a region: a key of the state, or a part of one that `Send`s hand out.
    """

    def __init__(
        self, log: RunWriter, path: str, state: State, sent: Mapping[Any, Sequence[Sent]]
    ) -> None:
        self._log = log
        self._path = path
        self._state = state
        self._sent = sent
        self._parts = {one.path: one.part for parts in sent.values() for one in parts}
        # Each key that has changed, and each part, as it was at the last look.
        self._seen: dict[Any, Tracked] = {
            path: Tracked(part, capture(part)) for path, part in self._parts.items()
        }
        self._nodes: list[Task] = []
        # For each running `Send`, how many changes its parts had had when it started.
        self._sends: dict[Task, int] = {}
        self._counts = Counter[Path]()
        self._suspects: dict[Path, set[Task]] = {}
        self._regions: dict[Task, set[Path]] = {}
        self._unclaimed: set[Path] = set()

    def follows(self, task: Task) -> bool:
        return task.index is None or task.index in self._sent

    def starts(self, task: Task) -> None:
        self.look(task)
        if task.index is None:
            self._nodes.append(task)
        else:
            self._sends[task] = self._count(task)

    def ends(self, task: Task) -> tuple[set[Path], list[Task]]:
        """The changed regions and finished tasks that can be stored now. Each is given once."""
        self.look(task)
        freed = {*self._regions.get(task, ()), *self._unclaimed}
        self._unclaimed = set()
        if task.index is None:
            self._nodes.remove(task)
        elif self._sends.pop(task) == self._count(task):
            for region in self._regions.pop(task, ()):
                self._suspects[region].discard(task)
        stored: set[Path] = set()
        done = [task] if task.finished and task not in self._regions else []
        while freed:
            regions, tasks = self._bound([freed.pop()])
            freed -= regions
            if running := self._handed_any(regions):
                # They may be changing these regions at this moment.
                self._blame(regions, running)
            elif all(map(self._is_over, tasks)):
                stored |= regions
                done += tasks
                self._forget(regions, tasks)
        return stored, done

    def look(self, task: Task) -> None:
        state, changed = self._state, self._log.changed
        sent = self._sent.get(task.index, ())
        paths = changed(self._path, self._parts, {one.path for one in sent}, self._seen)
        self._counts.update(paths)
        reach = {node: reach_of(node, state) for node in self._nodes}
        if keys := changed(self._path, state, set().union(*reach.values()), self._seen):
            # The same object may be held under other keys too.
            keys |= changed(self._path, state, state.keys() - keys, self._seen)
        regions = {(key,) for key in keys} | {one.region for one in sent if one.path in paths}
        if regions:
            keys = {region[0] for region in regions}
            nodes = [node for node in reach if not keys.isdisjoint(reach[node])]
            self._blame(regions, nodes + self._handed_any(regions))

    def in_doubt(self) -> set[str | int]:
        """The keys with a change that has not been given out to be stored."""
        return {region[0] for region in self._suspects}

    def is_tangled(self, task: Task) -> bool:
        """Whether what it can reach holds a change that another task may make again."""
        regions = self._handed(task) or {(key,) for key in reach_of(task, self._state)}
        return bool(self._bound(regions & self._suspects.keys())[1] - {task})

    def _handed(self, task: Task) -> set[Path]:
        return {one.region for one in self._sent.get(task.index, ())}

    def _handed_any(self, regions: set[Path]) -> list[Task]:
        return [send for send in self._sends if not regions.isdisjoint(self._handed(send))]

    def _count(self, task: Task) -> int:
        return sum(self._counts[one.path] for one in self._sent[task.index])

    def _is_over(self, task: Task) -> bool:
        return task.finished and task not in self._sends and task not in self._nodes

    def _blame(self, regions: set[Path], tasks: Sequence[Task]) -> None:
        for region in regions:
            self._suspects.setdefault(region, set()).update(tasks)
        for task in tasks:
            self._regions.setdefault(task, set()).update(regions)
        if not tasks:
            self._unclaimed |= regions

    def _bound(self, start: Iterable[Path]) -> tuple[set[Path], set[Task]]:
        """The regions and tasks that can only be stored together with these."""
        regions: set[Path] = set()
        tasks: set[Task] = set()
        new = set(start)
        while new:
            regions |= new
            more = {task for region in new for task in self._suspects[region]} - tasks
            tasks |= more
            new = {region for task in more for region in self._regions[task]} - regions
        return regions, tasks

    def _forget(self, regions: Iterable[Path], tasks: Iterable[Task]) -> None:
        for region in regions:
            del self._suspects[region]
        for task in tasks:
            del self._regions[task]


def reach_of(task: Task, state: State) -> Collection[str]:
    """The keys that a task may have changed in place so far."""
    if task.inner is not None:
        return {key for inner in task.inner for key in reach_of(inner, state)}
    read = task.read
    return state.keys() if read is None else state.keys() & (read | task.tails)
