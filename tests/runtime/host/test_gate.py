import operator
from typing import Annotated, TypedDict

import pytest
from langgraph.graph import StateGraph as LangGraphBuilder
from langgraph.types import Send as LangGraphSend

from edgewise import START, Send, StateGraph
from edgewise.graph.topology import Topology
from edgewise.host.conditions import Judge
from edgewise.host.gate import Gate
from edgewise.host.protocol import Breakpoint, EditState, Pause, Proceed
from tests.runtime.host.player import Player

pytestmark = pytest.mark.parametrize(
    ("builder", "send"),
    [(StateGraph, Send), (LangGraphBuilder, LangGraphSend)],
    ids=["ours", "theirs"],
)


class State(TypedDict, total=False):
    n: int
    log: Annotated[list, operator.add]


class Results(TypedDict):
    log: list


def obeying(*orders):
    """A gate that answers its holds with `orders` in turn, and the list of those holds."""
    holds, left = [], list(orders)

    def held(hold):
        if hold:
            holds.append(hold)
            gate.order(left.pop(0) if left else Proceed())

    gate = Gate(Judge(Topology()), lambda crossings: None, held)
    gate.admit()
    return gate, holds


def test_pause_holds_at_the_end_of_the_step_under_way(builder, send):
    gate, holds = obeying()
    graph = (
        builder(State).add_node("a", lambda _: gate.order(Pause())).add_node("b", lambda _: None)
    )
    graph.add_edge(START, "a").add_edge("a", "b")

    Player(graph, gate).start({})

    assert [(hold.step, hold.next) for hold in holds] == [(1, ("b",))]


def test_a_condition_picks_one_of_parallel_subgraphs_and_an_edit_reaches_only_it(builder, send):
    calls = []

    def work(state):
        calls.append(state["n"])
        return {"log": [state["n"]]}

    inner = builder(State, output_schema=Results).add_node("work", work).add_edge(START, "work")
    graph = builder(State).add_node("each", inner.compile())
    graph.add_conditional_edges(START, lambda _: [send("each", {"n": n}) for n in range(20)])
    gate, holds = obeying(EditState({"n": 99}))
    gate.breakpoints = [Breakpoint("each::work", "n == 7")]

    result = Player(graph, gate).start({})

    assert {hold.scope for hold in holds} == {"each:1:7"}
    assert result["log"] == [99 if n == 7 else n for n in range(20)]
    assert sorted(calls) == sorted(result["log"])
