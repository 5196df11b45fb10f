"""Compare texts line by line, and combine two edits of one."""

from collections.abc import Iterator


def common_lines(old: list[str], new: list[str]) -> Iterator[tuple[int, int, int]]:
    """Each shared run's start in both and its length, then an empty run at their ends."""
    # Most commands compare nothing, and should not wait for this import.
    from rapidfuzz.distance import Levenshtein

    for run in Levenshtein.editops(old, new, score_hint=1).as_matching_blocks():
        yield run.a, run.b, run.size


def merged(base: str, ours: str, theirs: str) -> str | None:
    """Two edits of `base` combined line by line, or None if their changes touch."""
    if base in (ours, theirs):
        return theirs if base == ours else ours
    lines = base.split("\n")
    result: list[str] = []
    position = None
    for start, end, new in sorted({*_hunks(lines, ours), *_hunks(lines, theirs)}):
        if position is not None and start <= position:
            return None
        result += [*lines[position:start], *new]
        position = end
    return "\n".join(result + lines[position:])


def _hunks(lines: list[str], text: str) -> Iterator[tuple[int, int, tuple[str, ...]]]:
    """The ranges of `lines` that `text` replaces, each with what takes its place."""
    changed = text.split("\n")
    start = first = 0
    for end, last, size in common_lines(lines, changed):
        if (start, first) != (end, last):
            yield start, end, tuple(changed[first:last])
        start, first = end + size, last + size
