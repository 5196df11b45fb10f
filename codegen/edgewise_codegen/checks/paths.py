"""Checks on the ways through a graph: its entry, what is reached, loops, and joins."""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Mapping
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter
from heapq import heappop, heappush
from typing import NamedTuple

from edgewise.graph.topology import END, START, Edge, Join
from edgewise_codegen.checks.problem import Fix, Problem, found, quoted
from edgewise_codegen.edits.kinds import Connect, EdgeToRouter, RemoveNode, SplitJoin
from edgewise_codegen.model import Code, Graph

Successors = Mapping[str, list[str]]


def successors(edges: Iterable[Edge]) -> Successors:
    following: dict[str, list[str]] = {}
    for edge in edges:
        if edge.target != END:
            following.setdefault(edge.source, []).append(edge.target)
    return following


def fixed_successors(graph: Graph) -> Successors:
    edges = (edge for edge in graph.topology.edges if edge.kind == "direct")
    return (
        successors(e for e in edges if e not in graph.uncertain)
        if graph.uncertain
        else successors(edges)
    )


def reached(following: Successors, starts: Iterable[str]) -> dict[str, None]:
    """The starts and all that they lead to, nearest first."""
    seen = dict.fromkeys(starts)
    order = list(seen)
    for node in order:
        for target in following.get(node, ()):
            if target not in seen:
                seen[target] = None
                order.append(target)
    return seen


def cycles(following: Successors) -> list[set[str]]:
    """The groups of nodes that lead back to themselves."""
    try:
        # Most graphs have none, and importing networkx takes longer than checking them.
        TopologicalSorter(following).prepare()
    except CycleError:
        import networkx as nx

        groups = nx.strongly_connected_components(
            nx.DiGraph((s, t) for s in following for t in following[s])
        )
        return [g for g in groups if len(g) > 1 or not g.isdisjoint(following.get(min(g), ()))]
    return []


def entry_and_reach(graph: Graph, code: Code) -> Iterator[Problem]:
    if graph.unresolved or not code.whole:
        return
    topology = graph.topology
    if START not in {edge.source for edge in topology.edges} | {r.source for r in topology.routers}:
        entered = {edge.target for edge in topology.edges}
        first = min(code.nodes, key=entered.__contains__, default=None)
        fix = (
            Fix(f"Start at {quoted(first)}", (Connect(graph.id, START, first),)) if first else None
        )
        yield found("no-entry", graph, START, "Nothing leaves START, so no node can run.", fix)
        return
    live = reached(successors(topology.edges), [START])
    # A node whose result cannot be worked out might hold a goto to anywhere.
    if all(node.understood for name, node in code.nodes.items() if name in live):
        for name in code.nodes:
            if name not in live:
                message = f"No path from START leads to {quoted(name)}, so it never runs."
                fix = Fix(f"Remove {quoted(name)}", (RemoveNode(graph.id, name),))
                yield found("unreachable-node", graph, name, message, fix)


def endless_loops(graph: Graph, code: Code) -> Iterator[Problem]:
    fixed = _with_sure_joins(fixed_successors(graph), graph, code)
    loops = cycles(fixed)
    if not loops or code.pauses_anywhere:
        return
    pauses = {mention.node for mention in code.mentions if mention.role == "interrupt"}
    pauses |= {name for name, node in code.nodes.items() if node.may_stop}
    rank = {name: n for n, name in enumerate(reached(successors(graph.topology.edges), [START]))}
    for loop in loops:
        if loop.isdisjoint(pauses) and all(name in rank and name in code.nodes for name in loop):
            names = sorted(loop, key=rank.__getitem__)
            back = Edge(next(name for name in names[::-1] if names[0] in fixed[name]), names[0])
            message = f"The loop through {quoted(*names)} has only fixed edges, so it never ends."
            fix = Fix("Let a router decide whether to go round", (EdgeToRouter(graph.id, back),))
            if back in code.edges:
                yield found("endless-loop", graph, back, message, fix)
            else:
                yield found("endless-loop", graph, replace(back, kind="join"), message)


def _with_sure_joins(fixed: Successors, graph: Graph, code: Code) -> Successors:
    """A join is as good as fixed edges where one node alone leads to each of its sources."""
    if not code.joins or graph.unresolved:
        return fixed
    before: dict[str, set[tuple[str, str]]] = {}
    for edge in graph.topology.edges:
        before.setdefault(edge.target, set()).add((edge.source, edge.kind))
    following = dict(fixed)
    for join in code.joins:
        ways = {way for source in join.sources for way in before.get(source, [(source, "")])}
        if [kind for _, kind in ways] == ["direct"]:
            for source in join.sources:
                following[source] = [*following.get(source, ()), join.target]
    return following


class _Chooser(NamedTuple):
    """A node's router or, with `router` None, its goto."""

    source: str
    router: str | None = None


class _Choice(NamedTuple):
    """The point where a router or a goto picks one way (`target` None), or one of those ways."""

    chooser: _Chooser
    target: str | None = None


def starved_joins(graph: Graph, code: Code) -> Iterator[Problem]:
    """A join starves if one choice, made once, stands before two sources on different sides."""
    if not code.joins or graph.unresolved or not code.whole:
        return
    forks = _forks(graph)
    if all(len(set(map(forks.get, join.sources))) == 1 for join in code.joins):
        return
    choosers = _choosers(graph, code)
    if not choosers:
        return
    import networkx as nx

    flow: nx.DiGraph[Hashable] = nx.DiGraph()
    flow.add_node(START)
    for edge in graph.topology.edges:
        if chooser := choosers.get(edge):
            nx.add_path(
                flow, [edge.source, _Choice(chooser), _Choice(chooser, edge.target), edge.target]
            )
        else:
            flow.add_edge(edge.source, edge.target)
    above = nx.immediate_dominators(flow, START)
    depth: dict[Hashable, int] = {START: 0}
    for _, point in nx.bfs_edges(flow, START):
        depth[point] = depth[above[point]] + 1
    if not all(node.understood for name, node in code.nodes.items() if name in depth):
        return
    for join, call in code.joins.items():
        if split := _split(join, above, depth):
            chooser, first, second = split
            name = chooser.router or chooser.source
            message = (
                f"{quoted(join.target)} waits for both {quoted(first)} and {quoted(second)}, "
                f"but {name} picks only one of them, so it never runs."
            )
            fix = Fix("Run it after either", (SplitJoin(graph.id, join.sources, join.target),))
            part = Edge(first, join.target, "join")
            yield found("starved-join", graph, part, message, fix, call.site.place)


def _forks(graph: Graph) -> dict[str, str]:
    """For each node, one from which fixed edges lead to it. No choice parts two that share one."""
    edges = graph.topology.edges
    fixed = successors(edge for edge in edges if edge.kind in ("direct", "join"))
    forks: dict[str, str] = {}
    for fork in reached(successors(edges), [START]):
        waiting = [fork]
        while waiting:
            if (node := waiting.pop()) not in forks:
                forks[node] = fork
                waiting += fixed.get(node, ())
    return forks


def _choosers(graph: Graph, code: Code) -> dict[Edge, _Chooser]:
    """The edges of each router or goto that picks one way, and does so at most once in a run."""
    edges = graph.topology.edges
    choosers: dict[Edge, _Chooser] = {
        edge: _Chooser(router.source, router.name)
        for router, written in code.routers.items()
        if written.single and written.plain
        for edge in router.edges
    }
    for edge in edges:
        if edge.kind == "goto" and code.nodes[edge.source].single and code.nodes[edge.source].plain:
            choosers[edge] = _Chooser(edge.source)
    ways = Counter(source for source, _ in {(e.source, choosers.get(e, e)) for e in edges})
    sent = {edge.target for edge in edges if edge.kind == "send"}
    following = successors(edges)
    parallel = reached(
        following, [*sent, *(t for s, n in ways.items() if n > 1 for t in following.get(s, ()))]
    )
    arrivals = Counter(t for t, _ in {(e.target, e.kind == "join" or e.source) for e in edges})
    repeated = reached(following, [name for name in parallel if arrivals[name] > 1])
    again = sent.union(repeated, *cycles(following))
    return {edge: chooser for edge, chooser in choosers.items() if edge.source not in again}


def _split(
    join: Join, above: Mapping[Hashable, Hashable], depth: Mapping[Hashable, int]
) -> tuple[_Chooser, str, str] | None:
    """Climb from the sources, deepest first, until they meet. Gives the choice that parts two."""
    sources = [source for source in dict.fromkeys(join.sources) if source in depth]
    points: dict[int, Hashable] = dict(enumerate(sources))
    waiting = sorted((-depth[source], index) for index, source in enumerate(sources))
    visited: set[Hashable] = set(sources)
    taken: dict[_Chooser, int] = {}
    while len(waiting) > 1:
        _, index = heappop(waiting)
        point = points[index]
        if type(point) is _Choice and point.target is not None:
            other = taken.setdefault(point.chooser, index)
            if other != index:
                return point.chooser, sources[other], sources[index]
        point = points[index] = above[point]
        if point not in visited:
            visited.add(point)
            heappush(waiting, (-depth[point], index))
    return None
