"""What cannot be exported in either direction."""

import ast
import re
from collections.abc import Callable, Iterable
from dataclasses import replace

from edgewise_codegen.checks import check_graph
from edgewise_codegen.edits import syntax
from edgewise_codegen.edits.lookup import code_of
from edgewise_codegen.export.differences import overridden_parameters
from edgewise_codegen.export.rewrite import Files, Refusal, Rewrite
from edgewise_codegen.export.uses import RUNNING, Use
from edgewise_codegen.model import Graph

_ALIASES = ("alias", "validation_alias")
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


def refuse_stray_input(uses: Iterable[Use]) -> None:
    for use in uses:
        known = code_of(use.graph).channels
        for key in use.input.keys if isinstance(use.input, ast.Dict) else ():
            if isinstance(key, ast.Constant) and known is not None and key.value not in known:
                reason = f'The input has "{key.value!s}", which the state lacks. {_FIX_IT}'
                use.file.refuse(key, reason)


def refuse_overridden(graph: Graph, files: Files) -> None:
    for file, parameter in overridden_parameters(graph, files):
        file.refuse(
            parameter,
            f"LangGraph replaces the {parameter.arg} that partial gives, and Edgewise keeps it."
            " Rename this parameter.",
        )


def refuse_aliases(graph: Graph, files: Files) -> None:
    """LangGraph makes a node's model from the keys' names, which pydantic then passes over."""
    state = code_of(graph).state
    if state.kind != "pydantic" or not state.site:
        return
    if re.search("(populate|validate)_by_name", state.site.source.text):
        return
    for name, key in state.keys.items():
        for part in ast.walk(key.site.node) if key.site else ():
            if key.site and isinstance(part, ast.keyword) and part.arg in _ALIASES:
                files[key.site.source.path].refuse(
                    key.site.node,
                    f'"{name}" has an alias, so LangGraph does not give its value to nodes, and'
                    " Edgewise does. Set populate_by_name=True in the model's config.",
                )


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
