"""One call of a compiled graph, as work that any driver can run."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, Literal, get_args

from edgewise.engine.context import CURRENT_TASK
from edgewise.engine.drivers import Work
from edgewise.engine.history import config_of, plan_at
from edgewise.engine.hooks import OBSERVERS, Hooks
from edgewise.engine.opening import (
    Place,
    begin,
    closing_run,
    open_root,
    refusal_undone,
    reopen,
    replaced_keys,
)
from edgewise.engine.outputs import checked_writes, input_writes
from edgewise.engine.restore import local_name, take_up
from edgewise.engine.revise import update_as
from edgewise.engine.run import Run, Settings
from edgewise.engine.scope import INTERRUPT, Scope
from edgewise.engine.signals import Paused
from edgewise.engine.streams import Stream
from edgewise.engine.subgraphs import run_inside
from edgewise.engine.task import FROM_A_NODE, Task
from edgewise.errors import InvalidGraphError, ResumeError
from edgewise.graph.arguments import refuse_unsupported
from edgewise.graph.routes import node_names
from edgewise.graph.schema import is_schema
from edgewise.graph.state import isolated
from edgewise.telemetry import traced
from edgewise.trace.records import prefix_of

if TYPE_CHECKING:
    from asyncio import AbstractEventLoop

    from edgewise.engine.compiled import CompiledGraph
    from edgewise.trace.store import Origin

TURN_SECONDS = 0.01
Durability = Literal["sync", "async", "exit"]


class Call:
    """Inside a node it joins that node's run, unless it brings its own saver and thread."""

    def __init__(
        self,
        graph: CompiledGraph,
        config: Mapping[str, Any] | None,
        loop: AbstractEventLoop | None = None,
        context: Any = None,
        hooks: Hooks | None = None,
        interrupt_before: Sequence[str] | str | None = None,
        interrupt_after: Sequence[str] | str | None = None,
        durability: Durability | None = None,
        **unsupported: Any,
    ) -> None:
        refuse_unsupported("Running a graph", unsupported)
        if durability not in (None, *get_args(Durability)):
            raise InvalidGraphError(f'durability is "sync", "async" or "exit", not {durability!r}.')
        self._at_exit = durability == "exit" and not hooks
        self._graph = graph
        self._plan = plan = graph.plan
        if interrupt_before is not None:
            self._plan = replace(self._plan, pause_before=node_names(interrupt_before, plan.nodes))
        if interrupt_after is not None:
            self._plan = replace(self._plan, pause_after=node_names(interrupt_after, plan.nodes))
        schema = graph.builder.context_schema
        if schema and isinstance(context, dict) and is_schema(schema):
            context = schema(**context)
        self._saver = (hooks and hooks.saver) or graph.checkpointer
        self.settings = Settings(config, context, graph.defaults)
        self._caller: Task | None = None
        task = CURRENT_TASK.get()
        if isinstance(task, Task) and not task.finished and not hooks and self._joins(task):
            self._caller = task
            self.settings = Settings(config, context, graph.defaults, task.scope.settings)
            self.run = task.scope.run
        else:
            self.run = Run(hooks, loop, graph.store, self._saver)
        self.result: dict[str, Any] = {}
        self._root: Scope | None = None

    def _joins(self, task: Task) -> bool:
        """On the node's own thread, it does so if it has the run's saver or the node's config."""
        given, scope = self.settings.configurable, task.scope
        if not self._saver or given.get("thread_id") is None:
            return True
        same_thread = given["thread_id"] == scope.settings.configurable.get("thread_id")
        return same_thread and (self._saver is scope.run.saver or FROM_A_NODE in given)

    async def await_turn(self) -> None:
        """Waits for a run on its thread that was cancelled, or whose stream was dropped, to end."""
        import asyncio

        if self._saver is None or self._caller:
            return
        awaited, thread = self._saver.awaited, str(self.settings.configurable.get("thread_id"))
        while (earlier := awaited.get(thread)) and earlier.log and not earlier.ended:
            # The loop needs a moment to close a stream that its reader has just left.
            await asyncio.sleep(TURN_SECONDS)
            if not earlier.stopping:
                return
        awaited[thread] = self.run

    @contextmanager
    def stopping_on_exit(self) -> Iterator[None]:
        """Threads that a cancelled caller leaves behind start no further step."""
        try:
            yield
        finally:
            self.run.stopping |= self._caller is None

    def work(self, input: Any, stream: Stream | None = None) -> Work[None]:
        """Runs until the graph ends or pauses, and leaves the output in `result`."""
        plan, run = self._plan, self.run
        if self._caller:
            scope = self._scope(stream)
            writes = input_writes(plan, input, ignored=self._caller.scope.keys.fields)
            yield from run_inside(scope, isolated(writes))
            self.result = scope.output()
            return
        run.observers = OBSERVERS.copy()
        place = self._place() if self._saver else None
        try:
            with traced(run, self._graph.name, place.store if place else None), closing_run(run):
                # Spans are made from the stored steps.
                run.at_exit = self._at_exit and place is not None and not run.spans
                make = partial(self._scope, stream)
                scope = yield from open_root(run, make, plan, input, place, self._origin)
                yield from scope.steps_to_rest()
        except Paused as pause:
            assert self._root
            scope = self._root
            scope.announce_pause(pause)
            if pause.interrupts:
                self.result = {INTERRUPT: list(pause.interrupts)}
        self.result = scope.output() | self.result

    def update(self, values: Any, node: str | None) -> Work[None]:
        """`update_state`. It leaves the new checkpoint's config in `result`."""
        plan, run, place = self._plan, self.run, self._place()
        path = self.settings.configurable.get("checkpoint_ns") or ""
        inner = plan_at(plan, path)
        if inner is None:
            raise ResumeError(f"No subgraph node runs at {path}.")
        steps, ran = 0, set[str]()
        if place.run is None:
            checked_writes(plan, values, "update_state")
            state = begin(run, plan, place, self._origin(), ())
        else:
            if place.is_the_end():
                place.steps = None
            log = reopen(run, plan, place, self._origin(), replaced_keys(plan, values))
            steps, state = len(log.steps), plan.keys.start()
            taken = [step for step in log.steps_at(path) if step.kind == "step"]
            ran = {local_name(log.tasks[id]) for step in taken[-1:] for id in step.tasks}
        assert run.log
        with refusal_undone(run):
            scope = Scope(run, inner, self.settings)
            scope.path, scope.prefix, scope.state = path, prefix_of(path), state
            if saved := run.saved.get(path):
                take_up(scope, saved)
            elif path:
                raise ResumeError(f"The subgraph at {path} is not under way.")
            yield from update_as(scope, values, node, ran)
        run.log.finish("paused" if scope.due or path else "done")
        self.result = config_of(run.log.info.thread, f"{run.log.info.id}:{steps + 1}", path)

    def node_alone(self, node: str, input: Any) -> Work[Any]:
        """What one node returns for an input. Nothing is stored."""
        *outer, name = node.split("::")
        plan = plan_at(self._plan, "|".join(outer))
        if plan is None or name not in plan.nodes:
            raise InvalidGraphError(f'"{node}" is not a node of this graph.')
        scope = Scope(self.run, plan, self.settings)
        scope.prefix = node.removesuffix(name)
        task = Task(scope, plan.nodes[name], 1, 0, input)
        if isinstance(input, dict) and task.plan.schema.build and not plan.keys.whole:
            scope.state = {key: input[key] for key in task.plan.schema.fields if key in input}
            task.index = None
        try:
            return (yield from task.output())
        except Paused as pause:
            return {INTERRUPT: list(pause.interrupts)}

    def _place(self) -> Place:
        hooks = self.run.hooks
        return self._graph.place(self.settings.configurable, hooks.saver if hooks else None)

    def _origin(self) -> Origin:
        return (self.run.hooks and self.run.hooks.origin) or self._graph.origin

    def _scope(self, stream: Stream | None) -> Scope:
        run = self.run
        scope = self._root = Scope(run, self._plan, self.settings, self._caller)
        if stream:
            scope.listen(stream)
        if run.log and not self._caller:
            self.settings.configurable.setdefault("thread_id", run.log.info.thread)
            if run.hooks and run.hooks.opened:
                run.hooks.opened(run.log)
        return scope
