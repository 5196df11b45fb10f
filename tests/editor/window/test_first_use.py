"""What someone does who has not read the manual."""

import pytest
from PySide6.QtCore import QPoint
from PySide6.QtTest import QTest

from edgewise import END, START
from edgewise_editor.panels.widgets import DETAIL
from tests.editor.window.user import LEFT


@pytest.fixture
def beginner(user_of):
    user = user_of()
    user.click("New graph")
    user.drop("Function", user.canvas.rect().center() - QPoint(0, 60))
    user.type("classify\n")
    return user


def test_a_dropped_function_takes_the_name_that_is_typed_next(beginner):
    assert beginner.nodes == ["classify"]
    assert "def classify(" in beginner.text


def test_one_label_after_another_is_drawn_from_a_routers_port(beginner):
    beginner.wire(START, "classify")
    beginner.drop("Router", beginner.canvas.point_of("classify"))
    for label, target in (("spam", END), ("again", "classify")):
        beginner.wire(beginner.bench.shown.topology.routers[0], target)
        beginner.type(label + "\n")
    assert {("classify", "spam", END), ("classify", "again", "classify")} < beginner.edges


def test_a_palette_row_is_not_left_lit_by_a_drag(user):
    palette = user.window.node_palette
    view, start = palette.viewport(), palette.visualItemRect(palette.item(1)).center()
    unlit = view.grab().toImage()
    window = user.window.windowHandle()
    QTest.mousePress(window, LEFT, pos=view.mapTo(user.window, start))
    for distance in (2, 30):
        QTest.mouseMove(window, view.mapTo(user.window, start + QPoint(distance, 0)))
    user.settle()
    after = view.grab().toImage()
    QTest.mouseRelease(window, LEFT)
    assert after == unlit


def test_a_repository_opens_at_its_graph_however_deep_that_lies(user_of, triage, tmp_path):
    root = tmp_path / "repository"
    for name in ("tests/test_flow.py", "env/flow.py", "backend/src/agent/flow.py"):
        (root / name).parent.mkdir(parents=True)
        (root / name).write_bytes(triage.read_bytes())
    (root / "env" / "pyvenv.cfg").touch()
    (root / "hints.py").write_text("from edgewise import StateGraph\n")
    assert user_of(root).bench.file.path == (root / "backend/src/agent/flow.py").resolve()


def test_the_export_for_langgraph_is_found_by_that_name(user, tmp_path):
    user.will_pick(tmp_path / "exported")
    user.command("langgraph")
    assert "from langgraph.graph import" in (tmp_path / "exported.py").read_text(encoding="utf-8")


def test_a_reducer_from_operator_is_listed_by_its_short_name(user_of, tmp_path):
    path = tmp_path / "flow.py"
    path.write_text(
        "import operator\nfrom typing import Annotated, TypedDict\n"
        "from edgewise import StateGraph\n"
        "class State(TypedDict):\n    found: Annotated[list, operator.add]\n"
        "builder = StateGraph(State)\n"
    )
    assert user_of(path).window.state.list.item(0).data(DETAIL) == "list  add"
