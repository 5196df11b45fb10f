import pytest

from edgewise import START
from edgewise_codegen import AddNode, Batch, Connect, Document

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
