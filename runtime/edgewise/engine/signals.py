"""What unwinds a run without being a failure. `except Exception` lets these pass."""

from collections.abc import Sequence
from typing import Any

from edgewise.graph.commands import Command, Interrupt
from edgewise.trace.records import RunStatus


class Paused(BaseException):
    """The run waits: for answers if there are `interrupts`, else just to be resumed."""

    def __init__(self, interrupts: Sequence[Interrupt] = (), status: RunStatus = "paused") -> None:
        self.interrupts = tuple(interrupts)
        self.status = status


class ToParent(BaseException):
    """Carries a `Command.PARENT` out of a subgraph, from the node `source` in it."""

    def __init__(self, command: Command[Any], source: str) -> None:
        self.command = command
        self.source = source
