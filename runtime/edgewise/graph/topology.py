"""The shape of a graph as plain data, shared by the engine, the reader, traces and the canvas."""

from dataclasses import asdict, dataclass, field, replace
from enum import Enum
from typing import Any, Final, Literal

from edgewise.errors import InvalidGraphError

START: Final = "__start__"
END: Final = "__end__"
SEPARATOR: Final = "::"
MAX_EXPANDED = 200_000

EdgeKind = Literal["direct", "route", "join", "goto", "send"]


@dataclass(frozen=True, slots=True)
class Edge:
    """One way from a node to a node. Its four fields are its identity.

    Only a `route` has a label; without a table, that is the target's name. A join is one `join`
    edge from each of its sources.
    """

    source: str
    target: str
    kind: EdgeKind = "direct"
    label: str | None = None


@dataclass(frozen=True, slots=True)
class Router:
    """A function that picks among `edges` after `source` has run. Its name is unique there."""

    source: str
    name: str
    edges: tuple[Edge, ...] = field(default=(), hash=False)


@dataclass(frozen=True, slots=True)
class Join:
    """`target` runs once all of `sources` have."""

    sources: tuple[str, ...]
    target: str


@dataclass(frozen=True, slots=True)
class Key:
    """A key of the state, with its type and its reducer as they are written in source."""

    name: str
    type: str = "Any"
    reducer: str | None = None


@dataclass(frozen=True, slots=True)
class Node:
    """`role` picks a node's icon: function, prompt, person, tool, http or subgraph."""

    name: str
    function: str | None = None
    writes: tuple[str, ...] = ()
    role: str = "function"
    defer: bool = False
    subgraph: "Topology | None" = None


@dataclass(frozen=True, slots=True)
class Topology:
    """Nodes omit START and END. `edges` holds every edge, those of routers and joins too."""

    nodes: tuple[Node, ...] = ()
    edges: tuple[Edge, ...] = ()
    routers: tuple[Router, ...] = ()
    joins: tuple[Join, ...] = ()
    keys: tuple[Key, ...] = ()

    def expanded(self) -> "Topology":
        """Every subgraph flattened in, under the ids that traces use (`review::approve`).

        A subgraph's own node stays, with its edges and its `subgraph`, as the frame around its
        inner nodes; `review::__start__` and `review::__end__` are listed as nodes.
        """
        if self._size({}) > MAX_EXPANDED:
            raise InvalidGraphError(
                f"With its subgraphs, the graph has over {MAX_EXPANDED:,} nodes. Use fewer levels."
            )
        nodes, edges = list(self.nodes), list(self.edges)
        routers, joins = list(self.routers), list(self.joins)
        for node in self.nodes:
            if node.subgraph is not None:
                inner = _prefixed(node.subgraph.expanded(), node.name, self)
                nodes += inner.nodes
                edges += inner.edges
                routers += inner.routers
                joins += inner.joins
        return Topology(tuple(nodes), tuple(edges), tuple(routers), tuple(joins), self.keys)

    def _size(self, known: dict[int, int]) -> int:
        """A subgraph that is used twice at each level doubles it each time."""
        if id(self) not in known:
            inner = (node.subgraph._size(known) for node in self.nodes if node.subgraph)
            known[id(self)] = len(self.nodes) + sum(inner)
        return known[id(self)]

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Topology":
        def node(fields: dict[str, Any]) -> Node:
            inner = fields["subgraph"] and cls.from_json(fields["subgraph"])
            return replace(Node(**fields), writes=tuple(fields["writes"]), subgraph=inner)

        def edges(items: list[dict[str, Any]]) -> tuple[Edge, ...]:
            return tuple(Edge(**item) for item in items)

        return cls(
            tuple(map(node, data["nodes"])),
            edges(data["edges"]),
            tuple(Router(r["source"], r["name"], edges(r["edges"])) for r in data["routers"]),
            tuple(Join(tuple(j["sources"]), j["target"]) for j in data["joins"]),
            tuple(Key(**key) for key in data["keys"]),
        )


def _prefixed(inner: Topology, name: str, outer: Topology) -> Topology:
    prefix = name + SEPARATOR
    nodes = (Node(START), *inner.nodes, Node(END))
    # A goto to a name that only the parent has is a `Command.PARENT`.
    above = {node.name for node in outer.nodes} - {node.name for node in nodes}

    def edge(old: Edge) -> Edge:
        target = old.target if old.target in above else prefix + old.target
        return replace(old, source=prefix + old.source, target=target)

    return Topology(
        tuple(replace(node, name=prefix + node.name) for node in nodes),
        tuple(map(edge, inner.edges)),
        tuple(Router(prefix + r.source, r.name, tuple(map(edge, r.edges))) for r in inner.routers),
        tuple(Join(tuple(prefix + s for s in j.sources), prefix + j.target) for j in inner.joins),
    )


class DrawnEdges:
    """Finds the edge of a topology over which a crossing went."""

    def __init__(self, topology: Topology) -> None:
        self._between: dict[tuple[str, str], list[Edge]] = {}
        for edge in topology.edges:
            self._between.setdefault((edge.source, edge.target), []).append(edge)

    def match(self, crossed: Edge) -> Edge | None:
        """The same edge, else the table entry or `goto` that a `Send` used, else `None`."""
        drawn = self._between.get((crossed.source, crossed.target), [])
        if crossed in drawn:
            return crossed
        if crossed.kind in ("direct", "join"):
            return None
        for edge in drawn:
            if "send" in (crossed.kind, edge.kind) and edge.kind not in ("direct", "join"):
                return edge
        # A `Command.PARENT` may be drawn from the subgraph's node.
        frame = crossed.source.rpartition(SEPARATOR)[0]
        if frame and not crossed.target.startswith(frame + SEPARATOR):
            return self.match(replace(crossed, source=frame))
        return None


def label_text(answer: object) -> str:
    """A router's answer as the label of an edge: `True` is "True", an enum member its value."""
    return str(answer.value if isinstance(answer, Enum) else answer)
