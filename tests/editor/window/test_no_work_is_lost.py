import subprocess
import sys

from PySide6.QtWidgets import QMessageBox

from edgewise_editor.workspace import recovery
from tests.editor.window.test_open_file import rewrite

EDIT_AND_WAIT = """
import sys
from pathlib import Path
from edgewise.project import Target
from edgewise_codegen import AddNode
from edgewise_editor.workspace import application

app = application.start_qt()
window = application.open_window(Target(Path(sys.argv[1])))
window.bench.apply(AddNode("builder", "audit"))
app.exec()
"""


def answer(user, button):
    user.when_asked(lambda box: box.button(button).click())


def test_a_windows_edits_are_its_own_until_it_is_killed_and_then_come_back(triage, user_of, qtbot):
    original = triage.read_bytes()
    with subprocess.Popen([sys.executable, "-c", EDIT_AND_WAIT, triage]) as child:
        try:
            qtbot.waitUntil(lambda: any(recovery._folder().glob("*.json")), timeout=60_000)
            meanwhile = user_of(triage)
            assert "audit" not in meanwhile.nodes
            meanwhile.window.close()
        finally:
            child.kill()
    user = user_of()
    assert "audit" in user.nodes
    assert "unsaved edits to triage.py are back" in user.messages
    assert triage.read_bytes() == original


def test_a_project_opens_at_its_unsaved_edits(user):
    root = user.bench.root
    user.press("Ctrl+N")
    user.command("Function")
    user.press("Return", "Ctrl+PgUp")
    assert not user.bench.file.untitled
    user.window.open(root)
    assert user.bench.file.untitled


def test_a_tab_can_be_reached_from_a_folder_that_has_no_graph(user, triage, tmp_path):
    (tmp_path / "empty").mkdir()
    for go_back in (lambda: user.click("Open files"), lambda: user.press("Ctrl+PgDown")):
        user.window.open(tmp_path / "empty")
        assert user.bench.file is None
        go_back()
        assert user.bench.file.path == triage
        assert user.window.stage.tabs.isHidden()


def test_saving_takes_what_is_being_typed_in_a_field(user, triage):
    user.select("send")
    user.fill("Name", "mail")
    user.press("Ctrl+S")
    assert 'add_node("mail"' in triage.read_text()
    assert user.find("Name").hasFocus()
    user.select("mail")
    user.press("F2", "Ctrl+A")
    user.type("post")
    user.press("Ctrl+S")
    assert 'add_node("post"' in triage.read_text()


def test_a_change_made_elsewhere_appears_and_merges_with_unsaved_edits(user, triage):
    user.select("send")
    user.rename("mail")
    rewrite(triage, "    email: str\n", "    email: str\n    sender: str\n")
    user.wait_until(lambda: user.window.state.list.count() == 6)
    assert "mail" in user.nodes
    assert "sender" in user.window.code.editor.source


def test_a_clash_is_asked_about_and_never_overwritten_unasked(user, triage):
    user.select("send")
    user.rename("mail")
    rewrite(triage, '"send"', '"post"')
    user.press("Ctrl+S")
    assert "changed on disk" in user.messages
    assert '"post"' in triage.read_text()
    user.click("Load from disk")
    assert "post" in user.nodes
    user.press("Ctrl+1", "Ctrl+Z")
    rewrite(triage, '"post"', '"ship"')
    user.wait_until(lambda: "changed on disk" in user.messages)
    user.click("Overwrite with mine")
    assert '"mail"' in triage.read_text()


def test_a_failed_save_says_why_and_leaves_the_old_file(user_of, triage):
    triage.write_text("# coding: ascii\n" + triage.read_text())
    original = triage.read_bytes()
    user = user_of(triage)
    user.bench.typing.put(user.bench.file, triage, user.text + "# é\n")
    user.press("Ctrl+S")
    assert "Change its coding line" in user.messages
    assert (triage.read_bytes(), user.bench.file.modified) == (original, True)


def test_closing_asks_and_only_discard_drops_the_edits(user, triage):
    original = triage.read_bytes()
    user.select("send")
    user.press("Del")
    user.wait_until(lambda: recovery.paths_with_drafts() == [triage])
    answer(user, QMessageBox.StandardButton.Cancel)
    assert not user.window.close()
    assert recovery.paths_with_drafts() == [triage]
    answer(user, QMessageBox.StandardButton.Discard)
    assert user.window.close()
    assert (recovery.paths_with_drafts(), triage.read_bytes()) == ([], original)
