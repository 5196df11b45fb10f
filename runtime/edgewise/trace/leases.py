"""Lets many processes write one run, and keeps out those whose work has been given to another.

A run that no one process has is under a lease. Within it, each part of the work has one holder,
the last to take it, and only that holder's rows are stored.
"""

import os
import time

from edgewise.errors import StoreError
from edgewise.trace.backend import HELD, Backend, Row
from edgewise.trace.records import RunInfo, RunStatus
from edgewise.trace.writer import RunWriter, storable

WHOLE_RUN = ""
_HOLD = """INSERT INTO holders SELECT ?, ?, ? WHERE {}
    ON CONFLICT (run, part) DO UPDATE SET token = excluded.token"""


class Superseded(StoreError):
    """The lease has ended, or another process has taken this part of the work."""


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
            execute(_HOLD.format("true"), (number, WHOLE_RUN, lease))
            self._backend.update_run(number, "running", None, None)

    def end(self, number: int, lease: str, status: RunStatus, error: str | None = None) -> None:
        """Stores how the run ended, unless this lease is over already."""
        with self._backend.locked(number) as execute:
            if execute(HELD, (number, WHOLE_RUN, lease)).fetchall():
                execute("DELETE FROM holders WHERE run = ?", (number,))
                self._backend.update_run(number, status, time.time(), error and storable(error))

    def take(self, number: int, lease: str, part: str) -> str | None:
        """A token with which to write, unless the lease is over."""
        token = os.urandom(8).hex()
        arguments = (number, part, token, number, WHOLE_RUN, lease)
        taken = self._backend.change(number, _HOLD.format(f"EXISTS ({HELD})"), arguments)
        return token if taken else None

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
        if not self._backend.append_held(self.info.number, row, self._part, self.token):
            raise Superseded(f"This process no longer has its part of run {self.info.number}.")
