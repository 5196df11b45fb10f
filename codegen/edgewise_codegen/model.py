"""What the reader finds in a module: graphs, and where in the source each part is written."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from edgewise.graph.topology import Edge, Key, Router, Topology

Dialect = Literal["edgewise", "langgraph"]

Part = str | Edge | Router | Key
"""Something in a graph that can be selected. A string is a node's name, or START or END."""


@dataclass(frozen=True, slots=True)
class Place:
    """A range of lines in a file, counted from 1, both ends included."""

    path: Path
    line: int
    end_line: int


@dataclass(frozen=True, slots=True)
class Unresolved:
    """Wiring that depends on run-time values. `node` is the node that it leaves, if known."""

    place: Place
    reason: str
    node: str | None = None


@dataclass(frozen=True, slots=True)
class Graph:
    """One `StateGraph(...)` call and all that is wired to it.

    `wiring` gives the statement or table entry that adds a part, `definitions` the function behind
    a node or router, and `locked` the reason why a part cannot be edited. `subgraphs` gives the
    graph behind each node that is one.
    """

    id: str
    path: Path
    line: int
    dialect: Dialect
    topology: Topology
    wiring: Mapping[Part, Place] = field(default_factory=dict)
    definitions: Mapping[Part, Place] = field(default_factory=dict)
    locked: Mapping[Part, str] = field(default_factory=dict)
    subgraphs: Mapping[str, "Graph"] = field(default_factory=dict)
    unresolved: tuple[Unresolved, ...] = ()
