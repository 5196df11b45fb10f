"""Plain data with many small leaves, such as a table or an embedding, as one piece.

`marshal` tells every type apart at the speed of C, where a guard for each number would not. Its
bytes only serve for comparing; they are never stored.
"""

import gc
import json
import marshal
from typing import Any
from weakref import WeakValueDictionary

# The last version whose bytes depend on nothing but the value.
VERSION = 2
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
        if _marshalled(other) != self._bytes:
            return False
        self._matched = (look, other, likeness(other))
        return True


def _marshalled(value: Any) -> bytes:
    try:
        return marshal.dumps(value, VERSION)
    except ValueError:
        return b""


def pack(value: Any, room: int) -> Packed | None:
    """Nothing if it is small, mostly long text, deeper than `room`, or not plain JSON."""
    packed = _marshalled(value)
    if len(packed) < FEWEST_LEAVES * 8:
        return None
    if known := _known.get(packed):
        return known
    # Another task may be changing the value, and the text must agree with the bytes.
    value = marshal.loads(packed)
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
