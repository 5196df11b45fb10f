from typing import TypedDict

import httpx

from edgewise import END, START, StateGraph


class State(TypedDict, total=False):
    url: str
    response: str


def fetch(state: State) -> State:
    response = httpx.get(state["url"], timeout=30, follow_redirects=True)
    return {"response": response.raise_for_status().text}


builder = StateGraph(State)
builder.add_node("fetch", fetch)
builder.add_edge(START, "fetch")
builder.add_edge("fetch", END)
