"""Where a project uses a compiled graph: `graph.invoke(...)`, `self.app.stream(...)`."""

import ast
from collections.abc import Iterator
from typing import NamedTuple

from edgewise_codegen.edits import syntax
from edgewise_codegen.export.rewrite import Files, Rewrite
from edgewise_codegen.model import Graph

RUNNING = ("ainvoke", "astream", "invoke", "stream")


class Use(NamedTuple):
    """`call` is there if the member is called."""

    file: Rewrite
    member: ast.Attribute
    call: ast.Call | None


def uses_of(graph: Graph, files: Files) -> Iterator[Use]:
    assert graph.code
    compiling = {call.site.node for call in graph.code.calls if call.method == "compile"}
    factories: set[str] = set()
    # The graph's own file comes first, as it defines the factories that the others call.
    for file in sorted(files.values(), key=lambda file: file.source.path != graph.path):
        yield from _Holders(file, graph, compiling, factories).uses()


class _Holders:
    """The variables of one file that are given the graph, and never anything else."""

    def __init__(
        self, file: Rewrite, graph: Graph, compiling: set[ast.expr | ast.stmt], factories: set[str]
    ) -> None:
        self._file, self._compiling, self._factories = file, compiling, factories
        own = file.source.path == graph.path
        imported = (syntax.local_name(a) for a in file.all(ast.alias) if a.name in graph.compiled)
        self._names = set(graph.compiled if own else imported)
        self._add_assigned()
        if own:
            for function in file.functions:
                last = function.body[-1]
                if isinstance(last, ast.Return) and self._gives(last.value):
                    factories.add(function.name)
            self._add_assigned()

    def _add_assigned(self) -> None:
        always: dict[str, bool] = {}
        for statement in self._file.all(ast.Assign):
            name, value = _dotted(statement.targets[0]), statement.value
            if name and not isinstance(value, ast.Constant):
                always[name] = always.get(name, True) and self._gives(value)
        self._names.update(filter(always.get, always))

    def _gives(self, node: ast.expr | None) -> bool:
        if isinstance(node, ast.Await):
            return self._gives(node.value)
        if isinstance(node, ast.Call):
            return node in self._compiling or syntax.last_name(node.func) in self._factories
        return _dotted(node) in self._names

    def uses(self) -> Iterator[Use]:
        owners = {"compile", *self._factories, *(name.rpartition(".")[2] for name in self._names)}
        for owner in sorted(owners):
            for member, call in self._file.members.get(owner, ()):
                if self._gives(member.value):
                    yield Use(self._file, member, call)


def _dotted(node: ast.expr | None) -> str | None:
    match node:
        case ast.Name(id=name):
            return name
        case ast.Attribute(value=ast.Name(id=owner), attr=name):
            return f"{owner}.{name}"
    return None
