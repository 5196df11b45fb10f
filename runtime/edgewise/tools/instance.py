"""One running copy of a server, and what a server says of a tool."""

import shlex
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit


@dataclass(frozen=True, slots=True)
class Instance:
    """Reached at `url`, or started by `command`."""

    url: str = ""
    command: tuple[str, ...] = ()

    def __str__(self) -> str:
        """For traces and errors, so without a query, which often holds a key."""
        parts = urlsplit(self.url)
        host = parts.netloc.rpartition("@")[2]
        return f"{parts.scheme}://{host}{parts.path}" if self.url else shlex.join(self.command)


@dataclass(frozen=True, slots=True)
class ToolSpec:
    """`repeatable` if the server marks the tool as read-only or idempotent."""

    name: str
    description: str
    input_schema: Mapping[str, Any]
    repeatable: bool = False
