"""Modules for the tests on Temporal, as source text."""

HEAD = """\
import os, time
from pathlib import Path
from typing import Annotated, TypedDict
from edgewise import END, START, Command, RetryPolicy, Send, StateGraph, append, interrupt

class State(TypedDict, total=False):
    n: int
    size: int
    text: str
    log: Annotated[list, append]

def graph_of(*nodes):
    builder = StateGraph(State)
    for node in nodes:
        builder.add_node(node)
    builder.add_edge(START, nodes[0].__name__)
    return builder
"""

LOOP = f"""{HEAD}
def say(state):
    n = state.get("n", 0)
    return {{"n": n + 1, "log": [f"{{n:05}}" * 4000]}}

def more(state):
    return "say" if state["n"] < state["size"] else END

graph = graph_of(say).add_conditional_edges("say", more).compile()
"""

MAP = f"""{HEAD}
def split(state):
    return Command(goto=[Send("square", i) for i in range(state["size"])])

def square(i):
    return {{"log": [i * i]}}

def total(state):
    return {{"n": sum(state["log"]) + len(state.get("text", ""))}}

graph = graph_of(split, square, total).add_edge("square", "total").compile()
"""

POLLING = f"""{HEAD}
def poll(state):
    with open("polls", "a+") as polls:
        polls.write(".")
        return Command(update={{"n": 4}}, goto=END) if polls.tell() == 4 else Command(goto="poll")

graph = graph_of(poll).compile()
"""

# While the file `block` names a place, the task there puts its worker's id in `blocked` and hangs.
STAGES = f"""{HEAD}
def stay(place):
    if Path("block").exists() and Path("block").read_text() == place:
        Path("blocked").write_text(str(os.getppid()))
        while Path("block").exists():
            time.sleep(0.02)
    return {{"log": [place]}}

def first(state):
    return stay("first")

def inner_one(state):
    with open("inner_calls", "a") as calls:
        calls.write(".")
    return stay("inner_one")

def inner_two(state):
    return stay("inner_two")

def work(i):
    return stay(f"work{{i}}")

def last(state):
    return stay("last")

inner = graph_of(inner_one, inner_two).add_edge("inner_one", "inner_two").compile()
builder = graph_of(first, work, last).add_node("inner", inner).add_edge("first", "inner")
builder.add_conditional_edges("inner", lambda state: [Send("work", i) for i in range(8)])
graph = builder.add_edge("work", "last").compile()
"""

ASKING = f"""{HEAD}
def draft(state):
    print("drafting")
    return {{"text": "hello"}}

def approve(state):
    return {{"log": [interrupt("Send " + state["text"] + "?")]}}

def count(state):
    return {{"n": len(state["text"])}}

builder = graph_of(draft, approve, count).add_edge("draft", "approve")
graph = builder.add_edge("draft", "count").compile()
"""

FLAKY = f"""{HEAD}
def fetch(state):
    with open("tries", "a") as tries:
        tries.write(".")
        if tries.tell() < state["size"]:
            raise ConnectionError("no answer")
    return {{"n": 1}}

policy = RetryPolicy(initial_interval=0.01, jitter=False)
graph = StateGraph(State).add_node(fetch, retry_policy=policy).add_edge(START, "fetch").compile()
"""

IN_PLACE = f"""{HEAD}
def begin(state):
    state["log"].append("alone")

def left(state):
    if state["size"]:
        state["log"].append("beside")

def right(state):
    return {{"n": len(state["log"])}}

graph = graph_of(begin, left, right).add_edge("begin", "left").add_edge("begin", "right").compile()
"""
