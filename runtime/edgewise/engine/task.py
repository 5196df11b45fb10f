"""One run of one node: its function, its writes, its routers, and its retries."""

from __future__ import annotations

from collections.abc import Awaitable, Sequence
from contextvars import copy_context
from functools import partial
from inspect import isawaitable
from os import urandom
from queue import Empty, SimpleQueue
from time import perf_counter, sleep, time
from typing import TYPE_CHECKING, Any

from edgewise.engine.context import CURRENT_TASK, RunnableConfig, Runtime
from edgewise.engine.drivers import THREAD, Wait, Work, awaited, awaited_in, drive, finish
from edgewise.engine.outputs import read_output
from edgewise.engine.pool import submit
from edgewise.engine.signals import Paused, ToParent
from edgewise.errors import GraphError, NodeTimeoutError
from edgewise.graph.commands import ABSENT, Interrupt
from edgewise.graph.functions import Function
from edgewise.graph.retry import retry_delay
from edgewise.graph.routes import NodePlan, Route
from edgewise.graph.state import Rejected, State, Writes
from edgewise.graph.topology import START
from edgewise.trace.records import Hop, question_id, task_id

if TYPE_CHECKING:
    from edgewise.engine.scope import Scope

# A simple router that has proved quicker than a change of thread is called on the event loop.
QUICK_SECONDS = 0.0001
# The key of `configurable` that tells a node's config from one written by hand.
FROM_A_NODE = "__edgewise_node"


class Task:
    """Once `finished`, it has `writes` and `hops`. `after` is the state with those writes."""

    start = 0.0
    finished = False
    writes: Writes = ()
    hops: Sequence[Hop] = ()
    after: State | None = None
    error: BaseException | None = None
    attempts = 0
    questions = 0
    calls = 0
    announced = False
    recorded = False
    # The keys that it may have changed in place (`None` for all), or only at their last item.
    read: set[str] | None = None
    tails: frozenset[str] = frozenset()
    # The tasks of its subgraph, where what they read stands for what it does.
    inner: list[Task] | None = None

    def __init__(
        self, scope: Scope, plan: NodePlan, step: int, index: int | str | None, payload: Any
    ) -> None:
        self.scope = scope
        self.plan = plan
        self.step = step
        self.index = index
        self.payload = payload

    @property
    def id(self) -> str:
        return task_id(self.scope.path, self.plan.name, self.step, self.index)

    @property
    def node(self) -> str:
        return self.scope.prefix + self.plan.name

    @property
    def title(self) -> str:
        return "The input" if self.plan.name == START else self.node

    @property
    def config(self) -> RunnableConfig:
        config = self.scope.settings.config
        offset = 0 if self.scope.path else self.scope.run.offset
        own = {"langgraph_node": self.plan.name, "langgraph_step": self.step + offset}
        metadata = {**config.get("metadata", {}), **self.plan.metadata, **own}
        if "thread_id" in config["configurable"]:
            metadata.setdefault("thread_id", config["configurable"]["thread_id"])
        configurable = {**config["configurable"], FROM_A_NODE: True}
        return {**config, "configurable": configurable, "metadata": metadata}

    @property
    def runtime(self) -> Runtime[Any]:
        return Runtime(self.scope.settings.context, self.store, self.writer)

    @property
    def store(self) -> Any:
        return self.scope.run.store

    def writer(self, data: Any) -> None:
        self.scope.emit("custom", data)
        self.note("custom", data)

    def note(self, kind: str, data: Any) -> None:
        if log := self.scope.run.log:
            log.note(self.id, kind, data)

    def ask(self, value: Any, schema: Any) -> Any:
        """The answer to this task's next question, or else a pause to get one."""
        run, place = self.scope.run, self.questions
        self.questions += 1
        answers = run.answers.setdefault(self.id, [])
        adapter = None
        if schema is not None and not isinstance(schema, dict):
            from pydantic import TypeAdapter

            adapter = TypeAdapter(schema)
            schema = adapter.json_schema()
        id = question_id(run.log.info.id if run.log else urandom(8).hex(), self.id, place)
        record = partial(run.log.asked, self.id, self.start, id, value, schema) if run.log else None
        early = place == len(answers) and run.early_answer is not ABSENT
        if run.log and record and (early or (place < len(answers) and self.id in run.unlogged)):
            if early:
                answers.append(run.early_answer)
                run.early_answer = ABSENT
            record()
            run.log.answered(self.id, id, answers[place])
        if place >= len(answers):
            if record:
                record()
            raise Paused([Interrupt(value, id, schema)])
        try:
            return adapter.validate_python(answers[place]) if adapter else answers[place]
        except ValueError:
            # The question is open again; else the bad answer would fail every resume.
            if record:
                record()
            raise

    def run(self, alone: bool) -> Work[None]:
        """Runs the node and its routers. A task `alone` in its step need not copy the state."""
        scope, plan = self.scope, self.plan
        function, run = plan.function, scope.run
        if scope.recorder:
            self.read = set() if function and self.index is None else None
        while True:
            self.start = time()
            try:
                if run.hooks and run.log:
                    run.log.started(self.id)
                source = plan.name
                try:
                    if function is None or plan.timeout or run.wrap:
                        output = yield from self._run_special()
                    elif function.is_async:
                        wait = Wait(partial(self._await, function, self._input(function)))
                        yield wait
                        output = wait.result()
                    else:
                        yield THREAD
                        output = self._call(function, self._input(function))
                        if type(output) is not dict and isawaitable(output):
                            output = yield from awaited(partial(self._within, output))
                except ToParent as up:
                    output, source = up.command, f"{source}::{up.source}"
                if type(output) is dict and output and output.keys() <= scope.keys.fields.keys():
                    self.writes, self.hops = [*output.items()], plan.fixed
                else:
                    self.writes, gotos = read_output(self, output, source)
                    self.hops = (*gotos, *plan.fixed)
                if plan.routes:
                    trial = not alone or bool(plan.retries) or (run.at_exit and self._may_spoil())
                    self.after = scope.applied([self], trial)
                    for route in plan.routes:
                        self.hops = (*self.hops, *(yield from self.route(route, self.after)))
                    if trial:
                        self.after = None
                self.finished = True
                return
            except Exception as caught:
                error = caught.error if isinstance(caught, Rejected) else caught
            self.attempts += 1
            yield from self._back_off(error)

    def _may_spoil(self) -> bool:
        """Whether applying its writes may change the old state, which has yet to be stored."""
        return any(key in self.scope.keys.impure for key, _ in self.writes)

    def _back_off(self, error: Exception) -> Work[None]:
        """Waits for the next attempt, or raises `error` if there is none."""
        delay = retry_delay(self.plan.retries, error, self.attempts)
        self.fail(error, final=delay is None)
        if delay is None:
            raise error
        self.questions = self.calls = 0
        yield from self.wait(delay)

    def wait(self, seconds: float) -> Work[None]:
        if self.plan.awaits:
            import asyncio

            yield from awaited(partial(asyncio.sleep, seconds))
        else:
            yield THREAD
            sleep(seconds)

    def fail(self, error: Exception, final: bool = True) -> None:
        self.finished = False
        if final and not (isinstance(error, GraphError) and self.plan.name == START):
            error.add_note(f'In the node "{self.node}", at step {self.step}.')
        if log := self.scope.run.log:
            log.failed(self.id, self.start, error, final)

    def _input(self, function: Function | None) -> Any:
        if self.index is None:
            return self.scope.view(self.plan.schema, self.scope.state, self, function)
        return self.payload

    def _call(self, function: Function, input: Any) -> Any:
        """Context variables that the function sets end with it."""
        context = copy_context()
        context.run(CURRENT_TASK.set, self)
        if function.extras:
            extras = {name: getattr(self, name) for name in function.extras}
            return context.run(function.call, input, **extras)
        return context.run(function.call, input)

    def _within(self, awaitable: Awaitable[Any]) -> Awaitable[Any]:
        context = copy_context()
        context.run(CURRENT_TASK.set, self)
        return awaited_in(context, awaitable)

    def _await(self, function: Function, input: Any) -> Awaitable[Any]:
        return self._within(self._call(function, input))

    def output(self) -> Work[Any]:
        """What the node alone returns for its payload."""
        return self._run_special()

    def _run_special(self) -> Work[Any]:
        """START, a subgraph, a node with a timeout, or one that the hooks may replace."""
        plan, run = self.plan, self.scope.run
        if plan.name == START:
            return self.payload
        function = plan.function
        if run.wrap and (stand_in := run.stand_in(self.node, _call_own)):
            function = Function(stand_in, f'What stands in for "{self.node}"')
        input = self._input(function)
        if plan.timeout:
            return (yield from self._run_timed(function, input, plan.timeout))
        return (yield from self._run_untimed(function, input))

    def _run_untimed(self, function: Function | None, input: Any) -> Work[Any]:
        if function is None:
            return (yield from self.scope.run_subgraph(self, input))
        if function.is_async:
            return (yield from awaited(partial(self._await, function, input)))
        yield THREAD
        output = self._call(function, input)
        return (
            (yield from awaited(partial(self._within, output))) if isawaitable(output) else output
        )

    def _run_timed(self, function: Function | None, input: Any, seconds: float) -> Work[Any]:
        late = NodeTimeoutError(f"{self.node} ran past its timeout of {seconds:g} s.")
        if function and function.is_async:
            return (
                yield from awaited(
                    partial(_timed, partial(self._await, function, input), seconds, late)
                )
            )
        yield THREAD
        # A thread cannot be stopped, so it works for a twin whose outcome is ignored once late.
        twin = Task(self.scope, self.plan, self.step, self.index, self.payload)
        twin.start = self.start
        outcome: SimpleQueue[tuple[Any, BaseException | None]] = SimpleQueue()

        def attempt() -> Work[None]:
            try:
                outcome.put(((yield from twin._run_untimed(function, input)), None))
            except BaseException as error:
                outcome.put((None, error))

        submit(partial(copy_context().run, drive, attempt(), self.scope.run.loop))
        try:
            output, error = outcome.get(timeout=seconds)
        except Empty:
            twin.error = late
            raise late from None
        if error is not None:
            raise error
        self.questions = twin.questions
        return output

    def route(self, route: Route, state: State) -> Work[list[Hop]]:
        """Asks a router, which sees `state`."""
        function = route.function
        view = self.scope.view(route.schema or self.plan.schema, state, self, function, last=False)
        if (
            route.schema is None
            and len(state) > len(self.plan.schema.fields)
            and isinstance(view, dict)
        ):
            view.update(pair for pair in self.writes if pair[0] not in view)
        if function.is_async:
            answer = yield from awaited(partial(self._await, function, view))
        else:
            if function.may_block():
                yield THREAD
            began = perf_counter()
            answer = self._call(function, view)
            function.debt = max(function.debt, 0) + perf_counter() - began - QUICK_SECONDS
            if type(answer) is not str and isawaitable(answer):
                answer = yield from awaited(partial(self._within, answer))
        return route.hops(answer, self.scope.plan.nodes)


def call_path(task: str, call: int) -> str:
    """The path of the first, second or later graph that a task runs."""
    return task if call == 1 else f"{task}:call{call}"


def _call_own(input: Any) -> Any:
    """Calls the running task's own function or subgraph, for a hook that wraps it."""
    task = CURRENT_TASK.get()
    assert isinstance(task, Task)
    if task.plan.function:
        return task._call(task.plan.function, input)
    return finish(task.scope.run_subgraph(task, input), task.scope.run.loop)


async def _timed(start: Any, seconds: float, late: NodeTimeoutError) -> Any:
    import asyncio

    try:
        async with asyncio.timeout(seconds) as limit:
            return await start()
    except TimeoutError:
        if limit.expired():
            raise late from None
        raise
