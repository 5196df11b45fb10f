"""Break a line that an edit made too long, in a form that code formatters leave as it is.

A bracket is opened out to one item a line with a trailing comma, which formatters respect.
"""

import keyword
import re
from dataclasses import dataclass, field
from itertools import pairwise

from edgewise_codegen.edits.style import STRING_OR_COMMENT, Style, display_width, indentation

_TOKEN = re.compile(rf"{STRING_OR_COMMENT}|[][(){{}},]|\bfor\b|\bif\b")
_RETURNED_TEXT = re.compile(rf"\s*return ({STRING_OR_COMMENT})$")
_FROM_IMPORT = re.compile(r"(\s*from \S+ import )([\w, ]+)$")


@dataclass(slots=True)
class _Bracket:
    start: int
    end: int = -1
    commas: list[int] = field(default_factory=list)
    clauses: list[int] = field(default_factory=list)


def wrap(line: str, style: Style, above: str = "", below: str = "") -> list[str]:
    """`line` as lines that fit, where that can be done. `above` and `below` are its neighbours."""
    if display_width(line) <= style.width or '"""' in line or "'''" in line:
        return [line]
    indent = indentation(line)
    if text := _RETURNED_TEXT.match(line):
        inner = indent + style.indent + text[1]
        fits = display_width(inner) <= style.width
        return [f"{indent}return (", inner, f"{indent})"] if fits else [line]
    if plain := _FROM_IMPORT.match(line):
        line = f"{plain[1]}({plain[2]})"
    scanned = _scan(line)
    if scanned and (whole := scanned[0]).commas and line[whole.commas[0] + 1 :].strip():
        hugged = above.rstrip().endswith(("(", "[", "{")) and below.lstrip()[:1] in tuple(")]}")
        if hugged and not whole.clauses:
            return _lines(_items(line, whole), indent, ",", style)
        return [line]
    return _opened(line, style)


def _opened(line: str, style: Style) -> list[str]:
    """`line` with one bracket opened out: a function's parameters, else the last that can be."""
    scanned = _scan(line)
    brackets = [b for b in scanned[1] if _can_open(line, b)] if scanned else []
    if not brackets:
        return [line]
    bracket = brackets[0] if re.match(r"\s*(async )?def .*:$", line) else brackets[-1]
    if len(brackets) > 1 and display_width(line[: bracket.start + 1]) > style.width:
        return [line]
    indent = indentation(line)
    inner = indent + style.indent
    if bracket.clauses:
        cuts = pairwise([bracket.start + 1, *bracket.clauses, bracket.end])
        element, *clauses = (inner + line[start:end].strip() for start, end in cuts)
        middle = [*_opened(element, style), *clauses]
    else:
        comma = "," if _takes_comma(line, bracket) else ""
        middle = _lines(_items(line, bracket), inner, comma, style)
    return [line[: bracket.start + 1], *middle, *wrap(indent + line[bracket.end :], style)]


def _can_open(line: str, bracket: _Bracket) -> bool:
    """Not an empty bracket, nor a look-up such as `state["key"]`."""
    if not line[bracket.start + 1 : bracket.end].strip():
        return False
    is_literal = line[: bracket.start].endswith("Literal")
    return line[bracket.start] != "[" or is_literal or _takes_comma(line, bracket)


def _scan(line: str) -> tuple[_Bracket, list[_Bracket]] | None:
    """The line as if it were a bracket, and its outermost brackets; None if it is best left."""
    whole = _Bracket(-1, len(line))
    stack, closed = [whole], []
    for match in _TOKEN.finditer(line):
        token = match[0]
        if token.startswith("#"):
            return None
        if token in "([{":
            stack.append(_Bracket(match.start()))
        elif token in ")]}" and len(stack) > 1:
            bracket = stack.pop()
            bracket.end = match.start()
            if len(stack) == 1:
                closed.append(bracket)
        elif token in ")]}" and line[: match.start()].strip():
            return None
        elif token == ",":
            stack[-1].commas.append(match.start())
        elif token == "for" or (token == "if" and stack[-1].clauses):
            stack[-1].clauses.append(match.start())
    return (whole, closed) if len(stack) == 1 else None


def _items(line: str, bracket: _Bracket) -> list[str]:
    cuts = pairwise([bracket.start, *bracket.commas, bracket.end])
    return [item for start, end in cuts if (item := line[start + 1 : end].strip())]


def _takes_comma(line: str, bracket: _Bracket) -> bool:
    """Whether a trailing comma leaves the meaning alone; it turns `(a)` and `x[a]` into tuples."""
    if bracket.commas or line[bracket.start] == "{":
        return True
    before = re.search(r"(\w+|[)\]\"'])$", line[: bracket.start])
    applied = before is not None and not keyword.iskeyword(before[1])
    return applied == (line[bracket.start] == "(")


def _lines(items: list[str], indent: str, comma: str, style: Style) -> list[str]:
    return [line for item in items for line in wrap(indent + item + comma, style)]
