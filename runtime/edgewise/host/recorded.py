"""What a stored run says about how it was launched and what its nodes read and returned."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from edgewise.errors import ResumeError
from edgewise.host.protocol import Question
from edgewise.trace.diff import place_of
from edgewise.trace.log import RunLog
from edgewise.trace.records import Task, owner_of, prefix_of
from edgewise.trace.values import Value

LAUNCH = "launch"

Goto = list[str | tuple[str, Any]]


@dataclass(frozen=True, slots=True)
class Launch:
    """What a resume must do again. `module` is relative to the project, which may have moved."""

    module: str
    python: str | None = None
    context: dict[str, Any] | None = None
    config: dict[str, Any] = field(default_factory=dict)
    temporal: str | None = None


def launch_of(log: RunLog, read: Callable[[Value], Any] = Value.restore) -> Launch:
    notes = [note for note in log.notes if note.kind == LAUNCH and not note.task]
    return Launch(**read(notes[-1].data)) if notes else Launch(log.info.module)


def open_questions(log: RunLog) -> tuple[Question, ...]:
    """In the order of their tasks, whichever of them asked first."""
    return tuple(
        Question(asked.id, asked.node, asked.value.json(), asked.schema and asked.schema.json())
        for asked in sorted(log.questions(), key=lambda asked: place_of(asked.task))
    )


def node_under_way(log: RunLog) -> str | None:
    """The node that was running when a run was cut off, unless several were."""
    tasks = [task for task in log.tasks.values() if task.status in ("pending", "running")]
    callers = {owner_of(task.path) for task in tasks}
    nodes = {task.node for task in tasks if task.id not in callers}
    return nodes.pop() if len(nodes) == 1 else None


def find_task(log: RunLog, node: str, step: int | None = None, id: str | None = None) -> Task:
    """The task of that id, else the node's task at that step, else its last."""
    for task in reversed(log.tasks.values()):
        wanted = task.id == id if id else task.node == node and step in (None, task.step)
        if wanted and task.status != "dropped":
            return task
    when = "" if step is None else f" at step {step}"
    raise ResumeError(f"{node} did not run{when} in run {log.info.number}.")


def input_of(log: RunLog, task: Task) -> Any:
    if task.payload is not None:
        return task.payload.restore()
    return {key: value.restore() for key, value in log.input_of(task).items()}


def output_of(task: Task, read: Callable[[Value], Any] = Value.restore) -> tuple[Any, Goto]:
    """A task's update, as pairs if it wrote a key twice, and where its `Command` went."""
    pairs = [(key, read(value)) for key, value in task.update]
    goto: Goto = []
    for crossing in task.crossings:
        target = crossing.target.removeprefix(prefix_of(task.path))
        if crossing.kind == "goto":
            goto.append(target)
        elif crossing.kind == "send" and crossing.router is None:
            goto.append((target, read(crossing.payload)))
    return dict(pairs) if len(dict(pairs)) == len(pairs) else pairs, goto
