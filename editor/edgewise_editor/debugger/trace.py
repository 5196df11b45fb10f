"""A run's log with the totals that the window draws, kept up to date as the run goes on."""

import time
from bisect import bisect_right
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from itertools import filterfalse
from operator import attrgetter

from edgewise.collector import collector_paused
from edgewise.graph.topology import END, START, Edge, Topology
from edgewise.trace.diff import in_declared_order
from edgewise.trace.log import News, RunLog
from edgewise.trace.records import Crossing, Note, RunInfo, Step, Task, prefix_of, task_id
from edgewise.trace.values import Value
from edgewise_editor.canvas.overlay import NodeRun, NodeStatus
from edgewise_editor.debugger.clock import GAP, Clock
from edgewise_editor.debugger.names import local_name

_EDGE = attrgetter("source", "target", "kind", "label")
_END = attrgetter("end")
_SUPERSEDED = attrgetter("superseded")


class _Totals:
    """How often each edge was crossed, and how often and how long each node ran."""

    def __init__(self) -> None:
        self.edges: Counter[tuple[str, str, str, str | None]] = Counter()
        self.nodes: dict[str, list[float]] = {}

    def add(self, crossings: Sequence[Crossing], tasks: Iterable[Task], sign: int = 1) -> None:
        counted = Counter(map(_EDGE, filterfalse(_SUPERSEDED, crossings)))
        self.edges = self.edges + counted if sign > 0 else self.edges - counted
        for task in tasks:
            total = self.nodes.get(task.node) or self.nodes.setdefault(task.node, [0, 0.0])
            total[0] += sign
            total[1] += sign * ((task.end or 0) - (task.start or 0))


class Trace:
    """`topology` is the graph as the run built it."""

    def __init__(self, log: RunLog, topology: Topology) -> None:
        self.log, self.topology = log, topology
        self.tokens = 0
        self._frames = {node.name for node in topology.expanded().nodes if node.subgraph}
        self._sends: dict[int, dict[int, int]] = {}
        self._recount()
        self._count_tokens(log.notes)

    @property
    def info(self) -> RunInfo:
        return self.log.info

    @property
    def growing(self) -> bool:
        """Whether more is to come, from the run or from the part of its log not yet read."""
        return self.info.status == "running" or not self.log.caught_up

    def refresh(self, rows: int | None = None) -> bool:
        """Read what was stored since the last look, and say whether anything was."""
        before, news = self.log.info, self.log.refresh(rows)
        if any(map(_SUPERSEDED, news.crossings)):
            self._recount()
        else:
            self._take(news)
        self._count_tokens(news.notes)
        return bool(news) or before != self.log.info

    def _recount(self) -> None:
        self._totals, self._replayed = _Totals(), _Totals()
        self._replayed_to = (0, 0)
        self._done: list[Task] = []
        self._done_ids: set[str] = set()
        self._in_order = True
        self._open: dict[str, Task] = {}
        self._periods: list[tuple[float, float]] = []
        self._sends.clear()
        with collector_paused():
            self._take(News(self.log.crossings, list(self.log.tasks.values())))

    def _take(self, news: News) -> None:
        done, counted = [], self._done_ids
        for task in news.tasks:
            if task.status != "done":
                self._open[task.id] = task
            elif task.id not in counted:
                counted.add(task.id)
                done.append(task)
        self._open = {id: t for id, t in self._open.items() if t.status not in ("done", "dropped")}
        self._done += done
        self._in_order = self._in_order and not done
        self._totals.add(news.crossings, done)
        low = high = 0.0
        for task in done:
            if task.node in self._frames or task.node == START:
                continue
            start, end = task.start or 0, task.end or 0
            if not low <= start <= high + GAP:
                self._periods += [(low, high)] if high else []
                low, high = start, end
            elif end > high:
                high = end
            if task.failures or task.questions:
                self._periods += _earlier_attempts(task)
        self._periods += [(low, high)] if high else []
        self.clock = self._make_clock()

    def _make_clock(self) -> Clock:
        periods = list(self._periods)
        for task in self._open.values():
            if task.start and task.node not in self._frames:
                periods += [*_earlier_attempts(task), (task.start, self.end_of(task))]
        return Clock(periods)

    def _count_tokens(self, notes: Iterable[Note]) -> None:
        for note in notes:
            data = note.data.json() if note.kind == "model" else None
            if isinstance(data, dict) and isinstance(data.get("tokens"), int):
                self.tokens += data["tokens"]

    def state(self, step: Step | None = None) -> dict[str, Value]:
        """The state after a step, or the last one, in the order in which its keys are declared."""
        return in_declared_order(self.topology, self.log.state(step))

    def input_of(self, task: Task) -> dict[str, Value]:
        return in_declared_order(self.topology, self.log.input_of(task))

    def end_of(self, task: Task) -> float:
        """When a task's last attempt ended, or else how far it has come."""
        if task.end is not None:
            return task.end
        if self.info.status == "running":
            return time.time()
        return max(task.start or 0, self.info.ended or 0)

    def unfinished(self, status: str) -> list[Task]:
        """The tasks of a status, without the subgraphs that they are in."""
        tasks = [task for task in self._open.values() if task.status == status]
        return [task for task in tasks if task.node not in self._frames] or tasks

    def totals(
        self, position: int | None = None, held: Collection[str] = ()
    ) -> tuple[dict[Edge, int], dict[str, NodeRun]]:
        """Crossings by edge and work by node: now, or just after the crossing at `position`."""
        totals = self._totals if position is None else self._replay(position)
        edges = {Edge(*key): count for key, count in totals.edges.items()}  # type: ignore[arg-type]
        nodes = {
            name: NodeRun(int(count), None if local_name(name) == START else max(seconds, 0))
            for name, (count, seconds) in totals.nodes.items()
            if count
        }
        nodes |= {edge.target: NodeRun(1) for edge in edges if local_name(edge.target) == END}

        def mark(node: str, status: NodeStatus, error: str = "", detail: str = "") -> None:
            so_far = nodes.get(node, NodeRun())
            nodes[node] = NodeRun(so_far.count, so_far.seconds, status, error, detail)

        if position is not None:
            crossing = self.log.crossings[position]
            if not crossing.superseded and local_name(crossing.target) != END:
                mark(crossing.target, "paused")
            return edges, nodes
        for task in sorted(self._open.values(), key=lambda task: task.status == "failed"):
            if error := task.error:
                mark(task.node, "failed", f"{error.type}: {error.message}", error.traceback)
            elif task.status == "paused":
                mark(task.node, "waiting")
            elif task.node in held or not self.growing:
                mark(task.node, "paused")
            elif task.status == "running":
                mark(task.node, "running")
        return edges, nodes

    def _replay(self, position: int) -> _Totals:
        """Moves from where the last replay stood, so that dragging costs only what it passes."""
        if not self._in_order:
            self._done.sort(key=_END)
            self._replayed, self._replayed_to, self._in_order = _Totals(), (0, 0), True
        crossings = self.log.crossings
        wanted = position + 1, bisect_right(self._done, crossings[position].time, key=_END)
        (edges_now, tasks_now), (edges, tasks) = self._replayed_to, wanted
        self._replayed.add(crossings[edges_now:edges], self._done[tasks_now:tasks])
        self._replayed.add(crossings[edges:edges_now], self._done[tasks:tasks_now], -1)
        self._replayed_to = wanted
        return self._replayed

    def target_of(self, crossing: Crossing) -> Task | None:
        """The task that a crossing led to, once there is one."""
        log, path = self.log, crossing.path
        name = crossing.target.removeprefix(prefix_of(path))
        last, step = log.last_step(path), log.step_of(crossing)
        if crossing.superseded or name == END or not (last and step):
            return None
        if crossing.kind == "send":
            if step.index not in self._sends:
                crossed = (c for done in step.tasks for c in log.tasks[done].crossings)
                sends = (id(c) for c in crossed if c.kind == "send")
                self._sends[step.index] = {key: index for index, key in enumerate(sends)}
            index = self._sends[step.index].get(id(crossing))
            return log.tasks.get(task_id(path, name, crossing.step + 1, index))
        # A join, or a deferred node, runs some steps later.
        later = (task_id(path, name, n) for n in range(crossing.step + 1, last.number + 2))
        return next(filter(None, map(log.tasks.get, later)), None)


def _earlier_attempts(task: Task) -> list[tuple[float, float]]:
    asked = [(question.start, question.time) for question in task.questions]
    return asked + [(failure.start, failure.end) for failure in task.failures]
