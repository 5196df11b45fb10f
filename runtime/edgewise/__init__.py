"""Draw a state graph, keep it as Python, see every edge that a run takes."""

from importlib import import_module
from typing import TYPE_CHECKING

from edgewise.engine.context import (
    RunnableConfig,
    Runtime,
    StreamWriter,
    get_config,
    get_runtime,
    get_stream_writer,
    interrupt,
    note,
)
from edgewise.engine.saver import InMemorySaver, Saver, SqliteSaver
from edgewise.errors import (
    GraphError,
    GraphRecursionError,
    InvalidGraphError,
    InvalidUpdateError,
    NodeTimeoutError,
    ResumeError,
    RouteError,
    StoreError,
)
from edgewise.graph.commands import Command, Interrupt, Overwrite, Send
from edgewise.graph.reducers import Remove, add_messages, append, merge
from edgewise.graph.retry import RetryPolicy
from edgewise.graph.schema import MessagesState
from edgewise.graph.topology import END, START

if TYPE_CHECKING:
    from edgewise.engine.compiled import CompiledGraph
    from edgewise.engine.history import StateSnapshot
    from edgewise.graph.builder import StateGraph
    from edgewise.trace.records import Crossing

__all__ = [
    "END",
    "START",
    "Command",
    "CompiledGraph",
    "Crossing",
    "GraphError",
    "GraphRecursionError",
    "InMemorySaver",
    "Interrupt",
    "InvalidGraphError",
    "InvalidUpdateError",
    "MessagesState",
    "NodeTimeoutError",
    "Overwrite",
    "Remove",
    "ResumeError",
    "RetryPolicy",
    "RouteError",
    "RunnableConfig",
    "Runtime",
    "Saver",
    "Send",
    "SqliteSaver",
    "StateGraph",
    "StateSnapshot",
    "StoreError",
    "StreamWriter",
    "add_messages",
    "append",
    "get_config",
    "get_runtime",
    "get_stream_writer",
    "interrupt",
    "merge",
    "note",
]
# These load the engine, which the window and the commands that only read do not need.
_HOMES = {
    "CompiledGraph": "engine.compiled",
    "Crossing": "trace.records",
    "StateGraph": "graph.builder",
    "StateSnapshot": "engine.history",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *_HOMES})
