"""Set LAYOUT_SEEDS to try more random graphs."""

import os
import random
from itertools import combinations, pairwise

import pytest

from edgewise.graph.topology import Edge, Node
from edgewise_codegen.layout.diagram import draw
from edgewise_codegen.layout.file import Layout
from edgewise_codegen.layout.geometry import Rect, segments
from edgewise_codegen.layout.placement import free_spot
from tests.codegen.layout.shapes import random_topology, topology

SEEDS = range(int(os.environ.get("LAYOUT_SEEDS", 20)))
CROWDED = 126
"""A graph in which passing under a label is much the shortest way."""


def through_boxes(diagram):
    return [
        (edge, box.part)
        for edge, wire in diagram.wiring.wires.items()
        for stretch in segments(wire.route.points)
        for box in diagram.index.rects
        if stretch.overlaps(box.rect)
    ]


def overlapping(diagram):
    """Pairs of edges that run along one another, or where one covers the other's label."""
    found = []
    for one, other in combinations(diagram.wiring.wires.values(), 2):
        ours, theirs = segments(one.route.points), segments(other.route.points)
        parallel = any(
            (a.width == 0) == (b.width == 0) and a.grown(1).overlaps(b.grown(1))
            for a in ours
            for b in theirs
        )
        a, b = one.route.label, other.route.label
        covered = (a and any(map(a.overlaps, [*theirs, b] if b else theirs))) or (
            b and any(map(b.overlaps, ours))
        )
        if parallel or covered:
            found.append((one.edge, other.edge))
    return found


def labels_on_boxes(diagram):
    labels = [wire.route.label for wire in diagram.wiring.wires.values() if wire.route.label]
    return [box.part for box in diagram.index.rects for label in labels if label.overlaps(box.rect)]


@pytest.mark.parametrize("seed", [*SEEDS, CROWDED])
def test_edges_keep_clear_of_cards_labels_and_each_other(seed):
    diagram = draw(random_topology(seed))
    assert through_boxes(diagram) == []
    assert labels_on_boxes(diagram) == []
    assert overlapping(diagram) == []


@pytest.mark.parametrize("seed", SEEDS)
def test_no_edge_passes_behind_a_card_after_cards_are_moved(seed):
    diagram, chance = draw(random_topology(seed)), random.Random(seed)
    for name in chance.sample(list(diagram.figures), 4):
        others = [box.solid for box in diagram.index.rects if box.owner != name]
        wish = chance.randrange(-400, 400), chance.randrange(0, 900)
        extent = diagram.figures[name].extent()
        diagram.move({name: free_spot(extent, wish, lambda _, others=others: others)})
        diagram.wiring.advance()
        assert through_boxes(diagram) == []


@pytest.mark.parametrize("seed", SEEDS[:5])
def test_an_edge_runs_at_right_angles_from_outline_to_outline(seed):
    for wire in draw(random_topology(seed)).wiring.wires.values():
        points = wire.route.points
        assert all(a[0] == b[0] or a[1] == b[1] for a, b in pairwise(points))
        for box, end in ((wire.source, points[0]), (wire.target, points[-1])):
            assert box.rect.contains(end) and not box.rect.grown(-1).contains(end)


def test_no_edge_passes_behind_a_card_in_a_large_graph():
    assert through_boxes(draw(random_topology(0, size=70))) == []


def test_a_loop_goes_round_the_side():
    diagram = draw(topology("START a", "a b", "b c", "c a again", "c END done"))
    route = diagram.wiring.wires[Edge("c", "a", "route", "again")].route
    assert len(route.points) == 4
    assert abs(route.points[1][0]) > diagram.boxes["b"][0].rect.right


def test_self_loops_and_two_labels_to_one_target_are_apart():
    diagram = draw(topology("START a", "a a", "a b", "b b retry", "b c yes", "b c sure", "c END"))
    assert through_boxes(diagram) == labels_on_boxes(diagram) == overlapping(diagram) == []
    twins = (diagram.wiring.wires[Edge("b", "c", "route", label)] for label in ("yes", "sure"))
    assert [len(wire.route.points) for wire in twins] == [2, 2]


def test_six_long_labels_to_one_target_are_apart():
    labels = (f"a END {name}_and_then_some" for name in ("a", "bb", "ccc", "dddd", "e", "ff"))
    diagram = draw(topology("START a", *labels))
    assert through_boxes(diagram) == labels_on_boxes(diagram) == overlapping(diagram) == []


def test_routers_that_all_lead_to_the_same_nodes_keep_their_edges_apart():
    edges = [f"ask_{a} tool_{b} use_tool_{b}" for a in range(3) for b in range(6)]
    diagram = draw(topology(*(f"START ask_{a}" for a in range(3)), *edges))
    assert through_boxes(diagram) == labels_on_boxes(diagram) == overlapping(diagram) == []


def test_a_long_loop_keeps_to_one_lane_instead_of_weaving_between_cards():
    forks = [f"gate{n} {side}{n}" for n in range(25) for side in "ab"]
    joins = [f"{side}{n} gate{n + 1}" for n in range(25) for side in "ab"]
    diagram = draw(topology("START gate0", *forks, *joins, "gate25 gate0 again"))
    assert len(diagram.wiring.wires[Edge("gate25", "gate0", "route", "again")].route.points) <= 6
    assert through_boxes(diagram) == []


def test_long_edges_head_for_their_lanes_instead_of_searching_all_round():
    diagram = draw(random_topology(1, size=100))
    diagram.wiring.reroute(diagram.wiring.wires.values())
    slices = 1
    while not diagram.wiring.advance(seconds=0):
        slices += 1
    assert slices < 40 * len(diagram.wiring.wires)


def test_the_edges_of_a_hub_share_a_trunk_and_each_label_has_its_own_branch():
    diagram = draw(topology("START hub", *(f"hub n{n} to_{n}" for n in range(100))))
    wires = [wire for wire in diagram.wiring.wires.values() if wire.edge.label]
    assert len({wire.route.points[0] for wire in wires}) == 1
    assert all(wire.route.label.center[0] == wire.target.rect.center[0] for wire in wires)
    assert through_boxes(diagram) == []


def test_edges_that_end_in_view_are_routed_before_those_that_pass_through():
    places = {"a": (0, -300), "b": (0, 300), "c": (300, 0), "d": (300, 2000)}
    wiring = draw(topology("a b", "c d"), Layout(places)).wiring
    wiring.reroute(wiring.wires.values())
    while not wiring.wires[Edge("c", "d")].is_routed:
        wiring.advance(0, Rect(-100, -100, 500, 100))
    assert not wiring.wires[Edge("a", "b")].is_routed


def test_a_card_put_on_an_edge_sends_it_round():
    places = {"__start__": (0, 0), "a": (0, 400), "b": (400, 200), "__end__": (0, 500)}
    diagram = draw(topology("START a", nodes=[Node("b")]), Layout(places))
    wire = diagram.wiring.wires[Edge("__start__", "a")]
    assert len(wire.route.points) == 2
    diagram.move({"b": (0, 200)})
    diagram.wiring.advance()
    assert len(wire.route.points) > 2 and through_boxes(diagram) == []


def test_cards_on_top_of_each_other_still_get_their_edges():
    graph = topology("START a", "a b", "b a back", "b END out")
    diagram = draw(graph, Layout(dict.fromkeys(["__start__", "a", "b", "__end__"], (0, 0))))
    assert all(len(wire.route.points) > 1 for wire in diagram.wiring.wires.values())


def test_routing_in_slices_gives_the_same_paths():
    diagram = draw(random_topology(1))
    whole = [wire.route.points for wire in diagram.wiring.wires.values()]
    diagram.wiring.reroute(diagram.wiring.wires.values())
    slices = 1
    while not diagram.wiring.advance(seconds=0):
        slices += 1
    assert slices > len(whole)
    assert [wire.route.points for wire in diagram.wiring.wires.values()] == whole
