import os
import subprocess
import sys
from dataclasses import astuple

import pytest
from PySide6.QtCore import QPoint, QRect, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QTextDocumentFragment
from PySide6.QtWidgets import QLabel

from edgewise.graph.topology import END, START
from edgewise_codegen.checks import check_graph
from edgewise_codegen.layout.colors import ROLES, load_colors
from edgewise_codegen.layout.file import Layout
from edgewise_codegen.layout.strokes import STROKES
from edgewise_codegen.layout.wiring import Wiring
from edgewise_editor.canvas.overlay import NodeRun, Overlay
from edgewise_editor.theme import role_icon, theme

NESTED = """
inner = StateGraph(dict)
inner.add_node("x", step)
inner.add_edge(START, "x")
inner.add_edge("x", END)
builder = StateGraph(dict)
builder.add_node("sub", inner.compile())
builder.add_node("after", step)
builder.add_edge(START, "sub")
builder.add_edge("sub", "after")
"""
FAN = """
builder = StateGraph(dict)
for n in range(200):
    builder.add_node(f"n{n}", step)
    builder.add_edge(f"n{(n - 1) // 3}" if n else START, f"n{n}")
"""


def shows(desk, part, token, reach=(110, 34)):
    """Whether a colour of the theme is on screen near a part."""
    center, half = desk.point(part), QPoint(*reach)
    image = desk.picture().copy(QRect(center - half, center + half))
    wanted = theme.color(token).rgb()
    return any(
        image.pixel(x, y) == wanted for x in range(image.width()) for y in range(image.height())
    )


def tooltip(desk, part):
    return QTextDocumentFragment.fromHtml(desk.canvas.tooltip_at(desk.point(part))).toPlainText()


def test_a_graph_opens_fitted_and_stays_so_until_the_view_is_moved(desk):
    desk.canvas.resize(500, 400)
    assert all(desk.canvas.rect().contains(desk.point(name)) for name in (START, END))
    desk.press("Plus")
    zoom = desk.canvas.camera.zoom
    desk.canvas.resize(900, 800)
    assert desk.canvas.camera.zoom == zoom


def test_a_run_lights_crossed_edges_and_shows_a_failure_on_its_card(desk):
    taken, other = desk.edge("file_ticket", "draft"), desk.edge("draft", "review")
    failure = NodeRun(1, status="failed", error="KeyError", detail="in <module>\nKeyError: <b>")
    desk.canvas.set_overlay(Overlay({taken: 1}, {"draft": failure}))
    assert shows(desk, taken, "green", (6, 6)) and not shows(desk, other, "green", (6, 6))
    assert shows(desk, "draft", "red") and "KeyError: <b>" in tooltip(desk, "draft")
    desk.canvas.set_overlay(None)
    assert not shows(desk, taken, "green", (6, 6)) and not shows(desk, "draft", "red")


def test_coverage_and_breakpoints_are_marked(desk):
    edge = desk.edge("draft", "review")
    desk.canvas.set_overlay(Overlay(coverage=True))
    assert shows(desk, edge, "amber", (10, 30))
    desk.canvas.set_marks([edge])
    assert shows(desk, edge, "red", (4, 4))


def test_an_anchored_widget_stays_in_view_and_off_its_card(desk):
    question = QLabel("Send this reply?")
    desk.canvas.anchor(question, "review")
    for shift in (0, 380, -380, 3000):
        start = QPoint(40, 40)
        desk.drag(start, start + QPoint(shift, 0), Qt.MouseButton.MiddleButton)
        card = desk.canvas.camera.rect_in_widget(desk.canvas.scene.rect_of("review")).toRect()
        assert desk.canvas.rect().contains(question.geometry())
        assert not question.geometry().intersects(card)


def test_a_graph_steps_aside_for_a_question_that_would_hide_part_of_it(desk):
    canvas, question = desk.canvas, QLabel("Send this reply?")
    canvas.resize(600, 480)
    canvas.hold_view()
    question.setFixedSize(300, 260)
    canvas.anchor(question, "review")
    assert canvas.hidden_by(QRectF(question.geometry()), canvas.camera) == 0
    assert canvas.camera.visible(canvas.size()).holds(canvas.scene.bounds)


def test_fitting_and_revealing_keep_clear_of_a_message(desk):
    canvas, message = desk.canvas, QRect(12, 400, 400, 68)
    canvas.resize(700, 480)
    assert message.contains(desk.point(END))
    canvas.set_covered(message.translated(canvas.mapToGlobal(QPoint())))
    assert canvas.hidden_by(QRectF(message), canvas.camera) == 0
    desk.drag(END, message.center(), Qt.MouseButton.MiddleButton)
    canvas.reveal(END)
    assert canvas.rect().contains(desk.point(END)) and not message.contains(desk.point(END))


def test_a_problem_is_marked_on_its_part_with_its_message(desk_with):
    desk = desk_with(NESTED + 'builder.add_edge("after", "typo")')
    problem = next(p for p in check_graph(desk.graph) if p.code == "unknown-node")
    desk.canvas.set_problems([problem])
    assert shows(desk, problem.part, "red", (10, 10))
    assert problem.message in tooltip(desk, problem.part)


def test_a_locked_node_says_why_and_can_still_be_moved(desk_with):
    desk = desk_with(FAN.replace("200", "3"))
    desk.drag("n1", desk.point("n1") + QPoint(-80, 0))
    desk.press("Delete")
    assert [change.edits for change in desk.changes] == [()]
    reason = desk.graph.locked["n1"]
    assert reason in desk.refusals[0] and reason in tooltip(desk, "n1")


def test_a_subgraph_expands_in_place_collapses_back_and_opens(desk_with, qtbot):
    desk = desk_with(NESTED)
    before = desk.positions
    desk.click(desk.point("sub") + QPoint(82, 11))
    desk.click("sub::x")
    assert desk.canvas.selection == ("sub::x",)
    assert desk.point("sub::__end__").y() < desk.point("after").y()
    desk.click("sub")
    desk.press("E")
    assert desk.positions == before
    with qtbot.waitSignal(desk.canvas.subgraph_opened) as opened:
        desk.double_click("sub")
    assert opened.args == ["sub"]


def test_a_double_click_inside_an_expanded_subgraph_opens_it_at_that_part(desk_with):
    desk = desk_with(NESTED)
    canvas, inner = desk.canvas, desk.graph.subgraphs["sub"]
    canvas.subgraph_opened.connect(lambda _: canvas.show_graph(inner, Layout()))
    desk.click("sub")
    desk.press("E")
    desk.double_click("sub::x")
    assert canvas.scene.graph is inner and canvas.selection == ("x",)


def test_a_long_edge_is_not_drawn_until_it_has_a_path(desk):
    spam = desk.edge("classify", END)
    wiring = desk.canvas.scene.diagram.wiring
    routed = desk.picture()
    wiring.reroute([wiring.wires[spam]])
    waiting = desk.picture()
    wiring.remove(spam)
    assert routed != waiting == desk.picture()


def test_a_node_renamed_in_the_code_keeps_its_place(desk):
    layout = desk.canvas.arrangement.moved({"send": (400, 400)})
    desk.show(layout)
    desk.document.replace_text(desk.document.source().replace('"send"', '"post"'))
    desk.show(layout)
    assert desk.positions["post"] == (400, 400)


def test_a_large_graph_shows_at_once_and_graphviz_improves_it_later(desk_with):
    desk = desk_with(FAN)
    canvas = desk.canvas
    canvas.show_graph(None, Layout())
    canvas.show_graph(desk.graph, Layout())
    quick = desk.positions
    assert len(quick) == 202 and not canvas.settled
    desk.wait_until(lambda: canvas.settled, timeout=60_000)
    assert desk.positions != quick


@pytest.mark.parametrize("zoom", [0.2, 1])
def test_a_whole_large_graph_is_dragged_from_far_and_near(desk_with, zoom):
    desk = desk_with(FAN)
    canvas, before = desk.canvas, desk.positions
    canvas.zoom_by(zoom / canvas.camera.zoom)
    canvas.reveal("n5")
    canvas.choose(f"n{n}" for n in range(100))
    desk.drag("n5", desk.point("n5") + QPoint(0, -40))
    assert {desk.positions[f"n{n}"][1] - before[f"n{n}"][1] for n in range(100)} == {-40 / zoom}
    assert desk.positions["n150"] == before["n150"]


def test_zooming_far_out_in_mid_drag_shows_the_node_where_it_is(desk_with):
    desk = desk_with(FAN)
    canvas = desk.canvas
    canvas.zoom_reset()
    canvas.reveal("n5")

    def zoom_out():
        canvas.zoom_by(0.3)
        assert shows(desk, "n5", "accent", (2, 2))

    desk.drag("n5", desk.point("n5") + QPoint(0, -60), midway=zoom_out)


def test_each_kind_of_edge_has_its_own_stroke():
    assert len({astuple(stroke)[1:] for stroke in STROKES.values()}) == 5


def test_the_canvas_and_icons_follow_the_theme(desk):
    for mode in ("light", "dark"):
        theme.apply(mode)
        assert shows(desk, "draft", "card", (60, 20))
        assert theme.colors == load_colors(mode == "dark")
        for role, (_, token) in ROLES.items():
            image = role_icon(role).pixmap(48).toImage()
            assert theme.color(token) in (
                image.pixelColor(x, y) for x in range(48) for y in range(48)
            )


def test_a_png_is_drawn_without_a_display():
    program = (
        "import sys; from edgewise.graph.topology import Topology;"
        "from edgewise_editor.canvas.image import render_png;"
        "sys.stdout.buffer.write(render_png(Topology()))"
    )
    screens = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    bare = {name: value for name, value in os.environ.items() if name not in screens}
    image = QImage.fromData(subprocess.check_output([sys.executable, "-c", program], env=bare))
    column = [image.pixelColor(image.width() // 2, y) for y in range(image.height())]
    assert QColor(load_colors(False).green_soft) in column


def test_the_view_is_fitted_to_the_last_edge_even_if_routing_it_used_up_the_time(
    monkeypatch, request
):
    advance = Wiring.advance
    monkeypatch.setattr(Wiring, "advance", lambda self, _, area=None: advance(self, 0, area))
    canvas = request.getfixturevalue("desk").canvas
    opened = canvas.camera
    canvas.fit()
    assert canvas.camera == opened
