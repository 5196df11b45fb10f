"""What a run log holds. Times are seconds since the epoch.

Records that a long run has by the hundred thousand are not frozen: freezing triples the cost of
making one, and a live log brings its tasks up to date in place.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from edgewise.graph.topology import SEPARATOR, Edge, EdgeKind

if TYPE_CHECKING:
    from edgewise.trace.values import Value

RunStatus = Literal["running", "paused", "done", "failed", "stopped", "crashed"]
TaskStatus = Literal["pending", "running", "paused", "done", "failed", "dropped"]
StepKind = Literal["step", "edit", "update"]

# The kind of note that names the worker of each attempt of a task.
WORKER_NOTE = "worker"


def task_id(path: str, node: str, step: int, index: int | str | None = None) -> str:
    """`draft:2`, `work:3:0` for a `Send`, `review:4|approve:1` inside a subgraph.

    The id of the task that runs a subgraph is the path of everything inside that subgraph.
    """
    local = f"{node}:{step}" if index is None else f"{node}:{step}:{index}"
    return f"{path}|{local}" if path else local


def question_id(run: str, task: str, place: int) -> str:
    """The same each time that a task comes to the same question, and unlike any other."""
    from hashlib import sha256

    return sha256(ascii((run, task, place)).encode()).hexdigest()[:32]


def prefix_of(path: str) -> str:
    """What leads the node ids at a path: `review::` for `review:4`, nothing at the root."""
    return "".join(part.partition(":")[0] + SEPARATOR for part in path.split("|") if part)


def owner_of(path: str) -> str:
    """The task in which the graph at `path` runs. A node's later calls of graphs add `:call2`."""
    task, _, last = path.rpartition(":")
    return task if last.startswith("call") else path


class Hop(NamedTuple):
    """An edge that a task takes, in the names of its own graph. A run makes it a `Crossing`."""

    source: str
    target: str
    kind: EdgeKind = "direct"
    label: str | None = None
    router: str | None = None
    untaken: tuple[str, ...] = ()
    payload: Any = None


def rerouting(old: Sequence[Hop], new: Sequence[Hop]) -> list[Hop | int]:
    """The new hops, with its place in `old` for each that was taken before."""
    unused = list(range(len(old)))
    marked: list[Hop | int] = []
    for hop in new:
        place = next((p for p in unused if old[p][:5] == hop[:5] and old[p][6:] == hop[6:]), None)
        if place is not None:
            unused.remove(place)
        marked.append(hop if place is None else place)
    return marked


class Waiting(NamedTuple):
    """A join that some of its sources have reached."""

    target: str
    arrived: tuple[str, ...]
    awaited: tuple[str, ...]


@dataclass(slots=True)
class Crossing:
    """One transition. `payload` is a `Send`'s: live in a stream, a `Value` in a log."""

    step: int
    source: str
    target: str
    kind: EdgeKind
    label: str | None
    path: str
    task: str
    time: float
    router: str | None = None
    untaken: Sequence[str] = ()
    payload: Any = None
    superseded: bool = False

    @property
    def edge(self) -> Edge:
        return Edge(self.source, self.target, self.kind, self.label)


@dataclass(frozen=True, slots=True)
class Failure:
    """An attempt that raised."""

    type: str
    message: str
    traceback: str
    start: float
    end: float


@dataclass(slots=True)
class Question:
    """A call of `interrupt()`. It is open until it has an answer. Its attempt began at `start`."""

    id: str
    task: str
    node: str
    value: Value
    schema: Value | None
    start: float
    time: float
    answer: Value | None = None


@dataclass(slots=True)
class Note:
    """Something said during a task, or by the run itself if `task` is empty."""

    task: str
    kind: str
    time: float
    data: Value


@dataclass(slots=True)
class Task:
    """One run of one node. START is a task too, and its update is the input.

    One that `left` has no stored result: it gave a `Command.PARENT`, which the parent's task
    holds, or its run stored values only at its exit.
    """

    id: str
    node: str
    path: str
    step: int
    status: TaskStatus = "pending"
    start: float | None = None
    end: float | None = None
    update: Sequence[tuple[str, Value]] = ()
    crossings: Sequence[Crossing] = ()
    failures: Sequence[Failure] = ()
    questions: Sequence[Question] = ()
    notes: Sequence[Note] = ()
    payload: Value | None = None
    left: bool = False

    @property
    def attempts(self) -> int:
        return len(self.failures) + (self.status in ("running", "paused", "done"))

    @property
    def worker(self) -> str | None:
        """The worker of its latest attempt, in a run on Temporal."""
        names = (note.data.load() for note in reversed(self.notes) if note.kind == WORKER_NOTE)
        return next(names, None)

    @property
    def error(self) -> Failure | None:
        return self.failures[-1] if self.status == "failed" else None


@dataclass(slots=True)
class Step:
    """The moment after a step's writes were applied, in the graph at `path`.

    `index` is its place in the log. `tasks` ran in it, in the order of their writes; `next` are
    due. An `edit` repeats the number of the step that it follows.
    """

    index: int
    run: str
    path: str
    number: int
    kind: StepKind
    time: float
    tasks: Sequence[str]
    next: Sequence[str]
    changed: Sequence[str]
    waiting: Sequence[Waiting] = ()
    deferred: Sequence[str] = ()
    extra: Value | None = None

    @property
    def checkpoint_id(self) -> str:
        return f"{self.run}:{self.index + 1}"


@dataclass(frozen=True, slots=True)
class Change:
    """How a key differs between two states. A side on which it is absent is `None`."""

    key: str
    before: Value | None
    after: Value | None


@dataclass(frozen=True, slots=True)
class RunInfo:
    """A run as it is listed. It starts from the first `parent_steps` steps of run `parent`.

    A fork also inherits their trace; new input on a thread inherits only the state.
    """

    number: int
    id: str
    thread: str
    module: str
    graph: str
    engine: str
    status: RunStatus
    started: float
    ended: float | None
    summary: str
    error: str | None
    parent: int | None
    parent_steps: int
    fork: bool
