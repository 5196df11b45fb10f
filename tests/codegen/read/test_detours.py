"""Wiring that reaches the builder by a detour is drawn or reported, and never dropped."""

import runpy

import pytest

from edgewise_codegen.checks import check_graph
from tests.codegen.read.snippets import drawn, read, write

BUILDER = 'g = StateGraph(State).add_node(a).add_node(b).add_node(c).add_edge(START, "a")\n'
REGISTRY = """
class Registry:
    def __init__(self): self.names = []
    def add(self, function):
        self.names.append(function.__name__)
        return function
registry = Registry()
"""
REGISTERED = """
@registry.add
def b(state): return {}
for name in registry.names: g.add_edge("a", name)
"""


@pytest.mark.parametrize(
    "wiring",
    [
        'class Names: NEXT = "c"\nNames.NEXT = "b"\ng.add_edge("a", Names.NEXT)',
        'one = ("b",)\nboth = one\nboth += ("c",)\nfor name in one: g.add_edge("a", name)',
        'table = alias = {}\nalias |= {"a": "b"}\nfor pair in table.items(): g.add_edge(*pair)',
        "class Open:\n def __enter__(self): return g\n def __exit__(self, *_): pass\n"
        'with Open() as opened: opened.add_edge("a", "b")',
        "class Proxy:\n def __getattr__(self, name): return getattr(g, name)\n"
        'Proxy().add_edge("a", "b")',
        'class Far: TO = "b"\nclass Near(Far): pass\nclass Late: TO = "c"\n'
        'class Both(Near, Late): pass\ng.add_edge("a", Both.TO)',
        "class Base:\n def to(self): return 'b'\nclass Mixin:\n def to(self): return super().to()\n"
        'class Both(Mixin, Base): pass\ng.add_edge("a", Both().to())',
    ],
)
def test_the_edge_that_python_adds_is_drawn(tmp_path, wiring):
    graph = read(tmp_path, BUILDER + wiring)
    assert ("a", "b") in runpy.run_path(str(graph.path))["g"].edges
    assert (drawn(graph), graph.unresolved) == ({"START>a", "a>b"}, ())


@pytest.mark.parametrize(
    "wiring",
    [
        'g.edges.add(("a", "b"))',
        'del g.nodes["c"]',
        'functools.reduce(lambda x, y: g.add_edge(x, y), ["a", "b"])',
        'def opened():\n yield g\nfor each in opened(): each.add_edge("a", "b")',
        "try:\n import search\n FOUND = True\nexcept ImportError:\n FOUND = False\n"
        'if not FOUND: g.add_edge("a", "b")',
        REGISTRY + REGISTERED,
        "from other import registry" + REGISTERED,
        'from other import FILLED_ELSEWHERE\nfor name in FILLED_ELSEWHERE: g.add_edge("a", name)',
    ],
)
def test_what_cannot_be_followed_is_reported(tmp_path, wiring):
    write(tmp_path, REGISTRY + "FILLED_ELSEWHERE = []", "other.py")
    graph = read(tmp_path, BUILDER + wiring)
    assert graph.unresolved
    assert check_graph(graph) == []


@pytest.mark.parametrize("bases", ["str, enum.Enum", "enum.StrEnum"])
@pytest.mark.parametrize("name", ['f"{Step.LAST}_step"', "str(Step.LAST)", "Step.LAST.name"])
def test_a_member_of_an_enum_is_printed_as_python_prints_it(tmp_path, bases, name):
    step = f'import enum\nclass Step({bases}): LAST = "last"\n'
    graph = read(tmp_path, f"{step}{BUILDER}g.add_node({name}, a)")
    assert list(graph.code.nodes) == list(runpy.run_path(str(graph.path))["g"].nodes)


@pytest.mark.parametrize("made", ["class Go(Command): pass", "Go = functools.partial(Command)"])
def test_a_command_under_another_name_is_drawn(tmp_path, made):
    graph = read(tmp_path, f'{made}\ndef a(state): return Go(goto="b")\n{BUILDER}')
    assert drawn(graph) == {"START>a", "a!b"}


def test_a_state_with_conditional_keys_may_have_any(tmp_path):
    state = 'class State(TypedDict):\n if a:\n  more: str\ndef a(state): return {"more": ""}\n'
    assert "unknown-key" not in {p.code for p in check_graph(read(tmp_path, state + BUILDER))}


def test_an_unmapped_route_names_a_table_that_is_in_another_file(tmp_path):
    write(tmp_path, 'def r(state): return "x" if state else "y"', "other.py")
    graph = read(
        tmp_path, f'from other import r\n{BUILDER}g.add_conditional_edges("a", r, {{"x": "b"}})'
    )
    (problem,) = [problem for problem in check_graph(graph) if problem.severity == "error"]
    assert problem.message == 'r returns "y", which its table at flow.py:15 lacks.'
