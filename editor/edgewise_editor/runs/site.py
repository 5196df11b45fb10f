"""Where runs take place, and where they are stored."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from edgewise.project import ProjectError
from edgewise.trace.address import absolute

_HOST_AND_PORT = re.compile(r"([\w.-]+|\[[0-9a-fA-F:]+\]):\d{1,5}")


@dataclass(frozen=True, slots=True)
class Site:
    """Without `temporal`, this machine. Without `store` (it may hold a password), our own."""

    temporal: str | None = None
    store: str | None = field(default=None, repr=False)

    @classmethod
    def parse(cls, temporal: str | None, store: str | None, folder: Path | None = None) -> "Site":
        """A relative path counts from `folder`, or else from the current one."""
        if temporal is not None and not _HOST_AND_PORT.fullmatch(temporal):
            raise ProjectError("A Temporal server's address is HOST:PORT, as in localhost:7233.")
        return cls(temporal, absolute(store, folder) if store else None)


HERE = Site()
