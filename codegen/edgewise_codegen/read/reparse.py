"""Parses a file in small pieces, and after an edit keeps the statements that did not change."""

import ast
import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from edgewise_codegen.model import Source

_SLICE_CHARS = 20_000
_MOST_SLICES = 32
_LIKELY_START = re.compile(r"\n(?!else|elif|except|finally)(?=[\w@])")
_new_node = ast.AST.__new__
_LEAF_FIELDS = frozenset(("arg", "attr", "ctx", "id", "kind", "op", "ops", "type_comment"))
_BRANCHES = {
    kind: () if kind is ast.Constant else tuple(f for f in kind._fields if f not in _LEAF_FIELDS)
    for kind in vars(ast).values()
    if isinstance(kind, type) and issubclass(kind, ast.AST)
}


def parse_statements(text: str) -> list[ast.stmt]:
    """As `ast.parse`, which stops all other threads; so a long text is given to it in slices.

    A slice that parses has ended where a statement does. One that does not is made longer.
    """
    body: list[ast.stmt] = []
    usual = size = max(_SLICE_CHARS, len(text) // _MOST_SLICES)
    start = above = 0
    while "\r" not in text and (cut := _LIKELY_START.search(text, start + size)):
        try:
            body += ast.parse("\n" * above + text[start : cut.end()]).body
        except SyntaxError:
            size = 2 * (cut.end() - start)
        else:
            above += text.count("\n", start, cut.end())
            start, size = cut.end(), usual
    return body + ast.parse("\n" * above + text[start:]).body


def reparse(old: Source, text: str) -> ast.Module | None:
    """The tree of `text`; None if nothing is gained, or if only a whole parse can tell.

    Each run of kept statements is replaced by one `pass` and blank lines. If every `pass` comes
    back as a top-level statement, the edit has not reached into them, as an open quote would.
    """
    if "\r" in text or "\r" in old.text:
        return None
    lines = text.split("\n")
    rest = lines.copy()
    kept: dict[int, tuple[list[ast.stmt], int]] = {}
    run: list[ast.stmt] = []
    reached = moved = -1
    for statement, start, end, shift in _unchanged(old, lines):
        rest[start:end] = [""] * (end - start)
        if start != reached or shift != moved:
            rest[start], run = "pass", []
            kept[start + 1] = run, shift
        run.append(statement)
        reached, moved = end, shift
    if not kept:
        return None
    body: list[ast.stmt] = []
    try:
        for statement in parse_statements("\n".join(rest)):
            run, shift = kept.pop(statement.lineno, ([statement], 0))
            body += [_moved(each, shift) for each in run] if shift else run
    except (SyntaxError, RecursionError):
        return None
    return None if kept else ast.Module(body, [])


def _unchanged(old: Source, lines: list[str]) -> Iterator[tuple[ast.stmt, int, int, int]]:
    """The statements that `lines` still hold, in order, with their range and how far they moved."""
    before, body = old.text.split("\n"), old.tree.body
    starts = [_first_line(statement, before) - 1 for statement in body]
    numbers: dict[str, int] = {}
    shift = reached = previous_last = 0
    for statement, (start, end) in zip(body, pairwise([*starts, len(before)]), strict=True):
        # A statement owns the lines up to the next one, and must share none with another.
        last = statement.end_lineno or 0
        alone, previous_last = previous_last <= start and last <= end, last
        if not alone:
            continue
        own, at = before[start:end], start + shift
        if at < reached or lines[at : at + end - start] != own:
            numbers = numbers or dict(zip(lines[::-1], reversed(range(len(lines))), strict=True))
            at = numbers.get(own[0], -1)
            if at < reached or lines[at : at + end - start] != own:
                continue
        shift, reached = at - start, at + end - start
        yield statement, at, reached, shift


def _first_line(statement: ast.stmt, lines: list[str]) -> int:
    if not (decorators := getattr(statement, "decorator_list", None)):
        return statement.lineno
    line: int = decorators[0].lineno
    while not lines[line - 1].lstrip().startswith("@"):
        line -= 1
    return line


def _moved(node: Any, shift: int) -> Any:
    """A copy on other lines, which is far quicker than parsing. The old tree is still in use."""
    kind = type(node)
    branches = _BRANCHES.get(kind)
    if branches is None:
        return node
    copy = _new_node(kind)
    fields = copy.__dict__ = node.__dict__.copy()
    for name in branches:
        if value := fields[name]:
            if type(value) is list:
                items = fields[name] = []
                for item in value:
                    items.append(_moved(item, shift))
            else:
                fields[name] = _moved(value, shift)
    if "lineno" in fields:
        fields["lineno"] += shift
        fields["end_lineno"] += shift
    return copy
