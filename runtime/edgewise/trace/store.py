"""The runs of a project or a saver: start, find, read and delete them."""

import json
import os
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, field, fields, replace
from functools import cache, cached_property, partial
from itertools import islice
from operator import itemgetter
from pathlib import Path
from types import TracebackType
from typing import Any, Self

from edgewise.errors import Busy, StoreError
from edgewise.graph.topology import Topology
from edgewise.packages import require_packages
from edgewise.trace.address import absolute, is_url, moved_along
from edgewise.trace.backend import Backend
from edgewise.trace.leases import Leases
from edgewise.trace.log import RunLog
from edgewise.trace.records import Note, RunInfo
from edgewise.trace.rows import RowBuilder
from edgewise.trace.sqlite import SqliteBackend
from edgewise.trace.writer import SUMMARY_LENGTH, RunWriter, Writes, storable

SHORTEST_PREFIX = 4
LONGEST_NUMBER = 12
# The kind of note that names the code which a run had run until then.
CODE_NOTE = "earlier code"
_INFO = [column.name for column in fields(RunInfo)]

RunRef = int | str


@dataclass(frozen=True)
class Origin:
    """What a run ran."""

    module: str = ""
    graph: str = ""
    engine: str = "edgewise"
    topology: Topology = field(default_factory=Topology)
    source: str = ""

    @cached_property
    def topology_text(self) -> str:
        return json.dumps(self.topology.to_json(), separators=(",", ":"))


@dataclass(frozen=True, slots=True)
class EarlierCode:
    """What a run ran `until` it was resumed with other code."""

    until: float
    topology: Topology
    source: str


def store_path(root: Path) -> Path:
    return root / ".edgewise" / "runs.db"


class RunStore:
    """A run is named by its number, its id or the start of it, or `last`."""

    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._module_now: Callable[[str], str] = str
        self.leases = Leases(backend)

    @classmethod
    def open(cls, path: str | os.PathLike[str], create: bool = True) -> Self:
        file = Path(path).resolve()
        if not create and not file.exists():
            raise StoreError(f"No runs are stored in {file} yet.")
        return cls(SqliteBackend(file))

    @classmethod
    def in_memory(cls) -> Self:
        return cls(SqliteBackend(None))

    @classmethod
    def in_project(cls, root: Path, create: bool = True) -> Self:
        path = store_path(root)
        if create and not (ignore := path.with_name(".gitignore")).exists():
            try:
                path.parent.mkdir(mode=0o700, exist_ok=True)
                ignore.write_text("*\n", encoding="utf-8")
            except OSError as error:
                raise StoreError(
                    f"Cannot store runs in {path.parent}: {error.strerror}."
                ) from error
        store = cls.open(path, create)
        store._module_now = cache(partial(moved_along, root.resolve()))
        return store

    @classmethod
    def at(cls, root: Path, address: str | None, create: bool = True) -> Self:
        """The store at a PostgreSQL URL or a path, or without one, that of the project."""
        if address is None:
            return cls.in_project(root, create)
        if not is_url(address):
            return cls.open(absolute(address), create)
        require_packages("A PostgreSQL store", {"psycopg": '"psycopg[binary]"'})
        from edgewise.trace.postgres import PostgresBackend

        return cls(PostgresBackend(address, create))

    def close(self) -> None:
        self._backend.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        self.close()

    def runs(
        self,
        module: str | None = None,
        graph: str | None = None,
        thread: str | None = None,
        search: str = "",
        limit: int | None = None,
    ) -> list[RunInfo]:
        """Newest first. Each word of `search` must occur in what is listed of a run."""
        wanted = {"graph": graph, "thread": thread, "deleted": 0}
        equal = {column: value for column, value in wanted.items() if value is not None}
        words = search.casefold().split()
        most = None if words else limit
        if module is None:
            rows = self._backend.runs(most, **equal)
        else:
            stored = self._backend.select("SELECT DISTINCT module FROM runs")
            names = [name for (name,) in stored if self._module_now(name) == module]
            rows = [row for name in names for row in self._backend.runs(most, module=name, **equal)]
            rows.sort(key=itemgetter("number"), reverse=True)
        found = (run for run in map(self._info, rows) if all(word in _text(run) for word in words))
        return list(islice(found, limit))

    def run(self, ref: RunRef) -> RunInfo:
        return self._info(self._find(ref))

    def has(self, id: str) -> bool:
        return bool(self._backend.runs(deleted=0, id=id))

    def topology(self, ref: RunRef) -> Topology:
        """The graph with which a run last went on."""
        return self._topology(self._find(ref)["topology"])

    def source(self, ref: RunRef) -> str:
        """The module with which a run last went on."""
        return self._backend.blob(self._find(ref)["source"]).decode()

    def earlier_code(self, log: RunLog) -> list[EarlierCode]:
        """Oldest first."""
        changes = [(note.time, note.data.load()) for note in code_changes(log)]
        return [
            EarlierCode(time, self._topology(topology), self._backend.blob(source).decode())
            for time, (topology, source) in changes
        ]

    def _topology(self, digest: str) -> Topology:
        return Topology.from_json(json.loads(self._backend.blob(digest)))

    def log(self, ref: RunRef, steps: int | None = None, rows: int | None = None) -> RunLog:
        """A run's log as it is now, as it was after so many steps, or only its first `rows`."""
        run = last = self.run(ref)
        lineage = [(run, steps)]
        while run.parent is not None:
            steps = (
                run.parent_steps if steps is None or not run.fork else min(steps, run.parent_steps)
            )
            parents = self._backend.runs(number=run.parent)
            if not parents or run.parent >= run.number:
                raise StoreError(f"The store is damaged: run {run.number} has lost its parent.")
            heir, run = run, self._info(parents[0])
            if parents[0]["deleted"]:
                run = replace(run, id=heir.id)
            lineage.append((run, steps))
        return RunLog(self._backend, lineage[::-1], lambda: self.run(last.number), rows)

    def delete(self, ref: RunRef) -> None:
        """Deletes a run. What later runs build on stays until they are deleted too."""
        with self._claimed(ref) as number:
            self._backend.delete_run(number)

    def succeeding(self, newest: RunInfo | None) -> AbstractContextManager[object]:
        """Keeps a thread's newest run as it is, while the next one begins from its state."""
        if newest and newest.status == "running":
            raise Busy(f'Thread "{newest.thread}" is busy with run {newest.number}.')
        return self._claimed(newest.number) if newest else nullcontext()

    def begin(
        self,
        origin: Origin,
        thread: str | None = None,
        input: Writes = (),
        parent: int | None = None,
        parent_steps: int = 0,
        fork: bool = False,
        state: dict[str, Any] | None = None,
        newest: int | None = None,
        withheld: Any = None,
    ) -> RunWriter:
        """Starts a run from its parent's first steps, or else from `state`.

        With `newest`, it is refused if that is no longer the thread's newest run (0 for none).
        `withheld` goes to `RunWriter.withhold` before the input is stored.
        """
        writer = RunWriter(self._backend)
        writer.withhold(withheld)
        id = os.urandom(8).hex()
        if fork and parent is not None:
            source = self.run(parent)
            summary = _summary(self.log(parent, parent_steps)) if source.fork else source.summary
        else:
            summary = writer.open_with(state or {}, input)
        columns = {
            "id": id,
            "thread": id if thread is None else thread,
            "module": origin.module,
            "graph": origin.graph,
            "engine": origin.engine,
            "status": "running",
            "started": time.time(),
            "ended": None,
            "summary": summary,
            "error": None,
            "parent": parent,
            "parent_steps": parent_steps,
            "fork": fork,
            "topology": writer.row.blob(origin.topology_text),
            "source": writer.row.blob(storable(origin.source)),
        }
        first, writer.row = writer.row.build(), RowBuilder()
        columns["number"] = self._backend.add_run(columns, first, newest)
        writer.info = self._info(columns)
        if fork:
            writer.on_edit = partial(self._list_anew, writer.info.number)
        return writer

    def _list_anew(self, number: int) -> None:
        update = "UPDATE runs SET summary = ? WHERE number = ?"
        self._backend.change(number, update, (_summary(self.log(number)), number))

    def reopen(self, ref: RunRef) -> RunWriter:
        """Takes a run in order to go on with it."""
        number = self._claim(ref)
        try:
            writer = RunWriter(self._backend)
            writer.before = self.run(number)
            self._backend.update_run(number, "running", None, None)
            writer.info = self.run(number)
        except BaseException:
            self._backend.release(number)
            raise
        return writer

    def go_on_with(self, writer: RunWriter, origin: Origin) -> None:
        """Keeps the code with which a reopened run goes on, if that has changed."""
        number, row = writer.info.number, RowBuilder()
        columns = self._find(number)
        old = columns["topology"], columns["source"]
        new = row.blob(origin.topology_text), row.blob(storable(origin.source))
        if new != old:
            writer.append(row.build())
            writer.note("", CODE_NOTE, old)
            writer.flush()
            update = "UPDATE runs SET topology = ?, source = ? WHERE number = ?"
            self._backend.change(number, update, (*new, number))

    @contextmanager
    def _claimed(self, ref: RunRef) -> Iterator[int]:
        number = self._claim(ref)
        try:
            yield number
        finally:
            self._backend.release(number)

    def _claim(self, ref: RunRef) -> int:
        number: int = self._find(ref)["number"]
        if self.leases.of(number) or not self._backend.claim(number):
            raise Busy(f"Run {number} is still running. Wait for it to end, or stop it.")
        return number

    def _find(self, ref: RunRef) -> dict[str, Any]:
        text, runs = str(ref), self._backend.runs
        if text == "last":
            found = runs(1, deleted=0)
        elif text.isdecimal() and len(text) <= LONGEST_NUMBER:
            found = runs(deleted=0, number=int(text))
        else:
            found = runs(deleted=0, id=text)
        if not found and isinstance(ref, str) and len(text) >= SHORTEST_PREFIX:
            found = [run for run in runs(deleted=0) if run["id"].startswith(text)]
        if not found:
            raise StoreError(
                "No runs are stored yet." if text == "last" else f"There is no run {ref}."
            )
        if len(found) > 1:
            raise StoreError(f"Several runs' ids start with {ref}. Give more of the id.")
        return found[0]

    def _info(self, columns: dict[str, Any]) -> RunInfo:
        number = columns["number"]
        if columns["status"] == "running" and not (
            self._backend.is_claimed(number) or self.leases.of(number)
        ):
            # It may have ended since its row was read.
            columns = (self._backend.runs(number=number) or [columns])[0]
            if columns["status"] == "running":
                columns["status"] = "crashed"
        columns["fork"] = bool(columns["fork"])
        columns["module"] = self._module_now(columns["module"])
        return RunInfo(**{name: columns[name] for name in _INFO})


def code_changes(log: RunLog) -> list[Note]:
    """The moments at which a run was resumed with other code. A fork's parent's do not count."""
    notes = (note for note in log.notes if note.kind == CODE_NOTE and not note.task)
    return [note for note in notes if note.time >= log.info.started]


def _summary(log: RunLog) -> str:
    """A fork's input, led by the values that were changed from outside."""
    values = dict(log.input)
    for step in log.steps_at(""):
        if step.kind != "step":
            changed = {key: value for key, value in log.state(step).items() if key in step.changed}
            values = changed | values | changed
    texts = (f"{key}: {value.preview(SUMMARY_LENGTH)}" for key, value in values.items())
    return ", ".join(texts)[:SUMMARY_LENGTH]


def _text(run: RunInfo) -> str:
    parts = (run.number, run.id, run.thread, run.module, run.graph, run.status, run.summary)
    return " ".join(map(str, (*parts, run.error or ""))).casefold()
