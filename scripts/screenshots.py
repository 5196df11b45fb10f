"""Take the manual's pictures from the real window: `python -m scripts.screenshots`.

The tutorial is followed by mouse and keyboard, and the files that it lists are held against those
that come out.
"""

import ast
import json
import os
import re
import sys
import tempfile
import time
from importlib import import_module
from pathlib import Path

from PIL import Image, ImageQt
from PySide6.QtCore import QPoint
from PySide6.QtGui import QCursor
from PySide6.QtTest import QTest

from edgewise.graph.topology import END, START, Edge
from edgewise.project import Target
from edgewise_codegen.layout.file import Layout, save_layouts
from edgewise_editor.examples import copy_example, find_example
from edgewise_editor.workspace import application
from tests.editor.debugger.conftest import Tester

DOCS = Path(__file__).parents[1] / "docs"
PLACES = {
    START: (0, 0),
    "classify": (0, 80),
    "file_ticket": (-260, 210),
    "draft": (0, 290),
    "review": (0, 385),
    "send": (0, 540),
    END: (300, 625),
}


class Waiter:
    """The one call of pytest-qt's that a `Tester` makes."""

    def waitUntil(self, done, timeout=60_000):
        deadline = time.monotonic() + timeout / 1000
        while not done():
            if time.monotonic() > deadline:
                raise TimeoutError("The window did not get as far as the picture needs.")
            QTest.qWait(20)


def sit_down(module: Path | None) -> Tester:
    window = application.open_window(module and Target(module))
    user = Tester(window, Waiter())
    for name in set(application.FEATURES) - {"edgewise_editor.debugger"}:
        import_module(name).install(window)
    user.come_back()
    return user


def take(user: Tester, name: str) -> None:
    user.canvas.fit()
    user.until(lambda: user.canvas.settled)
    QTest.qWait(1000)
    picture = ImageQt.fromqpixmap(user.window.grab()).convert("RGB")
    few_colours = picture.quantize(method=Image.Quantize.MAXCOVERAGE, kmeans=1)
    few_colours.save(DOCS / "images" / f"{name}.png", optimize=True)


def picture_triage(folder: Path) -> None:
    module = copy_example(find_example("triage"), folder)
    save_layouts(module, {"builder": Layout(PLACES)})
    user = sit_down(module)
    user.run()
    user.choose("Revise")
    user.bench.select([Edge("classify", "file_ticket", "route", "bug")])
    take(user, "window")
    user.window.close()


def draw(user: Tester) -> None:
    user.click("New graph")
    for key in ("email", "intent", "reply"):
        user.click("Add a state key…")
        user.until(lambda: not user.window.isActiveWindow())
        user.type(key + "\n")
        user.come_back()
    top = user.canvas.point_of(START)
    for name, below in (("classify", 80), ("draft", 250)):
        user.drop("Function", top + QPoint(0, below))
        user.type(name + "\n")
    user.drop("Ask a person", top + QPoint(0, 340))
    user.wire(START, "classify")
    user.wire("draft", "ask")
    tables = {"classify": {"question": "draft", "spam": END}, "ask": {"yes": END, "no": "draft"}}
    for node, table in tables.items():
        user.drop("Router", user.canvas.point_of(node))
        for label, target in table.items():
            user.canvas.fit()
            user.until(lambda: user.canvas.settled)
            user.wire(user.bench.shown.topology.routers[-1], target)
            user.type(label + "\n")


def follow_tutorial(folder: Path) -> None:
    page = (DOCS / "tutorial.md").read_text(encoding="utf-8")
    listed = dict(re.findall(r'```python title="(.+?)"\n(.*?)```', page, re.DOTALL))
    user = sit_down(None)
    user.window.resize(1480, 940)
    draw(user)
    take(user, "tutorial-drawn")

    parts = ["classify", "draft", *user.bench.shown.topology.routers]
    for part, line in zip(parts, re.findall(r"(return .*)  # yours", page), strict=True):
        user.select(part)
        user.press("Ctrl+Return", "Shift+End")
        user.type(line)
        user.bench.typing.settle()
    folder.mkdir()
    user.will_pick(folder / "mail.py")
    user.press("Ctrl+S")
    user.come_back()
    compare(listed, folder, "mail.py")

    user.run(email="How do I export?")
    user.choose("No")
    user.pick_crossing(3)
    take(user, "tutorial-run")
    user.choose("Yes")
    user.command("save as test")

    user.select("draft")
    user.press("F9")
    user.run(email="You won a prize")
    take(user, "tutorial-breakpoint")
    user.click("Edit state")
    user.submit(intent="spam")
    user.until(lambda: len(user.column(0)) == 3)
    user.wait()
    user.press("F5")
    user.until(lambda: user.runs[0] == "#2  done")
    user.rewrite('"lottery"', '"won"')
    user.press("Ctrl+F5")
    user.until(lambda: user.runs[0] == "#3  done")
    user.command("save as test")
    compare(listed, folder, "tests/test_mail_run_3.py")
    user.window.close()


def compare(listed: dict[str, str], folder: Path, name: str) -> None:
    made = (folder / name).read_text(encoding="utf-8")
    if ast.dump(ast.parse(made)) != ast.dump(ast.parse(listed[name])):
        sys.exit(f"The tutorial lists another {name} than its steps give:\n\n{made}")


def main(folder: Path) -> None:
    screen = {"screens": [{"name": "picture", "width": 1920, "height": 1080}]}
    (folder / "screen.json").write_text(json.dumps(screen))
    os.environ["QT_QPA_PLATFORM"] = f"offscreen:configfile={folder / 'screen.json'}"
    for kind in ("CONFIG", "STATE"):
        os.environ[f"XDG_{kind}_HOME"] = str(folder / kind.lower())
    application.start_qt()
    QCursor.setPos(1900, 1070)
    picture_triage(folder / "triage")
    follow_tutorial(folder / "mail")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
