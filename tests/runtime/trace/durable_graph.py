"""A graph with loops, Sends, a join, a subgraph and changes in place, for killing at any moment."""

import resource
import signal
import sys
import time
from typing import Annotated, TypedDict

from edgewise import END, START, Send, SqliteSaver, StateGraph, StoreError, append
from edgewise.engine.context import current_task
from edgewise.trace.store import RunStore

ROUNDS = 4
REFUSED = 7


class State(TypedDict):
    round: int
    tally: dict
    log: Annotated[list, append]


def build(folder):
    """Each node adds its task's id to `started.txt` when it begins."""

    def node(work):
        def run(state):
            with open(folder / "started.txt", "a") as file:
                file.write(f"{current_task().id}\n")
            time.sleep(0.0005)
            return work(state)

        return run

    def plan(state):
        state["tally"]["rounds"].append(state["round"])
        return {"round": state["round"] + 1}

    inner = StateGraph(State).add_edge(START, "draft")
    inner.add_sequence(
        [
            ("draft", node(lambda state: {"log": [("draft", len(state["log"]))]})),
            ("check", node(lambda state: {"log": ["checked " * 300]})),
        ]
    )
    builder = StateGraph(State).add_node("plan", node(plan)).add_node("review", inner.compile())
    builder.add_node("work", node(lambda n: {"log": [{n}]})).add_node(
        "gather", node(lambda _: None)
    )
    builder.add_edge(START, "plan").add_edge("plan", "review").add_edge(
        ["work", "review"], "gather"
    )
    builder.add_conditional_edges(
        "plan", lambda s: [Send("work", s["round"] * n) for n in range(3)]
    )
    builder.add_conditional_edges("gather", lambda s: "plan" if s["round"] < ROUNDS else END)
    return builder.compile(SqliteSaver(folder / "runs.db"))


def finish(graph, thread="t"):
    """Starts the thread's run, or goes on with it."""
    config = {"configurable": {"thread_id": thread}}
    begun = graph.get_state(config).created_at
    return graph.invoke(None if begun else {"round": 0, "tally": {"rounds": []}}, config)


def work(folder, thread, largest_file):
    """What a child process does. Past `largest_file` bytes, writes fail as on a full disk."""
    if largest_file:
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (largest_file, largest_file))
    try:
        finish(build(folder), thread)
    except StoreError:
        sys.exit(REFUSED)


def finished_tasks(folder):
    """The tasks whose results are stored."""
    with RunStore.open(folder / "runs.db") as store:
        logs = [store.log(run.number) for run in store.runs()]
    return {task.id for log in logs for task in log.tasks.values() if task.status == "done"}
