"""Launch and gesture times of the real window. With no display it is drawn off screen.

A launch is timed from before the process starts until the canvas has painted the example. A
gesture is timed from its last input event until the result is painted: on the canvas, or for one
that shows only in a panel, everywhere. A stall is the longest time between two frames while the
canvas is being panned.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from edgewise_editor.examples import copy_example, examples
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
    from tests.benchmarks.window_gestures import gestures
    from tests.benchmarks.window_stalls import stalls

    start_qt()
    gestures(folder, 200, 50)
    stalls(folder, 2000)
    if LARGE:
        gestures(folder, 2000, None)
        stalls(folder, 5000)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
