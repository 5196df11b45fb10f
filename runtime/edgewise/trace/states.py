"""The states of a run as they were last stored, one for each path, and the patches from them."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any, TypeVar

from edgewise.trace.packed import look_again
from edgewise.trace.patches import EDIT, EXTEND, FEW_ITEMS, SET, SHORT_TEXT, Patch, Region, Tracked
from edgewise.trace.shadow import capture

K = TypeVar("K")


class StoredStates:
    def __init__(self) -> None:
        self._states: dict[str, dict[str, Tracked]] = {}
        self._given: dict[str, Tracked] = {}

    def given(self, input: Iterable[tuple[str, Any]]) -> list[tuple[str, Patch]]:
        """An input's values whole. Those that become the state as they are keep their shadows."""
        inputs = [(key, Tracked(value, capture(value))) for key, value in input]
        self._given = dict(inputs)
        return [(key, (SET, tracked.shadow)) for key, tracked in inputs]

    def adopt(self, path: str, state: Mapping[str, Any]) -> None:
        self._states[path] = {key: Tracked(value, capture(value)) for key, value in state.items()}

    def inherit(self, path: str, keys: Collection[str]) -> list[str]:
        """Starts a subgraph's state from its parent's, and gives the keys that the parent had."""
        outer = self._states.get(path.rpartition("|")[0], {})
        self._states[path] = {key: outer[key].branch() for key in keys if key in outer}
        return list(self._states[path])

    def forget(self, path: str) -> None:
        self._states.pop(path, None)

    def described(self, path: str, writes: Iterable[tuple[str, Any]]) -> list[tuple[str, Patch]]:
        """Each write whole, or as a patch if it repeats its key's value with additions."""
        look_again()
        tracked = self._states.get(path, {})
        return [(key, _described(value, tracked.get(key))) for key, value in writes]

    def changed(
        self, path: str, state: Mapping[K, Any], keys: Collection[K], seen: dict[K, Tracked]
    ) -> set[K]:
        look_again()
        tracked: Mapping[Any, Tracked] = self._states.get(path, {})
        found = set()
        for key in keys:
            old = seen.get(key) or tracked.get(key)
            if old and not old.holds(state[key]):
                seen[key] = Tracked(state[key], capture(state[key]))
                found.add(key)
        return found

    def advance_only(
        self, path: str, state: Mapping[str, Any], region: Region, exact: bool
    ) -> dict[str, Patch | None]:
        """The patch of what has changed in place in a region. All else stays as stored."""
        look_again()
        key, *inside = region
        old = self._states.get(path, {}).get(key := str(key))
        if old is None:
            return {}
        patch = (
            old.advance_at(state[key], inside) if inside else old.advance(state[key], False, exact)
        )
        return {key: patch} if patch else {}

    def advance(
        self,
        path: str,
        state: Mapping[str, Any],
        written: Collection[str] | None = None,
        read: Collection[str] | None = None,
        grown: Collection[str] = (),
        tails: Collection[str] = (),
        exact: bool = False,
    ) -> tuple[dict[str, Patch | None], set[str]]:
        """The patch of each changed key (`None` if it is gone), and the keys changed in place."""
        look_again()
        tracked = self._states.setdefault(path, {})
        patches: dict[str, Patch | None] = {}
        if tails and read is not None:
            read = {
                *read,
                *(k for k in tails if k in tracked and tracked[k].tail_changed(state.get(k))),
            }
        in_place: set[str] = set()
        # Keys that were read come first: what changed in place there may be held elsewhere too.
        for key in state if read is None else sorted(state, key=read.__contains__, reverse=True):
            value, old = state[key], tracked.get(key)
            assigned = written is None or key in written
            suspect = read is None or bool(in_place) or key in read
            if old is None:
                new = self._given.get(key)
                if not (new and new.value is value and new.holds(value)):
                    new = Tracked(value, capture(value))
                tracked[key] = new
                patch: Patch | None = (SET, new.shadow)
            elif key in grown and not exact and type(old.shadow) is list:
                patch = old.grown(value, suspect)
                if patch and patch[0] != EXTEND:
                    in_place.add(key)
            elif assigned or suspect:
                same_object = value is old.value or not assigned
                patch = old.advance(value, assigned, exact)
                if patch and same_object:
                    in_place.add(key)
            else:
                continue
            if patch:
                patches[key] = patch
        if self._given:
            self._given = {}
        if len(tracked) > len(state):
            for key in tracked.keys() - state.keys():
                del tracked[key]
                patches[key] = None
        return patches, in_place


def _described(value: Any, old: Tracked | None) -> Patch:
    cls = type(value)
    if old is not None and cls in (list, dict, str) and cls is type(old.value):
        least, length = (SHORT_TEXT, len(old.value)) if cls is str else (FEW_ITEMS, len(old.items))
        if least < length <= len(value):
            return old.compare(value)[1] or (EDIT, [])
    return SET, capture(value)
