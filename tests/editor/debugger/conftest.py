"""A user who runs graphs, in a real window with real child processes."""

import textwrap

import pytest
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from edgewise_editor.debugger import install
from edgewise_editor.debugger.assembly import Debugger
from tests.editor.window.user import LEFT, User

HEAD = """\
import logging, operator, os, time
from pathlib import Path
from typing import Annotated, TypedDict
"""
IMPORTS = {
    "edgewise": "from edgewise import END, START, RetryPolicy, Send, StateGraph, interrupt\n",
    "langgraph": "from langgraph.graph import END, START, StateGraph\n"
    "from langgraph.types import RetryPolicy, Send, interrupt\n",
}


class Tester(User):
    __test__ = False

    def __init__(self, window, qtbot):
        install(window)
        super().__init__(window, qtbot)
        self.debugger = window.findChild(Debugger)
        self.control, self.section = self.debugger.control, self.debugger.section

    @property
    def card(self):
        return self.debugger.attention.card if self.debugger.attention.showing else None

    @property
    def overlay(self):
        return self.debugger.stage.overlay

    @property
    def state(self):
        return {key: value.json() for key, value in self.control.viewer.trace.log.state().items()}

    @property
    def runs(self):
        rows = self.debugger.runs.rows
        return [rows.item(index).text() for index in range(rows.count())]

    def column(self, number):
        rows = self.debugger.trace.table.rows
        return [rows.index(row, number).data() for row in range(rows.rowCount())]

    def until(self, condition):
        self.wait_until(lambda: bool(condition()), timeout=60_000)
        self.settle()

    def wait(self):
        """Until the run stands still."""
        self.until(lambda: self.control.runner.phase != "running")

    def enter_dialog(self):
        self.control.dialog.activateWindow()
        self.until(self.control.dialog.isActiveWindow)

    def submit(self, **fields):
        self.enter_dialog()
        for name, text in fields.items():
            self.fill(name, text)
        self.press("Return")
        assert self.control.dialog is None, self.control.dialog.problem.text()
        self.come_back()

    def run(self, key="F5", **fields):
        self.press(key)
        self.submit(**fields)
        self.wait()

    def choose(self, title):
        self.click(title)
        self.wait()

    def pick_crossing(self, row):
        table = self.debugger.trace.table
        index = table.rows.index(row, 1)
        table.scrollTo(index)
        QTest.mouseClick(table.viewport(), LEFT, pos=table.visualRect(index).center())
        self.settle()

    def pick_run(self, row):
        rows = self.debugger.runs.rows
        rows.scrollToItem(rows.item(row))
        self.click_row(rows, rows.item(row))

    def tab(self, panel):
        tabs = self.window.side if panel is self.debugger.compare else self.window.bottom
        bar = tabs.tabBar()
        QTest.mouseClick(bar, LEFT, pos=bar.tabRect(tabs.indexOf(panel)).center())
        self.settle()

    def rewrite(self, old, new):
        """Change the module as an IDE would."""
        path = self.bench.file.path
        path.write_text(path.read_text().replace(old, new))
        self.until(lambda: new in self.text)

    def confirm(self, title):
        box = QApplication.activeModalWidget()
        QTest.mouseClick(next(b for b in box.buttons() if b.text() == title), LEFT)
        self.come_back()


@pytest.fixture
def tester_of(open_window, qtbot):
    return lambda path: Tester(open_window(path, features=False), qtbot)


@pytest.fixture
def tester(tester_of, triage):
    return tester_of(triage)


@pytest.fixture
def tester_with(tester_of, tmp_path):
    def tester_with(source, engine="edgewise"):
        path = tmp_path / "a project" / "flow.py"
        path.parent.mkdir()
        path.write_text(HEAD + IMPORTS[engine] + textwrap.dedent(source), encoding="utf-8")
        return tester_of(path)

    return tester_with
