"""Parallel tasks that share a value, when one of them starts again."""

from collections import Counter
from threading import Event

import pytest
from pydantic import BaseModel

from edgewise import Command, InMemorySaver, interrupt
from tests.runtime.graphs import THREAD, line, side_by_side

IN_TURN = {**THREAD, "max_concurrency": 1}


def node(calls, name, changes=False, asks=False, key="value"):
    def run(state):
        calls[name] += 1
        items = state[key]
        if changes:
            items.append(name)
        if asks:
            interrupt("?")
        return {"log": [name]}

    return run


def resumed(config=IN_TURN, **nodes):
    graph = side_by_side(**nodes).compile(InMemorySaver())
    assert "__interrupt__" in graph.invoke({"value": [], "summary": []}, config)
    return graph.invoke(Command(resume="go"), config)


@pytest.mark.parametrize("nested", [False, True], ids=["node", "subgraph"])
@pytest.mark.parametrize("changer", ["asker", "other"])
@pytest.mark.parametrize("names", ["ab", "ba"])
def test_a_change_is_made_once_and_the_finished_sibling_runs_once(names, changer, nested):
    calls = Counter()
    asker = node(calls, "asker", changes=changer == "asker", asks=True)
    other = node(calls, "other", changes=changer == "other")
    nodes = (line(inner=asker).compile() if nested else asker, other)
    assert resumed(**dict(zip(names, nodes, strict=True)))["value"] == [changer]
    assert calls == {"asker": 2, "other": 1}


def test_changes_to_different_keys_are_kept_apart():
    calls = Counter()
    a = node(calls, "a", changes=True, asks=True)
    state = resumed(a=a, b=node(calls, "b", changes=True, key="summary"))
    assert (state["value"], state["summary"], calls["b"]) == (["a"], ["b"], 1)


def test_tasks_that_both_changed_a_key_both_start_again():
    calls = Counter()
    a = node(calls, "a", changes=True, asks=True)
    assert resumed(a=a, b=node(calls, "b", changes=True))["value"] == ["a", "b"]


def test_a_change_made_while_a_reader_runs_is_not_made_twice():
    reading, changed = Event(), Event()

    def asker(state):
        assert reading.wait(10)
        state["value"].append("asker")
        changed.set()
        interrupt("?")

    def reader(state):
        items = state["value"]
        reading.set()
        assert changed.wait(10)
        return {"summary": type(items).__name__}

    state = resumed(THREAD, a=asker, b=reader)
    assert (state["value"], state["summary"]) == (["asker"], "list")


def test_what_a_router_does_to_its_pydantic_state_does_not_reach_the_next_node():
    class Model(BaseModel):
        items: list[int] = []
        count: int = 0

    def router(state):
        state.items.append(2)
        return []

    builder = line(Model, a=lambda s: {"items": [1]}, b=lambda s: {"count": len(s.items)})
    assert builder.add_conditional_edges("a", router).compile().invoke({})["count"] == 1
