from typing import TypedDict

from edgewise import END, START, StateGraph
from edgewise.nodes import prompt_node


class State(TypedDict, total=False):
    text: str
    category: str


def by_category(state: State) -> str:
    # The labels are the enum in the node's node.yaml: change both together.
    return state["category"]


builder = StateGraph(State)
builder.add_node("classify", prompt_node("classify"))
builder.add_edge(START, "classify")
builder.add_conditional_edges(
    "classify",
    by_category,
    {"question": END, "complaint": END, "other": END},
)
