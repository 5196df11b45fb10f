"""The shape of a graph as plain data, shared by the engine, the reader, traces and the canvas."""

from dataclasses import asdict, dataclass, replace
from enum import Enum
from typing import Any, Final, Literal

START: Final = "__start__"
END: Final = "__end__"
SEPARATOR: Final = "::"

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
    edges: tuple[Edge, ...] = ()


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
    """A step of the graph. `role` picks its icon: function, prompt, person, tool, http, subgraph."""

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


def label_text(answer: object) -> str:
    """A router's answer as the label of an edge: `True` is "True", an enum member its value."""
    return str(answer.value if isinstance(answer, Enum) else answer)
