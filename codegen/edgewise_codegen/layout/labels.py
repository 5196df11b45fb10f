"""Where on its edge a label goes."""

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise

from edgewise_codegen.layout.geometry import Point, Rect, text_width, toward
from edgewise_codegen.layout.grid import Surroundings

LABEL_HEIGHT = 20
WIDEST_LABEL = 220
ROOM_FOR_COUNT = 20
LONGEST_STRETCH = 480
COVERS_EDGE = 400
COVERS_TEXT = 2000


def label_width(text: str) -> float:
    """The room that a label needs, with the count that a run adds to it."""
    return min(WIDEST_LABEL, text_width(text, 11) // 2 * 2 + 18) + ROOM_FOR_COUNT


def midpoint(points: Sequence[Point]) -> Point:
    """The middle of the longest stretch of a path."""
    return Rect.between(*max(pairwise(points), key=lambda ends: math.dist(*ends))).center


def place_label(points: Sequence[Point], width: float, around: Surroundings) -> tuple[Rect, float]:
    """The place on a path that covers least, and its price. Near the start is best."""
    best, lowest = Rect.around(midpoint(points), width, LABEL_HEIGHT), math.inf
    for cost, rect in sorted(_places(points, width)):
        if cost >= lowest:
            break
        for solid in around.boxes.within(rect.grown(8)).values():
            cost += COVERS_TEXT if solid.overlaps(rect) else 60
        for mark in around.marks.within(rect.grown(2)):
            cost += COVERS_TEXT if mark.is_label else COVERS_EDGE
        if cost < lowest:
            best, lowest = rect, cost
    return best, lowest


def _places(points: Sequence[Point], width: float) -> Iterator[tuple[float, Rect]]:
    travelled = 0.0
    for start, end in pairwise(points[:9]):
        upright = start[0] == end[0]
        length = min(math.dist(start, end), LONGEST_STRETCH)
        usable = length - (8 if end == points[-1] else 0)
        slack = (usable - (LABEL_HEIGHT if upright else width)) / 2 - 6
        steps = int(max(slack, 0) // 12)
        for step in range(-steps, steps + 1):
            x, y = toward(start, end, usable // 2 + 12 * step)
            cost = min(60, 0.08 * travelled) + 3 * abs(step) + max(0, 14 - slack) * 3
            cost += COVERS_EDGE if slack < -8 else 0
            rect = Rect.around((round(x), round(y)), width, LABEL_HEIGHT)
            yield cost, rect
            if upright and (aside := width // 2 - 22) > 4:
                yield cost + 90, rect.moved(aside, 0)
                yield cost + 90, rect.moved(-aside, 0)
        travelled += length
