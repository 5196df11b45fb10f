"""The logic under the forms, the value trees and the timeline."""

from typing import Any, TypedDict

import pytest

from edgewise import END, START, SqliteSaver, StateGraph
from edgewise.graph.topology import Key, Node, Topology
from edgewise_editor.debugger.clock import Clock
from edgewise_editor.debugger.form import Form
from edgewise_editor.debugger.inputs import StateEdit, sample_input
from edgewise_editor.debugger.notes import said
from edgewise_editor.debugger.schemas import BadValue, input_schema, prompt_of, validate
from edgewise_editor.debugger.value_tree import ValueTree
from edgewise_editor.debugger.values import PAGE, Row, diff_rows, light

KEYS = (
    Key("text", "str | None"),
    Key("mode", 'Literal["a", "b"]'),
    Key("n", "NotRequired[int]"),
    Key("sure", "bool"),
    Key("messages", "list[AnyMessage]"),
)


def stored(tmp_path, values):
    builder = StateGraph(TypedDict("State", dict.fromkeys(values, Any)))
    builder.add_edge(START, END)
    saver = SqliteSaver(tmp_path / "runs.db")
    builder.compile(checkpointer=saver).invoke(values, {"configurable": {"thread_id": "t"}})
    return saver.store.log("last").state()


@pytest.mark.parametrize(
    ("value", "as_json"),
    [
        ({"text": "007", "mode": "b", "n": 7, "sure": False}, False),
        ({"text": "你好\u00a0<b>\n two"}, False),
        ({"messages": [{"role": "user", "content": "hi"}]}, False),
        ({"messages": [{"role": "system", "content": "hi"}]}, True),
        ({"text": ""}, True),
        ({"text": "a\r\nb"}, True),
        ({"text": "a\u2028b"}, True),
        ({"sure": 1}, True),
        ({"unknown": 1}, True),
    ],
)
def test_a_form_gives_back_exactly_what_it_was_given(qtbot, value, as_json):
    form = Form(input_schema(Topology(keys=KEYS))[0], "Input")
    qtbot.addWidget(form)
    form.set_value(value)
    assert (repr(form.value()), form.as_json.isChecked()) == (repr(value), as_json)
    form.as_json.click()
    assert repr(form.value()) == repr(value)


def test_keys_that_nodes_write_are_folded_away():
    topology = Topology((Node("a", writes=("n", "messages")),), keys=KEYS)
    assert input_schema(topology)[1] == {"n"}


def test_a_question_offers_what_its_value_or_its_schema_lists():
    assert prompt_of({"prompt": "Which?", "options": [1, 2], "why": "x"}).details == {"why": "x"}
    assert prompt_of("Sure?", {"type": "boolean"}).choices == (True, False)
    assert prompt_of([1]).details == {"value": [1]}


@pytest.mark.parametrize("schema", [{"type": "nonsense"}, {"$ref": "other.json"}])
def test_a_broken_schema_is_named(schema):
    with pytest.raises(BadValue, match="The schema is not valid"):
        validate(1, schema)


@pytest.mark.parametrize(
    "properties", [{"a": {"anyOf": 3}}, {"a": True}, {"a": {"$ref": "#/$defs/b"}}]
)
def test_a_broken_schema_still_gives_a_form(qtbot, properties):
    form = Form({"properties": properties, "$defs": []}, "Answer")
    qtbot.addWidget(form)
    assert list(form.fields) == ["a"]


def test_the_sample_input_may_be_saved_on_windows(tmp_path):
    (tmp_path / "input.json").write_bytes('\ufeff{\r\n"a": "你"}\r\n'.encode())
    assert sample_input(tmp_path) == {"a": "你"}


def test_an_edit_sends_only_what_changed_and_never_a_secrets_name(tmp_path, monkeypatch):
    monkeypatch.setenv("SERVICE_TOKEN", "0123456789abcdef")
    state = stored(tmp_path, {"pair": (1, 2), "auth": "Bearer 0123456789abcdef", "a": "x", "n": 1})
    edit = StateEdit(state, {"properties": {}})
    assert edit.values == {"pair": [1, 2], "a": "x", "n": 1}
    assert edit.changes(edit.values) == {}
    assert edit.changes({"pair": [1, 2], "n": True}) == {"a": "", "n": True}


def test_a_diff_marks_what_came_went_and_changed():
    old = {"same": 1, "n": 1, "log": ["a"], "gone": 0, "deep": {"a": 1, "b": 2}}
    rows = diff_rows(old, {"same": 1, "n": True, "log": ["a", "b"], "deep": {"a": 1, "b": 3}})
    marked = [row.mark + row.name for row in rows]
    assert marked == ["same", "~n", "log", "+log[1]", "~deep", "-gone"]
    assert [row.mark + row.name for row in rows[4].children()] == ["a", "~b"]


def test_a_long_name_leaves_room_for_the_values(qtbot):
    qtbot.addWidget(tree := ValueTree("State"))
    tree.show_rows([Row("messages[1].tool_calls[0].args.number", "seven")])
    tree.resize(320, 100)
    with qtbot.waitExposed(tree):
        tree.show()
    assert tree.columnWidth(1) > tree.columnWidth(0) > 100


def test_a_large_value_stays_folded_and_every_part_can_be_reached(tmp_path):
    text = "".join(f"{n:08}" for n in range(100_000))
    row = Row("text", light(stored(tmp_path, {"text": text})["text"]))
    assert row.text.startswith('(0.8 MB) "00000000')
    while row.opens:
        children = row.children()
        assert len(children) <= PAGE
        row = children[-1]
    assert row.text.endswith('00099999"')


def test_an_hour_of_waiting_takes_little_of_the_timeline():
    clock = Clock([(0, 1), (0.5, 1), (3601, 3602)])
    assert clock.seconds == 2
    assert 0 < clock.place(3601) - clock.place(1) < 0.05


def test_a_tool_call_reads_as_a_call():
    message = {"type": "ai", "content": "", "tool_calls": [{"name": "add", "args": {"a": 1}}]}
    assert said(message) == ("Assistant", '→ add({"a": 1})')
