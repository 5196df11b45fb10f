"""The window's one child process: what it is asked, and what it is doing."""

from collections import deque
from collections.abc import Callable
from functools import partial
from pathlib import Path
from threading import Thread
from typing import TYPE_CHECKING, Literal

from PySide6.QtCore import QObject, Qt, Signal

from edgewise.host.protocol import (
    Advanced,
    Controls,
    Event,
    Finished,
    Held,
    Loaded,
    Order,
    Printed,
    Proceed,
    Request,
    RunNode,
    Started,
)
from edgewise.project import Target
from edgewise_editor.runs.site import HERE

if TYPE_CHECKING:
    from edgewise_editor.runs.session import Session

Phase = Literal["idle", "running", "held"]

KEPT_PRINTS = 2000


class Runner(QObject):
    """Starts nothing until `prepare` or `request` is called."""

    changed = Signal()
    loaded = Signal(object)
    started = Signal(object)
    advanced = Signal()
    noticed = Signal(str)
    finished = Signal(object, object)
    """The request, which is None for a module that failed to load before one, and its end."""
    _arrived = Signal(int, object)

    def __init__(self, parent: QObject, python: Callable[[], Path | None]) -> None:
        super().__init__(parent)
        self._python = python
        self._session: Session | None = None
        self._closing: list[Thread] = []
        self._generation = 0
        self._request: Request | None = None
        self.site = HERE
        self.target: Target | None = None
        self.built: Loaded | None = None
        self.held: Held | None = None
        self.run: str | None = None
        self.printed: deque[Printed] = deque(maxlen=KEPT_PRINTS)
        """Output that is in no run's log: from importing the module, or from a node run alone."""
        self._arrived.connect(self._receive, Qt.ConnectionType.QueuedConnection)

    @property
    def phase(self) -> Phase:
        return "idle" if self._request is None else "held" if self.held else "running"

    def prepare(self, target: Target) -> "Session":
        """Have the module imported, afresh if it or anything that it read has changed."""
        from edgewise_editor.runs.session import Session

        session = self._session
        if session and session.alive and not session.stale and self.target == target:
            return session
        self.discard()
        self.target = target
        self.printed.clear()
        forward = partial(self._forward, self._generation)
        self._session = Session(target, forward, self._python(), self.site)
        return self._session

    def request(self, target: Target, request: Request, controls: Controls) -> None:
        session = self.prepare(target)
        if isinstance(request, RunNode):
            self.printed.clear()
        self._request = request
        session.send(controls)
        session.send(request)
        self.changed.emit()

    def order(self, order: Order) -> None:
        if self._session and self._request:
            self._session.send(order)
            if isinstance(order, Proceed):
                self.held = None
                self.changed.emit()

    def stop(self) -> None:
        if self._session:
            self._session.stop()

    def discard(self) -> None:
        """Let the child go. Its exit handlers may take a while, so that is not waited for."""
        if self._session:
            self._closing = [thread for thread in self._closing if thread.is_alive()]
            self._closing.append(Thread(target=self._session.close))
            self._closing[-1].start()
        self._generation += 1
        self._session = self._request = self.built = self.held = self.run = None

    def close(self) -> None:
        self.discard()
        for thread in self._closing:
            thread.join()

    def _forward(self, generation: int, event: Event) -> None:
        """On the session's thread. What a run prints is read from its log instead."""
        stored = isinstance(event, Printed) and event.node is not None
        if not stored or isinstance(self._request, RunNode):
            self._arrived.emit(generation, event)

    def _receive(self, generation: int, event: Event) -> None:
        if generation != self._generation:
            return
        match event:
            case Loaded():
                self.built = event
                self.loaded.emit(event)
            case Started():
                self.run = event.run
                self.started.emit(event)
                self.changed.emit()
            case Advanced():
                self.advanced.emit()
            case Printed(kind="notice"):
                self.noticed.emit(event.text.strip())
            case Printed() if self.run is None:
                self.printed.append(event)
            case Held():
                self.held = event
                self.changed.emit()
            case Finished():
                request, self._request, self.held, self.run = self._request, None, None, None
                self.changed.emit()
                self.finished.emit(request, event)
