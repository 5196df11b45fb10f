"""Completes what was read with what a real run has shown."""

from collections import Counter
from dataclasses import replace

from edgewise.graph.topology import Edge, Router, Topology
from edgewise_codegen.model import Graph, Part

FROM_RUN = "This was seen when the module ran. The source alone does not show it."


def fill_in(graph: Graph, ran: Topology) -> Graph:
    """Add, locked, the parts that only the run had, and drop the uncertain ones that it lacked."""
    inner = {node.name: node.subgraph for node in ran.nodes if node.subgraph}
    subgraphs = {
        name: fill_in(subgraph, inner[name]) if name in inner else subgraph
        for name, subgraph in graph.subgraphs.items()
    }
    nodes = tuple(
        replace(node, subgraph=subgraphs[node.name].topology) if node.name in subgraphs else node
        for node in graph.topology.nodes
    )
    graph = replace(graph, subgraphs=subgraphs, topology=replace(graph.topology, nodes=nodes))
    return _completed(graph, ran) if graph.unresolved else graph


def _completed(graph: Graph, ran: Topology) -> Graph:
    read = graph.topology
    real_nodes, real_edges = {node.name for node in ran.nodes}, set(ran.edges)
    nodes = {n.name: n for n in read.nodes if n.name in real_nodes or n.name not in graph.uncertain}
    gone = {node.name for node in read.nodes} - nodes.keys()

    def stays(edge: Edge) -> bool:
        # A builder knows nothing of the jumps in a function's body.
        in_body = edge.kind in ("goto", "send") and not {edge.source, edge.target} & gone
        return edge not in graph.uncertain or edge in real_edges or in_body

    edges = dict.fromkeys(filter(stays, read.edges))
    sent = {(edge.source, edge.target) for edge in edges if edge.kind == "send"}
    new_nodes = {node.name: node for node in ran.nodes if node.name not in nodes}
    new_edges = [e for e in ran.edges if e not in edges and (e.source, e.target) not in sent]
    edges.update(dict.fromkeys(new_edges))

    real_routers = {(router.source, router.name): router for router in ran.routers}
    read_counts = Counter(router.source for router in read.routers)
    became: dict[Part, Part] = {}
    routers = []
    for router in read.routers:
        real = real_routers.pop((router.source, router.name), None)
        # The source may not show what a router is called, as when it is an argument.
        if real is None and read_counts[router.source] == 1 and router not in graph.uncertain:
            namesake = next((key for key in real_routers if key[0] == router.source), None)
            real = real_routers.pop(namesake) if namesake else None
        if real or router not in graph.uncertain:
            routers.append(_with_edges(router, real, edges))
            became[router] = routers[-1]
    routed = {edge for router in routers for edge in router.edges}
    new_routers = [
        _with_edges(router, None, edges)
        for router in real_routers.values()
        if routed.isdisjoint(router.edges)
    ]
    joins = [j for j in read.joins if all(Edge(s, j.target, "join") in edges for s in j.sources)]
    added: list[Part] = [*new_nodes, *new_edges, *new_routers, *(() if read.keys else ran.keys)]
    return replace(
        graph,
        topology=Topology(
            (*nodes.values(), *new_nodes.values()),
            tuple(edges),
            (*routers, *new_routers),
            tuple(dict.fromkeys((*joins, *ran.joins))),
            read.keys or ran.keys,
        ),
        wiring={became.get(part, part): place for part, place in graph.wiring.items()},
        definitions={became.get(part, part): place for part, place in graph.definitions.items()},
        locked={became.get(part, part): reason for part, reason in graph.locked.items()}
        | dict.fromkeys(added, FROM_RUN),
        uncertain=frozenset(),
    )


def _with_edges(router: Router, real: Router | None, kept: dict[Edge, None]) -> Router:
    both = dict.fromkeys((*router.edges, *(real.edges if real else ())))
    return replace(router, edges=tuple(edge for edge in both if edge in kept))
