from typing import TypedDict

from edgewise import END, START, StateGraph


class State(TypedDict, total=False):
    pass


def first_step(state: State) -> State:
    return {}


subgraph_builder = StateGraph(State)
subgraph_builder.add_node("first_step", first_step)
subgraph_builder.add_edge(START, "first_step")
subgraph_builder.add_edge("first_step", END)

builder = StateGraph(State)
builder.add_node("subgraph", subgraph_builder.compile())
builder.add_edge(START, "subgraph")
builder.add_edge("subgraph", END)
