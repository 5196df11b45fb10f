"""Call the tools of the MCP servers that a project names. These work on either engine."""

from edgewise.tools.calls import (
    RemoteTool,
    acall_tool,
    call_tool,
    find_tools,
    match_tool,
    server_tools,
)
from edgewise.tools.faults import CallInDoubt, ToolError, Unreachable

__all__ = [
    "CallInDoubt",
    "RemoteTool",
    "ToolError",
    "Unreachable",
    "acall_tool",
    "call_tool",
    "find_tools",
    "match_tool",
    "server_tools",
]
