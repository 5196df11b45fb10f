from typing import TypedDict

from edgewise import END, START, StateGraph
from edgewise.tools import match_tool


class State(TypedDict, total=False):
    request: str
    server: str
    tool: str


def pick_tool(state: State) -> State:
    tool = match_tool(state["request"])
    return {"server": tool.server, "tool": tool.name}


builder = StateGraph(State)
builder.add_node("pick_tool", pick_tool)
builder.add_edge(START, "pick_tool")
builder.add_edge("pick_tool", END)
