"""What only a run can tell is reported and locked, and filled in once there has been a run."""

import pytest

from edgewise.graph.topology import END, START, Edge, Node, Router, Topology
from edgewise_codegen.read import fill_in
from tests.codegen.read.snippets import drawn, line_of, notation, read

START_OF_FACTORY = """
import plugins
LATER = []
def register(name): LATER.append(name)
def build(option, first="b"):
    g = StateGraph(State).add_node(a).add_edge(START, "a")
"""


@pytest.mark.parametrize(
    ("wiring", "possible", "reason"),
    [
        ('if option: g.add_edge("a", END)', "a>END", "`option`"),
        ('g.add_edge("a", END if option else "a")', "a>END a>a", "target"),
        ('g.add_edge("a", first)', "a>b", "`first`"),
        ('g.add_edge("a", option)', "", "`option`"),
        ("g.add_node(option.name, a)", "", "`option.name`"),
        ('for name in option: g.add_edge("a", END)', "a>END", "loop over `option`"),
        ('for name in LATER: g.add_edge("a", name)', "", "`name`"),
        ('g.add_conditional_edges("a", option)', "", "Where this router leads"),
        ('g.add_conditional_edges("a", c, option)', "", "table"),
        ('g.add_node("d", lambda s: Command(goto=s["text"]))', "", 'Where "d" goes'),
        ('g.add_edge("a", ["a", END][option])', "", "target"),
        ("plugins.extend(g)", "", "handed to `plugins.extend`"),
        ("g.add_sequence(option)", "", "sequence"),
    ],
)
def test_run_time_wiring_is_reported_at_its_line(tmp_path, wiring, possible, reason):
    graph = read(tmp_path, f"{START_OF_FACTORY}    {wiring}\n    return g.compile()")

    assert drawn(graph) == {"START>a", *possible.split()}
    assert notation(part for part in graph.locked if type(part) is Edge) == set(possible.split())
    assert {u.place.line for u in graph.unresolved} == {line_of(graph.path, wiring)}
    assert any(reason in unresolved.reason for unresolved in graph.unresolved)


def test_wiring_after_an_early_return_is_uncertain_but_after_a_raise_is_not(tmp_path):
    rest = """
    if not option.valid:
        raise ValueError
    g.add_edge("a", "b")
    if option.short:
        return g.compile()
    g.add_edge("b", END)
    """
    assert notation(read(tmp_path, START_OF_FACTORY + rest).uncertain) == {"b>END"}


def test_a_literal_loop_is_locked_yet_certain(tmp_path):
    graph = read(tmp_path, "g = StateGraph(State)\nfor step in (a, b):\n    g.add_node(step)")

    assert set(graph.locked) == {"a", "b"}
    assert not graph.uncertain and not graph.unresolved


def test_a_run_adds_what_was_unknown_and_drops_what_did_not_happen(tmp_path):
    rest = """
    g.add_node(option.name, b)
    g.add_conditional_edges("a", c, {"stop": END, "go": option.name})
    if option.audit:
        g.add_node(c).add_edge("a", "c")
    """
    graph = read(tmp_path, START_OF_FACTORY + rest)
    routes = (Edge("a", END, "route", "stop"), Edge("a", "x", "route", "go"))
    ran = Topology((Node("a"), Node("x")), (Edge(START, "a"), *routes), (Router("a", "c", routes),))

    filled = fill_in(graph, ran)

    assert [node.name for node in filled.topology.nodes] == ["a", "x"]
    assert drawn(filled) == {"START>a", "a?stop:END", "a?go:x"}
    assert filled.topology.routers == ran.routers
    assert ran.routers[0] in filled.wiring
    assert {"x", routes[1]} <= set(filled.locked)
    assert "a" not in filled.locked


def test_an_old_run_does_not_change_a_graph_that_is_fully_known(tmp_path):
    graph = read(tmp_path, "g = StateGraph(State).add_node(a)")
    assert fill_in(graph, Topology((Node("removed"),))) == graph


def test_a_router_that_the_run_knows_by_another_name_stays_one_router(tmp_path):
    graph = read(tmp_path, START_OF_FACTORY + '    g.add_conditional_edges("a", option)')
    route = Edge("a", END, "route", END)
    ran = Topology((Node("a"),), (route,), (Router("a", "by_intent", (route,)),))

    assert fill_in(graph, ran).topology.routers == (Router("a", "option", (route,)),)


@pytest.mark.parametrize(
    ("code", "reason"),
    [
        ("exec(open('more.py').read())", "handed to `exec`"),
        ('g.compile()\ng.add_edge("a", "b")', "after compile()"),
        ('import random\nn = ["a", "b"]\nrandom.shuffle(n)\ng.add_edge(n[0], "b")', "`n[0]`"),
    ],
)
def test_wiring_that_is_not_what_it_seems_is_reported(tmp_path, code, reason):
    graph = read(tmp_path, f"g = StateGraph(State).add_node(a).add_node(b)\n{code}\n")
    (unresolved,) = graph.unresolved
    assert reason in unresolved.reason
    assert set(graph.topology.edges) <= graph.uncertain


def test_what_a_type_checker_alone_sees_gives_way_to_what_runs(tmp_path):
    body = """
        from typing import TYPE_CHECKING
        if TYPE_CHECKING:
            FIRST = "b"
        else:
            FIRST = "a"
        g = StateGraph(State).add_node(a).add_edge(START, FIRST)
    """
    assert drawn(read(tmp_path, body)) == {"START>a"}
