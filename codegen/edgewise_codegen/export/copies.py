"""The definitions that an export carries as source, with all that they depend on."""

import ast
import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from edgewise.graph import reducers
from edgewise_codegen.edits import syntax


@dataclass(frozen=True, slots=True)
class Copy:
    """`imports` holds (module, name) pairs, with no module for a plain `import name`."""

    name: str
    text: str
    shape: str
    uses: frozenset[str]
    imports: tuple[tuple[str | None, str], ...]


@cache
def copies() -> dict[str, Copy]:
    """By name, in an order in which they can be defined."""
    found = {}
    for path in (Path(reducers.__file__), Path(__file__).with_name("carried.py")):
        text = path.read_text(encoding="utf-8")
        body = ast.parse(text).body
        homes = {
            alias.name: getattr(statement, "module", None)
            for statement in body
            if isinstance(statement, syntax.Import)
            for alias in statement.names
        }
        for statement in body:
            if isinstance(statement, ast.FunctionDef | ast.ClassDef):
                uses = frozenset(name.id for name in syntax.free_names(statement))
                found[statement.name] = Copy(
                    statement.name,
                    ast.get_source_segment(text, statement) or "",
                    _shape(statement),
                    uses,
                    tuple((homes[n], n) for n in sorted(uses & homes.keys()) if n not in found),
                )
    return found


def with_dependencies(names: Iterable[str]) -> list[Copy]:
    wanted = set(names)
    for copy in reversed(copies().values()):
        if copy.name in wanted:
            wanted |= copy.uses
    return [copy for copy in copies().values() if copy.name in wanted]


def is_copy(statement: ast.stmt) -> bool:
    """Whether a statement is one of these definitions, unchanged."""
    copy = copies().get(getattr(statement, "name", ""))
    return copy is not None and copy.shape == _shape(statement)


def _shape(statement: ast.stmt) -> str:
    """The same however the statement and its docstring are indented."""
    return re.sub(r"\s|\\t", "", ast.dump(statement))
