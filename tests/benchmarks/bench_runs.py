"""From Run to the first stored edge, opening large runs, and what tracing LangGraph costs."""

import queue
import runpy
import sqlite3
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from langgraph.checkpoint.sqlite import SqliteSaver

from edgewise.host.protocol import Advanced, Finished, Loaded, Start
from edgewise.project import Target
from edgewise.trace.coverage import stored_coverage
from edgewise.trace.diff import compare
from edgewise.trace.store import RunStore
from edgewise_editor.runs.session import Session
from tests.benchmarks.report import LARGE, against_limit, against_peer, best_of, heading

LOOP = """
from typing import TypedDict
from {package} import END, START, StateGraph

class State(TypedDict, total=False):
    n: int
    text: str

builder = StateGraph(State)
builder.add_node("count", lambda state: {{"n": state["n"] - 1}})
builder.add_edge(START, "count")
builder.add_conditional_edges("count", lambda state: state["n"] > 0, {{True: "count", False: END}})
graph = builder.compile()
"""
SCALE = 10 if LARGE else 1
NO_LIMIT = 10**9


class Child:
    def __init__(self, module):
        self._events = queue.SimpleQueue()
        self.session = Session(Target(module), self._events.put)

    def until(self, wanted):
        while not wanted(event := self._events.get()):
            if isinstance(event, Finished):
                raise RuntimeError(event.failure)
        return event

    def run(self, input):
        self.session.send(Start(input, recursion_limit=NO_LIMIT))
        finished = self.until(lambda event: isinstance(event, Finished))
        assert finished.status == "done", finished.failure
        return finished.run


def first_edge(module, preloaded):
    started = time.perf_counter()
    child = Child(module)
    with child.session:
        if preloaded:
            child.until(lambda event: isinstance(event, Loaded))
            started = time.perf_counter()
        child.session.send(Start({"n": 3}))
        child.until(lambda event: isinstance(event, Advanced) and event.edges)
        return time.perf_counter() - started


def starting(ours, theirs):
    for work, preloaded in (("new process", False), ("module already loaded", True)):
        seconds = min(first_edge(ours, preloaded) for _ in range(10))
        against_limit(f"Run to first stored edge, {work}", seconds * 1e3, "ms", 200)
    command = [sys.executable, "-m", "edgewise_editor", "run", ours, "--input", '{"n": 3}']
    script = [sys.executable, "-c", theirs.read_text() + "graph.invoke({'n': 3})"]
    times = [
        best_of(lambda c=c: subprocess.run(c, capture_output=True, check=True)) * 1e3
        for c in (command, script)
    ]
    against_peer("`edgewise run`, start to exit", times[0], "a LangGraph script", times[1], "ms")


def large_runs(module):
    edges = 100_000 * SCALE
    child = Child(module)
    with child.session:
        started = time.perf_counter()
        long = child.run({"n": edges - 1})
        step = (time.perf_counter() - started) / edges
        wide = child.run({"n": 1, "text": "x" * 50_000_000})
    against_limit("A stored step in the child, edges reported", step * 1e6, "µs")
    with RunStore.in_project(module.parent) as store:
        seconds = best_of(lambda: store.log(long), rounds=3)
        against_limit(f"Read a run of {edges:,} edges", seconds * 1e3, "ms", 1000 * SCALE)
        seconds = best_of(lambda: store.log(wide).state()["text"].preview())
        against_limit("Open a run and preview its 50 MB value", seconds * 1e3, "ms")
        seconds = best_of(lambda: compare(store, long, long), rounds=1)
        against_limit(f"Compare two runs of {edges:,} edges", seconds * 1e3, "ms")
        seconds = best_of(lambda: stored_coverage(store, module, store.topology(long)), rounds=1)
        against_limit(f"Coverage over {edges:,} edges", seconds * 1e3, "ms")


def tracing_langgraph(module):
    steps = 500 * SCALE
    connection = sqlite3.connect(module.with_suffix(".db"), check_same_thread=False)
    graph = runpy.run_path(str(module))["builder"].compile(SqliteSaver(connection))

    def plain():
        config = {"configurable": {"thread_id": str(time.time_ns())}, "recursion_limit": NO_LIMIT}
        graph.invoke({"n": steps}, config, durability="sync")

    child = Child(module)
    with child.session:
        child.run({"n": 1})
        wrapped = best_of(lambda: child.run({"n": steps}), rounds=3) / steps
    theirs = best_of(plain, rounds=3) / steps
    peer = "LangGraph with SqliteSaver"
    against_peer("A traced step on LangGraph", wrapped * 1e6, peer, theirs * 1e6, "µs")


def main():
    heading("Runs in a child process")
    with tempfile.TemporaryDirectory() as folder:
        ours, theirs = Path(folder, "ours.py"), Path(folder, "theirs.py")
        ours.write_text(LOOP.format(package="edgewise"))
        theirs.write_text(LOOP.format(package="langgraph.graph"))
        starting(ours, theirs)
        large_runs(ours)
        tracing_langgraph(theirs)


if __name__ == "__main__":
    main()
