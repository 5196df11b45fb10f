"""Breakpoints, stepping and edits: what happens between two steps, on either engine."""

import queue
import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from edgewise.errors import GraphError
from edgewise.host.conditions import Judge
from edgewise.host.conform import conform
from edgewise.host.failures import describe
from edgewise.host.protocol import Breakpoint, EditState, Held, Pause, Proceed
from edgewise.trace.records import Crossing


class Boundary(Protocol):
    """A graph between two of its steps. `resumed` marks the one from which a stored run goes on."""

    @property
    def path(self) -> str: ...
    @property
    def step(self) -> int: ...
    @property
    def resumed(self) -> bool: ...
    @property
    def crossings(self) -> Sequence[Crossing]: ...
    @property
    def next(self) -> Sequence[str]: ...
    @property
    def state(self) -> Mapping[str, Any]: ...
    def edit(self, values: dict[str, Any]) -> None: ...


@dataclass(frozen=True, slots=True)
class Arrival:
    """What a request wants done at the first boundary that it reaches at `path`."""

    path: str
    edits: Mapping[str, Any]
    hold: bool


class Gate:
    """Holds the calling thread at a boundary until an order lets it go.

    While one graph is held, graphs that run beside it wait at their own next boundary.
    """

    def __init__(
        self,
        judge: Judge,
        crossed: Callable[[Sequence[Crossing]], None],
        held: Callable[[Held | None], None],
    ) -> None:
        self.breakpoints: Sequence[Breakpoint] = ()
        self.requests = 0
        self._counting = threading.Lock()
        self._judge = judge
        self._crossed = crossed
        self._held = held
        self._turn = threading.Lock()
        self._orders: queue.SimpleQueue[Proceed | EditState] = queue.SimpleQueue()
        self.arrival: Arrival | None = None
        self.stepping = self._holding = False

    def admit(self) -> None:
        """A request has come, and orders from now on are meant for it."""
        with self._counting:
            self.requests += 1

    def expect(self, arrival: Arrival) -> None:
        self.arrival = arrival

    def dismiss(self) -> None:
        """A request has ended. A `Pause` that came too late must not hold the next one."""
        with self._counting:
            self.requests -= 1
            self.arrival, self.stepping = None, False

    def order(self, order: Pause | Proceed | EditState) -> None:
        """Called from another thread. Only `Pause` means anything to a run that is not held."""
        if isinstance(order, Pause):
            with self._counting:
                self.stepping = self.requests > 0
        elif self._holding:
            if isinstance(order, Proceed):
                self._holding, self.stepping = False, order.one_step
            self._orders.put(order)

    def __call__(self, boundary: Boundary) -> None:
        fresh = not boundary.resumed
        if fresh:
            self._crossed(boundary.crossings)
        with self._turn:
            wanted = fresh and self.stepping
            if self.arrival and self.arrival.path == boundary.path:
                arrival, self.arrival = self.arrival, None
                wanted |= arrival.hold
                if arrival.edits:
                    self._edit(boundary, dict(arrival.edits))
                    fresh = True
            hit, problem = self._hit(boundary) if fresh and self.breakpoints else (None, None)
            if wanted or hit:
                self._hold(boundary, hit, problem)

    def _hold(self, boundary: Boundary, hit: Breakpoint | None, problem: str | None) -> None:
        self._holding = True
        while True:
            self._held(Held(boundary.path, boundary.step, tuple(boundary.next), hit, problem))
            order = self._orders.get()
            if isinstance(order, Proceed):
                self._held(None)
                return
            try:
                self._edit(boundary, order.values)
                problem = None
                places = self._judge.places(boundary.crossings, boundary.next)
                hit = hit if hit and hit.at in places else None
            except Exception as error:
                problem = describe(error).message

    def _edit(self, boundary: Boundary, values: dict[str, Any]) -> None:
        before = {crossing.edge for crossing in boundary.crossings}
        state = boundary.state
        boundary.edit({key: conform(state.get(key), value) for key, value in values.items()})
        self._crossed([crossing for crossing in boundary.crossings if crossing.edge not in before])

    def _hit(self, boundary: Boundary) -> tuple[Breakpoint | None, str | None]:
        places = self._judge.places(boundary.crossings, boundary.next)
        for point in self.breakpoints:
            try:
                if point.at in places and self._judge.holds(point.condition, boundary.state):
                    return point, None
            except GraphError as error:
                # Running past it in silence would hide a mistyped condition.
                return point, str(error)
        return None, None
