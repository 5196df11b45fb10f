"""Changes to one file's text, each given by a position in the text as it was read."""

import ast
import re
from itertools import accumulate
from typing import NamedTuple

from edgewise_codegen.edits import syntax
from edgewise_codegen.edits.style import STRING_OR_COMMENT, Style, display_width, indentation
from edgewise_codegen.edits.wrapping import wrap
from edgewise_codegen.model import Source

Positioned = ast.expr | ast.stmt | ast.keyword | ast.alias

# Neither can be in Python source, so they can mark lines until all splices are in place.
_MAY_WRAP = "\0"
_GAP = "\ud800"

_STRING_OR_COMMENT = re.compile(STRING_OR_COMMENT, re.DOTALL)


class Span(NamedTuple):
    start: int
    end: int


def gap(blank_lines: int) -> str:
    """Text to put between lines for at least that many blank ones, counting those there."""
    return _GAP * (blank_lines + 1) + "\n"


def wrappable(text: str) -> str:
    """New code whose lines are to be broken if they come out too long."""
    return "\n".join(
        line + _MAY_WRAP if line and _GAP not in line else line for line in text.split("\n")
    )


class Patch:
    """Collects splices; `render` makes them all. One inside a removed range has no effect."""

    def __init__(self, source: Source, style: Style) -> None:
        self.source = source
        self.style = style
        self.text = source.text if source.text.endswith("\n") else source.text + "\n"
        self._starts = [0, *accumulate([len(line) + 1 for line in self.text.split("\n")])]
        self._splices: list[tuple[int, int, str]] = []
        self._dropped: dict[ast.stmt, None] = {}
        self._following: dict[ast.stmt, list[str]] = {}

    def span(self, node: Positioned) -> Span:
        start = self.offset(node.lineno, node.col_offset)
        if isinstance(node, ast.stmt) and syntax.first_line(node) < node.lineno:
            start = self.text.index("@", self._starts[syntax.first_line(node) - 1])
        return Span(start, self.offset(node.end_lineno or 0, node.end_col_offset or 0))

    def offset(self, line: int, byte_column: int) -> int:
        start = self._starts[line - 1]
        if self.text.isascii():
            return start + byte_column
        before = self.text[start : start + byte_column]
        return start + len(before.encode()[:byte_column].decode())

    def code(self, node: Positioned) -> str:
        return self.text[slice(*self.span(node))]

    def line_start(self, offset: int) -> int:
        return self.text.rfind("\n", 0, offset) + 1

    def next_line(self, offset: int) -> int:
        return self.text.index("\n", offset) + 1

    def before(self, offset: int) -> str:
        """The text of the line up to `offset`."""
        return self.text[self.line_start(offset) : offset]

    def after(self, offset: int) -> str:
        """The rest of the line, without its comment and outer spaces."""
        return self.text[offset : self.next_line(offset)].partition("#")[0].strip()

    def indent_at(self, offset: int) -> str:
        return indentation(self.before(offset))

    def comments(self, start: int, end: int) -> list[str]:
        found = _STRING_OR_COMMENT.findall(self.text, start, end)
        return [token for token in found if token.startswith("#")]

    def splice(self, start: int, end: int, text: str) -> None:
        """Replace a range by `text`, exactly as given."""
        self._splices.append((start, end, text))

    def write(self, start: int, end: int, text: str) -> None:
        """Replace a range inside a line, and break the line if that takes it over the limit."""
        line = self.text[self.line_start(start) : self.next_line(start) - 1]
        fitted = display_width(line) <= self.style.width
        self.splice(start, end, wrappable(text) if fitted else text)

    def insert(self, offset: int, text: str) -> None:
        self.write(offset, offset, text)

    def replace(self, node: Positioned, text: str) -> None:
        if text != self.code(node):
            self.write(*self.span(node), text)

    def drop_lines(self, start: int, end: int) -> None:
        """Remove the lines that a range touches, but for their comments."""
        indent, stop = self.indent_at(start), self.next_line(end)
        kept = "".join(f"{indent}{comment}\n" for comment in self.comments(start, stop))
        self.splice(self.line_start(start), stop, kept or gap(0))

    def drop(self, statement: ast.stmt) -> None:
        self._dropped[statement] = None

    def add_after(self, statement: ast.stmt, lines: list[str], blank_lines: int = 0) -> None:
        """Add statements to the block of `statement`, right after it."""
        start, end = self.span(statement)
        in_header = self.before(self.span(syntax.block_of(self.source, statement)[0]).start).strip()
        if in_header or self.after(end).strip(";"):
            self._following.setdefault(statement, []).extend(filter(None, lines))
        else:
            text = gap(blank_lines) * bool(blank_lines) + self.indented(lines, start)
            self.splice(self.next_line(end), self.next_line(end), text)

    def add_before(self, statement: ast.stmt, text: str) -> None:
        """Add whole lines above `statement` and the comments that lead up to it."""
        offset = self.with_comments_above(statement)
        self.splice(offset, offset, text)

    def with_comments_above(self, statement: ast.stmt) -> int:
        """Where the lines of `statement` start, counting the comments right above it."""
        offset = self.line_start(self.span(statement).start)
        block = syntax.block_of(self.source, statement)
        index = syntax.index_in(block, statement)
        floor = self.next_line(self.span(block[index - 1]).end) if index else 0
        while offset > floor and self.before(offset - 1).lstrip().startswith("#"):
            offset = self.line_start(offset - 1)
        return offset

    def indented(self, lines: list[str], like: int) -> str:
        """New statements as whole lines, indented like the line at the offset `like`."""
        indent = self.indent_at(like)
        return "".join(wrappable(indent + line) + "\n" if line else "\n" for line in lines)

    def removed_text(self) -> str:
        return "\n".join(self.text[start:end] for start, end, _ in self._splices)

    def render(self) -> str:
        self._splice_following()
        self._splice_dropped()
        pieces, cursor = [], 0
        for start, end, text in sorted(self._splices, key=lambda s: (s[0], s[0] < s[1], -s[1])):
            if start >= cursor:
                pieces += [self.text[cursor:start], text]
            cursor = max(cursor, end)
        lines = ("".join(pieces) + self.text[cursor:]).split("\n")[:-1]
        _close_gaps(lines)
        self._wrap(lines)
        text = "\n".join(lines)
        return text + "\n" if self.source.text.endswith("\n") else text

    def _wrap(self, lines: list[str]) -> None:
        marked = [index for index, line in enumerate(lines) if _MAY_WRAP in line]
        around = [(lines[i - 1], "".join(lines[i + 1 : i + 2])) for i in marked]
        # A line becomes one item with line feeds in it, so that no other item moves.
        for index, (above, below) in zip(marked, around, strict=True):
            line = lines[index].replace(_MAY_WRAP, "")
            lines[index] = "\n".join(wrap(line, self.style, above, below))

    def _splice_following(self) -> None:
        """Statements added on another's line follow it, or take its place if it is dropped."""
        for statement, lines in self._following.items():
            start, end = self.span(statement)
            if lines and statement in self._dropped:
                del self._dropped[statement]
                self.splice(start, end, "; ".join(lines))
            else:
                self.splice(end, end, "".join(f"; {line}" for line in lines))

    def _splice_dropped(self) -> None:
        dropped = set(self._dropped)
        for statement in self._dropped:
            block = syntax.block_of(self.source, statement)
            if statement is block[0] and dropped.issuperset(block):
                dropped.remove(statement)
                self.replace(statement, "pass")
        for statement in dropped:
            line = _sharing_a_line(syntax.block_of(self.source, statement), statement)
            index, span = line.index(statement), self.span(statement)
            if dropped.issuperset(line):
                self.drop_lines(self.span(line[0]).start, self.span(line[-1]).end)
            elif dropped.issuperset(line[index:]):
                self.splice(self.span(line[index - 1]).end, span.end, "")
            else:
                self.splice(span.start, self.span(line[index + 1]).start, "")


def _sharing_a_line(block: list[ast.stmt], statement: ast.stmt) -> list[ast.stmt]:
    first = last = syntax.index_in(block, statement)
    while first and block[first - 1].end_lineno == block[first].lineno:
        first -= 1
    while last + 1 < len(block) and block[last].end_lineno == block[last + 1].lineno:
        last += 1
    return block[first : last + 1]


def _close_gaps(lines: list[str]) -> None:
    """Where runs of blank lines meet at a gap, keep the longest; at a block's start, the first."""
    start = len(lines)
    for index in reversed([index for index, line in enumerate(lines) if _GAP in line]):
        if index >= start:
            continue
        start = end = index
        while start and _is_blank(lines[start - 1]):
            start -= 1
        while end < len(lines) and _is_blank(lines[end]):
            end += 1
        runs: list[list[str]] = [[]]
        for line in lines[start:end]:
            if _GAP in line:
                runs += [[""] * (len(line) - 1), []]
            else:
                runs[-1].append(line)
        opens = not start or (lines[start - 1].endswith(":") and "#" not in lines[start - 1])
        kept = runs[0] if opens else max(runs, key=len)
        lines[start:end] = runs[-1] if end == len(lines) else kept


def _is_blank(line: str) -> bool:
    return line.startswith(_GAP) or not line.strip()
