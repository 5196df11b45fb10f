"""Run Graphviz in another process, so that laying out a large graph never freezes the window."""

import json
import sys
from collections.abc import Callable

from PySide6.QtCore import QObject, QProcess, QTimer

from edgewise_codegen.layout import dot
from edgewise_codegen.layout.automatic import Plan
from edgewise_codegen.layout.geometry import Point

PATIENCE_MS = 15_000


class Arranger(QObject):
    """One layout at a time. If Graphviz fails or takes too long, the quick layout is delivered."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._job: tuple[Plan, Callable[[dict[str, Point]], None]] | None = None
        self._process = QProcess(self)
        self._process.finished.connect(self._deliver)
        self._process.errorOccurred.connect(self._deliver)
        self._timer = QTimer(self, singleShot=True, interval=PATIENCE_MS)
        self._timer.timeout.connect(self._process.kill)

    @property
    def busy(self) -> bool:
        return self._job is not None

    def start(self, plan: Plan, deliver: Callable[[dict[str, Point]], None]) -> None:
        self.cancel()
        self._job = plan, deliver
        # -P keeps the user's folder off the import path: opening a graph must run none of its code.
        self._process.start(sys.executable, ["-P", dot.__file__])
        self._process.write(json.dumps(plan.task()).encode())
        self._process.closeWriteChannel()
        self._timer.start()

    def cancel(self) -> None:
        self._job = None
        self._timer.stop()
        if self._process.state() != QProcess.ProcessState.NotRunning:
            self._process.kill()
            self._process.waitForFinished()

    def _deliver(self) -> None:
        if self._job is None:
            return
        (plan, deliver), self._job = self._job, None
        self._timer.stop()
        try:
            xs = json.loads(bytes(self._process.readAllStandardOutput().data()))
        except ValueError:
            deliver(plan.at_once())
        else:
            deliver(plan.positions(xs))
