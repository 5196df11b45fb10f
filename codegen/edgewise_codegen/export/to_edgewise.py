"""Rewrites a LangGraph project's files for Edgewise, or lists what has no equivalent."""

import ast
import inspect
import re
from collections.abc import Iterator, Sequence
from typing import get_args

import edgewise
from edgewise.engine.compiled import Options
from edgewise.engine.streams import StreamMode
from edgewise.graph.arguments import TURNED_OFF
from edgewise_codegen.edits import syntax
from edgewise_codegen.export import differences
from edgewise_codegen.export.copies import copies, is_copy
from edgewise_codegen.export.guards import guards_around_questions, passes_on
from edgewise_codegen.export.imports import redirect_imports
from edgewise_codegen.export.keys import reduced_keys
from edgewise_codegen.export.refusals import refuse_stream_modes
from edgewise_codegen.export.rewrite import Files, Rewrite
from edgewise_codegen.export.uses import RUNNING, Use
from edgewise_codegen.model import Call, Graph, Source

# For the wrappers that an export adds: which argument is the thing wrapped.
_WRAPPED = {"only_writes": 0, "on_copy": 0, "Reduced": 1}
# Writing a value to these twice is the same as writing it once.
_IDEMPOTENT = ("add_messages", "merge", "max", "min", "or_")
_MESSAGE_FIELDS = ("content", "tool_calls", "tool_call_id", "pretty_print", "additional_kwargs")
# Other things have these too, so they count only on what is called a message.
_COMMON_FIELDS = ("id", "model_dump", "name", "text", "type")
_MEMBERS = {*dir(edgewise.CompiledGraph), "builder", "checkpointer", "name", "store"}
_MEMBERS |= {"input_schema", "output_schema"}


def convert(files: Files, graphs: Sequence[Graph], uses: Sequence[Use]) -> Iterator[str]:
    """Makes the splices and refusals in `files`, and yields notices."""
    for file in files.values():
        redirect_imports(file, "edgewise", _take_back_additions(file))
        refuse_stream_modes(file, get_args(StreamMode).__contains__, "Edgewise")
        _open_savers_by_path(file)
    for file, guard in guards_around_questions(files, uses):
        file.refuse(guard, "This swallows the pause on LangGraph, and would pause on Edgewise.")
    for graph in graphs:
        _refuse_keys(graph, files)
        _refuse_wiring(graph, files)
        _refuse_nodes(graph, files)
    _refuse_uses(uses)
    names = {
        f.means(node) for f in files.values() for node in (*f.all(ast.Name), *f.all(ast.Attribute))
    }
    if names & {"add_messages", "MessagesState"}:
        for file in files.values():
            _refuse_message_objects(file)
        yield "Messages stay the dicts that were written; they do not become LangChain objects."


def _take_back_additions(file: Rewrite) -> set[str]:
    """Undoes what an export to LangGraph added, and gives the names that only it needed."""
    if not file.imported:
        return set()
    patch, tree = file.patch, file.source.tree
    gone: list[ast.AST] = []
    for statement in filter(is_copy, tree.body):
        name = next(syntax.bound_by(statement))
        file.copied.add(name)
        gone.append(statement)
        patch.splice(patch.span(statement).start, patch.span(statement).end, "")
        patch.drop(statement)
    for node in (*file.all(ast.Call), *file.all(ast.Try)):
        if isinstance(node, ast.Call) and _is_addition(file, node):
            assert isinstance(node.func, ast.Name)
            outer, inner = patch.span(node), patch.span(node.args[_WRAPPED[node.func.id]])
            patch.splice(outer.start, inner.start, "")
            patch.splice(inner.end, outer.end, "")
        elif isinstance(node, ast.Try) and len(node.handlers) > 1:
            first = node.handlers[0]
            pause = first.type and (file.dotted(first.type) or "").endswith(".GraphInterrupt")
            if first.type and pause and passes_on(first):
                gone.append(first)
                patch.drop_lines(patch.span(first.type).start, patch.span(first.body[0]).end)
    inside = {node for part in gone for node in ast.walk(part)}
    names = file.all(ast.Name)
    kept = {name.id for name in names if name not in inside}
    for name in file.copied - _WRAPPED.keys():
        if name in kept or not any(name in copies()[other].uses for other in file.copied):
            file.need("edgewise", name)
    return {name.id for name in names} - kept


def _is_addition(file: Rewrite, node: ast.AST | None) -> bool:
    function = node.func if isinstance(node, ast.Call) else None
    return isinstance(function, ast.Name) and function.id in file.copied & _WRAPPED.keys()


def _open_savers_by_path(file: Rewrite) -> None:
    for call in file.calls_of("SqliteSaver"):
        match call.args:
            case [ast.Call(func=ast.Attribute(attr="connect"), args=[path, *_]) as connect]:
                file.patch.replace(connect, file.patch.code(path))
            case _:
                file.refuse(call, 'Edgewise opens its own connection: SqliteSaver("runs.db").')


def _is_plain_dict(creation: Call) -> bool:
    match creation.arguments.get("state_schema"):
        case ast.Name(id="dict") | ast.Subscript(value=ast.Name(id="dict")):
            return creation.arguments.keys().isdisjoint(("input_schema", "output_schema"))
    return False


def _is_off(name: str | None, value: ast.expr) -> bool:
    """Whether an argument that Edgewise lacks asks for nothing, so that it is accepted."""
    return isinstance(value, ast.Constant) and value.value in TURNED_OFF.get(name or "", ())


def _refuse_keys(graph: Graph, files: Files) -> None:
    assert graph.code
    if _is_plain_dict(graph.code.creation):
        for file in files.values():
            for call in file.calls_of("Command"):
                if any(keyword.arg == "update" for keyword in call.keywords):
                    file.refuse(call, "On Edgewise a plain dict state takes no Command(update=).")
    elif graph.code.state.kind == "other":
        site = graph.code.creation.site
        files[site.source.path].refuse(
            site.node,
            "On Edgewise a state is a TypedDict, a dataclass, a pydantic model or dict, and the"
            " project's source does not show this to be one.",
        )
    for key in reduced_keys(graph):
        file, node = files[key.reducer.source.path], key.reducer.node
        if _is_addition(file, node):
            continue
        if key.later:
            file.refuse(
                node,
                f'LangGraph ignores the reducer of "{key.name}", as it is not last, and Edgewise'
                " would use it. Move it last, or remove it.",
            )
        if key.start and not (key.kind in ("optional", "union") and key.start in ("list", "dict")):
            file.refuse(
                node,
                f'LangGraph ignores the default of "{key.name}", and Edgewise would start from it.',
            )
        if key.mutates() and graph.topology.routers:
            file.refuse(
                node,
                f'The reducer of "{key.name}" changes its old value in place. LangGraph applies it'
                " twice before a router, and Edgewise once. Have it return a new value.",
            )


def _refuse_wiring(graph: Graph, files: Files) -> None:
    assert graph.code
    for call in (graph.code.creation, *graph.code.calls):
        file = files[call.site.source.path]
        builder = edgewise.StateGraph
        method = builder if call is graph.code.creation else getattr(builder, call.method, None)
        if method is None:
            file.refuse(call.site.node, f"Edgewise's builder has no {call.method}.")
            continue
        for name in call.arguments.keys() - inspect.signature(method).parameters.keys():
            if not _is_off(name, call.arguments[name]):
                file.refuse(call.arguments[name], f"Edgewise's {call.method} has no {name}.")
        saver = call.arguments.get("checkpointer")
        if isinstance(saver, ast.Constant) and saver.value is True:
            file.refuse(saver, "An Edgewise subgraph keeps no state between calls.")
    reducers = {key.name: key.reducer or "" for key in graph.topology.keys}
    for name, inner in graph.subgraphs.items():
        call = graph.code.nodes[name].call
        file = files[call.site.source.path]
        if any(_is_addition(file, argument) for argument in call.arguments.values()):
            continue
        for key in differences.shared_reduced_keys(graph, inner):
            if reducers[key].rpartition(".")[2] not in _IDEMPOTENT:
                file.refuse(
                    call.site.node,
                    f'On LangGraph the subgraph "{name}" hands all of "{key}" back to its reducer,'
                    " and on Edgewise only what it wrote.",
                )


def _refuse_nodes(graph: Graph, files: Files) -> None:
    assert graph.code
    for name, code in graph.code.nodes.items():
        site = code.call.site
        if _is_runnable(site.source, code.call.arguments.get("action")):
            files[site.source.path].refuse(
                site.node, f'"{name}" is a LangChain runnable. Give a function that invokes it.'
            )
    for file, parameter in differences.unfilled_parameters(graph, files):
        file.refuse(
            parameter,
            f"LangGraph does not fill {parameter.arg} with this annotation, and Edgewise would.",
        )


def _is_runnable(source: Source, action: ast.expr | None) -> bool:
    if isinstance(action, ast.Name):
        action = getattr(syntax.binding(source, action.id), "value", None)
    if isinstance(action, ast.Call):
        return (syntax.last_name(action.func) or "").startswith(("Runnable", "create_agent"))
    return isinstance(action, ast.BinOp) and isinstance(action.op, ast.BitOr)


def _refuse_uses(uses: Sequence[Use]) -> None:
    for _, file, member, call in uses:
        if member.attr not in _MEMBERS:
            file.refuse(member, f"Edgewise's graphs have no {member.attr}.")
        elif call and member.attr in RUNNING:
            own = inspect.signature(getattr(edgewise.CompiledGraph, member.attr)).parameters
            given = {k.arg for k in call.keywords if not _is_off(k.arg, k.value)}
            for name in given - {None, *own, *Options.__annotations__}:
                file.refuse(call, f"Edgewise's {member.attr} has no {name}.")


def _refuse_message_objects(file: Rewrite) -> None:
    for node in file.all(ast.Attribute):
        if node.attr in _MESSAGE_FIELDS or (
            node.attr in _COMMON_FIELDS and re.search("(?i)message|msg", ast.unparse(node.value))
        ):
            file.refuse(
                node,
                f"Edgewise does not turn messages into objects, so .{node.attr} may be missing.",
            )
    for name in file.all(ast.Name):
        if name.id == "RemoveMessage":
            file.refuse(name, "Edgewise removes a message with Remove(id).")
