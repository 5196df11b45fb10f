"""Making and changing graphs by gesture."""

import runpy
import subprocess
import sys

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QContextMenuEvent
from PySide6.QtWidgets import QApplication

from edgewise import END, START
from edgewise.graph.topology import Edge, Key
from edgewise_editor.panels.palette_entries import built_in_entries

SHIFT = Qt.KeyboardModifier.ShiftModifier
TO_REVIEW = Edge("draft", "review")


def router(user, index=0):
    return user.bench.shown.topology.routers[index]


def test_a_loop_is_drawn_from_nothing_saved_as_clean_python_and_reopens_the_same(user_of, tmp_path):
    user = user_of()
    user.click("New graph")
    user.drop("Function", user.canvas.rect().center())
    user.rename("count")
    user.wire(START, "count")
    user.drop("Router", user.canvas.point_of("count"))
    user.wire(router(user), END)
    user.type("done\n")
    user.select(router(user))
    user.fill("New label", "again\n")
    user.find("Target 2").setFocus()
    user.type("c")
    assert user.edges == {
        (START, None, "count"),
        ("count", "done", END),
        ("count", "again", "count"),
    }

    user.click("Add a state key…")
    user.wait_until(lambda: QApplication.focusWidget().accessibleName() == "Name")
    user.type("seen")
    user.press("Tab", "Tab", "Down", "Return")
    user.come_back()
    assert user.bench.shown.topology.keys == (Key("seen", "list[str]", "append"),)

    for part, body in (
        ("count", 'return {"seen": ["x"]}'),
        (router(user), 'return "done" if len(state["seen"]) > 2 else "again"'),
    ):
        user.select(part)
        user.command("edit the code")
        user.press("Shift+End")
        user.type(body)
        user.bench.typing.settle()
    path = tmp_path / "loop.py"
    user.will_pick(path)
    user.press("Ctrl+S")

    assert runpy.run_path(str(path))["graph"].invoke({}) == {"seen": ["x", "x", "x"]}
    for check in (["check", "--select", "E,F,I"], ["format", "--check"]):
        subprocess.run([sys.executable, "-m", "ruff", *check, "--isolated", "-n", path], check=True)
    again = user_of(path)
    assert (again.edges, again.canvas.arrangement) == (user.edges, user.canvas.arrangement)


def test_moves_deletes_and_renames_are_undone_in_order(user):
    original, place = user.text, user.canvas.arrangement.positions["send"]
    start = user.canvas.point_of("send")
    user.drag(start, start + QPoint(-150, 0))
    moved = user.canvas.arrangement.positions["send"]
    assert (user.text, moved != place, user.bench.file.modified) == (original, True, True)
    user.rename("mail")
    assert user.canvas.arrangement.positions["mail"] == moved
    user.press("Del")
    assert "mail" not in user.nodes
    user.press("Ctrl+Z", "Ctrl+Z")
    assert (user.text, user.canvas.arrangement.positions["send"]) == (original, moved)
    user.press("Ctrl+Z")
    assert user.canvas.arrangement.positions["send"] == place
    assert not user.bench.file.modified
    user.press("Ctrl+Shift+Z", "Ctrl+Y")
    assert "mail" in user.nodes


def test_a_node_dropped_on_an_edge_goes_into_it(user):
    user.drop("Function", user.canvas.point_of(TO_REVIEW))
    assert {("draft", None, "node"), ("node", None, "review")} <= user.edges
    assert ("draft", None, "review") not in user.edges
    assert user.bench.selection == ("node",)


def test_a_wire_into_empty_space_searches_for_the_next_node_as_one_undo_step(user):
    original = user.text
    user.drag(user.canvas.port_of("send"), QPoint(40, user.canvas.height() - 60))
    user.type("ask\n")
    assert ("send", None, "ask") in user.edges
    assert "interrupt(" in user.text.partition("def ask")[2]
    user.press("Ctrl+Z")
    assert user.text == original


@pytest.mark.parametrize("entry", built_in_entries(), ids=lambda entry: entry.title)
def test_every_palette_entry_works(user, entry):
    user.drop(entry.title, user.canvas.point_of(TO_REVIEW))
    assert user.bench.file.modified, user.messages


def test_nodes_are_copied_between_files_with_their_functions(user):
    user.select("draft")
    user.select("review", SHIFT)
    user.press("Ctrl+C", "Ctrl+N", "Ctrl+V")
    assert user.nodes == ["draft", "review"]
    assert {("draft", None, "review"), ("review", "revise", "draft")} <= user.edges
    assert "Thanks for your" in user.text
    user.press("Ctrl+D")
    assert len(user.nodes) == 4


def test_an_edge_becomes_a_router_and_an_edge_again(user):
    edges = user.edges
    user.select(TO_REVIEW)
    user.click("Turn into a router")
    assert ("draft", "review", "review") in user.edges
    user.click("Turn into an edge")
    assert user.edges == edges


def test_a_selection_is_extracted_entered_left_and_inlined(user):
    user.select("file_ticket")
    user.press("Ctrl+G")
    assert user.bench.selection == ("subgraph",), user.messages
    user.click("Open the subgraph")
    assert user.nodes == ["file_ticket"]
    user.select("file_ticket")
    user.rename("ticket")
    user.click("Show builder")
    user.select("subgraph")
    user.click("Inline")
    assert "subgraph__ticket" in user.nodes


def test_retry_timeout_and_defer_are_set_by_tabbing_through_the_inspector(user):
    user.select("send")
    user.press("Ctrl+3", "Tab")
    user.type("3\n")
    user.press("Tab")
    user.type("2")
    user.press("Tab")
    user.type("1.5")
    user.press("Tab", "Space")
    settings = user.bench.file.document.settings("builder", "send")
    assert (settings.max_attempts, settings.initial_interval) == (3, 2), user.messages
    assert (settings.timeout, settings.defer) == (1.5, True)


def test_a_refused_value_is_explained_and_stays_until_it_is_taken_back(user):
    user.select("send")
    user.fill("Attempts", "many\n")
    assert 'Attempts takes a whole number above 0, not "many"' in user.messages
    user.fill("Name", "draft\n")
    assert "draft" in user.messages
    assert (user.find("Name").text(), user.find("Name").property("role")) == ("draft", "invalid")
    user.press("Esc")
    assert (user.find("Name").text(), user.find("Attempts").text()) == ("send", "many")
    user.press("Esc")
    assert user.canvas.hasFocus()
    user.select("draft")
    assert (user.find("Attempts").text(), user.bench.file.modified) == ("", False)
    assert not user.bench.file.modified


def test_branches_are_joined_and_split(user):
    user.wire("file_ticket", "review")
    user.select("review")
    user.click("Join")
    (join,) = user.bench.shown.topology.joins
    assert set(join.sources) == {"draft", "file_ticket"}
    user.click("Join")
    assert user.bench.shown.topology.joins == ()


def test_a_key_is_renamed_retyped_given_a_reducer_and_removed(user):
    keys = user.window.state.list
    user.click_row(keys, keys.item(3))
    user.fill("Name", "votes\n")
    user.fill("Type", "list[str]\n")
    user.fill("Reducer", "append\n")
    assert user.bench.selection == (Key("votes", "list[str]", "append"),)
    user.click_row(keys, keys.item(3))
    user.press("Del")
    assert keys.count() == 4


def test_a_problem_is_fixed_by_one_click(user):
    user.select(Edge(START, "classify"))
    user.press("Del")
    problems = user.window.problems
    user.wait_until(lambda: problems.total > 0)
    user.settle()
    user.click_row(problems.list, problems.list.topLevelItem(0), column=2)
    assert (START, None, "classify") in user.edges
    assert problems.total == 0


def test_the_context_menu_offers_what_suits_the_selection(user):
    point = user.canvas.point_of(TO_REVIEW)
    click = QContextMenuEvent(QContextMenuEvent.Reason.Mouse, point, user.canvas.mapToGlobal(point))
    QApplication.sendEvent(user.canvas, click)
    titles = [action.text() for action in QApplication.activePopupWidget().actions()]
    user.press("Esc")
    assert {"Turn into a router", "Delete"} <= {*titles}
    assert "Inline" not in titles


def test_a_graph_is_built_by_keyboard_alone(user_of):
    user = user_of()
    user.command("new graph")
    user.command("function")
    user.rename("first")
    user.command("function")
    user.rename("second")
    assert ("first", None, "second") in user.edges
    user.command("first go")
    assert user.bench.selection == ("first",)


def test_a_prompt_in_a_new_graph_is_written_where_the_graph_is_saved(user_of, tmp_path):
    user = user_of()
    user.click("New graph")
    user.will_pick(tmp_path / "flow.py")
    user.drop("Prompt", user.canvas.rect().center())
    (node,) = user.nodes
    user.bench.save_all()
    assert (tmp_path / "nodes" / node / "node.yaml").exists()


def test_a_node_that_cannot_be_copied_is_not_cut(user_of, triage):
    triage.write_text(triage.read_text().replace('"send", send)', '"send", send, **SETTINGS)'))
    user = user_of(triage)
    user.select("send")
    user.press("Ctrl+X")
    assert "unpacks its arguments" in user.messages
    assert "send" in user.nodes
