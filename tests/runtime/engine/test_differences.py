"""One test for each row of the table in docs/langgraph.md."""

import asyncio
import operator
from dataclasses import dataclass, field
from typing import Annotated, TypedDict

import pytest
from pydantic import BaseModel

from edgewise import (
    END,
    START,
    Command,
    GraphRecursionError,
    InMemorySaver,
    InvalidUpdateError,
    Overwrite,
    ResumeError,
    RetryPolicy,
    RouteError,
    Send,
    StateGraph,
    interrupt,
)
from tests.runtime.graphs import THREAD, State, line, says, side_by_side


def test_a_misspelt_key_names_the_node_the_key_and_the_nearest_key():
    graph = line(classify=lambda state: {"sumary": "x"}).compile()
    expected = (
        r'classify wrote "sumary", which State does not have. Did you mean "summary"\? \(test_'
    )
    with pytest.raises(InvalidUpdateError, match=expected):
        graph.invoke({})
    with pytest.raises(InvalidUpdateError, match=r'The input wrote "sumary".*"summary"'):
        graph.invoke({"sumary": "x"})


@pytest.mark.parametrize("goto", ["drafts", Send("drafts", {})])
def test_a_goto_or_send_to_no_node_is_an_error(goto):
    graph = line(a=lambda state: Command(goto=goto), draft=says("draft")).compile()
    with pytest.raises(RouteError, match=r"'drafts', which is not a node. Did you mean \"draft\""):
        graph.invoke({})


@pytest.mark.parametrize("answer", ["maybe", None, {"un": "hashable"}])
def test_an_answer_outside_the_table_names_router_answer_and_labels(answer):
    def decide(state):
        return answer

    builder = line(a=says("a")).add_conditional_edges("a", decide, {"yes": "a", "no": END})
    with pytest.raises(RouteError) as raised:
        builder.compile().invoke({})
    assert all(word in str(raised.value) for word in ("decide", repr(answer), "'yes', 'no'"))


def test_a_reducer_followed_by_a_note_is_used():
    class Noted(TypedDict):
        log: Annotated[list, operator.add, "doc"]

    assert line(Noted, a=says("a"), b=says("b")).compile().invoke({}) == {"log": ["a", "b"]}


class SeededModel(BaseModel):
    log: Annotated[list, operator.add] = ["seed"]


@dataclass
class SeededClass:
    log: Annotated[list, operator.add] = field(default_factory=lambda: ["seed"])


@pytest.mark.parametrize("schema", [SeededModel, SeededClass])
def test_a_default_on_a_reducer_key_is_the_starting_value(schema):
    graph = line(schema, a=says("a")).compile(InMemorySaver())
    assert graph.invoke(schema(), THREAD) == {"log": ["seed", "a"]}
    assert graph.invoke({}, THREAD) == {"log": ["seed", "a", "a"]}


@pytest.mark.parametrize("shape", [line, side_by_side])
def test_a_value_that_pydantic_rejects_fails_its_node_and_is_not_stored(shape):
    class Counted(BaseModel):
        n: int = 0
        note: str = ""

    answers = iter(["many", 2])
    nodes = {"fine": lambda state: {"note": "ok"}, "count": lambda state: {"n": next(answers)}}
    graph = shape(Counted, **nodes).compile(InMemorySaver())
    with pytest.raises(InvalidUpdateError, match='count wrote a value to "n" that Counted rejects'):
        graph.invoke({"n": 1}, THREAD)
    assert graph.get_state(THREAD).values == {"n": 1, "note": "ok"}
    assert graph.invoke(None, THREAD) == {"n": 2, "note": "ok"}


def extend_in_place(old, new):
    old.extend(new)
    return old


class InPlace(TypedDict):
    log: Annotated[list, extend_in_place]


@pytest.mark.parametrize("shape", [line, side_by_side])
@pytest.mark.parametrize("retry", [None, RetryPolicy()])
def test_a_reducer_that_mutates_is_applied_once_before_a_router(shape, retry):
    seen = []
    builder = shape(InPlace, b=says("b")) if shape is side_by_side else StateGraph(InPlace)
    builder.add_node("a", says("a"), retry_policy=retry).add_edge(START, "a")
    builder.add_conditional_edges("a", lambda state: seen.append(list(state["log"])) or END)
    assert builder.compile().invoke({})["log"].count("a") == 1
    assert seen == [["a"]]


@pytest.mark.parametrize("schema", [State, InPlace])
def test_a_subgraph_hands_up_only_what_it_wrote(schema):
    inner = line(schema, s=says("s"), deeper=line(schema, t=says("t")).compile()).compile()
    assert line(schema, a=says("a"), s=inner).compile().invoke({})["log"] == ["a", "s", "t"]


def test_a_subgraph_hands_up_its_writes_from_before_a_pause():
    inner = line(s=says("s"), ask=lambda state: {"log": [interrupt("?")]}).compile()
    graph = line(a=says("a"), inner=inner).compile(InMemorySaver())
    graph.invoke({}, THREAD)
    assert graph.invoke(Command(resume="yes"), THREAD)["log"] == ["a", "s", "yes"]


def test_a_subgraph_hands_up_an_overwrite_with_the_writes_after_it():
    inner = line(reset=lambda state: {"log": Overwrite(["new"])}, s=says("s")).compile()
    assert line(a=says("a"), inner=inner).compile().invoke({})["log"] == ["new", "s"]


def test_except_exception_does_not_swallow_a_pause():
    def careful(state):
        try:
            return {"value": interrupt("?")}
        except Exception:
            return {"value": "swallowed"}

    result = line(a=careful).compile(InMemorySaver()).invoke({}, THREAD)
    assert "value" not in result
    assert [question.value for question in result["__interrupt__"]] == ["?"]


def test_an_answer_sent_twice_by_id_is_refused():
    graph = line(a=lambda state: {"log": [interrupt(1), interrupt(2)]}).compile(InMemorySaver())
    [first] = graph.invoke({}, THREAD)["__interrupt__"]
    graph.invoke(Command(resume={first.id: "yes"}), THREAD)
    with pytest.raises(ResumeError, match="answered already"):
        graph.invoke(Command(resume={first.id: "yes"}), THREAD)
    assert graph.checkpointer.store.run("last").status == "paused"
    assert graph.invoke(Command(resume="no"), THREAD)["log"] == ["yes", "no"]


def test_none_is_an_answer():
    graph = line(a=lambda state: {"value": [interrupt("?")]}).compile(InMemorySaver())
    graph.invoke({}, THREAD)
    assert graph.invoke(Command(resume=None), THREAD)["value"] == [None]


def test_the_callers_input_is_untouched():
    def meddle(state):
        state["value"].append(2)
        state["value"][0]["a"].add(2)

    mine = [{"a": {1}}]
    assert line(a=meddle).compile().invoke({"value": mine})["value"] == [{"a": {1, 2}}, 2]
    assert mine == [{"a": {1}}]


def test_a_half_filled_join_is_in_the_trace_and_does_not_leak():
    builder = StateGraph(State)
    for name in "abc":
        builder.add_node(name, says(name))
    builder.add_conditional_edges(START, lambda state: state["summary"]).add_edge(["a", "b"], "c")
    graph = builder.compile(InMemorySaver())
    graph.invoke({"summary": "a"}, THREAD)
    assert graph.checkpointer.store.log("last").waiting() == [("c", ("a",), ("b",))]
    assert graph.invoke({"summary": "b"}, THREAD)["log"] == ["a", "b"]


def test_a_tuple_comes_back_a_tuple():
    graph = line(a=lambda state: {"value": (1, (2,))}).compile(InMemorySaver())
    graph.invoke({}, THREAD)
    assert graph.get_state(THREAD).values["value"] == (1, (2,))


def test_async_nodes_run_under_invoke_even_inside_a_running_loop():
    async def later(state):
        await asyncio.sleep(0)
        return {"log": ["async"]}

    graph = line(a=says("sync"), b=later, c=says("sync")).compile()

    async def in_a_notebook():
        return graph.invoke({})

    assert graph.invoke({}) == asyncio.run(in_a_notebook()) == {"log": ["sync", "async", "sync"]}


def test_an_endless_loop_stops_after_1000_steps_names_its_cycle_and_resumes():
    builder = StateGraph(State).add_node("ping", lambda state: {"n": state["n"] + 1})
    builder.add_node("pong", lambda state: None).add_edge(START, "ping").add_edge("ping", "pong")
    builder.add_conditional_edges("pong", lambda state: "ping" if state["n"] < 600 else END)
    graph = builder.compile(InMemorySaver())
    with pytest.raises(GraphRecursionError, match=r"1,000 steps in the cycle ping -> pong -> ping"):
        graph.invoke({"n": 0}, THREAD)
    assert graph.get_state(THREAD).values["n"] == 500
    assert graph.invoke(None, THREAD)["n"] == 600
