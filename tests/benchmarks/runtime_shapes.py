"""The graphs that the runtime benchmark times. Each takes the module of either engine's names."""

import operator
import random
import string
from dataclasses import field, make_dataclass
from functools import partial
from itertools import pairwise
from types import SimpleNamespace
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
        if not (isinstance(item, dict) and all(isinstance(key, str) for key in item)):
            raise ValueError("An item must be a dict whose keys are strings")
    return value


WIDE_KEYS = {
    **{f"list{i}": (Annotated[list, operator.add], list) for i in range(2)},
    **{f"list{i}": (Annotated[list[dict], operator.add], list) for i in range(2, 4)},
    **{f"list{i}": (list[dict] | None, lambda: None) for i in range(4, 6)},
    **{f"dict{i}": (Annotated[dict, operator.or_], dict) for i in range(2)},
    **{f"dict{i}": (Annotated[dict | None, _latest], lambda: None) for i in range(2, 6)},
    **{f"text{i}": (Annotated[str | None, _latest], lambda: None) for i in range(2)},
    "text2": (str | None, lambda: None),
}
# What each node of the wide graph reads and writes.
WIDE_NODES = {
    "one": ("list0", ["list1", "text0"]),
    "two": ("list1", ["dict2", "dict3"]),
    "three": ("dict2", ["list4"]),
    "four": ("list1", ["list2", "list3", "list5"]),
    "five": ("list2", ["dict0", "dict1", "dict4", "dict5", "text1", "text2"]),
    "six": ("list3", ["list0"]),
}


def wide(engine, use_async, model, length, idle):
    """Fifteen keys, and a loop of six nodes with a fork and a join.

    Nodes append whole lists to each other, so a few rounds bring the first to `length` items. They
    also draw texts of that length, letter by letter, and a pydantic `model` checks each item of
    each list in Python. If `idle`, neither is done, which leaves the engine's own share.
    """
    if model:
        fields = {key: (hint, make()) for key, (hint, make) in WIDE_KEYS.items()}
        checks = {} if idle else {"check": field_validator(*fields)(_check_each_item)}
        schema = create_model("State", __validators__=checks, **fields)
    else:
        fields = [
            (key, hint, field(default_factory=make)) for key, (hint, make) in WIDE_KEYS.items()
        ]
        schema = make_dataclass("State", fields)

    def text():
        letters = (random.choice(string.ascii_letters) for _ in range(length))
        return "x" * length if idle else "".join(letters)

    def copy_over(read, writes, state):
        items = getattr(state, read)
        items = items if isinstance(items, list) else [items]
        made = {"list": lambda: items, "dict": lambda: items[-1], "text": text}
        return {key: made[key[:4]]() for key in writes}

    builder = engine.StateGraph(schema)
    for name, keys in WIDE_NODES.items():
        builder.add_node(name, partial(copy_over, *keys))
    for source, target in [(START, "one"), ("one", "two"), ("two", "three"), ("two", "four")]:
        builder.add_edge(source, target)
    builder.add_edge(["three", "four"], "five").add_edge("five", "six")
    builder.add_conditional_edges("six", lambda s: END if len(s.list0) > length else "one")
    leaves = ["text" * 8, True, 1, 2**40, None] * 5
    value = {f"outer{i}": {f"inner{j}": list(leaves) for j in range(5)} for i in range(5)}
    return builder, {"list0": [value]}


def without_an_engine(builder, input):
    """The least that `wide` can cost: its nodes and reducers, and one validation of each write."""
    plan = builder.compile().plan
    validate = plan.state.by_field if plan.state.validates else lambda key, state: None

    def run():
        state = {key: make() for key, (_, make) in WIDE_KEYS.items()} | input
        more = True
        while more:
            for name in WIDE_NODES:
                for key, value in plan.nodes[name].function.call(SimpleNamespace(**state)).items():
                    reducer = plan.keys.reducers.get(key)
                    state[key] = reducer(state[key], value) if reducer else value
                    validate(key, state)
            more = plan.nodes["six"].routes[0].function.call(SimpleNamespace(**state)) != END

    return run


def fan_out(engine, use_async, width):
    """Each `Send` runs a subgraph of a dozen steps."""

    class Outer(TypedDict):
        topics: list[list[str]]
        lines: Annotated[list[str], operator.add]

    class Topic(TypedDict):
        topic: list[str] | str

    class Lines(TypedDict):
        lines: list[str]

    class Inner(Topic, Lines):
        pass

    inner = engine.StateGraph(Inner, input_schema=Topic, output_schema=Lines)
    inner.add_sequence(
        [
            ("name", in_form(lambda s: {"topic": f"{s['topic']}, in short"}, use_async)),
            ("write", in_form(lambda s: {"lines": [f"On {s['topic']}"]}, use_async)),
            ("stress", in_form(lambda s: {"lines": [s["lines"][0] + "!"]}, use_async)),
        ]
    )
    enough = in_form(lambda s: END if s["lines"][0].endswith("!" * 10) else "stress", use_async)
    inner.add_edge(START, "name").add_conditional_edges("stress", enough)
    spread = in_form(lambda s: [engine.Send("one", {"topic": t}) for t in s["topics"]], use_async)
    builder = engine.StateGraph(Outer).add_node("one", inner.compile())
    builder.add_conditional_edges(START, spread).add_edge("one", END)
    rng = random.Random(0)
    return builder, {"topics": [rng.choices(string.ascii_letters, k=1000) for _ in range(width)]}
