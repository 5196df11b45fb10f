"""Count the words of many documents at once, then add up the counts."""

import re
from collections import Counter
from typing import Annotated, TypedDict

from edgewise import END, START, Send, StateGraph, append


class State(TypedDict, total=False):
    documents: list[str]
    counts: Annotated[list[dict[str, int]], append]
    commonest: dict[str, int]


class Document(TypedDict):
    text: str


def each_document(state: State) -> list[Send] | str:
    # With no documents nothing would be sent, and the run would end before add_up.
    return [Send("count_words", {"text": text}) for text in state["documents"]] or "add_up"


def count_words(document: Document) -> State:
    words = re.findall(r"\w+", document["text"].lower())
    return {"counts": [dict(Counter(words))]}


def add_up(state: State) -> State:
    total: Counter[str] = Counter()
    for counts in state.get("counts", []):
        total.update(counts)
    return {"commonest": dict(total.most_common(3))}


builder = StateGraph(State)
builder.add_node("count_words", count_words)
builder.add_node("add_up", add_up)

builder.add_conditional_edges(START, each_document, ["count_words", "add_up"])
builder.add_edge("count_words", "add_up")
builder.add_edge("add_up", END)

graph = builder.compile()
