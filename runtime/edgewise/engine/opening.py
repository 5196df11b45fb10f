"""Finds the run that a call means, and starts, resumes or forks it."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any

from edgewise.engine.drivers import Work
from edgewise.engine.outputs import checked_writes, input_writes
from edgewise.engine.restore import load, load_answers, restored, restored_state, take_up
from edgewise.engine.revise import obey
from edgewise.engine.run import Run
from edgewise.engine.scope import Scope
from edgewise.engine.signals import Paused
from edgewise.errors import Busy, InvalidGraphError, InvalidUpdateError, ResumeError, StoreError
from edgewise.graph.commands import ABSENT, Command, Overwrite, as_overwrite
from edgewise.graph.routes import Plan
from edgewise.graph.secret_keys import as_declared
from edgewise.graph.state import Writes, isolated, pairs_of
from edgewise.graph.topology import START
from edgewise.trace.records import RunInfo, RunStatus, task_id

if TYPE_CHECKING:
    from edgewise.trace.log import RunLog
    from edgewise.trace.store import Origin, RunStore

STORED_RUN = "__edgewise_run"
QUESTION_ID = re.compile("[0-9a-f]{32}")
# A new run stores the state afresh once replaying its thread costs more than reading that state.
ROWS_ALWAYS_REPLAYED = 32
BYTES_LIKE_A_ROW = 400


class Place:
    """What a config points at: a thread's newest run, a run, or a step of one.

    A caller whose config need not be `named` by a thread may pick a run by the key `STORED_RUN`.
    """

    def __init__(
        self, store: RunStore, configurable: Mapping[str, Any], named: bool = True
    ) -> None:
        self.store = store
        thread = configurable.get("thread_id")
        self.thread = None if thread is None else str(thread)
        run, _, steps = str(configurable.get("checkpoint_id") or "").partition(":")
        if run and not steps.isdecimal():
            raise ResumeError(f'"{configurable["checkpoint_id"]}" is not the id of a checkpoint.')
        self.steps = int(steps) if run else None
        self.run: RunInfo | None = None
        if ref := run or (None if named else configurable.get(STORED_RUN)):
            self.run = store.run(ref)
            if named and self.thread not in (None, self.run.thread):
                point = configurable["checkpoint_id"]
                raise ResumeError(f'Thread "{self.thread}" has no checkpoint "{point}".')
            self.thread = self.run.thread
        elif self.thread is not None:
            self.run = next(iter(store.runs(thread=self.thread, limit=1)), None)
        elif named:
            raise InvalidGraphError(
                "A graph with a checkpointer needs a thread: pass"
                ' {"configurable": {"thread_id": "1"}} as the config.'
            )
        self.is_newest = not ref

    def log(self) -> RunLog | None:
        return self.store.log(self.run.number, self.steps) if self.run else None

    def is_the_end(self) -> bool:
        """Whether its step is the last of its thread, so that going on from it is no fork."""
        assert self.run
        if self.steps is None:
            return True
        newest = self.store.runs(thread=self.thread, limit=1)[0]
        last = self.store.log(self.run.number).last_step()
        if newest.id != self.run.id or last is None:
            return False
        return bool(last.next) and last.index + 1 == self.steps


def replaced_keys(plan: Plan, update: Any) -> Collection[str]:
    pairs = pairs_of(update) or ()
    reducers = plan.keys.reducers
    return {key for key, v in pairs if key not in reducers or type(as_overwrite(v)) is Overwrite}


def steps_before(log: RunLog) -> int:
    """How many steps the thread took before this run."""
    first = log.steps[0].extra if log.steps else None
    offset = first.load() if first else 0
    return offset if isinstance(offset, int) else 0


def begin(run: Run, plan: Plan, place: Place, origin: Origin, writes: Writes) -> dict[str, Any]:
    """Starts a run on the thread, and gives the state that it starts from."""
    with place.store.succeeding(place.run if place.is_newest else None):
        return _begin(run, plan, place, origin, writes)


def _begin(run: Run, plan: Plan, place: Place, origin: Origin, writes: Writes) -> dict[str, Any]:
    # Keys that the graph lacks stay in the store, for another graph that shares the thread.
    log, state, others, parent = place.log(), {}, {}, None
    if log:
        values = log.state()
        state = restored_state(values, plan, replaced_keys(plan, writes))
        last = log.last_step()
        run.offset = steps_before(log) + (last.number + 2 if last else 1)
        size = sum(value.size for value in values.values())
        cheap = log.rows_read <= ROWS_ALWAYS_REPLAYED + size / BYTES_LIKE_A_ROW
        foreign = {key: value for key, value in values.items() if key not in plan.keys.fields}
        if cheap and last and log.state(last) == values and len(state | foreign) == len(values):
            parent = log.info.number
        else:
            others = restored_state(foreign, None, foreign)
    newest = (log.info.number if log else 0) if place.is_newest and place.thread else None
    start = plan.keys.start() | state
    run.log = place.store.begin(
        origin,
        place.thread,
        writes,
        parent,
        len(log.steps) if log and parent else 0,
        state=None if parent else start | others,
        newest=newest,
        withheld=as_declared(plan.keys.secret, writes),
    )
    if parent or others:
        run.log.adopt("", state if parent else start)
    return start


def reopen(run: Run, plan: Plan, place: Place, origin: Origin, replaced: Collection[str]) -> RunLog:
    """Takes up a stored run, or forks it, and loads where it stood."""
    if place.run is None:
        raise _nothing_to_resume(place)
    store, number = place.store, place.run.number
    forks = run.is_fork = place.steps is not None
    if not forks:
        run.log = store.reopen(number)
    with refusal_undone(run):
        if place.is_newest and store.runs(thread=place.thread, limit=1)[0].number != number:
            raise Busy(f'Another run has just started on thread "{place.thread}".')
        log = store.log(number, place.steps)
        run.offset = steps_before(log)
        if log.last_step():
            load(run, log, plan, replaced=replaced)
    if forks:
        if len(log.steps) != place.steps:
            raise ResumeError(f"Run {number} has no step {place.steps}.")
        run.log = store.begin(origin, place.thread, (), number, len(log.steps), fork=True)
    return log


@contextmanager
def refusal_undone(run: Run) -> Iterator[None]:
    """If the run cannot go on after all, it is left as it was."""
    try:
        yield
    except BaseException:
        if run.log:
            run.log.give_back()
        raise


def answer(run: Run, log: RunLog, resume: Any) -> None:
    """Stores the answers in a `Command`'s `resume`."""
    assert run.log
    open = {question.id: question for question in log.questions()}
    keys = resume if isinstance(resume, dict) else ()
    if keys and all(isinstance(key, str) and QUESTION_ID.fullmatch(key) for key in keys):
        answers = resume
    elif len(open) > 1:
        raise ResumeError(
            f"{len(open)} questions are open, so answer them by id: Command(resume={{id: answer}})."
            f" Their ids are {', '.join(open)}."
        )
    elif open:
        answers = dict.fromkeys(open, resume)
    elif any(run.answers.values()):
        raise ResumeError("The question has been answered already. Go on with None as the input.")
    else:
        answers, run.early_answer = {}, isolated(resume)
    if closed := answers.keys() - open.keys():
        raise ResumeError(
            f"The question {min(closed)} has been answered already, or was never asked."
        )
    for id, value in answers.items():
        run.log.answered(open[id].task, id, value)
        run.answers.setdefault(open[id].task, []).append(isolated(value))


def open_root(
    run: Run,
    make: Callable[[], Scope],
    plan: Plan,
    input: Any,
    place: Place | None,
    origin: Callable[[], Origin],
) -> Work[Scope]:
    """The root scope, ready for its next step. `make` makes it once the run has its log."""
    is_new = place is None or place.run is None
    if input is not None and (is_new or not isinstance(input, Command)):
        try:
            writes = isolated(_first_writes(plan, input, place))
        except RecursionError:
            raise InvalidUpdateError("The input is nested too deeply to be copied.") from None
        state = begin(run, plan, place, origin(), writes) if place else plan.keys.start()
        scope = make()
        scope.state = state
        yield from scope.start(writes)
        return scope
    if place is None:
        raise _nothing_to_resume(place)
    command: Command[Any] = input or Command()
    if command.resume is not ABSENT and place.run and place.is_the_end():
        place.steps = None
    log = reopen(run, plan, place, origin(), replaced_keys(plan, command.update))
    with refusal_undone(run):
        scope = make()
        if saved := run.saved.pop("", None):
            take_up(scope, saved)
        else:
            writes = _unstarted(scope, log)
        if saved:
            obey(scope, command)
        if command.resume is not ABSENT:
            answer(run, log, command.resume)
    if run.log and not run.is_fork:
        place.store.go_on_with(run.log, origin())
    if not saved:
        scope.emit("values", plan.keys.shown(scope.state.copy()))
        yield from scope.start(writes)
    return scope


def _first_writes(plan: Plan, input: Any, place: Place | None) -> Writes:
    """Those of an input, or of a `Command` that has no run to go on with."""
    if not isinstance(input, Command):
        return input_writes(plan, input)
    if input.resume is not ABSENT:
        raise _nothing_to_resume(place)
    if input.goto:
        raise ResumeError(
            "Command(goto=...) cannot start a run on Edgewise. Put a router after START, or use"
            " update_state(config, values, as_node=...) and go on with None as the input."
        )
    return checked_writes(plan, input.update, "The input")


def _nothing_to_resume(place: Place | None) -> ResumeError:
    if place:
        return ResumeError(f'Thread "{place.thread}" has no run to resume. Give it an input.')
    return ResumeError(
        "There is no input, and no run to resume: that needs a checkpointer, as in"
        " compile(checkpointer=InMemorySaver())."
    )


def _unstarted(scope: Scope, log: RunLog) -> Writes:
    """The input of a run that had not got past START."""
    assert scope.run.log
    state = restored_state(log.starting_state(), scope.plan, ())
    scope.run.log.adopt("", state)
    scope.state = scope.keys.start() | state
    if (start := log.tasks.get(task_id("", START, 0))) is None:
        raise StoreError(f"The log of run {log.info.number} is damaged: its input is missing.")
    load_answers(scope.run, start)
    return [(key, restored(value, f'the input "{key}"')) for key, value in log.input]


@contextmanager
def closing_run(run: Run) -> Iterator[None]:
    """Stores how the run ends."""
    status: RunStatus = "done"
    try:
        yield
    except BaseException as error:
        run.stopping = True
        failed = isinstance(error, Exception)
        status = error.status if isinstance(error, Paused) else "failed" if failed else "stopped"
        if run.log and failed:
            # A store that cannot be written must not hide the error that says so.
            with suppress(StoreError):
                run.log.finish(status, f"{type(error).__name__}: {error}")
        raise
    finally:
        try:
            if run.log:
                run.log.finish(status)
        finally:
            run.ended = True
