"""The engine beside LangGraph and Burr. Edgewise always makes a record of each edge.

Name sections to run only those, and after `--only`, words that a row's title must have:
`python -m tests.benchmarks.bench_runtime stored suite --only pydantic`.

With `--large`, the rows that hand a whole list to a function take minutes, and so run only with
`--only handed`.
"""

import asyncio
import operator
import subprocess
import sys
import tempfile
import time
from functools import partial
from itertools import chain, count, dropwhile, product
from pathlib import Path
from types import SimpleNamespace

from burr.core import ApplicationBuilder, Condition, action, default
from langgraph.channels.delta import DeltaChannel
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.checkpoint.serde.jsonplus import JsonPlusSerializer
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.graph import StateGraph
from langgraph.types import Send

import edgewise
from edgewise.engine.hooks import OBSERVERS
from edgewise.trace.store import RunStore
from tests.benchmarks import runtime_shapes as shapes
from tests.benchmarks.report import (
    LARGE,
    against_limit,
    against_peer,
    best_of,
    heading,
    side_by_side,
)

LANGGRAPH = SimpleNamespace(StateGraph=StateGraph, Send=Send, InMemorySaver=InMemorySaver)
SCALE = 10 if LARGE else 1
ROUNDS = 1 if LARGE else 3
WORDS = [word for word in dropwhile("--only".__ne__, sys.argv) if not word.startswith("--")]
HANDED = not LARGE or "handed" in WORDS
_threads = count()


def config():
    return {"recursion_limit": 10**9, "configurable": {"thread_id": str(next(_threads))}}


def with_edges(work):
    """`work`, with each crossing made and kept."""

    def run():
        crossings = []
        OBSERVERS.append(lambda _, crossing: crossings.append(crossing))
        try:
            work()
        finally:
            OBSERVERS.pop()

    return run


def wanted(title):
    return all(word.casefold() in title.casefold() for word in WORDS)


def runner(builder, input, saver=None):
    graph = builder.compile(checkpointer=saver)
    return lambda: graph.invoke(input, config())


def streamer(builder, input, make_saver, durability, use_async):
    graph = builder.compile(checkpointer=durability and make_saver())

    async def read():
        async for _ in graph.astream(input, config(), durability=durability):
            pass

    if use_async:
        return lambda: asyncio.run(read())
    return lambda: list(graph.stream(input, config(), durability=durability))


def burr_runner(steps, as_chain):
    """Burr's applications keep their state, so each round gets one that was built beforehand."""

    @action(reads=["n"], writes=["n"])
    def increment(state):
        return state.update(n=state["n"] + 1)

    if as_chain:
        names = [f"n{place}" for place in range(steps)]
        transitions = [(f"n{place}", f"n{place + 1}") for place in range(steps - 1)]
    else:
        names = ["step", "done"]
        again = Condition.lmda(lambda state: state["n"] < steps - 1, ["n"])
        transitions = [("step", "step", again), ("step", "done", default)]

    def build():
        builder = ApplicationBuilder().with_actions(**dict.fromkeys(names, increment))
        builder = builder.with_transitions(*transitions).with_state(n=0)
        return builder.with_entrypoint(names[0]).build()

    applications = [build() for _ in range(ROUNDS)]
    return lambda: applications.pop().run(halt_after=[names[-1]])


def steps():
    heading("Steps and Sends")
    for title, shape, size in (
        ("Chain of {:,} nodes", shapes.chain, 1000 * SCALE),
        ("Loop of {:,} steps", shapes.loop, 10_000 * SCALE),
    ):
        if not wanted(title.format(size)):
            continue
        times = side_by_side(
            with_edges(runner(*shape(edgewise, size))),
            runner(*shape(LANGGRAPH, size)),
            burr_runner(size, shape is shapes.chain),
            rounds=ROUNDS,
        )
        ours, langgraph, burr = (seconds / size * 1e6 for seconds in times)
        against_peer(title.format(size), ours, "LangGraph", langgraph, "µs a step", 15)
        against_peer(title.format(size), ours, "Burr", burr, "µs a step", 2)
    size = 1000 * SCALE
    if not wanted(f"{size:,} Sends"):
        return
    works = (
        with_edges(runner(*shapes.sends(edgewise, size))),
        runner(*shapes.sends(LANGGRAPH, size)),
    )
    ours, theirs = (seconds / size * 1e6 for seconds in side_by_side(*works, rounds=ROUNDS))
    against_peer(f"{size:,} Sends", ours, "LangGraph", theirs, "µs a task", 5)


def stored_chats(folder, texts, message):
    """Seconds and megabytes: ours, LangGraph's, and ours when a function is handed the list.

    LangGraph does not look at what a node does with the list, so one run of it serves for both.
    """
    sizes = {}

    def store(name, open_saver, builder, input):
        file = folder / f"{name}-{next(_threads)}.db"
        with open_saver(str(file)) as saver:
            if name == "theirs":
                saver.serde = JsonPlusSerializer(allowed_msgpack_modules=[shapes.Message])
            builder.compile(checkpointer=saver).invoke(input, config())
        sizes[name] = file.stat().st_size / 1e6

    # Snapshots are what make its store grow faster than the chat, so it takes none.
    delta = DeltaChannel(lambda old, new: [*old, *chain(*new)], snapshot_frequency=10**9)
    ours = partial(shapes.chat, edgewise, operator.add, texts, message)
    theirs = shapes.chat(LANGGRAPH, delta, texts, message, "length")
    times = side_by_side(
        partial(store, "ours", edgewise.SqliteSaver, *ours("length")),
        partial(store, "theirs", SqliteSaver.from_conn_string, *theirs),
        *[partial(store, "handed", edgewise.SqliteSaver, *ours("all"))] * HANDED,
        rounds=1 if LARGE else 2,
    )
    return times, sizes


def stored():
    heading("Stored steps, each appending 500 characters")
    texts, peer = shapes.random_texts(2000 * SCALE), "LangGraph with DeltaChannel"
    for message, name, faster, smaller in (
        (dict, "dicts", 5, 3),
        (shapes.Message, "pydantic messages", 2, None),
    ):
        title = f"{len(texts):,} {name}"
        whole = title + ", whole list handed to a function"
        if not wanted(whole):
            continue
        with tempfile.TemporaryDirectory() as folder:
            times, sizes = stored_chats(Path(folder), texts, message)
        ours, theirs, *handed = (seconds * 1e3 for seconds in times)
        against_peer(title, ours, peer, theirs, "ms", faster)
        against_peer(title, sizes["ours"], peer, sizes["theirs"], "MB", smaller)
        if handed:
            against_peer(whole, handed[0], peer, theirs, "ms", faster)


def suite():
    """As LangGraph runs its own: streamed, and with a saver that stores at the exit."""
    heading("The shapes of LangGraph's benchmark suite")
    makers = {f"Fan-out to {100 * SCALE:,} subgraphs": partial(shapes.fan_out, width=100 * SCALE)}
    for model, idle in product((False, True), repeat=2):
        title = f"{'Pydantic' if model else 'Wide'} state, {300 * SCALE:,} items"
        make = partial(shapes.wide, model=model, length=300 * SCALE, idle=idle)
        makers[title + ", no work in nodes or validators" * idle] = make
    saving = {None: "", "exit": ", stored at the exit", "sync": ", stored at each step"}
    for (shape, make), durability, use_async in product(makers.items(), saving, (False, True)):
        title = shape + (", async" if use_async else ", sync") + saving[durability]
        # Storing each step is no part of that suite, so it has one row a shape and no target.
        if not wanted(title) or (durability == "sync" and use_async):
            continue
        ours, theirs = (
            streamer(*make(engine, use_async), engine.InMemorySaver, durability, use_async)
            for engine in (edgewise, LANGGRAPH)
        )
        bare = "items, sync" in title and not durability
        least = [shapes.without_an_engine(*make(edgewise, use_async))] if bare else []
        # Those that take milliseconds get more rounds.
        rounds = ROUNDS * (1 if "Fan-out" in title else 5)
        ours, theirs, *least = side_by_side(with_edges(ours), theirs, *least, rounds=rounds)
        target = None if durability == "sync" else 5
        against_peer(title, ours * 1e3, "LangGraph", theirs * 1e3, "ms", target)
        for seconds in least:
            against_peer(f"{shape}, with no engine", seconds * 1e3, "LangGraph", theirs * 1e3, "ms")


def import_time(statement):
    code = f"import time; t = time.perf_counter(); {statement}; print(time.perf_counter() - t)"
    runs = (subprocess.check_output([sys.executable, "-c", code]) for _ in range(3))
    return min(map(float, runs)) * 1e3


def imports():
    heading("Import")
    ours, theirs = (
        import_time(f"from {m} import StateGraph") for m in ("edgewise", "langgraph.graph")
    )
    against_peer("Import", ours, "LangGraph", theirs, "ms", 5)


def long_run():
    heading("Reading a long run")
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "runs.db"
        builder, input = shapes.chat(edgewise, operator.add, shapes.random_texts(20_000))
        with edgewise.SqliteSaver(file) as saver, RunStore.open(file) as store:
            graph = builder.compile(checkpointer=saver)
            graph.invoke(input, config())
            log = store.log("last")
            last = log.steps[-2]
            shown = best_of(lambda: [value.json() for value in log.state(last).values()], 3)
            against_limit("Show the whole state at step 19,999", shown * 1e3, "ms", 100)
            point = {"configurable": {"checkpoint_id": last.checkpoint_id}}
            resumed = best_of(lambda: graph.invoke(None, point), 3)
            against_limit("Resume from step 19,999", resumed * 1e3, "ms", 500)
            runner(*shapes.loop(edgewise, 100_000), saver)()
            opened = best_of(lambda: store.log("last"), 3)
            against_limit("Open a run of 100,000 edges", opened * 1e3, "ms", 1000)


def overlap():
    heading("Blocking nodes")
    builder = edgewise.StateGraph(shapes.Count).add_node("sleep", lambda _: time.sleep(0.2))
    builder.add_conditional_edges(shapes.START, lambda _: [edgewise.Send("sleep", 0)] * 100)
    against_limit("100 Sends that sleep 200 ms", best_of(runner(builder, {}), 2) * 1e3, "ms", 400)


if __name__ == "__main__":
    sections = (steps, stored, imports, suite, long_run, overlap)
    named = [section for section in sections if section.__name__ in sys.argv]
    for section in named or sections:
        section()
