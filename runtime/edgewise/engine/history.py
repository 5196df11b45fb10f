"""A thread's states, as `get_state` and `get_state_history` give them."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from operator import attrgetter
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, NamedTuple

from edgewise.engine.opening import Place, steps_before
from edgewise.engine.outputs import shown
from edgewise.engine.restore import index_of, local_name
from edgewise.graph.commands import Interrupt
from edgewise.graph.routes import Plan
from edgewise.graph.state import Rejected
from edgewise.graph.topology import START
from edgewise.trace.records import Step, Task, owner_of, task_id

if TYPE_CHECKING:
    from edgewise.trace.log import RunLog


class TaskSnapshot(NamedTuple):
    """A task of the next step. `state` is a subgraph's snapshot, or the config that finds it."""

    id: str
    name: str
    error: str | None
    interrupts: tuple[Interrupt, ...]
    state: Any
    result: Any


class StateSnapshot(NamedTuple):
    """A thread between two steps. Pass `config` to `invoke` to fork from here."""

    values: dict[str, Any]
    next: tuple[str, ...]
    config: dict[str, Any]
    metadata: dict[str, Any] | None = None
    created_at: str | None = None
    parent_config: dict[str, Any] | None = None
    tasks: tuple[TaskSnapshot, ...] = ()
    interrupts: tuple[Interrupt, ...] = ()


def config_of(thread: str | None, checkpoint: str | None, path: str = "") -> dict[str, Any]:
    point = {"checkpoint_id": checkpoint} if checkpoint else {}
    return {"configurable": {"thread_id": thread, "checkpoint_ns": path, **point}}


def plan_at(plan: Plan | None, path: str) -> Plan | None:
    """The subgraph that runs at `path`; unknown if a node's function calls it."""
    for part in filter(None, path.split("|")):
        node = plan.nodes.get(part.partition(":")[0]) if plan else None
        plan = node.subgraph if node else None
    return plan


def _questions(log: RunLog, path: str) -> dict[str, list[Interrupt]]:
    """The open questions under each task of the graph at `path`."""
    found: dict[str, list[Interrupt]] = {}
    depth = path.count("|") + 2 if path else 1
    for question in log.questions():
        schema = question.schema and question.schema.peek()
        task = owner_of("|".join(question.task.split("|")[:depth]))
        found.setdefault(task, []).append(Interrupt(question.value.peek(), question.id, schema))
    return found


def _task(
    log: RunLog, task: Task, questions: Sequence[Interrupt], root: Plan, deep: bool
) -> TaskSnapshot:
    state: Any = None
    if inner := log.last_step(task.id):
        state = config_of(log.info.thread, None, task.id)
        if deep:
            state = snapshot(log, inner, root, latest=True, deep=True)
    error = f"{task.error.type}: {task.error.message}" if task.error else None
    result = shown([(key, value.peek()) for key, value in task.update]) or {}
    done = task.status == "done"
    return TaskSnapshot(
        task.id, local_name(task), error, tuple(questions), state, result if done else None
    )


def snapshot(
    log: RunLog, step: Step | None, root: Plan, latest: bool, deep: bool = False
) -> StateSnapshot:
    """The state after `step`, or before the input. The `latest` shows what has finished since."""
    path = step.path if step else ""
    stored = log.state(path=path) if latest else log.state(step) if step else log.starting_state()
    plan = plan_at(root, path)
    values = {key: v.peek() for key, v in stored.items() if not plan or key in plan.keys.fields}
    due = [log.tasks[id] for id in (step.next if step else [task_id("", START, 0)])]
    finished = [task for task in due if latest and task.status == "done"]
    if len(due) > 1:
        # As LangGraph lists them: `Send`s, then nodes in the order in which they were added.
        order = {name: place for place, name in enumerate(plan.nodes if plan else ())}
        due.sort(key=lambda task: order.get(local_name(task), 0) if index_of(task) is None else -1)
    asked = _questions(log, path)
    tasks = tuple(_task(log, task, asked.get(task.id, ()), root, deep) for task in due)
    if finished and plan:
        writers: list[Any] = [
            SimpleNamespace(title=task.node, writes=[(key, v.peek()) for key, v in task.update])
            for task in finished
        ]
        try:
            values = plan.keys.applied(values, writers)
        except Rejected:
            finished = []
    # Once all have finished, the step has yet to be closed, so the run is not over.
    waiting = [task for task in due if task.status != "done"] if finished else due
    thread, earlier = log.info.thread, log.steps_at(path)
    place = bisect_left(earlier, step.index, key=attrgetter("index")) if step else 0
    before = earlier[place - 1] if place else None
    start = f"{log.info.id}:0"
    number = (step.number if step else -1) + (0 if path else steps_before(log))
    source = "input" if step is None else "loop" if step.kind == "step" else "update"
    return StateSnapshot(
        plan.keys.shown(values) if plan else values,
        tuple(map(local_name, waiting or due)),
        config_of(thread, step.checkpoint_id if step else start, path),
        {"source": source, "step": number, "run": log.info.id},
        datetime.fromtimestamp(step.time if step else log.info.started, UTC).isoformat(),
        config_of(thread, before.checkpoint_id if before else start, path) if step else None,
        tasks,
        tuple(interrupt for task in tasks for interrupt in task.interrupts),
    )


def state_at(place: Place, plan: Plan, path: str, deep: bool) -> StateSnapshot:
    if place.run is None:
        return StateSnapshot({}, (), config_of(place.thread, None))
    log = place.store.log(place.run.number)
    steps = [s for s in log.steps_at(path) if place.steps is None or s.index < place.steps]
    return snapshot(log, steps[-1] if steps else None, plan, place.steps is None, deep)


def history(place: Place, plan: Plan, path: str) -> Iterator[StateSnapshot]:
    """Every state of the thread, those of its forks too, newest first."""
    for run in place.store.runs(thread=place.thread):
        if place.run and place.steps is not None and run.number > place.run.number:
            continue
        log = place.store.log(run.number)
        limit = place.steps if place.run and run.id == place.run.id else None
        for step in reversed(log.steps_at(path)):
            if step.run == run.id and (limit is None or step.index < limit):
                yield snapshot(log, step, plan, latest=False)
        if not run.fork and not path:
            yield snapshot(log, None, plan, latest=False)
