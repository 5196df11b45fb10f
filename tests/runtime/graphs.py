"""Small real graphs for the engine's and the store's tests."""

from itertools import pairwise
from typing import Annotated, Any, TypedDict

from edgewise import END, START, StateGraph, append

THREAD = {"configurable": {"thread_id": "t"}}


class State(TypedDict, total=False):
    summary: str
    value: Any
    n: int
    log: Annotated[list, append]


def says(word):
    return lambda state: {"log": [word]}


def line(schema=State, **nodes):
    """A builder whose nodes run one after another."""
    builder = StateGraph(schema)
    for name, action in nodes.items():
        builder.add_node(name, action)
    for source, target in pairwise([START, *nodes, END]):
        builder.add_edge(source, target)
    return builder


def side_by_side(schema=State, **nodes):
    """A builder whose nodes all run in the first step."""
    builder = StateGraph(schema)
    for name, action in nodes.items():
        builder.add_node(name, action).add_edge(START, name)
    return builder


def edges(crossings):
    return [(c.step, c.source, c.target, c.kind, c.label) for c in crossings if not c.superseded]
