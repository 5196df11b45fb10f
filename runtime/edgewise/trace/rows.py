"""Gathers records and their values into the next row of a log."""

from hashlib import sha256
from itertools import compress
from typing import Any

from edgewise.graph.topology import END
from edgewise.trace.backend import Row
from edgewise.trace.codec import compact_dumper
from edgewise.trace.patches import SET
from edgewise.trace.records import task_id
from edgewise.trace.repeats import outline

SMALLEST_BLOB = 8192
BLOB_OPENING = 400

_dumps = compact_dumper()


def _solo(done: tuple[Any, ...], step: tuple[Any, ...]) -> list[Any] | None:
    _, task, start, took, update, hops = done
    _, path, number, _, tasks, due, changes, *unusual = step
    if unusual or update is None or len(hops) != 1 or len(tasks) != 1 or len(hops[0]) > 6:
        return None
    node, target, kind, *route = hops[0]
    follows = [] if target == END else [task_id(path, target, number + 1)]
    if task != tasks[0] or task != task_id(path, node, number) or list(due) != follows:
        return None
    record = ["solo", path, node, number, start, took, target, kind, route or 0]
    unexplained = dict(changes)
    for key, slot in update:
        # The write must be whole, and its key's patch, if any, the very same text.
        change = unexplained.pop(key, ("", *slot[1:]))
        if len(slot) != 3 or slot[0] != SET or change is None or change[1:] != slot[1:]:
            return None
        record += (key, *change)
    return None if unexplained else record


def _is_news(record: Any, following: Any) -> bool:
    """That a task started is no news beside its result, which says when."""
    if record[0] != "start" or following[0] not in ("done", "solo"):
        return True
    ended = following[1] if following[0] == "done" else task_id(*following[1:4])
    return bool(record[1] != ended)


class RowBuilder:
    """A value that occurs twice in a row, or a large one anywhere, is stored once."""

    __slots__ = ("_blobs", "_length", "_places", "_texts", "records")

    def __init__(self) -> None:
        self.records: list[Any] = []
        self._texts: list[str] = []
        self._places: dict[str, tuple[Any, ...]] = {}
        self._blobs: dict[str, bytes] = {}
        self._length = 0

    def slot(self, operation: str, text: str) -> tuple[Any, ...]:
        """Adds the text of a patch, and gives what a record holds to find it."""
        place = self._places.get(text)
        if place is None:
            opening, size = outline(text, BLOB_OPENING)
            large = size >= SMALLEST_BLOB
            kept = opening if large else text
            self._texts.append(kept)
            place = (self._length, self._length + len(kept))
            self._length += len(kept)
            if large:
                place += (self.blob(text), size)
            self._places[text] = place
        return (operation, *place)

    def add_step(self, step: tuple[Any, ...]) -> None:
        """Most steps are one task that takes one edge; those two records become a short one."""
        records = self.records
        short = _solo(records[-1], step) if records and records[-1][0] == "done" else None
        if short:
            records[-1] = short
        else:
            records.append(step)

    def blob(self, text: str) -> str:
        data = text.encode()
        digest = sha256(data).hexdigest()[:32]
        self._blobs[digest] = data
        return digest

    def build(self) -> Row:
        records = self.records
        if len(records) > 1:
            records = [*compress(records, map(_is_news, records, records[1:])), records[-1]]
        return Row(_dumps(records).encode(), "".join(self._texts).encode(), self._blobs)
