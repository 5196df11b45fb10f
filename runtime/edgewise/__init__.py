"""Draw a state graph, keep it as Python, see every edge that a run takes."""

from edgewise.engine.compiled import CompiledGraph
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
from edgewise.engine.history import StateSnapshot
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
from edgewise.graph.builder import StateGraph
from edgewise.graph.commands import Command, Interrupt, Overwrite, Send
from edgewise.graph.reducers import Remove, add_messages, append, merge
from edgewise.graph.retry import RetryPolicy
from edgewise.graph.schema import MessagesState
from edgewise.graph.topology import END, START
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
