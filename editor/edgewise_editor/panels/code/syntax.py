"""Colours and indentation for source text, worked out for a few lines at a time."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from pygments.lexer import Lexer

_STRING_OR_COMMENT = re.compile(
    r"""\#.*
    | \"\"\"(?:[^"\\]+|\\[\s\S]|"(?!""))*+(?:\"\"\")?
    | '''(?:[^'\\]+|\\[\s\S]|'(?!''))*+(?:''')?
    | "(?:[^"\\\n]+|\\[\s\S])*+"?
    | '(?:[^'\\\n]+|\\[\s\S])*+'?""",
    re.VERBOSE,
)
# A line, or the several that one string runs over.
_PIECE = re.compile(rf"(?:{_STRING_OR_COMMENT.pattern} | .)*+\n?", re.VERBOSE)
_LEAVES_BLOCK = re.compile(r"\s*(return|raise|pass|break|continue)\b")
_KINDS = (
    ("Token.Comment", "comment"),
    ("Token.Literal.String", "string"),
    ("Token.Literal.Number", "number"),
    ("Token.Keyword", "keyword"),
    ("Token.Operator.Word", "keyword"),
    ("Token.Name.Function", "definition"),
    ("Token.Name.Class", "definition"),
    ("Token.Name.Decorator", "definition"),
    ("Token.Name.Tag", "definition"),
)


class Span(NamedTuple):
    """Characters of one line that share a colour."""

    line: int
    start: int
    end: int
    kind: str


def spans(text: str, first: int, last: int) -> Iterator[Span]:
    """The coloured spans of lines `first` to `last`, counted from 0.

    Lexing a whole large file takes a second, so this starts at the nearest line that is not
    inside a string.
    """
    lines = text.split("\n", last + 1)[: last + 1]
    start = sum(map(len, lines[:first])) + first
    for match in reversed([*_STRING_OR_COMMENT.finditer(text, 0, start)]):
        if match.end() < start:
            break
        start = text.rfind("\n", 0, match.start()) + 1
    line = text.count("\n", 0, start)
    for piece in _PIECE.findall("\n".join(lines[line:]) + "\n"):
        for below, left, right, kind in _lexed(piece, "python"):
            if line + below >= first:
                yield Span(line + below, left, right, kind)
        line += piece.count("\n")


def data_spans(text: str, language: str, first: int, last: int) -> Iterator[Span]:
    """Like `spans`, for a settings file, which is short enough to lex from its top."""
    head = "\n".join(text.split("\n", last + 1)[: last + 1]) + "\n"
    return (span for span in _lexed(head, language) if span.line >= first)


def indent_unit(text: str) -> str:
    """One level of indentation, as the text's first block writes it."""
    found = re.search(r"^(?:def|class|async|if|for)\b.*:\n+([ \t]+)\S", text, re.MULTILINE)
    return found[1] if found else "    "


def next_indent(line: str, unit: str) -> str:
    """The indentation of the line that follows `line`."""
    indent = line[: len(line) - len(line.lstrip())]
    code = _STRING_OR_COMMENT.sub(lambda match: "" if match[0][0] == "#" else "s", line).rstrip()
    if code.endswith((":", "(", "[", "{")):
        return indent + unit
    return indent.removesuffix(unit) if _LEAVES_BLOCK.match(code) else indent


@lru_cache(maxsize=1024)
def _lexed(piece: str, language: str) -> tuple[Span, ...]:
    """Kept, as an edit or a scroll leaves most of the lines in view as they were."""
    found, line, column = [], 0, 0
    for _, token, value in _lexer(language).get_tokens_unprocessed(piece):
        kind = _kind(str(token))
        for index, part in enumerate(value.split("\n")):
            if index:
                line, column = line + 1, 0
            if kind and part:
                found.append(Span(line, column, column + len(part), kind))
            column += len(part)
    return tuple(found)


@cache
def _lexer(language: str) -> "Lexer":
    from pygments.lexers import get_lexer_by_name

    return get_lexer_by_name(language)


@cache
def _kind(token: str) -> str | None:
    return next((kind for prefix, kind in _KINDS if token.startswith(prefix)), None)
