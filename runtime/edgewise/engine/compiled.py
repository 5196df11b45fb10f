"""A graph that can run."""

from __future__ import annotations

import linecache
from collections.abc import AsyncGenerator, AsyncIterator, Generator, Iterator, Mapping, Sequence
from contextlib import aclosing
from functools import cached_property
from itertools import dropwhile, islice
from os.path import realpath
from typing import TYPE_CHECKING, Any, Literal, TypedDict, Unpack, overload

from edgewise.engine.call import Call, Durability
from edgewise.engine.drivers import LoopDriver, drive, finish
from edgewise.engine.history import StateSnapshot, history, state_at
from edgewise.engine.hooks import Hooks
from edgewise.engine.opening import Place
from edgewise.engine.run import merged
from edgewise.engine.saver import Saver
from edgewise.engine.streams import Stream, StreamMode
from edgewise.errors import InvalidGraphError
from edgewise.graph.routes import Plan

if TYPE_CHECKING:
    from asyncio import AbstractEventLoop

    from edgewise.graph.builder import StateGraph
    from edgewise.trace.store import Origin

Config = Mapping[str, Any] | None
Modes = StreamMode | Sequence[StreamMode]


class Options(TypedDict, total=False):
    """`context` reaches nodes as `runtime.context`; the `interrupt` lists replace the graph's.

    With `durability="exit"`, values are stored only when the run ends, pauses or fails.
    """

    context: Any
    durability: Durability | None
    interrupt_before: Sequence[str] | str | None
    interrupt_after: Sequence[str] | str | None
    hooks: Hooks | None


def _running_loop() -> AbstractEventLoop:
    import asyncio

    return asyncio.get_running_loop()


class CompiledGraph:
    """An input is a dict or an instance of the state; `None` or a `Command` resumes a thread."""

    def __init__(
        self,
        builder: StateGraph[Any],
        plan: Plan,
        checkpointer: Saver | None,
        store: Any,
        name: str,
        defaults: Config = None,
    ) -> None:
        self.builder = builder
        self.plan = plan
        self.checkpointer = checkpointer
        self.store = store
        self.name = name
        self.defaults = defaults or {}
        self.topology = plan.topology
        self.state_schema = builder.state_schema
        self.input_schema = builder.input_schema
        self.output_schema = builder.output_schema

    @cached_property
    def origin(self) -> Origin:
        """What its runs record that they ran."""
        from edgewise.trace.store import Origin

        file = self.builder.file
        linecache.checkcache(file)
        source = "".join(linecache.getlines(file))
        return Origin(
            realpath(file) if source else file, self.name, "edgewise", self.topology, source
        )

    def with_config(self, config: Config = None, **more: Any) -> CompiledGraph:
        """The same graph, with a config that each call builds on."""
        defaults = merged(self.defaults, config or {}, more)
        return CompiledGraph(
            self.builder, self.plan, self.checkpointer, self.store, self.name, defaults
        )

    @overload
    def invoke(
        self,
        input: Any,
        config: Config = None,
        *,
        stream_mode: Literal["values"] = "values",
        **options: Unpack[Options],
    ) -> dict[str, Any]: ...

    @overload
    def invoke(
        self,
        input: Any,
        config: Config = None,
        *,
        stream_mode: Modes,
        subgraphs: bool = False,
        **options: Unpack[Options],
    ) -> Any: ...

    def invoke(
        self,
        input: Any,
        config: Config = None,
        *,
        stream_mode: Modes = "values",
        subgraphs: bool = False,
        **options: Unpack[Options],
    ) -> Any:
        """Runs to the end or to a pause. Open questions are in the result as `__interrupt__`.

        With another `stream_mode`, it gives the list of that stream's events.
        """
        if stream_mode != "values":
            return [
                *self.stream(input, config, stream_mode=stream_mode, subgraphs=subgraphs, **options)
            ]
        call = Call(self, config, **options)
        drive(call.work(input), call.run.loop)
        return call.result

    async def ainvoke(
        self,
        input: Any,
        config: Config = None,
        *,
        stream_mode: Modes = "values",
        subgraphs: bool = False,
        **options: Unpack[Options],
    ) -> Any:
        if stream_mode != "values":
            events = self.astream(
                input, config, stream_mode=stream_mode, subgraphs=subgraphs, **options
            )
            return [event async for event in events]
        call = Call(self, config, _running_loop(), **options)
        await call.await_turn()
        with call.stopping_on_exit():
            await LoopDriver(call.work(input)).advance()
        return call.result

    def stream(
        self,
        input: Any,
        config: Config = None,
        *,
        stream_mode: Modes | None = "updates",
        subgraphs: bool = False,
        **options: Unpack[Options],
    ) -> Generator[Any, None, None]:
        """Runs as it is read. Several modes give `(mode, data)`; `subgraphs` adds a namespace."""
        call, stream = Call(self, config, **options), Stream(stream_mode, subgraphs)
        return stream.read(call.work(input, stream), call.run.loop)

    async def astream(
        self,
        input: Any,
        config: Config = None,
        *,
        stream_mode: Modes | None = "updates",
        subgraphs: bool = False,
        **options: Unpack[Options],
    ) -> AsyncGenerator[Any, None]:
        call, stream = (
            Call(self, config, _running_loop(), **options),
            Stream(stream_mode, subgraphs),
        )
        await call.await_turn()
        async with aclosing(stream.aread(call.work(input, stream))) as events:
            with call.stopping_on_exit():
                async for event in events:
                    yield event

    def run_node(
        self, node: str, input: Any, config: Config = None, **options: Unpack[Options]
    ) -> Any:
        """What one node returns for an input. `review::approve` is a node of a subgraph."""
        return finish(Call(self, config, **options).node_alone(node, input), None)

    def place(self, configurable: Mapping[str, Any], saver: Saver | None = None) -> Place:
        """What a config points at in the store. With another `saver`, it need name no thread."""
        chosen = saver or self.checkpointer
        if chosen is None:
            raise InvalidGraphError(
                "This graph keeps no threads. Compile it with checkpointer=InMemorySaver()."
            )
        return Place(chosen.store, configurable, named=saver is None)

    def _located(self, config: Config) -> tuple[Place, Plan, str]:
        configurable = merged(self.defaults, config or {})["configurable"]
        return self.place(configurable), self.plan, configurable.get("checkpoint_ns") or ""

    def get_state(self, config: Config, *, subgraphs: bool = False) -> StateSnapshot:
        """A thread's latest state, or that of the checkpoint which `config` names."""
        return state_at(*self._located(config), subgraphs)

    def get_state_history(
        self,
        config: Config,
        *,
        filter: Config = None,
        before: Config = None,
        limit: int | None = None,
    ) -> Iterator[StateSnapshot]:
        """A thread's states, newest first; with `filter`, those whose metadata has its entries."""
        states = history(*self._located(config))
        if before:
            point = before["configurable"]["checkpoint_id"]
            later = dropwhile(lambda s: s.config["configurable"]["checkpoint_id"] != point, states)
            states = islice(later, 1, None)
        if filter:
            states = (s for s in states if filter.items() <= (s.metadata or {}).items())
        return islice(states, limit)

    def update_state(
        self, config: Config, values: Any, as_node: str | None = None
    ) -> dict[str, Any]:
        """Writes `values` as if `as_node` had returned them. Gives the new checkpoint's config."""
        call = Call(self, config)
        drive(call.update(values, as_node), None)
        return call.result

    async def aget_state(self, config: Config, *, subgraphs: bool = False) -> StateSnapshot:
        import asyncio

        return await asyncio.to_thread(self.get_state, config, subgraphs=subgraphs)

    async def aget_state_history(
        self,
        config: Config,
        *,
        filter: Config = None,
        before: Config = None,
        limit: int | None = None,
    ) -> AsyncIterator[StateSnapshot]:
        import asyncio

        states = self.get_state_history(config, filter=filter, before=before, limit=limit)
        while state := await asyncio.to_thread(next, states, None):
            yield state

    async def aupdate_state(
        self, config: Config, values: Any, as_node: str | None = None
    ) -> dict[str, Any]:
        call = Call(self, config, _running_loop())
        await call.await_turn()
        await LoopDriver(call.update(values, as_node)).advance()
        return call.result
