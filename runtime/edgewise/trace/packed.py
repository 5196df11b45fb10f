"""Plain data with many small leaves, such as a table or an embedding, as one piece.

A pickle without a memo depends on nothing but the value, and tells every type apart at the speed of
C, where a guard for each number would not. It only serves for comparing, and is never stored.
"""

import gc
import json
import pickle
from typing import Any
from weakref import WeakValueDictionary

# Past this many bytes, a value is counted before more of it is written out.
LARGE = 2**24
MOST_LEAVES = 500_000_000
FEWEST_LEAVES = 16
LONGEST_LEAVES = 64

_dumps = json.JSONEncoder(separators=(",", ":"), allow_nan=False).encode
_known: WeakValueDictionary[bytes, "Packed"] = WeakValueDictionary()
_look = object()


def look_again() -> None:
    """Values may have changed. Until the next call, an object held twice is compared once."""
    global _look
    _look = object()


def likeness(value: Any) -> Any:
    """Is the same for one object, and for a dict and its shallow copies, which pydantic makes."""
    if type(value) is dict and len(value) < FEWEST_LEAVES:
        return (*map(id, value), *map(id, value.values()))
    return id(value)


class Packed:
    __slots__ = ("__weakref__", "_bytes", "_matched", "text")

    def __init__(self, packed: bytes, text: str) -> None:
        self._bytes = packed
        self._matched: tuple[object, object, object] = (None, None, None)
        self.text = text

    @property
    def stored(self) -> Any:
        return json.loads(self.text)

    def __eq__(self, other: Any) -> bool:
        look, matched, like = self._matched
        if look is _look and (matched is other or like == likeness(other)):
            return True
        look = _look
        try:
            if _pickled(other) != self._bytes:
                return False
        except Endless:
            return False
        self._matched = (look, other, likeness(other))
        return True


class Endless(Exception):
    """A value holds the same parts so often that written out it would fill any store."""


class _PlainPickler(pickle.Pickler):
    def reducer_override(self, other: Any) -> Any:
        raise ValueError


class _Sink:
    def __init__(self, value: Any) -> None:
        self.frames: list[bytes] = []
        self._value = value
        self._size = 0

    def write(self, frame: bytes) -> None:
        self.frames.append(frame)
        before, self._size = self._size, self._size + len(frame)
        if before < LARGE <= self._size and _leaves(self._value, {}) > MOST_LEAVES:
            raise Endless


def _leaves(value: Any, known: dict[int, int]) -> int:
    if type(value) not in (list, dict, tuple):
        return 1
    if id(value) not in known:
        known[id(value)] = sum(_leaves(item, known) for item in gc.get_referents(value)) + 1
    return known[id(value)]


def _pickled(value: Any) -> bytes:
    """Nothing if it is not plain data, or contains itself."""
    sink = _Sink(value)
    pickler = _PlainPickler(sink, pickle.HIGHEST_PROTOCOL)
    pickler.fast = True
    try:
        pickler.dump(value)
    except (ValueError, RecursionError):
        return b""
    return b"".join(sink.frames)


def pack(value: Any, room: int) -> Packed | None:
    """Nothing if it is small, mostly long text, deeper than `room`, or not plain JSON."""
    packed = _pickled(value)
    if len(packed) < FEWEST_LEAVES * 4:
        return None
    if known := _known.get(packed):
        return known
    # Another task may be changing the value, and the text must agree with the bytes.
    value = pickle.loads(packed)
    level, leaves = [value], 0
    while level := gc.get_referents(*level):
        leaves += len(level)
        room -= 1
        if room < 0:
            return None
    if leaves < FEWEST_LEAVES or len(packed) > leaves * LONGEST_LEAVES:
        return None
    try:
        text = _dumps(value)
    except (TypeError, ValueError):
        return None
    if '"$"' in text or json.loads(text) != value:
        return None
    return _known.setdefault(packed, Packed(packed, text))
