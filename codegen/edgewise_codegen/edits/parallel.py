"""Which nodes can run in one step, found by playing out every choice that a run could make."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain, combinations, islice, product
from typing import NamedTuple

from edgewise.graph.topology import END, START, Edge
from edgewise_codegen.edits.lookup import code_of
from edgewise_codegen.edits.mentions import container_of
from edgewise_codegen.model import Graph

_MOST_CHOICES = 20_000
_FEW = 4


class TooManyWays(Exception):
    """The graph can run in more ways than are worth playing out."""


class Moment(NamedTuple):
    """A step: what runs (END if reached), the deferred nodes that wait, and join edges crossed."""

    running: frozenset[str]
    deferred: frozenset[str] = frozenset()
    arrived: frozenset[Edge] = frozenset()


def transitions(graph: Graph, starts: Iterable[str] = (START,)) -> Iterator[tuple[Moment, Moment]]:
    """Every pair of a step and a step that may follow it."""
    choices = _choices(graph)
    defers = {node.name for node in graph.topology.nodes if node.defer}
    joins = [
        (join.target, {Edge(source, join.target, "join") for source in join.sources})
        for join in graph.topology.joins
    ]
    queue = [Moment(frozenset([start])) for start in dict.fromkeys(starts)]
    seen, budget = set(queue), _MOST_CHOICES + 2 * len(graph.topology.edges)
    for now in queue:
        for taken in product(*(choice for node in now.running for choice in choices[node])):
            if (budget := budget - 1) < 0:
                raise TooManyWays
            crossed = list(chain.from_iterable(taken))
            reached = {edge.target for edge in crossed if edge.kind != "join"}
            arrived = now.arrived.union(edge for edge in crossed if edge.kind == "join")
            for target, awaited in joins if arrived else ():
                if awaited <= arrived:
                    reached.add(target)
                    arrived -= awaited
            deferred = now.deferred | (reached & defers)
            if reached - defers - {END}:
                following = Moment(frozenset(reached - defers), deferred, arrived)
            else:
                following = Moment(deferred | reached, frozenset(), arrived)
            yield now, following
            if following not in seen:
                seen.add(following)
                queue.append(following)


def runs_beside(graph: Graph, node: str) -> set[str]:
    """The nodes that may share a step with `node`."""
    try:
        steps = (after.running for _, after in transitions(graph) if node in after.running)
        return set().union(*steps)
    except TooManyWays:
        return {other.name for other in graph.topology.nodes}


def _choices(graph: Graph) -> dict[str, list[list[tuple[Edge, ...]]]]:
    """For each node, its independent decisions, each as the sets of edges that it can take."""
    code = code_of(graph)
    choices: dict[str, list[list[tuple[Edge, ...]]]] = defaultdict(list)
    routed: set[Edge] = set()
    for router, router_code in code.routers.items():
        routed.update(router.edges)
        # A library's router, such as `tools_condition`, picks one.
        single = router_code.single or router_code.function is None
        choices[router.source].append(_subsets(router.edges, single))
    jumps = defaultdict(list)
    for edge in graph.topology.edges:
        if edge.kind in ("direct", "join"):
            choices[edge.source].append([(edge,)])
        elif edge not in routed:
            jumps[edge.source].append(edge)
    several = {
        mention.owner
        for mention in (code.mentions if jumps else ())
        if mention.role == "send" or (mention.role == "goto" and container_of(mention.use))
    }
    for source, edges in jumps.items():
        choices[source].append(_subsets(tuple(edges), source not in several))
    return choices


def _subsets(edges: tuple[Edge, ...], single: bool) -> list[tuple[Edge, ...]]:
    if single and edges:
        return [(edge,) for edge in edges]
    sizes = range(len(edges) + 1) if len(edges) <= _FEW else (0, 1, 2, len(edges))
    subsets = chain.from_iterable(combinations(edges, size) for size in sizes)
    return list(islice(subsets, _MOST_CHOICES))
