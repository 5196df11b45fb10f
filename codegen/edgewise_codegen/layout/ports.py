"""Where an edge may meet a box, and how much each place is liked."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from edgewise_codegen.layout.figures import CARD_HEIGHT, TRACK, Box
from edgewise_codegen.layout.geometry import Point, Rect, simplified

RIGHT, DOWN, LEFT, UP = range(4)
TWINS_APART = 6 * TRACK
STEPS = ((1, 0), (0, 1), (-1, 0), (0, -1))


class Port(NamedTuple):
    """A point on the outline of a box. `side` is the direction that leads away from the box."""

    point: Point
    side: int
    cost: float

    def outside(self, distance: float) -> Point:
        dx, dy = STEPS[self.side]
        return self.point[0] + dx * distance, self.point[1] + dy * distance


@dataclass(frozen=True, slots=True)
class Fan:
    """An edge's place among those that leave, or reach, one box on their way down.

    `offset` is how far from the middle it should meet the box, and `beyond` how many of the others
    go further out on the same side. `pull` is the price of each pixel away from `offset`.
    """

    offset: float = 0
    beyond: int = 0
    pull: float = 0.6


def fan(own: Rect, other: Rect, siblings: Sequence[Rect]) -> Fan:
    """`other` is at the far end of an edge of `own`, and `siblings` at that of its other edges."""
    middle = own.center[0]
    reach = other.center[0] - middle
    if not siblings or abs(reach) < TRACK:
        return Fan()
    sign = 1 if reach > 0 else -1
    reaches = [sign * ((rect.left + rect.right) / 2 - middle) for rect in siblings]
    nearer = sum(TRACK <= each < abs(reach) for each in reaches)
    return Fan(sign * TRACK * (nearer + 1), sum(each > abs(reach) for each in reaches))


def twin_fan(number: int, twins: int) -> Fan:
    """The place of one of several labelled edges between two boxes in one column."""
    offset = (number - (twins - 1) / 2) * TWINS_APART
    return Fan(offset, beyond=twins == 2 or 0 < number < twins - 1, pull=2.5)


def leads_down(source: Rect, target: Rect) -> bool:
    return target.top >= source.bottom


def ports(box: Box, other: Box, place: Fan, *, leaving: bool) -> list[Port]:
    """Edges flow from the bottom to the top of the next box; loops use the sides.

    All else being equal a loop keeps right and a short cut left, so an edit does not swap them.
    """
    source, target = (box, other) if leaving else (other, box)
    with_flow, against_flow = (DOWN, UP) if leaving else (UP, DOWN)
    if box is other:
        height = TRACK if leaving else -TRACK
        if box.rect.height < CARD_HEIGHT:
            return list(_side_ports(box, 0, 0) if leaving else _end_ports(box, other, UP, 0, Fan()))
        return [port for port in _side_ports(box, 0, height) if port.cost < 10]
    side = LEFT if leads_down(source.rect, target.rect) else RIGHT
    if side == RIGHT:
        sides, flow, backwards = 0, 50, 220
    elif place.offset and not place.beyond:
        sides, flow, backwards = 24 if leaving else 18, 0, 400
    else:
        sides, flow, backwards = 20 if box.rect.height < CARD_HEIGHT else 70, 0, 400
    found = [*_side_ports(box, sides, 0, side), *_end_ports(box, other, with_flow, flow, place)]
    if box.shape != "pill":
        found += _end_ports(box, other, against_flow, backwards, Fan())
    return found


def _side_ports(box: Box, cost: float, liked: float, side: int = RIGHT) -> Iterator[Port]:
    rect = box.rect
    middle = rect.top + min(rect.height, CARD_HEIGHT) / 2
    for offset in (0, -TRACK, TRACK) if rect.height >= CARD_HEIGHT else (0,):
        price = cost + 1.5 * abs(offset - liked)
        yield Port((rect.right, middle + offset), RIGHT, price + 2 * (side != RIGHT))
        yield Port((rect.left, middle + offset), LEFT, price + 2 * (side != LEFT))


def _end_ports(box: Box, other: Box, side: int, cost: float, place: Fan) -> Iterator[Port]:
    rect = box.rect
    middle, y = rect.center[0], rect.bottom if side == DOWN else rect.top
    reach = min(rect.width / 2 - box.radius, 14 * TRACK)
    offsets: list[float] = [TRACK * n for n in range(-int(reach // TRACK), int(reach // TRACK) + 1)]
    # A port in line with the other box saves two bends.
    if abs(in_line := other.rect.center[0] - middle) <= reach and in_line not in offsets:
        offsets.append(in_line)
    for offset in offsets:
        yield Port((middle + offset, y), side, cost + place.pull * abs(offset - place.offset))


def sketch(source: Rect, target: Rect) -> tuple[Point, ...]:
    """A path that ignores what is in its way: for a moving edge, or boxes that cover each other."""
    (x1, y1), (x2, y2) = source.center, target.center
    if target.top > source.bottom:
        y = (source.bottom + target.top) / 2
        return simplified([(x1, source.bottom), (x1, y), (x2, y), (x2, target.top)])
    if y1 == y2:
        y1, y2 = y1 + 8, y2 - 8
    x = max(source.right, target.right) + 2 * TRACK
    return (source.right, y1), (x, y1), (x, y2), (target.right, y2)
