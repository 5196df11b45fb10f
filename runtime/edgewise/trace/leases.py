"""Lets many processes write one run, and keeps out those whose work has been given to another.

A run that no one process has is under a lease. Within it, each part of the work has one holder,
the last to take it, and only that holder's rows are stored.
"""

import os
import time

from edgewise.errors import StoreError
from edgewise.trace.backend import Backend, Execute, Row
from edgewise.trace.records import RunInfo, RunStatus
from edgewise.trace.writer import RunWriter, storable

WHOLE_RUN = ""
_HOLD = """INSERT INTO holders VALUES (?, ?, ?)
    ON CONFLICT (run, part) DO UPDATE SET token = excluded.token"""


class Superseded(StoreError):
    """The lease has ended, or another process has taken this part of the work."""


def _holds(execute: Execute, number: int, part: str, token: str) -> bool:
    query = "SELECT token FROM holders WHERE run = ? AND part = ?"
    return (token,) in execute(query, (number, part)).fetchall()


class Leases:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend

    def current(self) -> dict[int, str]:
        """Each lease, by the number of its run."""
        return dict(self._backend.select("SELECT run, token FROM holders WHERE part = ''"))

    def of(self, number: int) -> str | None:
        query = "SELECT token FROM holders WHERE run = ? AND part = ''"
        return next((token for (token,) in self._backend.select(query, (number,))), None)

    def begin(self, number: int, lease: str) -> None:
        with self._backend.locked(number) as execute:
            execute(_HOLD, (number, WHOLE_RUN, lease))
            self._backend.update_run(number, "running", None, None)

    def end(self, number: int, lease: str, status: RunStatus, error: str | None = None) -> None:
        """Stores how the run ended, unless this lease is over already."""
        with self._backend.locked(number) as execute:
            if _holds(execute, number, WHOLE_RUN, lease):
                execute("DELETE FROM holders WHERE run = ?", (number,))
                self._backend.update_run(number, status, time.time(), error and storable(error))

    def take(self, number: int, lease: str, part: str) -> str | None:
        """A token with which to write, unless the lease is over."""
        token = os.urandom(8).hex()
        with self._backend.locked(number) as execute:
            if not _holds(execute, number, WHOLE_RUN, lease):
                return None
            execute(_HOLD, (number, part, token))
        return token

    def writer(self, run: RunInfo, part: str, token: str) -> "Holder":
        """The lease itself is the token for `WHOLE_RUN`."""
        return Holder(self._backend, run, part, token)


class Holder(RunWriter):
    """Writes for as long as `token` holds its part, and raises `Superseded` after that."""

    def __init__(self, backend: Backend, run: RunInfo, part: str, token: str) -> None:
        super().__init__(backend)
        self.info = run
        self.token = token
        self._part = part

    def append(self, row: Row) -> None:
        number = self.info.number
        with self._backend.locked(number) as execute:
            if not _holds(execute, number, self._part, self.token):
                raise Superseded(f"This process no longer has its part of run {number}.")
            super().append(row)
