"""Automatic layout: rows from START down to END, ordered by Graphviz where that is affordable."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate
from statistics import median

from edgewise.graph.topology import Edge
from edgewise_codegen.layout.dot import COLUMN_GAP, Task, solve
from edgewise_codegen.layout.figures import TRACK, Figure
from edgewise_codegen.layout.geometry import Point
from edgewise_codegen.layout.labels import label_width

# Graphviz's time grows with the nodes plus the rows that edges pass through.
INSTANT_EFFORT = 260
BEARABLE_EFFORT = 6000

ROW_GAP = 4 * TRACK
ROOM_FOR_LABELS = 28
ROOM_IN_EMPTY_GRAPH = 440


class Plan:
    """The row of each node. `figures` begins with START and ends with END."""

    def __init__(self, figures: Mapping[str, Figure], edges: Sequence[Edge]) -> None:
        self._names = list(figures)
        self._extents = [figure.extent() for figure in figures.values()]
        self._widths = [extent.width for extent in self._extents]
        number = {name: index for index, name in enumerate(figures)}
        self._edges = [(number[e.source], number[e.target], e.label is not None) for e in edges]
        for edge in edges:
            if edge.source == edge.target and edge.label:
                node = number[edge.source]
                beside = 2 * label_width(edge.label[:40])
                self._widths[node] = max(self._widths[node], self._extents[node].width + beside)
        self._rows, self._links = _rows(len(figures), [edge[:2] for edge in self._edges])
        self.effort = len(figures) + sum(self._rows[b] - self._rows[a] for a, b in self._links)

    @property
    def improves_with_time(self) -> bool:
        """Whether `best` is slower and better than `at_once`."""
        return bool(self._links) and INSTANT_EFFORT < self.effort <= BEARABLE_EFFORT

    def at_once(self) -> dict[str, Point]:
        """The best layout that takes no noticeable time."""
        return self.best() if self.effort <= INSTANT_EFFORT else self.positions(self._packed())

    def best(self) -> dict[str, Point]:
        worth_it = self._links and self.effort <= BEARABLE_EFFORT
        return self.positions(solve(self.task()) if worth_it else self._packed())

    def task(self) -> Task:
        """What Graphviz needs. Heavier links are kept straighter."""
        rows, end = self._rows, len(self._names) - 1
        leaving, arriving = Counter(a for a, _ in self._links), Counter(b for _, b in self._links)
        links = []
        for a, b in self._links:
            span = rows[b] - rows[a]
            if b == end and span > 1 and leaving[a] > 1:
                continue  # An early way out goes round the side, and should not bend the main line.
            weight = 2 + 4 * (leaving[a] == 1) + 4 * (arriving[b] == 1) if span == 1 else 2
            links.append((a, b, span, weight))
        reached = {b for _, b, _, _ in links}
        if end not in reached:
            last = max((a for a, b in self._links if b == end), key=rows.__getitem__, default=0)
            links.append((last, end, rows[end] - rows[last], 1))
        links += [(0, b, rows[b], 0) for b in range(1, end) if b not in reached]
        return Task(widths=self._widths, links=links)

    def positions(self, xs: Sequence[float]) -> dict[str, Point]:
        """Finish a layout from each node's `x`: rows get the room that their edges need."""
        xs = [round((x - xs[0]) / 4) * 4 for x in xs]
        count = max(self._rows) + 1
        above, below = [0.0] * count, [0.0] * count
        for row, extent in zip(self._rows, self._extents, strict=True):
            above[row], below[row] = max(above[row], -extent.top), max(below[row], extent.bottom)
        gaps = self._gaps(xs, count) if len(xs) > 2 else [ROOM_IN_EMPTY_GRAPH]
        pitches = (below[row] + gaps[row] + above[row + 1] for row in range(count - 1))
        ys = [0, *accumulate(-(-pitch // 4) * 4 for pitch in pitches)]
        return {name: (xs[i], ys[self._rows[i]]) for i, name in enumerate(self._names)}

    def _gaps(self, xs: Sequence[float], count: int) -> list[float]:
        sideways: list[list[tuple[float, int]]] = [[] for _ in range(count)]
        twins = Counter((a, b) for a, b, has_label in self._edges if has_label)
        labels = Counter(self._rows[a] for a, _ in twins.elements())
        tiers = [0] * count
        for a, b, has_label in self._edges:
            top, bottom = self._rows[a], self._rows[b]
            if has_label and bottom > top:
                tiers[top] = min(8, max(tiers[top], twins[a, b] - 1, 1 + labels[top] // 5))
            if xs[a] != xs[b]:
                for row in {top, max(bottom - 1, 0)}:
                    sideways[row] += (min(xs[a], xs[b]), 1), (max(xs[a], xs[b]), -1)
        tracks = (max(accumulate(step for _, step in sorted(ends)), default=0) for ends in sideways)
        return [
            (ROW_GAP + TRACK * min(busiest - 1, 24) if busiest else ROW_GAP - TRACK)
            + ROOM_FOR_LABELS * tiers[row]
            for row, busiest in enumerate(tracks)
        ]

    def _packed(self) -> list[float]:
        """Row by row, each node as near below its sources as its neighbours allow."""
        sources, members = defaultdict(list), defaultdict(list)
        for a, b in self._links:
            sources[b].append(a)
        for node, row in enumerate(self._rows):
            members[row].append(node)
        xs = [0.0] * len(self._rows)
        for row in sorted(members):
            wishes = sorted((median([xs[a] for a in sources[n]] or [0]), n) for n in members[row])
            edge = -float("inf")
            for wish, node in wishes:
                half = (self._widths[node] + COLUMN_GAP) / 2
                xs[node] = max(wish, edge + half)
                edge = xs[node] + half
            drift = sum(xs[node] - wish for wish, node in wishes) / len(wishes)
            for _, node in wishes:
                xs[node] -= drift
        return xs


def _rows(count: int, pairs: Iterable[tuple[int, int]]) -> tuple[list[int], list[tuple[int, int]]]:
    """Each node's row, and the links that lead down. The others close a loop."""
    end = count - 1
    targets: list[dict[int, None]] = [{} for _ in range(count)]
    for a, b in pairs:
        if a != end and b != 0:
            targets[a][b] = None
    # Of two nodes that lead to each other, the one nearer to START goes on top.
    hops = _hops_from_start(targets)
    for a in hops:
        targets[a] = {b: None for b in targets[a] if not (hops[b] < hops[a] and a in targets[b])}
    reached = {b for each in targets for b in each}
    order = _downhill_order(targets, sorted(range(count), key=lambda node: node in reached))
    place = {node: index for index, node in enumerate(order)}
    links = [(a, b) for a in range(count) for b in targets[a] if place[a] < place[b]]
    rows = [0] + [1] * end
    for a, b in sorted(links, key=lambda link: place[link[0]]):
        rows[b] = max(rows[b], rows[a] + 1)
    rows[end] = max(rows[:end]) + 1
    return rows, links


def _hops_from_start(targets: Sequence[Iterable[int]]) -> dict[int, int]:
    hops, queue = {0: 0}, [0]
    for node in queue:
        for target in targets[node]:
            if target not in hops:
                hops[target] = hops[node] + 1
                queue.append(target)
    return hops


def _downhill_order(targets: Sequence[Iterable[int]], roots: Iterable[int]) -> list[int]:
    """Reverse postorder of a depth-first walk. networkx has one, but is slow to import."""
    seen, finished = set(), []
    stack = [(-1, iter(roots))]
    while stack:
        node, rest = stack[-1]
        following = next((target for target in rest if target not in seen), None)
        if following is None:
            finished.append(node)
            stack.pop()
        else:
            seen.add(following)
            stack.append((following, iter(targets[following])))
    return finished[-2::-1]
