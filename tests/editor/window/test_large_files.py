"""A large file is read on another thread, while the window goes on painting."""

import threading

import pytest
from PySide6.QtCore import QPoint, Qt, QTimer
from PySide6.QtGui import QInputMethodEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from edgewise import START
from edgewise.graph.topology import Edge
from edgewise_codegen import AddNode, checks
from edgewise_codegen.read import Reader
from tests.editor.window.test_open_file import rewrite


@pytest.fixture
def large(triage):
    path = triage.with_name("large.py")
    path.write_text(triage.read_text() + "# A long comment.\n" * 10_000)
    return path


@pytest.fixture
def threads(monkeypatch):
    """The threads that have read or checked a module."""
    seen = set()

    def watch(owner, name):
        real = getattr(owner, name)

        def watched(*arguments, **named):
            seen.add(threading.current_thread())
            return real(*arguments, **named)

        monkeypatch.setattr(owner, name, watched)

    watch(Reader, "read")
    watch(checks, "check_module")
    return seen


@pytest.fixture
def during_edit(user_of, large):
    """A user, and a way to act while a node is being added. The edit waits for the act."""
    user = opened(user_of, large)

    def during(act):
        acted = threading.Event()

        def make(document):
            assert acted.wait(30)
            return document.apply(AddNode("builder", "audit"))

        def run():
            try:
                act(user.window.windowHandle())
            finally:
                acted.set()

        QTimer.singleShot(0, run)
        assert user.bench.perform(make, lambda _: None)

    return user, during


def opened(user_of, path):
    user = user_of(path)
    user.wait_until(lambda: user.bench.file is not None)
    return user


def test_the_window_says_what_it_is_opening(user, large):
    meanwhile = []
    QTimer.singleShot(0, lambda: meanwhile.append(user.messages))
    assert user.window.open(large)
    assert (meanwhile, user.bench.file.path, user.messages) == (["Opening large.py…"], large, "")


def test_launch_edits_checks_undo_and_merges_keep_off_the_windows_thread(user_of, large, threads):
    user = opened(user_of, large)
    user.select(Edge(START, "classify"))
    user.press("Del")
    user.wait_until(lambda: user.window.problems.total > 0)
    user.press("Ctrl+Z")
    user.wait_until(lambda: user.window.problems.total == 0)
    rewrite(large, '"send"', '"post"')
    user.wait_until(lambda: "post" in user.nodes)
    assert user.window.code.editor.source == user.text
    assert threads
    assert threading.main_thread() not in threads


def test_nothing_else_changes_a_file_that_is_being_edited_and_closing_waits(during_edit):
    (user, during), meanwhile, asked = during_edit, [], []
    user.when_asked(lambda box: (asked.append(user.nodes), box.reject()))
    during(
        lambda _: meanwhile.extend(
            [user.bench.apply(AddNode("builder", "other")), user.window.close()]
        )
    )
    assert meanwhile == [False, False]
    user.wait_until(lambda: bool(asked))
    assert asked[0][-2:] == ["send", "audit"]


def test_the_canvas_pans_and_zooms_and_the_menu_opens_during_an_edit(during_edit):
    user, during = during_edit
    canvas, seen = user.canvas, []

    def look_around(screen):
        middle = canvas.mapTo(user.window, canvas.rect().center())
        seen.append(canvas.camera)
        QTest.keyRelease(screen, Qt.Key.Key_Delete)
        QTest.wheelEvent(screen, middle, QPoint(0, 120))
        seen.append(canvas.camera)
        QTest.keyClick(screen, Qt.Key.Key_Minus, Qt.KeyboardModifier.ControlModifier)
        QTest.keyClick(screen, Qt.Key.Key_Minus, Qt.KeyboardModifier.ControlModifier)
        seen.append(canvas.camera)
        QTest.keyPress(screen, Qt.Key.Key_Space)
        for button in (Qt.MouseButton.LeftButton, Qt.MouseButton.MiddleButton):
            QTest.mousePress(screen, button, pos=middle)
            QTest.mouseMove(screen, middle + QPoint(30, 0))
            QTest.mouseRelease(screen, button, pos=middle + QPoint(30, 0))
            seen.append(canvas.camera)
        QTest.keyRelease(screen, Qt.Key.Key_Space)
        QTest.keyClick(screen, Qt.Key.Key_M, Qt.KeyboardModifier.AltModifier)
        seen.append(QApplication.activePopupWidget())
        seen[-1].close()
        user.window.commands.trigger("edit.undo")

    during(look_around)
    assert len(set(map(repr, seen))) == 6
    assert "audit" in user.nodes
    user.wait_until(lambda: "audit" not in user.nodes)


def test_keys_and_clicks_during_an_edit_meet_the_new_graph_in_order(during_edit):
    user, during = during_edit

    def rename_and_add_a_key(screen):
        QTest.keyClick(screen, Qt.Key.Key_F2)
        for letter in "a-c":
            QTest.keyClick(screen, letter)
        composed = QInputMethodEvent()
        composed.setCommitString("审核")
        QApplication.sendEvent(QApplication.focusWidget(), composed)
        QTest.keyClick(screen, Qt.Key.Key_Return)
        plus = user.find("Add a state key…")
        at = plus.mapTo(user.window, plus.rect().center())
        QTest.mouseClick(screen, Qt.MouseButton.LeftButton, pos=at)
        QTest.keyClick(screen, "k")
        QTest.keyClick(screen, Qt.Key.Key_Return)

    during(rename_and_add_a_key)
    user.wait_until(lambda: user.bench.shown.topology.keys[-1].name == "k")
    assert user.nodes[-2:] == ["send", "a-c审核"]


def test_a_long_chain_opens_at_its_start_and_f_shows_all_of_it(user_of, tmp_path):
    path = tmp_path / "chain.py"
    nodes = "".join(f'builder.add_node("n{n}", dict)\n' for n in range(100))
    edges = "".join(f'builder.add_edge("n{n}", "n{n + 1}")\n' for n in range(99))
    head = "from edgewise import START, StateGraph\n\nbuilder = StateGraph(dict)\n"
    path.write_text(f'{head}{nodes}builder.add_edge(START, "n0")\n{edges}')
    user = user_of(path)
    canvas = user.canvas
    user.wait_until(lambda: canvas.settled, timeout=60_000)
    assert canvas.camera.zoom == 1
    assert all(canvas.rect().contains(canvas.point_of(node)) for node in (START, "n0", "n1"))
    user.press("F")
    assert canvas.rect().contains(canvas.point_of("n99"))
