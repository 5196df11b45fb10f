"""A lock for what hundreds of threads take briefly and often."""

from threading import Lock, RLock
from time import sleep

RETRY_SECONDS = 0.0002


class BusyLock:
    """Re-entrant, and only ever taken by the thread that is running.

    A plain lock passes to a sleeping waiter. Its last holder then blocks at its next turn, and from
    there on each turn costs a change of thread.
    """

    __slots__ = ("_held", "_queue")

    def __init__(self) -> None:
        self._held = RLock()
        self._queue = Lock()

    def __enter__(self) -> None:
        if not self._held.acquire(False):
            with self._queue:
                while not self._held.acquire(False):
                    sleep(RETRY_SECONDS)

    def __exit__(self, *exception: object) -> None:
        self._held.release()
