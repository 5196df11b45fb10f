"""A shadow is a deep copy of a value that is also its stored form.

Strings, `None`, lists and dicts are themselves, so `shadow == value` runs at the speed of C.
Everything else is a guard, whose `==` is strict about types and whose `stored` is tagged JSON.
"""

from collections.abc import Callable
from functools import lru_cache
from math import isfinite
from typing import Any

from edgewise.trace.classes import PARTS, class_tag, name_of
from edgewise.trace.kinds import KINDS, tag_of
from edgewise.trace.watch import WatchedState

TAG = "$"
MAX_DEPTH = 100
LARGEST_PLAIN_INT = 2**63


class Guard:
    __slots__ = ("stored",)
    stored: Any


class Number(Guard):
    """Tells `1` from `True` and `1.0`."""

    __slots__ = ()

    def __init__(self, value: float) -> None:
        self.stored = value

    def __eq__(self, other: object) -> bool:
        mine = self.stored
        return other is mine or (type(other) is type(mine) and other == mine)


class Fixed(Guard):
    """A value that cannot change, or whose changes cannot be seen."""

    __slots__ = ("value",)

    def __init__(self, value: Any, stored: dict[str, Any]) -> None:
        self.value = value
        self.stored = stored

    def __eq__(self, other: object) -> bool:
        return other is self.value


class Secret(Fixed):
    """A `SecretStr` or its kin. Its stored form lacks the secret."""

    __slots__ = ()


class Shell(Guard):
    """An object whose parts may change; their shadow is `stored["v"]`."""

    __slots__ = ("cls", "parts")

    def __init__(self, cls: type, parts: Callable[[Any], Any], stored: dict[str, Any]) -> None:
        self.cls = cls
        self.parts = parts
        self.stored = stored

    def same_outside(self, other: Any) -> bool:
        """Whether `other` can differ only in its parts."""
        return type(other) is self.cls

    def __eq__(self, other: object) -> bool:
        return self.same_outside(other) and bool(self.stored["v"] == self.parts(other))


class Model(Shell):
    __slots__ = ()

    def same_outside(self, other: Any) -> bool:
        stored = self.stored
        return (
            type(other) is self.cls
            and stored.get("extra") == other.__pydantic_extra__
            and stored.get("private") == other.__pydantic_private__
            and other.__pydantic_fields_set__ == set(stored.get("set", stored["v"]))
        )


def capture(value: Any) -> Any:
    """The shadow of any value. What cannot be stored becomes a marker that names its type."""
    try:
        return _capture(value, MAX_DEPTH)
    except RecursionError:
        what = f"{type(value).__qualname__} that contains itself or nests over {MAX_DEPTH} deep"
        return Fixed(value, {TAG: "unstored", "v": what})


def _capture(value: Any, room: int) -> Any:
    cls = type(value)
    if cls is str or value is None:
        return value
    if room < 0:
        raise RecursionError
    if cls is dict:
        copy = value.copy()
        for key, item in copy.items():
            if type(key) is not str or key == TAG:
                break
            if type(item) is not str:
                copy[key] = _capture(item, room - 1)
        else:
            return copy
    elif cls is list:
        return [item if type(item) is str else _capture(item, room - 1) for item in value]
    elif (
        cls is bool
        or (cls is int and abs(value) < LARGEST_PLAIN_INT)
        or (cls is float and isfinite(value))
    ):
        return Number(value)
    return _capturer(cls)(value, room - 1)


@lru_cache(maxsize=1024)
def _capturer(cls: type) -> Callable[[Any, int], Any]:
    if cls is WatchedState:
        return lambda value, room: _capture(dict(value), room)
    if tag := tag_of(cls):
        head, parts, mutable = {TAG: tag}, KINDS[tag].parts, KINDS[tag].mutable
    elif (tag := class_tag(cls)) is None:
        what = f"{cls.__module__}.{cls.__qualname__}".removeprefix("builtins.")
        return lambda value, room: Fixed(value, {TAG: "unstored", "v": what})
    else:
        head = {TAG: tag, "class": name_of(cls)}
        if tag == "secret":
            return lambda value, room: Secret(value, {**head, "v": None})
        parts, mutable = PARTS[tag], tag not in ("enum", "url")

    def plain(value: Any, room: int) -> Guard:
        stored = {**head, "v": _capture(parts(value), room)}
        return Shell(cls, parts, stored) if mutable else Fixed(value, stored)

    def model(value: Any, room: int) -> Guard:
        stored = {**head, "v": _capture(value.__dict__, room)}
        if value.__pydantic_fields_set__ != value.__dict__.keys():
            stored["set"] = sorted(value.__pydantic_fields_set__)
        if value.__pydantic_extra__ is not None:
            stored["extra"] = _capture(value.__pydantic_extra__, room)
        if value.__pydantic_private__ is not None:
            stored["private"] = _capture(value.__pydantic_private__, room)
        return Model(cls, parts, stored)

    return model if tag == "model" else plain


def unchanged(shadow: Any, value: Any) -> bool:
    """Whether a value that was not assigned anew still equals its shadow."""
    try:
        return (shadow == value) is True
    except Exception:
        # An array now stands where a string stood, and its `==` has no truth value.
        return False


def identical(shadow: Any, value: Any) -> bool:
    """Like `unchanged`, but also tells subclasses from `str`, `list` and `dict`, and sees order."""
    if isinstance(shadow, Shell):
        return shadow.same_outside(value) and identical(shadow.stored["v"], shadow.parts(value))
    if isinstance(shadow, Guard):
        return shadow == value
    if type(shadow) is not type(value):
        return False
    if type(shadow) is list:
        return len(shadow) == len(value) and all(map(identical, shadow, value))
    if type(shadow) is dict:
        return (
            len(shadow) == len(value)
            and all(map(identical, shadow, value))
            and all(map(identical, shadow.values(), value.values()))
        )
    return bool(shadow == value)
