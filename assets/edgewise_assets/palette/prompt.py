from typing import TypedDict

from edgewise import END, START, StateGraph
from edgewise.nodes import prompt_node


class State(TypedDict, total=False):
    text: str
    reply: str


builder = StateGraph(State)
builder.add_node("ask_model", prompt_node("ask_model"))
builder.add_edge(START, "ask_model")
builder.add_edge("ask_model", END)
