"""Finds the places in source where the two engines would give different results."""

import ast
import re
from collections import Counter
from collections.abc import Iterator

from edgewise_codegen.edits import syntax
from edgewise_codegen.export.rewrite import Files, Rewrite
from edgewise_codegen.model import Call, Code, Definition, Graph, NodeCode, RouterCode, Site

_RUNS = re.compile(r"\.run\w*\(")
_PARAMETER_TYPES = {"config": "RunnableConfig", "writer": "StreamWriter", "store": "BaseStore"}


def shared_reduced_keys(parent: Graph, inner: Graph) -> list[str]:
    """The parent's keys that have a reducer and that a subgraph has too."""
    names = {key.name for key in inner.topology.keys}
    return [key.name for key in parent.topology.keys if key.reducer and key.name in names]


def may_branch(graph: Graph) -> bool:
    """Whether one step might hold several tasks."""
    assert graph.code
    edges, routers = graph.topology.edges, graph.code.routers
    ways = Counter(edge.source for edge in edges if edge.kind != "route")
    ways.update(router.source for router in routers)
    return (
        max(ways.values(), default=0) > 1
        or any(edge.kind == "send" for edge in edges)
        or not all(code.single for code in routers.values())
        or bool(graph.unresolved)
    )


def with_subgraphs(graph: Graph) -> list[Graph]:
    found, seen = [graph], set()
    for each in found:
        for inner in each.subgraphs.values():
            if id(inner) not in seen:
                seen.add(id(inner))
                found.append(inner)
    return found


def is_async(graph: Graph) -> bool:
    codes = (each.code for each in with_subgraphs(graph) if each.code)
    return any(is_awaited(part) for code in codes for part in _parts(code))


def is_awaited(part: NodeCode | RouterCode) -> bool:
    """A decorator with a wrapper of each kind is taken to pick that of the function."""
    kinds = {_is_coroutine(wrapper) for wrapper in part.wrapping.wrappers}
    return kinds.pop() if len(kinds) == 1 else _is_coroutine(part.function)


def hidden_coroutines(graph: Graph) -> Iterator[Site]:
    """The sync wrappers that pass on the coroutine of an async function, which Edgewise awaits."""
    assert graph.code
    for part in _parts(graph.code):
        if _is_coroutine(part.function) and not is_awaited(part):
            yield from (w for w in part.wrapping.wrappers if not _RUNS.search(ast.unparse(w.node)))


def _is_coroutine(function: Site | None) -> bool:
    return function is not None and isinstance(function.node, ast.AsyncFunctionDef)


def _parts(code: Code) -> list[NodeCode | RouterCode]:
    return [*code.nodes.values(), *code.routers.values()]


def unseen_nodes(graph: Graph) -> Iterator[Call]:
    """Each `add_node` whose action might be a subgraph, for all that the source shows."""
    assert graph.code
    roles = {node.name: node.role for node in graph.topology.nodes}
    seen = {
        code.call.site.node
        for name, code in graph.code.nodes.items()
        if code.function or roles[name] != "function"
    }
    for call in graph.code.calls:
        action = call.arguments.get("action") if call.method == "add_node" else None
        if action and not isinstance(action, ast.Lambda) and call.site.node not in seen:
            yield call


def unfilled_parameters(graph: Graph, files: Files) -> Iterator[tuple[Rewrite, ast.arg]]:
    """Edgewise fills `config` and its like by name; LangGraph only if it knows the annotation."""
    for file, parameter, bound in _special_parameters(graph, files):
        if not bound and not _is_filled(file, parameter):
            yield file, parameter


def overridden_parameters(graph: Graph, files: Files) -> Iterator[tuple[Rewrite, ast.arg]]:
    """Those that `functools.partial` has bound, and that LangGraph fills all the same."""
    for file, parameter, bound in _special_parameters(graph, files):
        if bound and _is_filled(file, parameter):
            yield file, parameter


def _special_parameters(graph: Graph, files: Files) -> Iterator[tuple[Rewrite, ast.arg, bool]]:
    assert graph.code
    for part in _parts(graph.code):
        for site in (part.function, *part.wrapping.wrappers):
            if site and isinstance(site.node, Definition):
                state = syntax.state_parameter(site.node)
                for each in syntax.parameters(site.node):
                    if each is not state and each.arg in _PARAMETER_TYPES:
                        yield files[site.source.path], each, each.arg in part.wrapping.bound


def _is_filled(file: Rewrite, parameter: ast.arg) -> bool:
    written, name = parameter.annotation, _PARAMETER_TYPES[parameter.arg]
    if written is None:
        return True
    known = [name, f"Optional[{name}]"] if parameter.arg != "writer" else [name]
    if isinstance(written, ast.Constant):
        return written.value in known
    if any(each.dotted == "__future__.annotations" for each in file.imports):
        return ast.unparse(written) in known
    return name in (file.means(written), syntax.last_name(written)) or (
        parameter.arg != "writer" and ast.unparse(written) in (*known, f"{name} | None")
    )
