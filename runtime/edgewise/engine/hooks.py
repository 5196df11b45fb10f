"""How a debugger or a test steers and watches runs."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NoReturn

from edgewise.engine.drivers import drive
from edgewise.engine.revise import edit
from edgewise.engine.signals import Paused

if TYPE_CHECKING:
    from edgewise.engine.saver import Saver
    from edgewise.engine.scope import Scope
    from edgewise.graph.routes import Plan
    from edgewise.trace.records import Crossing
    from edgewise.trace.store import Origin
    from edgewise.trace.writer import RunWriter

# Each is told of every crossing, and the graph it is in, for runs that start while it is listed.
OBSERVERS: list[Callable[[Plan, Crossing], None]] = []

NodeFunction = Callable[[Any], Any]


class Boundary:
    """A run between two steps of the graph at `path`. It waits for as long as the gate does."""

    def __init__(self, scope: Scope, resumed: bool) -> None:
        self._scope = scope
        self.path = scope.path
        self.step = scope.step
        self.resumed = resumed

    @property
    def crossings(self) -> list[Crossing]:
        return self._scope.crossings()

    @property
    def next(self) -> list[str]:
        return [self._scope.prefix + node for node, _, _ in self._scope.due]

    @property
    def state(self) -> Mapping[str, Any]:
        return self._scope.state

    def edit(self, values: Mapping[str, Any]) -> None:
        """Replaces values without reducers, and asks this step's routers again."""
        drive(edit(self._scope, values), self._scope.run.loop)

    def pause(self) -> NoReturn:
        raise Paused()

    def stop(self) -> NoReturn:
        raise Paused(status="stopped")


@dataclass(frozen=True, slots=True)
class Hooks:
    """`saver` replaces the graph's own, and `origin` is what its runs are said to have run.

    `opened` is called once the run is stored, and `gate` between steps. `wrap` is given each
    node's id and function, and returns what to call in its place. A caller that sends the run's
    spans to OpenTelemetry itself turns `traced` off.
    """

    saver: Saver | None = None
    origin: Origin | None = None
    opened: Callable[[RunWriter], None] | None = None
    gate: Callable[[Boundary], None] | None = None
    wrap: Callable[[str, NodeFunction], NodeFunction] | None = None
    traced: bool = True
