"""A run's time with its long waits squeezed, so that an hour for an answer hides no work."""

from bisect import bisect_right
from collections.abc import Iterable

GAP = 0.05
"""Seconds without a running task that count as a wait."""

_WAIT_SHARE = 0.03
_ALL_WAITS_SHARE = 0.3


class Clock:
    """Made from the periods in which tasks ran. `seconds` leaves the waits between them out."""

    def __init__(self, periods: Iterable[tuple[float, float]]) -> None:
        self._starts: list[float] = []
        self._ends: list[float] = []
        for start, end in sorted(periods):
            if self._ends and start <= self._ends[-1] + GAP:
                self._ends[-1] = max(self._ends[-1], end)
            else:
                self._starts.append(start)
                self._ends.append(end)
        lengths = [end - start for start, end in zip(self._starts, self._ends, strict=True)]
        self.seconds = sum(lengths)
        share = min(_WAIT_SHARE, _ALL_WAITS_SHARE / max(len(lengths), 1))
        self._wait = max(self.seconds, 1e-6) * share
        self._offsets = [0.0]
        for length in lengths:
            self._offsets.append(self._offsets[-1] + length + self._wait)

    def place(self, time: float) -> float:
        """Where a moment lies on the timeline, from 0 to 1."""
        index = bisect_right(self._starts, time) - 1
        if index < 0:
            return 0.0
        start, end = self._starts[index], self._ends[index]
        offset = self._offsets[index] + min(time, end) - start
        if time > end and index + 1 < len(self._starts):
            offset += self._wait * (time - end) / (self._starts[index + 1] - end)
        elif time > end:
            offset += self._wait
        return offset / self._offsets[-1]


def duration(seconds: float) -> str:
    if seconds < 0.001:
        return "<1 ms"
    if seconds < 0.9995:
        return f"{seconds * 1000:.0f} ms"
    return f"{seconds:.1f} s" if seconds < 60 else age(seconds)


def age(seconds: float) -> str:
    for unit, length in (("d", 86400), ("h", 3600), ("min", 60)):
        if seconds >= length:
            return f"{seconds // length:.0f} {unit}"
    return "now"
