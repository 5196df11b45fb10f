"""Rewrites a project's files so that LangGraph gives the result that Edgewise gives."""

import ast
from collections import Counter
from collections.abc import Iterator, Sequence

from edgewise_codegen.edits import syntax
from edgewise_codegen.edits.items import keyword_of
from edgewise_codegen.export import differences
from edgewise_codegen.export.guards import Guard, guards_around_questions
from edgewise_codegen.export.imports import redirect_imports
from edgewise_codegen.export.keys import ReducedKey, reduced_keys
from edgewise_codegen.export.refusals import refuse_stream_modes
from edgewise_codegen.export.rewrite import Files, Rewrite
from edgewise_codegen.export.uses import Use
from edgewise_codegen.model import Call, Graph

_OWN_REDUCERS = {"append": "list", "add_messages": "list", "merge": "dict"}
_BUILT_IN = ("bool", "dict", "float", "int", "list", "set", "str", "tuple")
_OURS_ALONE = ("origin", "place", "plan", "run_node", "topology")


def convert(files: Files, graphs: Sequence[Graph], uses: Sequence[Use]) -> Iterator[str]:
    """Makes the splices and refusals in `files`, and yields notices."""
    awaits = any(map(differences.is_async, graphs))
    keys = [key for graph in graphs for key in reduced_keys(graph)]
    for key in keys:
        if key.start and key.code.site and key.reducer.statement is not key.code.site.statement:
            files[key.code.site.source.path].refuse(
                key.code.site.node, f'"{key.name}" has a default, so write its alias out here.'
            )
    for key in {key.reducer.node: key for key in keys}.values():
        _keep_reducer(files[key.reducer.source.path], key)
    wrapped: set[ast.expr] = set()
    for graph in graphs:
        _refuse_wiring(graph, files)
        _hand_up_writes(graph, files, wrapped)
        reduced = [key.name for key in graph.topology.keys if key.reducer]
        for call in differences.unseen_nodes(graph) if reduced and len(graphs) > 1 else ():
            _wrap(files, call, call.arguments["action"], reduced, wrapped)
    _refuse_uses(uses)
    for file, parameter in {p for g in graphs for p in differences.unfilled_parameters(g, files)}:
        start = file.patch.offset(parameter.lineno, parameter.col_offset)
        end = file.patch.offset(parameter.end_lineno or 0, parameter.end_col_offset or 0)
        file.patch.splice(start, end, parameter.arg)
    for file, guard in guards_around_questions(files, uses):
        _keep_pause(file, guard)
    for file in files.values():
        redirect_imports(file, "langgraph")
        _refuse_empty_answers(file)
        refuse_stream_modes(file, "edges".__ne__, "LangGraph")
        yield from _connect_savers(file, awaits)
    _equate_copies(files)
    if awaits:
        yield "LangGraph runs async nodes only under ainvoke and astream."


def _keep_reducer(file: Rewrite, key: ReducedKey) -> None:
    patch, node = file.patch, key.reducer.node
    # The reducer's own text is left alone, since it may be an `ew.append` that is rewritten too.
    before = after = ""
    if key.mutates(or_might=True) or not key.takes_two:
        before, after = f"{file.carry('on_copy')}(", ")"
    package, _, name = (key.code.reducer_name or "").rpartition(".")
    start, empty = key.start, _OWN_REDUCERS.get(name) if package.startswith("edgewise") else None
    if not start and empty and key.kind != empty:
        start = empty if key.kind in _BUILT_IN else patch.code(key.type)
    if start:
        before, after = f"{file.carry('Reduced')}({start}, {before}", f"{after})"
    if (before or key.later) and not syntax.ancestors(file.source, node):
        file.refuse(node, f'The type of "{key.name}" must be rewritten. Take its quotes off.')
        return
    if key.later and len(key.code.annotated) > 1:
        file.refuse(
            key.code.site.node if key.code.site and key.code.site.source is file.source else node,
            f'LangGraph would ignore the reducer of "{key.name}". Write its type as one Annotated.',
        )
        return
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
        else:
            every = [key.name for key in graph.topology.keys if key.reducer]
            _wrap(files, call, action, every if call.shared else reduced, wrapped)


def _wrap(files: Files, call: Call, action: ast.expr, keys: list[str], done: set[ast.expr]) -> None:
    if action not in done:
        done.add(action)
        file = files[call.site.source.path]
        start, end = file.patch.span(action)
        file.patch.insert(start, f"{file.carry('only_writes')}(")
        file.patch.insert(end, "".join(f", {file.patch.style.string(k)}" for k in keys) + ")")


def _remembers(graph: Graph) -> bool:
    assert graph.code
    savers = (call.arguments.get("checkpointer") for call in graph.code.calls)
    return any(isinstance(saver, ast.Constant) and saver.value is True for saver in savers)


def _refuse_wiring(graph: Graph, files: Files) -> None:
    assert graph.code
    for name, node in graph.code.nodes.items():
        timeout = node.call.arguments.get("timeout")
        known_async = differences.is_awaited(node) and name not in graph.subgraphs
        if timeout and ast.unparse(timeout) != "None" and not known_async:
            files[node.call.site.source.path].refuse(
                timeout, f'LangGraph times out async functions only, and "{name}" is not one.'
            )
    for wrapper in differences.hidden_coroutines(graph):
        files[wrapper.source.path].refuse(
            wrapper.node, "LangGraph would not await what this wrapper returns. Make it async."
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


def _refuse_uses(uses: Sequence[Use]) -> None:
    for use in uses:
        graph, file, member, _ = use
        if isinstance(use.input, ast.Call) and _holds_defaults(graph, use.input):
            file.refuse(
                use.input,
                "LangGraph would add this input's defaults to the starting values. Give a dict.",
            )
        name = member.attr
        if name in ("invoke", "stream") and differences.is_async(graph):
            file.refuse(member, f"LangGraph cannot {name} a graph with async nodes. Use a{name}.")
        elif name in _OURS_ALONE:
            file.refuse(member, f"LangGraph's graphs have no {name}.")


def _holds_defaults(graph: Graph, call: ast.Call) -> bool:
    """Whether a call makes a state that has the default of a key with a reducer."""
    assert graph.code
    state = graph.code.state.site
    return (
        state is not None
        and syntax.last_name(call.func) == getattr(state.node, "name", "")
        and any(key.start and not keyword_of(call, key.name) for key in reduced_keys(graph))
    )


def _keep_pause(file: Rewrite, guard: Guard) -> None:
    if not isinstance(guard, ast.Try):
        file.refuse(guard, "On LangGraph this would swallow the pause. Use a plain try and except.")
        return
    patch = file.patch
    start = patch.span(guard).start
    pause = file.need("langgraph.errors", "GraphInterrupt")
    lines = patch.indented([f"except {pause}:", f"{patch.style.indent}raise"], start)
    below = patch.next_line(patch.span(guard.body[-1]).end)
    patch.splice(below, below, lines)


def _refuse_empty_answers(file: Rewrite) -> None:
    for call in file.calls_of("Command"):
        answer = keyword_of(call, "resume")
        if answer and (text := ast.unparse(answer.value)) in ("None", "{}", "dict()"):
            file.refuse(call, f"LangGraph does not take {text} as an answer.")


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
