"""What cannot be exported in either direction."""

import ast
import re
from collections.abc import Callable
from dataclasses import replace

from edgewise_codegen.checks import check_graph
from edgewise_codegen.edits import syntax
from edgewise_codegen.export.rewrite import Files, Refusal, Rewrite
from edgewise_codegen.export.uses import RUNNING, uses_of
from edgewise_codegen.model import Graph

_FIX_IT = "Edgewise stops there and LangGraph may not, so fix it first."


def refuse_hidden_faults(graph: Graph, files: Files) -> None:
    assert graph.code
    for problem in check_graph(replace(graph, dialect="edgewise")):
        if problem.code in ("unknown-key", "unknown-node"):
            # That of a prompt node is in its node.yaml.
            file = files.get(problem.path)
            line = problem.line if file else graph.line
            (file or files[graph.path]).refusals.add(Refusal(line, f"{problem.message} {_FIX_IT}"))
    known = graph.code.channels
    if known is None:
        return
    for name, code in graph.code.nodes.items():
        for write in code.writes:
            if write.in_place and code.plain and write.key not in known:
                reason = f'{name} writes "{write.key}", which the state lacks. {_FIX_IT}'
                files[write.site.source.path].refuse(write.site.node, reason)
    for file, member, call in uses_of(graph, files):
        given = call.args[0] if call and call.args and member.attr in RUNNING else None
        for key in given.keys if isinstance(given, ast.Dict) else ():
            if isinstance(key, ast.Constant) and key.value not in known:
                file.refuse(key, f'The input has "{key.value!s}", which the state lacks. {_FIX_IT}')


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


def refuse_stream_modes(file: Rewrite, known: Callable[[str], bool], engine: str) -> None:
    for call in file.all(ast.Call):
        if syntax.last_name(call.func) in RUNNING:
            given = (ast.walk(k.value) for k in call.keywords if k.arg == "stream_mode")
            for mode in next(given, ()):
                if isinstance(mode, ast.Constant) and not known(str(mode.value)):
                    file.refuse(mode, f'{engine} has no stream_mode "{mode.value!s}".')
