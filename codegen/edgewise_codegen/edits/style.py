"""How a file is written, so that new text can look the same."""

import ast
import re
import tomllib
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from edgewise_codegen.model import Source

STRING_OR_COMMENT = (
    r'''"""(?:\\.|[^\\])*?"""|"(?:\\.|[^"\\\n])*"'''
    r"""|'''(?:\\.|[^\\])*?'''|'(?:\\.|[^'\\\n])*'|#[^\n]*"""
)
DEFAULT_WIDTH = 88
_USUAL_WIDTHS = (100, 120)
_WIRING_LINE = re.compile(r"\.add_(?:node|edge|conditional_edges)\([^\n#]*\)$", re.MULTILINE)
_FIRST_NAME = re.compile(
    r"""\.add_(?:node|edge|conditional_edges)\(\s*(?:\w+,\s*)?(["'])[^"']*\1"""
)
_FIRST_STRING = re.compile(r"""[(\[{](["'])\w+\1""")


@dataclass(frozen=True, slots=True)
class Style:
    quote: str
    indent: str
    width: int

    @classmethod
    def of(cls, source: Source) -> "Style":
        return cls(_quote(source.text), _indent(source), _width(source))

    def string(self, text: str) -> str:
        return string_literal(text, self.quote)

    def expression(self, node: ast.expr) -> str:
        """`node` as source, evenly spaced and in this style's quotes."""

        def requote(match: re.Match[str]) -> str:
            return match[0] if match[1] else self.string(ast.literal_eval(match[0]))

        return re.sub(rf"(\w*)(?:{STRING_OR_COMMENT})", requote, ast.unparse(node))

    def restyled(self, code: str, other: "Style") -> str:
        """Top-level `code`, written in the `other` style, with this one's indent and quotes."""

        def convert(match: re.Match[str]) -> str:
            token = match[0]
            if token.startswith("\n"):
                return token.replace(other.indent, self.indent)
            simple = token[0] == other.quote and not {"'", '"'} & set(token[1:-1])
            return self.quote + token[1:-1] + self.quote if simple else token

        return re.sub(rf"{STRING_OR_COMMENT}|\n[ \t]+", convert, code, flags=re.DOTALL)


def string_literal(text: str, quote: str) -> str:
    """`text` as a Python string, in `quote` unless the other kind needs fewer escapes."""
    other = "'" if quote == '"' else '"'
    if text.count(quote) > text.count(other):
        quote = other
    escaped = ("\\" + c if c == quote else c if c in "'\"" else repr(c)[1:-1] for c in text)
    return quote + "".join(escaped) + quote


def display_width(line: str) -> int:
    """Columns as formatters count them: a tab takes four, a wide character two."""
    line = line.expandtabs(4)
    if line.isascii():
        return len(line)
    visible = (c for c in line if not unicodedata.combining(c))
    return sum(2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in visible)


def indentation(line: str) -> str:
    return line[: len(line) - len(line.lstrip(" \t"))]


def _quote(text: str) -> str:
    # A name with a quote in it says nothing about the file's habit.
    match = _FIRST_NAME.search(text) or _FIRST_STRING.search(text)
    return match[1] if match else '"'


def _indent(source: Source) -> str:
    for statement in source.tree.body:
        inner = getattr(statement, "body", None)
        if inner and inner[0].lineno > statement.lineno:
            line = source.text.split("\n", inner[0].lineno)[inner[0].lineno - 1]
            if found := indentation(line):
                return found
    return "    "


def _width(source: Source) -> int:
    """The project's line length, or more if the file's own wiring is wider than that."""
    width = next(_configured_widths(source.path), DEFAULT_WIDTH)
    long = (line for line in source.text.split("\n") if len(line) > width)
    widest = max((len(line) for line in long if _WIRING_LINE.search(line)), default=0)
    return next((usual for usual in _USUAL_WIDTHS if usual >= widest), widest) if widest else width


def _configured_widths(path: Path) -> Iterator[int]:
    for folder in path.parents:
        for name in (".ruff.toml", "ruff.toml", "pyproject.toml"):
            try:
                settings = tomllib.loads((folder / name).read_text(encoding="utf-8-sig"))
            except (OSError, ValueError):
                continue
            tools = settings.get("tool", {}) if name == "pyproject.toml" else {"ruff": settings}
            for tool in ("ruff", "black"):
                if tool in tools:
                    width = tools[tool].get("line-length")
                    yield width if isinstance(width, int) else DEFAULT_WIDTH


def outdented(code: str, indent: str) -> str:
    """`code` with `indent` taken off each line after the first, but not inside strings."""
    pattern = re.compile(rf"{STRING_OR_COMMENT}|\n{indent}", re.DOTALL)
    return pattern.sub(lambda match: "\n" if match[0][0] == "\n" else match[0], code)
