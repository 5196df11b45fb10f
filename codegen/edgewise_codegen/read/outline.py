"""Quick questions about a file, answered from its text so that no tree is walked twice."""

import ast
import re
from collections.abc import Iterator
from functools import cached_property

from edgewise_codegen.files import with_plain_line_ends
from edgewise_codegen.model import Definition, Source

_WIRING = (
    r"\b(?:StateGraph|MessageGraph|Graph{aliases})\s*[(\[]|(?<!\bre)\.compile\s*\("
    r"|\.(?:add_node|add_edge|add_conditional_edges|add_sequence|set_\w+_point)\b"
)
_ALIAS = re.compile(r"StateGraph\s+as\s+(\w+)")
_CHANGE = re.compile(
    r"(?<![\w.])((?:self\.)?\w+)"
    r"(?:\[[^\]\n]{0,200}\]\s*=(?!=)|\.(?:append|extend|insert|add|update|setdefault|pop|remove)\()"
    r"|\b(self\.\w+)\s*(?::[^=\n]{1,200})?[+|]?=(?!=)"
)
_MAY_CHANGE = re.compile(r"\]\s*=|\.(?:app|ext|ins|add\(|upd|setd|pop|rem)|self\.|global")
_DECORATOR = re.compile(r"@(\w+)\.")
_GLOBAL = re.compile(r"\bglobal[ \t]+([\w, ]+)")
# Matched against the reversed text, since to start at the rare characters is four times as fast.
_CALLED = re.compile(r"\((\w+)")
_USED = re.compile(r"[.(\[](\w+)")


class Outline:
    def __init__(self, source: Source) -> None:
        self._source = source

    def text(self, node: ast.stmt | ast.expr) -> str:
        """The whole lines that a piece of syntax is on."""
        return "\n".join(self._lines[node.lineno - 1 : node.end_lineno])

    def wires(self, node: ast.stmt | ast.expr) -> bool:
        """Whether the code itself seems to create, wire or compile a graph."""
        text = self.text(node)
        hinted = "Graph" in text or ".add_" in text or ".set_" in text or ".compile" in text
        return bool(hinted or self._aliases) and self._wiring.search(text) is not None

    def called(self, node: ast.stmt | ast.expr) -> set[str]:
        return {name[::-1] for name in _CALLED.findall(self.text(node)[::-1])}

    def changed(self, node: ast.stmt) -> set[str]:
        """The names (`x` or `self.x`) whose values the code seems to change."""
        return _changed_in(self.text(node))

    def decorates(self, name: str) -> bool:
        """Whether a method of this variable is a decorator, as a registry's is."""
        return name in self._decorating

    def volatile(self, name: str) -> bool:
        """Whether a function may change this variable of the module."""
        return name in self._volatile

    @cached_property
    def declares_globals(self) -> bool:
        return "global " in self._source.text

    @cached_property
    def _decorating(self) -> set[str]:
        return set(_DECORATOR.findall(self._source.text))

    @cached_property
    def _volatile(self) -> set[str]:
        return _changed_in("\n".join(map(self.text, _definitions(self._source.tree.body))))

    @cached_property
    def _lines(self) -> list[str]:
        return with_plain_line_ends(self._source.text).split("\n")

    @cached_property
    def _aliases(self) -> str:
        return "".join(f"|{alias}" for alias in _ALIAS.findall(self._source.text))

    @cached_property
    def _wiring(self) -> re.Pattern[str]:
        return re.compile(_WIRING.format(aliases=self._aliases))


def _changed_in(text: str) -> set[str]:
    # Few lines can match, and the quick search for them spares most of the slow one.
    lines = "\n".join(filter(_MAY_CHANGE.search, text.split("\n")))
    names = {mutated or assigned for mutated, assigned in _CHANGE.findall(lines)}
    return names.union(*(re.findall(r"\w+", line) for line in _GLOBAL.findall(lines)))


def names_used(text: str) -> list[str]:
    """The words that are called, indexed or have an attribute taken."""
    return " ".join(_USED.findall(text[::-1]))[::-1].split()


def _definitions(block: list[ast.stmt]) -> Iterator[Definition]:
    for statement in block:
        if isinstance(statement, Definition):
            yield statement
        elif isinstance(statement, ast.ClassDef | ast.If | ast.Try | ast.With):
            yield from _definitions(statement.body)
