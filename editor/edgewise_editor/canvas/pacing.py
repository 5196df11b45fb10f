"""Route edges between frames: those in view first, then those that a pan would bring in."""

import time
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QTimer, Signal

from edgewise_codegen.layout.diagram import Diagram
from edgewise_codegen.layout.geometry import Rect

if TYPE_CHECKING:
    from edgewise_editor.canvas.surface import Surface

# Seconds spent on routing before the next frame is painted.
SLICE = 0.002
SLICE_IN_SMALL_GRAPH = 0.012
REPAINT_EVERY = 0.04
NOTICEABLE = 0.5
NEARBY = 500

Backlog = list[tuple[Diagram, Rect | None]]


class Pacer(QObject):
    caught_up = Signal()
    """The last edge in view has its path."""

    def __init__(self, surface: "Surface") -> None:
        super().__init__(surface)
        self._surface = surface
        self._painted_at = 0.0
        self._behind_since: float | None = None
        self._timer = QTimer(self, singleShot=True, interval=1)
        self._timer.timeout.connect(self._route)

    @property
    def behind(self) -> bool:
        """Whether an edge in view has no path yet."""
        return bool(self._backlog())

    @property
    def far_behind(self) -> bool:
        """Whether that has been so for long enough to say it."""
        since = self._behind_since
        return since is not None and time.perf_counter() - since > NOTICEABLE

    def route_now(self) -> None:
        """Route what one frame has time for, and the rest between the frames that follow."""
        self._route(SLICE if self._surface.renderer.is_large else SLICE_IN_SMALL_GRAPH)

    def painted(self) -> None:
        self._painted_at = time.perf_counter()
        self._timer.start()

    def _route(self, seconds: float = SLICE) -> None:
        in_view = self._backlog()
        self._behind_since = (self._behind_since or time.perf_counter()) if in_view else None
        for diagram, area in (in_view or self._backlog(NEARBY))[:1]:
            diagram.wiring.advance(seconds, area)
            self._timer.start()
        if in_view and not self.behind:
            self._behind_since = None
            self.caught_up.emit()
        elif in_view and time.perf_counter() - self._painted_at > REPAINT_EVERY:
            self._surface.update()

    def _backlog(self, margin: float = 40) -> Backlog:
        """The diagrams with edges to route, and where. All of a small graph counts as in view."""
        surface = self._surface
        renderer, camera = surface.renderer, surface.camera
        if surface.scene.graph is None or not renderer.shows_detail(camera.zoom):
            return []
        view = camera.visible(surface.size()).grown(margin) if renderer.is_large else None
        areas = ((d, view and view.moved(-x, -y)) for d, (x, y) in surface.scene.diagram.nested())
        return [(diagram, area) for diagram, area in areas if diagram.wiring.is_waiting(area)]
