"""What the run store needs from a database."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Any, NamedTuple, Protocol

# A row's id is its run's number, shifted by this, plus its place in the run counted from 1.
RUN_BITS = 32
FORMAT = 1
APPLICATION = int.from_bytes(b"Edgw")
UNNEEDED = """SELECT parent FROM runs WHERE number = ? AND deleted = 1
    AND NOT EXISTS (SELECT 1 FROM runs WHERE parent = ?)"""
DELETE_UNUSED = """DELETE FROM blobs WHERE digest = ?
    AND NOT EXISTS (SELECT 1 FROM uses WHERE uses.digest = blobs.digest)"""
HELD = "SELECT 1 FROM holders WHERE run = ? AND part = ? AND token = ?"

# Runs a statement that has a `?` for each argument, and gives a cursor.
Execute = Callable[[str, Sequence[Any]], Any]


def span(number: int) -> tuple[int, int]:
    """The ids between which a run's rows lie."""
    return number << RUN_BITS, ((number + 1) << RUN_BITS) - 1


def forget_deleted(execute: Execute, number: int) -> None:
    """`Backend.delete_run`, within a transaction."""
    execute("UPDATE runs SET deleted = 1 WHERE number = ?", (number,))
    while unneeded := execute(UNNEEDED, (number, number)).fetchall():
        used = execute("SELECT digest FROM uses WHERE run = ?", (number,)).fetchall()
        execute("DELETE FROM runs WHERE number = ?", (number,))
        execute("DELETE FROM uses WHERE run = ?", (number,))
        execute("DELETE FROM log WHERE id BETWEEN ? AND ?", span(number))
        for digest in used:
            execute(DELETE_UNUSED, digest)
        number = unneeded[0][0] or 0


class Row(NamedTuple):
    """One commit: records, the values that they point into, and large values by digest."""

    head: bytes
    data: bytes
    blobs: Mapping[str, bytes]


class Backend(Protocol):
    """Every method may be called from any thread, and raises `StoreError` when it fails."""

    def add_run(self, fields: Mapping[str, Any], first: Row, newest: int | None) -> int:
        """Stores and claims a run, and gives its number.

        Unless `newest` is `None`, it must still be the thread's newest run (0 for none).
        """

    def update_run(self, number: int, status: str, ended: float | None, error: str | None) -> None:
        """Stores how a run stands."""

    def runs(self, limit: int | None = None, **equal: Any) -> list[dict[str, Any]]:
        """The runs whose columns have these values, newest first."""

    def delete_run(self, number: int) -> None:
        """Hides a run, and frees all that no visible run builds on."""

    def append(self, number: int, row: Row) -> None:
        """Commits a row at the end of a run."""

    def append_held(self, number: int, row: Row, part: str, token: str) -> bool:
        """Appends only if `token` holds that part of the run, and says whether it did."""

    def heads(self, number: int, after: int, limit: int | None) -> list[bytes]:
        """The records of each row of a run but the first `after`, up to `limit` rows."""

    def data(self, rows: Sequence[int]) -> dict[int, bytes]:
        """The values in these rows, by row id."""

    def blob(self, digest: str) -> bytes:
        """A large value."""

    def select(self, query: str, arguments: Sequence[Any] = ()) -> list[Any]:
        """The rows that a query gives."""

    def locked(self, number: int) -> AbstractContextManager[Execute]:
        """One transaction, also for this thread's other calls, in which nobody else has the run."""

    def change(self, number: int, statement: str, arguments: Sequence[Any]) -> int:
        """One statement as if `locked`, but in one round trip. Gives how many rows it changed."""

    def claim(self, number: int) -> bool:
        """Takes a run for this process until it is released or the process ends."""

    def release(self, number: int) -> None:
        """Gives up a claim."""

    def is_claimed(self, number: int) -> bool:
        """Whether a live process has the run."""

    def close(self) -> None:
        """Ends the connection and all its claims."""
