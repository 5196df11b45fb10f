"""What a module written for LangGraph passes, beyond the graph itself."""

import asyncio
from typing import Annotated, Any, TypedDict

import pytest
from langgraph.types import Command as TheirCommand

from edgewise import (
    START,
    Command,
    GraphError,
    GraphRecursionError,
    InMemorySaver,
    InvalidUpdateError,
    Send,
    StateGraph,
    interrupt,
)
from tests.runtime.graphs import THREAD, State, edges, line, says, side_by_side


def test_invoke_with_a_stream_mode_gives_the_list_of_events():
    graph = line(a=says("a"), b=says("b")).compile(debug=False)
    events = [{"a": {"log": ["a"]}}, {"b": {"log": ["b"]}}]
    assert graph.invoke({}, stream_mode="updates", debug=False) == events
    assert asyncio.run(graph.ainvoke({}, stream_mode=["updates"])) == [
        ("updates", event) for event in events
    ]
    assert graph.invoke({}, stream_mode="values") == {"log": ["a", "b"]}


@pytest.mark.parametrize(
    ("use", "named"),
    [
        (lambda b: b.compile(checkpointer=True), "checkpointer=True"),
        (lambda b: b.compile(debug=True), "debug=True"),
        (lambda b: b.add_node("c", says("c"), cache_policy=object()), "cache_policy"),
        (lambda b: StateGraph(State, config_schema=State), "config_schema"),
        (lambda b: StateGraph(dict, input_schema=State), "plain dict"),
        (lambda b: b.compile().invoke(TheirCommand(resume=1)), "LangGraph's Command"),
        (lambda b: b.compile().invoke({}, version="v2"), "version='v2'"),
        (lambda b: b.compile().invoke({}, durability="never"), "durability"),
        (lambda b: b.compile().stream({}, stream_mode="messages"), '"messages"'),
    ],
)
def test_what_is_not_supported_is_refused_by_name(use, named):
    with pytest.raises(GraphError, match=named):
        use(line(a=says("a")))


def test_a_plain_dict_state_is_replaced_by_each_write():
    nodes = {"a": lambda s: {"b": s["a"]}, "b": lambda s: None, "c": lambda s: {}}
    graph = line(dict, **nodes).compile()
    assert [*graph.stream({"a": 1}, stream_mode="values")] == [{"a": 1}, {"b": 1}, {}]
    assert [*graph.stream({"a": 1})] == [{"a": {"b": 1}}, {"b": None}, {"c": {}}]


def test_a_plain_dict_state_pauses_and_nests():
    typed = line(a=lambda s: {"n": s["n"] + interrupt("?")}).compile()
    graph = line(dict[str, Any], a=typed, b=lambda s: {**s, "z": 0}).compile(InMemorySaver())
    assert graph.invoke({"n": 1, "other": 2}, THREAD).keys() == {"n", "other", "__interrupt__"}
    assert graph.get_state(THREAD).values == {"n": 1, "other": 2}
    assert graph.invoke(Command(resume=2), THREAD) == {"n": 3, "log": [], "z": 0}
    plain = line(dict, a=lambda s: {"n": s["n"] + 1}).compile()
    assert line(a=plain).compile().invoke({"n": 1, "value": 0})["n"] == 2


def test_a_plain_dict_state_takes_no_partial_or_parallel_writes():
    with pytest.raises(InvalidUpdateError, match="Return the whole dict"):
        line(dict, a=lambda s: Command(update={"n": 1})).compile().invoke({})
    with pytest.raises(InvalidUpdateError, match="a and b wrote in one step"):
        side_by_side(dict, a=says("a"), b=says("b")).compile().invoke({})


def test_storing_at_the_exit_keeps_every_edge_and_no_state_in_between():
    saver = InMemorySaver()
    graph = line(a=says("a"), b=says("b"), c=says("c")).compile(saver)
    graph.invoke({}, THREAD, durability="exit")
    assert [s.values["log"] for s in graph.get_state_history(THREAD)] == [["a", "b", "c"], [], []]
    graph.invoke({}, THREAD)
    assert edges(saver.store.log(1).crossings) == edges(saver.store.log(2).crossings)


def test_a_run_stored_at_its_exit_goes_on_after_the_step_limit():
    builder = line(a=says("a"), b=says("b"))
    builder.add_node("c", lambda n: {"log": [n]})
    graph = builder.add_conditional_edges("b", lambda s: Send("c", 7)).compile(InMemorySaver())
    with pytest.raises(GraphRecursionError):
        graph.invoke({}, {**THREAD, "recursion_limit": 2}, durability="exit")
    assert graph.invoke(None, THREAD)["log"] == ["a", "b", 7]


def test_a_join_stored_at_the_exit_survives_an_update_on_resume():
    builder = line(a=says("a"), b=says("b"), c=says("c")).add_node("d", says("d"))
    graph = builder.add_edge(["a", "c"], "d").compile(InMemorySaver(), interrupt_before=["d"])
    graph.invoke({}, THREAD, durability="exit")
    assert graph.invoke(Command(update={"log": ["!"]}), THREAD)["log"] == [*"abc!d"]


def test_a_reducer_that_mutates_is_applied_once_when_a_router_pauses_at_the_exit():
    class Mutating(TypedDict):
        log: Annotated[list, lambda old, new: old.extend(new) or old]

    builder = StateGraph(Mutating).add_sequence([("a", says("a")), ("b", says("b"))])
    builder.add_edge(START, "a").add_conditional_edges("b", lambda s: interrupt("?"))
    graph = builder.compile(InMemorySaver())
    graph.invoke({}, THREAD, durability="exit")
    assert graph.invoke(Command(resume=[]), THREAD)["log"] == ["a", "b"]


def test_a_subgraph_stored_at_the_exit_can_be_updated_and_resumed():
    inner = line(a=lambda s: {"n": 1}, b=lambda s: {"value": s["n"] + interrupt("?")}).compile()
    graph = line(a=says("a"), inner=inner).compile(InMemorySaver())
    graph.invoke({}, THREAD, durability="exit")
    graph.update_state(graph.get_state(THREAD, subgraphs=True).tasks[0].state.config, {"n": 5})
    graph.invoke(None, THREAD, durability="exit")
    assert graph.invoke(Command(resume=2), THREAD) == {"log": ["a"], "n": 5, "value": 7}


def test_a_finished_siblings_change_in_place_is_stored_at_the_exit():
    builder = side_by_side(a=lambda s: interrupt("?"), b=lambda s: s["value"].append("b"))
    graph = builder.compile(InMemorySaver())
    graph.invoke({"value": []}, THREAD, durability="exit")
    assert graph.invoke(Command(resume=None), THREAD)["value"] == ["b"]


def test_metadata_and_tags_add_up_over_defaults_and_calls():
    graph = line(a=lambda state, config: {"value": config}).compile(InMemorySaver())
    graph = graph.with_config(tags=["app"], metadata={"team": "support"})
    config = graph.invoke({}, {**THREAD, "tags": ["call"], "metadata": {"user": 7}})["value"]
    assert config["tags"] == ["app", "call"]
    assert config["metadata"].items() >= {"team": "support", "user": 7, "thread_id": "t"}.items()


def test_a_subgraph_node_keeps_its_own_config_unless_the_caller_sets_it():
    inner = line(a=lambda state, config: {"value": config["configurable"]["model"]}, b=says("b"))
    graph = line(inner=inner.compile().with_config(configurable={"model": "small"})).compile()
    assert graph.invoke({})["value"] == "small"
    assert graph.invoke({}, {"configurable": {"model": "large"}})["value"] == "large"
    graph = line(inner=inner.compile().with_config(model="small", recursion_limit=1)).compile()
    with pytest.raises(GraphRecursionError, match="inner::b"):
        graph.invoke({})
    assert graph.invoke({}, {"recursion_limit": 2})["log"] == ["b"]


def test_a_subgraphs_question_is_streamed_under_its_namespace_too():
    graph = line(inner=line(a=lambda state: interrupt("?")).compile()).compile(InMemorySaver())
    events = graph.stream({}, THREAD, subgraphs=True)
    asked = [(namespace, update["__interrupt__"][0].value) for namespace, update in events]
    assert asked == [(("inner:1",), "?"), ((), "?")]
