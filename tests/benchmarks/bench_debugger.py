"""The real window at work on runs: the first lit edge, a long run, and a huge value."""

import os
import statistics
import tempfile
import time
from itertools import pairwise
from pathlib import Path

from PySide6.QtCore import QEventLoop, Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from edgewise.host.protocol import Start
from edgewise.project import Target
from edgewise_editor.debugger.assembly import Debugger
from edgewise_editor.examples import copy_example, find_example
from edgewise_editor.workspace import application
from tests.benchmarks.report import LARGE, against_limit, heading

SCALE = 10 if LARGE else 1
EDGES = 100_000 * SCALE
MEGABYTES = 50 * SCALE
FREEZE_MS = 200

MODULE = """\
import os
from typing import TypedDict

from edgewise import END, START, StateGraph


class State(TypedDict, total=False):
    left: int
    size: int
    text: str


def work(state):
    if "size" in state:
        return {"left": 0, "text": os.urandom(state["size"] // 2).hex()}
    return {"left": state["left"] - 1}


def again(state):
    return "more" if state["left"] else "done"


builder = StateGraph(State)
builder.add_node("work", work)
builder.add_edge(START, "work")
builder.add_conditional_edges("work", again, {"more": "work", "done": END})
graph = builder.compile()
"""


def timed(window, act, done=lambda: True):
    """Milliseconds until `done` is painted, and the longest time that the window did not answer."""
    loop, beats = QEventLoop(), [time.perf_counter()]

    def beat():
        beats.append(time.perf_counter())
        if done():
            loop.quit()

    timer = QTimer(interval=2, timeout=beat, timerType=Qt.TimerType.PreciseTimer)
    act()
    timer.start()
    loop.exec()
    timer.stop()
    window.repaint()
    beats.append(time.perf_counter())
    return 1000 * (beats[-1] - beats[0]), 1000 * max(b - a for a, b in pairwise(beats))


def opened(module):
    window = application.open_window(Target(module))
    window.resize(1600, 1000)
    application.install_features(window)
    QTest.qWait(300)
    return window, window.findChild(Debugger)


def first_edge(folder):
    window, debugger = opened(copy_example(find_example("triage"), folder / "triage"))
    control, runner = debugger.control, debugger.control.runner

    def lit():
        return debugger.stage.overlay and debugger.stage.overlay.edges

    def afresh():
        timed(window, lambda: None, lambda: runner.phase == "idle")
        runner.close()
        control.viewer.show(None)

    from_form, cold = [], []
    for _ in range(7):
        afresh()
        timed(window, debugger.run_button.click, lambda: runner.built)
        from_form.append(timed(window, control.dialog.confirm.click, lit)[0])
        afresh()
        cold.append(timed(window, lambda: window.commands.trigger("run.again"), lit)[0])
    against_limit(
        "Run in the input form to first lit edge", statistics.median(from_form), "ms", 200
    )
    against_limit(
        "The same with no form, starting a new process", statistics.median(cold), "ms", 200
    )
    window.close()


def long_run(window, debugger):
    control, viewer = debugger.control, debugger.control.viewer

    def whole():
        return control.runner.phase == "idle" and viewer.trace and not viewer.trace.growing

    start = Start({"left": EDGES - 1, "text": "never written again"}, recursion_limit=EDGES + 1)
    took, stall = timed(window, lambda: control.request(start), whole)
    assert sum(debugger.stage.overlay.edges.values()) == EDGES
    against_limit(f"Run of {EDGES:,} edges, watched live", took, "ms")
    against_limit("Longest stall of the window meanwhile", stall, "ms", FREEZE_MS)
    rounds = []
    for _ in range(3):
        viewer.show(None)
        rounds.append(timed(window, lambda: viewer.open("last"), whole))
    took, stall = min(rounds)
    against_limit("Open that run, to its last row", took, "ms", 1000 * SCALE)
    against_limit("Longest stall of the window meanwhile", stall, "ms", FREEZE_MS)
    slider = debugger.trace.table.scrubber.slider
    notches = range(0, EDGES, EDGES // 40)
    moves = [timed(window, lambda notch=notch: slider.setValue(notch))[0] for notch in notches]
    against_limit("One move of the scrubber through it", statistics.median(moves), "ms")
    against_limit("Leave it, which frees its records", timed(window, viewer.hide)[0], "ms")


def huge_value(window, debugger):
    control, tree = debugger.control, debugger.section.trees[0]
    start = Start({"size": MEGABYTES * 1_000_000})
    _, stall = timed(window, lambda: control.request(start), lambda: control.runner.phase == "idle")
    against_limit(f"Longest stall while a node writes {MEGABYTES} MB", stall, "ms", FREEZE_MS)
    took, _ = timed(window, lambda: control.viewer.move(1))
    assert tree.lines()[-1][1].startswith(f"({MEGABYTES}.0 MB)")
    against_limit("Show the crossing, with that value folded", took, "ms", FREEZE_MS)
    row = tree.topLevelItem(tree.topLevelItemCount() - 1)
    against_limit("Unfold it", timed(window, lambda: row.setExpanded(True))[0], "ms")


def main():
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for kind in ("CONFIG", "DATA", "STATE"):
            os.environ[f"XDG_{kind}_HOME"] = str(folder / kind)
        app = QApplication([])
        heading("Debugger")
        first_edge(folder)
        (folder / "loop.py").write_text(MODULE, encoding="utf-8")
        window, debugger = opened(folder / "loop.py")
        long_run(window, debugger)
        huge_value(window, debugger)
        window.close()
        app.quit()


if __name__ == "__main__":
    main()
