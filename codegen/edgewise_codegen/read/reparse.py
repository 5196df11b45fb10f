"""Parses an edited file, keeping the top-level statements whose lines did not change or move."""

import ast

from edgewise_codegen.model import Source


def reparse(old: Source, text: str) -> ast.Module | None:
    """The tree of `text`; None if nothing is gained, or if only a whole parse can tell.

    Each run of kept statements is replaced by one `pass` and blank lines. If every `pass` comes
    back as a top-level statement, the edit has not reached into them, as an open quote would.
    """
    if "\r" in text or "\r" in old.text:
        return None
    before, lines = old.text.split("\n"), text.split("\n")
    body = old.tree.body
    starts = [_first_line(statement, before) - 1 for statement in body]
    kept: dict[int, list[ast.stmt]] = {}
    run: list[ast.stmt] | None = None
    previous_end = 0
    for statement, start, end in zip(body, starts, [*starts[1:], len(before)], strict=False):
        last = statement.end_lineno or 0
        # A statement owns the lines up to the next one, and must share none with another.
        if previous_end <= start and last <= end and before[start:end] == lines[start:end]:
            lines[start:end] = [""] * (end - start)
            if run is None:
                lines[start] = "pass"
                run = kept[start + 1] = []
            run.append(statement)
        else:
            run = None
        previous_end = last
    if not kept:
        return None
    try:
        parsed = ast.parse("\n".join(lines)).body
    except SyntaxError:
        return None
    merged: list[ast.stmt] = []
    for statement in parsed:
        merged += kept.pop(statement.lineno, [statement])
    return None if kept else ast.Module(merged, [])


def _first_line(statement: ast.stmt, lines: list[str]) -> int:
    if not (decorators := getattr(statement, "decorator_list", None)):
        return statement.lineno
    line: int = decorators[0].lineno
    while not lines[line - 1].lstrip().startswith("@"):
        line -= 1
    return line
