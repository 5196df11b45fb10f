"""A large file is read on another thread, while the window goes on painting."""

import threading

import pytest
from PySide6.QtCore import QTimer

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


def test_nothing_else_changes_or_closes_a_file_that_is_being_edited(user_of, large):
    user, meanwhile = opened(user_of, large), []
    original = user.text

    def interfere():
        meanwhile.extend([user.bench.apply(AddNode("builder", "other")), user.window.close()])

    QTimer.singleShot(0, interfere)
    assert user.bench.apply(AddNode("builder", "audit"))
    assert meanwhile == [False, False]
    user.press("Ctrl+Z")
    assert user.text == original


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
