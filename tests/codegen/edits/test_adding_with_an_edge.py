import pytest

from edgewise import END, START
from edgewise.graph.topology import Edge, Router
from edgewise_codegen import AddLabel, AddNode, Batch, Connect, Document, Paste
from tests.codegen.edits.documents import arrows, opened

HEAD = "from edgewise import END, START, StateGraph\n\n\ndef a(state):\n    return {}\n\n\n"
GRAPHS = {
    "empty": ("g = StateGraph(dict)\n", START),
    "no edges": ('g = StateGraph(dict)\ng.add_node("a", a)\n', "a"),
    "wired": ('g = StateGraph(dict)\ng.add_node(a)\ng.add_edge(START, "a")\n', "a"),
    "node last": ('g = StateGraph(dict)\ng.add_edge(START, "a")\ng.add_node(a)\n', "a"),
    "chained": ('g = StateGraph(dict).add_node(a).add_edge(START, "a").compile()\n', "a"),
}


@pytest.mark.parametrize(("text", "source"), GRAPHS.values(), ids=GRAPHS)
def test_a_node_added_with_its_edge_gives_the_text_of_the_two_edits(tmp_path, text, source):
    path = tmp_path / "flow.py"
    path.write_text(HEAD + text)
    together, apart = Document.open(path), Document.open(path)
    graph = together.graphs[0].id
    edits = AddNode(graph, "new"), Connect(graph, source, "new")
    assert together.apply(Batch(edits)).added == ("new",)
    for edit in edits:
        apart.apply(edit)
    assert together.source() == apart.source()


ROUTED = 'g = StateGraph(dict)\ng.add_node(a)\ng.add_conditional_edges("a", a, {"b": END})\n'
PART = HEAD + 'g = StateGraph(dict)\ng.add_node("b", a)\ng.add_node("c", a)\ng.add_edge("b", "c")\n'


def test_a_node_added_with_its_label_gives_the_text_of_the_two_edits(tmp_path):
    together, apart = (opened(tmp_path, HEAD + ROUTED) for _ in range(2))
    edits = AddNode("g", "new"), AddLabel("g", "a", "a", "on", "new")
    together.apply(Batch(edits))
    for edit in edits:
        apart.apply(edit)
    assert together.source() == apart.source()


@pytest.mark.parametrize(
    ("place", "edge"),
    [
        ("a", ("a", None, "b")),
        (START, (START, None, "b")),
        (END, ("c", None, END)),
        (Router("a", "a", (Edge("a", END, "route", "b"),)), ("a", "b_2", "b")),
    ],
)
def test_a_part_pasted_at_a_node_or_router_is_wired_to_it(tmp_path, place, edge):
    document = opened(tmp_path, HEAD + ROUTED)
    document.apply(Paste("g", PART, place))
    assert arrows(document) == {("a", "b", END), ("b", None, "c"), edge}
