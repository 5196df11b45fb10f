"""What cannot be exported in either direction."""

import ast
import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path

from edgewise_codegen.checks import check_graph
from edgewise_codegen.edits import syntax
from edgewise_codegen.export.rewrite import Refusal, Rewrite
from edgewise_codegen.model import Graph

Files = Mapping[Path, Rewrite]


def refuse_hidden_faults(graph: Graph, files: Files) -> None:
    for problem in check_graph(replace(graph, dialect="edgewise")):
        if problem.code in ("unknown-key", "unknown-node"):
            reason = (
                f"{problem.message} Edgewise stops there and LangGraph may not, so fix it first."
            )
            files[problem.path].refusals.add(Refusal(problem.line, reason))


def refuse_stored_tuples(graph: Graph, files: Files) -> None:
    """A pydantic state turns the list back into a tuple, so it is safe."""
    assert graph.code
    stored = any(
        {"checkpointer", "interrupt_before", "interrupt_after"} & call.arguments.keys()
        for call in graph.code.calls
    ) or any(any(file.calls_of("interrupt")) for file in files.values())
    if not stored or graph.code.state.kind == "pydantic":
        return
    for key in graph.topology.keys:
        site = graph.code.state.keys[key.name].site
        if site and re.search(r"\b[Tt]uple\b", key.type):
            files[site.source.path].refuse(
                site.node,
                f'"{key.name}" holds a tuple, which LangGraph restores as a list and Edgewise as'
                " a tuple. Use a list.",
            )


def refuse_members(graph: Graph, file: Rewrite, reason_for: Callable[[str], str | None]) -> None:
    """Refuses each attribute of the compiled graph for which there is a reason."""
    for node in ast.walk(file.source.tree):
        match node:
            case ast.Attribute(value=ast.Name(id=name), attr=member, ctx=ast.Load()):
                if name in graph.compiled and (reason := reason_for(member)):
                    file.refuse(node, reason)


def refuse_stream_modes(file: Rewrite, known: Callable[[str], bool], engine: str) -> None:
    for call in ast.walk(file.source.tree):
        if isinstance(call, ast.Call) and syntax.last_name(call.func) in ("stream", "astream"):
            given = (ast.walk(k.value) for k in call.keywords if k.arg == "stream_mode")
            for mode in next(given, ()):
                if isinstance(mode, ast.Constant) and not known(str(mode.value)):
                    file.refuse(mode, f'{engine} has no stream_mode "{mode.value!s}".')
