"""Work that is put off until the current event is over, but is in the very next picture."""

from collections.abc import Callable

from PySide6.QtCore import QObject, Qt, Signal


class BeforePaint(QObject):
    """Runs once, however often it is asked. A timer would run after painting, and paint again."""

    _asked = Signal()

    def __init__(self, parent: QObject, run: Callable[[], object]) -> None:
        super().__init__(parent)
        self._run, self._due = run, False
        self._asked.connect(self._do, Qt.ConnectionType.QueuedConnection)

    def ask(self) -> None:
        if not self._due:
            self._due = True
            self._asked.emit()

    def _do(self) -> None:
        self._due = False
        self._run()
