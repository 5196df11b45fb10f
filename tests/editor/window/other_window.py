"""A window in a process of its own, which does one thing until it is killed."""

import sys
from itertools import count
from pathlib import Path

from PySide6.QtTest import QTest

from edgewise.project import Target
from edgewise_editor.workspace import application
from tests.editor.debugger.conftest import Tester
from tests.editor.window.user import User


class Waiter:
    def waitUntil(self, condition, timeout=None):
        while not condition():
            QTest.qWait(5)


def save_for_ever(window):
    user = User(window, Waiter())
    user.select("send")
    for number in count(1):
        user.rename(f"send_{number}")
        user.press("Ctrl+S")
        assert not user.bench.file.modified, user.messages
        print("begun" if number == 1 else "saved", flush=True)


def run(window):
    tester = Tester(window, Waiter())
    tester.press("F5")
    tester.submit()
    tester.until(lambda: tester.control.runner.run)
    print("begun", flush=True)


if __name__ == "__main__":
    app = application.start_qt()
    window = application.open_window(Target(Path(sys.argv[2])))
    window.activateWindow()
    Waiter().waitUntil(window.isActiveWindow)
    {"save_for_ever": save_for_ever, "run": run}[sys.argv[1]](window)
    app.exec()
