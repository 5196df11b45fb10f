"""Nodes and edges of a trace as people read them."""

from edgewise.graph.topology import END, SEPARATOR, START, Edge
from edgewise.trace.records import Crossing


def local_name(node: str) -> str:
    return node.rpartition(SEPARATOR)[2]


def node_text(node: str) -> str:
    """A node's id as people read it."""
    name = local_name(node)
    return node.removesuffix(name) + {START: "START", END: "END"}.get(name, name)


def edge_text(edge: Edge | Crossing) -> str:
    return f"{node_text(edge.source)} → {node_text(edge.target)}"
