"""The graphs that the runtime benchmark times. Each takes the module of either engine's names."""

import operator
import random
import string
from dataclasses import field, make_dataclass
from itertools import pairwise
from typing import Annotated, TypedDict

from pydantic import BaseModel, create_model, field_validator

START, END = "__start__", "__end__"


class Count(TypedDict):
    n: int


class Message(BaseModel):
    role: str
    content: str


def increment(state):
    return {"n": state["n"] + 1}


def in_form(function, use_async):
    async def awaiting(state):
        return function(state)

    return awaiting if use_async else function


def chain(engine, length):
    builder = engine.StateGraph(Count)
    names = [f"n{place}" for place in range(length)]
    for name in names:
        builder.add_node(name, increment)
    for source, target in pairwise([START, *names, END]):
        builder.add_edge(source, target)
    return builder, {"n": 0}


def loop(engine, steps):
    builder = engine.StateGraph(Count).add_node("step", increment).add_edge(START, "step")
    table = {"again": "step", "done": END}
    builder.add_conditional_edges("step", lambda s: "again" if s["n"] < steps else "done", table)
    return builder, {"n": 0}


def sends(engine, width):
    class State(TypedDict):
        items: list[int]
        squares: Annotated[list[int], operator.add]

    builder = engine.StateGraph(State).add_node("square", lambda n: {"squares": [n * n]})
    builder.add_conditional_edges(START, lambda s: [engine.Send("square", n) for n in s["items"]])
    return builder.add_edge("square", END), {"items": list(range(width))}


def random_texts(count):
    rng = random.Random(0)
    return ["".join(rng.choices(string.ascii_letters, k=500)) for _ in range(count)]


def chat(engine, reducer, texts, message=dict, reads=""):
    """Each step appends a message, and `reads` nothing of the list, its "length" or "all" of it."""

    class State(TypedDict):
        n: int
        messages: Annotated[list, reducer]

    def said(n):
        return {"n": n + 1, "messages": [message(role="user", content=texts[n])]}

    def count(messages):
        return len(messages)

    say = {
        "": lambda state: said(state["n"]),
        "length": lambda state: said(len(state["messages"])),
        "all": lambda state: said(count(state["messages"])),
    }[reads]
    builder = engine.StateGraph(State).add_node("say", say).add_edge(START, "say")
    builder.add_conditional_edges("say", lambda s: "say" if s["n"] < len(texts) else END)
    return builder, {"n": 0}


def _latest(old, new):
    return old if new is None else new


def _check_each_item(value):
    for item in value if isinstance(value, list) else ():
        if not all(isinstance(key, str) for key in item):
            raise ValueError("An item's keys must be strings")
    return value


WIDE_KEYS = {
    **{f"list{i}": (Annotated[list, operator.add], list) for i in range(4)},
    **{f"dict{i}": (Annotated[dict, operator.or_], dict) for i in range(3)},
    **{f"latest{i}": (Annotated[dict | None, _latest], lambda: None) for i in range(5)},
    **{f"plain{i}": (list | None, lambda: None) for i in range(3)},
}
# What each node of the wide graph reads and writes.
WIDE_NODES = {
    "one": ("list0", ["list1", "latest0"]),
    "two": ("list1", ["latest1", "latest2"]),
    "three": ("latest1", ["plain0"]),
    "four": ("list1", ["list2", "list3", "plain1"]),
    "five": ("list2", ["latest3", "latest4", "dict0", "dict1", "dict2", "plain2"]),
    "six": ("list3", ["list0"]),
}


def wide(engine, kind, rounds, use_async):
    """Fifteen keys that pass a nested value round a loop of six nodes with a fork and a join."""
    if kind != "dataclass":
        fields = {key: (hint, make()) for key, (hint, make) in WIDE_KEYS.items()}
        checks = {"check": field_validator(*fields)(_check_each_item)} if kind == "checked" else {}
        schema = create_model("State", __validators__=checks, **fields)
    else:
        fields = [
            (key, hint, field(default_factory=make)) for key, (hint, make) in WIDE_KEYS.items()
        ]
        schema = make_dataclass("State", fields)

    def node(read, writes):
        def run(state):
            value = getattr(state, read)
            value = value[-1] if isinstance(value, list) else value
            return {key: [value] if key[:4] in ("list", "plai") else value for key in writes}

        return in_form(run, use_async)

    builder = engine.StateGraph(schema)
    for name, (read, writes) in WIDE_NODES.items():
        builder.add_node(name, node(read, writes))
    for source, target in [(START, "one"), ("one", "two"), ("two", "three"), ("two", "four")]:
        builder.add_edge(source, target)
    builder.add_edge(["three", "four"], "five").add_edge("five", "six")
    builder.add_conditional_edges("six", lambda s: END if len(s.list0) > rounds else "one")
    leaves = ["text" * 8, True, 1, 2**40, None] * 5
    value = {f"outer{i}": {f"inner{j}": list(leaves) for j in range(5)} for i in range(5)}
    return builder, {"list0": [value]}


def fan_out(engine, width, use_async):
    """Each `Send` runs a subgraph of a dozen steps."""

    class Outer(TypedDict):
        topics: list[str]
        lines: Annotated[list[str], operator.add]

    class Topic(TypedDict):
        topic: str

    class Lines(TypedDict):
        lines: list[str]

    class Inner(Topic, Lines):
        pass

    inner = engine.StateGraph(Inner, input_schema=Topic, output_schema=Lines)
    inner.add_sequence(
        [
            ("trim", in_form(lambda s: {"topic": s["topic"].strip()}, use_async)),
            ("write", in_form(lambda s: {"lines": [f"On {s['topic']}"]}, use_async)),
            ("stress", in_form(lambda s: {"lines": [s["lines"][0] + "!"]}, use_async)),
        ]
    )
    enough = in_form(lambda s: END if s["lines"][0].endswith("!" * 10) else "stress", use_async)
    inner.add_edge(START, "trim").add_conditional_edges("stress", enough)
    spread = in_form(lambda s: [engine.Send("one", {"topic": t}) for t in s["topics"]], use_async)
    builder = engine.StateGraph(Outer).add_node("one", inner.compile())
    builder.add_conditional_edges(START, spread).add_edge("one", END)
    return builder, {"topics": [f"topic {n}" for n in range(width)]}
