"""Gathers records and their values into the next row of a log."""

from hashlib import sha256
from typing import Any

from edgewise.trace.backend import Row
from edgewise.trace.codec import compact_dumper

SMALLEST_BLOB = 8192
BLOB_OPENING = 400

_dumps = compact_dumper()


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
            large = len(text) >= SMALLEST_BLOB
            kept = text[:BLOB_OPENING] if large else text
            self._texts.append(kept)
            place = (self._length, self._length + len(kept))
            self._length += len(kept)
            if large:
                place += (self.blob(text), len(text))
            self._places[text] = place
        return (operation, *place)

    def blob(self, text: str) -> str:
        data = text.encode()
        digest = sha256(data).hexdigest()[:32]
        self._blobs[digest] = data
        return digest

    def build(self) -> Row:
        return Row(_dumps(self.records).encode(), "".join(self._texts).encode(), self._blobs)
