"""Find what lies in a rectangle without looking at everything."""

from collections.abc import Hashable
from typing import Generic, TypeVar

from edgewise_codegen.layout.geometry import Rect

Item = TypeVar("Item", bound=Hashable)

CELL = 320
MOST_CELLS = 64


class Index(Generic[Item]):
    """A grid of buckets.

    An item that would fill too many goes by its column or its row alone if it is thin, as a
    stretch of a long edge is. Any other is kept apart and always looked at.
    """

    def __init__(self) -> None:
        self.rects: dict[Item, Rect] = {}
        self._cells: dict[tuple[int | None, int | None], dict[Item, Rect]] = {}
        self._large: dict[Item, Rect] = {}
        self._has_strips = False

    def add(self, item: Item, rect: Rect) -> None:
        self.rects[item] = rect
        for bucket in self._buckets(rect):
            bucket[item] = rect

    def discard(self, item: Item) -> None:
        if (rect := self.rects.pop(item, None)) is not None:
            for bucket in self._buckets(rect):
                del bucket[item]

    def within(self, area: Rect) -> dict[Item, Rect]:
        """The items that overlap or touch `area`."""
        left, top, right, bottom = area
        columns, rows = _span(area)
        if len(columns) * len(rows) > len(self.rects):
            near = self.rects
        else:
            near = self._large.copy()
            down = (*rows, None) if self._has_strips else rows
            for column in (*columns, None) if self._has_strips else columns:
                for row in down:
                    if bucket := self._cells.get((column, row)):
                        near.update(bucket)
        return {
            item: rect
            for item, rect in near.items()
            if rect[0] <= right and rect[2] >= left and rect[1] <= bottom and rect[3] >= top
        }

    def _buckets(self, rect: Rect) -> list[dict[Item, Rect]]:
        columns, rows = _span(rect)
        if len(columns) * len(rows) <= MOST_CELLS:
            return [self._cells.setdefault((column, row), {}) for column in columns for row in rows]
        if min(len(columns), len(rows)) > 1:
            return [self._large]
        self._has_strips = True
        strip = (columns[0], None) if len(columns) == 1 else (None, rows[0])
        return [self._cells.setdefault(strip, {})]


def _span(rect: Rect) -> tuple[range, range]:
    left, top, right, bottom = rect
    return (
        range(int(left // CELL), int(right // CELL) + 1),
        range(int(top // CELL), int(bottom // CELL) + 1),
    )
