from dataclasses import replace
from itertools import combinations
from xml.etree import ElementTree

import pytest

from edgewise.graph.topology import END, START, Edge, Node, Topology
from edgewise_codegen.layout.automatic import Plan
from edgewise_codegen.layout.diagram import draw, measure
from edgewise_codegen.layout.file import Layout, Note
from edgewise_codegen.layout.placement import give_way, place_missing
from edgewise_codegen.layout.svg import render_svg
from tests.codegen.layout.shapes import assembled, random_topology, topology


def covering(rects):
    return [(a, b) for a, b in combinations(rects, 2) if a.overlaps(b)]


def texts(svg):
    return [text.text for text in ElementTree.fromstring(svg).findall(".//{*}text")]


@pytest.mark.parametrize("size", [9, 60, 300])
def test_flow_runs_from_start_down_to_end_and_no_cards_overlap(size):
    graph = random_topology(size, size)
    figures = measure(graph, frozenset())
    positions = Plan(figures, graph.edges).at_once()
    assert not covering([figures[name].extent(at) for name, at in positions.items()])
    assert all(positions[START][1] < positions[n.name][1] < positions[END][1] for n in graph.nodes)


def test_a_chain_longer_than_the_recursion_limit_is_one_straight_column():
    graph = topology("START n0", *(f"n{n} n{n + 1}" for n in range(1500)), "n1500 END")
    positions = Plan(measure(graph, frozenset()), graph.edges).at_once()
    assert {x for x, _ in positions.values()} == {0}


def test_workers_that_share_a_reviewer_are_in_one_row_above_it():
    there = [f"{a} {b}" for w in "xyz" for a, b in (("boss", w), (w, "review"))]
    graph = topology("START boss", *there, *(f"review {w} redo_{w}" for w in "xyz"))
    rows = {name: y for name, (_, y) in draw(graph).positions.items()}
    assert rows["x"] == rows["y"] == rows["z"] < rows["review"]


def test_an_empty_graph_has_start_and_end():
    assert list(draw(Topology()).boxes) == [START, END]


def test_new_nodes_land_in_free_space_and_move_nothing():
    before = draw(topology("START a", "a b", "b END")).positions
    note = Note("n", 140, before["b"][1] - 40)
    after = draw(topology("START a", "a b", "b END", "a c", "a d"), Layout(before, (note,)))
    assert {name: after.positions[name] for name in before} == before
    assert not covering([note.rect, *after.index.rects.values()])


def test_many_new_nodes_after_one_source_fill_rows_below_it():
    before = draw(topology("START a")).positions
    graph = topology("START a", *(f"a n{n}" for n in range(50)))
    figures = measure(graph, frozenset())
    after = place_missing(figures, graph.edges, before)
    assert not covering([figures[name].extent(at) for name, at in after.items()])
    assert max(abs(x) for x, _ in after.values()) < 2000


def test_no_cards_overlap_after_all_have_grown_at_once():
    graph = topology(*(f"START n{n}" for n in range(12)))
    figures = measure(graph, frozenset())
    wide = {name: figure._replace(width=400) for name, figure in figures.items()}
    after = give_way(figures, wide, Plan(figures, graph.edges).at_once())
    assert not covering([wide[name].extent(at) for name, at in after.items()])


def test_an_edge_to_an_unknown_node_is_drawn_to_a_missing_card():
    graph = replace(topology("START a"), edges=(Edge(START, "a"), Edge("a", "typo")))
    assert draw(graph).boxes["typo"][0].shape == "missing"


def test_an_expanded_subgraph_is_drawn_inside_its_frame():
    inner = topology("START x", "x y go", "y x", "x END stop")
    graph = topology("START sub", "sub END", nodes=[Node("sub", subgraph=inner)])
    (outer, _), (inside, origin) = draw(graph, expand=True).nested()
    frame, content = outer.boxes["sub"][0].rect, inside.bounds.moved(*origin)
    assert frame.holds(content)
    assert "sub::x" in inside.boxes
    assert "x" in texts(render_svg(graph, expand=True)) and "x" not in texts(render_svg(graph))


def test_odd_names_stay_text_in_svg():
    name = '<b>&"审核\x00'
    graph = assembled([Edge(START, name), Edge(name, END, "route", "</text>")])
    found = texts(render_svg(graph, Layout(notes=(Note("n", 300, 0, text="a < b\n\nc"),))))
    assert {'<b>&"审核 ', "</text>", "a < b"} <= set(found)
