"""The child's events, sent in order, with a fast run's crossings gathered into few messages."""

import threading
import time
from collections.abc import Iterable
from typing import BinaryIO

from edgewise.graph.topology import Edge
from edgewise.host.protocol import Advanced, Event, Finished, Held, Started, dumps

GATHER = 0.016
TICK = 0.05


class Outbox:
    def __init__(self, pipe: BinaryIO) -> None:
        self._pipe = pipe
        self._lock = threading.RLock()
        self._edges: list[Edge] = []
        self._sent = 0.0
        self._running = threading.Event()
        threading.Thread(target=self._tick, name="edgewise-outbox", daemon=True).start()

    def crossed(self, edges: Iterable[Edge]) -> None:
        with self._lock:
            self._edges += edges
            self._running.set()
            if time.monotonic() - self._sent > GATHER:
                self._advance()

    def send(self, event: Event) -> None:
        with self._lock:
            ending = isinstance(event, Held | Finished)
            if self._edges or (ending and self._running.is_set()):
                self._advance()
            self._write(event)
            if ending:
                self._running.clear()
            elif isinstance(event, Started):
                self._running.set()

    def _tick(self) -> None:
        """Tasks start and make notes between steps, and the editor should look."""
        while self._running.wait():
            time.sleep(TICK)
            with self._lock:
                if self._running.is_set():
                    self._advance()

    def _advance(self) -> None:
        edges, self._edges = tuple(self._edges), []
        self._write(Advanced(edges))
        if edges:
            self._sent = time.monotonic()

    def _write(self, event: Event) -> None:
        self._pipe.write(dumps(event))
        self._pipe.flush()
