"""Messages and questions that float over the foot of the canvas, so that nothing shifts."""

from collections.abc import Callable
from functools import partial
from typing import Literal

from PySide6.QtCore import QEvent, QObject, QPoint, QRect, Qt, QTimer, Signal
from PySide6.QtWidgets import QFrame, QLabel, QWidget

from edgewise_editor.panels.widgets import button, icon_button, label, row
from edgewise_editor.speech import announce
from edgewise_editor.theme import icon

Tone = Literal["info", "warning", "error"]
Choice = tuple[str, Callable[[], object]]

INFO_MS = 8000
LONGEST = 600
WIDEST = 300
_LOOKS = {
    "info": ("card", "information-outline", "accent"),
    "warning": ("question", "alert-outline", "amber"),
    "error": ("failure", "alert-circle-outline", "red"),
}


class Banners(QObject):
    covered = Signal(QRect)
    """The part of the screen that banners hide."""

    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        self._window = self._over = window
        self._shown: dict[str, tuple[QFrame, QLabel]] = {}

    @property
    def texts(self) -> dict[str, str]:
        return {key: message.text() for key, (_, message) in self._shown.items()}

    def float_over(self, widget: QWidget) -> None:
        self._over = widget
        widget.installEventFilter(self)
        self._arrange()

    def post(
        self, key: str, text: str, *choices: Choice, tone: Tone = "info", closable: bool = True
    ) -> None:
        """Show `text` in place of the last one under `key`. Mere information goes by itself."""
        self.dismiss(key)
        role, picture, color = _LOOKS[tone]
        frame = QFrame(self._window)
        frame.setProperty("role", role)
        frame.setAccessibleName(text)
        sign = QLabel()
        sign.setPixmap(icon(picture, color).pixmap(18, 18))
        message = label(text if len(text) <= LONGEST else f"{text[:LONGEST]}…")
        message.setWordWrap(True)
        message.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        layout = row(sign, message, on=frame, spacing=10)
        layout.setContentsMargins(12, 8, 8, 8)
        layout.setStretchFactor(message, 1)
        for title, run in choices:
            layout.addWidget(button(title, partial(self._choose, key, run, closable)))
        if closable:
            layout.addWidget(icon_button("close", "Dismiss", partial(self.dismiss, key)))
        if tone == "info" and not choices:
            timer = QTimer(frame, singleShot=True)
            timer.timeout.connect(partial(self.dismiss, key))
            timer.start(INFO_MS)
        self._shown[key] = frame, message
        frame.show()
        self._arrange()
        announce(frame, text)

    def dismiss(self, key: str) -> None:
        if key in self._shown:
            frame, _ = self._shown.pop(key)
            frame.hide()
            frame.deleteLater()
            self._arrange()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Resize, QEvent.Type.Move, QEvent.Type.Show):
            self._arrange()
        return False

    def _choose(self, key: str, run: Callable[[], object], closable: bool) -> None:
        if closable:
            self.dismiss(key)
        run()

    def _arrange(self) -> None:
        foot = self._over.mapTo(self._window, QPoint(12, self._over.height()))
        bottom, covered = foot.y() - 12, QRect()
        for frame, message in reversed(self._shown.values()):
            around = frame.sizeHint().width() - message.sizeHint().width()
            wanted = around + message.fontMetrics().horizontalAdvance(message.text()) + 8
            width = max(
                min(wanted, self._over.width() - 24, around + WIDEST),
                frame.minimumSizeHint().width(),
            )
            height = frame.heightForWidth(width)
            frame.setGeometry(foot.x(), bottom - height, width, height)
            frame.raise_()
            bottom -= height + 6
            covered |= QRect(frame.mapToGlobal(QPoint()), frame.size())
        self.covered.emit(covered)
