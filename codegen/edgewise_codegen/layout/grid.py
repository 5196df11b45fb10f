"""The lines along which an edge may run, and the price of each step on them."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Generator
from dataclasses import dataclass
from heapq import nsmallest
from itertools import pairwise
from math import inf
from typing import TYPE_CHECKING

from edgewise_codegen.layout.figures import TRACK, Box
from edgewise_codegen.layout.geometry import Point, Rect
from edgewise_codegen.layout.index import Index

if TYPE_CHECKING:
    from edgewise_codegen.layout.wiring import Wire

# Prices, in pixels of detour that each is worth.
CROSSING = 90
THROUGH_LABEL = 1800
OVERLAP_PER_PIXEL = 40

TOO_CLOSE = 8
COMFORT = 2 * TRACK
PRICED_TOGETHER = 24
LANES = 6
FAR = 1e9


@dataclass(eq=False, slots=True)
class Mark:
    """A stretch of an edge that is already drawn, or its label."""

    owner: "Wire"
    is_label: bool = False


@dataclass(frozen=True, slots=True)
class Surroundings:
    boxes: Index[Box]
    marks: Index[Mark]


class Grid:
    """Lines to travel on. The price of each step along a line is worked out on first use."""

    def __init__(
        self, lines: tuple[set[float], set[float]], around: Surroundings, clear: float, room: float
    ) -> None:
        self.lines = sorted(lines[0]), sorted(lines[1])
        self._lengths = [[b - a for a, b in pairwise(line)] for line in self.lines]
        # A price of 0 is not known yet. The last stops a walk off either end, as -1 finds it too.
        self.prices: list[dict[int, list[float]]] = [
            defaultdict(([0.0] * len(lengths) + [inf]).copy) for lengths in self._lengths
        ]
        self._around, self._clear, self._room = around, clear, room

    def cell(self, point: Point) -> tuple[int, int]:
        return bisect_left(self.lines[0], point[0]), bisect_left(self.lines[1], point[1])

    def price(self, axis: int, index: int, step: int) -> float:
        """Price a step and those near it. Axis 0 is the horizontal line `index`, 1 the vertical."""
        stops, lengths, level = self.lines[axis], self._lengths[axis], self.lines[1 - axis][index]
        low = step - step % PRICED_TOGETHER
        high = min(low + PRICED_TOGETHER, len(lengths))
        prices, clear = self.prices[axis][index], self._clear
        prices[low:high] = lengths[low:high]
        comfort = self._room if axis else COMFORT
        squeeze = 2.0 if comfort > COMFORT else 0.3

        def charge(start: float, end: float, per_pixel: float, flat: float = 0) -> None:
            first, last = (
                bisect_right(stops, start, 1) - 1,
                bisect_left(stops, end, 0, len(lengths)),
            )
            for one in range(max(first, low), min(last, high)):
                prices[one] += per_pixel * lengths[one] + flat / (last - first)

        def band(half: float, beyond: float) -> Rect:
            start, end = stops[low] - beyond, stops[high] + beyond
            if axis:
                return Rect(level - half, start, level + half, end)
            return Rect(start, level - half, end, level + half)

        for rect in self._around.boxes.within(band(comfort - 1, clear)).values():
            blocks = rect[1 - axis] - clear < level < rect[3 - axis] + clear
            charge(rect[axis] - clear, rect[axis + 2] + clear, inf if blocks else squeeze)
        for mark, rect in self._around.marks.within(band(TOO_CLOSE, 4)).items():
            start, end = rect[axis], rect[axis + 2]
            if mark.is_label:
                if rect[1 - axis] - 3 < level < rect[3 - axis] + 3:
                    charge(start, end, 0, THROUGH_LABEL)
            elif start != end:
                charge(start - 4, end + 4, OVERLAP_PER_PIXEL)
            elif low <= (crossed := bisect_left(stops, start) - 1) < high:
                prices[crossed] += CROSSING
        return prices[step]


def lines_near(
    area: Rect, around: Surroundings, clear: float, room: float
) -> Generator[None, None, tuple[set[float], set[float]]]:
    xs, ys = {area.left, area.right}, {area.top, area.bottom}
    for count, (left, top, right, bottom) in enumerate(around.boxes.within(area).values(), 1):
        xs.update((left - clear, right + clear, left - room, right + room))
        ys.update((top - clear, bottom + clear, top - COMFORT, bottom + COMFORT))
        if count % 256 == 0:
            yield
    for count, (mark, rect) in enumerate(around.marks.within(area).items(), 1):
        left, top, right, bottom = rect
        gap = 6 if mark.is_label else TRACK
        if top != bottom:
            xs.update((left - gap, right + gap))
        if left != right:
            ys.update((top - gap, bottom + gap))
        if count % 256 == 0:
            yield
    return xs, ys


def free_lanes(way: Rect, around: Surroundings) -> Generator[None, None, list[float]]:
    """The nearest lines that are free for the whole length of `way`, along its longer side."""
    upright = way.height > way.width
    axis = int(not upright)
    band = way._replace(left=-FAR, right=FAR) if upright else way._replace(top=-FAR, bottom=FAR)
    taken = {(r[axis] - COMFORT, r[axis + 2] + COMFORT) for r in around.boxes.within(band).values()}
    yield
    marks = around.marks.within(band).values()
    yield
    taken |= {(r[axis] - TRACK, r[axis + 2] + TRACK) for r in marks if r[1 - axis] != r[3 - axis]}
    yield
    lanes: list[float] = []
    reached = -inf
    for low, high in sorted(taken):
        if low >= reached:
            lanes += reached, low
        reached = max(reached, high)
    return nsmallest(LANES, [*lanes[1:], reached], key=lambda at: abs(at - way.center[axis]))


def thinned(lines: set[float], spacing: float) -> set[float]:
    kept, last = set(), -inf
    for line in sorted(lines):
        if line - last >= spacing:
            kept.add(last := line)
    return kept
