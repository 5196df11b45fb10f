"""Keys and clicks that arrive while a file is being changed wait their turn. Looking does not."""

from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

from PySide6.QtCore import QEvent, QObject, Qt, QTimer
from PySide6.QtGui import (
    QInputMethodEvent,
    QKeyEvent,
    QKeySequence,
    QMouseEvent,
    QSinglePointEvent,
    QWindow,
)
from PySide6.QtWidgets import QApplication, QMenu, QScrollBar, QTabBar, QWidget
from shiboken6 import isValid

Key, Button = Qt.Key, Qt.MouseButton
_MODIFIERS = (Key.Key_Shift, Key.Key_Control, Key.Key_Alt, Key.Key_Meta)


class HeldInput(QObject):
    """Input is held as the window system sent it, so that it later meets the new graph and focus.

    Scrolling, panning, zooming and menus pass at once, unless that would change what a waiting
    key or click lands on. `keys` and `buttons` are further ones that only look, and `canvas`
    pans while Space is down.
    """

    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        self.keys: list[QKeySequence] = []
        self.buttons: list[QWidget] = []
        self.canvas: QWidget | None = None
        self._window = window
        self._waiting: deque[Callable[[], object]] = deque()
        self._holds = 0
        self._click_waits = self._dragging = self._space = False
        self._replayed: QEvent | None = None
        self._next = QTimer(self, singleShot=True)
        self._next.timeout.connect(self._release_one)

    @property
    def holding(self) -> bool:
        return self._holds > 0

    @contextmanager
    def hold(self) -> Iterator[None]:
        self._holds += 1
        _application().installEventFilter(self)
        QApplication.setOverrideCursor(Qt.CursorShape.BusyCursor)
        try:
            yield
        finally:
            QApplication.restoreOverrideCursor()
            self._holds -= 1
            self._go_on()

    def in_turn(self, run: Callable[[], object]) -> None:
        """Call `run` now, or once the change under way is done."""
        if self.holding:
            self._waiting.append(run)
        else:
            run()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event is self._replayed:
            return False
        if isinstance(event, QInputMethodEvent):
            self._waiting.append(partial(self._compose, event.clone()))
        elif not isinstance(watched, QWindow) or self._in_menu():
            return False
        elif isinstance(event, QKeyEvent) and not self._key_passes(event):
            # A key whose override is accepted sets off no shortcut until it is sent again.
            if event.type() != QEvent.Type.ShortcutOverride:
                self._waiting.append(partial(self._press, event.clone()))
        elif isinstance(event, QSinglePointEvent) and not self._pointer_passes(event):
            self._click_waits = True
            self._waiting.append(partial(self._send, watched, event.clone()))
        else:
            return False
        event.accept()
        return True

    def _in_menu(self) -> bool:
        return not self._waiting and isinstance(QApplication.activePopupWidget(), QMenu)

    def _key_passes(self, event: QKeyEvent) -> bool:
        if event.type() == QEvent.Type.ShortcutOverride and self._replayed and not self.holding:
            return True
        if self._waiting:
            return False
        if event.key() == Key.Key_Space and QApplication.focusWidget() is self.canvas:
            self._space = event.type() != QEvent.Type.KeyRelease
            return True
        idle = event.type() == QEvent.Type.KeyRelease or event.key() in _MODIFIERS
        return idle or QKeySequence(event.keyCombination()) in self.keys

    def _pointer_passes(self, event: QSinglePointEvent) -> bool:
        if event.type() == QEvent.Type.Enter:
            return True
        if self._click_waits:
            return False
        under = self._window.childAt(self._window.mapFromGlobal(event.globalPosition().toPoint()))
        if not isinstance(event, QMouseEvent):
            return not isinstance(under, QTabBar)
        if (event.buttons() | event.button()) in (Button.NoButton, Button.MiddleButton):
            return True
        if event.isBeginEvent() or event.type() == QEvent.Type.MouseButtonDblClick:
            looks = isinstance(under, QScrollBar) or (under in self.buttons and not self._waiting)
            pans = self._space and under is self.canvas
            self._dragging = event.button() == Button.LeftButton and (looks or pans)
        return self._dragging

    def _go_on(self) -> None:
        if self._waiting:
            self._next.start()
        elif not self.holding:
            _application().removeEventFilter(self)
            self._click_waits = self._dragging = self._space = False

    def _release_one(self) -> None:
        """One for each turn of the event loop, as if it had come just now."""
        if self._waiting and not self.holding:
            run = self._waiting.popleft()
            # First, since `run` may open a dialog, which the keys after it are meant for.
            self._go_on()
            run()

    def _press(self, event: QEvent) -> None:
        top = QApplication.activePopupWidget() or QApplication.activeModalWidget() or self._window
        self._send(top.windowHandle(), event)

    def _compose(self, event: QEvent) -> None:
        self._send(QApplication.focusObject(), event)

    def _send(self, receiver: QObject | None, event: QEvent) -> None:
        if receiver and isValid(receiver):
            self._replayed = event
            QApplication.sendEvent(receiver, event)
            self._replayed = None


def _application() -> QObject:
    application = QApplication.instance()
    assert application
    return application
