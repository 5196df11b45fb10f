"""Which edges of a graph have been crossed, and how often."""

from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from operator import attrgetter
from pathlib import Path
from typing import Any

from edgewise.collector import collector_paused
from edgewise.graph.topology import DrawnEdges, Edge, Topology
from edgewise.trace.store import RunStore


@dataclass(frozen=True, slots=True)
class Coverage:
    """`counts` has every edge of the graph, those of its subgraphs as `parent::child`."""

    counts: dict[Edge, int]
    runs: int = 0

    @property
    def missed(self) -> list[Edge]:
        return [edge for edge, count in self.counts.items() if not count]

    @property
    def percent(self) -> float:
        return 100 - 100 * len(self.missed) / len(self.counts) if self.counts else 100.0


def measure(topology: Topology, crossed: Iterable[Edge], runs: int = 0) -> Coverage:
    """A crossing of an edge that the graph no longer has counts for nothing."""
    expanded = topology.expanded()
    drawn = DrawnEdges(expanded)
    counts = dict.fromkeys(expanded.edges, 0)
    for edge, count in Counter(crossed).items():
        if match := drawn.match(edge):
            counts[match] += count
    return Coverage(counts, runs)


@collector_paused()
def stored_coverage(
    store: RunStore, module: Path, topology: Topology, names: Collection[str] | None = None
) -> Coverage:
    """Over the stored runs of a module, or of its graph that goes by one of `names`."""
    runs = [
        run for run in store.runs(module=str(module.resolve())) if not names or run.graph in names
    ]
    crossed: Counter[tuple[Any, ...]] = Counter()
    # A fork shows its parent's first tasks again, and they ran only once.
    counted: set[tuple[str, float]] = set()
    forks = any(run.fork for run in runs)
    for run in runs:
        crossings = [c for c in store.log(run.number).crossings if not c.superseded]
        if forks:
            crossings = [c for c in crossings if (c.task, c.time) not in counted]
            counted.update((c.task, c.time) for c in crossings)
        crossed.update(map(attrgetter("source", "target", "kind", "label"), crossings))
    counts = Counter({Edge(*fields): count for fields, count in crossed.items()})
    return measure(topology, counts, len(runs))


def edge_text(edge: Edge) -> str:
    """`classify -> draft [question]`, or with the kind for a join, a `goto` or a `Send`."""
    ends = f"{edge.source} -> {edge.target}"
    if edge.label is not None:
        return f"{ends} [{edge.label}]"
    return ends if edge.kind == "direct" else f"{ends} ({edge.kind})"
