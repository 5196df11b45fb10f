"""A `match_router` picks among the prompts that its edges lead to."""

import runpy

import pytest

from edgewise import END, START
from edgewise.graph.topology import Edge
from edgewise_codegen import (
    AddLabel,
    AddRouter,
    EdgeToRouter,
    EditRefused,
    RemoveLabel,
    RemoveNode,
    RenameNode,
)
from edgewise_codegen.checks import check_paths
from tests.codegen.edits.documents import opened

MODULE = """\
from typing import TypedDict

from edgewise import END, START, StateGraph
from edgewise.nodes import prompt_node


class State(TypedDict, total=False):
    text: str
    reply: str


builder = StateGraph(State)
builder.add_node("job", prompt_node("job"))
builder.add_node("bill", prompt_node("bill"))
builder.add_node("plain", lambda state: {})
builder.add_edge(START, END)
graph = builder.compile()
"""
NODE = "name: {0}\noutput: reply\nmatch:\n  keywords: [{0}]\nprompt: Say {{{{ text }}}}\n"


@pytest.fixture
def document(tmp_path):
    for name in ("job", "bill"):
        (tmp_path / "nodes" / name).mkdir(parents=True)
        (tmp_path / "nodes" / name / "node.yaml").write_text(NODE.format(name))
    document = opened(tmp_path, MODULE)
    document.apply(EdgeToRouter("builder", Edge(START, END), match="text"))
    for name in ("job", "bill"):
        assert document.apply(AddLabel("builder", START, "match_router", name, name)).notices == ()
    return document


def picked(document, text):
    """Where the saved module first goes with this text."""
    document.save()
    assert [p for p in check_paths([document.path.parent]) if p.severity == "error"] == []
    graph = runpy.run_path(str(document.path))["graph"]
    return next(graph.stream({"text": text}, stream_mode="edges")).target


def test_a_prompt_that_is_wired_to_it_becomes_a_candidate(document):
    assert [picked(document, text) for text in ("a job", "a bill", "a cat")] == ["job", "bill", END]


@pytest.mark.parametrize(
    "edit", [RemoveNode("builder", "job"), RemoveLabel("builder", START, "match_router", "job")]
)
def test_a_prompt_that_loses_its_edge_is_no_longer_picked(document, edit):
    assert document.apply(edit).notices == ()
    assert [picked(document, text) for text in ("a job", "a bill")] == [END, "bill"]


def test_a_label_that_it_can_never_answer_gives_a_notice(document):
    (notice,) = document.apply(AddLabel("builder", START, "match_router", "x", "plain")).notices
    assert notice.startswith('match_router never answers "x".')
    assert '["job", "bill"]' in document.text


def test_losing_the_fallback_gives_a_notice(document):
    (notice,) = document.apply(RemoveLabel("builder", START, "match_router", "other")).notices
    assert 'still answers "other"' in notice


def test_a_renamed_node_takes_its_prompt_and_its_label_along(document):
    assert document.apply(RenameNode("builder", "job", "posting")).notices == ()
    assert '"job"' not in document.text
    assert picked(document, "a job") == "posting"


def test_a_prompt_that_callers_choose_by_name_keeps_that_name(document):
    document.replace_text(document.text.replace("fallback=", 'choice="reply", fallback='))
    (notice,) = document.apply(RenameNode("builder", "job", "posting")).notices
    assert notice.startswith("Its prompt stays")
    assert picked(document, "a job") == "posting"


def test_a_node_has_one_at_most_and_an_empty_one_holds_no_prompt_back(document):
    document.apply(AddRouter("builder", "plain", match="text"))
    with pytest.raises(EditRefused, match="already has a match_router"):
        document.apply(AddRouter("builder", "plain", match="text"))
    assert document.apply(RenameNode("builder", "job", "posting")).notices == ()
