"""What only LangGraph modules have. The tests under tests/services run this on LangGraph 1.0."""

import operator
import sys
from dataclasses import dataclass
from typing import Annotated, TypedDict

import langgraph.channels
import langgraph.types
import pytest
from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
from langchain_core.messages import AIMessage, HumanMessage, ToolMessage
from langchain_core.tools import tool
from langgraph.cache.memory import InMemoryCache
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import END, START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition
from langgraph.runtime import Runtime
from langgraph.types import CachePolicy, Command, RetryPolicy, interrupt

from edgewise.errors import ResumeError
from edgewise.host.conform import conform
from edgewise.host.langgraph.topology import topology_of
from edgewise.host.recorded import Launch, input_of
from edgewise.trace.codec import to_json
from tests.runtime.host.player import Player


class State(TypedDict, total=False):
    n: int
    log: Annotated[list, operator.add]


@tool
def double(n: int) -> int:
    """Doubles a number."""
    return n * 2


@tool("double")
async def double_later(n: int) -> int:
    """Doubles a number."""
    return n * 2


def agent(tools=(double,), **options):
    call = {"name": "double", "args": {"n": 21}, "id": "call-1"}
    script = [AIMessage("", tool_calls=[call], id="a1"), AIMessage("It is 42.", id="a2")]
    model = GenericFakeChatModel(messages=iter(script))
    builder = StateGraph(MessagesState)
    builder.add_node("think", lambda state: {"messages": [model.invoke(state["messages"])]})
    builder.add_node("tools", ToolNode(tools))
    builder.add_edge(START, "think")
    builder.add_conditional_edges("think", tools_condition)
    builder.add_edge("tools", "think")
    return builder.compile(**options)


def chain(*nodes, schema=State, **options):
    builder, last = StateGraph(schema), START
    for name, action, *settings in nodes:
        builder.add_node(name, action, **dict(*settings))
        builder.add_edge(last, last := name)
    return builder.add_edge(last, END).compile(**options)


def said(messages):
    return [(type(message), message.content) for message in messages]


@pytest.mark.parametrize("function", [double, double_later])
def test_an_agent_with_tools_gives_its_plain_result_and_every_edge(function):
    player = Player(agent([function]))

    result = player.start({"messages": [("user", "Twice 21?")]})

    assert said(result["messages"]) == said(
        agent().invoke({"messages": [("user", "Twice 21?")]})["messages"]
    )
    assert player.edges() == [
        (START, "think", "direct", None),
        ("think", "tools", "route", "tools"),
        ("tools", "think", "direct", None),
        ("think", END, "route", END),
    ]
    assert player.log.state()["messages"].restore() == result["messages"]
    assert player.notes("token") == [("think", "It is 42.")]
    assert [node.role for node in player.adapter.topology.nodes] == ["function", "tool"]


def test_streamed_tokens_are_filed_under_their_node():
    model = GenericFakeChatModel(messages=iter(["one two"]))
    player = Player(chain(("talk", lambda _: {"log": [c.content for c in model.stream("hi")]})))

    player.start({})

    assert {node for node, _ in player.notes("token")} == {"talk"}
    assert [text for _, text in player.notes("token")] == ["one", " ", "two"]


def test_a_static_pause_resumes_with_message_objects_and_the_tool_node_runs_alone():
    player = Player(agent(interrupt_before=["tools"]))
    player.start({"messages": [("user", "Twice 21?")]})
    log = player.log
    assert log.info.status == "paused"

    alone = player.adapter.run_node("tools", input_of(log, log.tasks["tools:2"]), Launch(""), False)
    result = player.resume()

    assert said(alone["messages"]) == [(ToolMessage, "42")]
    assert said(result["messages"])[2:] == [(ToolMessage, "42"), (AIMessage, "It is 42.")]


def test_an_edit_does_not_skip_a_static_pause():
    def edit(boundary):
        if boundary.step == 1 and not boundary.resumed:
            boundary.edit({"n": 5})

    nodes = ("a", lambda _: {"n": 1}), ("b", lambda state: {"log": [state["n"]]})
    player = Player(chain(*nodes, interrupt_before=["b"]), edit)
    player.start({})

    assert player.log.info.status == "paused"
    assert player.resume()["log"] == [5]


def test_messages_edited_as_json_are_messages_again():
    old = [
        HumanMessage("hi", id="1"),
        AIMessage("", tool_calls=[{"name": "f", "args": {}, "id": "c"}]),
    ]
    edited = to_json(old)
    edited[1]["tool_calls"][0]["args"] = {"n": 1}

    new = conform(old, [*edited, {"role": "user", "content": "more"}])

    assert new[0] is old[0]
    assert new[1].tool_calls[0]["args"] == {"n": 1}
    assert said(new) == [(HumanMessage, "hi"), (AIMessage, ""), (HumanMessage, "more")]


def test_the_modules_own_saver_is_left_empty():
    own = InMemorySaver()

    Player(chain(("a", lambda _: {"n": 1}), checkpointer=own)).start({})

    assert not own.storage


def test_a_retried_task_crosses_its_edges_once_and_shows_its_failures():
    errors = [ConnectionError("first"), ConnectionError("second")]

    def flaky(state):
        if errors:
            raise errors.pop(0)

    policy = RetryPolicy(initial_interval=0.001, jitter=False)
    player = Player(chain(("a", flaky, {"retry_policy": policy})))
    player.start({})

    task = player.log.tasks["a:1"]
    assert (task.attempts, [failure.message for failure in task.failures]) == (
        3,
        ["first", "second"],
    )
    assert len(player.edges()) == 2


def test_a_cached_node_is_called_once_and_still_crosses_its_edges():
    calls = []
    node = ("a", lambda _: calls.append(1) or {"n": 2}, {"cache_policy": CachePolicy()})
    player = Player(chain(node, cache=InMemoryCache()))

    results = [player.start({"n": 1}) for _ in range(2)]

    assert (results[0], calls) == (results[1], [1])
    assert player.edges()[1] == ("a", END, "direct", None)


@pytest.mark.parametrize("checkpointer", [None, False])
def test_graphs_called_inside_a_function_are_traced_and_resumed(checkpointer):
    calls = []

    def ask(state):
        calls.append(state["n"])
        return {"n": state["n"] + (interrupt("how much?") if state["n"] else 1)}

    inner = chain(("ask", ask), checkpointer=checkpointer)
    Player(inner)
    player = Player(chain(("twice", lambda state: inner.invoke(inner.invoke(state)))))
    player.start({"n": 0})

    assert player.resume(10)["n"] == 11
    assert calls == [0, 1, 1]
    assert [edge[0] for edge in player.edges()].count("twice::ask") == 2


def test_a_subgraph_with_its_own_memory_keeps_it_across_the_threads_runs():
    class Memory(TypedDict, total=False):
        n: int
        seen: Annotated[list, operator.add]

    def build():
        count = ("count", lambda state: {"seen": [1], "n": len(state["seen"])})
        return chain(
            ("sub", chain(count, schema=Memory, checkpointer=True)), checkpointer=InMemorySaver()
        )

    plain, player = build(), Player(build())
    expected = [plain.invoke({"n": 0}, {"configurable": {"thread_id": "t"}}) for _ in range(3)]

    assert [player.start({"n": 0}, "t") for _ in range(3)] == expected
    assert expected[-1]["n"] == 2


def test_a_tool_can_hand_over_to_a_node_of_the_parent():
    @tool("double")
    def hand_over(n: int) -> Command:
        """Hands over."""
        return Command(graph=Command.PARENT, goto="person")

    builder = StateGraph(MessagesState).add_node("agent", agent([hand_over]))
    builder.add_node("person", lambda _: {"messages": [("ai", "Here.")]}).add_edge(START, "agent")
    player = Player(builder.compile())

    assert player.start({"messages": [("user", "Help")]})["messages"][-1].content == "Here."
    assert player.edges()[-1] == ("agent::tools", "person", "goto", None)


def test_none_is_an_answer_and_a_router_that_is_asked_again_gets_the_context():
    @dataclass
    class Context:
        limit: int

    def enough(state, runtime: Runtime[Context]):
        return END if state["n"] >= runtime.context.limit else "ask"

    def edit(boundary):
        if boundary.step == 1:
            boundary.edit({"n": 3})

    builder = StateGraph(State, Context).add_node("ask", lambda _: {"log": [interrupt("?")]})
    builder.add_edge(START, "ask").add_conditional_edges("ask", enough)
    player = Player(builder.compile(), edit, context={"limit": 3})
    player.start({"n": 0})

    assert player.resume(None) == {"n": 3, "log": [None]}


def test_a_run_whose_next_node_is_gone_is_refused_and_keeps_its_status():
    player = Player(chain(("ask", lambda _: interrupt("?"))))
    player.start({})
    renamed = Player(chain(("other", lambda _: None)), store=player.store)

    with pytest.raises(ResumeError, match="ask"):
        renamed.resume("yes")
    assert (player.log.info.status, len(player.log.questions())) == ("paused", 1)


def test_an_exit_inside_a_node_is_that_nodes_failure():
    player = Player(chain(("a", lambda _: sys.exit(4))))

    with pytest.raises(SystemExit):
        player.start({})
    assert player.log.tasks["a:1"].status == player.log.info.status == "failed"


@pytest.mark.skipif(not hasattr(langgraph.channels, "DeltaChannel"), reason="newer than 1.0")
class TestNewestLangGraph:
    def test_a_delta_channel_is_stored_and_resumed(self):
        def extend(old, batches):
            return [*old, *(item for batch in batches for item in batch)]

        class Delta(TypedDict):
            log: Annotated[list, langgraph.channels.DeltaChannel(extend)]

        nodes = ("a", lambda _: {"log": [1]}), ("b", lambda _: {"log": [interrupt("?")]})
        player = Player(chain(*nodes, schema=Delta))
        player.start({"log": [0]})

        assert player.log.state()["log"].json() == [0, 1]
        assert player.resume(2) == {"log": [0, 1, 2]}

    def test_an_answer_that_does_not_fit_leaves_the_question_open(self):
        player = Player(chain(("ask", lambda _: {"n": interrupt("?", response_schema=int)})))
        player.start({})
        assert player.log.questions()[0].schema.json() == {"type": "integer"}

        with pytest.raises(ValueError, match="integer"):
            player.resume("many")
        assert player.resume(2)["n"] == 2

    def test_an_error_handler_runs_in_the_failed_nodes_place(self):
        def build():
            handler = {"error_handler": lambda state: {"log": ["handled"]}}
            return chain(("a", lambda _: 1 / 0, handler), ("b", lambda _: {"log": ["b"]}))

        player = Player(build())

        assert player.start({}) == build().invoke({})
        assert player.log.tasks["a:1"].status == "failed"
        assert player.log.info.status == "done"


def test_a_keys_type_is_told_without_the_metadata_inside_it():
    builder = StateGraph(MessagesState).add_node("reply", lambda state: {})
    (key,) = topology_of(builder.add_edge(START, "reply").compile()).keys
    assert ("HumanMessage" in key.type, "Annotated" in key.type) == (True, False)
