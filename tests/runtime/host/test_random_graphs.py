"""A wrapped LangGraph run against the plain one and against our engine.

Set WRAPPED_GRAPHS=1000 for the long run.
"""

import asyncio
import os
from dataclasses import replace
from random import Random

import langgraph.types
import pytest
from langgraph.checkpoint.memory import InMemorySaver

from edgewise.trace.diff import path_taken
from tests.runtime import random_graphs
from tests.runtime.host.player import Player

GRAPHS = int(os.environ.get("WRAPPED_GRAPHS", "10"))
FEATURES = random_graphs.FEATURES - {"conflicts"}
CONFIG = {"configurable": {"mark": "!"}, "recursion_limit": 200}
IS_OLD = not hasattr(langgraph.types, "Overwrite")


@pytest.fixture(params=range(GRAPHS))
def graph(request, monkeypatch):
    features = FEATURES
    if IS_OLD:
        # LangGraph 1.0 cannot follow a `Command.PARENT` with an async router.
        features -= {"overwrite", "timeouts", ("async", "parent")[request.param % 2]}
        imports = random_graphs.IMPORTS["langgraph"].replace("Overwrite, ", "")
        monkeypatch.setitem(random_graphs.IMPORTS, "langgraph", imports)
    return random_graphs.random_graph(request.param, features)


def answer(question):
    return str(len(str(question)))


def plain_result(graph):
    """Without failures: after one, LangGraph may keep half of a cancelled sibling's writes."""
    module = graph.load("langgraph")
    module.fail_once = lambda *key: None
    compiled, input = module.graph, module.INPUT
    compiled.checkpointer = InMemorySaver()
    config = CONFIG | {"configurable": {"mark": "!", "thread_id": "t"}}
    while True:
        if graph.is_async:
            result = asyncio.run(compiled.ainvoke(input, config))
        else:
            result = compiled.invoke(input, config)
        if not compiled.get_state(config).tasks:
            return result
        answers = {
            asked.id: answer(asked.value) for asked in (result or {}).get("__interrupt__", ())
        }
        input = module.Command(resume=answers) if answers else None


def played(graph, dialect, gate=lambda boundary: None):
    module = graph.load(dialect)
    player = Player(module.graph, gate, config=CONFIG)
    return player, player.finish(lambda: player.start(module.INPUT), answer, module.Flaky), module


def crossings(player):
    """The order of one task's own crossings is left out: LangGraph keeps its edges in a set."""
    log = player.log
    found = [
        (
            c.task,
            c.step,
            c.source,
            c.target,
            c.kind,
            c.label,
            c.router,
            c.untaken,
            c.payload and c.payload.json(),
        )
        for c in path_taken(log)
    ]
    steps = [(s.number, sorted(s.next), sorted(s.deferred)) for s in log.steps_at("")]
    return [each[0] for each in found], sorted(found, key=repr), steps, sorted(log.waiting())


def test_a_wrapped_run_gives_the_plain_result_and_our_engines_edges(graph):
    theirs, result, _ = played(graph, "langgraph")
    ours, our_result, _ = played(graph, "edgewise")

    assert result == plain_result(graph) == our_result
    assert crossings(theirs) == crossings(ours)
    shapes = [player.adapter.topology.expanded() for player in (theirs, ours)]
    assert set(shapes[0].edges) == set(shapes[1].edges)
    assert shapes[0].nodes == tuple(
        replace(n, subgraph=m.subgraph)
        for n, m in zip(shapes[1].nodes, shapes[0].nodes, strict=True)
    )


def test_edits_and_a_fork_end_alike_on_both_engines(graph):
    def edit_now_and_then(boundary):
        rng = Random(f"{boundary.path}{boundary.step}")
        if not boundary.resumed and rng.random() < 0.3:
            boundary.edit({"n": boundary.state.get("n", 0) + rng.randint(1, 3), "log": ["edited"]})

    outcomes = []
    for dialect in ("langgraph", "edgewise"):
        player, result, module = played(graph, dialect, edit_now_and_then)
        edited = (result, crossings(player))
        step = Random(0).choice(player.log.steps_at(""))
        forked = player.finish(lambda: player.fork(step), answer, module.Flaky)  # noqa: B023
        outcomes.append((edited, forked, crossings(player)))

    assert outcomes[0] == outcomes[1]
