"""Keeps a module's own savers out of its trial runs."""

import sys
from collections.abc import Callable
from functools import wraps
from typing import Any

import edgewise
from edgewise.host.modules import after_import


def replace_savers() -> None:
    """Graphs compiled from now on keep their checkpoints in memory.

    This also covers a graph that the module runs as it is imported, or that a node runs.
    """
    _replace_in(edgewise.StateGraph, edgewise.InMemorySaver)

    def in_langgraph() -> None:
        from langgraph.checkpoint.memory import InMemorySaver

        from edgewise.host.langgraph.watching import for_each_new_graph, prepare

        _replace_in(sys.modules["langgraph.graph.state"].StateGraph, InMemorySaver)
        for_each_new_graph(prepare)

    after_import("langgraph.graph", in_langgraph)


def _replace_in(builder: Any, in_memory: Callable[[], Any]) -> None:
    original = builder.compile

    @wraps(original)
    def compile(self: Any, checkpointer: Any = None, *arguments: Any, **options: Any) -> Any:
        if not isinstance(checkpointer, bool | None):
            checkpointer = in_memory()
        return original(self, checkpointer, *arguments, **options)

    builder.compile = compile
