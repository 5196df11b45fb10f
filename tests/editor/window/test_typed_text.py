"""Text in a field is kept from the first key on, before it is an edit."""

import json
from dataclasses import replace

import pytest
from PySide6.QtWidgets import QApplication, QMessageBox

from edgewise.graph.topology import Edge
from edgewise_codegen.layout.file import layout_path, layouts_to_text
from edgewise_editor.workspace import recovery
from tests.editor.window.test_no_work_is_lost import answer
from tests.editor.window.test_open_file import rewrite
from tests.editor.window.user import User


@pytest.fixture
def after_kill(open_window, qtbot):
    """The user of the next window, where this one ended without a word once `text` was kept."""

    def after_kill(user, text, *, features=False):
        def kept():
            return any(text in repr(recovery._read(f)) for f in recovery._folder().glob("*.json"))

        user.wait_until(kept)
        user.bench.saving.stop()
        user.bench.drafts.leave()
        user.window.setEnabled(False)
        for widget in QApplication.topLevelWidgets():
            widget.hide()
        return User(open_window(features=features), qtbot)

    return after_kill


def test_an_inspector_field_comes_back_as_it_was_being_typed(user, after_kill):
    user.select(Edge("classify", "file_ticket", "route", "bug"))
    user.fill("Label", "defe")
    user = after_kill(user, "defe")
    user.wait_until(lambda: "are back" in user.messages and bool(user.bench.selection))
    assert not user.bench.file.modified
    user.type("ct")
    user.select("send")
    assert ("classify", "defect", "file_ticket") in user.edges


def test_a_name_comes_back_inside_the_subgraph_in_which_it_was_typed(user, after_kill):
    user.select("send")
    user.press("Ctrl+G")
    user.bench.enter(["subgraph"])
    user.select("send")
    user.press("F2")
    user.type("pos")
    user = after_kill(user, "'pos'")
    user.wait_until(lambda: user.canvas.editor is not None)
    user.type("t\n")
    assert (user.bench.trail, user.nodes) == (("subgraph",), ["post"])


def test_a_note_comes_back(user, after_kill):
    user.press("N")
    user.type("first\nsecond")
    user = after_kill(user, "second")
    user.wait_until(lambda: user.canvas.editor is not None)
    user.press("Esc")
    assert [note.text for note in user.canvas.arrangement.notes] == ["first\nsecond"]


def test_a_key_that_was_being_added_comes_back(user, after_kill):
    user.press("Ctrl+Shift+K")
    user.wait_until(lambda: not user.window.isActiveWindow())
    user.type("vote")
    user = after_kill(user, "vote")
    user.wait_until(lambda: user.window.state.typed() is not None)
    assert user.window.state.typed().texts == {"Name": "vote", "Type": "str", "Reducer": "replace"}
    QApplication.activeModalWidget().reject()


def test_a_schema_that_is_not_yaml_yet_comes_back(open_window, qtbot, after_kill, node_file):
    user = User(open_window(node_file), qtbot)
    user.find("Schema").setFocus()
    user.press("Ctrl+A")
    user.type("[unclosed")
    user.wait_until(lambda: user.window.problems.total > 0)
    user = after_kill(user, "[unclosed", features=True)
    user.wait_until(lambda: user.find("Schema").toPlainText() == "[unclosed")


def test_code_that_is_typed_without_a_pause_comes_back(user, after_kill):
    user.bench.typing._pause.setInterval(60_000)
    user.press("Ctrl+2", "Ctrl+End")
    user.type("# no pause")
    assert after_kill(user, "# no pause").text.endswith("# no pause")


def test_text_whose_node_went_while_the_window_was_dead_is_handed_back(user, after_kill, triage):
    user.select("send")
    user.fill("Timeout", "4.25")
    user.wait_until(lambda: bool(recovery.paths_with_drafts()))
    user.bench.saving.stop()
    rewrite(triage, '"send"', '"post"')
    user = after_kill(user, "4.25")
    user.wait_until(lambda: "as Timeout: 4.25" in user.messages)
    user.click("Copy")
    assert QApplication.clipboard().text() == "4.25"


def test_a_draft_of_the_first_format_comes_back(user_of, triage):
    text, empty = triage.read_text(), layouts_to_text({})
    draft = {
        "version": 1,
        "path": str(triage),
        "untitled": False,
        "texts": {str(triage): text + "# 未保存\n"},
        "bases": {str(triage): text},
        "layouts": empty,
        "base_layouts": empty,
    }
    recovery._folder().mkdir(parents=True)
    (recovery._folder() / f"{recovery._digest(triage)}.ended.json").write_text(json.dumps(draft))
    assert user_of().text.endswith("# 未保存\n")


def test_changing_tabs_keeps_a_note_and_refused_text(user, triage):
    user.press("N")
    user.type("remember")
    user.press("Ctrl+N", "Ctrl+PgUp")
    assert [note.text for note in user.canvas.arrangement.notes] == ["remember"]
    user.select("send")
    user.fill("Attempts", "3 or 4")
    user.press("Ctrl+PgDown", "Ctrl+PgUp")
    assert user.find("Attempts").text() == "3 or 4"


def test_closing_asks_about_refused_text(user):
    user.select("send")
    user.fill("Attempts", "3 or 4")
    answer(user, QMessageBox.StandardButton.Save)
    assert not user.window.close()
    assert "takes a whole number" in user.messages
    answer(user, QMessageBox.StandardButton.Discard)
    assert user.window.close()
    assert recovery.paths_with_drafts() == []


def test_a_selection_that_moves_by_itself_leaves_the_field_with_its_node(user):
    user.select("send")
    user.fill("Name", "ma")
    user.bench.select(["draft"])
    user.settle()
    user.type("il\n")
    assert {"mail", "draft"} <= set(user.nodes)
    assert user.find("Name").text() == "draft"


def test_typing_goes_on_through_changes_on_disk_even_one_that_does_not_parse(user, triage):
    user.select("send")
    user.fill("Name", "ma")
    rewrite(triage, "    email: str\n", "    email: str\n    sender: (\n")
    user.wait_until(lambda: user.bench.file.error is not None)
    user.type("i")
    rewrite(triage, "sender: (", "sender: str")
    user.wait_until(lambda: user.bench.file.error is None)
    user.type("l\n")
    assert "mail" in user.nodes


def test_text_whose_node_or_note_goes_on_disk_is_handed_back(user, triage):
    user.select("send")
    user.fill("Name", "mail")
    rewrite(triage, '"send"', '"post"')
    user.wait_until(lambda: "as Name: mail" in user.messages)
    user.press("Ctrl+1", "N", "Ctrl+S", "F2")
    user.type("a long thought")
    without = replace(user.canvas.arrangement, notes=())
    layout_path(triage).write_text(layouts_to_text({"builder": without}))
    user.wait_until(lambda: "as Note: a long thought" in user.messages)
