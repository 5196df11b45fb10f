"""Every value that each key of one graph's state has had, by the index of the step that gave it."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Collection

from edgewise.trace.values import Value

BEFORE_THE_INPUT = -1


class KeyVersions:
    """A value holds from its index on, and is `None` while the key is absent.

    `written` has the steps that wrote the key, whether or not that changed it.
    """

    __slots__ = ("indexes", "values", "written")

    def __init__(self) -> None:
        self.indexes = [BEFORE_THE_INPUT]
        self.values: list[Value | None] = [None]
        self.written: list[int] = []

    def add(self, index: int, value: Value | None) -> None:
        self.indexes.append(index)
        self.values.append(value)


class Versions(defaultdict[str, KeyVersions]):
    def __init__(self) -> None:
        super().__init__(KeyVersions)

    def at(self, index: int) -> dict[str, Value]:
        found = ((key, v.values[bisect_right(v.indexes, index) - 1]) for key, v in self.items())
        return {key: value for key, value in found if value is not None}

    def latest(self, key: str) -> Value | None:
        return self[key].values[-1] if key in self else None

    def last_written(self, key: str, index: int) -> int | None:
        """The last step, up to that of `index`, that wrote a key."""
        written = self[key].written if key in self else ()
        place = bisect_right(written, index)
        return written[place - 1] if place else None

    def carried_over(self) -> "Versions":
        """Only the latest values, for a run that starts from them."""
        kept = Versions()
        for key in self:
            kept[key].add(BEFORE_THE_INPUT, self.latest(key))
        return kept

    def inherit(self, outer: "Versions", keys: Collection[str], index: int) -> None:
        """A subgraph starts, maybe not for the first time, just before the step of `index`."""
        for key, versions in self.items():
            versions.written.clear()
            if key not in keys:
                versions.add(index, None)
        for key in keys:
            # Its first step is no change from what it first inherits.
            since = index if key in self else index - 1
            self[key].add(since, outer[key].values[-1])
