"""Every kind of gesture, from its last input event until its result is painted."""

import time
from functools import partial
from statistics import median

from PySide6.QtCore import QEvent, QMimeData, QObject, QPoint, QPointF, Qt
from PySide6.QtGui import QDragEnterEvent, QDropEvent, QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLineEdit

from edgewise.graph.topology import Edge
from edgewise.project import Target
from edgewise_editor.canvas.intent import PALETTE_MIME
from edgewise_editor.workspace import application
from tests.benchmarks.bench_codegen import module_text
from tests.benchmarks.report import against_limit

ROUNDS = 5
LEFT, PLAIN = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
IN_PANELS = ("key", "attempts", "Type code")
"""Gestures whose result is not on the canvas."""
NODE, EDGE = "n23", Edge("n23", "n24")


def strike(shortcut):
    keys = QKeySequence(shortcut)[0]
    QTest.keyClick(QApplication.focusWidget(), keys.key(), keys.keyboardModifiers())


def press(*shortcuts):
    for shortcut in shortcuts:
        strike(shortcut)
        QApplication.processEvents()


def last_key(*shortcuts):
    """Press all but the last, and give what presses that."""
    press(*shortcuts[:-1])
    return partial(strike, shortcuts[-1])


def entered(text):
    press("Ctrl+A")
    QTest.keyClicks(QApplication.focusWidget(), text)
    return last_key("Return")


def table(window):
    """For each gesture: what is selected, and what does all of it but the last event."""
    canvas, bench = window.canvas, window.bench
    router = next(router for router in bench.shown.topology.routers if router.source == "n25")
    key = bench.shown.topology.keys[1]

    def drag(start, end):
        QTest.mousePress(canvas, LEFT, pos=start)
        QTest.mouseMove(canvas, end)
        return partial(QTest.mouseRelease, canvas, LEFT, pos=end)

    def after(shortcut, text):
        press(shortcut)
        return entered(text)

    def field(name, text):
        press("Ctrl+3")
        lines = window.inspector.findChildren(QLineEdit)
        next(x for x in lines if x.isVisible() and x.accessibleName() == name).setFocus()
        return entered(text)

    def drop(title, part):
        data, at = QMimeData(), QPointF(canvas.point_of(part))
        entries = window.node_palette.entries.values()
        data.setData(PALETTE_MIME, next(e.key for e in entries if e.title == title).encode())

        def send(kind):
            QApplication.sendEvent(canvas, kind(at, Qt.DropAction.CopyAction, data, LEFT, PLAIN))

        send(QDragEnterEvent)
        return partial(send, QDropEvent)

    def add_key():
        press("Ctrl+Shift+K")
        QTest.qWaitForWindowActive(QApplication.activeModalWidget())
        return entered("votes")

    def note():
        press("N")
        QTest.keyClicks(QApplication.focusWidget(), "a note")
        return last_key("Esc")

    def type_code():
        press("Ctrl+Return", "End")
        QTest.keyClicks(QApplication.focusWidget(), " # why")
        bench.typing.settle()
        return lambda: (strike("Backspace"), bench.typing.settle())

    point, port = canvas.point_of, canvas.port_of
    templates = [e.title for e in window.node_palette.entries.values() if e.source or e.drop]
    return {
        "Select a node": ([], lambda: partial(QTest.mouseClick, canvas, LEFT, pos=point(NODE))),
        "Move a node": ([NODE], lambda: drag(point(NODE), point(NODE) + QPoint(90, 0))),
        "Connect two nodes": ([NODE], lambda: drag(port(NODE), point("n25"))),
        "Connect a router": ([router], lambda: drag(port(router), point("n24"))),
        "Reconnect an edge": ([EDGE], lambda: last_key("C", "Down", "Return")),
        "Add a node": ([NODE], partial(after, "A", "function")),
        "Add a node after a router": ([router], partial(after, "A", "function")),
        "Insert a node into an edge": ([EDGE], partial(drop, "Function", EDGE)),
        "Add a router": ([NODE], partial(drop, "Router", NODE)),
        "Turn an edge into a router": ([EDGE], partial(drop, "Router", EDGE)),
        "Turn a router into an edge": ([router], partial(after, "Ctrl+K", "into an edge")),
        **{f"Drop {title} on a node": ([NODE], partial(drop, title, NODE)) for title in templates},
        "Drop Map over a list on an edge": ([EDGE], partial(drop, "Map over a list", EDGE)),
        "Drop Agent on a router": ([router], partial(drop, "Agent", router)),
        "Rename a node": ([NODE], partial(after, "F2", "renamed")),
        "Rename a router": ([router], partial(after, "F2", "renamed")),
        "Rename a label": ([router.edges[0]], partial(after, "F2", "renamed")),
        "Set a node's attempts": ([NODE], partial(field, "Attempts", "3")),
        "Add a state key": ([], add_key),
        "Rename a state key": ([key], partial(field, "Name", "points")),
        "Change a key's type": ([key], partial(field, "Type", "float")),
        "Delete a node": ([NODE], partial(last_key, "Del")),
        "Delete an edge": ([EDGE], partial(last_key, "Del")),
        "Duplicate two nodes": ([NODE, "n24"], partial(last_key, "Ctrl+D")),
        "Paste two nodes": ([NODE, "n24"], partial(last_key, "Ctrl+C", "Ctrl+V")),
        "Extract a subgraph": ([NODE, "n24"], partial(last_key, "Ctrl+G")),
        "Inline a subgraph": ([NODE, "n24"], partial(last_key, "Ctrl+G", "Ctrl+Shift+G")),
        "Expand a subgraph": ([NODE, "n24"], partial(last_key, "Ctrl+G", "E")),
        "Write a note": ([], note),
        "Type code, without the pause": ([NODE], type_code),
        "Undo": ([NODE], partial(last_key, "Del", "Ctrl+Z")),
        "Redo": ([NODE], partial(last_key, "Del", "Ctrl+Z", "Ctrl+Y")),
    }


class Painted(QObject):
    """Notes when the canvas has been painted and handed to the screen."""

    def __init__(self, canvas, bench, clock):
        super().__init__(canvas)
        self.at, self._clock, self._seen = None, clock, False
        canvas.installEventFilter(self)
        bench.redraw.connect(self._drawn)

    def start(self):
        self.at, self._seen = None, False

    def eventFilter(self, watched, event):
        self._seen |= event.type() == QEvent.Type.Paint
        return False

    def _drawn(self):
        if self._seen:
            self.at = self._clock()


def timings(folder, nodes, clock=time.perf_counter):
    """For each gesture, the milliseconds until its result is painted, and until all else is."""
    path = folder / f"pipeline_{nodes}.py"
    path.write_text(module_text(nodes))
    window = application.open_window(Target(path))
    application.install_features(window)
    canvas, bench = window.canvas, window.bench

    def come_to_rest():
        window.activateWindow()
        QTest.qWait(60)
        while not (bench.shown and canvas.settled and window.isActiveWindow()):
            QTest.qWait(20)

    come_to_rest()
    canvas.zoom_reset()
    painted = Painted(canvas, bench, clock)
    for title, (selection, prepare) in table(window).items():
        times = []
        for _ in range(ROUNDS):
            for part in ("n21", "n27"):
                canvas.reveal(part)
            bench.select(selection)
            canvas.setFocus()
            come_to_rest()
            finish = prepare()
            QTest.qWait(100)
            before = bench.file.text, canvas.arrangement, bench.selection
            painted.start()
            started = clock()
            finish()
            QApplication.processEvents()
            ended, early = clock(), not any(word in title for word in IN_PANELS) and painted.at
            times.append(((early or ended) - started, ended - started))
            after = bench.file.text, canvas.arrangement, bench.selection
            assert after != before, (title, window.banners.texts)
            canvas.commit_field()
            while bench.file.can_undo:
                bench.undo()
            come_to_rest()
        yield title, *(median(each) * 1000 for each in zip(*times, strict=True))
    window.close()


def gestures(folder, nodes, limit):
    lags = []
    for title, shown, whole in timings(folder, nodes):
        against_limit(f"{title}, {nodes:,} nodes", shown, "ms", limit)
        lags.append(whole - shown)
    against_limit(
        f"Longest wait for the panels to follow the canvas, {nodes:,} nodes", max(lags), "ms"
    )
