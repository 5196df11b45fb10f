"""Work that takes long, done off the window's thread."""

import gc
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

from PySide6.QtCore import QEventLoop, QMetaObject, QObject, Qt, Signal

from edgewise.collector import collector_paused

T = TypeVar("T")


def wait_for(future: Future[T]) -> T:
    """The result, while the window goes on working."""
    loop, queued = QEventLoop(), Qt.ConnectionType.QueuedConnection
    future.add_done_callback(lambda _: QMetaObject.invokeMethod(loop, "quit", queued))
    loop.exec()
    return future.result()


def uncollected(work: Callable[[], T]) -> T:
    """Do work that reads a large module, and keep the garbage collector off what it builds.

    The collector stops every thread, and would walk the new syntax tree three times over.
    """
    with collector_paused():
        result = work()
        gc.freeze()
    return result


class Background(QObject):
    """Only the result of the latest job is delivered. Its exception is raised in the window."""

    done = Signal(object)
    _ended = Signal(object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._pool = ThreadPoolExecutor(1, "edgewise-reading")
        self._latest: Future[Any] | None = None
        self._ended.connect(self._deliver, Qt.ConnectionType.QueuedConnection)

    def start(self, job: Callable[[], object]) -> None:
        self.cancel()
        self._latest = self._pool.submit(job)
        self._latest.add_done_callback(self._ended.emit)

    def cancel(self) -> None:
        latest, self._latest = self._latest, None
        if latest:
            latest.cancel()

    def close(self) -> None:
        self.cancel()
        self._pool.shutdown()

    def _deliver(self, future: Future[Any]) -> None:
        if future is self._latest:
            self._latest = None
            self.done.emit(future.result())
