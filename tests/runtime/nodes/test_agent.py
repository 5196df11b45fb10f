import asyncio
import math
import threading
from datetime import date
from functools import partial

import pytest
from langgraph.errors import GraphInterrupt
from pydantic import BaseModel

from edgewise.nodes import AllFailed, ModelError, Tool, first_of, run_agent
from tests.model_server import Reply


class Point(BaseModel):
    x: int


def weekday(day: "date", schema: str = "%A") -> str:
    """Name the day."""
    return day.strftime(schema)


async def double(point: Point) -> Point:
    return Point(x=point.x * 2)


def total(start, /, *numbers: int, scale=1, **rest):
    return (start + sum(numbers)) * scale, rest


class Greeter:
    def __call__(self, name: str, client: "Unimported" = None):  # noqa: F821
        return f"Hello {name}"


class Described:
    name = "weather.now"
    description = "Rain?"

    def __init__(self):
        self.input_schema = {"type": "object", "properties": {"city": {"type": "string"}}}

    def __call__(self, **arguments):
        return arguments


@pytest.mark.parametrize(
    ("tool", "name", "arguments", "told"),
    [
        (weekday, "weekday", {"day": "2026-03-02"}, "Monday"),
        (double, "double", {"point": {"x": 2}}, '{"x": 4}'),
        (total, "total", {"start": 1, "numbers": [2, 3], "more": 1}, '[6, {"more": 1}]'),
        (partial(total, 1, scale=10), "total", {"scale": 0}, "[10, {}]"),
        (lambda text: text.upper(), "lambda", {"text": "a"}, "A"),
        (math.sqrt, "sqrt", {"x": 9}, "3.0"),
        ("a-b".split, "split", {"sep": "-"}, '["a", "b"]'),
        (Greeter(), "Greeter", {"name": "you"}, "Hello you"),
        (Described(), "weather_now", {"city": "北京"}, '{"city": "北京"}'),
        (Tool("ping", "", {"type": "object"}, lambda: "pong"), "ping", "", "pong"),
    ],
)
def test_any_callable_is_a_tool(model, tool, name, arguments, told):
    model.say(Reply(calls=[(name, arguments)]), "Done")
    assert run_agent("Go", [tool]) == "Done"
    result = {"role": "tool", "tool_call_id": "call_0", "content": told}
    assert model.requests[1].body["messages"][-1] == result


def test_the_model_is_shown_each_tools_description_and_parameters(model):
    model.say("Nothing to do")
    run_agent([{"role": "user", "content": "Hi", "id": 1}], [weekday, weekday, Described()])
    first, second, third = (tool["function"] for tool in model.requests[0].body["tools"])
    assert (first["name"], first["description"]) == ("weekday", "Name the day.")
    assert first["parameters"]["required"] == ["day"]
    assert first["parameters"]["properties"]["day"] == {"type": "string", "format": "date"}
    assert second["name"] == "weekday_2"
    assert third["parameters"] == Described().input_schema
    assert model.requests[0].body["messages"] == [{"role": "user", "content": "Hi"}]


def test_failed_calls_are_told_to_the_model_and_traced(model, notes):
    calls = [("weekday", {"day": "soon"}), ("nope", {}), ("weekday", "{oops")]
    model.say(Reply(calls=calls), "Sorry")
    assert run_agent("Go", [weekday]) == "Sorry"
    told = [message["content"] for message in model.requests[1].body["messages"][2:]]
    assert "valid date" in told[0] and 'no tool "nope"' in told[1] and "JSON" in told[2]
    assert ["error" in call for call in notes.of("tool")] == [True] * 3


def test_an_agent_that_never_answers_is_stopped(model):
    model.respond = lambda request: Reply(calls=[("sqrt", {"x": 1})])
    with pytest.raises(ModelError, match="after 3 turns"):
        run_agent("Go", [math.sqrt], max_turns=3)
    assert len(model.requests) == 3


def pause():
    raise GraphInterrupt


def test_a_pause_inside_a_tool_or_a_racer_reaches_the_engine(model):
    model.say(Reply(calls=[("pause", {})]))
    with pytest.raises(GraphInterrupt):
        run_agent("Go", [pause])
    with pytest.raises(GraphInterrupt):
        first_of([pause])


def broken(text):
    raise OSError("down")


def test_first_of_does_not_wait_for_the_losers(notes):
    release, started, cancelled = threading.Event(), threading.Event(), threading.Event()

    async def sleepy(text):
        try:
            started.set()
            await asyncio.sleep(600)
        finally:
            cancelled.set()

    def quick(text):
        started.wait(30)
        return text.upper()

    assert first_of([lambda text: release.wait(), broken, sleepy, quick], "a") == "A"
    assert notes.of("first_of")[0]["winner"] == "quick"
    assert cancelled.wait(30)
    release.set()


def test_first_of_in_turn_calls_no_more_than_it_must():
    called = []
    assert first_of([broken, str.upper, called.append], "a", in_turn=True) == "A"
    assert called == []


def test_first_of_lists_every_failure_when_none_succeeds():
    with pytest.raises(AllFailed, match="broken raised OSError: down; int raised ValueError"):
        first_of([broken, int], "a", in_turn=True)
