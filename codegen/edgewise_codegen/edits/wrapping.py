"""Break a line that an edit made too long, in a form that code formatters leave as it is.

A bracket is opened out to one item a line with a trailing comma, which formatters respect.
"""

import keyword
import re
from dataclasses import dataclass, field
from itertools import pairwise

from edgewise_codegen.edits.style import STRING_OR_COMMENT, Style, display_width, indentation

_TOKEN = re.compile(rf"{STRING_OR_COMMENT}|[][(){{}},]|\bfor\b")
_FROM_IMPORT = re.compile(r"(\s*from \S+ import )([\w, ]+)$")


@dataclass(slots=True)
class _Bracket:
    start: int
    end: int = -1
    commas: list[int] = field(default_factory=list)
    comprehension: bool = False


def wrap(line: str, style: Style, above: str = "", below: str = "") -> list[str]:
    """`line` as lines that fit, where that can be done. `above` and `below` are its neighbours."""
    if display_width(line) <= style.width or '"""' in line or "'''" in line:
        return [line]
    if plain := _FROM_IMPORT.match(line):
        line = f"{plain[1]}({plain[2]})"
    scanned = _scan(line)
    if scanned is None:
        return [line]
    whole, brackets = scanned
    indent = indentation(line)
    if whole.commas and line[whole.commas[0] + 1 :].strip():
        hugged = above.rstrip().endswith(("(", "[", "{")) and below.lstrip()[:1] in tuple(")]}")
        if hugged and not whole.comprehension:
            return _lines(_items(line, whole), indent, ",", style)
        return [line]
    filled = [b for b in brackets if line[b.start + 1 : b.end].strip()]
    if not filled:
        return [line]
    bracket = filled[0] if re.match(r"\s*(async )?def ", line) else filled[-1]
    if bracket.comprehension:
        items, comma = [line[bracket.start + 1 : bracket.end].strip()], ""
    else:
        items, comma = _items(line, bracket), "," if _takes_comma(line, bracket) else ""
    return [
        line[: bracket.start + 1],
        *_lines(items, indent + style.indent, comma, style),
        *wrap(indent + line[bracket.end :], style),
    ]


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
        elif token == "for":
            stack[-1].comprehension = True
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
