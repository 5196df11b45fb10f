"""A canvas on a real document, with the little that a window does in between."""

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from edgewise_codegen import Document
from edgewise_codegen.edits.kinds import Batch
from edgewise_codegen.layout.file import Layout
from edgewise_editor.canvas.view import Canvas

PLAIN = Qt.KeyboardModifier.NoModifier


class Desk:
    def __init__(self, qtbot, path):
        self.document, self.canvas = Document.open(path), Canvas()
        self.changes, self.refusals = [], []
        self.wait_until = qtbot.waitUntil
        qtbot.addWidget(self.canvas)
        self.canvas.changed.connect(self.apply)
        self.canvas.refused.connect(self.refusals.append)
        self.canvas.resize(1000, 900)
        self.canvas.show()
        self.canvas.activateWindow()
        self.canvas.setFocus()
        qtbot.waitUntil(self.canvas.hasFocus)
        self.show(Layout())

    @property
    def graph(self):
        return self.document.graphs[-1]

    @property
    def edges(self):
        return {(edge.source, edge.label, edge.target) for edge in self.graph.topology.edges}

    @property
    def positions(self):
        return self.canvas.arrangement.positions

    def edge(self, source, target):
        return next(
            e for e in self.graph.topology.edges if (e.source, e.target) == (source, target)
        )

    def router(self, name):
        return next(router for router in self.graph.topology.routers if router.name == name)

    def show(self, layout, **options):
        self.canvas.show_graph(self.graph, layout, **options)
        self.wait_until(lambda: self.canvas.settled, timeout=60_000)

    def apply(self, change):
        self.changes.append(change)
        if change.edits:
            self.document.apply(Batch(change.edits))
        self.show(change.layout)

    def point(self, where):
        return where if isinstance(where, QPoint) else self.canvas.point_of(where)

    def click(self, where, modifier=PLAIN):
        QTest.mouseClick(self.canvas, Qt.MouseButton.LeftButton, modifier, self.point(where))

    def double_click(self, where):
        QTest.mouseDClick(self.canvas, Qt.MouseButton.LeftButton, pos=self.point(where))

    def drag(self, start, end, button=Qt.MouseButton.LeftButton, midway=None):
        start, end = self.point(start), self.point(end)
        QTest.mousePress(self.canvas, button, pos=start)
        for point in ((start + end) / 2, end):
            QTest.mouseMove(self.canvas, point)
            self.canvas.repaint()
        if midway:
            midway()
        QTest.mouseRelease(self.canvas, button, pos=end)

    def press(self, *keys, modifier=PLAIN):
        for key in keys:
            QTest.keyClick(QApplication.focusWidget(), getattr(Qt.Key, f"Key_{key}"), modifier)

    def type(self, text):
        QTest.keyClicks(QApplication.focusWidget(), text)

    def picture(self):
        return self.canvas.grab().toImage()


@pytest.fixture
def desk(qtbot, triage):
    return Desk(qtbot, triage)


@pytest.fixture
def desk_with(qtbot, tmp_path):
    def desk_with(wiring):
        path = tmp_path / "graph.py"
        head = "from edgewise import END, START, StateGraph\n\ndef step(state):\n    return {}\n\n"
        path.write_text(head + wiring, encoding="utf-8")
        return Desk(qtbot, path)

    return desk_with
