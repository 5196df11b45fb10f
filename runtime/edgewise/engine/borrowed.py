"""What a subgraph holds in common with its parent, so that a change in place reaches both.

The subgraph stores such a change with its steps, and the parent only once the subgraph has ended.
So on resume the subgraph's value is written back, unless a parallel task had a hand in it too.
"""

from __future__ import annotations

from collections.abc import Collection
from contextlib import suppress
from typing import TYPE_CHECKING, Any, NamedTuple

from edgewise.engine.sent import hand_out_again
from edgewise.engine.suspects import reach_of
from edgewise.graph.commands import ABSENT
from edgewise.graph.parts import (
    Path,
    is_mutable,
    overwrite,
    part_at,
    parts_among,
    places_in,
    with_part,
)
from edgewise.graph.state import Writes, isolated
from edgewise.trace.codec import alike

if TYPE_CHECKING:
    from edgewise.engine.restore import Saved
    from edgewise.engine.scope import Scope

# With the path of a subgraph, the kind of the note that holds its `Standing`.
BORROWED_NOTE = "borrowed:"


class Standing(NamedTuple):
    """What a resume must know of a subgraph's stored state.

    If it is `tangled`, it holds a change that another task may make again. Others alone changed its
    `foreign` keys. A key holds the parent's parts until it is written; the exceptions are those
    that `kept` them all the same, and those that `lost` them to a change in place.
    """

    tangled: bool = False
    foreign: Collection[str] = ()
    kept: Collection[str] = ()
    lost: Collection[str] = ()


class Borrowed:
    def __init__(self, scope: Scope, writes: Writes) -> None:
        caller = scope.caller
        assert caller and caller.scope.recorder and scope.run.log
        self._log = scope.run.log
        self._scope = scope
        self._caller = caller
        self._outer = caller.scope.recorder
        self._standing = Standing()
        # The parent's parts under each key, with their paths in the subgraph's state.
        self._parts: dict[str, list[tuple[Path, Any]]] = {}
        for key, value in writes:
            if key not in scope.keys.reducers and (parts := self._parts_in(key, value)):
                self._parts[key] = parts

    def _parts_in(self, key: str, value: Any) -> list[tuple[Path, Any]]:
        if self._caller.index is not None:
            return parts_among(value, self._outer.handouts.places, (key,))
        if self._caller.scope.state.get(key) is not value:
            return []
        if isinstance(value, tuple):
            return parts_among(value, places_in({key: value}), (key,))
        return [((key,), value)] if is_mutable(value) else []

    def _holds(self, key: str) -> bool:
        try:
            return all(part_at(self._scope.state, at) is part for at, part in self._parts[key])
        except LookupError:
            return False

    def stored(self, changed: Collection[str]) -> None:
        """Notes how it stands, now that a patch has `changed` these keys in place."""
        journal, (_, foreign, _, lost) = self._scope.journal or (), self._standing
        kept = [key for key in self._parts if key in journal and self._holds(key)]
        if changed:
            reach = reach_of(self._caller, self._scope.state)
            foreign = sorted({*foreign, *changed}.difference(reach))
            lost = sorted({*lost, *(k for k in changed if k in self._parts and not self._holds(k))})
            self._look_outward()
        self._note(Standing(self._standing.tangled, foreign or (), kept or (), lost or ()))

    def _look_outward(self) -> None:
        outer = self._outer
        if outer.is_tangled(self._caller):
            self._note(self._standing._replace(tangled=True))
        if outer.borrowed:
            outer.borrowed._look_outward()

    def _note(self, standing: Standing) -> None:
        if standing != self._standing:
            self._standing = standing
            self.mark()

    def mark(self) -> None:
        self._log.mark(BORROWED_NOTE + self._scope.path, [*self._standing])

    def _shared(self, saved: Saved) -> list[tuple[Path, Any, Any]]:
        """Each part that it still shared when it was stored: its path, now, and as stored."""
        found, (_, _, kept, lost) = [], saved.standing
        for key, parts in self._parts.items():
            if key in kept or (key not in saved.journal and key not in lost):
                with suppress(LookupError):
                    found += [(path, part, part_at(saved.state, path)) for path, part in parts]
        return [(path, part, stored) for path, part, stored in found if type(part) is type(stored)]

    def write_back(self, saved: Saved) -> bool:
        """Makes its stored changes in the parent's parts, if they are clearly its own."""
        if saved.standing.tangled and not saved.edited:
            return False
        # Each part, what it was when the subgraph began if that matters, and what it became.
        changed = [
            (part, ABSENT if saved.edited else _at_first(saved, path), isolated(stored))
            for path, part, stored in self._shared(saved)
            if path[0] in saved.first and path[0] not in saved.standing.foreign
        ]
        with self._log.lock:
            changes = []
            for part, first, stored in changed:
                if first is ABSENT or alike(part, first):
                    changes.append((part, stored))
                elif not alike(stored, first):
                    return False
            if changes or saved.sent:
                self._caller.inner = None
            for part, contents in changes:
                overwrite(part, contents)
        return True

    def share_again(self, saved: Saved) -> None:
        for path, part, _ in self._shared(saved):
            with_part(self._scope.state, path, part)
        hand_out_again(self._scope, saved.sent)
        self._standing = saved.standing


def _at_first(saved: Saved, path: Path) -> Any:
    first = saved.first[str(path[0])]
    try:
        return part_at(first.restore(), path[1:]) if first else ABSENT
    except LookupError:
        return ABSENT
