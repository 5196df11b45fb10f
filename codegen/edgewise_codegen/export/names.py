"""What each engine's names are called in the other, and where a file uses them."""

import ast
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import edgewise
from edgewise_codegen.edits import syntax
from edgewise_codegen.edits.imports import LANGGRAPH_HOMES
from edgewise_codegen.model import Dialect

_HOMES = {
    **LANGGRAPH_HOMES,
    **dict.fromkeys(("Interrupt", "StateSnapshot"), "langgraph.types"),
    **dict.fromkeys(
        ("GraphRecursionError", "InvalidUpdateError", "NodeTimeoutError"), "langgraph.errors"
    ),
    "CompiledGraph": "langgraph.graph.state",
    "RunnableConfig": "langchain_core.runnables",
    "SqliteSaver": "langgraph.checkpoint.sqlite",
    "get_config": "langgraph.config",
    "get_runtime": "langgraph.runtime",
}
_THEIR_NAMES = {"CompiledGraph": "CompiledStateGraph"}
_OUR_NAMES = {"CompiledStateGraph": "CompiledGraph", "MemorySaver": "InMemorySaver"}
_ON_BOTH_ENGINES = ("edgewise.nodes.", "edgewise.tools.")


class Imported(NamedTuple):
    """One name of an import statement, with its full dotted meaning."""

    statement: syntax.Import
    alias: ast.alias
    dotted: str

    @property
    def local(self) -> str:
        return syntax.local_name(self.alias)


def imports_in(statements: Iterable[syntax.Import]) -> Iterator[Imported]:
    for statement in statements:
        if not getattr(statement, "level", 0):
            prefix = f"{statement.module}." if isinstance(statement, ast.ImportFrom) else ""
            for alias in statement.names:
                yield Imported(statement, alias, prefix + alias.name)


def belongs_to(dotted: str, dialect: Dialect) -> bool:
    if dialect == "langgraph" and dotted.startswith("langchain_core."):
        return dotted.endswith(".RunnableConfig")
    return dotted.partition(".")[0] == dialect and not works_on_both(dotted)


def works_on_both(dotted: str) -> bool:
    return f"{dotted}.".startswith(_ON_BOTH_ENGINES)


def our_name(dotted: str) -> str | None:
    """The name in `edgewise` of something imported from either engine, if it has one."""
    last = dotted.rpartition(".")[2]
    name = _OUR_NAMES.get(last, last)
    shared = name in (edgewise.__all__ if dotted.startswith("edgewise.") else _HOMES)
    return name if shared else None


def home_of(name: str, dialect: Dialect) -> tuple[str, str] | None:
    """The module that has one of our names in `dialect`, and what it is called there."""
    if dialect == "edgewise":
        return "edgewise", name
    return (_HOMES[name], _THEIR_NAMES.get(name, name)) if name in _HOMES else None
