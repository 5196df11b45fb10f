"""The shape of a compiled LangGraph graph, from its builder."""

import re
from contextlib import suppress
from types import SimpleNamespace
from typing import Any, get_type_hints

from langgraph.graph.state import CompiledStateGraph

from edgewise.graph.topology import START, Edge, Join, Key, Node, Router, Topology, label_text


def subgraph_of(graph: Any, node: str) -> Any:
    """The graph that a node is, or that its function is seen to call."""
    found = graph.nodes[node].subgraphs
    return found[0] if found and isinstance(found[0], CompiledStateGraph) else None


def graphs_in(graph: Any) -> list[Any]:
    """A graph and all those inside it, each once, the inner ones first."""
    found: dict[int, Any] = {}

    def visit(outer: Any) -> None:
        if id(outer) not in found:
            for name in outer.nodes:
                if inner := subgraph_of(outer, name):
                    visit(inner)
            found[id(outer)] = outer

    visit(graph)
    return list(found.values())


def topology_of(graph: Any) -> Topology:
    shapes: dict[int, Topology] = {}
    for each in graphs_in(graph):
        shapes[id(each)] = _shape(each, shapes)
    return shapes[id(graph)]


def _shape(graph: Any, shapes: dict[int, Topology]) -> Topology:
    builder = graph.builder
    names = [n for n, spec in builder.nodes.items() if not getattr(spec, "is_error_handler", False)]
    order = {name: place for place, name in enumerate([START, *names])}
    direct = sorted(builder.edges, key=lambda pair: (order.get(pair[0], len(order)), pair[1]))
    joins = tuple(Join(tuple(sources), end) for sources, end in sorted(builder.waiting_edges))
    routers = tuple(
        Router(source, name, _table(source, branch))
        for source, branches in builder.branches.items()
        for name, branch in branches.items()
    )
    edges = (
        *(Edge(source, target) for source, target in direct),
        *(Edge(source, join.target, "join") for join in joins for source in join.sources),
        *(edge for router in routers for edge in router.edges),
        *(Edge(name, to, "goto") for name in names for to in builder.nodes[name].ends or ()),
    )
    nodes = tuple(_node(graph, name, shapes) for name in names)
    keys = tuple(_key(name, channel) for name, channel in builder.channels.items())
    return Topology(nodes, tuple(dict.fromkeys(edges)), routers, joins, keys)


def _table(source: str, branch: Any) -> tuple[Edge, ...]:
    ends = branch.ends or {}
    return tuple(Edge(source, to, "route", label_text(label)) for label, to in ends.items())


def _node(graph: Any, name: str, shapes: dict[int, Topology]) -> Node:
    spec, inner = graph.builder.nodes[name], subgraph_of(graph, name)
    runnable = spec.runnable
    function = getattr(runnable, "func", None) or getattr(runnable, "afunc", None)
    role = getattr(function, "role", "subgraph" if inner else "function")
    if hasattr(runnable, "tools_by_name"):
        function, role = None, "tool"
    label = None if runnable is inner else getattr(function, "__name__", type(runnable).__name__)
    writes = tuple(getattr(function, "writes", ()))
    return Node(name, label, writes, role, spec.defer, inner and shapes[id(inner)])


def _key(name: str, channel: Any) -> Key:
    hint = channel.typ
    # Metadata goes at every depth: its text may hold an address, which differs in each process.
    with suppress(NameError):
        hint = get_type_hints(SimpleNamespace(__annotations__={name: hint}))[name]
    text = hint.__name__ if isinstance(hint, type) else re.sub(r"\b(\w+\.)+", "", str(hint))
    reducer = getattr(channel, "operator", None) or getattr(channel, "reducer", None)
    return Key(name, text, reducer and getattr(reducer, "__name__", "reducer").lstrip("_"))
