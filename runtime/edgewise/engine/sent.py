"""The parts of the state that `Send`s hand to their tasks, which may change them in place."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import TYPE_CHECKING, Any

from edgewise.engine.scheduler import Due
from edgewise.graph.parts import Path, Place, part_at, parts_among, places_in, with_part
from edgewise.graph.state import ATOMS, State

if TYPE_CHECKING:
    from edgewise.engine.scope import Scope

# With the path of a graph, the kind of the note that lists what its `Send`s share.
SENT_NOTE = "sent:"


@dataclass(frozen=True, slots=True)
class Sent:
    """A part that is `inside` a payload and at `path` in the state.

    Its changes are stored with all others in its `region`. Regions are the same or lie apart.
    """

    part: Any
    inside: Path
    path: Path
    region: Path


class Handouts:
    """What each `Send` of one step shares with the state, by its index."""

    def __init__(self, state: State, due: Sequence[Due]) -> None:
        sends = [(i, load) for _, i, load in due if i is not None and type(load) not in ATOMS]
        self.places: Mapping[int, Place] = places_in(state) if sends else {}
        found = {index: parts_among(load, self.places) for index, load in sends}
        places = {self.places[id(part)] for parts in found.values() for _, part in parts}
        regions = {path[:depth] for path, depth in places}
        if any(index is None for _, index, _ in due):
            # A node is given whole keys.
            regions = {path[:1] for path in regions}

        def sent(inside: Path, part: Any) -> Sent:
            path = self.places[id(part)].path
            outermost = next(path[:n] for n in range(1, len(path) + 1) if path[:n] in regions)
            return Sent(part, inside, path, outermost)

        self.parts: Mapping[Any, Sequence[Sent]] = {
            index: [sent(*pair) for pair in parts] for index, parts in found.items() if parts
        }
        # The parts that lie below their region, where a task may move them.
        self._movable: dict[Path, list[Sent]] = {}
        for one in chain.from_iterable(self.parts.values()):
            if one.path != one.region:
                self._movable.setdefault(one.region, []).append(one)
        self._moved: dict[Path, Path] = {}

    def have_moved(self, state: State, stored: Iterable[Path]) -> bool:
        """Follows the parts in regions that have just been `stored`."""
        moved = False
        for region in self._movable.keys() & stored:
            places = places_in({"": part_at(state, region)})
            for one in self._movable[region]:
                place = places.get(id(one.part))
                path = (*region, *place.path[1:]) if place else ()
                moved |= path != self._moved.get(one.path, one.path)
                self._moved[one.path] = path
        return moved

    def noted(self) -> list[Any]:
        return [
            [index, [*one.inside], [*path]]
            for index, parts in self.parts.items()
            for one in parts
            if (path := self._moved.get(one.path, one.path))
        ]


def hand_out_again(scope: Scope, noted: Sequence[Any]) -> None:
    """Puts the restored state's own parts back into the restored payloads."""
    if not noted:
        return
    state, payloads = scope.state, [hop.payload for hop in scope.hops() if hop.kind == "send"]
    for index, inside, path in noted:
        try:
            copy, part = part_at(payloads[index], inside), part_at(state, path)
        except LookupError:
            continue
        if type(part) is type(copy):
            payloads[index] = with_part(payloads[index], inside, part)
    scope.due = [(name, i, None if i is None else payloads[i]) for name, i, _ in scope.due]
    loads = iter(payloads)
    for task in scope.last:
        task.hops = [h._replace(payload=next(loads)) if h.kind == "send" else h for h in task.hops]
