"""What a subgraph holds in common with its parent, so that a change in place reaches both.

The subgraph stores such a change with its steps, and the parent only once the subgraph has ended.
So on resume the subgraph's value is written back, unless a parallel task had a hand in it too.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator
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
from edgewise.graph.state import ATOMS, State, Writes, isolated
from edgewise.trace.codec import alike

if TYPE_CHECKING:
    from edgewise.engine.restore import Saved
    from edgewise.engine.scope import Scope

# With the path of a subgraph, the kind of the note that holds its `Standing`.
BORROWED_NOTE = "borrowed:"


class Standing(NamedTuple):
    """What a resume must know of a subgraph's stored state.

    If it is `tangled`, it holds a change that another task may make again. Others alone changed its
    `foreign` keys. A key holds the parent's parts unless it has `lost` them. One that has been
    written, or that began as a copy, holds them only if it has `kept` them.
    """

    tangled: bool = False
    foreign: Collection[str] = ()
    kept: Collection[str] = ()
    lost: Collection[str] = ()


class Share(NamedTuple):
    """A part of the parent's. If the subgraph may have changed it: from what, and to what."""

    path: Path
    part: Any
    first: Any = ABSENT
    stored: Any = ABSENT


class Borrowed:
    def __init__(self, scope: Scope, writes: Writes) -> None:
        caller = scope.caller
        assert caller and caller.scope.recorder and scope.run.log
        self._log = scope.run.log
        self._scope = scope
        self._caller = caller
        self._outer = caller.scope.recorder
        self._standing = Standing()
        self._shares: list[Share] = []
        # The parent's parts under each key, with their paths in the subgraph's state.
        self._parts: dict[str, list[tuple[Path, Any]]] = {}
        # Lists and dicts that a reducer or pydantic copies. Their items are looked at on demand.
        self._copied: dict[str, Any] = {}
        for key, value in writes:
            same = caller.index is not None or caller.scope.state.get(key) is value
            if same and key not in scope.keys.reducers and type(value) not in ATOMS:
                self._find_parts(key, value)
            elif type(value) in (list, dict) and not scope.state.get(key):
                self._copied[key] = value.copy()

    def _find_parts(self, key: str, value: Any) -> None:
        outer = self._caller.scope.state.get(key)
        if self._caller.index is not None:
            self._parts[key] = parts_among(value, self._outer.handouts.places, (key,))
        elif value is outer and is_mutable(value):
            self._parts[key] = [((key,), value)]
        else:
            self._parts[key] = parts_among(value, places_in({key: outer}), (key,))

    def _look_into(self, keys: Collection[str]) -> None:
        for key in (self._copied.keys() - self._parts.keys()).intersection(keys):
            self._find_parts(key, self._copied[key])

    def _holds(self, key: str) -> bool:
        return all(_part_or_absent(self._scope.state, at) is part for at, part in self._parts[key])

    def stored(self, changed: Collection[str]) -> None:
        """Notes how it stands, now that a patch has `changed` these keys in place."""
        journal, (_, foreign, _, lost) = self._scope.journal or (), self._standing
        if changed:
            self._look_into(changed)
            reach = reach_of(self._caller, self._scope.state)
            foreign = sorted({*foreign, *changed}.difference(reach))
            lost = sorted({*lost, *(k for k in changed if k in self._parts and not self._holds(k))})
            self._look_outward()
        unsure = (
            k for k, parts in self._parts.items() if parts and (k in journal or k in self._copied)
        )
        kept = sorted(filter(self._holds, unsure))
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

    def _shares_in(self, saved: Saved) -> Iterator[Share]:
        self._look_into(self._copied)
        _, foreign, kept, lost = saved.standing
        for key, parts in self._parts.items():
            copied, altered = key in self._copied, key in saved.first
            sure = key in kept or not (copied or key in saved.journal or key in lost)
            if not (parts and (sure or copied)):
                continue
            known = saved.first.get(key)
            began = {key: known.restore()} if known else {} if altered else saved.state
            for path, part in parts:
                stored, first = _part_or_absent(saved.state, path), _part_or_absent(began, path)
                if type(part) is not type(stored):
                    continue
                if sure and altered and key not in foreign:
                    yield Share(path, part, ABSENT if saved.edited else first, isolated(stored))
                elif sure or alike(stored, part if first is ABSENT else first):
                    yield Share(path, part)

    def write_back(self, saved: Saved) -> bool:
        """Makes its stored changes in the parent's parts, if they are clearly its own."""
        if saved.standing.tangled and not saved.edited:
            return False
        self._shares = [*self._shares_in(saved)]
        with self._log.lock:
            changes = []
            for _, part, first, stored in self._shares:
                if stored is ABSENT:
                    continue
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
        for share in self._shares:
            with_part(self._scope.state, share.path, share.part)
        hand_out_again(self._scope, saved.sent)
        self._standing = saved.standing


def _part_or_absent(state: State, path: Path) -> Any:
    try:
        return part_at(state, path)
    except LookupError:
        return ABSENT
