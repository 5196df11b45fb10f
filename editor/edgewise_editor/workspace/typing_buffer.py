"""Changes that are read off the window's thread: typing after a pause, and any to a large file."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from functools import partial
from pathlib import Path
from time import monotonic
from typing import Any, TypeVar

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from edgewise_editor.workspace.background import uncollected, wait_for
from edgewise_editor.workspace.held_input import HeldInput
from edgewise_editor.workspace.open_file import OpenFile

T = TypeVar("T")

PAUSE_MS = 150
SAME_STEP_SECONDS = 1.5


class TypingBuffer(QObject):
    """Whoever is about to change or save a file calls `settle` first."""

    read = Signal()
    typed = Signal()
    released = Signal()
    """`carry_out` has given a file back, whether or not it changed."""
    _finished = Signal()

    def __init__(self, parent: QObject, held: HeldInput) -> None:
        super().__init__(parent)
        self._held = held
        self._is_large = False
        self._waiting: tuple[OpenFile, Path, str] | None = None
        self._reading: Future[None] | None = None
        self._changing: Future[Any] | None = None
        self._last = float("-inf")
        self._worker = ThreadPoolExecutor(1, "reader")
        self._pause = QTimer(self, singleShot=True, interval=PAUSE_MS)
        self._pause.timeout.connect(self._start)
        self._finished.connect(self._collect, Qt.ConnectionType.QueuedConnection)

    @property
    def busy(self) -> bool:
        """Whether the screen holds newer text than the file does."""
        return bool(self._waiting) or self.reading

    @property
    def reading(self) -> bool:
        """Whether a file is in the other thread's hands."""
        return self._reading is not None or self.changing

    @property
    def changing(self) -> bool:
        """Whether `carry_out` is waiting. No other change may begin until it returns."""
        return self._changing is not None

    def carry_out(self, file: OpenFile, change: Callable[[], T]) -> T:
        """Make a change to `file`. For a large one, what would change the file is held."""
        self.settle()
        if not file.is_large:
            return change()
        future = self._worker.submit(lambda: uncollected(change))
        self._changing = future
        try:
            return self._wait_for(future)
        finally:
            self._changing = None
            self.released.emit()

    def unread(self, file: OpenFile) -> dict[Path, str]:
        """What was typed for `file` since the last pause."""
        return (
            {self._waiting[1]: self._waiting[2]}
            if self._waiting and self._waiting[0] is file
            else {}
        )

    def put(self, file: OpenFile, path: Path, text: str) -> None:
        if self._waiting and self._waiting[:2] != (file, path):
            self.settle()
        self._waiting = file, path, text
        self._pause.start()
        self.typed.emit()

    def settle(self) -> None:
        """Return once the file has all that was typed."""
        if self._changing:
            wait([self._changing])
        while self._waiting or self._reading:
            self._start()
            if self._reading and self._is_large:
                self._wait_for(self._reading)
            self._finish()

    def _wait_for(self, future: Future[T]) -> T:
        with self._held.hold():
            return wait_for(future)

    def _start(self) -> None:
        if self._reading or not self._waiting:
            return
        (file, path, text), self._waiting = self._waiting, None
        join = monotonic() - self._last < SAME_STEP_SECONDS
        self._last = monotonic()

        def read() -> None:
            try:
                file.type(text, path, join=join)
            finally:
                self._finished.emit()

        self._is_large = file.is_large
        self._reading = self._worker.submit(partial(uncollected, read) if self._is_large else read)

    def _collect(self) -> None:
        self._finish()
        if self._waiting:
            self._pause.start()

    def _finish(self) -> None:
        if self._reading:
            reading, self._reading = self._reading, None
            reading.result()
            self.read.emit()
