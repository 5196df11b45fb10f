"""Points, rectangles and paths. `y` grows downwards; one unit is a pixel at 100% zoom."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple
from unicodedata import east_asian_width

Point = tuple[float, float]

CORNER_RADIUS = 10
WIDE_LETTER = re.compile("[A-Zmw]")


class Rect(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    @classmethod
    def around(cls, center: Point, width: float, height: float) -> "Rect":
        x, y = center
        return cls(x - width / 2, y - height / 2, x + width / 2, y + height / 2)

    @classmethod
    def between(cls, a: Point, b: Point) -> "Rect":
        return cls(min(a[0], b[0]), min(a[1], b[1]), max(a[0], b[0]), max(a[1], b[1]))

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @property
    def center(self) -> Point:
        return (self.left + self.right) / 2, (self.top + self.bottom) / 2

    def grown(self, by: float) -> "Rect":
        return Rect(self.left - by, self.top - by, self.right + by, self.bottom + by)

    def moved(self, dx: float, dy: float) -> "Rect":
        return Rect(self.left + dx, self.top + dy, self.right + dx, self.bottom + dy)

    def overlaps(self, other: "Rect") -> bool:
        """Rectangles that only touch do not overlap."""
        return (
            self.left < other.right
            and other.left < self.right
            and self.top < other.bottom
            and other.top < self.bottom
        )

    def contains(self, point: Point) -> bool:
        return self.left <= point[0] <= self.right and self.top <= point[1] <= self.bottom

    def holds(self, other: "Rect") -> bool:
        return self.contains(other[:2]) and self.contains(other[2:])

    def distance_to(self, point: Point) -> float:
        x, y = point
        return math.hypot(
            max(self.left - x, 0, x - self.right), max(self.top - y, 0, y - self.bottom)
        )


def union(rects: Iterable[Rect]) -> Rect:
    """The smallest rectangle round one or more others."""
    lefts, tops, rights, bottoms = zip(*rects, strict=True)
    return Rect(min(lefts), min(tops), max(rights), max(bottoms))


def segments(points: Sequence[Point]) -> list[Rect]:
    """Each stretch of a right-angled path, as a rectangle with no width or no height."""
    return [Rect.between(a, b) for a, b in pairwise(points)]


def simplified(points: Iterable[Point]) -> tuple[Point, ...]:
    """A right-angled path with only its ends and its corners."""
    kept: list[Point] = []
    for point in points:
        if len(kept) > 1 and any(
            kept[-2][axis] == kept[-1][axis] == point[axis] for axis in (0, 1)
        ):
            kept.pop()
        if not kept or kept[-1] != point:
            kept.append(point)
    return tuple(kept)


def toward(start: Point, end: Point, distance: float) -> Point:
    """The point at `distance` from `start` on the way to `end`."""
    share = distance / (math.dist(start, end) or 1)
    return start[0] + (end[0] - start[0]) * share, start[1] + (end[1] - start[1]) * share


def corners(points: Sequence[Point]) -> Iterator[tuple[Point, Point, Point]]:
    """For each bend of a path: where its curve begins, the corner, and where the curve ends."""
    for before, corner, after in zip(points, points[1:], points[2:], strict=False):
        radius = min(CORNER_RADIUS, math.dist(before, corner) / 2, math.dist(corner, after) / 2)
        yield toward(corner, before, radius), corner, toward(corner, after, radius)


def text_width(text: str, size: float, *, mono: bool = False) -> float:
    """A generous guess that needs no font, so that a layout is the same on every machine."""
    if text.isascii():
        wide = 0 if mono else len(WIDE_LETTER.findall(text))
        return size * ((0.61 if mono else 0.57) * len(text) + 0.2 * wide)
    return size * sum(1.02 if east_asian_width(letter) in "WF" else 0.66 for letter in text)


def one_line(text: str) -> str:
    """The start of `text`, without line breaks or control characters."""
    text = text[:200]
    return text if text.isprintable() else "".join(c if c.isprintable() else " " for c in text)
