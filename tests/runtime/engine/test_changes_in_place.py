"""Parallel tasks that share a value, when one of them starts again."""

from collections import Counter
from threading import Event

import pytest
from pydantic import BaseModel

from edgewise import START, Command, InMemorySaver, Send, StateGraph, interrupt
from tests.runtime.graphs import THREAD, State, line, side_by_side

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


def sending(worker, payloads):
    builder = StateGraph(State).add_node("work", worker)
    builder.add_conditional_edges(START, lambda s: [Send("work", load) for load in payloads(s)])
    return builder.compile(InMemorySaver())


@pytest.mark.parametrize("config", [IN_TURN, THREAD], ids=["in turn", "at once"])
@pytest.mark.parametrize("nested", [False, True], ids=["node", "subgraph"])
def test_sends_that_each_change_their_own_item_are_kept_apart(config, nested):
    calls = Counter()

    def work(state):
        doc = state["value"]
        calls[doc["id"]] += 1
        doc["marks"].append("seen")
        if doc["id"] == 1:
            doc["marks"].append(interrupt("?"))

    worker = line(inner=work).compile() if nested else work
    graph = sending(worker, lambda state: [{"value": doc} for doc in state["value"]])
    graph.invoke({"value": [{"id": id, "marks": []} for id in range(3)]}, config)
    marks = [doc["marks"] for doc in graph.get_state(THREAD).values["value"]]
    assert marks == [["seen"], [], ["seen"]]
    state = graph.invoke(Command(resume="go"), config)
    assert [doc["marks"] for doc in state["value"]] == [["seen"], ["seen", "go"], ["seen"]]
    assert calls == {0: 1, 1: 2, 2: 1}


def test_a_sends_item_is_found_again_after_a_finished_sibling_has_moved_it():
    def work(load):
        if isinstance(load, list):
            load.reverse()
        else:
            load["answer"] = interrupt("?")

    graph = sending(work, lambda state: [state["value"], state["value"][0]])
    graph.invoke({"value": [{"id": 0}, {"id": 1}]}, IN_TURN)
    state = graph.invoke(Command(resume="go"), IN_TURN)
    assert state["value"] == [{"id": 1}, {"id": 0, "answer": "go"}]


def test_a_subgraph_that_sorts_its_own_list_of_shared_items_does_not_mix_them_up():
    def sort(state):
        state["value"].reverse()

    inner = line(sort=sort, ask=lambda state: {"summary": interrupt("?")}).compile()
    graph = sending(inner, lambda state: [{"value": [*state["value"]]}])
    graph.invoke({"value": [{"id": 0}, {"id": 1}]}, THREAD)
    assert graph.invoke(Command(resume="go"), THREAD)["value"] == [{"id": 0}, {"id": 1}]


@pytest.mark.parametrize("names", ["ab", "ba"])
def test_a_subgraph_beside_a_paused_task_that_changed_the_same_key_adds_no_copy(names):
    calls = Counter()
    inner = line(one=node(calls, "one", changes=True), two=node(calls, "two", asks=True)).compile()
    graph = side_by_side(
        **dict(zip(names, (inner, node(calls, "other", changes=True, asks=True)), strict=True))
    ).compile(InMemorySaver())
    asked = graph.invoke({"value": []}, IN_TURN)["__interrupt__"]
    state = graph.invoke(Command(resume={question.id: "go" for question in asked}), IN_TURN)
    assert sorted(state["value"]) == ["one", "other"]


def test_a_subgraph_that_starts_over_goes_past_the_pause_that_it_had_made():
    calls = Counter()
    inner = line(one=node(calls, "one", changes=True), two=node(calls, "two"))
    other = node(calls, "other", changes=True, asks=True)
    state = resumed(a=other, b=inner.compile(interrupt_before=["two"]))
    assert (state["value"], calls["one"], calls["two"]) == (["other", "one"], 2, 1)


def test_subgraphs_that_change_different_keys_go_on_from_where_they_paused():
    calls = Counter()
    graph = side_by_side(
        a=line(one=node(calls, "a", changes=True), ask=node(calls, "?", asks=True)).compile(),
        b=line(one=node(calls, "b", changes=True, key="summary")).compile(),
    ).compile(InMemorySaver())
    graph.invoke({"value": [], "summary": []}, THREAD)
    state = graph.invoke(Command(resume="go"), THREAD)
    assert (state["value"], state["summary"], calls["a"], calls["b"]) == (["a"], ["b"], 1, 1)


@pytest.mark.parametrize("edit_first", [False, True])
def test_a_message_that_a_subgraph_edits_is_edited_in_the_parent_despite_a_pause(edit_first):
    def edit(state):
        state["log"][0]["text"] += " (checked)"
        return {"log": [{"text": "done"}]}

    nodes = [("edit", edit), ("ask", lambda state: {"summary": interrupt("?")})]
    inner = line(**dict(nodes if edit_first else reversed(nodes))).compile()
    graph = line(inner=inner).compile(InMemorySaver())
    graph.invoke({"log": [{"text": "draft"}]}, THREAD)
    state = graph.invoke(Command(resume="go"), THREAD)
    assert state["log"] == [{"text": "draft (checked)"}, {"text": "done"}]


def test_a_model_that_a_subgraph_edits_is_edited_in_a_pydantic_parent_despite_a_pause():
    class Item(BaseModel):
        checks: int = 0

    class Model(BaseModel):
        items: list[Item]

    def edit(state):
        state.items[0].checks += 1

    inner = line(Model, one=edit, ask=lambda state: interrupt("?"), two=edit).compile()
    graph = line(Model, inner=inner).compile(InMemorySaver())
    graph.invoke({"items": [Item()]}, THREAD)
    assert graph.invoke(Command(resume=None), THREAD)["items"] == [Item(checks=2)]


def test_what_a_router_does_to_its_pydantic_state_does_not_reach_the_next_node():
    class Model(BaseModel):
        items: list[int] = []
        count: int = 0

    def router(state):
        state.items.append(2)
        return []

    builder = line(Model, a=lambda s: {"items": [1]}, b=lambda s: {"count": len(s.items)})
    assert builder.add_conditional_edges("a", router).compile().invoke({})["count"] == 1
