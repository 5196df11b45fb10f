"""The errors that Edgewise raises itself."""

from collections.abc import Iterable


class GraphError(Exception):
    """A fault whose message says what is wrong, where, and what to do."""


class InvalidGraphError(GraphError, ValueError):
    """The graph, or the way it was called, cannot work."""


class InvalidUpdateError(GraphError):
    """A node or the input wrote something that the state cannot take."""


class RouteError(GraphError):
    """A router, a `goto` or a `Send` chose a way that does not exist."""


class GraphRecursionError(GraphError, RecursionError):
    """A run reached its limit of steps."""


class NodeTimeoutError(GraphError, TimeoutError):
    """A node ran past its timeout."""


class ResumeError(GraphError):
    """A run cannot go on as asked. What is stored stays as it was."""


class StoreError(GraphError):
    """The run store cannot be read or written."""


class Busy(StoreError):
    """Another caller holds the run or its thread."""


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """A sentence, led by a space, that offers the nearest known word; empty if none is near."""
    from difflib import get_close_matches

    near = get_close_matches(word, list(known), n=1)
    return f' Did you mean "{near[0]}"?' if near else ""
