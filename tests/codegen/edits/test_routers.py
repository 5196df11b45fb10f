import pytest

from edgewise import END
from edgewise.graph.topology import Edge, Join
from edgewise_codegen import (
    AddJoin,
    AddLabel,
    Disconnect,
    EdgeToRouter,
    EditRefused,
    InsertNode,
    Reconnect,
    RemoveLabel,
    RenameLabel,
    RenameRouter,
    RouterToEdge,
    SplitJoin,
)
from tests.codegen.edits.documents import arrows, changed_lines, executed, opened
from tests.codegen.edits.styles import CHAIN, COMMANDS, FUNCTION, METHOD, PLAIN, STYLES


def test_a_label_gets_its_own_line_in_a_table_that_has_one_each(tmp_path):
    edit = AddLabel("flow", "read", "choose", "spam", END)
    assert changed_lines(opened(tmp_path, METHOD), edit) == [
        '-                "hard": "think"  # the rest',
        '+                "hard": "think",  # the rest',
        '+                "spam": END',
    ]


def test_a_line_is_broken_at_the_projects_limit(tmp_path):
    edit = AddLabel("builder", "read", "pick", "spam", END)
    assert "+    pick," in changed_lines(opened(tmp_path, PLAIN), edit)
    (tmp_path / "ruff.toml").write_text("line-length = 120")
    assert len(changed_lines(opened(tmp_path, PLAIN), edit)) == 4


@pytest.mark.parametrize("style", [name for name in STYLES if name != "commands"])
def test_a_renamed_label_still_leads_to_its_node(tmp_path, style):
    document = opened(tmp_path, STYLES[style])
    graph = document.graphs[0]
    (router,) = graph.topology.routers
    label = next(edge.label for edge in router.edges if edge.target == "think")
    document.apply(RenameLabel(graph.id, "read", router.name, label, "slow"))
    document.apply(RenameRouter(graph.id, "read", router.name, "sort_out"))
    assert ("read", "slow", "think") in arrows(document)
    assert len(executed(document.source()).graph.invoke({"text": "?"})["log"]) == 3


def test_a_router_without_a_table_gets_one_when_a_label_is_not_a_name(tmp_path):
    edit = Reconnect("flow", Edge("read", "think", "route", "think"), target="answer")
    document = opened(tmp_path, FUNCTION)
    document.apply(edit)
    assert 'pick, {"answer": "answer", "think": "answer"})  # by its' in document.text


def test_a_list_stays_a_list_while_it_can(tmp_path):
    document = opened(tmp_path, CHAIN)
    document.apply(AddLabel("graph", "read", "pick", "read", "read"))
    assert '["answer", "think", "read"])' in document.text
    assert 'Literal["answer", "think", "read"]' in document.text
    document.apply(RemoveLabel("graph", "read", "pick", "read"))
    assert document.text == CHAIN


def test_an_edge_becomes_a_router_and_the_same_edge_again(tmp_path):
    document = opened(tmp_path, PLAIN)
    document.apply(EdgeToRouter("builder", Edge("think", "answer"), "check", "fine"))
    assert ("think", "fine", "answer") in arrows(document)
    document.apply(RouterToEdge("builder", "think", "check"))
    assert document.text == PLAIN


@pytest.mark.parametrize("name", ["class", "two words", "think", "list"])
def test_a_router_needs_a_free_python_name(tmp_path, name):
    with pytest.raises(EditRefused, match=r"cannot name a router|already in use"):
        opened(tmp_path, PLAIN).apply(RenameRouter("builder", "read", "pick", name))


def test_a_router_that_another_file_imports_is_not_renamed(tmp_path):
    (tmp_path / "other.py").write_text("from flow import (\n    pick,\n)\n")
    with pytest.raises(EditRefused, match=r"other\.py also uses pick"):
        opened(tmp_path, PLAIN).apply(RenameRouter("builder", "read", "pick", "choose"))


def test_two_labels_to_one_node_must_be_told_apart(tmp_path):
    document = opened(tmp_path, PLAIN.replace('"hard": "think"', '"hard": "answer"'))
    with pytest.raises(EditRefused, match="2 edges"):
        document.apply(Disconnect("builder", "read", "answer"))
    document.apply(Disconnect("builder", "read", "answer", label="easy"))
    assert '{"hard": "answer"}' in document.text


def test_a_node_goes_into_a_goto(tmp_path):
    document = opened(tmp_path, COMMANDS)
    applied = document.apply(InsertNode("builder", Edge("read", "think", "goto"), "wait"))
    assert applied.added == ("wait",)
    assert {("read", None, "wait"), ("wait", None, "think")} <= arrows(document)
    assert 'Command(update={"log": ["think"]}, goto="wait")' in document.text


def test_a_join_replaces_direct_edges_and_gives_them_back(tmp_path):
    document, sources = opened(tmp_path, PLAIN), ("read", "think")
    document.apply(AddJoin("builder", sources, "answer"))
    assert document.graphs[0].topology.joins == (Join(sources, "answer"),)
    assert Edge("think", "answer") not in document.graphs[0].topology.edges
    document.apply(SplitJoin("builder", sources, "answer"))
    assert {Edge(name, "answer") for name in sources} <= set(document.graphs[0].topology.edges)


def test_a_table_of_truth_values_gets_a_truth_value(tmp_path):
    text = PLAIN.replace('pick, {"easy": "answer", "hard": "think"}', 'bool, {True: ("think")}')
    document = opened(tmp_path, text)
    (router,) = document.graphs[0].topology.routers
    document.apply(AddLabel("builder", "read", router.name, "False", "answer"))
    assert '{True: ("think"), False: "answer"}' in document.text
