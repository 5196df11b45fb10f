"""Appends to one run's log. Node names are those of the graph at the path in question."""

import threading
import time
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any

from edgewise.errors import StoreError
from edgewise.trace.backend import Backend, Row
from edgewise.trace.codec import Encoder, readable, to_json
from edgewise.trace.locking import BusyLock
from edgewise.trace.patches import SET, Patch, Region, Tracked
from edgewise.trace.records import Hop, RunInfo, RunStatus, StepKind, Waiting
from edgewise.trace.repeats import outline
from edgewise.trace.rows import RowBuilder
from edgewise.trace.secrets import redact
from edgewise.trace.shadow import capture
from edgewise.trace.states import K, StoredStates
from edgewise.trace.streaming import StreamRedactor

NOTE_DELAY = 0.05
LONGEST_ROW = 4000
SUMMARY_LENGTH = 200
UNSTORED = '{"$":"unstored","v":"'

Writes = Iterable[tuple[str, Any]]


def _now() -> int:
    return time.time_ns() // 1000


def storable(text: str) -> str:
    """Text without secrets, and without the lone surrogates that a database refuses."""
    return redact(text).encode(errors="replace").decode()


class RunWriter:
    """Safe to use from several threads. `RunStore.begin` and `RunStore.reopen` make one."""

    info: RunInfo
    before: RunInfo | None = None
    # Called once a change from outside is stored, until the run takes a step of its own.
    on_edit: Callable[[], None] | None = None

    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._encode = Encoder()
        self._states = StoredStates()
        # Re-entrant: what is logged while a record is made comes back here as a note.
        self.lock = BusyLock()
        self._committing = threading.Lock()
        self._timer: threading.Timer | None = None
        self._fault: BaseException | None = None
        self._finished = self._edited = False
        self._tokens: dict[str, StreamRedactor] = {}
        self._warned: set[str] = set()
        self.row = RowBuilder()

    def open_with(self, state: Mapping[str, Any], input: Writes) -> str:
        """Makes a run's first record, and gives a summary of the input."""
        start = self._states.advance("", state)[0]
        patches = self._states.given(input)
        encoded = self._encode.together([data for _, (_, data) in patches], keep=True)
        texts = list(zip((key for key, _ in patches), encoded, strict=True))
        changes = self._slots(start)
        slots = [(key, self.row.slot(SET, text)) for key, text in texts]
        self.row.records.append(("input", changes, slots))
        summary = ", ".join(f"{key}: {outline(text, 6 * SUMMARY_LENGTH)[0]}" for key, text in texts)
        return readable(summary)[:SUMMARY_LENGTH]

    def withhold(self, value: Any) -> None:
        """Keeps the text of each `SecretStr` in `value` out of this run, however short it is."""
        if value:
            with self.lock:
                self._encode.withhold(capture(value))

    def shown(self, value: Any) -> Any:
        """A live value as plain JSON data, without what this run withholds."""
        with self.lock:
            return to_json(value, self._encode)

    def adopt(self, path: str, state: Mapping[str, Any]) -> None:
        """Takes note of a restored state that the log already holds."""
        with self.lock:
            self._states.adopt(path, state)

    def enter(self, path: str, inherit: Collection[str] = ()) -> None:
        """A subgraph starts, and the keys `inherit` begin as they are in its parent."""
        with self.lock:
            self.row.records.append(("enter", path, self._states.inherit(path, inherit)))

    def leave(self, path: str) -> None:
        """Frees the shadow of a subgraph that has ended."""
        self._states.forget(path)

    def started(self, task: str) -> None:
        with self.lock:
            self.row.records.append(("start", task, _now()))
        self._flush_soon()

    def done(self, task: str, start: float, update: Writes | None, hops: Iterable[Hop]) -> None:
        """A task's result; `flush` or `step` commits it. No `update` stands for the input."""
        with self.lock:
            self._end_tokens(task)
            slots = None if update is None else self._written(task, update)
            began, crossed = int(start * 1e6), [self._hop(hop) for hop in hops]
            self.row.records.append(("done", task, began, _now() - began, slots, crossed))

    def _written(self, task: str, update: Writes) -> list[tuple[str, Any]]:
        patches = self._states.described(task.rpartition("|")[0], update)
        texts = zip(patches, self._texts(patches), strict=True)
        return [(key, self.row.slot(patch[0], text)) for (key, patch), text in texts]

    def passed(self, task: str, start: float, hops: Iterable[Hop]) -> None:
        """A task's crossings alone. A resume runs it again, unless `wrote` adds its values."""
        with self.lock:
            self._end_tokens(task)
            records = self.row.records
            records.append(("pass", task, int(start * 1e6), _now(), [*map(_bare, hops)]))
        if len(records) > LONGEST_ROW:
            self.flush(wait=False)

    def wrote(self, task: str, update: Writes, hops: Iterable[Hop]) -> None:
        with self.lock:
            payloads = [self._whole(hop.payload) for hop in hops if hop.kind == "send"]
            self.row.records.append(("wrote", task, self._written(task, update), payloads))

    def left(self, task: str, start: float) -> None:
        """A task ended its subgraph with a `Command.PARENT`, which its parent's task records."""
        with self.lock:
            self.row.records.append(("left", task, int(start * 1e6), _now()))

    def failed(self, task: str, start: float, error: BaseException, final: bool = True) -> None:
        from traceback import format_exception

        texts = (type(error).__name__, str(error), "".join(format_exception(error)))
        with self.lock:
            self._end_tokens(task)
            record = ("fail", task, int(start * 1e6), _now(), final, *map(storable, texts))
            self.row.records.append(record)
        self.flush()

    def asked(self, task: str, start: float, id: str, value: Any, schema: Any = None) -> None:
        with self.lock:
            self._end_tokens(task)
            slots = self._whole(value), None if schema is None else self._whole(schema)
            self.row.records.append(("ask", task, int(start * 1e6), _now(), id, *slots))
        self.flush()

    def answered(self, task: str, id: str, value: Any) -> None:
        with self.lock:
            self.row.records.append(("answer", task, id, self._whole(value)))
        self.flush()

    def rerouted(self, task: str, hops: Iterable[Hop | int]) -> None:
        """A task's new crossings. A number keeps that one of its present crossings."""
        with self.lock:
            crossed = [hop if isinstance(hop, int) else self._hop(hop) for hop in hops]
            self.row.records.append(("reroute", task, _now(), crossed))

    def note(self, task: str, kind: str, data: Any) -> None:
        with self.lock:
            if kind == "token" and isinstance(data, str):
                # A secret may arrive in pieces.
                data = self._tokens.setdefault(task, StreamRedactor()).feed(data)
                if not data:
                    return
            self._note(task, kind, data)
        self._flush_soon()

    def _note(self, task: str, kind: str, data: Any) -> None:
        self.row.records.append(("note", task, _now(), kind, self._whole(data)))

    def _end_tokens(self, task: str) -> None:
        if task in self._tokens and (rest := self._tokens.pop(task).rest()):
            self._note(task, "token", rest)

    def mark(self, kind: str, data: Any) -> None:
        """A note on the run that goes with the record just added, and is committed with it."""
        with self.lock:
            self.row.records.insert(-1, ("note", "", _now(), kind, self._whole(data)))

    def scan(
        self, path: str, state: Mapping[str, Any], regions: Iterable[Region], exact: bool = False
    ) -> set[str]:
        """Records what has changed in place in `regions`, in mid-step, and gives those keys."""
        changed: set[str] = set()
        with self.lock:
            for region in regions:
                if changes := self._slots(self._states.advance_only(path, state, region, exact)):
                    self.row.records.append(("patch", path, changes))
                    changed.update(changes)
        return changed

    def changed(
        self, path: str, values: Mapping[K, Any], keys: Collection[K], seen: dict[K, Tracked]
    ) -> set[K]:
        """The `keys` that have changed in place since they were stored, or last put in `seen`."""
        with self.lock:
            return self._states.changed(path, values, keys, seen)

    def step(
        self,
        path: str,
        number: int,
        state: Mapping[str, Any],
        tasks: Sequence[str],
        next: Sequence[str],
        kind: StepKind = "step",
        waiting: Sequence[Waiting] = (),
        deferred: Sequence[str] = (),
        extra: Any = None,
        written: Collection[str] | None = None,
        read: Collection[str] | None = None,
        grown: Collection[str] = (),
        tails: Collection[str] = (),
        commit: bool = True,
    ) -> set[str]:
        """Commits a step with the patch to `state`, and gives the keys that changed in place.

        Four arguments save work: only keys that were `written` or `read` can have changed, or the
        last items of `tails`, and the writes to `grown` only added items at the end of a list.
        """
        with self.lock:
            ends = not (path or next)
            patches, in_place = self._states.advance(path, state, written, read, grown, tails, ends)
            changes = self._slots(patches)
            record: tuple[Any, ...] = ("step", path, number, _now(), tasks, next, changes)
            if waiting or deferred or extra is not None or kind != "step":
                record += (kind, waiting, deferred, None if extra is None else self._whole(extra))
            self.row.add_step(record)
            if kind == "step":
                self.on_edit = None
            else:
                self._edited = True
        if commit:
            self.flush()
        return in_place

    def flush(self, wait: bool = True) -> None:
        """Commits what has been recorded. Without `wait`, a commit under way takes it along."""
        while self._committing.acquire(wait):
            try:
                self._commit()
            finally:
                self._committing.release()
            if wait or not self.row.records:
                return

    def set_status(self, status: RunStatus) -> None:
        """Shows a run that is held as `paused`, and as `running` when it goes on."""
        self.flush()
        self._backend.update_run(self.info.number, status, None, None)

    def finish(self, status: RunStatus, error: str | None = None) -> None:
        """Stores how the run ended, and lets others take it."""
        if self._finished:
            return
        try:
            if self._fault is None:
                self.flush()
            self._backend.update_run(
                self.info.number, status, time.time(), error and storable(error)
            )
        finally:
            with self._committing:
                self._finished = True
            if self._timer:
                self._timer.cancel()
            self._backend.release(self.info.number)

    def give_back(self) -> None:
        """Lets go of a run that could not go on, and leaves it as it was found."""
        before = self.before
        if before is None:
            self.finish("stopped")
        elif not self._finished:
            self._finished = True
            try:
                self._backend.update_run(before.number, before.status, before.ended, before.error)
            finally:
                self._backend.release(before.number)

    def append(self, row: Row) -> None:
        self._backend.append(self.info.number, row)

    def _commit(self) -> None:
        # Later patches build on the lost row, so nothing may be stored after it.
        if self._fault is not None:
            raise StoreError(str(self._fault) or "Storing the run was interrupted.")
        with self.lock:
            row, self.row = self.row, RowBuilder()
            edited, self._edited = self._edited and self.on_edit, False
        if row.records and not self._finished:
            try:
                self.append(row.build())
            except BaseException as error:
                self._fault = error
                raise
            if edited:
                edited()

    def _flush_soon(self) -> None:
        def flush() -> None:
            self._timer = None
            # The run meets the fault at its next commit.
            with suppress(StoreError):
                self.flush()

        with self.lock:
            if self._timer is None and not self._finished:
                timer = self._timer = threading.Timer(NOTE_DELAY, flush)
                timer.daemon = True
                timer.start()

    def _whole(self, value: Any) -> tuple[Any, ...]:
        return self.row.slot(SET, self._encode(capture(value, opened=True)))

    def _hop(self, hop: Hop) -> tuple[Any, ...]:
        return (*hop[:6], self._whole(hop.payload)) if hop.kind == "send" else _bare(hop)

    def _slots(self, patches: Mapping[str, Patch | None]) -> dict[str, Any]:
        """Stores the patches of a state, and says once of each key that it cannot be stored."""
        slots: dict[str, Any] = dict.fromkeys(patches)
        present = [(key, patch) for key, patch in patches.items() if patch]
        for (key, patch), text in zip(present, self._texts(present), strict=True):
            slots[key] = self.row.slot(patch[0], text)
            if "$" in text and UNSTORED in text and key not in self._warned:
                self._warned.add(key)
                _warn_unstorable(key, text.partition(UNSTORED)[2].partition('"')[0])
        return slots

    def _texts(self, patches: Sequence[tuple[str, Patch]]) -> list[str]:
        return self._encode.together([data for _, (_, data) in patches])


def _bare(hop: Hop) -> tuple[Any, ...]:
    return hop[:3] if hop.router is None and hop.label is None else hop[:6]


def _warn_unstorable(key: str, what: str) -> None:
    import logging

    logging.getLogger("edgewise").warning(
        'The key "%s" holds a %s, which cannot be stored. The run goes on, but cannot be resumed'
        " while it holds that.",
        key,
        what,
    )
