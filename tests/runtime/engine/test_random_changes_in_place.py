"""However a run is broken off, each change in place ends up made exactly once."""

import os
import random
import time
from dataclasses import dataclass, field
from itertools import count, pairwise
from typing import Annotated, Any, TypedDict

import pytest
from pydantic import BaseModel

from edgewise import START, Command, InMemorySaver, Send, StateGraph, append, interrupt
from edgewise.errors import StoreError
from edgewise.trace.writer import RunWriter
from tests.runtime.graphs import THREAD

SEEDS = int(os.environ.get("RANDOM_GRAPHS", "80"))
KEYS = ("a", "b", "added")


class Shared(TypedDict, total=False):
    a: Any
    b: Any
    added: Annotated[list, append]


@dataclass
class Box:
    items: list = field(default_factory=list)


class Model(BaseModel):
    items: list = []


def lists_in(value):
    """The lists of marks in a value."""
    if isinstance(value, Box | Model):
        return lists_in(value.items)
    items = list(value.values()) if isinstance(value, dict) else value
    if isinstance(value, list) and all(isinstance(item, str) for item in items):
        return [value]
    return [found for item in items for found in lists_in(item)]


def start_value(rng):
    shapes = [
        list,
        lambda: [[], [], []],
        lambda: {"x": [], "y": {"z": []}},
        lambda: {1: [], 2: []},
        lambda: [Box(), Box([[], []])],
        lambda: [Model(), ([], [])],
        lambda: [{str(n): [] for n in range(20)}, {"x": []}],
    ]
    return rng.choice(shapes)()


def start_state(rng):
    return {"a": start_value(rng), "b": start_value(rng), "added": [Box(), {"x": []}]}


def some_part(value, rng):
    while rng.random() < 0.7 and lists_in(value) != [value]:
        value = value.items if isinstance(value, Box | Model) else value
        if value and lists_in(value) != [value]:
            value = rng.choice(list(value.values()) if isinstance(value, dict) else value)
    return value


class Maker:
    def __init__(self, seed):
        self.rng, self.names = random.Random(seed), count()

    def node(self):
        rng, name = self.rng, f"n{next(self.names)}"
        key, place = rng.choice(KEYS), rng.randrange(100)
        actions = rng.choices(["change", "ask", "read", "wait"], [4, 2, 1, 2], k=rng.randint(1, 3))

        def run(state):
            for action in actions:
                if action == "ask":
                    assert interrupt(name) == name
                elif action == "wait":
                    time.sleep(0.001)
                elif lists := lists_in(state[key]):
                    lists[place % len(lists)] += [name] * (action == "change")

        return name, run

    def action(self, depth):
        if depth and self.rng.random() < 0.35:
            return f"n{next(self.names)}", self.graph(depth - 1).compile()
        return self.node()

    def sender(self, target):
        seed, width = self.rng.random(), self.rng.randint(1, 3)

        def send(state):
            rng = random.Random(seed)
            loads = [{key: some_part(state[key], rng) for key in "ab"} for _ in range(width)]
            return [Send(target, {**load, "added": state["added"]}) for load in loads]

        return send

    def graph(self, depth):
        rng, builder = self.rng, StateGraph(Shared)
        gates = [f"gate{n}" for n in range(rng.randint(1, 2))]
        for gate in gates:
            builder.add_node(gate, lambda state: None)
        builder.add_edge(START, gates[0])
        for gate, after in pairwise([*gates, None]):
            for _ in range(rng.randint(1, 3)):
                name, action = self.action(depth)
                builder.add_node(name, action)
                if rng.random() < 0.4:
                    builder.add_conditional_edges(gate, self.sender(name))
                else:
                    builder.add_edge(gate, name)
                if after:
                    builder.add_edge(name, after)
        return builder


def marks(state):
    return {key: [sorted(marks) for marks in lists_in(state[key])] for key in KEYS}


def to_the_end(graph, input, config):
    for _ in range(60):
        try:
            result = graph.invoke(input, config)
        except StoreError:
            input = None
            continue
        if "__interrupt__" not in result:
            return result
        input = Command(resume={asked.id: asked.value for asked in result["__interrupt__"]})
    raise AssertionError("The run does not end")


@pytest.mark.parametrize("seed", range(SEEDS))
def test_pauses_and_lost_commits_leave_the_result_of_an_unbroken_run(seed, monkeypatch):
    rng = random.Random(seed)
    input = start_state(rng)
    builder = Maker(seed).graph(depth=2)
    config = {**THREAD, "max_concurrency": rng.choice([1, 2, None])}
    with monkeypatch.context() as patch:
        patch.setitem(globals(), "interrupt", lambda question: question)
        expected = marks(builder.compile().invoke(input))

    lost, commits, append = set(rng.sample(range(40), rng.randint(0, 3))), count(), RunWriter.append

    def crashing(writer, row):
        if next(commits) in lost:
            raise StoreError("The process has died.")
        append(writer, row)

    monkeypatch.setattr(RunWriter, "append", crashing)
    graph = builder.compile(InMemorySaver())
    assert marks(to_the_end(graph, input, config)) == expected
    assert marks(graph.get_state(THREAD).values) == expected
