"""Values as folded rows, and a state as its difference from the one before.

The work for a row does not depend on the size of what it stands for.
"""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import islice
from typing import Any, Literal

from edgewise.trace.values import LARGEST_PREVIEWED, Value

PREVIEW = 120
PAGE = 100
"""A row opens into at most this many rows; more are grouped in ranges."""

Mark = Literal["", "+", "-", "~"]


@dataclass(frozen=True, slots=True)
class Row:
    """A value, or with `span` a range of its items. A changed one has the mark `~` and `old`.

    A value that is still a stored `Value` is read when its row is opened.
    """

    name: str
    value: Any
    mark: Mark = ""
    old: Any = None
    note: str = ""
    span: range | None = None

    @property
    def text(self) -> str:
        if isinstance(self.value, Value):
            return f"({self.value.size / 1e6:,.1f} MB) {self.value.preview(PREVIEW)}"
        if self.span is None:
            return preview(self.value)
        if isinstance(self.value, str):
            return preview(self.value[self.span.start : self.span.start + PREVIEW])
        return f"{len(self.span):,} items"

    @property
    def opens(self) -> bool:
        if self.mark == "~" or isinstance(self.value, Value):
            return True
        if isinstance(self.value, str):
            return len(self.value if self.span is None else self.span) > PREVIEW
        return isinstance(self.value, dict | list) and bool(self.value)

    def children(self) -> list["Row"]:
        value, mark = loaded(self.value), self.mark
        if mark == "~":
            old = loaded(self.old)
            if type(value) is type(old) and isinstance(value, dict | list):
                return _changes(old, value)
            return [Row("was", old, "-"), Row("now", value, "+")]
        if not isinstance(value, str | list | dict):
            return [Row("value", value, mark)]
        span = range(len(value)) if self.span is None else self.span
        size = PREVIEW if isinstance(value, str) else 1
        while len(span) > size * PAGE:
            size *= PAGE
        if size > 1:
            parts = (span[at : at + size] for at in range(0, len(span), size))
            return [Row(f"[{p.start}:{p.stop}]", value, mark, span=p) for p in parts]
        if not isinstance(value, dict):
            return [Row(f"[{index}]", value[index], mark) for index in span]
        return [Row(key, item, mark) for key, item in islice(value.items(), span.start, span.stop)]


def light(value: Value) -> Any:
    """A stored value as JSON data, unless it is too large to read without being asked."""
    return value if value.size > LARGEST_PREVIEWED else value.json()


def loaded(value: Any) -> Any:
    return value.json() if isinstance(value, Value) else value


def rows_of(value: Any, name: str = "value") -> list[Row]:
    """A dict as a row for each key, and anything else as one row."""
    row = Row(name, value)
    return row.children() if isinstance(value, dict) else [row]


def diff_rows(
    old: Mapping[str, Any], new: Mapping[str, Any], notes: Mapping[str, str] | None = None
) -> list[Row]:
    """Every key of `new`, with what changed since `old`. A list's new tail gets its own rows."""
    rows = []
    for key, value in new.items():
        note = (notes or {}).get(key, "")
        before = old.get(key, [] if isinstance(value, list) else None)
        if isinstance(value, list) and isinstance(before, list) and _extends(before, value):
            if before:
                rows.append(Row(key, before, note=note))
            added = range(len(before), len(value))
            if len(added) > 10:
                rows.append(Row(f"{key}[{added.start}:]", value, "+", note=note, span=added))
            else:
                rows += [Row(f"{key}[{index}]", value[index], "+", note=note) for index in added]
        elif key not in old:
            rows.append(Row(key, value, "+", note=note))
        else:
            rows.append(Row(key, value, "" if same(before, value) else "~", before, note))
    return rows + [Row(key, value, "-") for key, value in old.items() if key not in new]


def _extends(old: list[Any], new: list[Any]) -> bool:
    return len(new) > len(old) and same(old, new[: len(old)])


def _changes(old: Any, new: Any) -> list[Row]:
    if isinstance(new, list):
        old, new = ({f"[{at}]": item for at, item in enumerate(items)} for items in (old, new))
    rows = diff_rows(old, new)
    if len(rows) <= PAGE:
        return rows
    changed = [row for row in rows if row.mark]
    return [*changed[:PAGE], Row("was", old), Row("now", new)]


def same(a: Any, b: Any) -> bool:
    """Equality that tells `1` from `True`, and takes NaN as itself."""
    if a is b:
        return True
    if type(a) is not type(b):
        return False
    if isinstance(a, dict):
        return a.keys() == b.keys() and all(same(item, b[key]) for key, item in a.items())
    if isinstance(a, list):
        return len(a) == len(b) and all(map(same, a, b))
    return bool(a == b or (a != a and b != b))


def preview(value: Any, limit: int = PREVIEW) -> str:
    """The start of a value's JSON on one line, and its size if that is not all of it."""
    text = ""
    for piece in _pieces(value, limit):
        text += piece
        if len(text) > limit + 2:
            if isinstance(value, str):
                return f"{text[:limit]}… ({len(value):,} characters)"
            size = f"({len(value):,}) " if isinstance(value, list) else ""
            return f"{size}{text[:limit]}…"
    return text


def _pieces(value: Any, limit: int) -> Iterator[str]:
    if isinstance(value, dict):
        yield "{"
        for index, (key, item) in enumerate(value.items()):
            yield ", " if index else ""
            yield from _pieces(key, limit)
            yield ": "
            yield from _pieces(item, limit)
        yield "}"
    elif isinstance(value, list):
        yield "["
        for index, item in enumerate(value):
            yield ", " if index else ""
            yield from _pieces(item, limit)
        yield "]"
    else:
        shown = value[: limit + 1] if isinstance(value, str) else value
        yield json.dumps(shown, ensure_ascii=False)
