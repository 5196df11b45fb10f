"""A user at the window: mouse and keyboard events only."""

import pytest
from PySide6.QtCore import QPoint, QPointF, Qt, QTimer
from PySide6.QtGui import QDragEnterEvent, QDragMoveEvent, QDropEvent, QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication, QLineEdit, QWidget

LEFT, PLAIN = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier


class User:
    def __init__(self, window, qtbot):
        self.window, self.bench, self.canvas = window, window.bench, window.canvas
        self.wait_until = qtbot.waitUntil
        self.settle()

    @property
    def text(self):
        return self.bench.file.text

    @property
    def nodes(self):
        return [node.name for node in self.bench.shown.topology.nodes]

    @property
    def edges(self):
        return {(edge.source, edge.label, edge.target) for edge in self.bench.shown.topology.edges}

    @property
    def messages(self):
        return " ".join(self.window.banners.texts.values())

    def settle(self):
        for _ in range(3):
            QApplication.processEvents()

    def press(self, *shortcuts):
        for shortcut in shortcuts:
            keys = QKeySequence(shortcut)[0]
            QTest.keyClick(_keyboard(), keys.key(), keys.keyboardModifiers())
            self.settle()

    def type(self, text):
        for number, line in enumerate(text.split("\n")):
            if number:
                self.press("Return")
            for letter in line:
                QTest.keyClicks(_keyboard(), letter)
        self.settle()

    def command(self, words):
        self.press("Ctrl+K")
        self.type(words + "\n")

    def find(self, name):
        """The visible control with this accessible name or text."""
        return next(
            widget
            for widget in self.window.findChildren(QWidget)
            if widget.isVisible()
            and name
            in (widget.accessibleName(), isinstance(widget, QAbstractButton) and widget.text())
        )

    def click(self, name):
        widget = self.find(name)
        QTest.mouseClick(widget, LEFT, pos=QPoint(8, widget.height() // 2))
        self.settle()

    def fill(self, name, text):
        self.click(name)
        self.press("Ctrl+A", "Backspace")
        self.type(text)

    def click_row(self, view, item, column=0):
        index = view.indexFromItem(item).siblingAtColumn(column)
        QTest.mouseClick(view.viewport(), LEFT, pos=view.visualRect(index).center())
        self.settle()

    def select(self, part, modifier=PLAIN):
        QTest.mouseClick(self.canvas, LEFT, modifier, self.canvas.point_of(part))
        self.settle()

    def drag(self, start, end):
        QTest.mousePress(self.canvas, LEFT, pos=start)
        for point in ((start + end) / 2, end):
            QTest.mouseMove(self.canvas, point)
        QTest.mouseRelease(self.canvas, LEFT, pos=end)
        self.settle()

    def wire(self, origin, target):
        self.drag(self.canvas.port_of(origin), self.canvas.point_of(target))

    def drop(self, title, point):
        """Drop a palette entry. Qt's own drag loop needs a window system, so send what it would."""
        palette = self.window.node_palette
        data = palette.mimeData(palette.findItems(title, Qt.MatchFlag.MatchExactly))
        for kind in (QDragEnterEvent, QDragMoveEvent, QDropEvent):
            event = kind(QPointF(point), Qt.DropAction.CopyAction, data, LEFT, PLAIN)
            QApplication.sendEvent(self.canvas, event)
        self.settle()

    def rename(self, name):
        self.press("F2", "Ctrl+A")
        self.type(name + "\n")

    def when_asked(self, answer):
        """Call `answer` with the next modal dialog."""

        def look():
            if dialog := QApplication.activeModalWidget():
                timer.stop()
                answer(dialog)

        timer = QTimer(self.window, interval=1, timeout=look)
        timer.start()

    def will_pick(self, path):
        def pick(dialog):
            dialog.findChild(QLineEdit, "fileNameEdit").setText(str(path))
            dialog.accept()

        self.when_asked(pick)

    def come_back(self):
        """Do what a window manager does when a dialog closes."""
        self.window.activateWindow()
        self.wait_until(self.window.isActiveWindow)


def _keyboard():
    return QApplication.activePopupWidget() or QApplication.focusWidget()


@pytest.fixture
def user_of(open_window, qtbot):
    return lambda path=None: User(open_window(path, features=False), qtbot)


@pytest.fixture
def user(user_of, triage):
    return user_of(triage)
