from itertools import combinations

from PySide6.QtCore import QMimeData, QPoint, QPointF, Qt
from PySide6.QtGui import (
    QDragEnterEvent,
    QDropEvent,
    QInputMethodEvent,
    QNativeGestureEvent,
    QPointingDevice,
    QWheelEvent,
)
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from edgewise.graph.topology import END, START
from edgewise_codegen.edits.kinds import AddNode, EdgeToRouter
from edgewise_codegen.layout.file import Layout
from edgewise_editor.canvas.intent import PALETTE_MIME, ROUTER

Modifier = Qt.KeyboardModifier
EMPTY = QPoint(60, 400)


def head_of(desk, edge):
    points = desk.canvas.scene.diagram.wiring.wires[edge].route.points
    return desk.canvas.camera.to_widget(points[-1]).toPoint()


def scroll(canvas, at, angle, phase=Qt.ScrollPhase.NoScrollPhase):
    buttons, plain = Qt.MouseButton.NoButton, Modifier.NoModifier
    QApplication.sendEvent(
        canvas, QWheelEvent(at, at, QPoint(), angle, buttons, plain, phase, False)
    )


def drop(canvas, key, at):
    data, drops = QMimeData(), []
    data.setData(PALETTE_MIME, key.encode())
    canvas.dropped.connect(lambda *sent: drops.append(sent))
    for kind in (QDragEnterEvent, QDropEvent):
        how = Qt.DropAction.CopyAction, data, Qt.MouseButton.LeftButton, Modifier.NoModifier
        QApplication.sendEvent(canvas, kind(QPointF(at), *how))
    assert drops[0][0] == key
    return drops[0][1]


def test_moving_a_node_changes_only_its_position_and_snaps_to_a_neighbour(desk):
    before = desk.positions
    desk.drag("send", desk.point("draft") + QPoint(300, 3))
    assert [change.edits for change in desk.changes] == [()]
    assert desk.positions == {**before, "send": (300, before["draft"][1])}


def test_escape_puts_a_dragged_node_back(desk):
    before = desk.point("send")
    desk.drag("send", EMPTY, midway=lambda: desk.press("Escape"))
    assert desk.changes == [] and desk.point("send") == before


def test_a_box_selects_and_the_selection_moves_together(desk):
    before = desk.positions
    desk.drag(desk.point("file_ticket") - QPoint(330, 10), desk.point("draft"))
    assert set(desk.canvas.selection) == {"file_ticket", "draft"}
    desk.click("send", Modifier.ShiftModifier)
    desk.drag("draft", desk.point("draft") + QPoint(200, 0))
    moved = {name for name in before if desk.positions[name] != before[name]}
    assert moved == {"file_ticket", "draft", "send"}


def test_a_wire_joins_two_nodes_or_a_node_to_itself(desk):
    desk.drag(desk.canvas.port_of("file_ticket"), "send")
    desk.drag(desk.canvas.port_of("draft"), "draft")
    assert {("file_ticket", None, "send"), ("draft", None, "draft")} <= desk.edges


def test_a_wire_from_a_router_opens_its_label_for_naming(desk):
    desk.drag(desk.canvas.port_of(desk.router("by_verdict")), END)
    desk.type("discard")
    desk.press("Return")
    assert ("review", "discard", END) in desk.edges


def test_a_wire_into_empty_space_asks_for_a_node(desk, qtbot):
    with qtbot.waitSignal(desk.canvas.node_wanted) as asked:
        desk.drag(desk.canvas.port_of("draft"), EMPTY)
    assert asked.args[0].wire_from == "draft" and desk.changes == []


def test_either_end_of_an_edge_is_dragged_to_another_node(desk):
    desk.drag(head_of(desk, desk.edge("file_ticket", "draft")), "send")
    edge = desk.edge("file_ticket", "send")
    assert ("file_ticket", None, "draft") not in desk.edges and desk.canvas.selection == (edge,)
    tail = desk.canvas.scene.diagram.wiring.wires[edge].route.points[0]
    desk.drag(desk.canvas.camera.to_widget(tail).toPoint(), "draft")
    assert ("draft", None, "send") in desk.edges and ("file_ticket", None, "send") not in desk.edges


def test_nodes_routers_and_labels_are_renamed_in_place(desk):
    place = desk.positions["draft"]
    for part, name in [
        (lambda: "draft", "write"),
        (lambda: desk.router("by_verdict"), "decide"),
        (lambda: desk.edge("review", "write"), "again"),
    ]:
        desk.double_click(part())
        desk.type(name)
        desk.press("Return")
    assert desk.router("decide") and ("review", "again", "write") in desk.edges
    assert desk.positions["write"] == place


def test_the_field_on_a_card_hides_its_name_and_its_keys(desk):
    desk.double_click("draft")
    card = desk.canvas.camera.rect_in_widget(desk.canvas.scene.rect_of("draft"))
    assert desk.canvas.focusWidget().height() >= 0.7 * card.height()


def test_a_name_from_an_input_method_is_kept_on_leaving_and_escape_drops_one(desk):
    desk.double_click("send")
    desk.type("never")
    desk.press("Escape")
    assert desk.changes == []
    desk.press("F2")
    typed = QInputMethodEvent()
    typed.setCommitString("发送")
    QApplication.sendEvent(QApplication.focusWidget(), typed)
    desk.click(EMPTY)
    assert ("发送", None, END) in desk.edges


def test_a_mixed_selection_is_deleted_in_one_step_and_start_stays(desk):
    for part in (START, "send", desk.router("by_intent"), desk.edge("draft", "review")):
        desk.click(part, Modifier.ShiftModifier)
    desk.press("Delete")
    assert len(desk.changes) == 1
    assert desk.edges == {
        (START, None, "classify"),
        ("file_ticket", None, "draft"),
        ("review", "revise", "draft"),
    }


def test_a_drop_says_what_is_under_it_and_where_a_router_would_hang(desk):
    edge = desk.edge("draft", "review")
    assert drop(desk.canvas, "function", desk.point(edge)).under == edge
    beside = drop(desk.canvas, ROUTER, desk.point("send") + QPoint(330, 0))
    assert (beside.under, beside.host) == (None, "send")


def test_a_note_is_written_moved_resized_and_deleted(desk):
    canvas = desk.canvas
    canvas.add_note(drop(canvas, "note", QPoint(150, 200)))
    desk.type("<b>ask legal</b>")
    desk.press("Escape")
    (note,) = canvas.arrangement.notes
    desk.drag(note, desk.point(note) + QPoint(0, 80))
    corner = canvas.camera.to_widget(canvas.arrangement.notes[0].rect[2:]).toPoint() - QPoint(4, 4)
    desk.drag(corner, corner + QPoint(4, 44))
    (after,) = canvas.arrangement.notes
    assert (after.text, after.y, after.height) == (
        "<b>ask legal</b>",
        note.y + 80,
        note.height + 40,
    )
    desk.press("Delete")
    assert canvas.arrangement.notes == ()


def test_the_middle_button_space_and_two_fingers_pan(desk):
    canvas, before = desk.canvas, desk.point("draft")
    desk.drag(EMPTY, EMPTY + QPoint(10, 0), Qt.MouseButton.MiddleButton)
    QTest.keyPress(canvas, Qt.Key.Key_Space)
    desk.drag("draft", desk.point("draft") + QPoint(0, 20))
    QTest.keyRelease(canvas, Qt.Key.Key_Space)
    scroll(canvas, QPointF(EMPTY), QPoint(0, 120), Qt.ScrollPhase.ScrollUpdate)
    assert desk.point("draft") - before == QPoint(10, 80) and desk.changes == []


def test_the_wheel_zooms_at_the_pointer_and_f_fits_again(desk):
    fitted, at = desk.canvas.camera, desk.point("send")
    scroll(desk.canvas, QPointF(at), QPoint(0, 360))
    assert desk.canvas.camera.zoom > 1.4 and (desk.point("send") - at).manhattanLength() <= 1
    desk.press("F")
    assert desk.canvas.camera == fitted


def test_a_trackpad_pans_by_pixels_and_a_pinch_zooms_at_the_fingers(desk):
    at, plain = QPointF(desk.point("send")), (Qt.MouseButton.NoButton, Modifier.NoModifier)
    moved, phase = QPoint(7, -13), Qt.ScrollPhase.ScrollUpdate
    QApplication.sendEvent(desk.canvas, QWheelEvent(at, at, moved, moved * 2, *plain, phase, False))
    at += moved
    kind, pad = Qt.NativeGestureType.ZoomNativeGesture, QPointingDevice.primaryPointingDevice()
    QApplication.sendEvent(
        desk.canvas, QNativeGestureEvent(kind, pad, 2, at, at, at, 0.5, QPointF())
    )
    assert desk.canvas.camera.zoom == 1.5 and desk.point("send") == at.toPoint()


def test_a_click_in_the_minimap_moves_the_view(desk):
    before = desk.point(END).y()
    QTest.mouseClick(desk.canvas.minimap, Qt.MouseButton.LeftButton, pos=QPoint(62, 88))
    assert desk.point(END).y() < before - 200


def test_the_keyboard_walks_wires_moves_and_deletes(desk):
    desk.press("Down", "Down", "Down")
    assert desk.canvas.selection == (desk.router("by_intent"),)
    desk.press("Down", "C", "Down", "Down", "Return")
    assert ("file_ticket", None, "review") in desk.edges
    x, y = desk.positions["file_ticket"]
    desk.press("Left", modifier=Modifier.ShiftModifier)
    assert desk.positions["file_ticket"] == (x - 16, y)
    desk.press("BracketRight", "Delete")
    assert ("file_ticket", None, "draft") not in desk.edges


def test_find_steps_through_names_and_then_written_keys(desk):
    desk.press("F", modifier=Modifier.ControlModifier)
    desk.type("verdict")
    assert desk.canvas.selection == (desk.router("by_verdict"),)
    desk.press("Return", "Escape")
    assert desk.canvas.selection == ("review",) and desk.canvas.hasFocus()


def test_align_distribute_and_automatic_layout(desk):
    automatic = desk.positions
    names = ["classify", "draft", "send"]
    desk.show(desk.canvas.arrangement.moved({"draft": (300, 300), "send": (1200, 700)}))
    desk.canvas.choose(names)
    desk.canvas.align("top")
    desk.canvas.distribute("horizontal")
    y = automatic["classify"][1]
    assert [desk.positions[name] for name in names] == [(0, y), (600, y), (1200, y)]
    desk.canvas.auto_layout()
    assert desk.positions == automatic


def test_a_read_only_graph_refuses_every_change(desk):
    desk.show(desk.canvas.arrangement, read_only=True)
    desk.drag("send", EMPTY)
    desk.press("Delete", "F2", "C")
    assert desk.changes == [] and len(desk.refusals) == 4


def cards_cover_each_other(desk):
    rects = [box.rect for box in desk.canvas.scene.diagram.index.rects]
    return any(a.grown(4).overlaps(b) for a, b in combinations(rects, 2))


def test_a_node_let_go_on_another_slides_off_it(desk):
    desk.drag("send", "draft")
    assert len(desk.changes) == 1 and not cards_cover_each_other(desk)


def test_a_new_router_gets_room_under_its_node(desk, qtbot):
    before = desk.positions
    desk.document.apply(EdgeToRouter(desk.graph.id, desk.edge("draft", "review")))
    with qtbot.waitSignal(desk.canvas.placed):
        desk.show(desk.canvas.arrangement)
    assert not cards_cover_each_other(desk) and desk.positions["draft"] == before["draft"]


def test_a_node_dropped_nearly_in_a_column_lines_up_with_it(desk):
    below = drop(desk.canvas, "function", desk.point(END) + QPoint(14, 100))
    assert desk.canvas.layout_with("new", below).positions["new"][0] == desk.positions[END][0]


def test_a_card_dropped_on_a_short_edge_moves_no_other(desk):
    before, at = desk.positions, desk.point(desk.edge("draft", "review"))
    after = desk.canvas.layout_with("new", drop(desk.canvas, "function", at)).positions
    assert after == {**before, "new": after["new"]}
    assert before["draft"][1] <= after["new"][1] <= before["review"][1]


def test_a_node_without_edges_is_dragged_into_an_edge(desk):
    desk.document.apply(AddNode(desk.graph.id, "check"))
    desk.show(desk.canvas.arrangement)
    desk.drag("check", desk.edge("review", "send"))
    assert {("review", "approve", "check"), ("check", None, "send")} <= desk.edges
    assert len(desk.changes) == 1 and not cards_cover_each_other(desk)


def test_c_and_enter_ask_for_a_node_even_with_another_card_right_below(desk, qtbot):
    desk.click("draft")
    with qtbot.waitSignal(desk.canvas.node_wanted) as asked:
        desk.press("C", "Return")
    assert asked.args[0].wire_from == "draft"


def test_a_new_note_keeps_off_edges(desk):
    desk.canvas.add_note()
    (note,) = desk.canvas.arrangement.notes
    assert desk.canvas.scene.diagram.wiring.within(note.rect) == []


def test_a_node_let_go_in_a_crowd_goes_back_rather_than_far_away(desk_with):
    desk = desk_with("g = StateGraph(dict)\nfor n in range(143):\n    g.add_node(f'n{n}', step)")
    places = {f"n{n}": (n % 9 * 240, n // 9 * 100) for n in range(143)}
    desk.show(Layout(places))
    desk.canvas.fit()
    before = desk.point("n0")
    desk.drag("n0", "n76")
    assert desk.refusals == ["There is no room for n0 there."] and desk.point("n0") == before
