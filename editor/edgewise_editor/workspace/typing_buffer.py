"""Text that is being typed, held back until a pause and then read off the window's thread."""

from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from time import monotonic

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from edgewise_editor.workspace.open_file import OpenFile

PAUSE_MS = 150
SAME_STEP_SECONDS = 1.5


class TypingBuffer(QObject):
    """Whoever is about to change or save a file calls `settle` first."""

    read = Signal()
    typed = Signal()
    _finished = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._waiting: tuple[OpenFile, Path, str] | None = None
        self._reading: Future[None] | None = None
        self._last = float("-inf")
        self._worker = ThreadPoolExecutor(1, "reader")
        self._pause = QTimer(self, singleShot=True, interval=PAUSE_MS)
        self._pause.timeout.connect(self._start)
        self._finished.connect(self._collect, Qt.ConnectionType.QueuedConnection)

    @property
    def busy(self) -> bool:
        """Whether the screen holds newer text than the file does."""
        return bool(self._waiting or self._reading)

    @property
    def reading(self) -> bool:
        return self._reading is not None

    def put(self, file: OpenFile, path: Path, text: str) -> None:
        if self._waiting and self._waiting[:2] != (file, path):
            self.settle()
        self._waiting = file, path, text
        self._pause.start()
        self.typed.emit()

    def settle(self) -> None:
        """Return once the file has all that was typed."""
        while self.busy:
            self._start()
            self._finish()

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

        self._reading = self._worker.submit(read)

    def _collect(self) -> None:
        self._finish()
        if self._waiting:
            self._pause.start()

    def _finish(self) -> None:
        if self._reading:
            reading, self._reading = self._reading, None
            reading.result()
            self.read.emit()
