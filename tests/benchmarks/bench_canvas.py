"""The real window beside NodeGraphQt: loading, memory and frames. Each runs in its own process.

A frame is one input event and all that it sets off, painting included. With no display the
window is drawn off screen. Memory is the growth of the resident set, as `ps` gives it.
"""

import json
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from tests.benchmarks.report import LARGE, against_limit, against_peer, heading

PEER = "NodeGraphQt 0.6.44"
WINDOW = (1600, 1000)
FRAMES = 30
PITCH = (260, 120)


def grid(count):
    """Nodes in rows, each wired to the next, and three in ten to one in the row below as well."""
    columns, chance = round((count / 1.5) ** 0.5), random.Random(count)
    places = [(n % columns * PITCH[0], n // columns * PITCH[1]) for n in range(count)]
    edges = [(n, n + 1) for n in range(count - 1)]
    sources = chance.sample(range(count - columns - 2), count * 3 // 10 - 1)
    return places, edges + [(n, n + columns + chance.randint(-2, 2)) for n in sources]


def write_module(folder, count):
    from edgewise_codegen.layout.file import Layout, save_layouts

    places, edges = grid(count)
    lines = [
        "from typing import TypedDict\n\nfrom edgewise import END, START, StateGraph\n\n",
        "class State(TypedDict):\n    value: int\n\n",
        *(
            f'def n{n}(state: State) -> State:\n    return {{"value": {n}}}\n\n'
            for n in range(count)
        ),
        "builder = StateGraph(State)",
        *(f'builder.add_node("n{n}", n{n})' for n in range(count)),
        'builder.add_edge(START, "n0")',
        *(f'builder.add_edge("n{a}", "n{b}")' for a, b in edges),
        f'builder.add_edge("n{count - 1}", END)',
        "graph = builder.compile()\n",
    ]
    path = folder / f"graph_{count}.py"
    path.write_text("\n".join(lines))
    positions = {f"n{n}": place for n, place in enumerate(places)}
    x, y = places[-1]
    positions |= {"__start__": (0, -PITCH[1]), "__end__": (x, y + PITCH[1])}
    save_layouts(path, {"builder": Layout(positions)})
    return path


def megabytes():
    return int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(os.getpid())])) / 1024


class Hand:
    """Sends mouse events to a widget, and times them."""

    def __init__(self, widget):
        from PySide6.QtCore import Qt
        from PySide6.QtTest import QTest
        from PySide6.QtWidgets import QApplication

        self.widget, self.buttons, self.test = widget, Qt.MouseButton, QTest
        self.app = QApplication.instance()

    def timed(self, act):
        started = time.perf_counter()
        act()
        self.app.processEvents()
        return (time.perf_counter() - started) * 1000

    def drag(self, start, button="LeftButton", step=(4, 3), frames=FRAMES):
        """The time of each frame, and that of letting go."""
        from PySide6.QtCore import QPoint

        button = self.buttons[button]
        points = [start + QPoint(*step) * n for n in range(2, frames + 2)]
        self.timed(lambda: self.test.mousePress(self.widget, button, pos=start))
        times = [self.timed(lambda p=p: self.test.mouseMove(self.widget, p)) for p in points]
        return times, self.timed(
            lambda: self.test.mouseRelease(self.widget, button, pos=points[-1])
        )

    def pan(self):
        """From an empty corner: the peer does not pan from a node."""
        return self.drag(self.widget.rect().adjusted(4, 4, 0, 0).topLeft(), "MiddleButton")[0]

    def wheel(self, notches):
        from PySide6.QtCore import QPoint, QPointF, Qt
        from PySide6.QtGui import QWheelEvent

        at = QPointF(self.widget.rect().center())
        turn, plain = QPoint(0, 120 * notches), Qt.KeyboardModifier.NoModifier
        phase = Qt.ScrollPhase.NoScrollPhase
        event = QWheelEvent(at, at, QPoint(), turn, self.buttons.NoButton, plain, phase, False)
        return self.timed(lambda: self.app.sendEvent(self.widget, event))


def middle_hundred(count):
    places = grid(count)[0]
    x, y = (max(place[axis] for place in places) / 2 for axis in (0, 1))
    return sorted(range(count), key=lambda n: abs(places[n][0] - x) + abs(places[n][1] - y))[:100]


def our_window():
    from edgewise_editor.workspace import application

    app = application.start_qt()
    window = application.open_window(None)
    window.resize(*WINDOW)
    application.install_features(window)
    app.processEvents()
    return window


def rest(hand, canvas):
    hand.test.qWait(300)
    while not canvas.settled:
        hand.app.processEvents()


def ours(path, count):
    window = our_window()
    canvas, before = window.canvas, megabytes()
    hand = Hand(canvas)
    load = hand.timed(lambda: (window.open(Path(path)), hand.app.processEvents(), window.repaint()))
    assert len(canvas.scene.topology.nodes) == count
    rest(hand, canvas)
    view = canvas.camera
    assert view.fitted
    pan = hand.pan()
    assert canvas.camera != view
    names = [f"n{n}" for n in middle_hundred(count)]
    canvas.choose(names)
    rest(hand, canvas)
    home = canvas.arrangement.positions[names[0]]
    drag = hand.drag(canvas.point_of(names[0]))[0]
    assert canvas.arrangement.positions[names[0]] != home
    memory = megabytes() - before
    window.bench.undo()
    canvas.choose([])
    canvas.fit()
    rest(hand, canvas)
    corner = canvas.rect().adjusted(16, 16, 0, 0).topLeft()
    across = (canvas.rect().bottomRight() - corner * 2) / (FRAMES + 1)
    box = hand.drag(corner, step=across.toTuple())[0]
    assert len(canvas.selection) > count / 2
    drag_all = hand.drag(canvas.point_of(names[0]))[0]
    window.bench.undo()
    canvas.choose([])
    rest(hand, canvas)
    zoom = []
    while canvas.camera.zoom < 1.5:
        zoom.append(hand.wheel(1))
    zoom += [hand.wheel(-1) for _ in zoom]
    close_pan, close_drag = [], []
    for scale in (0.51, 1):
        canvas.zoom_by(scale / canvas.camera.zoom)
        close_pan += hand.pan()
        for selection in (names[:1], names):
            canvas.choose(selection)
            canvas.reveal(names[0])
            rest(hand, canvas)
            close_drag += hand.drag(canvas.point_of(names[0]))[0]
            window.bench.undo()
    return {
        "load": load,
        "memory": memory,
        "pan": pan,
        "drag": drag,
        "box select": box,
        "drag all": drag_all,
        "zoom": zoom,
        "close pan": close_pan,
        "close drag": close_drag,
    }


def gestures(path, count):
    window = our_window()
    canvas = window.canvas
    window.open(Path(path))
    hand, times = Hand(canvas), {"Move a node": [], "Draw a wire": [], "Delete a node": []}
    rest(hand, canvas)
    canvas.zoom_by(0.7 / canvas.camera.zoom)
    for n in middle_hundred(count)[:7]:
        name, other = f"n{n}", f"n{n - 2}"
        canvas.reveal(name)
        rest(hand, canvas)
        times["Move a node"].append(hand.drag(canvas.point_of(name), frames=2)[1])
        rest(hand, canvas)
        edges, port = len(canvas.scene.topology.edges), canvas.port_of(name)
        step = (canvas.point_of(other) - port) / 3
        times["Draw a wire"].append(hand.drag(port, step=step.toTuple(), frames=2)[1])
        assert len(canvas.scene.topology.edges) == edges + 1
        canvas.choose([name])
        rest(hand, canvas)
        times["Delete a node"].append(hand.timed(canvas.delete_selection))
        assert len(canvas.scene.topology.nodes) == count - 1
        for _ in range(3):
            window.bench.undo()
    return times


def peer(path, count):
    from NodeGraphQt import BaseNode, NodeGraph
    from PySide6.QtGui import QPixmapCache
    from PySide6.QtWidgets import QApplication

    class Step(BaseNode):
        __identifier__ = "bench"

        def __init__(self):
            super().__init__()
            self.add_input("in", multi_input=True)
            self.add_output("out")

    app = QApplication([])
    QPixmapCache.setCacheLimit(256 * 1024)
    graph = NodeGraph()
    graph.set_acyclic(False)
    graph.register_node(Step)
    viewer = graph.viewer()
    graph.widget.resize(*WINDOW)
    graph.widget.show()
    app.processEvents()
    hand, nodes, before = Hand(viewer.viewport()), [], megabytes()
    places, edges = grid(count)

    def build():
        for n, place in enumerate(places):
            nodes.append(
                graph.create_node("bench.Step", f"n{n}", False, pos=place, push_undo=False)
            )
        for a, b in edges:
            nodes[a].output(0).connect_to(nodes[b].input(0), push_undo=False, emit_signal=False)
        # Its own "fit" regroups every item, which would take far longer than the loading.
        viewer.set_scene_rect(viewer.scene().itemsBoundingRect().getRect())
        viewer.viewport().repaint()

    load = hand.timed(build)
    hand.test.qWait(300)
    view = viewer.scene_rect()
    pan = hand.pan()
    assert viewer.scene_rect() != view
    chosen = [nodes[n] for n in middle_hundred(count)]
    for node in chosen:
        node.set_selected(True)
    home = chosen[-1].view.pos()
    drag = hand.drag(viewer.mapFromScene(chosen[0].view.sceneBoundingRect().center()))[0]
    assert chosen[-1].view.pos() != home
    return {"load": load, "memory": megabytes() - before, "pan": pan, "drag": drag}


LAUNCH = """
import os, sys
from edgewise_editor.canvas.surface import Surface
from edgewise_editor.cli import main
paint = Surface.paintEvent
def paint_and_leave(self, event):
    paint(self, event)
    if self.scene.graph:
        os._exit(0)
Surface.paintEvent = paint_and_leave
main(sys.argv[1:])
"""


def main():
    from edgewise_editor.examples import copy_example, find_example

    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)

        def run(*arguments):
            home = tempfile.mkdtemp(dir=folder)
            environment = {f"XDG_{kind}_HOME": home for kind in ("CONFIG", "DATA", "STATE")}
            if sys.platform == "linux" and "DISPLAY" not in os.environ:
                environment["QT_QPA_PLATFORM"] = "offscreen"
            # An installed program has its bytecode, whatever this shell says about writing it.
            environment |= {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": f"{folder}/code"}
            command = [sys.executable, *map(str, arguments)]
            return subprocess.check_output(command, env=os.environ | environment)

        def measure(work, count):
            path = write_module(folder, count)
            return json.loads(run("-m", __spec__.name, "--child", work.__name__, path, count))

        example, launches = copy_example(find_example("triage"), folder / "triage"), []
        for _ in range(6):
            started = time.perf_counter()
            run("-c", LAUNCH, example)
            launches.append((time.perf_counter() - started) * 1000)
        heading("Canvas")
        against_limit("Launch to a drawn example, best of 6", min(launches), "ms", 700)
        we, they = measure(ours, 2000), measure(peer, 2000)
        against_peer("Load 2,000 nodes, 2,600 edges", we["load"], PEER, they["load"], "ms", 3)
        against_peer("Memory growth", we["memory"], PEER, they["memory"], "MB", 3)
        for key, work in (("pan", "Pan the whole graph"), ("drag", "Drag 100 nodes")):
            against_peer(f"{work}, median frame", median(we[key]), PEER, median(they[key]), "ms", 5)
        count = 20_000 if LARGE else 5000
        we = measure(ours, count)
        against_limit(f"Load {count:,} nodes", we["load"], "ms")
        for key in ("pan", "zoom", "drag", "box select", "drag all", "close pan", "close drag"):
            against_limit(f"{count:,} nodes: {key}, median frame", median(we[key]), "ms", 16)
            against_limit(f"{count:,} nodes: {key}, slowest frame", max(we[key]), "ms", 16)
        for work, times in measure(gestures, 200).items():
            against_limit(f"{work} at 200 nodes, median", median(times), "ms", 50)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--child"]:
        work = {each.__name__: each for each in (ours, peer, gestures)}[sys.argv[2]]
        print(json.dumps(work(sys.argv[3], int(sys.argv[4]))), flush=True)
        os._exit(0)
    main()
