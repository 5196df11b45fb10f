"""Random gestures in one window. GESTURES and SEED in the environment give another run."""

import gc
import os
import sys
import threading
from collections import Counter
from random import Random

import pytest
from PySide6.QtCore import QCoreApplication, QEvent, QObject, QTimer
from PySide6.QtWidgets import QApplication

from edgewise import END, START
from edgewise_codegen.read import read_module
from tests.editor.window.restless import RestlessUser

GESTURES = int(os.environ.get("GESTURES", 40))
SEED = int(os.environ.get("SEED", 1))
ROUND = 250


def assert_shows_its_code(user):
    bench, document = user.bench, user.bench.file.document
    assert user.window.code.editor.source == document.source(user.window.code.editor.path)
    if bench.file.error or not bench.shown:
        return
    graphs = read_module(document.path, document.unsaved).graphs
    graph = next(graph for graph in graphs if graph.id == bench.graph.id)
    for name in bench.trail:
        graph = graph.subgraphs[name]
    topology, diagram = graph.topology, user.canvas.scene.diagram
    assert user.canvas.scene.topology == topology
    ends = {end for edge in topology.edges for end in (edge.source, edge.target)}
    sources = {router.source for router in topology.routers}
    assert set(diagram.boxes) == {START, END, *(n.name for n in topology.nodes), *ends, *sources}
    pills = {box.part for boxes in diagram.boxes.values() for box in boxes[1:]}
    assert pills == set(topology.routers)
    assert set(diagram.wiring.wires) == set(topology.edges)
    assert set(diagram.index.rects) == {box for boxes in diagram.boxes.values() for box in boxes}


def undo_everything(user):
    while user.bench.file.can_undo:
        user.press("Ctrl+Z")
    user.bench.enter(())
    user.settle()


def census(window):
    QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    gc.collect()
    return Counter(
        widgets=len(QApplication.allWidgets()),
        objects=len(window.findChildren(QObject)),
        timers=len(window.findChildren(QTimer)),
        threads=threading.active_count(),
        modules=len(sys.modules),
        blocks=sys.getallocatedblocks(),
    )


@pytest.mark.timeout(120 + GESTURES)
def test_the_canvas_always_shows_the_code_and_undo_leads_back(open_window, qtbot, triage):
    original = triage.read_bytes()
    user = RestlessUser(open_window(triage), qtbot, Random(SEED))
    places, texts, counts = user.canvas.arrangement, set(), []
    for number in range(1, GESTURES + 1):
        before = user.text
        with qtbot.captureExceptions() as raised:
            gesture = user.act()
        try:
            if raised:
                raise raised[0][1]
            assert_shows_its_code(user)
        except Exception as error:
            error.add_note(f"At gesture {number}, {gesture}, on:\n{before}")
            raise
        texts.add(hash(user.text))
        if number % ROUND == 0 or number in (GESTURES // 2, GESTURES):
            user.press("Ctrl+S")
            undo_everything(user)
            user.press("Ctrl+S")
            assert (triage.read_bytes(), user.canvas.arrangement) == (original, places)
            counts.append(census(user.window))
            print(number, dict(counts[-1]))

    assert len(texts) > GESTURES / 5
    grown = counts[-1] - counts[0]
    # Caches fill up, and some libraries are imported by the first gesture that needs them.
    blocks = min(150_000, 1000 * GESTURES) + 1000 * grown.pop("modules", 0)
    assert grown <= Counter(widgets=15, objects=40, timers=3, threads=2, blocks=blocks)
