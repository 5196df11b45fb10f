"""Ready-made nodes and routers. They are plain functions, so they run on either engine."""

from importlib import import_module
from typing import TYPE_CHECKING

from edgewise.nodes.faults import (
    PACKAGES,
    AllFailed,
    ModelError,
    NodeFileError,
    PromptError,
)
from edgewise.packages import require_packages

if TYPE_CHECKING:
    from edgewise.nodes.agent import run_agent
    from edgewise.nodes.first import first_of
    from edgewise.nodes.prompt import prompt_node
    from edgewise.nodes.router import match_router
    from edgewise.nodes.tool import Tool

__all__ = [
    "AllFailed",
    "ModelError",
    "NodeFileError",
    "PromptError",
    "Tool",
    "first_of",
    "match_router",
    "prompt_node",
    "run_agent",
]

_HOMES = {
    "Tool": "tool",
    "match_router": "router",
    "prompt_node": "prompt",
    "run_agent": "agent",
    "first_of": "first",
}


def __getattr__(name: str) -> object:
    # Most need other packages, which are slow to import and which an interpreter may lack.
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    if name != "first_of":
        require_packages(__name__, PACKAGES)
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
