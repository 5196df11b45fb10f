"""Put some nodes somewhere, and leave the others where they are."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import count
from typing import TYPE_CHECKING, Literal, TypeVar

from edgewise.graph.topology import Edge
from edgewise_codegen.layout.automatic import ROOM_FOR_LABELS
from edgewise_codegen.layout.figures import CARD_HEIGHT, NEW_CARD, Figure
from edgewise_codegen.layout.file import Note
from edgewise_codegen.layout.geometry import Point, Rect, union
from edgewise_codegen.layout.index import Index
from edgewise_codegen.layout.ports import leads_down
from edgewise_codegen.layout.wiring import Wire

if TYPE_CHECKING:
    from edgewise_codegen.layout.diagram import Diagram

Thing = TypeVar("Thing")
Side = Literal["left", "center", "right", "top", "middle", "bottom"]
Direction = Literal["horizontal", "vertical"]
Obstacles = Callable[[Rect], Iterable[Rect]]

GRID = 4
BREATHING_ROOM = 32
ROW_GAP = 56
ROW_LENGTH = 7
MOST_MADE_ROOM_FOR = 8


def on_grid(point: Point) -> Point:
    return round(point[0] / GRID) * GRID, round(point[1] / GRID) * GRID


def lined_up(place: Point, others: Sequence[Point], reach: float) -> tuple[Point, list[Point]]:
    """`place` in line with others within `reach`, else on the grid; and those others."""
    result, partners = list(on_grid(place)), []
    for axis in (0, 1):
        if near := [other for other in others if abs(other[axis] - place[axis]) <= reach]:
            partners.append(min(near, key=lambda other: math.dist(other, place)))
            result[axis] = partners[-1][axis]
    return (result[0], result[1]), partners


def free_spot(extent: Rect, wish: Point, obstacles: Obstacles) -> Point:
    """The position near `wish` at which something of this `extent` has room round it."""
    padded = extent.grown(BREATHING_ROOM)

    def in_the_way(spot: Point) -> list[Rect]:
        room = padded.moved(*spot)
        return [rect for rect in obstacles(room) if rect.overlaps(room)]

    # Going up is against the flow, and going far down parts a node from its neighbours.
    def detour(spot: Point) -> float:
        dx, dy = spot[0] - wish[0], spot[1] - wish[1]
        return abs(dx) + (3 * dy if dy > 0 else -5 * dy)

    best, shortest = wish, math.inf
    for dx, dy in ((1, 0), (-1, 0), (0, 1), (0, -1)):
        x, y = wish
        while detour((x, y)) < shortest:
            if not (blocking := in_the_way((x, y))):
                best, shortest = (x, y), detour((x, y))
                break
            block = union(blocking).grown(ROW_GAP - BREATHING_ROOM if dx else GRID)
            if dx:
                x = block.right - padded.left if dx > 0 else block.left - padded.right
            else:
                y = block.bottom - padded.top if dy > 0 else block.top - padded.bottom
            x, y = on_grid((x, y))
    return best


def place_missing(
    figures: Mapping[str, Figure],
    edges: Sequence[Edge],
    known: Mapping[str, Point],
    notes: Iterable[Note] = (),
) -> dict[str, Point]:
    """A position for every figure. One not in `known` goes to free space by its neighbours."""
    positions = {name: known[name] for name in figures if name in known}
    if len(positions) == len(figures):
        return positions
    taken: Index[int] = Index()
    numbers = count()
    for rect in [*(figures[n].extent(p) for n, p in positions.items()), *(n.rect for n in notes)]:
        taken.add(next(numbers), rect)
    everything = union(taken.rects.values())
    sources, targets = defaultdict(list), defaultdict(list)
    for edge in edges:
        sources[edge.target].append(edge.source)
        targets[edge.source].append(edge.target)
    crowds: Counter[Point] = Counter()
    for name in [name for name in figures if name not in positions]:
        extent = figures[name].extent()
        if above := [figures[n].extent(positions[n]) for n in sources[name] if n in positions]:
            lowest = max(above, key=lambda rect: rect.bottom)
            wish = lowest.center[0], lowest.bottom + ROW_GAP - extent.top
        elif below := [figures[n].extent(positions[n]) for n in targets[name] if n in positions]:
            wish = below[0].center[0], below[0].top - ROW_GAP - extent.bottom
        else:
            wish = everything.right + ROW_GAP - extent.left, everything.top + 2 * CARD_HEIGHT
        # Many nodes that wish for one place fill row after row below it.
        start = on_grid((wish[0], wish[1] + crowds[wish] // ROW_LENGTH * (CARD_HEIGHT + ROW_GAP)))
        crowds[wish] += 1
        positions[name] = free_spot(extent, start, lambda area: taken.within(area).values())
        taken.add(next(numbers), extent.moved(*positions[name]))
    return positions


def make_room(
    positions: Mapping[str, Point], name: str, before: Rect, after: Rect
) -> dict[str, Point]:
    """Move the others out, or back in, as the node `name` changes its extent."""
    x, y = positions[name]
    wider, taller = round((after.width - before.width) / 2), round(after.height - before.height)
    lowest_beside = y + before.bottom + CARD_HEIGHT / 2

    def shifted(px: float, py: float) -> Point:
        if py > lowest_beside:
            return px, py + taller
        if py > y - 2 * CARD_HEIGHT and abs(px - x) > before.width / 2:
            return px + (wider if px > x else -wider), py
        return px, py

    return {other: shifted(*position) for other, position in positions.items()}


def inserted(diagram: "Diagram", wire: Wire, name: str) -> dict[str, Point] | None:
    """The positions with the card `name` in `wire`, if that leads down and is too short."""
    source, target = wire.source.rect, wire.target.rect
    top = source.bottom + ROW_GAP + (ROOM_FOR_LABELS if wire.edge.label else 0)
    lacking = top + CARD_HEIGHT + ROW_GAP - target.top
    if not leads_down(source, target) or lacking <= 0:
        return None
    # The card goes on the branch: under the source where edges meet, else over the target.
    meet = sum(w.target is wire.target for w in diagram.wiring.touching[wire.edge.target]) > 1
    fork = sum(w.source is wire.source for w in diagram.wiring.touching[wire.edge.source]) > 1
    x = (source if meet and not fork else target).center[0]
    shift, level = -(-lacking // GRID) * GRID, (source.bottom + target.top) / 2
    positions = {n: (px, py + shift * (py > level)) for n, (px, py) in diagram.positions.items()}

    def others(area: Rect) -> list[Rect]:
        near = diagram.index.within(area._replace(top=area.top - shift))
        moved = ((box, positions[box.owner][1] - diagram.positions[box.owner][1]) for box in near)
        return [box.rect.moved(0, dy) for box, dy in moved if box.owner != name]

    wish = x, on_grid((x, top + CARD_HEIGHT / 2))[1]
    return positions | {name: free_spot(NEW_CARD.extent(), wish, others)}


def give_way(
    before: Mapping[str, Figure], figures: Mapping[str, Figure], positions: dict[str, Point]
) -> dict[str, Point]:
    """Make room for each node that has grown into its neighbours, as by getting a router.

    When many grow at once, those that cover another step aside instead.
    """
    grown = [
        name
        for name, new in figures.items()
        if (old := before.get(name, new)) is not new
        and (old.width, old.height, len(old.routers)) != (new.width, new.height, len(new.routers))
    ]
    if len(grown) > MOST_MADE_ROOM_FOR:
        return separated(figures, positions)
    for name in grown:
        old, figure = before[name], figures[name]
        was, now = old.extent(), union([old.extent(), figure.extent()])
        if len(figure.routers) > len(old.routers):
            now = now._replace(bottom=now.bottom + BREATHING_ROOM)
        room = now.moved(*positions[name])
        others = (figures[other].extent(at) for other, at in positions.items() if other != name)
        if now != was and any(room.overlaps(rect) for rect in others):
            positions = make_room(positions, name, was, now)
    return positions


def aligned(rects: Mapping[Thing, Rect], side: Side) -> dict[Thing, Point]:
    """How far each must move for them all to line up."""
    axis = 0 if side in ("left", "center", "right") else 1
    share = {"left": 0, "top": 0, "right": 1, "bottom": 1}.get(side, 0.5)

    def line(rect: Rect) -> float:
        return rect[axis] + (rect[axis + 2] - rect[axis]) * share

    goal = round(line(union(rects.values())))
    return {name: _along(axis, goal - line(rect)) for name, rect in rects.items()}


def distributed(rects: Mapping[Thing, Rect], direction: Direction) -> dict[Thing, Point]:
    """How far each must move for the gaps between them to be equal."""
    axis = 0 if direction == "horizontal" else 1
    whole = union(rects.values())
    filled = sum(rect[axis + 2] - rect[axis] for rect in rects.values())
    gap = max((whole[axis + 2] - whole[axis] - filled) / (len(rects) - 1), BREATHING_ROOM)
    moves, edge = {}, whole[axis]
    for name, rect in sorted(rects.items(), key=lambda item: item[1].center[axis]):
        moves[name] = _along(axis, round(edge - rect[axis]))
        edge += rect[axis + 2] - rect[axis] + gap
    return moves


def _along(axis: int, distance: float) -> Point:
    return (0, distance) if axis else (distance, 0)


def separated(figures: Mapping[str, Figure], positions: Mapping[str, Point]) -> dict[str, Point]:
    """The same positions, except that a node which covers a larger or earlier one steps aside."""
    taken: Index[str] = Index()
    result = {}
    for name in sorted(figures, key=lambda name: -figures[name].height):
        extent, position = figures[name].extent(), positions[name]
        if taken.within(extent.moved(*position)):
            position = free_spot(extent, position, lambda area: taken.within(area).values())
        result[name] = position
        taken.add(name, extent.moved(*position))
    return result


def clear_of(
    figures: Mapping[str, Figure], positions: Mapping[str, Point], notes: Sequence[Note]
) -> tuple[Note, ...]:
    """The notes, with those that a node would cover moved to free space."""
    taken = [figures[name].extent(at) for name, at in positions.items()] if notes else []
    result = []
    for note in notes:
        if any(note.rect.overlaps(rect) for rect in taken):
            dx, dy = free_spot(note.rect, (0, 0), lambda _: taken)
            note = replace(note, x=note.x + dx, y=note.y + dy)
        result.append(note)
        taken.append(note.rect)
    return tuple(result)
