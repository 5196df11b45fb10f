"""Finds the places in source where the two engines would give different results."""

import ast
from collections import Counter
from collections.abc import Iterator

from edgewise_codegen.edits import syntax
from edgewise_codegen.edits.lookup import functions_of
from edgewise_codegen.export.rewrite import Files, Rewrite
from edgewise_codegen.model import Call, Definition, Graph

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
    sites = (site for code in codes for site in (*functions_of(code), *code.wrappers))
    return any(isinstance(site.node, ast.AsyncFunctionDef) for site in sites)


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
    assert graph.code
    for site in (*functions_of(graph.code), *graph.code.wrappers):
        if isinstance(site.node, Definition):
            file, state = files[site.source.path], syntax.state_parameter(site.node)
            for parameter in (p for p in syntax.parameters(site.node) if p is not state):
                if parameter.arg in _PARAMETER_TYPES and not _is_filled(file, parameter):
                    yield file, parameter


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
