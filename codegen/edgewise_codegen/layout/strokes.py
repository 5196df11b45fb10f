"""How each kind of edge is drawn, so that kinds differ without colour."""

from collections.abc import Sequence
from dataclasses import dataclass

from edgewise.graph.topology import EdgeKind
from edgewise_codegen.layout.geometry import Point, toward

ARROW_LENGTH = 9
ARROW_HALF_WIDTH = 4.8


@dataclass(frozen=True, slots=True)
class Stroke:
    """`dashes` are lengths drawn and skipped by turns. `bar` is a line across, behind the head."""

    meaning: str
    width: float = 1.5
    dashes: tuple[float, ...] = ()
    heads: int = 1
    bar: bool = False


STROKES: dict[EdgeKind, Stroke] = {
    "direct": Stroke("Always taken"),
    "route": Stroke("Taken when the router gives this answer", dashes=(6, 4)),
    "join": Stroke("Part of a join: the target waits for all of its sources", width=2.6, bar=True),
    "goto": Stroke("Taken by Command(goto=...)", dashes=(12, 4, 2, 4)),
    "send": Stroke("Taken once for each Send", width=2, dashes=(2, 4), heads=2),
}


def shaft(points: Sequence[Point]) -> tuple[Point, ...]:
    """The path without the part that its arrowhead covers."""
    return (*points[:-1], toward(points[-1], points[-2], ARROW_LENGTH - 2))


def arrowheads(points: Sequence[Point], stroke: Stroke) -> list[list[Point]]:
    """The polygons to fill at the end of a path."""
    x, y = points[-1]
    back_x, back_y = toward((0, 0), (points[-2][0] - x, points[-2][1] - y), 1)

    def at(back: float, aside: float) -> Point:
        return x + back_x * back - back_y * aside, y + back_y * back + back_x * aside

    shapes = [
        [at(tip, 0), *(at(tip + ARROW_LENGTH, side * ARROW_HALF_WIDTH) for side in (1, -1))]
        for tip in range(0, 7 * stroke.heads, 7)
    ]
    if stroke.bar:
        shapes.append([at(11, 6), at(13.5, 6), at(13.5, -6), at(11, -6)])
    return shapes
