from typing import TypedDict

from edgewise import END, START, StateGraph
from edgewise.nodes import run_agent


class State(TypedDict, total=False):
    task: str
    outcome: str


def count_words(text: str) -> int:
    """Count the words in a text."""  # The model reads this, and the parameters' types.
    return len(text.split())


def agent(state: State) -> State:
    return {"outcome": run_agent(state["task"], tools=[count_words], max_turns=10)}


builder = StateGraph(State)
builder.add_node("agent", agent)
builder.add_edge(START, "agent")
builder.add_edge("agent", END)
