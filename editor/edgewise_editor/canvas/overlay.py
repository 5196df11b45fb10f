"""What a run looks like on the canvas."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from edgewise.graph.topology import Edge

NodeStatus = Literal["done", "running", "waiting", "paused", "failed"]


@dataclass(frozen=True, slots=True)
class NodeRun:
    """What one node did. `error` is one line for its card; `detail` is shown on hover."""

    count: int = 0
    seconds: float | None = None
    status: NodeStatus = "done"
    error: str = ""
    detail: str = ""


@dataclass(frozen=True, slots=True)
class Overlay:
    """Parts that are named here are bright and the others fade.

    Names inside a subgraph are `parent::child`. With `coverage`, an edge that was never crossed is
    marked instead of faded. `current` is the crossing that is being looked at.
    """

    edges: Mapping[Edge, int] = field(default_factory=dict)
    nodes: Mapping[str, NodeRun] = field(default_factory=dict)
    current: Edge | None = None
    coverage: bool = False
