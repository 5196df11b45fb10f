"""Folds the records of a log into crossings, tasks, steps and versions of the state."""

from collections import defaultdict
from collections.abc import Callable
from sys import intern
from typing import Any, cast

from edgewise.graph.topology import END, START, EdgeKind
from edgewise.trace.backend import Backend
from edgewise.trace.patches import SET
from edgewise.trace.records import (
    Crossing,
    Failure,
    Note,
    Question,
    RunInfo,
    Step,
    StepKind,
    Task,
    Waiting,
    prefix_of,
    task_id,
)
from edgewise.trace.values import Value
from edgewise.trace.versions import BEFORE_THE_INPUT, Versions

Slot = list[Any]


class Replay:
    """Each kind of record has a method, which takes the record's fields."""

    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._run = ""
        self._row = 0
        self._prefixes = {"": ""}
        self.versions: dict[str, Versions] = defaultdict(Versions)
        self.start_over()

    def start_over(self) -> None:
        """New input on a thread keeps the state and nothing else."""
        self.versions = defaultdict(Versions, {"": self.versions[""].carried_over()})
        self.input: list[tuple[str, Value]] = []
        self.crossings: list[Crossing] = []
        self.tasks: dict[str, Task] = {}
        self.steps: list[Step] = []
        self.steps_at: dict[str, list[Step]] = {}
        self.notes: list[Note] = []
        self.questions: dict[str, Question] = {}
        self.touched: dict[str, Task] = {}
        self.superseded: list[Crossing] = []
        # For each path, the tasks that no stored step may list.
        self._passed: dict[str, list[Task]] = {}

    def read(self, run: RunInfo, first: int, rows: list[list[Any]], steps: int | None) -> bool:
        """Reads rows, the first of which has the id `first`. False once it has so many `steps`."""
        methods: dict[str, Callable[..., None]] = {
            "input": self._input,
            "enter": self._enter,
            "start": self._start,
            "done": self._done,
            "pass": self._pass,
            "wrote": self._wrote,
            "left": self._left,
            "fail": self._fail,
            "ask": self._ask,
            "answer": self._answer,
            "reroute": self._reroute,
            "note": self._note,
            "patch": self._patch,
            "step": self._step,
        }
        self._run = run.id
        for self._row, records in enumerate(rows, first):
            for record in records:
                kind = record[0]
                if steps is not None and len(self.steps) >= steps and kind != "input":
                    return False
                if kind == "solo":
                    self._solo(record)
                else:
                    methods[kind](*record[1:])
        return True

    def _solo(self, record: list[Any]) -> None:
        """A `done` and its `step` in one. A long run is made of these, so it takes no detours."""
        _, path, node, number, start, took, target, kind, route = record[:9]
        lead, prefix = (path + "|", self._prefix(path)) if path else ("", "")
        tasks, steps, touched = self.tasks, self.steps, self.touched
        id = f"{lead}{node}:{number}"
        task = tasks.get(id) or self._task(id)
        if task.crossings:
            self._supersede(task, [])
        # The texts that the task holds already need no second copy.
        id, index = task.id, len(steps)
        touched[id] = task
        task.status, task.start, task.left = "done", start / 1e6, False
        task.end = end = (start + took) / 1e6
        label, router, untaken = route or (None, None, ())
        to, label = intern(prefix + target), label and intern(label)
        kind = cast(EdgeKind, intern(kind))
        crossing = Crossing(number, task.node, to, kind, label, path, id, end, router, (*untaken,))
        task.crossings = (crossing,)
        self.crossings.append(crossing)
        update: tuple[tuple[str, Value], ...] = ()
        changed: tuple[str, ...] = ()
        state, place = self.versions[path], 9
        while place < len(record):
            key, operation, begin, stop = record[place : place + 4]
            place += 4
            value = Value(self._backend, self._row, (SET, begin, stop))
            update += ((key, value),)
            versions = state[key]
            versions.written.append(index)
            if operation:
                if operation != SET:
                    slot = (operation, begin, stop)
                    value = Value(self._backend, self._row, slot, versions.values[-1])
                versions.add(index, value)
                changed += (key,)
        task.update = update
        due: tuple[str, ...] = ()
        if target != END:
            due = (next := f"{lead}{target}:{number + 1}",)
            if next in tasks:
                self._task(next).status = "pending"
            else:
                tasks[next] = touched[next] = Task(next, crossing.target, path, number + 1)
        step = Step(index, self._run, path, number, "step", end, (id,), due, changed)
        steps.append(step)
        (self.steps_at.get(path) or self.steps_at.setdefault(path, [])).append(step)

    def _value(self, slot: Slot) -> Value:
        return Value(self._backend, self._row, slot)

    def _prefix(self, path: str) -> str:
        if path not in self._prefixes:
            self._prefixes[path] = prefix_of(path)
        return self._prefixes[path]

    def _task(self, id: str) -> Task:
        task = self.tasks.get(id)
        if task is None:
            path, _, local = id.rpartition("|")
            fields = local.split(":")
            node = self._prefix(path) + fields[0] if path else fields[0]
            task = self.tasks[id] = Task(id, node, path, int(fields[1]))
        self.touched[id] = task
        return task

    def _patch(self, path: str, changes: dict[str, Slot | None], index: int | None = None) -> None:
        state = self.versions[path]
        index = len(self.steps) if index is None else index
        for key, slot in changes.items():
            versions = state[key]
            versions.add(
                index, Value(self._backend, self._row, slot, versions.values[-1]) if slot else None
            )

    def _input(self, changes: dict[str, Slot | None], writes: list[Any]) -> None:
        self._patch("", changes, BEFORE_THE_INPUT)
        self.input += [(key, self._value(slot)) for key, slot in writes]
        self._task(task_id("", START, 0))

    def _enter(self, path: str, inherited: list[str]) -> None:
        if path in self.versions:
            self._forget(path)
        outer = self.versions[path.rpartition("|")[0]]
        self.versions[path].inherit(outer, inherited, len(self.steps))

    def _forget(self, path: str) -> None:
        """A subgraph starts again from its top, so what its tasks did before no longer counts."""
        for task in self._passed.pop(path, ()):
            self._reset(self._task(task.id), "dropped")
        for step in self.steps_at.pop(path, ()):
            for id in (*step.tasks, *step.next):
                self._reset(self._task(id), "dropped")

    def _reset(self, task: Task, status: Any) -> None:
        for question in task.questions:
            self.questions.pop(question.id, None)
        self._supersede(task, [])
        task.status, task.update, task.questions = status, (), ()
        self._forget(task.id)

    def _supersede(self, task: Task, kept: list[Crossing]) -> None:
        ids = set(map(id, kept))
        for crossing in task.crossings:
            if id(crossing) not in ids:
                crossing.superseded = True
                self.superseded.append(crossing)
        task.crossings = kept

    def _start(self, id: str, time: int) -> None:
        task = self._task(id)
        task.status, task.start, task.end = "running", time / 1e6, None

    def _crossing(self, task: Task, time: float, hop: list[Any]) -> Crossing:
        path = task.path
        prefix = path and self._prefix(path)
        source, target, kind = prefix + hop[0], prefix + hop[1], hop[2]
        crossing = Crossing(task.step, source, target, kind, None, path, task.id, time)
        if len(hop) > 3:
            crossing.label, crossing.router, crossing.untaken = hop[3], hop[4], tuple(hop[5])
            if len(hop) > 6:
                crossing.payload = Value(self._backend, self._row, hop[6])
        self.crossings.append(crossing)
        return crossing

    def _done(self, id: str, start: int, took: int, update: Any, hops: list[Any]) -> None:
        task = self._task(id)
        if task.crossings:
            self._supersede(task, [])
        task.status, task.start, task.left = "done", start / 1e6, False
        task.end = end = (start + took) / 1e6
        if update is None and not task.path:
            task.update = self.input
        elif update:
            task.update = self._writes(task, update)
        task.crossings = crossings = []
        for hop in hops:
            crossings.append(self._crossing(task, end, hop))

    def _writes(self, task: Task, update: list[Any]) -> list[tuple[str, Value]]:
        writes = []
        for key, slot in update:
            base = None if slot[0] == SET else self.versions[task.path].latest(key)
            writes.append((key, Value(self._backend, self._row, slot, base)))
        return writes

    def _pass(self, id: str, start: int, end: int, hops: list[Any]) -> None:
        self._done(id, start, end - start, (), hops)
        task = self.tasks[id]
        task.left = True
        self._passed.setdefault(task.path, []).append(task)

    def _wrote(self, id: str, update: list[Any], payloads: list[Slot]) -> None:
        task = self._task(id)
        task.update, task.left = self._writes(task, update), False
        sends = (crossing for crossing in task.crossings if crossing.kind == "send")
        for crossing, payload in zip(sends, payloads, strict=True):
            crossing.payload = self._value(payload)

    def _left(self, id: str, start: int, end: int) -> None:
        task = self._task(id)
        task.status, task.left, task.start, task.end = "done", True, start / 1e6, end / 1e6

    def _fail(self, id: str, start: int, end: int, final: bool, *texts: str) -> None:
        task = self._task(id)
        self._supersede(task, [])
        task.status = "failed" if final else "running"
        task.start, task.end, task.update = start / 1e6, end / 1e6 if final else None, ()
        kind, message, traceback = texts
        task.failures = [*task.failures, Failure(kind, message, traceback, start / 1e6, end / 1e6)]

    def _ask(self, id: str, start: int, end: int, key: str, value: Slot, schema: Any) -> None:
        task = self._task(id)
        task.status, task.start, task.end = "paused", start / 1e6, end / 1e6
        for earlier in task.questions:
            if earlier.answer is None:
                del self.questions[earlier.id]
        form = schema and self._value(schema)
        question = self.questions[key] = Question(
            key, id, task.node, self._value(value), form, task.start, task.end
        )
        task.questions = [*(q for q in task.questions if q.answer and q.id != key), question]
        outer = task.path
        while outer:
            if outer in self.tasks:
                self._task(outer).status = "paused"
            outer = outer.rpartition("|")[0]

    def _answer(self, id: str, key: str, value: Slot) -> None:
        self._task(id)
        self.questions[key].answer = self._value(value)

    def _reroute(self, id: str, time: int, hops: list[Any]) -> None:
        task = self._task(id)
        old = task.crossings
        kept = [old[h] if type(h) is int else self._crossing(task, time / 1e6, h) for h in hops]
        self._supersede(task, kept)

    def _note(self, id: str, time: int, kind: str, data: Slot) -> None:
        note = Note(id, kind, time / 1e6, self._value(data))
        self.notes.append(note)
        if id:
            task = self._task(id)
            if not isinstance(task.notes, list):
                task.notes = []
            task.notes.append(note)

    def _step(
        self,
        path: str,
        number: int,
        time: int,
        tasks: list[str],
        due: list[str],
        changes: dict[str, Slot | None],
        kind: StepKind = "step",
        waiting: Any = (),
        deferred: Any = (),
        extra: Slot | None = None,
    ) -> None:
        index = len(self.steps)
        if changes:
            self._patch(path, changes, index)
        step = Step(index, self._run, path, number, kind, time / 1e6, tasks, due, (*changes,))
        if waiting or deferred or extra:
            named = self._prefix(path).__add__
            step.waiting = [
                Waiting(named(target), tuple(map(named, arrived)), tuple(map(named, awaited)))
                for target, arrived, awaited in waiting
            ]
            step.deferred = tuple(map(named, deferred))
            step.extra = self._value(extra) if extra else None
        earlier = self.steps_at.get(path) or self.steps_at.setdefault(path, [])
        if kind != "step" and earlier:
            for id in set(earlier[-1].next).difference(tasks, due):
                self._reset(self._task(id), "dropped")
        self.steps.append(step)
        earlier.append(step)
        self._schedule(step)
        state = self.versions[path]
        # What changed beside several tasks, with no write, is put down to none of them.
        for key in changes if kind == "edit" or len(tasks) == 1 else ():
            state[key].written.append(index)
        for id in () if kind == "edit" else tasks:
            for key, _ in self.tasks[id].update:
                state[key].written.append(index)

    def _schedule(self, step: Step) -> None:
        payloads, prefix = None, self._prefix(step.path)
        for id in step.next:
            fields = id.rpartition("|")[2].split(":")
            task = self.tasks.get(id)
            if task is None:
                node = prefix + fields[0]
                task = self.tasks[id] = Task(id, node, step.path, int(fields[1]))
            elif task.status == "dropped":
                task.status = "pending"
            self.touched[id] = task
            if len(fields) < 3 or not fields[2].isdigit():
                continue
            if payloads is None:
                crossed = (c for done in step.tasks for c in self.tasks[done].crossings)
                payloads = dict(enumerate(c.payload for c in crossed if c.kind == "send"))
            payload = payloads.get(int(fields[2]))
            if task.payload is not None and task.payload is not payload:
                self._reset(task, "pending")
            task.payload = payload
