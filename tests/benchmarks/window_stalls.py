"""How long a pan has to wait while a large file is opened, checked or changed."""

import time
from itertools import pairwise

from PySide6.QtCore import QEventLoop, QPoint, QTimer
from PySide6.QtTest import QTest

from edgewise.project import Target
from edgewise_codegen import AddNode, RenameKey
from edgewise_editor.workspace import application
from tests.benchmarks.bench_codegen import module_text
from tests.benchmarks.report import against_limit

FRAME_MS = 8


def stalls(folder, nodes):
    path = folder / f"large_{nodes}.py"
    path.write_text(module_text(nodes))
    window = application.open_window(Target(path))
    window.first_painted.disconnect(window.problems.start)
    bench, canvas, checked = window.bench, window.canvas, []

    def measure(title, work, done):
        """A frame counts only if the pan moved the graph, once there is one."""
        loop, frames, worked = QEventLoop(), [time.perf_counter()], []

        def pan():
            before, middle = canvas.camera, canvas.mapTo(window, canvas.rect().center())
            QTest.wheelEvent(window.windowHandle(), middle, QPoint(0, (-1) ** len(frames) * 10))
            if canvas.camera != before or not canvas.scene.graph:
                frames.append(time.perf_counter())
            if worked and bench.file and done() and canvas.settled:
                loop.quit()

        timer = QTimer(interval=FRAME_MS, timeout=pan)
        timer.start()
        QTimer.singleShot(0, lambda: worked.append(work()))
        loop.exec()
        timer.stop()
        longest = max(after - before for before, after in pairwise(frames))
        against_limit(f"Longest stall: {title}, {nodes:,} nodes", longest * 1000, "ms")
        total = frames[-1] - frames[0]
        against_limit(f"Until done: {title}, {nodes:,} nodes", total * 1000, "ms")

    def change_on_disk():
        path.write_text(path.read_text().replace("text = state", "text =  state", 1))

    measure("open at launch and lay out", lambda: None, lambda: True)
    window.problems.checked.connect(lambda: checked.append(True))
    for title, work, done in (
        ("check", window.problems.start, lambda: True),
        ("add a node", lambda: bench.apply(AddNode("builder", "audit")), lambda: True),
        ("undo", bench.undo, lambda: True),
        ("redo", bench.redo, lambda: True),
        ("merge a change on disk", change_on_disk, lambda: "text =  state" in bench.file.text),
        ("rename a key", lambda: bench.apply(RenameKey("builder", "score", "sum")), lambda: True),
    ):
        checked.clear()
        measure(title, work, lambda done=done: checked and done())
    bench.save_all()
    window.close()
