"""Copy, paste, duplicate, extract and inline."""

from itertools import pairwise

import pytest

from edgewise import END, START
from edgewise.graph.topology import Edge
from edgewise_codegen import (
    AddNode,
    Connect,
    Document,
    Duplicate,
    EditRefused,
    Extract,
    Inline,
    Paste,
    RemoveNode,
)
from tests.codegen.edits.documents import arrows, executed, opened
from tests.codegen.edits.styles import COMMANDS, METHOD, PLAIN, STYLES
from tests.codegen.edits.test_keys import MODELS

ALL = ("read", "think", "answer")
JUMPING = COMMANDS.replace('interrupt_after=["answer"]', "")


def logs(text):
    graph = executed(text).graph
    return [graph.invoke({"text": question})["log"] for question in ("hi", "why?")]


@pytest.mark.parametrize("style", [name for name in STYLES if name != "method"])
def test_a_copy_runs_on_its_own_and_in_another_file(tmp_path, style):
    document = opened(tmp_path, STYLES[style])
    copied = document.copy(document.graphs[0].id, ALL)
    assert logs(copied) == logs(document.source())
    other = Document.new(tmp_path / "other.py")
    other.apply(Connect("builder", START, END))
    assert other.apply(Paste("builder", copied, Edge(START, END))).added == ALL
    assert logs(other.text) == logs(document.source())
    assert "\t" not in other.text


def test_pasted_code_reads_a_model_by_attribute(tmp_path):
    copied = opened(tmp_path, PLAIN).copy("builder", ALL)
    document = opened(tmp_path, MODELS[1], "model.py")
    document.apply(Paste("builder", copied, Edge(START, "greet")))
    assert logs(document.text) == logs(PLAIN)


def test_cut_and_paste_uses_the_function_that_stayed(tmp_path):
    document = opened(tmp_path, PLAIN)
    copied = document.copy("builder", ["think"])
    document.apply(RemoveNode("builder", "think"))
    document.apply(Paste("builder", copied))
    assert document.text.count("def think") == 1
    assert 'add_node("think", think)' in document.text


def test_duplicates_go_to_each_other(tmp_path):
    document = opened(tmp_path, COMMANDS)
    applied = document.apply(Duplicate("builder", ("read", "think")))
    assert applied.renamed == {"read": "read_2", "think": "think_2"}
    assert {edge for edge in arrows(document) if edge[0] == "read_2"} == {
        ("read_2", None, "think_2"),
        ("read_2", None, "answer"),
    }


def test_a_method_is_shared_by_a_duplicate_and_cannot_be_copied_out(tmp_path):
    document = opened(tmp_path, METHOD)
    document.apply(Duplicate("flow", ("think",)))
    assert 'self.flow.add_node("think_2", self.think)' in document.text
    with pytest.raises(EditRefused, match="needs `self`"):
        document.copy("flow", ["think"])


@pytest.mark.parametrize(("text", "reason"), [("hello there", "line 1"), ("x = 1", "no graph")])
def test_other_text_is_not_pasted(tmp_path, text, reason):
    with pytest.raises(EditRefused, match=reason):
        opened(tmp_path, PLAIN).apply(Paste("builder", text))


@pytest.mark.parametrize("text", [JUMPING, *(t for t in STYLES.values() if t != COMMANDS)])
def test_extract_then_inline_keeps_results_labels_and_routers(tmp_path, text):
    document = opened(tmp_path, text)
    graph, expected = document.graphs[0], logs(document.source())
    document.apply(Extract(graph.id, ("read", "think"), "prepare"))
    assert ("prepare", None, "answer") in arrows(document, graph.id)
    assert logs(document.source()) == expected
    assert document.apply(Inline(graph.id, "prepare")).added == ("prepare__read", "prepare__think")
    assert logs(document.source()) == expected
    (after,) = document.graphs
    assert {e.label for e in after.topology.edges} == {e.label for e in graph.topology.edges}
    assert [r.name for r in after.topology.routers] == [r.name for r in graph.topology.routers]


def test_a_subgraph_from_another_file_is_edited_there_and_inlined_as_a_copy(tmp_path):
    (tmp_path / "inner.py").write_text(JUMPING)
    document = opened(
        tmp_path,
        "from edgewise import START, StateGraph\nfrom inner import State, graph as inner\n\n"
        'builder = StateGraph(State)\nbuilder.add_node("sub", inner)\n'
        'builder.add_edge(START, "sub")\n',
    )
    document.apply(AddNode("builder::sub", "extra"))
    assert list(document.unsaved) == [tmp_path / "inner.py"]
    document.undo()
    document.apply(Inline("builder", "sub"))
    assert list(document.unsaved) == [document.path]
    assert ("sub__read", None, "sub__think") in arrows(document)


@pytest.mark.parametrize(
    ("text", "nodes", "reason"),
    [
        (PLAIN, ("think", "answer"), "one entry"),
        (PLAIN, ("read",), "one exit"),
        (PLAIN.replace("# Wiring", 'builder.add_edge("read", "answer")'), ("think",), "parallel"),
        (PLAIN.replace("compile(", 'compile(interrupt_before=["think"]'), ("think",), "interrupt"),
        (PLAIN.replace("from edgewise", "from langgraph.graph"), ("think",), "reducer again"),
    ],
    ids=["entries", "exits", "sibling", "pause", "langgraph"],
)
def test_an_extract_that_could_change_a_result_is_refused(tmp_path, text, nodes, reason):
    with pytest.raises(EditRefused, match=reason):
        opened(tmp_path, text).apply(Extract("builder", nodes, "part"))


def test_a_subgraph_with_a_parallel_sibling_is_not_inlined(tmp_path):
    document = opened(tmp_path, PLAIN)
    document.apply(Extract("builder", ("think",), "part"))
    document.apply(Connect("builder", "read", "answer"))
    with pytest.raises(EditRefused, match="parallel"):
        document.apply(Inline("builder", "part"))


def test_a_duplicated_subgraph_is_edited_apart_from_the_first(tmp_path):
    document = opened(tmp_path, PLAIN)
    document.apply(Extract("builder", ("think",), "part"))
    document.apply(Duplicate("builder", ("part",)))
    document.apply(AddNode("builder::part_2", "extra"))
    assert [node.name for node in document.graph("builder::part").topology.nodes] == ["think"]


def test_a_long_chain_is_duplicated_with_a_function_for_each_copy(tmp_path):
    names = tuple(f"n{number}" for number in range(120))
    text = "from edgewise import StateGraph\n"
    text += "".join(f"def {name}(state):\n    return {{}}\n" for name in names)
    text += "def n7_2(): ...\ng = StateGraph(dict)\n"
    text += "".join(f'g.add_node("{name}", {name})\n' for name in names)
    text += "".join(f'g.add_edge("{a}", "{b}")\n' for a, b in pairwise(names))
    document = opened(tmp_path, text)
    assert document.apply(Duplicate("g", names)).added == tuple(f"{name}_2" for name in names)
    functions = {node.function for node in document.graphs[0].topology.nodes}
    assert (len(functions - {"n7_2"}), len(arrows(document))) == (240, 238)


def test_a_graphs_length_alone_is_no_reason_to_refuse_an_extract(tmp_path, monkeypatch):
    monkeypatch.setattr("edgewise_codegen.edits.parallel._MOST_CHOICES", 1)
    names = ("__start__", "a", "b", "c")
    text = "from edgewise import StateGraph\ng = StateGraph(dict)\n"
    text += "".join(
        f'g.add_node("{b}", dict)\ng.add_edge("{a}", "{b}")\n' for a, b in pairwise(names)
    )
    assert opened(tmp_path, text).apply(Extract("g", ("b",), "part")).added == ("part",)
