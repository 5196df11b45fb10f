"""LangGraph is the oracle. Set RANDOM_GRAPHS=5000 for the long run."""

import asyncio
import json
import os
from collections import Counter
from random import Random

import pytest
from hypothesis import HealthCheck, given, seed, settings
from hypothesis import strategies as st
from langgraph.checkpoint.memory import InMemorySaver as LangGraphSaver

from edgewise import CompiledGraph, InMemorySaver, InvalidUpdateError
from tests.runtime.graphs import edges
from tests.runtime.random_graphs import random_graph

GRAPHS = int(os.environ.get("RANDOM_GRAPHS", "50"))
MODES = ["updates", "values", "custom"]


def text(value):
    return json.dumps(value, sort_keys=True, default=lambda v: {"overwrite": v.value})


class Player:
    """Takes one engine through a graph, and writes down all that a caller can see."""

    def __init__(self, module, saver, use_async, concurrency):
        self.module = module
        self.graph = module.graph
        self.graph.checkpointer = saver
        self.use_async = use_async
        self.config = {"configurable": {"thread_id": "t", "mark": "!"}, "recursion_limit": 200}
        if concurrency:
            self.config["max_concurrency"] = concurrency
        # LangGraph's saving in the background can catch a join's later arrivals.
        self.options = {} if isinstance(self.graph, CompiledGraph) else {"durability": "sync"}
        self.seen = []
        self.has_failed = False
        self.updates_at_pause = False
        self.asked = {}

    def events(self, input, config):
        options = {"stream_mode": MODES, "subgraphs": True, **self.options}
        if not self.use_async:
            return list(self.graph.stream(input, config, **options))

        async def collect():
            return [event async for event in self.graph.astream(input, config, **options)]

        return asyncio.run(collect())

    def invoke(self, input):
        if self.use_async:
            return asyncio.run(self.graph.ainvoke(input, self.config, **self.options))
        return self.graph.invoke(input, self.config, **self.options)

    def watch(self, input, config):
        """Tasks of one step end in any order, so each step's events are sorted."""
        steps, inner = [[]], []
        for namespace, mode, data in self.events(input, config):
            if isinstance(data, dict) and ("__interrupt__" in data or "__metadata__" in data):
                self.asked |= {i.id: text(i.value) for i in data.get("__interrupt__", ())}
                continue
            if namespace:
                if mode != "values":
                    inner.append(text([[part.split(":")[0] for part in namespace], mode, data]))
            elif mode == "values":
                steps += [[text(data)], []]
            else:
                steps[-1].append(text([mode, data]))
        return [sorted(step) for step in steps if step], sorted(inner)

    def play(self, input, start=None, streaming=True):
        """Runs to the end, answering each question with its own text."""
        config = {**self.config, "configurable": {**self.config["configurable"], **(start or {})}}
        for _ in range(500):
            self.asked = {}
            try:
                if streaming:
                    seen = self.watch(input, config)
                else:
                    # Until an output key is written, LangGraph returns None.
                    seen = {
                        key: value for key, value in (self.invoke(input) or {}).items() if value
                    }
                    self.asked = {i.id: text(i.value) for i in seen.pop("__interrupt__", ())}
            except self.module.Flaky:
                # Which siblings had finished by then is a matter of timing.
                self.has_failed = True
                input, config = None, self.config
                continue
            state = self.graph.get_state(self.config)
            questions = self.asked
            if isinstance(self.graph, CompiledGraph):
                assert questions.keys() == {interrupt.id for interrupt in state.interrupts}
            self.seen.append((seen, state.values, sorted(questions.values())))
            if not state.tasks:
                return state.values
            self.seen.append([task.name for task in state.tasks])
            if self.updates_at_pause:
                self.updates_at_pause = False
                self.update(self.config, state.tasks[0].name.replace("work", "__start__"))
                questions = {}
            answers = {id: str(len(question)) for id, question in questions.items()}
            input, config = self.module.Command(resume=answers) if answers else None, self.config
        raise RuntimeError(f"The run never ends: {self.seen[-4:]}")

    def update(self, config, node):
        values = {"log": ["by hand"], "n": 1}
        if self.use_async:
            asyncio.run(self.graph.aupdate_state(config, values, as_node=node))
        else:
            self.graph.update_state(config, values, as_node=node)

    def history(self):
        states = self.graph.get_state_history(self.config)
        return [(s.metadata["step"], s.values, s.next, s.config["configurable"]) for s in states]


def story(player, number, joins_left_waiting):
    """A run; then new input, a fork or an update; then the history. Gives the states at rest."""
    rng, module = Random(number), player.module
    player.updates_at_pause = rng.random() < 0.2
    results = [player.play(module.INPUT, streaming=rng.random() < 0.7)]
    history = player.history()
    results.append([entry[:3] for entry in history])
    sequel = rng.choice(["input", "fork", "update", "nothing"])
    if sequel == "input" and not joins_left_waiting():
        results.append(player.play({"topic": "again", "log": ["more"]}))
        results.append([entry[:3] for entry in player.history()])
    elif sequel == "fork":
        results.append(player.play(None, start=rng.choice(history)[3]))
    elif sequel == "update":
        point = {"configurable": rng.choice(history[:-1])[3]}
        node = rng.choice(sorted(set(module.graph.builder.nodes) - {"work"}))
        player.update(point, node)
        state = player.graph.get_state(player.config)
        results += [state.values, state.next, player.play(None)]
    return results


def compare(number):
    graph, rng = random_graph(number), Random(number)
    use_async, concurrency = graph.is_async or rng.random() < 0.2, rng.choice([None, None, 1, 3])
    saver = InMemorySaver()
    ours = Player(graph.load("edgewise"), saver, use_async and rng.random() < 0.7, concurrency)
    theirs = Player(
        graph.load("langgraph"), LangGraphSaver(), use_async and not graph.may_fail, concurrency
    )
    waiting = []

    def joins_left_waiting():
        waiting.append(waiting[0] if waiting else saver.store.log("last").waiting())
        return waiting[0]

    outcomes = []
    for player in (ours, theirs):
        try:
            outcomes.append(story(player, number, joins_left_waiting))
        except Exception as error:
            if type(error).__name__ != "InvalidUpdateError":
                raise
            outcomes.append("conflict")
    assert outcomes[0] == outcomes[1]
    if outcomes[0] != "conflict" and not ours.has_failed:
        assert ours.seen == theirs.seen


def for_random_graphs(test):
    checks = list(HealthCheck)
    many = settings(max_examples=GRAPHS, deadline=None, database=None, suppress_health_check=checks)
    return pytest.mark.timeout(120 + GRAPHS)(seed(3)(many(given(st.integers(0, 2**48))(test))))


@for_random_graphs
def test_a_random_graph_runs_as_on_langgraph(number):
    compare(number)


@for_random_graphs
def test_storing_only_at_the_exit_changes_no_result_and_loses_no_edge(number):
    graph, outcomes = random_graph(number), []
    for durability in ("sync", "exit"):
        saver = InMemorySaver()
        player = Player(graph.load("edgewise"), saver, number % 3 == 0, None)
        player.options, player.updates_at_pause = {"durability": durability}, number % 5 == 0
        try:
            values = player.play(player.module.INPUT)
        except InvalidUpdateError:
            values = "conflict"
        crossed = Counter(edges(saver.store.log("last").crossings))
        timing = player.has_failed or values == "conflict"
        outcomes.append(values if timing else (values, player.seen, crossed))
    assert outcomes[0] == outcomes[1]
