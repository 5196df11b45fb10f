"""Small modules to export, and a way to run them."""

import asyncio
import runpy
import textwrap

from langgraph.checkpoint.memory import InMemorySaver as TheirSaver
from langgraph.types import Command as TheirCommand

import edgewise

HEAD = """\
import operator
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal, TypedDict

{imports}

"""
IMPORTS = {
    "edgewise": "from edgewise import END, START, Command, Overwrite, Send, StateGraph, interrupt\n"
    "from edgewise import MessagesState, Remove, append, merge",
    "langgraph": "from langgraph.graph import END, START, MessagesState, StateGraph\n"
    "from langgraph.types import Command, Overwrite, Send, interrupt",
}
ONE_NODE = """
builder = StateGraph(State)
builder.add_node("a", a)
builder.add_edge(START, "a")
graph = builder.compile()
"""


def write(path, body, dialect="edgewise"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(HEAD.format(imports=IMPORTS[dialect]) + textwrap.dedent(body), "utf-8")
    return path


def one_node(state, returns):
    return f"{textwrap.dedent(state)}\n\ndef a(state):\n    return {returns}\n\n{ONE_NODE}"


def result(path, input=None, answers=()):
    """The final state, on the engine that the module imports."""
    names = runpy.run_path(str(path))
    ours = isinstance(names["graph"], edgewise.CompiledGraph)
    graph, config = names["graph"], {"configurable": {"thread_id": "t"}}
    if answers:
        graph = names["builder"].compile(edgewise.InMemorySaver() if ours else TheirSaver())
    input = names.get("INPUT", {}) if input is None else input
    resume = edgewise.Command if ours else TheirCommand
    for given in (input, *(resume(resume=answer) for answer in answers)):
        if "async def" in path.read_text("utf-8-sig").replace("async def ar", ""):
            state = asyncio.run(graph.ainvoke(given, config))
        else:
            state = graph.invoke(given, config)
    return state
