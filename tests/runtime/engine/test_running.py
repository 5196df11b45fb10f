import asyncio
import contextvars
import threading
from dataclasses import dataclass
from enum import Enum
from typing import Literal, TypedDict

import pytest

from edgewise import (
    END,
    START,
    Command,
    InMemorySaver,
    InvalidGraphError,
    InvalidUpdateError,
    NodeTimeoutError,
    RetryPolicy,
    Runtime,
    Send,
    StateGraph,
    get_stream_writer,
    interrupt,
)
from tests.runtime.graphs import THREAD, State, edges, line, says, side_by_side

PATIENCE = 30
AT_ONCE = RetryPolicy(initial_interval=0, jitter=False)


def by_invoke(graph, input, config=None):
    return graph.invoke(input, config)


def by_ainvoke(graph, input, config=None):
    return asyncio.run(graph.ainvoke(input, config))


both_ways = pytest.mark.parametrize("run", [by_invoke, by_ainvoke])


def spread(worker, count):
    builder = StateGraph(State).add_node("work", worker)
    return builder.add_conditional_edges(START, lambda _: [Send("work", n) for n in range(count)])


@both_ways
@pytest.mark.parametrize("saver", [lambda: None, InMemorySaver])
def test_a_hundred_blocking_sends_all_overlap(run, saver):
    everyone = threading.Barrier(100)

    def meet(n):
        everyone.wait(PATIENCE)
        return {"log": [n]}

    assert run(spread(meet, 100).compile(saver()), {}, THREAD)["log"] == list(range(100))


@both_ways
@pytest.mark.parametrize("use_async", [False, True])
def test_max_concurrency_is_reached_and_not_passed(run, use_async):
    trio, running, most = threading.Barrier(3), set(), []

    def meet(n):
        running.add(n)
        trio.wait(PATIENCE)
        most.append(len(running))
        trio.wait(PATIENCE)
        running.remove(n)

    async def meet_later(n):
        await asyncio.to_thread(meet, n)

    run(spread(meet_later if use_async else meet, 9).compile(), {}, {"max_concurrency": 3})
    assert most == [3] * 9


@both_ways
def test_sync_and_async_nodes_of_one_step_overlap(run):
    pair = threading.Barrier(2)

    async def waits(state):
        await asyncio.to_thread(pair.wait, PATIENCE)
        return {"log": ["async"]}

    def blocks(state):
        pair.wait(PATIENCE)
        return {"log": ["sync"]}

    assert run(side_by_side(a=blocks, b=waits).compile(), {})["log"] == ["sync", "async"]


@both_ways
def test_nodes_see_the_callers_context_variables(run):
    user = contextvars.ContextVar("user")

    async def later(state):
        return {"log": [user.get()]}

    user.set("ada")
    graph = side_by_side(a=lambda state: {"log": [user.get()]}, b=later).compile()
    assert run(graph, {})["log"] == ["ada", "ada"]


@both_ways
def test_a_context_variable_that_a_node_sets_ends_with_it(run):
    user = contextvars.ContextVar("user", default="nobody")

    def plain(state):
        before = user.get()
        user.set("plain")
        return {"log": [before]}

    async def awaiting(state):
        before = user.get()
        user.set("awaiting")
        await asyncio.sleep(0.001)
        return {"log": [before, user.get()]}

    graph = line(a=plain, b=plain, c=awaiting, d=awaiting).compile()
    assert run(graph, {})["log"] == ["nobody", "nobody", *["nobody", "awaiting"] * 2]
    assert user.get() == "nobody"


@pytest.mark.parametrize(
    ("run", "error"),
    [(by_invoke, KeyError()), (by_ainvoke, KeyError()), (by_invoke, StopIteration())],
)
def test_a_nodes_exception_passes_through_with_a_note(run, error):
    def broken(state):
        raise error

    with pytest.raises(type(error)) as raised:
        run(line(a=says("a"), broken=broken).compile(), {})
    assert raised.value is error
    assert error.__notes__ == ['In the node "broken", at step 2.']


@both_ways
def test_after_a_failure_only_what_is_left_runs(run):
    calls = []

    def flaky(state):
        calls.append("flaky")
        if calls.count("flaky") == 1:
            raise ValueError
        return {"log": ["flaky"]}

    builder = side_by_side(
        flaky=flaky, good=lambda state: calls.append("good") or {"log": ["good"]}
    )
    graph = builder.compile(InMemorySaver())
    with pytest.raises(ValueError):
        run(graph, {}, THREAD)
    assert graph.get_state(THREAD).next == ("flaky",)
    assert run(graph, None, THREAD)["log"] == ["flaky", "good"]
    assert calls.count("good") == 1


def test_a_failure_cancels_async_siblings():
    async def forever(state):
        await asyncio.Event().wait()

    with pytest.raises(ZeroDivisionError):
        side_by_side(a=forever, b=lambda state: 1 / 0).compile().invoke({})


def test_two_writes_to_a_key_without_a_reducer_name_both_nodes():
    graph = side_by_side(a=lambda state: {"n": 1}, b=lambda state: {"n": 2}).compile()
    with pytest.raises(InvalidUpdateError, match='a and b wrote "n"'):
        graph.invoke({})


@pytest.mark.parametrize(("error", "attempts"), [(ConnectionError, 3), (ValueError, 1)])
def test_only_transient_errors_are_retried(error, attempts):
    def failing(state):
        raise error

    builder = StateGraph(State).add_node(failing, retry_policy=AT_ONCE).add_edge(START, "failing")
    graph = builder.compile(InMemorySaver())
    with pytest.raises(error):
        graph.invoke({}, THREAD)
    assert graph.checkpointer.store.log("last").tasks["failing:1"].attempts == attempts


@both_ways
@pytest.mark.parametrize("use_async", [False, True])
def test_a_node_past_its_timeout_fails(run, use_async):
    release = threading.Event()

    async def hangs(state):
        await asyncio.Event().wait()

    builder = StateGraph(State).add_edge(START, "slow")
    builder.add_node("slow", hangs if use_async else lambda _: release.wait(), timeout=0.01)
    with pytest.raises(NodeTimeoutError, match=r"slow ran past its timeout of 0\.01 s"):
        run(builder.compile(), {})
    release.set()


def test_a_node_and_a_router_may_take_config_runtime_and_writer():
    @dataclass
    class Context:
        user: str

    def greet(state, config, *, runtime: Runtime[Context], writer):
        writer(runtime.context.user)
        get_stream_writer()(config["metadata"]["langgraph_node"])

    builder = StateGraph(State, Context).add_node(greet).add_edge(START, "greet")
    builder.add_conditional_edges("greet", lambda state, config: config["configurable"]["to"])
    graph = builder.compile().with_config(configurable={"to": END})
    assert list(graph.stream({}, stream_mode="custom", context={"user": "ada"})) == ["ada", "greet"]


def test_a_node_with_its_own_schema_sees_only_its_keys_and_may_add_private_ones():
    class Private(TypedDict):
        draft: str

    def reads(state: Private):
        return {"value": dict(state)}

    graph = line(a=lambda state: {"draft": "d"}, b=reads).compile()
    assert graph.invoke({"n": 1}) == {"log": [], "n": 1, "value": {"draft": "d"}}


def test_labels_may_be_booleans_or_enums():
    class Way(Enum):
        ON = "on"

    builder = StateGraph(State).add_node("a", says("a"))
    builder.add_conditional_edges(START, lambda state: True, {True: "a", False: END})
    builder.add_conditional_edges("a", lambda state: Way.ON, {Way.ON: END})
    crossed = list(builder.compile().stream({}, stream_mode="edges"))
    assert [(c.label, c.untaken) for c in crossed] == [("True", ("False",)), ("on", ())]


def test_every_transition_is_streamed_and_stored_once():
    def leave(state) -> Command[Literal["last"]]:
        return Command(graph=Command.PARENT, goto="last")

    builder = side_by_side(a=says("a"), b=lambda state: Command(goto=Send("work", 1)))
    builder.add_node("work", says("work")).add_node("last", says("last"))
    builder.add_node("sub", line(x=says("x"), leave=leave).compile()).add_edge(["a", "work"], "sub")
    builder.add_conditional_edges("last", lambda state: "stop", {"stop": END})
    graph = builder.compile(InMemorySaver())
    expected = [
        (0, START, "a", "direct", None),
        (0, START, "b", "direct", None),
        (1, "a", "sub", "join", None),
        (1, "b", "work", "send", None),
        (2, "work", "sub", "join", None),
        (0, "sub::__start__", "sub::x", "direct", None),
        (1, "sub::x", "sub::leave", "direct", None),
        (3, "sub::leave", "last", "goto", None),
        (4, "last", END, "route", "stop"),
    ]
    assert edges(graph.stream({}, THREAD, stream_mode="edges")) == expected
    assert sorted(edges(graph.checkpointer.store.log("last").crossings)) == sorted(expected)


@both_ways
def test_a_graph_called_in_a_node_pauses_and_resumes_with_it(run):
    calls = []
    first = line(once=lambda state: calls.append(1) or {"log": ["first"]}).compile()
    second = line(ask=lambda state: {"log": [interrupt("?")]}).compile()
    graph = line(both=lambda state: second.invoke(first.invoke(state))).compile(InMemorySaver())
    assert "__interrupt__" in run(graph, {}, THREAD)
    assert run(graph, Command(resume="yes"), THREAD)["log"] == ["first", "yes"]
    assert calls == [1]
    assert "both::ask" in {c.source for c in graph.checkpointer.store.log("last").crossings}


def read_stream(graph, mode, then):
    return [then() or event for event in graph.stream({}, stream_mode=mode)]


def read_astream(graph, mode, then):
    async def read():
        return [then() or event async for event in graph.astream({}, stream_mode=mode)]

    return asyncio.run(read())


@pytest.mark.parametrize("read", [read_stream, read_astream])
def test_events_arrive_while_nodes_still_run(read):
    heard = threading.Event()

    def talks(state, writer):
        writer("hello")
        assert heard.wait(PATIENCE)

    assert read(line(a=talks).compile(), "custom", heard.set) == ["hello"]
    heard.clear()
    graph = side_by_side(a=talks, b=says("b")).compile()
    assert read(graph, "updates", heard.set) == [{"b": {"log": ["b"]}}, {"a": None}]


@pytest.mark.parametrize("mode", ["updates", ["updates", "custom"]])
def test_a_stream_that_is_closed_stops_its_run_which_can_be_resumed(mode):
    graph = line(a=says("a"), b=says("b")).compile(InMemorySaver())
    events = graph.stream({}, THREAD, stream_mode=mode)
    next(events)
    events.close()
    assert graph.checkpointer.store.run("last").status == "stopped"
    assert graph.get_state(THREAD).next == ("b",)
    assert graph.invoke(None, THREAD)["log"] == ["a", "b"]


@pytest.mark.parametrize("shape", [line, side_by_side])
def test_a_cancelled_run_can_be_resumed(shape):
    async def scenario():
        reached, go = asyncio.Event(), asyncio.Event()

        async def waits(state):
            reached.set()
            await go.wait()
            return {"log": ["b"]}

        graph = shape(a=says("a"), b=waits).compile(InMemorySaver())
        running = asyncio.create_task(graph.ainvoke({}, THREAD))
        await reached.wait()
        running.cancel()
        await asyncio.wait([running])
        assert running.cancelled()
        go.set()
        return await graph.ainvoke(None, THREAD)

    assert asyncio.run(scenario())["log"] == ["a", "b"]


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: StateGraph(list), "TypedDict, a dataclass, a pydantic model or dict"),
        (lambda: line(a=says("a")).add_node("a", says("a")), 'already a node named "a"'),
        (lambda: line().add_node("a:b", says("a")), "cannot name a node"),
        (lambda: line(a=lambda: None), "must take the state"),
        (lambda: line(draft=says("a")).add_edge("draft", "drafts").compile(), 'mean "draft"'),
        (lambda: StateGraph(State).add_node("a", says("a")).compile(), "Nothing leaves START"),
        (lambda: line(a=says("a")).compile(interrupt_before=["b"]), 'interrupt at "b"'),
        (lambda: line().compile(InMemorySaver()).invoke({}), "needs a thread"),
        (lambda: line().compile().stream({}, stream_mode="debug"), "no stream mode"),
        (lambda: line().compile().invoke({}, {"recursion_limit": 0}), "at least 1"),
        (lambda: interrupt("?"), "only in a node"),
    ],
)
def test_a_mistake_is_explained(mistake, message):
    with pytest.raises(InvalidGraphError, match=message):
        mistake()


def test_labels_that_read_alike_each_lead_to_their_own_node():
    builder = StateGraph(State).add_node("a", says("a")).add_node("b", says("b"))
    builder.add_conditional_edges(START, lambda s: [1, "1"], {1: "a", "1": "b"})
    assert builder.compile().invoke({})["log"] == ["a", "b"]


def test_a_router_that_is_mostly_quick_may_still_run_a_loop_of_its_own():
    async def count(state):
        return {"n": state["n"] + 1}

    async def verdict():
        return END

    def router(state):
        return "count" if state["n"] < 50 else asyncio.run(verdict())

    builder = StateGraph(State).add_node(count).add_edge(START, "count")
    graph = builder.add_conditional_edges("count", router).compile()
    assert asyncio.run(graph.ainvoke({"n": 0}))["n"] == 50


@pytest.mark.parametrize("is_async", [False, True])
def test_a_stream_of_quick_nodes_lets_the_loop_do_its_other_work(is_async):
    served = []

    async def idle(state):
        return None

    builder = StateGraph(State).add_node("spin", idle if is_async else lambda state: None)
    builder.add_edge(START, "spin").add_edge("spin", "spin")

    async def scenario():
        asyncio.get_running_loop().call_later(0.02, served.append, "another request")
        async for _ in builder.compile().astream({}, {"recursion_limit": 200_000}):
            if served:
                return served

    assert asyncio.run(scenario()) == ["another request"]


@pytest.mark.parametrize("nested", [False, True])
def test_json_can_overwrite_a_key_that_has_a_reducer(nested):
    nodes = {"reset": lambda state: {"log": {"__overwrite__": ["reset"]}}, "then": says("then")}
    graph = (line(inner=line(**nodes).compile()) if nested else line(**nodes)).compile()
    assert graph.invoke({"log": ["old"]})["log"] == ["reset", "then"]
