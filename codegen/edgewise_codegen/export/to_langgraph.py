"""Rewrites a project's files so that LangGraph gives the result that Edgewise gives."""

import ast
from collections import Counter
from collections.abc import Iterator, Sequence

from edgewise_codegen.edits import syntax
from edgewise_codegen.edits.items import keyword_of
from edgewise_codegen.export import differences
from edgewise_codegen.export.differences import ReducedKey
from edgewise_codegen.export.imports import redirect_imports
from edgewise_codegen.export.refusals import Files, refuse_members, refuse_stream_modes
from edgewise_codegen.export.rewrite import Rewrite
from edgewise_codegen.model import Graph

_OWN_REDUCERS = {"append": "list", "add_messages": "list", "merge": "dict"}
_BUILT_IN = ("bool", "dict", "float", "int", "list", "set", "str", "tuple")
_OURS_ALONE = ("origin", "place", "plan", "run_node", "topology")


def convert(files: Files, graphs: Sequence[Graph]) -> Iterator[str]:
    """Makes the splices and refusals in `files`, and yields notices."""
    awaits = any(map(differences.is_async, graphs))
    keys = {key.reducer.node: key for graph in graphs for key in differences.reduced_keys(graph)}
    for key in keys.values():
        _keep_reducer(files[key.reducer.source.path], key)
    wrapped: set[ast.expr] = set()
    for graph in graphs:
        _refuse_wiring(graph, files)
        _hand_up_writes(graph, files, wrapped)
    for file in files.values():
        redirect_imports(file, "langgraph")
        _keep_pauses(file)
        refuse_stream_modes(file, "edges".__ne__, "LangGraph")
        yield from _connect_savers(file, awaits)
    _equate_copies(files)
    if awaits:
        yield "LangGraph runs async nodes only under ainvoke and astream."


def _keep_reducer(file: Rewrite, key: ReducedKey) -> None:
    patch, node = file.patch, key.reducer.node
    # The reducer's own text is left alone, since it may be an `ew.append` that is rewritten too.
    before = after = ""
    if key.mutates:
        # LangGraph tries a node's writes on the live value before it asks that node's routers.
        copied = file.need("copy", "deepcopy")
        bracket = "()" if isinstance(node, ast.Lambda) else ("", "")
        before, after = f"lambda old, new: {bracket[0]}", f"{bracket[1]}({copied}(old), new)"
    start, empty = key.start, _OWN_REDUCERS.get(file.means(node) or "")
    if start and key.code.site and key.reducer.statement is not key.code.site.statement:
        file.refuse(
            node,
            f'"{key.name}" has a default, so write this alias out at that key.',
        )
    if not start and empty and key.kind != empty:
        start = empty if key.kind in _BUILT_IN else patch.code(key.type)
    if start:
        before, after = f"{file.carry('Reduced')}({start}, {before}", f"{after})"
    span = patch.span(node)
    if key.later:
        # LangGraph looks for the reducer in the last place only.
        marks = ", ".join(patch.code(mark) for mark in key.later)
        before = f"{marks}, {before}"
        patch.splice(span.end, patch.span(key.later[-1]).end, "")
    for offset, text in zip(span, (before, after), strict=True):
        if text:
            patch.insert(offset, text)


def _hand_up_writes(graph: Graph, files: Files, wrapped: set[ast.expr]) -> None:
    assert graph.code
    plain = {key.name for key in graph.topology.keys if not key.reducer}
    for name, inner in graph.subgraphs.items():
        reduced = differences.shared_reduced_keys(graph, inner)
        handed_back = [key for key in inner.topology.keys if key.name in plain]
        matters = any(key.reducer or differences.may_branch(graph) for key in handed_back)
        if not reduced and not matters:
            continue
        call = graph.code.nodes[name].call
        file = files[call.site.source.path]
        action = call.arguments.get("action") or call.arguments.get("node")
        if action is None or _remembers(inner):
            why = "keeps its state between calls" if action else "is not added by add_node"
            file.refuse(
                call.site.node,
                f'LangGraph would hand up the whole state of the subgraph "{name}", and an export'
                f" cannot make up for that in one that {why}.",
            )
        elif action not in wrapped:
            wrapped.add(action)
            if call.shared:
                reduced = [key.name for key in graph.topology.keys if key.reducer]
            start, end = file.patch.span(action)
            file.patch.insert(start, f"{file.carry('only_writes')}(")
            file.patch.insert(
                end, "".join(f", {file.patch.style.string(k)}" for k in reduced) + ")"
            )


def _remembers(graph: Graph) -> bool:
    assert graph.code
    savers = (call.arguments.get("checkpointer") for call in graph.code.calls)
    return any(isinstance(saver, ast.Constant) and saver.value is True for saver in savers)


def _refuse_wiring(graph: Graph, files: Files) -> None:
    assert graph.code
    for name, node in graph.code.nodes.items():
        timeout = node.call.arguments.get("timeout")
        known_async = node.is_async and name not in graph.subgraphs
        if timeout and ast.unparse(timeout) != "None" and not known_async:
            files[node.call.site.source.path].refuse(
                timeout, f'LangGraph times out async functions only, and "{name}" is not one.'
            )
    seen = set()
    for router, code in graph.code.routers.items():
        name = getattr(code.function and code.function.node, "name", "a lambda")
        if code.function and (router.source, name) in seen:
            files[code.call.site.source.path].refuse(
                code.call.site.node,
                f'LangGraph needs a name of its own for each router after "{router.source}".',
            )
        seen.add((router.source, name))

    def reason_for(member: str) -> str | None:
        if member in ("invoke", "stream") and differences.is_async(graph):
            return f"LangGraph cannot {member} a graph with async nodes. Use a{member}."
        return f"LangGraph's graphs have no {member}." if member in _OURS_ALONE else None

    refuse_members(graph, files[graph.path], reason_for)


def _keep_pauses(file: Rewrite) -> None:
    patch = file.patch
    for guard in differences.guards_around_questions(file):
        if isinstance(guard, ast.With):
            file.refuse(guard, "On LangGraph this would swallow the pause. Use try and except.")
            continue
        start = patch.span(guard).start
        pause = file.need("langgraph.errors", "GraphInterrupt")
        lines = patch.indented([f"except {pause}:", f"{patch.style.indent}raise"], start)
        below = patch.next_line(patch.span(guard.body[-1]).end)
        patch.splice(below, below, lines)
    for call in file.calls_of("Command"):
        answer = keyword_of(call, "resume")
        if answer and ast.unparse(answer.value) == "None":
            file.refuse(call, "LangGraph does not take None as an answer.")


def _connect_savers(file: Rewrite, awaits: bool) -> Iterator[str]:
    for call in file.calls_of("SqliteSaver"):
        given = keyword_of(call, "path")
        path = given or next(iter(call.args), None)
        if awaits:
            file.refuse(call, "LangGraph's SqliteSaver cannot store a run with async nodes.")
        elif isinstance(syntax.ancestors(file.source, call)[0], ast.withitem):
            file.patch.insert(file.patch.span(call.func).end, ".from_conn_string")
            if given:
                file.patch.replace(given, file.patch.code(given.value))
        elif path:
            text = file.patch.code(given.value if given else path)
            connect = f"{file.need(None, 'sqlite3')}.connect({text}, check_same_thread=False)"
            file.patch.replace(path, connect)
        yield "The export needs langgraph-checkpoint-sqlite, and does not see runs stored so far."


def _equate_copies(files: Files) -> None:
    counts = Counter(name for file in files.values() for name in file.copied)
    for file in files.values():
        for name in sorted(file.copied & _OWN_REDUCERS.keys()):
            if counts[name] > 1:
                file.after_copies += [
                    "# Under this name, LangGraph takes each file's copy for the same reducer.",
                    f'{name}.__name__ = "<lambda>"',
                ]
