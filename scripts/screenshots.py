"""Make the README's picture: the real window, after a real run of the triage example."""

import json
import os
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from PySide6.QtGui import QCursor
from PySide6.QtTest import QTest

from edgewise.graph.topology import END, START, Edge
from edgewise.host.protocol import Start
from edgewise.project import Target
from edgewise_codegen.layout.file import Layout, save_layouts
from edgewise_editor.debugger.assembly import Debugger
from edgewise_editor.examples import copy_example, find_example
from edgewise_editor.workspace import application

PICTURE = Path(__file__).parents[1] / "docs" / "images" / "window.png"
PLACES = {
    START: (0, 0),
    "classify": (0, 80),
    "file_ticket": (-260, 210),
    "draft": (0, 290),
    "review": (0, 385),
    "send": (0, 540),
    END: (300, 625),
}


def wait_until(done: Callable[[], object]) -> None:
    deadline = time.monotonic() + 60
    while not done():
        if time.monotonic() > deadline:
            sys.exit("The run did not get as far as the picture needs.")
        QTest.qWait(20)


def main(folder: Path) -> None:
    screen = {"screens": [{"name": "picture", "width": 1920, "height": 1080}]}
    (folder / "screen.json").write_text(json.dumps(screen))
    os.environ["QT_QPA_PLATFORM"] = f"offscreen:configfile={folder / 'screen.json'}"
    for kind in ("CONFIG", "STATE"):
        os.environ[f"XDG_{kind}_HOME"] = str(folder / kind.lower())
    module = copy_example(find_example("triage"), folder / "triage")
    save_layouts(module, {"builder": Layout(PLACES)})
    application.start_qt()
    QCursor.setPos(1900, 1070)
    window = application.open_window(Target(module))
    application.install_features(window)
    debugger = window.findChild(Debugger)
    control = debugger.control

    def asks_after(crossings: int) -> bool:
        trace = control.viewer.trace
        asked = control.runner.phase == "idle" and debugger.attention.card
        return bool(asked and trace and len(trace.log.crossings) >= crossings)

    control.request(Start({"email": "The app crashes on save"}))
    wait_until(lambda: asks_after(4))
    debugger.attention.card.buttons["Revise"].click()
    wait_until(lambda: asks_after(6))
    window.bench.select([Edge("classify", "file_ticket", "route", "bug")])
    window.canvas.fit()
    wait_until(lambda: window.canvas.settled)
    QTest.qWait(1000)
    PICTURE.parent.mkdir(exist_ok=True)
    if not window.grab().save(str(PICTURE)):
        sys.exit(f"{PICTURE} could not be written.")
    window.close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
