"""The cheapest right-angled path for one edge, round the boxes and clear of the other edges.

The search is A* on a grid whose lines run beside the things near the edge. It is a generator that
yields every so often, so that a window can spread a long search over several frames.
"""

from collections.abc import Generator, Iterable
from dataclasses import dataclass, replace
from heapq import heappop, heappush
from math import dist, inf

from edgewise_codegen.layout.figures import TRACK, Box
from edgewise_codegen.layout.geometry import Point, Rect, simplified, union
from edgewise_codegen.layout.grid import (
    COMFORT,
    TOO_CLOSE,
    Grid,
    Surroundings,
    free_lanes,
    lines_near,
    thinned,
)
from edgewise_codegen.layout.ports import STEPS, Fan, Port, leads_down, ports

# Prices, in pixels of detour that each is worth.
BEND = 40
SHARED_PORT = 2000


@dataclass(frozen=True, slots=True)
class Request:
    source: Box
    target: Box
    fan_out: Fan
    fan_in: Fan
    label_width: float = 0
    shunned: frozenset[Point] = frozenset()
    """Ports of earlier paths that had no room for the label. With any, the path swings wide."""


@dataclass(frozen=True, slots=True)
class Attempt:
    """How far to look, how wide to pass boxes, how greedy to be and when to give up."""

    margin: float
    clearance: float
    greed: float
    steps: int
    spacing: tuple[float, float] = (0, 0)
    """The least distance between vertical lines of the grid, and between horizontal ones."""
    by_lane: bool = False
    """Bend only near the ends, and go the long way between them in one free lane."""


CAREFUL = (
    Attempt(margin=130, clearance=TRACK, greed=1.0, steps=4_000),
    Attempt(margin=260, clearance=TRACK, greed=1.5, steps=6_000, spacing=(6, 6)),
)
HASTY = (
    Attempt(margin=160, clearance=TRACK, greed=1.5, steps=900),
    Attempt(margin=200, clearance=TRACK, greed=4, steps=1_500, spacing=(10, 12)),
)
LONG = 1500
STRAIGHT_RUN = Attempt(
    margin=150, clearance=TRACK, greed=2, steps=8_000, spacing=(12, 12), by_lane=True
)
LAST_RESORTS = (
    Attempt(margin=400, clearance=TRACK, greed=8, steps=6_000, spacing=(12, 24)),
    Attempt(margin=800, clearance=TRACK, greed=60, steps=20_000, spacing=(10, 12)),
    Attempt(margin=1500, clearance=3, greed=200, steps=60_000),
)

Estimates = list[list[list[float]]]
Outlook = tuple[list[Estimates], list[list[bool]]]
"""Estimates for near the goal and for far from it, and which columns and rows are far."""

Search = Generator[None, None, tuple[Point, ...] | None]


def find_path(request: Request, around: Surroundings, *, hasty: bool) -> Search:
    """The corners of the path, or `None` if boxes shut one of its ends in.

    A `hasty` search accepts more bends and crossings to be done sooner.
    """
    if not request.shunned and (path := _straight_down(request, around)):
        return path
    attempts: tuple[Attempt, ...] = HASTY if hasty else CAREFUL
    # A long edge has more boxes to get round, so it is given up on later.
    length = 1 + int(dist(request.source.rect.center, request.target.rect.center)) // LONG
    if length > 1:
        attempts = STRAIGHT_RUN, *attempts
    resorts = () if request.shunned else (replace(a, steps=a.steps * length) for a in LAST_RESORTS)
    for attempt in (*attempts, *resorts):
        if path := (yield from _search(request, around, attempt)):
            return path
    return None


def _straight_down(request: Request, around: Surroundings) -> tuple[Point, ...] | None:
    source, target = request.source.rect, request.target.rect
    x = source.center[0]
    if x != target.center[0] or target.top <= source.bottom or request.fan_out.offset:
        return None
    lane = Rect(x - TOO_CLOSE, source.bottom + 0.5, x + TOO_CLOSE, target.top - 0.5)
    if around.boxes.within(lane) or around.marks.within(lane):
        return None
    return (x, source.bottom), (x, target.top)


def _open_ports(box: Box, found: list[Port], around: Surroundings, clear: float) -> list[Port]:
    """The ports that no other box blocks, priced from the middle of `box`."""
    near = box.rect.grown(clear)
    others = [r.grown(clear) for b, r in around.boxes.within(near.grown(clear)).items() if b != box]
    taken = [rect.grown(TOO_CLOSE) for rect in around.marks.within(box.rect.grown(2)).values()]
    x, y = box.rect.center
    result = []
    for port in found:
        end = port.outside(clear)
        if others and any(map(Rect(*end, *end).overlaps, others)):
            continue
        cost = port.cost + abs(end[0] - x) + abs(end[1] - y)
        if taken and any(rect.contains(port.point) for rect in taken):
            cost += SHARED_PORT
        result.append(Port(port.point, port.side, cost))
    return result


def _turning_level(request: Request) -> float:
    """The height at which to go sideways, so that the edges of a fan nest without crossing."""
    top, bottom = request.source.rect.bottom, request.target.rect.top
    if request.fan_out.offset or request.label_width:
        return min(top + COMFORT + TRACK * request.fan_out.beyond, bottom - TRACK)
    if request.fan_in.offset:
        return max(bottom - COMFORT - TRACK * request.fan_in.beyond, top + TRACK)
    return (top + bottom) // 2


def _lines(
    request: Request, around: Surroundings, attempt: Attempt, room: float
) -> Generator[None, None, tuple[set[float], set[float]]]:
    """The vertical and the horizontal lines that an attempt may use."""
    ends = [request.source.rect, request.target.rect]
    xs, ys = set[float](), set[float]()
    for area in ends if attempt.by_lane else [union(ends)]:
        near = yield from lines_near(area.grown(attempt.margin), around, attempt.clearance, room)
        xs, ys = xs | near[0], ys | near[1]
    return thinned(xs, attempt.spacing[0]), thinned(ys, attempt.spacing[1])


def _search(request: Request, around: Surroundings, attempt: Attempt) -> Search:
    source, target, clear = request.source, request.target, attempt.clearance
    exits = _open_ports(source, ports(source, target, request.fan_out, leaving=True), around, clear)
    entries = _open_ports(
        target, ports(target, source, request.fan_in, leaving=False), around, clear
    )
    exits, entries = (
        [p for p in end if p.point not in request.shunned] for end in (exits, entries)
    )
    if not exits or not entries:
        return None
    forward = leads_down(source.rect, target.rect)
    wide = max(COMFORT + 4, request.label_width // 2 + TRACK)
    room = COMFORT if forward and not request.shunned else wide
    xs, ys = yield from _lines(request, around, attempt, room)
    for port in exits + entries:
        x, y = port.outside(clear)
        xs.add(x)
        ys.add(y)
    level = _turning_level(request) if forward else None
    if level is not None:
        ys.add(level)
    way = union([source.rect, target.rect])
    across = int(way.height <= way.width)
    lanes = (yield from free_lanes(way, around)) if attempt.by_lane else []
    (xs, ys)[across].update(lanes)
    grid = Grid((xs, ys), around, clear, room)
    outlook = _outlook(grid, request, across, lanes, attempt.greed)
    return (yield from _cheapest(grid, exits, entries, outlook, level, attempt))


def _outlook(
    grid: Grid, request: Request, across: int, lanes: list[float], greed: float
) -> Outlook:
    """From the source's end, the way to the goal is by a lane, however far to the side that is."""
    start, goal = request.source.rect.center, request.target.rect.center
    near = _still_to_pay(grid, request.target.rect, greed)
    far = [[False] * len(line) for line in grid.lines]
    if not lanes:
        return [near], far
    along = 1 - across
    far[along] = [abs(at - start[along]) < abs(at - goal[along]) for at in grid.lines[along]]
    detours = [
        greed * min(abs(at - lane) + abs(lane - goal[across]) for lane in lanes)
        for at in grid.lines[across]
    ]
    by_lane = [[x, detours] if across else [detours, y] for x, y in near]
    return [near, by_lane], far


def _still_to_pay(grid: Grid, goal: Rect, greed: float) -> Estimates:
    """For each heading, what each column and each row adds to the least price of reaching `goal`.

    That is the distance, and a bend for being beside the goal or past it.
    """

    def along(axis: int) -> dict[int, list[float]]:
        low, high, middle = goal[axis], goal[axis + 2], goal.center[axis]
        return {
            step: [
                abs(at - middle) * greed
                + BEND * ((at < low and step <= 0) or (at > high and step >= 0))
                for at in grid.lines[axis]
            ]
            for step in (-1, 0, 1)
        }

    columns, rows = along(0), along(1)
    return [[columns[dx], rows[dy]] for dx, dy in STEPS]


def _cheapest(
    grid: Grid,
    exits: Iterable[Port],
    entries: Iterable[Port],
    outlook: Outlook,
    level: float | None,
    attempt: Attempt,
) -> Search:
    (xs, ys), (sideways, downward) = grid.lines, grid.prices
    ahead, (far_x, far_y) = outlook
    bends = [BEND + (0 if level is None else min(4, 0.1 * abs(y - level))) for y in ys]
    doors = {grid.cell(port.outside(attempt.clearance)): port for port in entries}
    # An entry is (estimate, -cost, column, row, heading, corners); a heading of -1 has arrived.
    queue: list[tuple[float, float, int, int, int, tuple[Point, ...]]] = []
    for port in exits:
        i, j = grid.cell(port.outside(attempt.clearance))
        left_x, left_y = ahead[far_x[i] + far_y[j]][port.side]
        estimate = port.cost + left_x[i] + left_y[j]
        heappush(queue, (estimate, -port.cost, i, j, port.side, (port.point,)))
    seen: set[tuple[int, int, int]] = set()
    while queue and len(seen) < attempt.steps:
        _, cost, i, j, heading, path = heappop(queue)
        if heading < 0:
            return simplified(path)
        if (i, j, heading) in seen:
            continue
        seen.add((i, j, heading))
        if len(seen) % 4 == 0:
            yield
        cost, bent = -cost, (*path, (xs[i], ys[j]))
        if (door := doors.get((i, j))) and heading != door.side:
            total = cost + door.cost + (0 if heading == door.side ^ 2 else bends[j])
            heappush(queue, (total, -total, i, j, -1, (*bent, door.point)))
        for turn in (heading, (heading + 1) & 3, (heading - 1) & 3):
            di, dj = STEPS[turn]
            if (i + di, j + dj, turn) in seen:
                continue
            if dj:
                step = downward[i][at := j if dj > 0 else j - 1] or grid.price(1, i, at)
            else:
                step = sideways[j][at := i if di > 0 else i - 1] or grid.price(0, j, at)
            if step != inf:
                total = cost + step + (0 if turn == heading else bends[j])
                left_x, left_y = ahead[far_x[i + di] + far_y[j + dj]][turn]
                estimate = total + left_x[i + di] + left_y[j + dj]
                corners = path if turn == heading else bent
                heappush(queue, (estimate, -total, i + di, j + dj, turn, corners))
    return None
