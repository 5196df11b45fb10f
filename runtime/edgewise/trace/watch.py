"""Learns which keys a node reads, so that only those need a search for changes in place."""

from collections.abc import Iterator
from typing import Any

# Searching a shorter list or dict costs less than watching it.
LONG = 64


def _reading_all(name: str) -> Any:
    def method(self: "WatchedState", *arguments: Any) -> Any:
        self.read.update(dict.keys(self))
        return getattr(dict, name)(self, *arguments)

    return method


def _reading_one(name: str) -> Any:
    inherited = getattr(dict, name)

    def method(self: "WatchedState", key: str, *default: Any) -> Any:
        self.read.add(key)
        return inherited(self, key, *default)

    return method


class WatchedState(dict[str, Any]):
    """A state that adds each key whose value it hands out to `read`. Its copies are plain dicts."""

    __slots__ = ("read",)
    read: set[str]

    __getitem__ = _reading_one("__getitem__")
    get = _reading_one("get")
    pop = _reading_one("pop")
    setdefault = _reading_one("setdefault")
    items = _reading_all("items")
    values = _reading_all("values")
    popitem = _reading_all("popitem")

    def __iter__(self) -> Iterator[str]:
        # With this overridden, `{**state}`, `copy` and `|` go through `__getitem__`.
        return super().__iter__()

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(self),)


def worth_watching(state: dict[str, Any]) -> bool:
    for value in state.values():
        if (type(value) is list or type(value) is dict) and len(value) > LONG:
            return True
    return False
