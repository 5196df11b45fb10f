"""A topology in a form that an edit can change to say what it intends, and that ignores order."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass

from edgewise.graph.topology import END, START, Edge, Join, Router
from edgewise_codegen.model import Graph

RouterId = tuple[str, str]


@dataclass(slots=True)
class Shape:
    """`nodes` says which are deferred, `keys` gives reducers. `edges` omits routers and joins."""

    nodes: dict[str, bool]
    edges: set[Edge]
    routers: dict[RouterId, set[Edge]]
    joins: set[Join]
    keys: dict[str, str | None]
    unresolved: int

    @classmethod
    def of(cls, graph: Graph) -> "Shape":
        topology = graph.topology
        routers = {router_id(router): set(router.edges) for router in topology.routers}
        return cls(
            {node.name: node.defer for node in topology.nodes},
            {edge for edge in topology.edges if edge.kind != "join"}.difference(*routers.values()),
            routers,
            {join_of(join.sources, join.target) for join in topology.joins},
            {key.name: squeezed(key.reducer) for key in topology.keys},
            len(graph.unresolved),
        )

    def rename(self, names: Mapping[str, str], relabelled: Collection[RouterId] = ()) -> None:
        """Rename nodes. In the routers `relabelled`, labels that are those names follow."""

        def new(name: str) -> str:
            return names.get(name, name)

        def moved(edge: Edge, relabel: bool = False) -> Edge:
            label = new(edge.label) if relabel and edge.label else edge.label
            return Edge(new(edge.source), new(edge.target), edge.kind, label)

        self.nodes = {new(name): defer for name, defer in self.nodes.items()}
        self.edges = {moved(e) if e.source in names or e.target in names else e for e in self.edges}
        self.routers = {
            (new(source), name): {moved(edge, (source, name) in relabelled) for edge in edges}
            for (source, name), edges in self.routers.items()
        }
        self.joins = {join_of(map(new, join.sources), new(join.target)) for join in self.joins}

    def absorb(self, other: "Shape") -> None:
        self.nodes |= other.nodes
        self.edges |= other.edges
        self.routers |= other.routers
        self.joins |= other.joins
        self.unresolved += other.unresolved

    def differences(self, found: "Shape") -> Iterator[str]:
        """How `found` departs from this shape, each as the end of a sentence."""
        if found == self:
            return
        wanted, present = set(self._parts()), set(found._parts())
        yield from (f"lose {part}" for part in sorted(wanted - present))
        yield from (f"have {part}" for part in sorted(present - wanted))
        if found.unresolved > self.unresolved:
            yield "have wiring that cannot be read without running it"

    def _parts(self) -> Iterator[str]:
        for name, defer in self.nodes.items():
            yield f'the {"deferred " * defer}node "{name}"'
        yield from map(describe, self.edges)
        for (source, name), edges in self.routers.items():
            yield f"the router {name} after {shown(source)}"
            yield from (f"{describe(edge)} of {name}" for edge in edges)
        for join in self.joins:
            yield f"the join of {', '.join(map(shown, join.sources))} at {shown(join.target)}"
        for key, reducer in self.keys.items():
            yield f'the key "{key}"' + (f" with the reducer {reducer}" if reducer else "")


def router_id(router: Router) -> RouterId:
    return router.source, router.name


def join_of(sources: Iterable[str], target: str) -> Join:
    return Join(tuple(sorted(set(sources))), target)


def squeezed(code: str | None) -> str | None:
    """Source text without what wrapping and quoting may change."""
    return code and "".join(code.replace("'", '"').split()).replace(",)", ")")


def shown(node: str) -> str:
    return {START: "START", END: "END"}.get(node, f'"{node}"')


def describe(edge: Edge) -> str:
    kind = {"direct": "edge", "route": f'edge "{edge.label}"'}.get(edge.kind, f"{edge.kind} edge")
    return f"the {kind} from {shown(edge.source)} to {shown(edge.target)}"
