"""Finds each `try` or `suppress` that would swallow a pause on LangGraph, and not on Edgewise."""

import ast
from collections.abc import Iterator, Sequence

from edgewise_codegen.edits import syntax
from edgewise_codegen.export.differences import with_subgraphs
from edgewise_codegen.export.rewrite import Files, Rewrite
from edgewise_codegen.export.uses import RUNNING, Use
from edgewise_codegen.model import FunctionNode, Graph

Guard = ast.Try | ast.TryStar | ast.With


def guards_around_questions(files: Files, uses: Sequence[Use]) -> Iterator[tuple[Rewrite, Guard]]:
    asking = _askers(files)
    if asking is None:
        return
    runs = {use.member for use in uses if use.member.attr in RUNNING and _asks(use.graph)}
    for file in files.values():
        stored = _stored_parameters(file)
        guards: list[Guard] = [*file.all(ast.Try), *file.all(ast.TryStar), *file.all(ast.With)]
        for guard in filter(_catches, guards):
            # A function that is passed in, as to a decorator, may be one that asks.
            around = [
                f for f in syntax.ancestors(file.source, guard) if isinstance(f, FunctionNode)
            ]
            given = {parameter.arg for f in around for parameter in syntax.parameters(f)}
            if _lends_control(guard, around) or any(
                called in runs
                or _names(file, called, asking)
                or getattr(called, "id", "") in given
                or getattr(called, "attr", "") in stored
                for statement in guard.body
                for called in _called(statement)
            ):
                yield file, guard


def _stored_parameters(file: Rewrite) -> set[str]:
    """The attributes that are set as in `self.action = action`."""
    return {
        statement.targets[0].attr
        for statement in file.all(ast.Assign)
        if isinstance(statement.targets[0], ast.Attribute) and isinstance(statement.value, ast.Name)
    }


def _lends_control(guard: Guard, around: list[FunctionNode]) -> bool:
    """Whether a guard is that of a context manager, and so surrounds the body of a `with`."""
    decorators = (d for function in around[:1] for d in getattr(function, "decorator_list", ()))
    return any("contextmanager" in ast.unparse(decorator) for decorator in decorators) and any(
        isinstance(part, ast.Yield) for statement in guard.body for part in ast.walk(statement)
    )


def _asks(graph: Graph) -> bool:
    return any(n.role == "person" for each in with_subgraphs(graph) for n in each.topology.nodes)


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
    """Whether an expression may be one of these functions, or hold or be taken from among them."""
    match node:
        case ast.Subscript(whole) | ast.Call(ast.Attribute(whole, "get")):
            return _names(file, whole, asking)
        case ast.Dict(values=items) | ast.List(items) | ast.Tuple(items):
            return any(_names(file, item, asking) for item in items)
    return file.means(node) == "interrupt" or syntax.last_name(node) in asking


def _catches(guard: Guard) -> bool:
    """What catches `BaseException` swallows the pause on both engines."""

    def names(node: ast.AST | None) -> set[str | None]:
        return {"BaseException"} if node is None else set(map(syntax.last_name, ast.walk(node)))

    if isinstance(guard, ast.With):
        managers = (names(item.context_expr) for item in guard.items)
        return any("suppress" in found and "Exception" in found for found in managers)
    for handler in guard.handlers:
        if "BaseException" in names(handler.type):
            return False
        if names(handler.type) & {"Exception", "GraphInterrupt", "GraphBubbleUp"}:
            return not passes_on(handler)
    return False


def passes_on(handler: ast.ExceptHandler) -> bool:
    return len(handler.body) == 1 and ast.unparse(handler.body[0]) == "raise"
