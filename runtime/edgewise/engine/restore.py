"""Reads where a run stood from its log, as live values. All refusals come before anything runs."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import count, takewhile
from typing import TYPE_CHECKING, Any

from edgewise.engine.borrowed import BORROWED_NOTE, Standing
from edgewise.engine.outputs import Journal, add_to_journal
from edgewise.engine.recorder import PAUSE_NOTE
from edgewise.engine.run import Run
from edgewise.engine.scheduler import Due
from edgewise.engine.sent import SENT_NOTE, hand_out_again
from edgewise.engine.task import Task, call_path
from edgewise.errors import ResumeError, did_you_mean
from edgewise.graph.routes import NodePlan, Plan
from edgewise.graph.state import State, Writes
from edgewise.graph.topology import END, START
from edgewise.trace import records
from edgewise.trace.records import Hop, Step, Waiting, prefix_of, task_id

if TYPE_CHECKING:
    from edgewise.engine.scope import Scope
    from edgewise.trace.log import RunLog
    from edgewise.trace.values import Value

# A finished task's node, index, writes and hops.
Result = tuple[str, int | str | None, Writes, Sequence[Hop]]
# The notes on the run itself, by their kind.
Marks = dict[str, list["Value"]]


@dataclass(frozen=True, slots=True)
class Saved:
    """One graph of a run after its last stored step. Names are that graph's own."""

    state: State
    step: int
    last: Sequence[Result]
    due: Sequence[Due]
    finished: Sequence[Result]
    scheduled: tuple[Sequence[Waiting], Sequence[str]]
    undo: tuple[Sequence[Waiting], Sequence[str]]
    journal: Journal
    released: bool
    sent: Sequence[Any]
    # The keys that have changed since its first step, as they were then if that is stored.
    first: Mapping[str, Value | None]
    standing: Standing
    edited: bool
    start_over: Callable[[], None]


def restored(value: Value, what: str) -> Any:
    try:
        return value.restore()
    except ResumeError as error:
        raise ResumeError(f"The run cannot go on without {what}, but {error}.") from None


def restored_state(values: dict[str, Value], plan: Plan | None, replaced: Collection[str]) -> State:
    """The keys that the graph still has. One that is about to be `replaced` may be unreadable."""
    state = {}
    for key, value in values.items():
        try:
            if plan is None or key in plan.keys.fields:
                state[key] = restored(value, f'the key "{key}"')
        except ResumeError:
            if key not in replaced:
                raise
    return state


def local_name(task: records.Task) -> str:
    return task.id.rpartition("|")[2].partition(":")[0]


def index_of(task: records.Task) -> Any:
    fields = task.id.rpartition("|")[2].split(":")
    return None if len(fields) < 3 else int(fields[2]) if fields[2].isdigit() else fields[2]


def restored_writes(task: records.Task) -> Writes:
    return [(key, restored(v, f'what {task.node} wrote to "{key}"')) for key, v in task.update]


def _hops(task: records.Task) -> list[Hop]:
    cut = len(prefix_of(task.path))
    return [
        Hop(
            *(crossing.source[cut:], crossing.target[cut:], crossing.kind, crossing.label),
            *(crossing.router, tuple(crossing.untaken)),
            crossing.payload and restored(crossing.payload, f"the Send to {crossing.target}"),
        )
        for crossing in task.crossings
    ]


def _scheduled(step: Step) -> tuple[Sequence[Waiting], Sequence[str]]:
    cut = len(prefix_of(step.path))

    def own(names: Sequence[str]) -> tuple[str, ...]:
        return tuple(name[cut:] for name in names)

    waiting = [Waiting(w.target[cut:], own(w.arrived), own(w.awaited)) for w in step.waiting]
    return waiting, own(step.deferred)


def _skipped(step: Step) -> Any:
    """What stands in for the steps before this one, if they were not stored."""
    extra = step.extra and restored(step.extra, "what its subgraph wrote")
    return extra if isinstance(extra, dict) else None


def _undo(steps: Sequence[Step]) -> tuple[Sequence[Waiting], Sequence[str]]:
    """What the scheduler knew before the last step."""
    for step in reversed(steps):
        if step.number < steps[-1].number:
            return _scheduled(step)
        if skipped := _skipped(step):
            waiting = [Waiting(to, tuple(a), tuple(b)) for to, a, b in skipped["waiting"]]
            return waiting, tuple(skipped["deferred"])
    return (), ()


def _journal(log: RunLog, steps: Sequence[Step], plan: Plan) -> Journal:
    journal: Journal = {}
    for step in steps:
        if skipped := _skipped(step):
            journal = skipped["journal"]
        elif step.kind == "edit":
            journal |= dict.fromkeys(step.changed)
        elif step.number:
            for task in (log.tasks[id] for id in step.tasks):
                for key, value in task.update:
                    what = f'what {task.node} wrote to "{key}"'
                    entry = restored(value, what) if key in plan.keys.reducers else None
                    add_to_journal(journal, [(key, entry)])
    return journal


def _marks(log: RunLog) -> Marks:
    marks: Marks = defaultdict(list)
    for note in log.notes:
        if not note.task:
            marks[note.kind].append(note.data)
    return marks


def _start_over(run: Run, log: RunLog, marks: Marks, path: str) -> None:
    """A subgraph will run from its top. It keeps its answers, and goes past its earlier pauses."""
    for step in log.steps_at(path):
        for id in (*step.tasks, *step.next):
            if id not in run.answers:
                load_answers(run, log.tasks[id])
            run.unlogged.add(id)
            for inner in _calls(log, id):
                run.saved.pop(inner, None)
                _start_over(run, log, marks, inner)
    pauses = (pause.load() for pause in marks[PAUSE_NOTE])
    run.passed |= {(place, number) for place, number in pauses if place == path}


def _calls(log: RunLog, task: str) -> Iterator[str]:
    """The paths of the graphs that a task has started."""
    return takewhile(log.last_step, (call_path(task, call) for call in count(1)))


def load(
    run: Run,
    log: RunLog,
    plan: Plan | None,
    path: str = "",
    replaced: Collection[str] = (),
    marks: Marks | None = None,
) -> None:
    """Fills `run.saved` and `run.answers` for the graph at `path` and the unfinished ones in it.

    `plan` is unknown for a graph that a node's function calls.
    """
    steps = log.steps_at(path)
    step = steps[-1]
    last = [log.tasks[id] for id in step.tasks]
    tasks = [log.tasks[id] for id in step.next]
    results: list[Result] = [(local_name(t), index_of(t), (), _hops(t)) for t in last]
    payloads = [hop.payload for *_, hops in results for hop in hops if hop.kind == "send"]
    due = [(local_name(task), index_of(task)) for task in tasks]
    stored, first = log.state(path=path), {} if steps[0].number else log.state(steps[0])
    state, marks = restored_state(stored, plan, replaced), marks or _marks(log)
    sent = [noted.restore() for noted in marks[SENT_NOTE + path][-1:] if payloads]
    standings = [Standing(*noted.load()) for noted in marks[BORROWED_NOTE + path][-1:]]
    saved = run.saved[path] = Saved(
        state,
        step.number,
        results,
        [(name, index, None if index is None else payloads[index]) for name, index in due],
        [
            (local_name(task), index_of(task), restored_writes(task), _hops(task))
            for task in tasks
            if task.status == "done" and not task.left
        ],
        _scheduled(step),
        _undo(steps),
        _journal(log, steps, plan) if path and plan else {},
        released=run.is_fork
        or step.run != log.info.id
        or any(
            s.kind == "update"
            for s in takewhile(lambda s: s.number == step.number, reversed(steps))
        )
        or [path, step.number] in (pause.load() for pause in marks[PAUSE_NOTE]),
        sent=sent[0][1] if sent and sent[0][0] == step.number else (),
        first={key: first.get(key) for key, value in stored.items() if first.get(key) is not value},
        standing=standings[-1] if standings else Standing(),
        edited=any(step.kind != "step" for step in steps),
        start_over=partial(_start_over, run, log, marks, path),
    )
    if plan:
        _check_nodes(saved, plan, prefix_of(path))
    for task in tasks:
        if task.status != "done" or task.left:
            load_task(
                run, log, task, plan.nodes[local_name(task)].subgraph if plan else None, marks
            )


def load_answers(run: Run, task: records.Task) -> None:
    answers = [question.answer for question in task.questions if question.answer]
    run.answers[task.id] = [restored(answer, f"an answer to {task.node}") for answer in answers]


def load_task(
    run: Run, log: RunLog, task: records.Task, subgraph: Plan | None, marks: Marks | None = None
) -> None:
    load_answers(run, task)
    paths = [*_calls(log, task.id)]
    for path in paths:
        load(run, log, subgraph, path, marks=marks)
    if start := log.tasks.get(task_id(call_path(task.id, len(paths) + 1), START, 0)):
        load_answers(run, start)


def _check_nodes(saved: Saved, plan: Plan, prefix: str) -> None:
    needed = [name for name, _, _ in saved.due] + list(saved.scheduled[1])
    needed += [hop.target for *_, hops in saved.finished for hop in hops]
    for name in needed:
        if name not in plan.nodes and name != END:
            raise ResumeError(
                f'The run was about to run "{prefix}{name}", which is no longer in the graph.'
                f"{did_you_mean(name, plan.nodes)} Put it back, or fork from an earlier step."
            )


def _still_waiting(waiting: Sequence[Waiting], plan: Plan) -> list[Waiting]:
    """Arrivals carry over to the joins as they are now, should the graph have been edited."""
    same = {(join.target, frozenset(join.sources)) for join in plan.joins}
    kept = [w for w in waiting if (w.target, frozenset(w.arrived + w.awaited)) in same]
    for old in (w for w in waiting if w not in kept):
        for join in plan.joins:
            arrived = tuple(source for source in join.sources if source in old.arrived)
            awaited = tuple(source for source in join.sources if source not in old.arrived)
            if join.target == old.target and arrived:
                if not awaited:
                    raise ResumeError(
                        f'The join into "{old.target}" was waiting for "{old.awaited[0]}", which is'
                        " no longer one of its sources. Put it back, or fork from an earlier step."
                    )
                kept.append(Waiting(join.target, arrived, awaited))
    return kept


def take_up(scope: Scope, saved: Saved) -> None:
    """Puts a scope where `saved` left off."""
    plan = scope.plan
    _check_nodes(saved, plan, scope.prefix)

    def finished(result: Result, step: int) -> Task:
        name, index, writes, hops = result
        task = Task(scope, plan.nodes.get(name) or NodePlan(name, plan.state), step, index, None)
        task.writes = [write for write in writes if write[0] in plan.keys.fields]
        task.hops = hops
        task.finished = task.recorded = task.announced = True
        return task

    if log := scope.run.log:
        log.adopt(scope.path, saved.state)
    known = {key: value for key, value in saved.state.items() if key in plan.keys.fields}
    scope.state = plan.keys.start() | known
    scope.step, scope.due = saved.step, saved.due
    scope.last = [finished(result, saved.step) for result in saved.last]
    scope.finished = {(r[0], r[1]): finished(r, saved.step + 1) for r in saved.finished}
    scope.scheduler.waiting = _still_waiting(saved.scheduled[0], plan)
    scope.scheduler.held = saved.scheduled[1]
    scope.undo = saved.undo
    hand_out_again(scope, saved.sent)
    scope.resumed, scope.released = True, saved.released
    if scope.journal is not None:
        scope.journal = saved.journal
