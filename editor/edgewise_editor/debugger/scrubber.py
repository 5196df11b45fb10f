"""A slider that replays a run on the canvas."""

from PySide6.QtCore import QSize, Qt, QTimer
from PySide6.QtWidgets import QSlider, QWidget

from edgewise_editor.debugger.viewer import Viewer
from edgewise_editor.panels.widgets import icon_button, row
from edgewise_editor.theme import icon

BEAT_MS = 500
LONGEST_MS = 20_000
"""A long run is played faster, so that it takes no longer than this."""


class Scrubber(QWidget):
    """Each notch is a crossing. One more, at the right end, is the run as it stands."""

    def __init__(self, viewer: Viewer, parent: QWidget) -> None:
        super().__init__(parent)
        self._viewer = viewer
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setAccessibleName("Position in the run")
        self.slider.valueChanged.connect(self._scrub)
        self._play = icon_button("play", "Replay the run", self.toggle)
        self._play.setIconSize(QSize(14, 14))
        self._timer = QTimer(self)
        self._timer.timeout.connect(self._beat)
        self.slider.sliderPressed.connect(self._halt)
        self.setCursor(Qt.CursorShape.ArrowCursor)
        row(self._play, self.slider, on=self, spacing=2)
        viewer.opened.connect(self._halt)
        for signal in (viewer.opened, viewer.advanced, viewer.moved):
            signal.connect(self._show)

    def toggle(self) -> None:
        if self._timer.isActive():
            self._halt()
        elif crossings := self.slider.maximum():
            if not self._viewer.replaying:
                self.slider.setValue(0)
            self._timer.start(max(min(BEAT_MS, LONGEST_MS // crossings), 40))
            self._play.setIcon(icon("pause"))

    def _halt(self) -> None:
        self._timer.stop()
        self._play.setIcon(icon("play"))

    def _beat(self) -> None:
        stride = max(1, self.slider.maximum() * self._timer.interval() // LONGEST_MS)
        self.slider.setValue(self.slider.value() + stride)

    def _scrub(self, notch: int) -> None:
        self._viewer.move(notch if notch < self.slider.maximum() else None, replaying=True)

    def _show(self) -> None:
        viewer = self._viewer
        end = len(viewer.trace.log.crossings) if viewer.trace else 0
        self.slider.blockSignals(True)
        self.slider.setMaximum(end)
        self.slider.setPageStep(max(1, end // 10))
        self.slider.setValue((viewer.position or 0) if viewer.replaying else end)
        self.slider.blockSignals(False)
        if not viewer.replaying and self._timer.isActive():
            self._halt()
