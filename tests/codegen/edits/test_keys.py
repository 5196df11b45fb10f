import pytest

from edgewise_codegen import AddKey, EditRefused, RemoveKey, RenameKey, SetKeyType, SetReducer
from tests.codegen.edits.documents import changed_lines, executed, opened
from tests.codegen.edits.styles import PLAIN

MODEL = """\
{head}

from edgewise import START, StateGraph


{state}
    name: str = "you"


def greet(state: State):
    return dict(name=f"é {{state.name}}" + state.name)


builder = StateGraph(State)
builder.add_node(greet)
builder.add_edge(START, "greet")
graph = builder.compile()
"""
MODELS = [
    MODEL.format(head="from dataclasses import dataclass", state="@dataclass\nclass State:"),
    MODEL.format(head="from pydantic import BaseModel", state="class State(BaseModel):"),
]


def test_append_makes_a_key_a_list(tmp_path):
    lines = changed_lines(opened(tmp_path, PLAIN), SetReducer("builder", "text", "append"))
    assert lines == ["-    text: str", "+    text: Annotated[list[str], append]"]


def test_imports_follow_the_keys(tmp_path):
    document = opened(tmp_path, PLAIN)
    document.apply(SetKeyType("builder", "text", "datetime"))
    document.apply(SetReducer("builder", "log", None))
    assert (
        "from datetime import datetime\nfrom typing import Literal, TypedDict\n\n"
        "from edgewise import END, START, StateGraph\n"
    ) in document.text


@pytest.mark.parametrize(
    ("name", "kind", "reason"),
    [
        ("text", "str", "already"),
        ("from", "str", "cannot name"),
        ("x", "list[", "not a type"),
        ("x", "print(1)", "not a type"),
        ("x", "Missing", 'has no name "Missing"'),
    ],
)
def test_a_bad_key_is_refused(tmp_path, name, kind, reason):
    with pytest.raises(EditRefused, match=reason):
        opened(tmp_path, PLAIN).apply(AddKey("builder", name, kind))


def test_removing_a_key_says_where_it_is_still_used(tmp_path):
    applied = opened(tmp_path, PLAIN).apply(RemoveKey("builder", "text"))
    assert applied.notices == ('"text" is still used at flow.py:18.',)


def test_a_renamed_key_is_renamed_where_it_is_read_and_written(tmp_path):
    document = opened(tmp_path, PLAIN.replace('["read"]', "[f\"é{state['text']}\"]"))
    document.apply(RenameKey("builder", "text", "question"))
    document.apply(RenameKey("builder", "log", "steps"))
    result = executed(document.text).graph.invoke({"question": "?"})
    assert result["steps"] == ["é?", "think", "answer"]


@pytest.mark.parametrize("text", MODELS, ids=["dataclass", "pydantic"])
def test_fields_get_defaults_so_that_old_input_stays_valid(tmp_path, text):
    document = opened(tmp_path, text)
    document.apply(AddKey("builder", "seen", "str", "append"))
    document.apply(AddKey("builder", "when", "datetime"))
    document.apply(RenameKey("builder", "name", "who"))
    result = executed(document.text).graph.invoke({"who": "I"})
    assert (result["who"], result["seen"]) == ("é II", [])


def test_a_langgraph_module_gets_a_state_class_and_no_edgewise_import(tmp_path):
    text = (
        "from langgraph.graph import MessagesState, StateGraph\n\nb = StateGraph(MessagesState)\n"
    )
    document = opened(tmp_path, text)
    document.apply(AddKey("b", "notes", "str", "append"))
    assert "(MessagesState):\n    notes: Annotated[list[str], operator.add]\n" in document.text
    assert "edgewise" not in document.text
