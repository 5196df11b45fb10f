"""Finds the places in source where the two engines would give different results."""

import ast
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from edgewise_codegen.edits import syntax
from edgewise_codegen.edits.items import keyword_of
from edgewise_codegen.export.rewrite import Rewrite
from edgewise_codegen.model import FunctionNode, Graph, KeyCode, Site

CATCH_ALLS = ("Exception", "BaseException")
_MUTATORS = frozenset(
    {"add", "append", "clear", "discard", "extend", "insert", "pop", "remove", "reverse"}
    | {"setdefault", "sort", "update"}
)
_IN_PLACE_OPERATORS = ("operator.iadd", "operator.iconcat", "operator.ior")
_EMPTY = {"list": "[]", "dict": "{}", "int": "0", "float": "0.0", "str": "''", "bool": "False"}
_ALIASES = {"sequence": "list", "mapping": "dict"}


class ReducedKey(NamedTuple):
    """A key with a reducer, as written: `Annotated[type, reducer, *later]`."""

    name: str
    code: KeyCode
    reducer: Site
    type: ast.expr
    later: list[ast.expr]

    @property
    def kind(self) -> str:
        """The type without its parameters: `list` for `List[str]` and for `Sequence[str]`."""
        base = self.type.value if isinstance(self.type, ast.Subscript) else self.type
        name = (syntax.last_name(base) or "union").lower()
        return _ALIASES.get(name, name)

    @property
    def start(self) -> str | None:
        """Source for a function that gives the key's default, unless that is an empty one."""
        value = self.code.default
        if isinstance(value, ast.Call) and syntax.last_name(value.func) in ("field", "Field"):
            if factory := keyword_of(value, "default_factory"):
                text = ast.unparse(factory.value)
                return None if text == self.kind else text
            given = keyword_of(value, "default")
            value = given.value if given else next(iter(value.args), None)
        text = ast.unparse(value) if value else "None"
        return None if text in ("None", "...", _EMPTY.get(self.kind)) else f"lambda: {text}"

    @property
    def mutates(self) -> bool:
        """Whether the reducer changes its first argument in place."""
        if self.code.reducer_name in _IN_PLACE_OPERATORS:
            return True
        function = self.code.reducer_function and self.code.reducer_function.node
        old = isinstance(function, FunctionNode) and syntax.state_parameter(function)
        if not function or not old or self.kind in ("int", "float", "str", "bool"):
            return False
        return any(_changes(node, old.arg) for node in ast.walk(function))


def _changes(node: ast.AST, name: str) -> bool:
    match node:
        case ast.AugAssign(target=subject):
            pass
        case ast.Subscript(value=subject, ctx=ast.Store() | ast.Del()):
            pass
        case ast.Attribute(value=subject, attr=attr, ctx=ctx):
            if attr not in _MUTATORS and isinstance(ctx, ast.Load):
                return False
        case _:
            return False
    return any(isinstance(part, ast.Name) and part.id == name for part in ast.walk(subject))


def reduced_keys(graph: Graph) -> Iterator[ReducedKey]:
    for name, code in graph.code.state.keys.items() if graph.code else ():
        if code.site and code.reducer:
            marks = syntax.ancestors(code.reducer.source, code.reducer.node)[0]
            if isinstance(marks, ast.Tuple):
                type = marks.elts[0]
                while isinstance(type, ast.Subscript) and "Required" in ast.unparse(type.value):
                    type = type.slice
                later = marks.elts[marks.elts.index(code.reducer.node) + 1 :]  # type: ignore[arg-type]
                yield ReducedKey(name, code, code.reducer, type, later)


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


def is_async(graph: Graph) -> bool:
    assert graph.code
    functions = (code.function for code in graph.code.routers.values())
    return (
        any(code.is_async for code in graph.code.nodes.values())
        or any(site and isinstance(site.node, ast.AsyncFunctionDef) for site in functions)
        or any(map(is_async, graph.subgraphs.values()))
    )


def guards_around_questions(file: Rewrite) -> Iterator[ast.Try | ast.With]:
    """Each `try` or `suppress` that would catch LangGraph's pause."""
    asking: set[str] = set()

    def asks(node: ast.AST) -> bool:
        calls = (inner.func for inner in ast.walk(node) if isinstance(inner, ast.Call))
        return any(file.means(f) == "interrupt" or syntax.last_name(f) in asking for f in calls)

    nodes = list(ast.walk(file.source.tree))
    functions = [node for node in nodes if isinstance(node, syntax.Definition)]
    while more := {f.name for f in functions if f.name not in asking and asks(f)}:
        asking |= more
    for node in nodes:
        if isinstance(node, ast.Try | ast.With) and _catches(node) and any(map(asks, node.body)):
            yield node


def _catches(guard: ast.Try | ast.With) -> bool:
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
