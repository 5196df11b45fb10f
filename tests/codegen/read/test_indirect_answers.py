"""Edges that reach a graph by a detour: through a tool, a decorator, a closure or a variable."""

import pytest

from edgewise_codegen.checks import check_graph
from tests.codegen.read.snippets import drawn, read

NODES = """
g = StateGraph(State)
g.add_node("a", a)
g.add_node("b", b)
g.add_node("c", c)
g.add_edge(START, "a")
"""
ROUTED = NODES + 'g.add_conditional_edges("a", r)\n'
TOOLS = """
from langchain_core.tools import tool
from langgraph.prebuilt import ToolNode, create_react_agent

@tool
def search(query: str, limit: int = 3):
    return "c"

@tool
def escalate(reason: str):
    return Command(goto=%s)
"""
GUARD = """
def guard(inner):
    @functools.wraps(inner)
    def checked(state):
        return %s if state["text"] else inner(state)
    return checked
"""


@pytest.mark.parametrize(
    ("body", "edges"),
    [
        (TOOLS % '"b"' + "a = ToolNode([search, escalate])" + NODES, {"a!b"}),
        (
            TOOLS % '"b", graph=Command.PARENT' + "a = create_react_agent(0, [escalate])" + NODES,
            {"a!b"},
        ),
        (TOOLS % '"tools"' + "a = create_react_agent(0, tools=[escalate])" + NODES, set()),
        (GUARD % 'Command(goto="b")' + "@guard\ndef a(state): return {}" + NODES, {"a!b"}),
        (GUARD % '"b"' + '@guard\ndef r(state): return "c"' + ROUTED, {"a?b", "a?c"}),
        (
            'def r(s):\n out = []\n def add(n): out.append(n)\n add("b")\n return out' + ROUTED,
            {"a?b"},
        ),
        (
            'def r(s):\n try:\n  x = "b"\n  int(s)\n  x = "c"\n except ValueError: pass\n return x'
            + ROUTED,
            {"a?b", "a?c"},
        ),
        (
            'def r(s):\n x = y = "c"\n for _ in s:\n  x = y\n  y = "b"\n return x' + ROUTED,
            {"a?b", "a?c"},
        ),
        ('import random\ndef r(s): return random.choice(["b", "c"])' + ROUTED, {"a?b", "a?c"}),
        (
            'def r(s): return next((n for n in ("b", "c") if s[n]), END)' + ROUTED,
            {"a?b", "a?c", "a?END"},
        ),
        (NODES + 'list(map(lambda n: g.add_edge("a", n), ["b", "c"]))', {"a>b", "a>c"}),
    ],
)
def test_an_indirect_edge_is_drawn(tmp_path, body, edges):
    assert drawn(read(tmp_path, body)) == {"START>a", *edges}


@pytest.mark.parametrize(
    "body",
    [
        TOOLS % "reason" + "a = ToolNode([escalate])",
        'import dataclasses\ndef a(state): return dataclasses.replace(Command(), goto="b")',
    ],
)
def test_a_goto_that_cannot_be_followed_is_reported(tmp_path, body):
    assert [item.node for item in read(tmp_path, body + NODES).unresolved] == ["a"]


@pytest.mark.parametrize(
    "body",
    [
        'def a(s):\n out = {"tmp": 1}\n return {k: v for k, v in out.items() if k in s}' + NODES,
        'def clean(o): o.pop("tmp")\ndef a(s):\n out = {"tmp": 1}\n clean(out)\n return out'
        + NODES,
        'def pop(o): return o.pop("tmp")\ndef a(s):\n out = {"tmp": 1}\n n = pop(out)\n return out'
        + NODES,
        NODES + 'g.add_conditional_edges("a", lambda s: True if s else False, {1: "b", 0: "c"})',
    ],
)
def test_working_code_gets_no_error(tmp_path, body):
    assert [p.message for p in check_graph(read(tmp_path, body)) if p.severity == "error"] == []
