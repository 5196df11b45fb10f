from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QInputMethodEvent
from PySide6.QtWidgets import QApplication, QListWidget

from edgewise.graph.topology import Edge


def line_of(user, text):
    return user.text[: user.text.index(text)].count("\n") + 1


def go_to(user, text):
    user.press("Ctrl+2", "Ctrl+F")
    user.type(text)
    user.press("Esc")


def test_the_pane_becomes_large_and_gives_the_room_back(user):
    code, before = user.window.code, user.window.code.size()
    user.press("Ctrl+E")
    assert code.editor.hasFocus()
    assert code.width() > 1.5 * before.width() and code.height() > 1.2 * before.height()
    user.click("Large code pane")
    assert code.size() == before
    user.press("Ctrl+E", "Ctrl+3")
    assert code.size() == before


def test_the_selection_follows_both_ways(user):
    user.select("draft")
    assert user.window.code.place[1] == line_of(user, "def draft")
    user.select(Edge("draft", "review"))
    assert user.window.code.place[1] == line_of(user, 'add_edge("draft"')
    go_to(user, "ticket filed")
    assert user.canvas.selection == ("file_ticket",)


def test_typing_updates_the_canvas_and_a_syntax_error_keeps_the_last_picture(user):
    go_to(user, '"send", END)')
    user.press("End")
    user.type('\nbuilder.add_node("extra", send')
    user.wait_until(lambda: "never closed" in user.messages)
    assert f"triage.py:{line_of(user, 'extra')}" in user.messages
    assert "review" in user.canvas.arrangement.positions
    user.type(")")
    user.wait_until(lambda: "extra" in user.canvas.arrangement.positions)
    assert user.messages == ""


def test_undo_in_the_code_pane_is_the_windows(user):
    original = user.text
    user.select("send")
    user.press("Del", "Ctrl+2")
    user.type("# hm")
    user.press("Ctrl+Z", "Ctrl+Z")
    assert user.window.code.editor.source == user.text == original


def test_home_goes_to_the_text_and_then_to_the_start_of_the_line(user):
    go_to(user, "ticket filed")
    columns = []
    for _ in range(3):
        user.press("Home")
        columns.append(user.window.code.editor.textCursor().positionInBlock())
    assert columns == [4, 0, 4]


def test_the_cursor_stays_through_save_as_and_a_visit_to_another_tab(user, triage):
    user.press("Ctrl+N", "Ctrl+2", "Ctrl+End")
    user.type("# one")
    user.will_pick(triage.with_name("copy.py"))
    user.press("Ctrl+S")
    user.come_back()
    user.type(" two")
    user.press("Ctrl+PgUp", "Ctrl+PgDown", "Ctrl+2")
    user.type(" three")
    assert user.window.code.editor.source.endswith("\n# one two three")


def test_keys_indent_dedent_and_comment(user):
    user.press("Ctrl+2", "Ctrl+End")
    user.type("def f():\nif a:\nb\n")
    user.press("Backspace")
    user.type("return 1\nc")
    user.press("Shift+Home", "Tab", "Tab", "Shift+Backtab", "Ctrl+/")
    assert user.window.code.editor.source.endswith(
        "def f():\n    if a:\n        b\n    return 1\n    # c"
    )


def test_the_graph_stays_put_under_the_message_about_half_typed_code(user):
    before = user.canvas.point_of("send")
    user.press("Ctrl+2", "Ctrl+End")
    user.type("def a_function_that_has_no_brackets_yet")
    user.wait_until(lambda: "Syntax error" in user.messages)
    user.settle()
    assert user.canvas.hidden_by(QRectF(user.canvas.covered), user.canvas.camera)
    assert user.canvas.point_of("send") == before


def offered(user):
    names = user.window.code.editor.findChild(QListWidget)
    user.wait_until(names.isVisible, timeout=60_000)
    return names


def test_completions_narrow_and_are_picked_or_dismissed_by_keyboard(user):
    editor = user.window.code.editor
    user.press("Ctrl+2", "Ctrl+End")
    user.type("builder.")
    names = offered(user)
    assert not names.findItems("_", Qt.MatchFlag.MatchStartsWith)
    assert editor.rect().contains(names.geometry())
    user.type("add_")
    assert names.item(names.count() - 1).text().startswith("add_")
    user.press("Down", "Tab")
    assert editor.source.endswith("builder.add_edge")
    for leave in ("Esc", "Home", "Ctrl+1"):
        user.press("End", "Return")
        user.type("builder.")
        offered(user)
        user.press(leave)
        assert names.isHidden()
        assert editor.hasFocus() == (leave != "Ctrl+1")


def test_a_dot_offers_completions_without_running_the_project(user, triage):
    trap = triage.with_name("trap.py")
    trap.write_text("open(__file__ + '.ran', 'w')\ndef sprung(): pass\n")
    user.press("Ctrl+2", "Ctrl+End")
    user.type("import trap\ntrap.sp")
    offered(user)
    user.press("Return")
    assert user.window.code.editor.source.endswith("trap.sprung")
    assert not trap.with_suffix(".py.ran").exists()


def test_unusual_characters_survive_typing_with_an_input_method(user_of, triage):
    odd = 'ODD = "a\u00a0b\u2028c\u2029d😀"\n'
    triage.write_text(triage.read_text() + odd, encoding="utf-8")
    original = triage.read_text(encoding="utf-8")
    user = user_of(triage)
    user.press("Ctrl+2", "Ctrl+End")
    user.type("# ")
    commit = QInputMethodEvent()
    commit.setCommitString("你好")
    for event in (QInputMethodEvent("nihao", []), commit):
        QApplication.sendEvent(QApplication.focusWidget(), event)
        user.settle()
    user.press("Ctrl+S")
    assert triage.read_text(encoding="utf-8") == original + "# 你好"


def test_a_function_in_another_file_is_shown_edited_and_saved_there(user_of, tmp_path):
    steps = tmp_path / "steps.py"
    steps.write_text("def work(state):\n    return {}\n")
    (tmp_path / "flow.py").write_text(
        "from edgewise import StateGraph\nfrom steps import work\n\n"
        'builder = StateGraph(dict)\nbuilder.add_node("work", work)\n'
    )
    user = user_of(tmp_path / "flow.py")
    user.select("work")
    user.command("edit the code")
    user.type("pass\n")
    user.press("Tab", "Ctrl+S")
    assert steps.read_text() == "def work(state):\n    pass\n    return {}\n"
