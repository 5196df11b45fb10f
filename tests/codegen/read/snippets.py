"""Small modules written inline, and a short notation for their edges."""

from textwrap import dedent

from edgewise_codegen.read import find_graph, read_module

PRELUDE = """\
import functools, operator
from typing import Annotated, Literal, TypedDict
from langgraph.graph import END, START, StateGraph
from langgraph.types import Command, Send, interrupt

class State(TypedDict, total=False):
    text: str
    log: Annotated[list, operator.add]

def a(state): return {}
def b(state): return {}
def c(state): return {}
"""
_ARROWS = {"direct": ">", "route": "?", "join": "&", "goto": "!", "send": "*"}


def write(folder, body, name="flow.py", prelude=PRELUDE):
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(prelude + dedent(body), encoding="utf-8")
    return path


def read(folder, body, name=None):
    return find_graph(read_module(write(folder, body)), name)


def notation(edges):
    """`a>b` is direct, `a?label:b` a route, `a&b` a join, `a!b` a goto and `a*b` a Send."""
    return {
        f"{e.source}{_ARROWS[e.kind]}{f'{e.label}:' if e.label not in (None, e.target) else ''}"
        f"{e.target}".replace("__start__", "START").replace("__end__", "END")
        for e in edges
    }


def drawn(graph):
    return notation(graph.topology.edges)


def line_of(path, fragment):
    lines = path.read_text(encoding="utf-8").split("\n")
    return next(number for number, line in enumerate(lines, 1) if fragment in line)
