"""Set LAYOUT_SEEDS to try more random graphs."""

import os
import random
from itertools import combinations, pairwise

import pytest

from edgewise.graph.topology import Edge, Node
from edgewise_codegen.layout.diagram import draw
from edgewise_codegen.layout.file import Layout
from edgewise_codegen.layout.geometry import segments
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
