"""The graph whose runs are in the store beside it."""

import enum
import ipaddress
import os
import uuid
from collections import Counter, OrderedDict, defaultdict, deque
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from fractions import Fraction
from operator import add
from pathlib import Path, PurePosixPath
from typing import Annotated, NamedTuple, TypedDict

from pydantic import BaseModel

from edgewise import END, START, Send, StateGraph, interrupt


class Colour(enum.Enum):
    RED = "red"


class Pair(NamedTuple):
    left: int
    right: int


@dataclass
class Ticket:
    tags: tuple


class Message(BaseModel):
    text: str


def every_kind():
    return {
        "plain": [None, True, 1, 1.5, "中文", {"$": "no tag"}],
        "numbers": [2**4000, float("inf"), 1j, Decimal("1.10"), Fraction(1, 3), range(3)],
        "bytes": [b"text", b"\xff", bytearray(b"a")],
        "groups": [(1,), {2}, frozenset({3}), {4: 5}, deque([6], 2), Counter("aa")],
        "maps": [OrderedDict(a=1), defaultdict(list, a=[1])],
        "times": [datetime(2020, 1, 2, tzinfo=UTC), date(2020, 1, 2), time(3), timedelta(1)],
        "names": [uuid.UUID(int=1), Path("a"), PurePosixPath("b"), ipaddress.ip_address("::1")],
        "classes": [Colour.RED, Pair(1, 2), Ticket(("new",)), Message(text="hi")],
        "repeats": [list(range(100))] * 40,
        "large": "x" * 9000,
        "key": os.environ["SAMPLE_API_KEY"],
    }


class State(TypedDict, total=False):
    mode: str
    kinds: dict
    plan: dict
    verdict: str
    log: Annotated[list, add]


class Review(TypedDict, total=False):
    mode: str
    verdict: str


def fill(state):
    print("filling")
    return {"kinds": every_kind(), "plan": {"done": False}, "log": ["fill"]}


def spread(state):
    return [Send("work", n) for n in (1, 2)]


def work(n):
    return {"log": [f"work {n}"]}


def check(state):
    if state["mode"] == "fail" and not os.path.exists("mended"):
        raise ValueError("not yet mended")
    state["plan"]["done"] = True


def ask(state):
    return {"verdict": interrupt("Send it?") if state["mode"] == "ask" else "yes"}


def finish(state):
    return {"log": [f"intact: {state['kinds'] == every_kind()}"]}


review = StateGraph(Review).add_node(ask).add_edge(START, "ask").compile()

builder = StateGraph(State)
for node in (fill, work, check, finish):
    builder.add_node(node)
builder.add_node("review", review)
builder.add_edge(START, "fill")
builder.add_conditional_edges("fill", spread, ["work"])
builder.add_edge("work", "check")
builder.add_edge("check", "review")
builder.add_conditional_edges("review", lambda s: s["verdict"], {"yes": "finish", "no": END})
builder.add_edge("finish", END)
graph = builder.compile()
