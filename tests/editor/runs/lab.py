"""A project with one graph that has a bit of everything, and a session to steer it through."""

import os
import queue

from edgewise.host.protocol import Finished, Held
from edgewise.project import Target
from edgewise.trace.coverage import edge_text
from edgewise.trace.diff import path_taken
from edgewise.trace.store import RunStore
from edgewise_editor.runs.session import Session

# The tests under tests/services name an interpreter with the oldest LangGraph here.
LANGGRAPH_PYTHON = os.environ.get("LANGGRAPH_PYTHON")
SECRET = "sk-lab-0123456789abcdef"
WAIT = 60

IMPORTS = {
    "edgewise": "from edgewise import END, START, Command, Send, StateGraph, interrupt",
    "langgraph": "from langgraph.graph import END, START, StateGraph\n"
    "from langgraph.types import Command, Send, interrupt",
}
BODY = """
import logging
import operator
import os
import subprocess
import sys
import time
from dataclasses import dataclass
from typing import Annotated, TypedDict


@dataclass
class Ticket:
    tags: tuple


class State(TypedDict, total=False):
    mode: str
    size: str
    ticket: Ticket
    verdict: str
    log: Annotated[list, operator.add]


class Inner(TypedDict, total=False):
    mode: str
    verdict: str


def called(name):
    with open("calls.txt", "a") as calls:
        calls.write(name + "\\n")


def sort(state):
    called("sort")
    print("sorting", state["mode"])
    return {"size": "small", "ticket": Ticket(("new",)), "log": ["sort"]}


def by_size(state):
    return state["size"]


def note(state):
    called("note")
    return {"log": ["note"]}


def small(state):
    called("small")
    mode = state["mode"]
    if mode == "fail":
        raise ValueError("not yet fixed")
    if mode == "hang" and os.path.exists("hang"):
        if os.path.exists("fifo"):
            subprocess.Popen(["sleep", "600"], stdout=open("fifo", "w"))
        print("hanging", os.getpid(), flush=True)
        time.sleep(600)
    if mode == "crash":
        os._exit(7)
    if mode == "leak":
        key = os.environ["LAB_API_KEY"]
        for piece in (key[:9], key[9:], "\\n"):
            print(piece, end="", flush=True)
        logging.getLogger("lab").warning("using %s", key)
        print(key, file=sys.stderr)
        os.write(1, key.encode() + b"\\n")
        raise RuntimeError(f"refused {key}")
    if mode == "odd":
        return {"ticket": sys.stdin}
    if mode == "keep":
        return {"log": [os.environ["LAB_API_KEY"]]}
    return {"log": [f"small {state['ticket'].tags!r}"]}


def large(state):
    return Command(update={"log": ["large"]}, goto=[Send("work", {"n": n}) for n in (1, 2)])


def work(job):
    return {"log": [f"work {job['n']}"]}


def draft(state):
    called("draft")
    return {"verdict": interrupt("Send it?") if state["mode"] == "ask" else "yes"}


def by_verdict(state):
    return state["verdict"]


def polish(state):
    return {"verdict": "polished"}


inner = StateGraph(Inner)
inner.add_node("draft", draft)
inner.add_node("polish", polish)
inner.add_edge(START, "draft")
inner.add_conditional_edges("draft", by_verdict, {"yes": END, "no": "polish"})
inner.add_edge("polish", END)
review = inner.compile()

builder = StateGraph(State)
for function in (sort, note, small, large, work):
    builder.add_node(function.__name__, function)
builder.add_node("review", review)
builder.add_edge(START, "sort")
builder.add_edge("sort", "note")
builder.add_conditional_edges("sort", by_size, {"small": "small", "large": "large"})
builder.add_edge("small", "review")
builder.add_edge("review", END)
graph = builder.compile()
"""
SMALL_PATH = [
    "__start__ -> sort",
    "sort -> note",
    "sort -> small [small]",
    "small -> review",
    "review::__start__ -> review::draft",
    "review::draft -> review::__end__ [yes]",
    "review -> __end__",
]


def write_lab(root, engine):
    (root / "edgewise.toml").touch()
    (root / ".env").write_text(f"LAB_API_KEY={SECRET}\n")
    module = root / "lab.py"
    module.write_text(IMPORTS[engine] + BODY)
    return module


class Lab:
    def __init__(self, module, engine="edgewise"):
        self.module, self.root, self.engine = module, module.parent, engine
        self.python = LANGGRAPH_PYTHON if engine == "langgraph" else None
        self.session = None
        self.restart()

    def restart(self):
        if self.session:
            self.session.close()
        self.seen, self._events = [], queue.SimpleQueue()
        self.session = Session(Target(self.module), self._events.put, self.python)

    def until(self, wanted):
        while True:
            self.seen.append(event := self._events.get(timeout=WAIT))
            if wanted(event):
                return event

    def send(self, *messages):
        """Sends them, and gives the event with which the run next holds or ends."""
        for message in messages:
            self.session.send(message)
        return self.until(lambda event: isinstance(event, Held | Finished))

    def store(self):
        return RunStore.in_project(self.root)

    def path(self, run="last"):
        with self.store() as store:
            return [edge_text(crossing.edge) for crossing in path_taken(store.log(run))]

    def calls(self):
        """The nodes whose functions ran since the last look."""
        file = self.root / "calls.txt"
        names = file.read_text().split() if file.exists() else []
        file.unlink(missing_ok=True)
        return sorted(names)
