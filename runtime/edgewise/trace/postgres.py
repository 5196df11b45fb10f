"""The run store in a PostgreSQL database, which many machines can reach."""

import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict

from edgewise.errors import Busy, StoreError
from edgewise.trace.address import without_password
from edgewise.trace.backend import APPLICATION, FORMAT, HELD, Execute, Row, forget_deleted, span

# Without these, a server that is gone would be waited for for many minutes.
PATIENCE = {"connect_timeout": 10, "keepalives_idle": 30, "tcp_user_timeout": 60_000}
# A machine that freezes in mid-commit must not keep its run locked.
SESSION = "SET search_path = edgewise; SET idle_in_transaction_session_timeout = '60s'"
SCHEMA = f"""
CREATE SCHEMA IF NOT EXISTS edgewise;
CREATE TABLE format AS SELECT {FORMAT} AS version;
CREATE TABLE runs (
    number integer PRIMARY KEY GENERATED ALWAYS AS IDENTITY, id text NOT NULL UNIQUE,
    thread text NOT NULL, module text, graph text, engine text, status text, started float8,
    ended float8, summary text, error text, parent integer, parent_steps integer, fork boolean,
    topology text, source text, deleted integer NOT NULL DEFAULT 0);
CREATE INDEX ON runs (thread);
CREATE INDEX ON runs (parent);
CREATE TABLE log (id bigint PRIMARY KEY, head bytea, data bytea);
CREATE TABLE blobs (digest text PRIMARY KEY, data bytea);
CREATE TABLE uses (run integer, digest text REFERENCES blobs, PRIMARY KEY (run, digest));
CREATE INDEX ON uses (digest);
CREATE TABLE holders (run integer, part text, token text, PRIMARY KEY (run, part));
CREATE INDEX ON holders (run) WHERE part = '';
"""
APPEND = """INSERT INTO log
    SELECT coalesce(max(id), ?) + 1, ?, ? FROM log WHERE id BETWEEN ? AND ?"""
ADD_BLOB = "INSERT INTO blobs VALUES (?, ?) ON CONFLICT DO NOTHING"
ADD_USE = "INSERT INTO uses VALUES (?, ?) ON CONFLICT DO NOTHING"
LOCK_RUN = "SELECT 1 FROM runs WHERE number = ? FOR UPDATE"
CLAIMED = f"""SELECT 1 FROM pg_locks WHERE locktype = 'advisory' AND classid = {APPLICATION}
    AND objid = ?::integer::oid AND objsubid = 2
    AND database = (SELECT oid FROM pg_database WHERE datname = current_database())"""
# No run has the number 0, so its lock serves for changes to the store as a whole.
LOCK_STORE = f"SELECT pg_advisory_xact_lock({APPLICATION}, 0)"


def _storable(value: Any) -> Any:
    return value.replace("\0", "\ufffd") if isinstance(value, str) else value


class PostgresBackend:
    """A `Backend` in the schema `edgewise`. A lost connection is made again at the next call."""

    def __init__(self, url: str, create: bool) -> None:
        self._name = without_password(url)
        try:
            self._options: dict[str, Any] = PATIENCE | conninfo_to_dict(url)
        except psycopg.Error:
            # Its message quotes the part that it could not read, which may be the password.
            raise StoreError(
                f"{self._name} is not a valid PostgreSQL URL. In a password, write % as %25."
            ) from None
        self._lock = threading.RLock()
        self._depth = 0
        self._claims: set[int] = set()
        self._latest: dict[int, bytes] = {}
        self._db = self._connect()
        try:
            self._prepare(create)
        except BaseException:
            self.close()
            raise

    def _connect(self) -> psycopg.Connection[Any]:
        with self._explained():
            connection = psycopg.connect(autocommit=True, **self._options)
            connection.execute(SESSION)
        self._claims.clear()
        return connection

    def _prepare(self, create: bool) -> None:
        with self._transaction():
            self._execute(LOCK_STORE)
            exists = (
                "SELECT 1 FROM pg_tables WHERE schemaname = 'edgewise' AND tablename = 'format'"
            )
            if not self.select(exists):
                if not create:
                    raise StoreError(f"No runs are stored in {self._name} yet.")
                self._db.execute(SCHEMA)
            [(version,)] = self.select("SELECT version FROM format")
        if version > FORMAT:
            raise StoreError(
                f"{self._name} was written by a newer Edgewise (format {version}; this one reads"
                f" format {FORMAT}). Upgrade Edgewise to open it."
            )

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (psycopg.Error, UnicodeError) as error:
            cause = str(error).partition("\n")[0].rstrip(".")
            raise StoreError(f"Cannot use the run store {self._name}: {cause}.") from None

    @contextmanager
    def _access(self) -> Iterator[None]:
        with self._lock, self._explained():
            if self._db.broken and not self._depth:
                self._db = self._connect()
            yield

    @contextmanager
    def _transaction(self) -> Iterator[None]:
        with self._access(), self._db.transaction():
            self._depth += 1
            try:
                yield
            finally:
                self._depth -= 1

    def _execute(self, query: str, arguments: Sequence[Any] = ()) -> psycopg.Cursor[Any]:
        with self._access():
            marked = query.replace("?", "%s")
            return self._db.execute(marked, list(map(_storable, arguments)), binary=True)

    def select(self, query: str, arguments: Sequence[Any] = ()) -> list[Any]:
        return self._execute(query, arguments).fetchall()

    @contextmanager
    def locked(self, number: int) -> Iterator[Execute]:
        with self._transaction():
            self._execute(LOCK_RUN, (number,))
            yield self._execute

    def change(self, number: int, statement: str, arguments: Sequence[Any]) -> int:
        # Statements that are sent together are one transaction, and each sees the latest commits.
        both = f"{LOCK_RUN}; {statement}".replace("?", "%s")
        with self._access():
            cursor = psycopg.ClientCursor(self._db).execute(both, (number, *arguments))
            cursor.nextset()
            return cursor.rowcount

    def add_run(self, fields: Mapping[str, Any], first: Row, newest: int | None) -> int:
        number = 0
        try:
            with self._transaction():
                self._execute(LOCK_STORE)
                found = self.runs(1, thread=fields["thread"], deleted=0)
                if newest is not None and newest != (found[0]["number"] if found else 0):
                    raise Busy(f'Another run has just started on thread "{fields["thread"]}".')
                marks = ",".join("?" * len(fields))
                insert = f"INSERT INTO runs ({','.join(fields)}) VALUES ({marks}) RETURNING number"
                number = int(self.select(insert, tuple(fields.values()))[0][0])
                self.append(number, first)
                self.claim(number)
        except BaseException:
            self.release(number)
            raise
        return number

    def update_run(self, number: int, status: str, ended: float | None, error: str | None) -> None:
        update = "UPDATE runs SET status = ?, ended = ?, error = ? WHERE number = ?"
        self._execute(update, (status, ended, error, number))

    def runs(self, limit: int | None = None, **equal: Any) -> list[dict[str, Any]]:
        where = " AND ".join(f"{column} = ?" for column in equal) or "true"
        query = f"SELECT * FROM runs WHERE {where} ORDER BY number DESC LIMIT ?"
        cursor = self._execute(query, (*equal.values(), limit))
        names = [column.name for column in cursor.description or ()]
        return [dict(zip(names, row, strict=True)) for row in cursor.fetchall()]

    def delete_run(self, number: int) -> None:
        with self._transaction():
            self._execute(LOCK_STORE)
            self._latest = {}
            forget_deleted(self._execute, number)

    def append(self, number: int, row: Row) -> None:
        self._append(number, row, APPEND, ())

    def append_held(self, number: int, row: Row, part: str, token: str) -> bool:
        return self._append(number, row, f"{APPEND} HAVING EXISTS ({HELD})", (number, part, token))

    def _append(self, number: int, row: Row, statement: str, more: Sequence[Any]) -> bool:
        low, high = span(number)
        with self._transaction() if row.blobs else nullcontext():
            # Values go first, so that other tasks of the run need not wait while they are sent.
            for digest, blob in sorted(row.blobs.items()):
                if not self.select("SELECT 1 FROM blobs WHERE digest = ? FOR KEY SHARE", (digest,)):
                    self._execute(ADD_BLOB, (digest, blob))
                self._execute(ADD_USE, (number, digest))
            # Under the lock, rows become visible in the order of their ids, as readers expect.
            return self.change(number, statement, (low, row.head, row.data, low, high, *more)) > 0

    def heads(self, number: int, after: int, limit: int | None) -> list[bytes]:
        low, high = span(number)
        query = "SELECT head FROM log WHERE id > ? AND id <= ? ORDER BY id LIMIT ?"
        return [head for (head,) in self.select(query, (low + after, high, limit))]

    def data(self, rows: Sequence[int]) -> dict[int, bytes]:
        # The payloads of a step's `Send`s share one row, which is asked for once for each.
        found = self._latest
        if not found.keys() >= set(rows):
            query = "SELECT id, data FROM log WHERE id = ANY(?)"
            found = self._latest = dict(self.select(query, (list(rows),)))
        if not found.keys() >= set(rows):
            raise StoreError("This run has been deleted.")
        return found

    def blob(self, digest: str) -> bytes:
        found: list[tuple[bytes]] = self.select(
            "SELECT data FROM blobs WHERE digest = ?", (digest,)
        )
        if not found:
            raise StoreError(f"The run store {self._name} is damaged: a value is missing.")
        return found[0][0]

    def claim(self, number: int) -> bool:
        query = f"SELECT pg_try_advisory_lock({APPLICATION}, ?::integer)"
        with self._access():
            if number in self._claims or self.select(query, (number,)) != [(True,)]:
                return False
            self._claims.add(number)
            return True

    def release(self, number: int) -> None:
        with self._lock:
            if number in self._claims:
                self._claims.remove(number)
                self._execute(f"SELECT pg_advisory_unlock({APPLICATION}, ?::integer)", (number,))

    def is_claimed(self, number: int) -> bool:
        return bool(self.select(CLAIMED, (number,)))

    def close(self) -> None:
        with self._lock:
            self._db.close()
