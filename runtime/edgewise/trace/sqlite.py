"""The run store in one SQLite file."""

from __future__ import annotations

import dataclasses
import json
import os
import sqlite3
import threading
import time
import weakref
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import quote
from zlib import crc32

from edgewise.errors import Busy, StoreError
from edgewise.trace.backend import APPLICATION, FORMAT, HELD, Execute, Row, forget_deleted, span
from edgewise.trace.claims import Claims
from edgewise.trace.records import RunInfo

BUSY_SECONDS = 60
READ_AHEAD = 64

SCHEMA = f"""
CREATE TABLE runs (
    number INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT NOT NULL UNIQUE, thread TEXT NOT NULL,
    module TEXT, graph TEXT, engine TEXT, status TEXT, started REAL, ended REAL, summary TEXT,
    error TEXT, parent INTEGER, parent_steps INTEGER, fork INTEGER, topology TEXT, source TEXT,
    deleted INTEGER NOT NULL DEFAULT 0);
CREATE INDEX runs_by_thread ON runs (thread);
CREATE INDEX runs_by_parent ON runs (parent) WHERE parent IS NOT NULL;
CREATE TABLE log (
    id INTEGER PRIMARY KEY, head_crc INTEGER, data_crc INTEGER, head BLOB, data BLOB);
CREATE TABLE blobs (digest TEXT PRIMARY KEY, crc INTEGER, data BLOB);
CREATE TABLE uses (run INTEGER, digest TEXT, PRIMARY KEY (run, digest)) WITHOUT ROWID;
CREATE INDEX uses_by_digest ON uses (digest);
CREATE TABLE holders (run INTEGER, part TEXT, token TEXT, PRIMARY KEY (part, run)) WITHOUT ROWID;
PRAGMA application_id = {APPLICATION};
PRAGMA user_version = {FORMAT}
"""
RUN_COLUMNS = [
    *(column.name for column in dataclasses.fields(RunInfo)),
    "topology",
    "source",
    "deleted",
]
APPEND = """INSERT INTO log VALUES
    ((SELECT coalesce(max(id), ?) + 1 FROM log WHERE id BETWEEN ? AND ?), ?, ?, ?, ?)"""
_FULL = " If the disk is full, free some space and resume the run."
_ADVICE = {
    sqlite3.SQLITE_FULL: _FULL,
    sqlite3.SQLITE_IOERR: _FULL,
    sqlite3.SQLITE_BUSY: f" Another program has been writing to it for {BUSY_SECONDS} s. End that"
    " program, and resume the run.",
    sqlite3.SQLITE_TOOBIG: " A value may take 1 GB as JSON. Keep so large a one in a file, and its"
    " path in the state.",
}


def _close(database: sqlite3.Connection, lock: threading.RLock, process: int) -> None:
    """For a store that nobody closed. After a fork, the connection is still the parent's."""
    if process == os.getpid():
        with lock:
            database.close()


def _address(path: Path) -> str:
    """SQLite reads a store through files beside it, unless it is told that nobody can write."""
    writable = os.access(path, os.W_OK) and os.access(path.parent, os.W_OK)
    in_use = path.with_name(path.name + "-wal").exists()
    # Not `as_uri`, which gives a Windows share as a host, and SQLite refuses that.
    return f"file:{quote(os.fsencode(path))}{'' if writable or in_use else '?immutable=1'}"


class SqliteBackend:
    """A `Backend` in a file, or in memory if there is no path."""

    def __init__(self, path: Path | None) -> None:
        self._path = path
        self._lock = threading.RLock()
        self._claims = Claims(path)
        self._latest: dict[int, bytes] = {}
        with self._access():
            if path and not path.exists():
                path.parent.mkdir(parents=True, exist_ok=True)
                path.touch(mode=0o600)
            self._db = sqlite3.connect(
                _address(path) if path else ":memory:",
                uri=True,
                timeout=BUSY_SECONDS,
                isolation_level=None,
                check_same_thread=False,
            )
            weakref.finalize(self, _close, self._db, self._lock, os.getpid())
            try:
                self._prepare()
            except BaseException:
                self._db.close()
                raise

    def _prepare(self) -> None:
        if self._is_empty():
            if self._path:
                self._path.chmod(0o600)
                self._use_write_ahead_log()
            with self._transaction():
                if self._is_empty():
                    for statement in SCHEMA.split(";"):
                        self._db.execute(statement)
        self._db.execute("PRAGMA synchronous = NORMAL")

    def _is_empty(self) -> bool:
        application, version, tables = self._db.execute(
            "SELECT *, (SELECT count(*) FROM sqlite_master)"
            " FROM pragma_application_id, pragma_user_version"
        ).fetchone()
        if (application, version, tables) == (0, 0, 0):
            return True
        if application != APPLICATION:
            raise StoreError(f"{self._path} is not an Edgewise run store. Name another file.")
        if version > FORMAT:
            raise StoreError(
                f"{self._path} was written by a newer Edgewise (format {version}; this one reads"
                f" format {FORMAT}). Upgrade Edgewise to open it."
            )
        return False

    def _use_write_ahead_log(self) -> None:
        # SQLite does not wait for this lock, and several processes may be creating the store.
        deadline = time.monotonic() + BUSY_SECONDS
        while True:
            try:
                self._db.execute("PRAGMA journal_mode = WAL")
                return
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                    raise
                time.sleep(0.01)

    def _damaged(self, detail: object) -> StoreError:
        return StoreError(
            f"The run store {self._path} is damaged ({detail}). It was left as it is; restore it"
            " from a copy, or move it away to start a new one."
        )

    def _explained(self, error: Exception) -> StoreError:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB) or "no such col" in str(error):
            return self._damaged(error)
        too_big = isinstance(error, OverflowError) and "INT_MAX" in str(error)
        advice = _ADVICE.get(sqlite3.SQLITE_TOOBIG if too_big else code, "")
        return StoreError(f"Cannot use the run store {self._path or 'in memory'}: {error}.{advice}")

    @contextmanager
    def _access(self) -> Iterator[None]:
        with self._lock:
            try:
                yield
            except (sqlite3.Error, OSError, OverflowError, UnicodeError) as error:
                raise self._explained(error) from error

    @contextmanager
    def _transaction(self) -> Iterator[None]:
        with self._access(), self._db:
            self._db.execute("BEGIN IMMEDIATE")
            yield

    @contextmanager
    def locked(self, number: int) -> Iterator[Execute]:
        with self._transaction():
            yield self._db.execute

    def select(self, query: str, arguments: Sequence[Any] = ()) -> list[Any]:
        with self._access():
            return self._db.execute(query, arguments).fetchall()

    def change(self, number: int, statement: str, arguments: Sequence[Any]) -> int:
        with self.locked(number):
            return self._db.execute(statement, arguments).rowcount

    def append_held(self, number: int, row: Row, part: str, token: str) -> bool:
        with self.locked(number):
            if held := self.select(HELD, (number, part, token)):
                self._insert(number, row)
            return bool(held)

    def add_run(self, fields: Mapping[str, Any], first: Row, newest: int | None) -> int:
        number = 0
        try:
            with self._transaction():
                found = self.runs(1, thread=fields["thread"], deleted=0)
                if newest is not None and newest != (found[0]["number"] if found else 0):
                    raise Busy(f'Another run has just started on thread "{fields["thread"]}".')
                marks = ",".join("?" * len(fields))
                insert = f"INSERT INTO runs ({','.join(fields)}) VALUES ({marks})"
                number = self._db.execute(insert, tuple(fields.values())).lastrowid or 0
                self._insert(number, first)
                self._claims.claim(number)
        except BaseException:
            self.release(number)
            raise
        return number

    def update_run(self, number: int, status: str, ended: float | None, error: str | None) -> None:
        with self._access():
            update = "UPDATE runs SET status = ?, ended = ?, error = ? WHERE number = ?"
            self._db.execute(update, (status, ended, error, number))

    def runs(self, limit: int | None = None, **equal: Any) -> list[dict[str, Any]]:
        where = " AND ".join(f"{column} = ?" for column in equal) or "1"
        columns = ",".join(RUN_COLUMNS)
        query = f"SELECT {columns} FROM runs WHERE {where} ORDER BY number DESC LIMIT ?"
        rows = self.select(query, (*equal.values(), -1 if limit is None else limit))
        return [dict(zip(RUN_COLUMNS, row, strict=True)) for row in rows]

    def delete_run(self, number: int) -> None:
        with self._transaction():
            self._db.execute("PRAGMA secure_delete = ON")
            self._latest = {}
            forget_deleted(self._db.execute, number)

    def append(self, number: int, row: Row) -> None:
        if row.blobs:
            with self._transaction():
                self._insert(number, row)
            return
        # Each step comes this way, and one statement is its own transaction.
        with self._lock:
            try:
                self._insert(number, row)
            except sqlite3.Error as error:
                raise self._explained(error) from error

    def _insert(self, number: int, row: Row) -> None:
        head, data, blobs = row
        run = self._db.execute
        for digest, blob in blobs.items():
            if not run("SELECT 1 FROM blobs WHERE digest = ?", (digest,)).fetchall():
                run("INSERT INTO blobs VALUES (?, ?, ?)", (digest, crc32(blob), blob))
            run("INSERT OR IGNORE INTO uses VALUES (?, ?)", (number, digest))
        low, high = span(number)
        run(APPEND, (low, low, high, crc32(head), crc32(data), head, data))

    def _checked(self, query: str, *arguments: Any) -> dict[Any, bytes]:
        with self._access():
            rows = self._db.execute(query, arguments).fetchall()
        found = {key: data for key, crc, data in rows if type(data) is bytes and crc32(data) == crc}
        if len(found) < len(rows):
            raise self._damaged("a record fails its checksum")
        return found

    def heads(self, number: int, after: int, limit: int | None) -> list[bytes]:
        low, high = span(number)
        query = "SELECT id, head_crc, head FROM log WHERE id > ? AND id <= ? ORDER BY id"
        heads: list[bytes] = []
        with self._access():
            last = high if limit is None else low + after + limit
            for expected, (id, crc, head) in enumerate(
                self._db.execute(query, (low + after, last)), low + after + 1
            ):
                if id != expected:
                    raise self._damaged("a record is missing")
                if type(head) is not bytes or crc32(head) != crc:
                    raise self._damaged("a record fails its checksum")
                heads.append(head)
        return heads

    def data(self, rows: Sequence[int]) -> dict[int, bytes]:
        query = "SELECT id, data_crc, data FROM log WHERE id IN (SELECT value FROM json_each(?))"
        # The payloads of a step's `Send`s share one row, which is asked for once for each.
        found = self._latest
        if len(rows) != 1 or rows[0] not in found:
            # Whoever asks for one row after the other is reading the whole run.
            in_turn = len(rows) == 1 and rows[0] - 1 in found
            wanted = list(range(rows[0], rows[0] + READ_AHEAD)) if in_turn else rows
            found = self._checked(query, json.dumps(wanted))
            self._latest = found if len(rows) == 1 else {}
        if not all(row in found for row in rows):
            raise StoreError("This run has been deleted.")
        return found

    def blob(self, digest: str) -> bytes:
        found = self._checked("SELECT digest, crc, data FROM blobs WHERE digest = ?", digest)
        if not found:
            raise self._damaged("a value is missing")
        return found[digest]

    def claim(self, number: int) -> bool:
        with self._access():
            return self._claims.claim(number)

    def release(self, number: int) -> None:
        with self._access():
            self._claims.release(number)

    def is_claimed(self, number: int) -> bool:
        with self._access():
            return self._claims.is_claimed(number)

    def close(self) -> None:
        with self._access():
            self._claims.close()
            self._db.close()
