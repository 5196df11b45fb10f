"""Counts the edges that graphs cross in this process, on both engines."""

import sys
import threading
from collections import Counter
from dataclasses import dataclass, field
from functools import wraps
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

import edgewise
from edgewise.engine.hooks import OBSERVERS
from edgewise.graph.topology import SEPARATOR, DrawnEdges, Edge, Topology
from edgewise.host.modules import after_import, is_users
from edgewise.trace.records import Crossing, Hop, prefix_of


@dataclass(slots=True)
class Tally:
    """One graph's own edges, without its subgraphs', which have their own tallies."""

    counts: Counter[Edge] = field(default_factory=Counter)
    drawn: DrawnEdges = field(default_factory=lambda: DrawnEdges(Topology()))

    def learn(self, topology: Topology) -> None:
        """A factory may build a different graph each time."""
        self.counts.update(dict.fromkeys(topology.edges, 0))
        self.drawn = DrawnEdges(Topology(edges=tuple(self.counts)))


class Crossings:
    """`tallies` are by the file and line at which the user's code created each graph."""

    def __init__(self) -> None:
        self.tallies: dict[tuple[Path, int], Tally] = {}
        self._lock = threading.Lock()
        self._places: WeakKeyDictionary[Any, tuple[Path, int]] = WeakKeyDictionary()
        # An id stays a graph's own only while the graph is kept.
        self._known: dict[int, tuple[Any, Tally]] = {}

    def start(self) -> None:
        self._watch_builders(edgewise.StateGraph, lambda graph: (graph.plan.nodes, graph.topology))
        OBSERVERS.append(self._crossed)
        after_import("langgraph.graph", self._start_on_langgraph)

    def _start_on_langgraph(self) -> None:
        from edgewise.host.langgraph import watching
        from edgewise.host.langgraph.topology import topology_of

        def identify(graph: Any) -> tuple[Any, Topology]:
            watching.watch(graph)
            return graph.builder, topology_of(graph)

        self._watch_builders(sys.modules["langgraph.graph.state"].StateGraph, identify)
        watching.OBSERVERS.append(self._hopped)

    def _watch_builders(self, cls: Any, identify: Any) -> None:
        create, compile = cls.__init__, cls.compile

        @wraps(create)
        def created(builder: Any, *arguments: Any, **options: Any) -> None:
            create(builder, *arguments, **options)
            if place := _callers_place():
                self._places[builder] = place

        @wraps(compile)
        def compiled(builder: Any, *arguments: Any, **options: Any) -> Any:
            graph = compile(builder, *arguments, **options)
            if place := self._places.get(builder):
                mark, topology = identify(graph)
                with self._lock:
                    tally = self.tallies.setdefault(place, Tally())
                    tally.learn(topology)
                    self._known[id(mark)] = (mark, tally)
            return graph

        cls.__init__, cls.compile = created, compiled

    def _crossed(self, plan: Any, crossing: Crossing) -> None:
        prefix = prefix_of(crossing.path)
        source, target = (name.removeprefix(prefix) for name in (crossing.source, crossing.target))
        self._count(plan.nodes, Edge(source, target, crossing.kind, crossing.label))
        # A `Command.PARENT` may also be drawn in the subgraph that it leaves.
        frame, _, inner = source.partition(SEPARATOR)
        if inner and (subgraph := plan.nodes[frame].subgraph):
            self._count(subgraph.nodes, Edge(inner, target, crossing.kind))

    def _hopped(self, graph: Any, hops: list[Hop]) -> None:
        for hop in hops:
            self._count(graph.builder, Edge(*hop[:4]))

    def _count(self, mark: Any, crossed: Edge) -> None:
        if known := self._known.get(id(mark)):
            with self._lock:
                if edge := known[1].drawn.match(crossed):
                    known[1].counts[edge] += 1


def _callers_place() -> tuple[Path, int] | None:
    """The innermost line of the user's code, unless a graph of our own making comes first."""
    frame: Any = sys._getframe(2)
    while frame and not frame.f_globals.get("__name__", "").startswith("edgewise.host"):
        if is_users(frame.f_code.co_filename):
            return Path(frame.f_code.co_filename).resolve(), frame.f_lineno
        frame = frame.f_back
    return None
