"""A shadow is a deep copy of a value that is also its stored form.

Strings, `None`, lists and dicts are themselves, so `shadow == value` runs at the speed of C.
Everything else is a guard, whose `==` is strict about types and whose `stored` is tagged JSON.
"""

from collections.abc import Callable
from functools import lru_cache
from math import isfinite
from operator import attrgetter, is_
from typing import Any

from edgewise.trace.classes import PARTS, class_tag, name_of
from edgewise.trace.kinds import KINDS, tag_of
from edgewise.trace.packed import FEWEST_LEAVES, Endless, Packed, likeness, pack
from edgewise.trace.watch import WatchedState

TAG = "$"
MAX_DEPTH = 100
LARGEST_PLAIN_INT = 2**63
_TEXT = frozenset({str})
_CONTAINERS = frozenset({list, dict})


class Guard:
    __slots__ = ("stored",)
    stored: Any


class Number(Guard):
    """Tells `1` from `True` and `1.0`, and `0.0` from `-0.0`."""

    __slots__ = ()

    def __init__(self, value: float) -> None:
        self.stored = value

    def __eq__(self, other: object) -> bool:
        mine = self.stored
        return other is mine or (
            type(other) is type(mine) and other == mine and (mine != 0 or str(other) == str(mine))
        )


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

    def with_parts(self, parts: Any) -> "Shell":
        return Shell(self.cls, self.parts, {**self.stored, "v": parts})

    def same_outside(self, other: Any) -> bool:
        """Whether `other` can differ only in its parts."""
        return type(other) is self.cls

    def __eq__(self, other: object) -> bool:
        return self.same_outside(other) and bool(self.stored["v"] == self.parts(other))


class Model(Shell):
    """A pydantic model. A long chat is compared at each step, so this takes no detours."""

    __slots__ = ("bare", "extra", "fields", "given", "private")

    def __init__(self, cls: type, stored: dict[str, Any]) -> None:
        super().__init__(cls, vars, stored)
        self.fields = stored["v"]
        self.given = set(stored.get("set", self.fields))
        self.extra = stored.get("extra")
        self.private = stored.get("private")
        self.bare = self.extra is None and self.private is None

    def with_parts(self, parts: Any) -> "Shell":
        return Model(self.cls, {**self.stored, "v": parts})

    def same_outside(self, other: Any) -> bool:
        return (
            type(other) is self.cls
            and list(self.fields) == list(vars(other))
            and (self.given, self.extra, self.private) == _model_outside(other)
        )

    def __eq__(self, other: Any) -> Any:
        return (
            other.__class__ is self.cls
            and self.fields == other.__dict__
            and (self.bare or (self.given, self.extra, self.private) == _model_outside(other))
        )


_model_outside = attrgetter("__pydantic_fields_set__", "__pydantic_extra__", "__pydantic_private__")


def capture(value: Any, opened: bool = False) -> Any:
    """The shadow of any value. What cannot be stored becomes a marker that names its type.

    A list, or a dict that is to be `opened`, is never packed whole, though its items may be.
    """
    try:
        return _capture(value, MAX_DEPTH, packs=not opened and type(value) is not list)
    except RecursionError:
        what = f"{type(value).__qualname__} that contains itself or nests over {MAX_DEPTH} deep"
    except Endless:
        what = f"{type(value).__qualname__} that repeats its parts to over 1 GB"
    return Fixed(value, {TAG: "unstored", "v": what})


def _has_bulk(items: Any) -> bool:
    return len(items) >= FEWEST_LEAVES or not _CONTAINERS.isdisjoint(map(type, items))


def _capture(value: Any, room: int, packs: bool = True) -> Any:
    cls: Any = type(value)
    if cls is str or value is None:
        return value
    if room < 0:
        raise RecursionError
    if cls is dict:
        if packs and _has_bulk(value.values()) and (packed := pack(value, room)):
            return packed
        copy = value.copy()
        for key, item in copy.items():
            if type(key) is not str or key == TAG:
                break
            if type(item) is not str:
                copy[key] = _capture(item, room - 1)
        else:
            return copy
    elif cls is list:
        if _TEXT.issuperset(map(type, items := value.copy())):
            return items
        if packs and _has_bulk(value) and (packed := pack(value, room)):
            return packed
        return _capture_items(items, room - 1)
    elif (
        cls is bool
        or (cls is int and abs(value) < LARGEST_PLAIN_INT)
        or (cls is float and isfinite(value))
    ):
        return Number(value)
    return _capturer(cls)(value, room - 1)


def _capture_items(items: list[Any], room: int) -> list[Any]:
    """An item that is large and occurs again is looked at once."""
    shadows: list[Any] = []
    known: dict[Any, Packed] = {}
    last = None
    shadow: Any = None
    for item in items:
        if type(item) is str:
            shadow = item
        elif item is not last and (shadow := known.get(likeness(item)) if known else None) is None:
            shadow = _capture(item, room)
            if type(shadow) is Packed:
                known[likeness(item)] = shadow
        last = item
        shadows.append(shadow)
    return shadows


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
        stored = {**head, "v": _capture(parts(value), room, packs=False)}
        return Shell(cls, parts, stored) if mutable else Fixed(value, stored)

    def model(value: Any, room: int) -> Guard:
        stored = {**head, "v": _capture(value.__dict__, room, packs=False)}
        if value.__pydantic_fields_set__ != value.__dict__.keys():
            stored["set"] = sorted(value.__pydantic_fields_set__)
        if value.__pydantic_extra__ is not None:
            stored["extra"] = _capture(value.__pydantic_extra__, room)
        if value.__pydantic_private__ is not None:
            stored["private"] = _capture(value.__pydantic_private__, room)
        return Model(cls, stored)

    return model if tag == "model" else plain


class Columns:
    """Compares a list of models field by field, which takes no call of Python for each."""

    def __init__(self) -> None:
        self._fields: list[Any] = []
        self._outsides: list[Any] = []
        self._bare = True

    def cover(self, shadows: list[Any]) -> bool:
        """Takes in what a list of shadows has gained, and says whether it is all models."""
        if type(shadows[-1]) is not Model:
            return False
        shadows = shadows[len(self._fields) :]
        if not {Model}.issuperset(map(type, shadows)):
            return False
        self._fields += [shadow.fields for shadow in shadows]
        self._outsides += [(shadow.given, shadow.extra, shadow.private) for shadow in shadows]
        self._bare = self._bare and all(shadow.bare for shadow in shadows)
        return True

    def match(self, models: list[Any]) -> bool:
        return unchanged(self._fields, [model.__dict__ for model in models]) and (
            self._bare or unchanged(self._outsides, [*map(_model_outside, models)])
        )


def unchanged(shadow: Any, value: Any) -> bool:
    """Whether a value that was not assigned anew still equals its shadow."""
    try:
        return (shadow == value) is True
    except Exception:
        # An array now stands where a string stood, and its `==` has no truth value.
        return False


def identical(shadow: Any, value: Any) -> bool:
    """Like `unchanged`, but also tells subclasses from `str`, `list` and `dict`, and sees order."""
    cls = type(shadow)
    if cls is str:
        return type(value) is str and shadow == value
    if cls is list:
        return type(value) is list and _identical_items(shadow, value)
    if cls is dict:
        return type(value) is dict and _identical_items(
            [*shadow, *shadow.values()], [*value, *value.values()]
        )
    if isinstance(shadow, Shell):
        return shadow.same_outside(value) and identical(shadow.stored["v"], shadow.parts(value))
    return value is None if shadow is None else bool(shadow == value)


def _identical_items(shadows: list[Any], values: list[Any]) -> bool:
    # A shadow shares only its strings and `None`s with the value, and those cannot have changed.
    return len(shadows) == len(values) and (
        all(map(is_, shadows, values)) or all(map(identical, shadows, values))
    )
