"""Whether a breakpoint is met: its place, and its condition over the state's keys."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from types import CodeType
from typing import Any

from edgewise.errors import GraphError, did_you_mean
from edgewise.graph.topology import DrawnEdges, Edge, Topology
from edgewise.host.failures import describe
from edgewise.trace.records import Crossing


class Judge:
    """Judges breakpoints in a graph with its subgraphs expanded."""

    def __init__(self, expanded: Topology) -> None:
        self._drawn = DrawnEdges(expanded)
        graphs = (expanded, *(node.subgraph for node in expanded.nodes if node.subgraph))
        self._keys = {key.name for graph in graphs for key in graph.keys}

    def places(self, crossings: Sequence[Crossing], due: Sequence[str]) -> set[Edge | str | None]:
        """Where a breakpoint may be that holds a run between two steps."""
        crossed = [crossing.edge for crossing in crossings]
        return {*due, *crossed, *map(self._drawn.match, crossed)}

    def holds(self, condition: str, state: Mapping[str, Any]) -> bool:
        """A key that has no value yet is `None`, and a condition that trips over that is false."""
        if not condition.strip():
            return True
        unset: set[str] = set()
        try:
            code = _compiled(condition.strip())
            unset = self._keys.intersection(code.co_names) - state.keys()
            return bool(eval(code, {**dict.fromkeys(unset), "state": dict(state), **state}))
        except NameError as error:
            hint = did_you_mean(error.name or "", self._keys)
            raise GraphError(f'The state has no key "{error.name}".{hint}') from None
        except Exception as error:
            if unset and isinstance(error, TypeError | AttributeError):
                return False
            raise GraphError(f"The condition gave {describe(error).message}") from None


@lru_cache
def _compiled(condition: str) -> CodeType:
    return compile(condition, "<condition>", "eval")
