"""Long lists, which the store compares and writes by shorter ways."""

import json
from functools import reduce
from typing import Annotated, TypedDict

import pytest
from pydantic import BaseModel, ConfigDict

from edgewise import InMemorySaver, Remove, SqliteSaver, add_messages, append
from tests.runtime.graphs import THREAD, line, side_by_side


class Message(BaseModel):
    model_config = ConfigDict(validate_assignment=True)
    parts: list[str]


class Open(Message, extra="allow"):
    pass


def test_an_item_that_repeats_is_stored_once_and_restored_in_each_place(tmp_path):
    row = {"cells": list(range(1000))}
    rows = [row] * 500 + [{"cells": [1.0] * 1000}, dict(row)]
    with SqliteSaver(tmp_path / "runs.db") as saver:
        graph = line(a=lambda s: {"value": rows}).compile(saver)
        graph.invoke({}, THREAD)
        restored = graph.get_state(THREAD).values["value"]
        value = saver.store.log("last").state()["value"]
        assert value.preview(14) == '[{"cells":[0,…'
    assert json.dumps(restored) == json.dumps(rows)
    assert restored[0]["cells"] is not restored[1]["cells"]
    assert (tmp_path / "runs.db").stat().st_size < value.size / 10


def test_a_shallow_copy_that_has_changed_is_told_from_its_original():
    row = {"cells": list(range(1000)), "done": False}

    def tick(state):
        state["value"][7]["done"] = True

    graph = line(a=lambda s: {"value": [dict(row) for _ in range(20)]}, b=tick)
    graph = graph.compile(InMemorySaver())
    graph.invoke({}, THREAD)
    assert [r["done"] for r in graph.get_state(THREAD).values["value"]] == [
        place == 7 for place in range(20)
    ]


@pytest.mark.parametrize(
    ("cls", "change"),
    [
        (Message, lambda log: log[3].parts.append("more")),
        (Message, lambda log: setattr(log[3], "parts", ["new"])),
        (Message, lambda log: log.__setitem__(3, Open(parts=["3"]))),
        (Message, lambda log: log.pop(3)),
        (Open, lambda log: setattr(log[3], "mood", "good")),
    ],
)
def test_a_change_in_place_in_a_long_chat_is_stored_with_its_step(cls, change):
    def say(state):
        return {"log": [cls(parts=[str(len(list(state["log"])))])]}

    def edit(state):
        change(state["log"])
        return say(state)

    graph = line(a=say, b=edit, c=say, d=say).compile(InMemorySaver())
    chat = [cls(parts=[str(n)]) for n in range(100)]
    states = graph.stream({"log": chat}, THREAD, stream_mode="values")
    live = [repr(state["log"]) for state in states]
    stored = [repr(state.values["log"]) for state in graph.get_state_history(THREAD)]
    assert stored[-2::-1] == live


@pytest.mark.parametrize("reducer", [append, add_messages])
def test_writes_of_every_form_are_stored_as_the_reducer_applied_them(reducer):
    writes = [
        "text",
        None,
        ("ai", "pair"),
        {"id": 1},
        [{"id": 1, "n": 2}],
        Remove({"id": 1}),
        "end",
    ]

    class State(TypedDict):
        log: Annotated[list, reducer]

    nodes = {f"n{place}": lambda s, w=write: {"log": w} for place, write in enumerate(writes)}
    for builder in (line(State, **nodes), side_by_side(State, **nodes)):
        graph = builder.compile(InMemorySaver())
        result = graph.invoke({"log": ["first"]}, THREAD)
        assert result == graph.get_state(THREAD).values
        assert result["log"] == reduce(reducer, ["first", *writes], [])
