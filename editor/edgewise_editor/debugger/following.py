"""Keeps a growing view at its end, until the user scrolls away from there."""

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QScrollBar


class Following(QObject):
    def __init__(self, bar: QScrollBar) -> None:
        super().__init__(bar)
        self._bar = bar
        self.active = True
        bar.valueChanged.connect(self._scrolled)
        bar.rangeChanged.connect(self._grown)

    def _scrolled(self, value: int) -> None:
        self.active = value == self._bar.maximum()

    def _grown(self) -> None:
        if self.active:
            self._bar.setValue(self._bar.maximum())
