"""What a run's client and its workers tell each other. It goes through the log, as notes."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

from edgewise.host.protocol import Controls, Finished, Held, dumps, loads
from edgewise.trace.records import WORKER_NOTE, Note
from edgewise.trace.writer import RunWriter

NOTE = "temporal"


def post(writer: RunWriter, subject: str, value: Any) -> None:
    if isinstance(value, Controls | Finished | Held):
        value = dumps(value).decode()
    writer.note("", NOTE, [subject, value])


class Board:
    """What has been said since the run's latest lease began, after its step `first_step`."""

    def __init__(self, notes: Iterable[Note]) -> None:
        self._begin(0, False)
        self.read(notes)

    def _begin(self, first_step: int, is_fork: bool) -> None:
        self.first_step = first_step
        self.is_fork = is_fork
        self.controls = Controls()
        self.hold = False
        # Why tasks of a parallel step did not finish, and why the run as a whole came to rest.
        self.troubles: list[Finished | Held] = []
        self.ending: Finished | Held | None = None
        self.strangers: list[str] = []
        self.attempts: Counter[str] = Counter()

    def read(self, notes: Iterable[Note]) -> None:
        for note in notes:
            if note.kind == WORKER_NOTE:
                self.attempts[note.task] += 1
            elif note.kind == NOTE and not note.task:
                self._take(*note.data.peek())

    def _take(self, subject: str, value: Any) -> None:
        match subject:
            case "lease":
                self._begin(*value)
            case "controls":
                self.controls = loads(value)
            case "hold":
                self.hold = True
            case "trouble":
                self.troubles.append(loads(value))
            case "ending":
                self.ending = loads(value)
            case "stranger":
                self.strangers.append(value)
