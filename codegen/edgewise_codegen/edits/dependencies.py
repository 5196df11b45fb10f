"""The statements that some names depend on, for moving code to another file."""

import ast
from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import NamedTuple

from edgewise_codegen.edits import syntax
from edgewise_codegen.edits.imports import absolute_module
from edgewise_codegen.edits.patch import Patch
from edgewise_codegen.edits.style import outdented
from edgewise_codegen.model import Source


class Imported(NamedTuple):
    """`from module import name as local`; without a `module`, `import name as local`."""

    module: str | None
    name: str
    local: str


class Namespace:
    """For each name in a block, its import, or the statements that make and fill its value."""

    def __init__(self, source: Source, block: Iterable[ast.stmt]) -> None:
        self.imports: dict[str, list[Imported]] = defaultdict(list)
        self.makers: dict[str, list[ast.stmt]] = defaultdict(list)
        for statement in block:
            if isinstance(statement, syntax.Import):
                module = None
                if isinstance(statement, ast.ImportFrom):
                    module = absolute_module(statement, source.path)
                for alias in statement.names:
                    imported = Imported(module, alias.name, alias.asname or alias.name)
                    self.imports[syntax.local_name(alias)].append(imported)
            elif not _is_script_guard(statement):
                for name in set(syntax.bound_by(statement)) or self._filled_by(statement):
                    self.makers[name].append(statement)

    def _filled_by(self, statement: ast.stmt) -> set[str]:
        """`x` for `x.add(...)` and `x[key] = ...`, and for loops of those."""
        match statement:
            case ast.Expr(ast.Call(ast.Attribute(_, method)) as call) if _changes(method):
                root = syntax.chain_root(call)
            case ast.Assign([ast.Subscript(root) | ast.Attribute(root)]):
                pass
            case _:
                return set()
        return {root.id} & self.makers.keys() if isinstance(root, ast.Name) else set()

    def closure(self, names: Iterable[str], skipped: Collection[str] = ()) -> list[str]:
        """`names` and all that their statements use, without going into `skipped`."""
        found = [name for name in dict.fromkeys(names) if name not in skipped]
        seen = {*found, *skipped}
        for name in found:
            for other in sorted(self.uses(name) - seen):
                seen.add(other)
                found.append(other)
        return found

    def uses(self, name: str) -> set[str]:
        return {
            n.id for statement in self.makers.get(name, ()) for n in syntax.free_names(statement)
        }

    def statements(self, names: Iterable[str]) -> list[ast.stmt]:
        found = {statement for name in names for statement in self.makers.get(name, ())}
        return sorted(found, key=lambda statement: (statement.lineno, statement.col_offset))


def _changes(method: str) -> bool:
    return method.startswith(("add", "set", "append", "extend", "insert", "register", "update"))


def _is_script_guard(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.If) and "__name__" in ast.unparse(statement.test)


def top_level_text(patch: Patch, statements: list[ast.stmt]) -> list[str]:
    """Statements with their comments, unindented, in pieces that go two blank lines apart."""
    pieces: list[str] = []
    previous: ast.stmt | None = None
    for statement in statements:
        start, end = patch.span(statement)
        indent = patch.indent_at(start)
        if not patch.after(end):
            end = patch.next_line(end) - 1
        if not patch.before(start).strip():
            start = patch.with_comments_above(statement) + len(indent)
        text = outdented(patch.text[start:end], indent)
        if previous and not any(hasattr(s, "decorator_list") for s in (previous, statement)):
            apart = syntax.first_line(statement) > syntax.last_line(previous) + 1
            pieces[-1] += "\n" * (1 + apart) + text
        else:
            pieces.append(text)
        previous = statement
    return pieces
