from typing import TypedDict

from edgewise import END, START, StateGraph
from edgewise.nodes import first_of


class State(TypedDict, total=False):
    query: str
    found: str


def from_cache(query: str) -> str:
    return {"hello": "a cached result"}[query]


def from_search(query: str) -> str:
    return f"a fresh result for {query}"


def look_up(state: State) -> State:
    # All start at once, and the first that does not raise wins.
    return {"found": first_of([from_cache, from_search], state["query"])}


builder = StateGraph(State)
builder.add_node("look_up", look_up)
builder.add_edge(START, "look_up")
builder.add_edge("look_up", END)
