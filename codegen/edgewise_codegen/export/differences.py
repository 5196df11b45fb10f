"""Finds the places in source where the two engines would give different results."""

import ast
from collections import Counter
from collections.abc import Iterator, Sequence

from edgewise_codegen.edits import syntax
from edgewise_codegen.export.rewrite import Files, Rewrite
from edgewise_codegen.export.uses import RUNNING, uses_of
from edgewise_codegen.model import Call, Definition, FunctionNode, Graph

Guard = ast.Try | ast.TryStar | ast.With

CATCH_ALLS = ("Exception", "BaseException")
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


def _with_subgraphs(graph: Graph) -> list[Graph]:
    found, seen = [graph], set()
    for each in found:
        for inner in each.subgraphs.values():
            if id(inner) not in seen:
                seen.add(id(inner))
                found.append(inner)
    return found


def is_async(graph: Graph) -> bool:
    codes = (each.code for each in _with_subgraphs(graph) if each.code)
    return any(
        any(node.is_async for node in code.nodes.values())
        or any(
            r.function and isinstance(r.function.node, ast.AsyncFunctionDef)
            for r in code.routers.values()
        )
        for code in codes
    )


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
    nodes, routers = graph.code.nodes.values(), graph.code.routers.values()
    for site in (*(code.function for code in nodes), *(code.function for code in routers)):
        if site and isinstance(site.node, Definition):
            file = files[site.source.path]
            for parameter in syntax.parameters(site.node)[1:]:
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


def guards_around_questions(
    files: Files, graphs: Sequence[Graph]
) -> Iterator[tuple[Rewrite, Guard]]:
    """Each `try` or `suppress` that would catch LangGraph's pause."""
    asking = _askers(files)
    if asking is None:
        return
    uses = (use for graph in graphs if _asks(graph) for use in uses_of(graph, files))
    runs = {use.member for use in uses if use.member.attr in RUNNING}
    for file in files.values():
        guards: list[Guard] = [*file.all(ast.Try), *file.all(ast.TryStar), *file.all(ast.With)]
        for guard in filter(_catches, guards):
            # A function that is passed in, as to a decorator, may be one that asks.
            around = [
                f for f in syntax.ancestors(file.source, guard) if isinstance(f, FunctionNode)
            ]
            given = {parameter.arg for f in around for parameter in syntax.parameters(f)}
            if any(
                called in runs or _names(file, called, asking) or getattr(called, "id", "") in given
                for statement in guard.body
                for called in _called(statement)
            ):
                yield file, guard


def _asks(graph: Graph) -> bool:
    return any(n.role == "person" for each in _with_subgraphs(graph) for n in each.topology.nodes)


def _askers(files: Files) -> set[str] | None:
    """The project's names for functions that lead to `interrupt`; None if it never uses that."""
    uses = ((f, node) for f in files.values() for node in (*f.all(ast.Name), *f.all(ast.Attribute)))
    if not any(file.means(node) == "interrupt" for file, node in uses):
        return None
    leads: list[tuple[Rewrite, str, list[ast.expr]]] = []
    for file in files.values():
        for function in file.functions:
            leads.append((file, function.name, _called(function)))
        for statement in file.all(ast.Assign):
            if name := syntax.last_name(statement.targets[0]):
                value = statement.value
                leads.append(
                    (file, name, _called(value) if isinstance(value, ast.Lambda) else [value])
                )
        leads += [(file, a.asname, [ast.Name(a.name)]) for a in file.all(ast.alias) if a.asname]
    asking: set[str] = set()
    while more := {
        name
        for file, name, called in leads
        if name not in asking and any(_names(file, each, asking) for each in called)
    }:
        asking |= more
    return asking


def _called(node: ast.AST) -> list[ast.expr]:
    return [inner.func for inner in ast.walk(node) if isinstance(inner, ast.Call)]


def _names(file: Rewrite, node: ast.expr, asking: set[str]) -> bool:
    return file.means(node) == "interrupt" or syntax.last_name(node) in asking


def _catches(guard: Guard) -> bool:
    def names(node: ast.AST | None) -> set[str | None]:
        return {"BaseException"} if node is None else set(map(syntax.last_name, ast.walk(node)))

    if isinstance(guard, ast.With):
        managers = (names(item.context_expr) for item in guard.items)
        return any("suppress" in found and found & {*CATCH_ALLS} for found in managers)
    for handler in guard.handlers:
        if names(handler.type) & {*CATCH_ALLS, "GraphInterrupt", "GraphBubbleUp"}:
            return not passes_on(handler)
    return False


def passes_on(handler: ast.ExceptHandler) -> bool:
    return len(handler.body) == 1 and ast.unparse(handler.body[0]) == "raise"
