"""Changes to a run between two steps: an edit, a caller's `Command`, and `update_state`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from time import time
from typing import TYPE_CHECKING, Any

from edgewise.engine.drivers import Work
from edgewise.engine.outputs import checked_writes, read_output
from edgewise.engine.task import Task
from edgewise.errors import InvalidUpdateError, did_you_mean
from edgewise.graph.commands import Command, Overwrite
from edgewise.graph.state import Rejected, State, isolated
from edgewise.graph.topology import END, START
from edgewise.trace.records import Hop, rerouting, task_id

if TYPE_CHECKING:
    from edgewise.engine.scope import Scope


def _outside_task(scope: Scope) -> Task:
    """Stands for a change from outside, as one more task of the last step."""
    task = Task(scope, scope.plan.nodes[START], scope.step, f"outside{len(scope.last)}", None)
    task.start, task.finished = time(), True
    return task


def _applied(scope: Scope, task: Task) -> State:
    try:
        return scope.applied([task])
    except Rejected as rejected:
        raise rejected.error from None


def edit(scope: Scope, values: Mapping[str, Any]) -> Work[None]:
    """Replaces values and asks the last step's routers again. If that fails, nothing changes."""
    editor = _outside_task(scope)
    writes = checked_writes(scope.plan, isolated(dict(values)), "The edit")
    editor.writes = [(key, Overwrite(value)) for key, value in writes]
    if scope.recorder:
        scope.recorder.withhold(writes)
    state = _applied(scope, editor)
    answers: list[tuple[Task, list[Hop | int]]] = []
    for task in scope.last:
        if task.plan.routes and not isinstance(task.index, str):
            hops = [hop for hop in task.hops if hop.router is None]
            for route in task.plan.routes:
                hops += yield from task.route(route, state)
            answers.append((task, rerouting(task.hops, hops)))
    scope.state = state
    if scope.journal is not None:
        scope.journal |= dict.fromkeys(values)
    sent = _sends(scope)
    for task, kept in answers:
        if kept != list(range(len(task.hops))):
            task.hops = [task.hops[hop] if isinstance(hop, int) else hop for hop in kept]
            if log := scope.run.log:
                log.rerouted(task.id, kept)
    _decide_again(scope, sent)


def _sends(scope: Scope) -> list[Hop]:
    return [hop for hop in scope.hops() if hop.kind == "send"]


def _decide_again(scope: Scope, sent: Sequence[Hop]) -> None:
    """Schedules anew from the last step's hops. What a task that is still due has done is kept."""
    before, sends = scope.due, _sends(scope)
    scope.scheduler.waiting, scope.scheduler.held = scope.undo
    scope.due = scope.scheduler.advance(scope.hops())
    still = {(name, index) for name, index, _ in scope.due}
    run = scope.run
    for name, index, _ in before:
        if (name, index) not in still or (index is not None and sends[index] is not sent[index]):
            scope.finished.pop((name, index), None)
            id = task_id(scope.path, name, scope.step + 1, index)
            for held in (run.saved, run.answers):
                for key in [k for k in held if k == id or k.startswith((f"{id}|", f"{id}:call"))]:
                    del held[key]
    if scope.recorder:
        scope.recorder.step("edit")


def obey(scope: Scope, command: Command[Any]) -> None:
    """Applies the `update` and `goto` of a `Command` that the caller passed in."""
    task = _outside_task(scope)
    own: Command[Any] = Command(
        graph=command.graph, update=isolated(command.update), goto=command.goto
    )
    task.writes, task.hops = read_output(task, own, START)
    if task.writes or task.hops:
        scope.state = _applied(scope, task)
        sent = _sends(scope)
        scope.last = [*scope.last, task]
        _decide_again(scope, sent)


def update_as(scope: Scope, values: Any, node: str | None, ran: set[str]) -> Work[None]:
    """Takes a step as if `node`, or else the one that `ran` last, had returned `values`.

    Only its successors are then due. As END, it drops the tasks that have not finished.
    """
    nodes = scope.plan.nodes
    if node is None:
        if len(ran) > 1:
            raise InvalidUpdateError(
                f"{' and '.join(sorted(ran))} ran last, so update_state needs as_node to say which"
                " of them the update is from."
            )
        node = ran.pop() if ran else START
    if node == END and values is not None:
        raise InvalidUpdateError("as_node=END drops what is due and writes nothing. Give it None.")
    if node not in nodes and node != END:
        raise InvalidUpdateError(
            f'as_node is "{node}", which is not a node.{did_you_mean(node, nodes)}'
        )
    step = scope.step + 1 if scope.last else 0
    task = Task(scope, nodes[START if node == END else node], step, "update", None)
    task.start = time()
    if node == END:
        scope.due = ()
        return scope.close_step([*scope.finished.values(), task], "update")
    task.writes, gotos = read_output(task, isolated(values), node)
    task.hops = [*gotos, *task.plan.fixed]
    task.after = _applied(scope, task)
    for route in task.plan.routes:
        task.hops = [*task.hops, *(yield from task.route(route, task.after))]
    scope.close_step([task], "update")
