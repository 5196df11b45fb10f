"""Answer a customer's question with a model that calls Python functions.

This needs a model that can call tools: see edgewise.toml.
"""

from datetime import date, timedelta
from typing import Literal, TypedDict

from edgewise import END, START, StateGraph
from edgewise.nodes import run_agent

ORDERS = {
    "A-17": {"item": "lamp", "status": "shipped", "shipped_on": "2026-03-02", "days_in_post": 4},
    "B-52": {"item": "desk", "status": "waiting for stock"},
}
SYSTEM = "You answer a shop's customers. Look facts up. If you cannot, say only UNKNOWN."


class State(TypedDict, total=False):
    question: str
    answer: str


def find_order(number: str) -> object:
    """Look up an order by its number, such as A-17."""
    return ORDERS.get(number, "There is no such order.")


def add_days(day: date, days: int) -> date:
    """The date that comes some days after a day."""
    return day + timedelta(days=days)


def agent(state: State) -> State:
    return {"answer": run_agent(state["question"], [find_order, add_days], system=SYSTEM)}


def by_answer(state: State) -> Literal["answered", "unknown"]:
    return "unknown" if "UNKNOWN" in state["answer"] else "answered"


def apologize(state: State) -> State:
    return {"answer": "Sorry, I could not find that out. Please write to the shop."}


builder = StateGraph(State)
builder.add_node("agent", agent)
builder.add_node("apologize", apologize)

builder.add_edge(START, "agent")
builder.add_conditional_edges("agent", by_answer, {"answered": END, "unknown": "apologize"})
builder.add_edge("apologize", END)

graph = builder.compile()
