import copy
import json
import operator
import sys
import threading
from collections import Counter, OrderedDict, defaultdict, deque
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from enum import Enum, StrEnum
from fractions import Fraction
from pathlib import Path
from typing import Annotated, Generic, NamedTuple, TypedDict, TypeVar
from uuid import UUID
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import BaseModel, ConfigDict, HttpUrl, PrivateAttr, RootModel, create_model

from edgewise import END, START, Command, InMemorySaver, ResumeError, StateGraph, interrupt
from edgewise.graph.uses import uses_of
from edgewise.trace.codec import Instance, live, to_json
from edgewise.trace.store import Origin, RunStore
from tests.runtime.graphs import THREAD, State, line, says, side_by_side


class Colour(Enum):
    RED = (1, 0)


class Word(StrEnum):
    A = "a"


class Pair(NamedTuple):
    left: int
    right: list


@dataclass(frozen=True, slots=True)
class Point:
    x: float
    tags: list = field(default_factory=list)


class Person(BaseModel):
    model_config = ConfigDict(extra="allow")
    name: str
    site: HttpUrl | None = None
    friends: list["Person"] = []
    _seen: int = PrivateAttr(0)


class Cents(Pair):
    def __new__(cls, euros, notes):
        return super().__new__(cls, euros * 100, notes)


T = TypeVar("T")


@dataclass
class Crate(Generic[T]):
    item: T


class Box(BaseModel, Generic[T]):
    item: T


@dataclass
class Basket(list):
    owner: str = ""


ANSWERS = [create_model("Answer", score=(int, 0)), create_model("Answer", text=(str, ""))]

VALUES = [
    *(None, True, 1, 1.0, -0.0, 10**30, float("inf"), 1j, "中文 \ud800 \x7fA\x7f \x00"),
    *((1, (2,)), {1, 2}, frozenset({(1,)}), b"\xff\x00", b"text", bytearray(b"a"), range(3)),
    *({"$": "tuple", "v": [1]}, {1: "a", (2,): None}, OrderedDict(a=1), Counter("aab")),
    *(defaultdict(list, a=[1]), deque([1], 3), Decimal("1.10"), Fraction(1, 3), UUID(int=5)),
    *(datetime(2024, 1, 2, 3, 4, 5, 6), datetime(2024, 1, 2, tzinfo=UTC), date(2024, 1, 2)),
    datetime(2024, 10, 27, 2, 30, tzinfo=ZoneInfo("Europe/Berlin"), fold=1),
    *(time(1, 2), timedelta(1, 2, 3), Path("a/b"), Colour.RED, Word.A, Pair(1, [2])),
    *(Point(1.5, [Word.A]), RootModel[list[int]]([1]), Cents(2, []), Crate[int](1)),
    [ANSWERS[0](score=3), ANSWERS[1](text="a")],
    Person(name="a", site="https://example.com", friends=[Person(name="b")], age=3),
    {"table": [[n, n / 3, None, True] for n in range(20)]},
    {"table": [[n, (n,), {n: n}] for n in range(20)]},
    {"table": [{"$": n} for n in range(20)]},
]


def asks(state):
    interrupt("?")


@pytest.mark.parametrize("value", VALUES, ids=lambda value: type(value).__name__)
def test_a_value_is_restored_as_it_was(value):
    graph = line(a=lambda state: {"value": value}, b=asks).compile(InMemorySaver())
    graph.invoke({}, THREAD)
    restored = graph.invoke(Command(resume=1), THREAD)["value"]
    assert (restored, repr(restored)) == (value, repr(value))
    shown = graph.checkpointer.store.log("last").state()["value"].json()
    assert json.loads(json.dumps(shown, allow_nan=False)) == shown == to_json(value)


def _set_private(value):
    value["person"]._seen = 5


CHANGES = [
    lambda value: value["flags"].__setitem__(0, True),
    lambda value: value["flags"].append(float("inf")),
    lambda value: value["table"][7].__setitem__(1, 7.0),
    lambda value: value["tuple"][0].append(1),
    lambda value: value["set"].add(2),
    lambda value: value["point"].tags.append("new"),
    lambda value: setattr(value["person"].friends[0], "name", "z"),
    lambda value: setattr(value["person"], "age", 4),
    lambda value: value["long"][50].update(a="changed"),
    lambda value: value.pop("flags"),
    _set_private,
]


@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize("shape", [line, side_by_side])
def test_a_change_in_place_is_restored(change, shape):
    value = {
        "flags": [1, 0],
        "table": [[n, n] for n in range(20)],
        "tuple": ([],),
        "set": {1},
        "point": Point(1),
        "person": Person(name="a", friends=[Person(name="b")]),
        "long": [{"a": str(n)} for n in range(100)],
    }
    builder = shape(a=lambda state: change(state["value"]) and None, b=asks)
    graph = builder.compile(InMemorySaver())
    graph.invoke({"value": value}, THREAD)
    change(value)
    restored = graph.invoke(Command(resume=1), THREAD)["value"]
    assert (restored, repr(restored)) == (value, repr(value))


@pytest.mark.parametrize(
    "change",
    [
        lambda item: item.update(word=Word.A),
        lambda item: item.update(word=item.pop("word")),
        lambda item: item.update(counts=Counter()),
        lambda item: item.update(zero=-0.0),
    ],
)
@pytest.mark.parametrize("rest", ["end", "question", "pause"])
def test_a_change_in_place_that_leaves_a_value_equal_is_stored_when_the_run_rests(change, rest):
    last = asks if rest == "question" else says("c")
    builder = line(a=lambda state: change(state["value"][0]), b=says("b"), c=last)
    graph = builder.compile(InMemorySaver(), interrupt_before=["c"] if rest == "pause" else [])
    value = graph.invoke({"value": [{"word": "a", "counts": {}, "zero": 0.0}]}, THREAD)["value"]
    assert repr(graph.get_state(THREAD).values["value"]) == repr(value)


def test_an_input_that_a_router_changes_in_place_is_stored_as_given_and_as_changed():
    builder = StateGraph(State).add_node("a", asks)
    builder.add_conditional_edges(START, lambda state: state["value"].append("routed") or "a")
    graph = builder.compile(InMemorySaver())
    graph.invoke({"value": ["given"]}, THREAD)
    log = graph.checkpointer.store.log("last")
    assert dict(log.input)["value"].load() == ["given"]
    assert log.state()["value"].load() == ["given", "routed"]


class Chat(TypedDict):
    n: int
    messages: Annotated[list, operator.add]


@pytest.mark.parametrize(
    "reach",
    [
        lambda state: state["messages"],
        lambda state: state.get("messages"),
        lambda state: {**state}["messages"],
        lambda state: state.copy()["messages"],
        lambda state: copy.copy(state)["messages"],
        lambda state: (state | {})["messages"],
        lambda state: ({} | state)["messages"],
        lambda state: dict(state.items())["messages"],
        lambda state: next(value for value in state.values() if isinstance(value, list)),
    ],
)
@pytest.mark.parametrize("in_router", [False, True])
def test_a_change_in_a_long_list_is_stored_at_its_step_however_it_was_reached(reach, in_router):
    def meddle(state):
        reach(state)[3]["text"] = "changed"

    def node(state):
        in_router or meddle(state)
        return {"messages": [{"text": "new"}]}

    builder = StateGraph(Chat).add_node("a", node).add_node("b", lambda state: 1 / 0)
    builder.add_conditional_edges("a", lambda state: (in_router and meddle(state)) or "b")
    graph = builder.add_edge(START, "a").compile(InMemorySaver())
    with pytest.raises(ZeroDivisionError):
        graph.invoke({"messages": [{"text": str(n)} for n in range(100)]}, THREAD)
    assert graph.get_state(THREAD).values["messages"][3] == {"text": "changed"}


@pytest.mark.parametrize("shape", [line, side_by_side])
def test_what_a_paused_node_changed_in_place_is_not_done_twice(shape):
    def eager(state):
        state["value"].append("once")
        interrupt("?")

    graph = shape(a=eager, b=says("b")).compile(InMemorySaver())
    graph.invoke({"value": []}, THREAD)
    assert graph.invoke(Command(resume=1), THREAD)["value"] == ["once"]


leaves = st.sampled_from([0, 1, 1.0, True, None, "a", Word.A, "b", "x" * 201, "x" * 202, b"a"])
trees = st.recursive(
    leaves | st.builds(lambda n: list(range(n)), st.integers(28, 31)),
    lambda inner: (
        st.lists(inner, max_size=7)
        | st.dictionaries(st.sampled_from(["a", "b", "c", "d", "e", "$", 1]), inner)
        | st.builds(Point, st.just(1.0), st.lists(inner, max_size=3))
        | st.tuples(inner)
    ),
    max_leaves=20,
)


def changed(value, draw):
    """A small change somewhere in a value, made in place where that is possible."""
    if isinstance(value, Point | tuple) and draw(st.booleans()):
        changed(value.tags if isinstance(value, Point) else value[0], draw)
    elif isinstance(value, list) and draw(st.integers(0, 9)):
        start = draw(st.integers(0, len(value)))
        if start < len(value) and draw(st.booleans()):
            value[start] = changed(value[start], draw)
        else:
            value[start : start + draw(st.integers(0, 2))] = draw(st.lists(trees, max_size=2))
    elif isinstance(value, dict) and draw(st.integers(0, 9)):
        key = draw(st.sampled_from([*value, "new"]))
        value[key] = changed(value.get(key), draw)
        if not draw(st.integers(0, 3)):
            del value[key]
    else:
        return draw(trees)
    return value


@settings(max_examples=120, deadline=None, derandomize=True, database=None)
@given(trees, st.data())
def test_patches_rebuild_every_version_of_a_value(value, data):
    store = RunStore.in_memory()
    writer, versions = store.begin(Origin()), []
    for step in range(6):
        value = changed(copy.deepcopy(value), data.draw)
        writer.done(f"a:{step}", 0, [("value", value)], [])
        writer.step("", step, {"value": value}, [f"a:{step}"], [])
        versions.append(repr(value))
    log = store.log("last")
    assert [repr(log.state(step)["value"].restore()) for step in log.steps] == versions
    assert [repr(task.update[0][1].restore()) for task in list(log.tasks.values())[1:]] == versions


def cycle():
    value = []
    value.append(value)
    return value


def family_tree():
    parent = {"children": []}
    parent["children"] += [{"parent": parent} for _ in range(3)]
    return parent


def doubled():
    value = [1]
    for _ in range(60):
        value = [value, value]
    return value


@pytest.mark.parametrize(
    ("make", "name"),
    [
        (lambda: {"a": [threading.Lock()]}, "lock"),
        (Basket, "Basket"),
        (cycle, "contains itself"),
        (family_tree, "contains itself"),
        (doubled, "repeats its parts"),
    ],
)
def test_an_unstorable_value_is_named_and_a_resume_that_needs_it_is_refused(make, name, caplog):
    graph = line(a=lambda state: {"value": make()}, b=asks).compile(InMemorySaver())
    graph.invoke({}, THREAD)
    assert '"value"' in caplog.text and name in caplog.text
    with pytest.raises(ResumeError, match=f'the key "value".*{name}'):
        graph.invoke(Command(resume=1), THREAD)
    assert graph.invoke(Command(resume=1, update={"value": 2}), THREAD)["value"] == 2


def test_a_resume_that_does_not_need_an_unstorable_value_goes_on():
    nodes = {"a": lambda state: {"value": object()}, "b": lambda state: {"value": 1}, "c": asks}
    graph = line(**nodes, d=says("d")).compile(InMemorySaver())
    graph.invoke({}, THREAD)
    assert graph.invoke(Command(resume=1), THREAD)["log"] == ["d"]


def test_a_generic_model_is_restored_before_its_type_argument_is_used_again():
    stored = {"$": "model", "class": f"{__name__}:Box[shop.Order]", "v": {"item": 1}}
    assert live(stored) == Box[int](item=1)


def test_reading_a_store_imports_and_builds_nothing_of_the_users(tmp_path, monkeypatch):
    source = "import dataclasses\n@dataclasses.dataclass\nclass Order:\n    id: int\n"
    (tmp_path / "shop.py").write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    graph = line(a=lambda state: {"value": __import__("shop").Order(7)}).compile(InMemorySaver())
    graph.invoke({}, THREAD)
    del sys.modules["shop"]
    value = graph.checkpointer.store.log("last").state()["value"]
    assert value.load() == Instance("dataclass", "shop:Order", {"id": 7})
    assert value.restore().id == 7
    assert "shop" not in sys.modules


@pytest.mark.parametrize("kind", ["append", "whole list", "text", "subgraph"])
def test_the_store_grows_linearly(kind):
    class Growing(TypedDict):
        n: int
        added: Annotated[list, operator.add]
        whole: list
        text: Annotated[str, operator.add]

    def grow(state):
        item = f"{state['n']:0300}"
        writes = {"whole list": {"whole": [*state["whole"], item]}, "text": {"text": item}}
        return {"n": state["n"] + 1, **writes.get(kind, {"added": [item]})}

    def size(steps):
        builder = StateGraph(Growing).add_edge(START, "a")
        builder.add_node("a", line(Growing, a=grow).compile() if kind == "subgraph" else grow)
        builder.add_conditional_edges("a", lambda state: "a" if state["n"] < steps else END)
        graph = builder.compile(InMemorySaver())
        result = graph.invoke({"n": 0, "whole": []}, THREAD)
        assert graph.get_state(THREAD).values == result
        query = "SELECT sum(length(head) + length(data)), (SELECT count(*) FROM blobs) FROM log"
        stored, blobs = graph.checkpointer.store._backend._db.execute(query).fetchone()
        assert blobs <= 2
        return stored

    assert size(200) < 4.3 * size(50)


def test_a_change_through_another_key_is_stored_in_the_long_list_too():
    def meddle(state):
        state["value"]["text"] = "changed"

    messages = [{"text": str(n)} for n in range(100)]
    graph = line(a=meddle, b=lambda state: 1 / 0).compile(InMemorySaver())
    with pytest.raises(ZeroDivisionError):
        graph.invoke({"log": messages, "value": messages[3]}, THREAD)
    assert graph.get_state(THREAD).values["log"][3] == {"text": "changed"}


def touch(*values):
    values[-1][3]["text"] = "changed"


def touch_through_a_closure(state):
    (lambda: touch(state["messages"]))()


@dataclass
class ChatClass:
    n: int
    messages: Annotated[list, operator.add]

    def touch(self):
        touch(self.messages)


@pytest.mark.parametrize(
    ("schema", "meddle", "place"),
    [
        (Chat, lambda state: state["messages"][-1].update(text="changed"), 99),
        (Chat, lambda state: state["messages"][-2].update(text="changed"), 98),
        (Chat, lambda state: touch(len, state["messages"]), 3),
        (Chat, lambda state: (touch if state["n"] else len)(state["messages"]), 3),
        (Chat, lambda state: len(state["messages"]) and touch(state["messages"]), 3),
        (Chat, lambda state: touch(state["messages" if state["n"] else "n"]), 3),
        (Chat, lambda state: touch(locals()["state"]["messages"]), 3),
        (Chat, touch_through_a_closure, 3),
        (ChatClass, lambda state: state.messages[-1].update(text="changed"), 99),
        (ChatClass, lambda state: touch(state.messages), 3),
        (ChatClass, lambda state: state.touch(), 3),
    ],
)
def test_only_a_use_that_cannot_change_a_long_list_spares_it_the_search(schema, meddle, place):
    graph = line(schema, a=meddle, b=lambda state: 1 / 0).compile(InMemorySaver())
    with pytest.raises(ZeroDivisionError):
        graph.invoke({"n": 1, "messages": [{"text": str(n)} for n in range(100)]}, THREAD)
    assert graph.get_state(THREAD).values["messages"][place] == {"text": "changed"}


def test_taking_a_lists_length_or_last_item_is_not_reading_all_of_it():
    uses = uses_of(lambda state: (len(state["a"]), state["b"][-1], state["c"]), by_attribute=False)
    assert (uses.whole, uses.tails) == ({"c"}, {"b"})
