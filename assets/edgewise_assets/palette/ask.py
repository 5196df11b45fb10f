from typing import TypedDict

from edgewise import END, START, StateGraph, interrupt


class State(TypedDict, total=False):
    answer: str


def ask(state: State) -> State:
    return {"answer": interrupt({"question": "Go on?", "choices": ["yes", "no"]})}


builder = StateGraph(State)
builder.add_node("ask", ask)
builder.add_edge(START, "ask")
builder.add_edge("ask", END)
