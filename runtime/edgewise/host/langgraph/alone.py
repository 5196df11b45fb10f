"""Calls one node or router outside its graph, with all that LangGraph would hand it."""

import asyncio
import contextvars
import dataclasses
from collections.abc import Callable, Coroutine, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, TypedDict

from langchain_core.runnables import RunnableConfig
from langgraph._internal._constants import CONFIG_KEY_SCRATCHPAD
from langgraph._internal._runnable import RunnableCallable
from langgraph.errors import GraphInterrupt, ParentCommand
from langgraph.graph import START, StateGraph

ROOT = "__root__"


class _Nothing(TypedDict, total=False):
    unused: None


def needs_loop(runnable: Any) -> bool:
    """Whether it can only be awaited."""
    tools = getattr(runnable, "tools_by_name", {}).values()
    if any(getattr(tool, "coroutine", None) and not getattr(tool, "func", None) for tool in tools):
        return True
    return bool(getattr(runnable, "afunc", None) and not getattr(runnable, "func", None))


@dataclasses.dataclass(frozen=True, slots=True)
class Surroundings:
    """The graph that a function belongs to, and the context, config and store of its run."""

    graph: Any
    context: Any
    config: Mapping[str, Any]
    store: Any

    def call(
        self,
        runnable: Any,
        input: Any,
        schema: Any = None,
        wait: Callable[[Coroutine[Any, Any, Any]], Any] = asyncio.run,
    ) -> Any:
        """What `runnable` returns. With a `schema`, `input` is the state and is cut to fit it."""
        outcome: list[Any] = []

        def run(_: Any, config: RunnableConfig) -> None:
            with _without_parent(outcome):
                outcome.append(runnable.invoke(self._fitted(input, schema, config), config))

        async def arun(_: Any, config: RunnableConfig) -> None:
            with _without_parent(outcome):
                outcome.append(await runnable.ainvoke(self._fitted(input, schema, config), config))

        builder: Any = StateGraph(_Nothing, self.graph.builder.context_schema)
        builder.add_node("alone", RunnableCallable(run, arun)).add_edge(START, "alone")
        host = builder.compile(store=self.store)
        # In the caller's context, it would count as a subgraph of the task under way.
        apart = contextvars.Context()
        if needs_loop(runnable):
            apart.run(wait, host.ainvoke({}, dict(self.config), context=self.context))
        else:
            apart.run(host.invoke, {}, dict(self.config), context=self.context)
        return outcome[0]

    def _fitted(self, state: Any, schema: Any, config: RunnableConfig) -> Any:
        if schema is None:
            return state
        builder = self.graph.builder
        keys = builder.schemas[schema]
        if list(keys) == [ROOT]:
            return state[ROOT]
        scratchpad = config["configurable"][CONFIG_KEY_SCRATCHPAD]
        values = {key: value for key, value in state.items() if key in keys}
        values |= {
            key: spec.get(scratchpad) for key, spec in builder.managed.items() if key in keys
        }
        is_class = dataclasses.is_dataclass(schema) or hasattr(schema, "model_fields")
        return schema(**values) if is_class else values


@contextmanager
def _without_parent(outcome: list[Any]) -> Iterator[None]:
    """Deals with the two ways in which a function reaches out to a graph that is not there."""
    try:
        yield
    except GraphInterrupt as pause:
        outcome.append({"__interrupt__": list(pause.args[0])})
    except ParentCommand as jump:
        outcome.append(jump.args[0])
