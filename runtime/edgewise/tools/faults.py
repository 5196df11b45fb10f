"""What can go wrong in a tool call."""

from edgewise.errors import GraphError


class ToolError(GraphError):
    """A tool failed, or is not known."""


class Unreachable(ToolError, ConnectionError):
    """No server or registry answered. Trying again is safe, so a `RetryPolicy` covers it."""


class CallInDoubt(ToolError):
    """A call got no answer and may have had its effect, so it was not sent again."""
