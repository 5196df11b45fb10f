from typing import Annotated, TypedDict

from edgewise import END, START, Overwrite, Send, StateGraph, append


class State(TypedDict, total=False):
    items: list[str]
    results: Annotated[list[str], append]
    summary: str


def list_items(state: State) -> dict[str, object]:
    # Overwrite drops the results of an earlier pass, in a loop or on the same thread.
    return {"items": state.get("items", []), "results": Overwrite([])}


def each_item(state: State) -> list[Send] | str:
    # An empty list would send nothing, and the run would end here.
    return [Send("map_item", item) for item in state["items"]] or "collect"


def map_item(item: str) -> State:
    return {"results": [item.upper()]}


def collect(state: State) -> State:
    return {"summary": ", ".join(state["results"])}


builder = StateGraph(State)
builder.add_node("list_items", list_items)
builder.add_node("map_item", map_item)
builder.add_node("collect", collect)
builder.add_edge(START, "list_items")
builder.add_conditional_edges("list_items", each_item, ["map_item", "collect"])
builder.add_edge("map_item", "collect")
builder.add_edge("collect", END)
