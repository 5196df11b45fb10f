"""Launch and gesture times of the real window. With no display it is drawn off screen.

A launch is timed from before the process starts until the canvas has painted the example. A
gesture is timed from its last input event until the window has painted the result. A stall is the
longest time in which the window's event loop did not turn, and so painted nothing.
"""

import os
import subprocess
import sys
import tempfile
import time
from itertools import pairwise
from pathlib import Path
from statistics import median

from edgewise_editor.examples import copy_example, examples
from tests.benchmarks.bench_codegen import module_text
from tests.benchmarks.report import LARGE, against_limit, heading

ROUNDS = 7
LAUNCH = """
import os, sys, time
from edgewise_editor.cli import main
from edgewise_editor.workspace import application

def drawn(window):
    assert window.canvas.settled and window.canvas.arrangement.positions
    print(time.time(), flush=True)
    os._exit(0)

application.install_features = drawn
main(sys.argv[1:])
"""
EMPTY_WINDOW = """
import os, time
from PySide6.QtWidgets import QApplication, QLabel

app = QApplication([])
label = QLabel("empty")
label.show()
app.processEvents()
print(time.time(), flush=True)
os._exit(0)
"""


def launch(program, *arguments):
    started = time.time()
    command = [sys.executable, "-c", program, *arguments]
    return (
        float(subprocess.run(command, capture_output=True, check=True, timeout=60).stdout) - started
    )


def gestures(folder, nodes, limit):
    from PySide6.QtCore import QPoint, Qt
    from PySide6.QtTest import QTest
    from PySide6.QtWidgets import QApplication

    from edgewise.project import Target
    from edgewise_editor.workspace import application

    path = folder / f"pipeline_{nodes}.py"
    path.write_text(module_text(nodes))
    window = application.open_window(Target(path))
    application.install_features(window)
    window.activateWindow()
    canvas, bench, left = window.canvas, window.bench, Qt.MouseButton.LeftButton
    while not (canvas.settled and window.isActiveWindow()):
        QTest.qWait(20)
    canvas.zoom_reset()

    def key(code, modifier=Qt.KeyboardModifier.NoModifier):
        return lambda: QTest.keyClick(QApplication.focusWidget(), code, modifier)

    def drag(start, end):
        QTest.mousePress(canvas, left, pos=start)
        QTest.mouseMove(canvas, end)
        return lambda: QTest.mouseRelease(canvas, left, pos=end)

    def typed(opener, text):
        opener()
        QTest.keyClicks(QApplication.focusWidget(), text)
        return key(Qt.Key.Key_Return)

    def undo():
        key(Qt.Key.Key_Delete)()
        return key(Qt.Key.Key_Z, Qt.KeyboardModifier.ControlModifier)

    ready = {
        "Move a node": lambda: drag(canvas.point_of("n21"), canvas.point_of("n21") + QPoint(90, 0)),
        "Connect two nodes": lambda: drag(canvas.port_of("n21"), canvas.point_of("n23")),
        "Add a node": lambda: typed(key(Qt.Key.Key_A), "function"),
        "Rename a node": lambda: typed(key(Qt.Key.Key_F2), "renamed"),
        "Delete a node": lambda: key(Qt.Key.Key_Delete),
        "Undo": undo,
    }
    for title, prepare in ready.items():
        times = []
        for _ in range(ROUNDS):
            bench.select(["n21"])
            canvas.setFocus()
            QTest.qWait(50)
            finish = prepare()
            QTest.qWait(200)
            before = bench.file.text, canvas.arrangement
            started = time.perf_counter()
            finish()
            QApplication.processEvents()
            times.append(time.perf_counter() - started)
            assert (bench.file.text, canvas.arrangement) != before, window.banners.texts
            while bench.file.can_undo:
                bench.undo()
        against_limit(f"{title}, {nodes:,} nodes", median(times) * 1000, "ms", limit)
    window.close()


def stalls(folder, nodes):
    from PySide6.QtCore import QEventLoop, QTimer

    from edgewise.project import Target
    from edgewise_codegen import AddNode
    from edgewise_editor.workspace import application

    path = folder / f"large_{nodes}.py"
    path.write_text(module_text(nodes))
    window = None

    def measure(title, work, done=lambda: True):
        loop, beats = QEventLoop(), [time.perf_counter()]

        def beat():
            beats.append(time.perf_counter())
            if started and window.bench.file and done() and window.canvas.settled:
                loop.quit()

        def start():
            work()
            started.append(True)

        started, heart = [], QTimer(interval=2, timeout=beat)
        heart.start()
        QTimer.singleShot(0, start)
        loop.exec()
        heart.stop()
        longest = max(after - before for before, after in pairwise(beats))
        against_limit(f"Longest stall: {title}, {nodes:,} nodes", longest * 1000, "ms")
        against_limit(f"Until done: {title}, {nodes:,} nodes", (beats[-1] - beats[0]) * 1000, "ms")

    def open_window():
        nonlocal window
        window = application.open_window(Target(path))
        window.first_painted.disconnect(window.problems.start)

    def check():
        window.problems.checked.connect(lambda: checked.append(True))
        window.problems.start()

    def change_on_disk():
        path.write_text(path.read_text().replace("text = state", "text =  state", 1))

    checked = []
    measure("open at launch and lay out", open_window)
    bench = window.bench
    measure("check", check, lambda: checked)
    for title, work, done in (
        ("add a node", lambda: bench.apply(AddNode("builder", "audit")), lambda: True),
        ("undo", bench.undo, lambda: True),
        ("redo", bench.redo, lambda: True),
        ("merge a change on disk", change_on_disk, lambda: "text =  state" in bench.file.text),
    ):
        checked.clear()
        measure(title, work, lambda done=done: checked and done())
    bench.save_all()
    window.close()


def main(folder):
    if sys.platform == "linux" and not {"DISPLAY", "WAYLAND_DISPLAY"} & set(os.environ):
        screen = folder / "screen.json"
        screen.write_text('{"screens": [{"name": "bench", "width": 1920, "height": 1080}]}')
        os.environ["QT_QPA_PLATFORM"] = f"offscreen:configfile={screen}"
    for kind in ("CONFIG", "STATE"):
        os.environ[f"XDG_{kind}_HOME"] = str(folder / kind.lower())
    module = copy_example(examples()[0], folder / "example")
    # An installed program has its bytecode, which the first launch writes.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    os.environ["PYTHONPYCACHEPREFIX"] = str(folder / "bytecode")
    launch(LAUNCH, module)
    heading("Window")
    rounds = [(launch(LAUNCH, module), launch(EMPTY_WINDOW)) for _ in range(ROUNDS)]
    ours, empty = (median(times) * 1000 for times in zip(*rounds, strict=True))
    against_limit("Launch to a drawn example", ours, "ms", 700)
    against_limit("Launch of an empty Qt window, for scale", empty, "ms")

    from edgewise_editor.workspace.application import start_qt

    start_qt()
    gestures(folder, 200, 50)
    stalls(folder, 2000)
    if LARGE:
        gestures(folder, 2000, None)
        stalls(folder, 5000)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
