"""One run as its log tells it. Reading runs none of the user's code and loads no value."""

import json
from bisect import bisect_right
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from edgewise.collector import collector_paused
from edgewise.errors import StoreError
from edgewise.trace.backend import RUN_BITS, Backend
from edgewise.trace.records import (
    Change,
    Crossing,
    Note,
    Question,
    RunInfo,
    Step,
    Task,
    Waiting,
    owner_of,
)
from edgewise.trace.replay import Replay
from edgewise.trace.values import Value
from edgewise.trace.versions import BEFORE_THE_INPUT

# Parsed records are soon garbage, and a few at a time stay in the processor's cache.
ROWS_PARSED_AT_ONCE = 64


@dataclass(frozen=True, slots=True)
class News:
    """What is new or has changed in a log. It is false when nothing has."""

    crossings: Sequence[Crossing] = field(default_factory=list)
    tasks: Sequence[Task] = field(default_factory=list)
    steps: Sequence[Step] = field(default_factory=list)
    notes: Sequence[Note] = field(default_factory=list)

    def __bool__(self) -> bool:
        return bool(self.crossings or self.tasks or self.steps or self.notes)


class RunLog:
    """`lineage` is the run and those it builds on, oldest first, each with its steps to read."""

    def __init__(
        self,
        backend: Backend,
        lineage: Sequence[tuple[RunInfo, int | None]],
        current: Callable[[], RunInfo],
        rows: int | None = None,
    ) -> None:
        self._backend = backend
        self._current = current
        self._replay = replay = Replay(backend)
        self.info, self._limit = lineage[-1]
        self.rows_read = 0
        for info, steps in lineage:
            if not info.fork:
                replay.start_over()
            self._cursor = 0
            self._read(info, steps, rows if info is self.info else None)
        self.crossings: list[Crossing] = replay.crossings
        self.tasks: dict[str, Task] = replay.tasks
        self.steps: list[Step] = replay.steps
        self.notes: list[Note] = replay.notes
        self.input: Sequence[tuple[str, Value]] = replay.input

    def _read(self, info: RunInfo, steps: int | None, rows: int | None) -> None:
        with collector_paused():
            heads = self._backend.heads(info.number, self._cursor, rows)
            self.caught_up = rows is None or len(heads) < rows
            first = (info.number << RUN_BITS) + self._cursor + 1
            self._cursor += len(heads)
            self.rows_read += len(heads)
            try:
                for start in range(0, len(heads), ROWS_PARSED_AT_ONCE):
                    text = b"[%b]" % b",".join(heads[start : start + ROWS_PARSED_AT_ONCE])
                    if not self._replay.read(info, first + start, json.loads(text), steps):
                        break
            except (ValueError, TypeError, LookupError, AttributeError, RecursionError) as error:
                raise StoreError(f"The log of run {info.number} is damaged: {error!r}") from error

    def refresh(self, rows: int | None = None) -> News:
        """Reads what has been stored since the last look. After at most `rows`, see `caught_up`."""
        # The status first: a run that shows as ended then has all its records.
        self.info = self._current()
        return self.read_on(rows)

    def read_on(self, rows: int | None = None) -> News:
        """Like `refresh`, but leaves `info` as it is."""
        if self._limit is not None:
            return News()
        replay = self._replay
        crossings, steps, notes = len(self.crossings), len(self.steps), len(self.notes)
        replay.touched, replay.superseded = {}, []
        self._read(self.info, None, rows)
        fresh = self.crossings[crossings:]
        known = {id(crossing) for crossing in fresh} if replay.superseded else set()
        changed = [crossing for crossing in replay.superseded if id(crossing) not in known]
        tasks = list(replay.touched.values())
        return News(changed + fresh, tasks, self.steps[steps:], self.notes[notes:])

    def questions(self) -> list[Question]:
        """Those that wait for an answer."""
        return [
            question
            for question in self._replay.questions.values()
            if question.answer is None and self._is_due(question.task)
        ]

    def _is_due(self, task: str) -> bool:
        if self.tasks[task].status in ("done", "dropped"):
            return False
        path = self.tasks[task].path
        return not path or self._is_due(owner_of(path))

    def waiting(self) -> list[Waiting]:
        """The joins that only some of their sources have reached."""
        joins = (join for steps in self._replay.steps_at.values() for join in steps[-1].waiting)
        return [join for join in joins if join.awaited]

    def steps_at(self, path: str = "") -> Sequence[Step]:
        """The steps of the graph at `path`, since it last started."""
        return self._replay.steps_at.get(path, ())

    def last_step(self, path: str = "") -> Step | None:
        steps = self.steps_at(path)
        return steps[-1] if steps else None

    def step_of(self, item: Crossing | Task) -> Step | None:
        """The step that applied a task's writes, after any edits; none while it is unfinished."""
        steps = self.steps_at(item.path)
        place = bisect_right(steps, item.step, key=lambda step: step.number)
        if not place or steps[place - 1].number != item.step:
            return None
        if isinstance(item, Crossing) and item.superseded:
            while steps[place - 1].kind == "edit" and steps[place - 1].time >= item.time:
                place -= 1
        return steps[place - 1]

    def state(self, step: Step | None = None, path: str = "") -> dict[str, Value]:
        """The state after `step`, or else the latest state at `path`."""
        return self._state(step.path, step.index) if step else self._state(path, len(self.steps))

    def starting_state(self) -> dict[str, Value]:
        """The state before the input was written."""
        return self._state("", BEFORE_THE_INPUT)

    def _state(self, path: str, index: int) -> dict[str, Value]:
        versions = self._replay.versions.get(path)
        return versions.at(index) if versions else {}

    def input_of(self, task: Task) -> dict[str, Value]:
        """The state that a task read; nothing if the step before it was not stored."""
        steps = self.steps_at(task.path)
        place = bisect_right(steps, task.step - 1, key=lambda step: step.number)
        stored = place and steps[place - 1].number == task.step - 1
        return self.state(steps[place - 1]) if stored else {}

    def diff(self, step: Step) -> list[Change]:
        """What a step changed."""
        before, after = self._state(step.path, step.index - 1), self.state(step)
        keys = [key for key in before | after if before.get(key) is not after.get(key)]
        return [Change(key, before.get(key), after.get(key)) for key in keys]

    def writer_of(self, key: str, step: Step | None = None, path: str = "") -> Task | None:
        """The task that last wrote a key, up to `step`; none if it was last edited by hand."""
        versions = self._replay.versions.get(step.path if step else path)
        until = step.index if step else len(self.steps)
        index = versions.last_written(key, until) if versions else None
        if index is None or (found := self.steps[index]).kind == "edit":
            return None
        tasks = [self.tasks[id] for id in found.tasks]
        writers = [task for task in tasks if any(name == key for name, _ in task.update)]
        # A key that changed with no write was changed in place, or is a default.
        return writers[-1] if writers else tasks[0] if found.number else None
