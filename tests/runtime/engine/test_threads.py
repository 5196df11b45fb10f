import asyncio
import os
import threading
from collections import Counter
from contextlib import suppress
from typing import TypedDict

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from edgewise import (
    END,
    START,
    Command,
    GraphError,
    InMemorySaver,
    ResumeError,
    Send,
    StateGraph,
    StoreError,
    interrupt,
)
from edgewise.engine.hooks import Hooks
from edgewise.trace.store import RunStore
from tests.runtime.graphs import THREAD, State, edges, line, says, side_by_side
from tests.runtime.random_graphs import UNATTENDED, random_graph


def asks(state):
    return {"log": [interrupt("?")]}


def test_parallel_questions_are_answered_by_id_and_one_at_a_time():
    graph = side_by_side(a=asks, b=asks).compile(InMemorySaver())
    first, second = graph.invoke({}, THREAD)["__interrupt__"]
    with pytest.raises(ResumeError, match="answer them by id"):
        graph.invoke(Command(resume="both"), THREAD)
    assert graph.invoke(Command(resume={second.id: "b"}), THREAD)["__interrupt__"] == [first]
    assert graph.invoke(Command(resume="a"), THREAD)["log"] == ["a", "b"]


def test_an_answer_that_its_schema_rejects_leaves_the_question_open():
    graph = line(a=lambda s: {"n": interrupt("?", response_schema=int)}).compile(InMemorySaver())
    [question] = graph.invoke({}, THREAD)["__interrupt__"]
    assert question.response_schema == {"type": "integer"}
    with pytest.raises(ValueError, match="integer"):
        graph.invoke(Command(resume="many"), THREAD)
    assert graph.invoke(Command(resume="3"), THREAD)["n"] == 3


def test_an_answer_sent_at_a_pause_before_a_node_meets_its_question():
    graph = line(a=asks).compile(InMemorySaver(), interrupt_before=["a"])
    graph.invoke({}, THREAD)
    assert graph.invoke(Command(resume="early"), THREAD)["log"] == ["early"]


def test_a_command_may_update_and_go_to_while_it_resumes():
    graph = line(a=asks).add_node("extra", says("extra")).compile(InMemorySaver())
    graph.invoke({}, THREAD)
    result = graph.invoke(Command(resume="yes", update={"log": ["mine"]}, goto="extra"), THREAD)
    assert result["log"] == ["mine", "yes", "extra"]


def test_a_run_that_was_stopped_short_of_a_pause_still_pauses_there():
    graph = line(a=says("a"), pay=says("pay")).compile(InMemorySaver(), interrupt_before=["pay"])
    graph.invoke({}, THREAD, hooks=Hooks(gate=lambda at: at.step and at.stop()))
    assert graph.invoke(None, THREAD)["log"] == ["a"]
    assert graph.invoke(None, THREAD)["log"] == ["a", "pay"]


def test_update_state_starts_a_thread_and_reaches_into_a_subgraph():
    graph = line(inner=line(a=asks, b=says("b")).compile()).compile(InMemorySaver())
    graph.update_state(THREAD, {"log": ["seed"]})
    graph.invoke(None, THREAD)
    inside = graph.get_state(THREAD, subgraphs=True).tasks[0].state
    assert inside.next == ("a",)
    graph.update_state(inside.config, {"log": ["by hand"]}, as_node="a")
    assert graph.invoke(None, THREAD)["log"] == ["seed", "by hand", "b"]


def test_a_long_chat_is_not_replayed_from_its_first_turn():
    graph = line(a=lambda state: {"n": state.get("n", 0) + 1}).compile(InMemorySaver())
    for _ in range(100):
        result = graph.invoke({}, THREAD)
    assert result["n"] == 100
    assert graph.checkpointer.store.log("last").rows_read < 50
    assert len(list(graph.get_state_history(THREAD))) == 300


def test_a_thread_that_is_running_takes_no_second_run():
    graph = line(a=says("a"), b=says("b")).compile(InMemorySaver())
    events = graph.stream({}, THREAD)
    next(events)
    for input in ({}, None):
        with pytest.raises(StoreError, match=r"busy|still running"):
            graph.invoke(input, THREAD)
    assert list(events) == [{"b": {"log": ["b"]}}]


def test_a_run_resumes_on_an_edited_graph_or_names_the_node_that_is_gone():
    saver = InMemorySaver()
    line(old=says("old"), review=asks).compile(saver).invoke({}, THREAD)
    with pytest.raises(ResumeError, match='"review", which is no longer in the graph'):
        line(other=asks).compile(saver).invoke(Command(resume="yes"), THREAD)
    edited = line(review=asks, new=says("new")).compile(saver)
    assert edited.invoke(Command(resume="yes"), THREAD)["log"] == ["old", "yes", "new"]


def forked_road():
    builder = side_by_side(pick=lambda state: {"summary": "left"}, other=says("other"))
    for name in ("left", "right", "after"):
        builder.add_node(name, says(name))
    builder.add_conditional_edges("pick", lambda state: state["summary"], ["left", "right"])
    return builder.add_edge("other", "after")


@pytest.mark.parametrize("paused_first", [False, True])
def test_an_edit_skips_reducers_asks_routers_again_and_keeps_other_tasks(paused_first):
    graph = line(sub=forked_road().compile()).compile(InMemorySaver())

    def gate(at):
        if at.path and at.step == 1:
            if paused_first and not at.resumed:
                at.pause()
            at.edit({"summary": "right", "log": ["edited"]})
            assert at.next == ["sub::after", "sub::right"]

    result = graph.invoke({}, THREAD, hooks=Hooks(gate=gate))
    if paused_first:
        result = graph.invoke(None, THREAD, hooks=Hooks(gate=gate))
    assert result["log"] == ["edited", "after", "right"]
    log = graph.checkpointer.store.log("last")
    assert [c.target for c in log.crossings if c.superseded] == ["sub::left"]
    assert log.tasks["sub:1|left:2"].status == "dropped"
    assert log.writer_of("summary", path="sub:1") is None


def test_an_edit_that_changes_a_sends_payload_runs_that_send_afresh():
    builder = StateGraph(State).add_node("work", lambda n: {"log": [n or interrupt("?")]})
    builder.add_conditional_edges(START, lambda state: [Send("work", n) for n in state["value"]])
    graph = builder.compile(InMemorySaver())
    graph.invoke({"value": [1, 0]}, THREAD)
    gate = Hooks(gate=lambda at: at.resumed and (at.edit({"value": [2, 3]}), at.pause()))
    graph.invoke(None, THREAD, hooks=gate)
    assert graph.checkpointer.store.log("last").questions() == []
    assert graph.invoke(None, THREAD)["log"] == [2, 3]


def test_a_fork_from_inside_a_subgraph_inherits_the_trace_and_outlives_its_parent():
    calls = []
    inner = line(x=lambda state: calls.append("x") or {"log": ["x"]}, y=says("y")).compile()
    graph = line(a=says("a"), sub=inner).compile(InMemorySaver())
    graph.invoke({}, THREAD)
    store = graph.checkpointer.store
    original = store.log(1)
    point = {"configurable": {"checkpoint_id": original.steps_at("sub:2")[1].checkpoint_id}}
    assert graph.invoke(None, point)["log"] == ["a", "x", "y"]
    assert calls == ["x"]
    store.delete(1)
    assert [run.number for run in store.runs()] == [2]
    assert edges(store.log(2).crossings) == edges(original.crossings)
    point = {"configurable": {"checkpoint_id": store.log(2).steps[0].checkpoint_id}}
    assert graph.invoke(None, point)["log"] == ["a", "x", "y"]


def test_hooks_can_pin_or_wrap_a_node_and_one_node_can_run_alone():
    def wrap(node, function):
        if node == "sub::x":
            return says("pinned")
        return (lambda state: {"log": function(state)["log"] * 2}) if node == "a" else function

    graph = line(a=says("a"), sub=line(x=lambda state: {"n": state["n"]}).compile()).compile()
    assert graph.invoke({}, hooks=Hooks(wrap=wrap))["log"] == ["a", "a", "pinned"]
    assert graph.run_node("sub::x", {"n": 4}) == {"n": 4}


@settings(
    max_examples=int(os.environ.get("RANDOM_GRAPHS", "25")),
    deadline=None,
    derandomize=True,
    database=None,
)
@given(st.integers(0, 2**32))
def test_a_random_graph_that_is_restored_at_every_step_ends_as_an_unbroken_one(number):
    def outcome(gate):
        module = random_graph(number, UNATTENDED).load()
        graph = module.builder.compile(InMemorySaver())
        result = graph.invoke(module.INPUT, THREAD, hooks=Hooks(gate=gate))
        while graph.checkpointer.store.run("last").status == "paused":
            result = graph.invoke(None, THREAD, hooks=Hooks(gate=gate))
        return result, Counter(edges(graph.checkpointer.store.log("last").crossings))

    assert outcome(lambda at: at.resumed or at.pause()) == outcome(None)


def test_a_second_update_is_also_from_the_node_that_ran_last():
    builder = line(a=says("a"), b=says("b"), c=says("c"))
    graph = builder.compile(InMemorySaver(), interrupt_before=["c"])
    graph.invoke({}, THREAD)
    graph.update_state(THREAD, {"n": 1})
    graph.update_state(THREAD, {"n": 2})
    assert graph.invoke(None, THREAD) == {"log": ["a", "b", "c"], "n": 2}
    updates = graph.get_state_history(THREAD, filter={"source": "update"})
    assert [state.values["n"] for state in updates] == [2, 1]


def test_a_subgraph_that_ended_before_its_router_failed_does_not_run_again_when_stored_at_exit():
    calls, answers = [], [END, "nowhere"]
    inner = line(one=lambda state: calls.append("one"), two=says("two")).compile()
    builder = line(inner=inner).add_conditional_edges("inner", lambda state: answers.pop())
    graph = builder.compile(InMemorySaver())
    with pytest.raises(GraphError, match="nowhere"):
        graph.invoke({"log": ["start"]}, THREAD, durability="exit")
    assert graph.invoke(None, THREAD, durability="exit")["log"] == ["start", "two"]
    assert calls == ["one"]


def test_a_command_may_start_a_thread_with_its_update_alone():
    graph = line(a=says("a")).compile(InMemorySaver())
    with pytest.raises(ResumeError, match="no run to resume"):
        graph.invoke(Command(resume="yes"), THREAD)
    with pytest.raises(ResumeError, match="goto"):
        graph.invoke(Command(goto="a"), THREAD)
    assert graph.invoke(Command(update={"log": ["first"]}), THREAD)["log"] == ["first", "a"]


def test_an_update_as_end_drops_what_is_unfinished_and_keeps_the_rest():
    builder = side_by_side(a=says("a"), b=asks).add_node("after", says("after"))
    graph = builder.add_edge("a", "after").compile(InMemorySaver())
    graph.invoke({}, THREAD)
    with pytest.raises(GraphError, match="Give it None"):
        graph.update_state(THREAD, {"n": 1}, as_node=END)
    state = graph.get_state(graph.update_state(THREAD, None, as_node=END))
    assert (state.values, state.next, state.interrupts) == ({"log": ["a"]}, ("after",), ())
    graph.update_state(THREAD, None, as_node=END)
    assert graph.checkpointer.store.run("last").status == "done"
    assert graph.invoke(None, THREAD) == {"log": ["a"]}


@pytest.mark.parametrize("turns", [1, 30])
def test_two_graphs_that_share_a_thread_keep_each_others_keys(turns):
    class Counted(TypedDict):
        count: int

    saver = InMemorySaver()
    chat = line(a=says("a")).compile(saver)
    counter = line(Counted, a=lambda state: {"count": state.get("count", 0) + 1}).compile(saver)
    chat.invoke({}, THREAD)
    for _ in range(turns):
        counter.invoke({}, THREAD)
    assert counter.get_state(THREAD).values == {"count": turns}
    assert chat.invoke({}, THREAD) == {"log": ["a", "a"]}
    assert counter.invoke({}, THREAD) == {"count": turns + 1}


@pytest.mark.parametrize(
    ("config_for", "remembered"),
    [(lambda config: THREAD, ["a", "a"]), (lambda config: config, ["a"]), (lambda _: None, ["a"])],
)
def test_a_called_graph_keeps_its_own_thread_if_that_is_named_by_hand(config_for, remembered):
    inner = line(a=says("a")).compile(InMemorySaver())
    outer = line(a=lambda state, config: {"value": inner.invoke({}, config_for(config))["log"]})
    graph = outer.compile(InMemorySaver())
    graph.invoke({}, THREAD)
    assert graph.invoke({}, THREAD)["value"] == remembered


@pytest.mark.parametrize("mode", ["updates", ["updates", "custom"]])
def test_a_thread_takes_a_new_run_once_its_async_stream_is_left(mode):
    graph = line(a=says("a"), b=says("b")).compile(InMemorySaver())

    async def chat():
        async for _ in graph.astream({}, THREAD, stream_mode=mode):
            break
        return await graph.ainvoke({}, THREAD)

    assert asyncio.run(chat())["log"] == ["a", "a", "b"]


def test_an_async_call_waits_for_the_blocking_node_of_a_cancelled_one():
    entered, released = threading.Event(), threading.Event()

    def slow(state):
        entered.set()
        released.wait()
        return {"log": ["slow"]}

    graph = line(slow=slow, b=says("b")).compile(InMemorySaver())

    async def chat():
        first = asyncio.create_task(graph.ainvoke({}, THREAD))
        await asyncio.to_thread(entered.wait)
        with pytest.raises(StoreError, match="busy"):
            await graph.ainvoke({}, THREAD)
        first.cancel()
        await asyncio.wait([first])
        asyncio.get_running_loop().call_soon(released.set)
        return await graph.ainvoke(None, THREAD)

    assert asyncio.run(chat())["log"] == ["slow", "b"]


def test_a_deleted_thread_starts_afresh():
    graph = line(a=says("a")).compile(InMemorySaver())
    graph.invoke({}, THREAD)
    asyncio.run(graph.checkpointer.adelete_thread("t"))
    assert graph.invoke({}, THREAD)["log"] == ["a"]


def test_a_checkpoint_of_another_thread_is_refused():
    graph = line(a=says("a")).compile(InMemorySaver())
    graph.invoke({}, THREAD)
    theirs = {"configurable": graph.get_state(THREAD).config["configurable"] | {"thread_id": "u"}}
    for use in (graph.get_state, lambda config: graph.invoke({}, config)):
        with pytest.raises(ResumeError, match='Thread "u" has no checkpoint'):
            use(theirs)


@pytest.mark.parametrize("overtaken", ["begin", "reopen"])
def test_of_new_input_and_an_update_at_once_none_is_accepted_and_then_lost(monkeypatch, overtaken):
    graph, accepted = line(a=lambda state: None).compile(InMemorySaver()), []
    graph.invoke({}, THREAD)
    calls = {
        "begin": lambda: graph.invoke({"log": ["begin"]}, THREAD),
        "reopen": lambda: graph.update_state(THREAD, {"log": ["reopen"]}),
    }

    def attempt(name):
        with suppress(StoreError):
            calls.pop(name)()
            accepted.append(name)

    original = getattr(RunStore, overtaken)

    def late(store, *arguments, **options):
        attempt(*calls)
        return original(store, *arguments, **options)

    monkeypatch.setattr(RunStore, overtaken, late)
    attempt(overtaken)
    assert graph.get_state(THREAD).values["log"] == accepted != []
