"""The edits that turn a value's shadow into the value, and how a reader applies them.

An edit is `["set", path, value]`, `["delete", path]` or `["splice", path, start, stop, items]`,
where the path leads through the stored form.
"""

from collections.abc import Callable, Sequence
from copy import copy
from itertools import takewhile
from operator import is_
from typing import Any

from edgewise.trace.packed import Packed
from edgewise.trace.secrets import redact
from edgewise.trace.shadow import TAG, Columns, Shell, capture, identical, unchanged
from edgewise.trace.watch import LONG

SET, EXTEND, EDIT = "=", "+", "~"
# Below these lengths, storing a value whole is no dearer than describing its change.
FEW_ITEMS = 4
SHORT_TEXT = 200

Patch = tuple[str, Any]
# A key, and the keys, indexes and attributes that lead to a part of its value.
Region = Sequence[str | int]
Same = Callable[[Any, Any], bool]


class Tracked:
    """One key's value as it was last stored."""

    __slots__ = ("_columns", "items", "shadow", "value")

    def __init__(self, value: Any, shadow: Any) -> None:
        self.value = value
        self.shadow = shadow
        self.items = _items(value)
        self._columns: Columns | None = None

    def branch(self) -> "Tracked":
        """A copy that can be advanced on its own."""
        other = copy(self)
        other.items, other._columns = self.items.copy(), None
        other.shadow = self.shadow.copy() if type(self.shadow) is list else self.shadow
        return other

    def holds(self, value: Any) -> bool:
        """Whether a value that was not assigned anew is as it was stored."""
        if len(self.items) > LONG and type(self.shadow) is list:
            columns = self._columns = self._columns or Columns()
            if columns.cover(self.shadow):
                return unchanged(self.items, value) and columns.match(value)
        return unchanged(self.shadow, value)

    def tail_changed(self, value: Any) -> bool:
        """Whether the item that `[-1]` reached may have changed. `value` may have grown."""
        shadow = self.shadow
        if type(shadow) is not list or type(value) is not list or not 0 < len(shadow) <= len(value):
            return True
        return not unchanged(shadow[-1], value[len(shadow) - 1])

    def grown(self, value: list[Any], read: bool) -> Patch | None:
        """Advances to the same items and some more. If they were `read`, they may have changed."""
        length = len(self.shadow)
        tail = value[length:]
        added = capture(tail)
        if type(added) is not list:
            return self.advance(value, assigned=True)
        self.shadow += added
        self.items += tail
        if read and not self.holds(value):
            del self.shadow[length:], self.items[length:]
            return self.advance(value, assigned=True)
        self.value = value
        return (EXTEND, added) if added else None

    def advance(self, value: Any, assigned: bool, exact: bool = False) -> Patch | None:
        """Advances to `value`, and gives the patch that does the same, if there is any change.

        Only an `exact` look sees a change in place that leaves it equal, such as a dict's order.
        """
        if not (assigned or exact) and value is self.value and self.holds(value):
            return None
        self.shadow, patch = self.compare(value, exact)
        self.value, self.items, self._columns = value, _items(value), None
        return patch

    def advance_at(self, value: Any, inside: Region) -> Patch | None:
        """Advances only one part of the value, whatever else in it has changed."""
        edits: list[list[Any]] = []
        self.shadow, self._columns = _diff_at(self.shadow, value, inside, [], edits), None
        if edits and edits[0][:2] == ["set", []]:
            return SET, self.shadow
        return (EDIT, edits) if edits else None

    def compare(self, value: Any, exact: bool = False) -> tuple[Any, Patch | None]:
        """The shadow of `value` and the patch to it."""
        old = self.shadow
        if type(old) is Packed and old == value:
            return old, None
        if type(old) is str and type(value) is str and len(old) > SHORT_TEXT:
            # A secret that straddles the seam would be found in neither piece.
            if len(value) > len(old) and value.startswith(old) and redact(value) == value:
                return value, (EXTEND, value[len(old) :])
        elif type(old) in (list, dict, Packed) or isinstance(old, Shell):
            return self._compare_parts(value, exact)
        if identical(old, value):
            return old, None
        shadow = capture(value)
        return shadow, (SET, shadow)

    def _compare_parts(self, value: Any, exact: bool) -> tuple[Any, Patch | None]:
        # Objects that were here before can only have changed in place, which the quick test sees.
        kept = type(value) is type(self.shadow) and all(map(is_, self.items, _items(value)))
        if not kept and type(value) is list and len(value) <= FEW_ITEMS:
            shadow = self.shadow if identical(self.shadow, value) else capture(value)
            return shadow, None if shadow is self.shadow else (SET, shadow)
        edits: list[list[Any]] = []
        shadow = _diff(
            self.shadow, value, [], edits, unchanged if kept and not exact else identical
        )
        match edits:
            case []:
                return shadow, None
            case [["set", [], _]]:
                return shadow, (SET, shadow)
            case [["splice", [], start, _, items]] if start == len(self.items):
                return shadow, (EXTEND, items)
        return shadow, (EDIT, edits)


def _items(value: Any) -> list[Any]:
    return value.copy() if type(value) is list else [*value.values()] if type(value) is dict else []


def _diff(old: Any, value: Any, path: list[Any], edits: list[list[Any]], same: Same) -> Any:
    """Adds the edits from `old` to `value`, and gives the new shadow. `old` is left as it is."""
    before = len(edits)
    new: Any = None
    if type(old) is Packed:
        if old == value:
            return old
        old, same = capture(old.stored, opened=True), identical
    if type(old) is list and type(value) is list and old and value:
        new = _diff_list(old, value.copy(), path, edits, same)
    elif type(old) is dict and type(value) is dict and old:
        new = _diff_dict(old, value.copy(), path, edits, same)
    elif isinstance(old, Shell) and old.same_outside(value):
        new = old.with_parts(_diff(old.stored["v"], old.parts(value), [*path, "v"], edits, same))
    elif identical(old, value):
        return old
    if new is None:
        del edits[before:]
        new = capture(value)
        edits.append(["set", path, new])
    return new


def _diff_at(old: Any, value: Any, inside: Region, path: list[Any], edits: list[list[Any]]) -> Any:
    if inside:
        step, *rest = inside
        old = capture(old.stored, opened=True) if type(old) is Packed else old
        if isinstance(old, Shell) and old.same_outside(value):
            parts = old.stored["v"], old.parts(value)
            return old.with_parts(_diff_at(*parts, inside, [*path, "v"], edits))
        lists = type(old) is list and type(value) is list and len(old) == len(value)
        if lists or (type(old) is dict and type(value) is dict and step in old and step in value):
            # Only the outermost list is this shadow's own; `branch` shares all else.
            new = old if lists and not path else old.copy()
            new[step] = _diff_at(old[step], value[step], rest, [*path, step], edits)
            return new
    return _diff(old, value, path, edits, identical)


def _diff_list(
    old: list[Any], value: list[Any], path: list[Any], edits: list[list[Any]], same: Same
) -> list[Any] | None:
    if same(old, value[: len(old)]):
        start, end = len(old), 0
    else:
        start = _run(same, old, value)
        end = _run(identical, old[start:][::-1], value[start:][::-1])
    new = old.copy()
    stop = len(old) - end
    if start + end == 0 and len(old) > FEW_ITEMS and not _run(same, old[1:], value[1:]):
        return None
    if len(value) == len(old) or (len(value) > len(old) and not end):
        for index in range(start, stop):
            if not same(old[index], value[index]):
                new[index] = _diff(old[index], value[index], [*path, index], edits, same)
        start = stop
    items = capture(value[start : len(value) - end])
    if type(items) is not list:
        return None
    if items or start < stop:
        edits.append(["splice", path, start, stop, items])
        new[start:stop] = items
    return new


def _run(same: Same, old: list[Any], value: list[Any]) -> int:
    """How many items the two lists share at their start."""
    return sum(takewhile(bool, map(same, old, value)))


def _diff_dict(
    old: dict[str, Any], value: dict[Any, Any], path: list[Any], edits: list[list[Any]], same: Same
) -> dict[str, Any] | None:
    keys, kept = list(value), list(old)
    if keys[: len(kept)] != kept:
        kept = [key for key in old if key in value]
        if not kept or keys[: len(kept)] != kept:
            return None
    if TAG in value or not {str}.issuperset(map(type, keys)):
        return None
    new = old.copy()
    if len(kept) < len(old):
        for key in old.keys() - value.keys():
            edits.append(["delete", [*path, key]])
            del new[key]
    if same is not unchanged or not unchanged(list(new.values()), [*value.values()][: len(kept)]):
        for key in kept:
            if not same(old[key], value[key]):
                new[key] = _diff(old[key], value[key], [*path, key], edits, same)
    for key in keys[len(kept) :]:
        new[key] = capture(value[key])
        edits.append(["set", [*path, key], new[key]])
    return new


def apply(tree: Any, operation: str, data: Any) -> Any:
    """A stored form after one patch. It may be changed in place."""
    if operation == SET:
        return data
    if operation == EXTEND:
        tree += data
        return tree
    for action, path, *rest in data:
        inner = tree
        for part in path if action == "splice" else path[:-1]:
            inner = inner[part]
        if action == "splice":
            inner[rest[0] : rest[1]] = rest[2]
        elif action == "set":
            inner[path[-1]] = rest[0]
        else:
            del inner[path[-1]]
    return tree
