from typing import Annotated, TypedDict

import pytest
from langchain_core.messages import RemoveMessage
from langgraph.graph.message import REMOVE_ALL_MESSAGES

from edgewise import InvalidUpdateError, MessagesState, Remove, add_messages, append, merge
from tests.runtime.graphs import line


@pytest.mark.parametrize(
    ("new", "result"),
    [
        ([3, [4]], [1, 2, 1, 3, [4]]),
        ("text", [1, 2, 1, "text"]),
        ({"a": 1}, [1, 2, 1, {"a": 1}]),
        (None, [1, 2, 1]),
        (Remove(1), [2, 1]),
        ([Remove(9), Remove(2), 5], [1, 1, 5]),
    ],
)
def test_append(new, result):
    old = [1, 2, 1]
    assert append(old, new) == result
    assert old == [1, 2, 1]


class Loose(TypedDict):
    items: Annotated[list | None, append]
    facts: Annotated[dict | None, merge]


def test_the_first_write_to_an_optional_key_goes_through_append():
    assert line(Loose).compile().invoke({"items": "one"}) == {"items": ["one"]}


def test_merge_joins_by_top_level_key_and_names_the_key_it_cannot_merge():
    graph = line(Loose, a=lambda state: {"facts": {"b": {"y": 2}}}).compile()
    assert graph.invoke({"facts": {"a": 1, "b": {"x": 1}}})["facts"] == {"a": 1, "b": {"y": 2}}
    with pytest.raises(InvalidUpdateError, match='"facts", but merge takes a dict, not list'):
        graph.invoke({"facts": []})


def test_messages_are_plain_dicts():
    graph = line(MessagesState, reply=lambda state: {"messages": ("ai", "Hello")}).compile()
    assert graph.invoke({"messages": "Hi"})["messages"] == [
        {"role": "user", "content": "Hi"},
        {"role": "assistant", "content": "Hello"},
    ]


def test_a_message_is_replaced_or_removed_by_its_id():
    old = [{"id": "1", "content": "a"}, {"id": "2", "content": "b"}]
    new = [Remove("1"), {"id": "2", "content": "c"}, {"id": "3"}, {"id": "3", "content": "d"}]
    assert add_messages(old, new) == [{"id": "2", "content": "c"}, {"id": "3", "content": "d"}]


def test_langchains_remove_message_takes_out_one_message_or_all():
    old = [{"id": "1"}, {"id": "2"}]
    assert add_messages(old, RemoveMessage(id="1")) == [{"id": "2"}]
    assert add_messages(old, [RemoveMessage(id=REMOVE_ALL_MESSAGES), {"id": "2"}]) == [{"id": "2"}]
