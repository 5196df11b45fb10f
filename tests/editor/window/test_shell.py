"""Launching, opening, tabs, and what holds for the whole window."""

import os
import sys
from collections import Counter
from functools import partial

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QFontMetrics, QKeySequence
from PySide6.QtWidgets import QAbstractButton, QLabel, QWidget

from edgewise_editor.examples import FOLDER, examples
from edgewise_editor.panels.widgets import shortened
from edgewise_editor.theme import font, theme
from edgewise_editor.workspace.actions import Action
from edgewise_editor.workspace.application import NO_DISPLAY, input_method_settings, show_fault
from tests.command import edgewise
from tests.editor.window.user import User

TWO_GRAPHS = """\
from edgewise import StateGraph

first = StateGraph(dict)
first.add_node("<b>a</b> & b", print)
second = StateGraph(dict)
second.add_node("c", print)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="Other systems always have a display")
def test_without_a_display_the_command_says_so():
    result = edgewise(env={**os.environ, "QT_QPA_PLATFORM": "xcb", "DISPLAY": ""})
    assert (result.returncode, result.stderr) == (1, f"Error: {NO_DISPLAY}\n")


def test_an_example_opens_as_a_new_copy_and_is_then_a_recent_file(user_of, tmp_path):
    example, user = examples()[0], user_of()
    for folder in (example.name, f"{example.name}-2"):
        user.click(example.title)
        path = user.bench.file.path
        assert path == tmp_path.resolve() / "documents" / "Edgewise" / folder / example.module
        assert path.read_bytes() == (FOLDER / example.name / example.module).read_bytes()
        user.press("Ctrl+W")
    recent = user.find("Recent files")
    user.click_row(recent, recent.item(0))
    assert user.bench.file.path == path


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"x = 1\ndef f(:\n", "bad.py:2: "),
        (b"x = 1\n", "bad.py has no graph"),
        (b"\xff\xfe\x00", "Save it as UTF-8"),
        (None, "does not exist"),
    ],
)
def test_a_bad_file_gets_one_message_and_is_left_alone(user_of, tmp_path, data, message):
    path = tmp_path / "bad.py"
    if data:
        path.write_bytes(data)
    user = user_of(path)
    shown = [label.text() for label in user.window.findChildren(QLabel) if label.isVisible()]
    assert sum(message in text for text in shown) == 1
    user.press("Ctrl+S")
    assert [file.read_bytes() for file in tmp_path.iterdir()] == ([data] if data else [])


def test_the_project_tree_opens_tabs_and_the_picker_switches_graphs(user_of, triage):
    triage.with_name("two.py").write_text(TWO_GRAPHS)
    user = user_of(triage.parents[1])
    tree = user.window.tree
    user.select("draft")
    user.click_row(tree, tree.findItems("two.py", Qt.MatchFlag.MatchRecursive)[0])
    assert (user.nodes, user.window.stage.tabs.count()) == (["c"], 2)
    user.command("first graph")
    assert user.nodes == ["<b>a</b> & b"]
    user.press("Ctrl+PgDown")
    assert user.canvas.selection == ("draft",)


def test_names_are_shown_as_plain_text(user_of, tmp_path):
    (tmp_path / "two.py").write_text(TWO_GRAPHS)
    user = user_of(tmp_path / "two.py")
    user.command("first graph")
    user.select("<b>a</b> & b")
    user.bench.report("<b>a</b>")
    labels = [label for label in user.window.findChildren(QLabel) if "<b>" in label.text()]
    assert len(labels) >= 2
    assert {label.textFormat() for label in labels} == {Qt.TextFormat.PlainText}


def test_an_earlier_run_is_shown_read_only(user):
    topology, original = user.bench.graph.topology, user.text
    user.select("send")
    user.press("Del")
    user.bench.show_past("Run 3", topology, original)
    user.select("send")
    user.press("Del", "Ctrl+Z", "Ctrl+2", "X")
    assert user.window.code.editor.source == original
    user.click("Back to the current graph")
    assert "send" not in user.nodes
    assert user.window.code.editor.source == user.text != original


def test_a_fault_in_a_slot_is_shown_and_the_window_goes_on(user, monkeypatch, capsys):
    monkeypatch.setattr(sys, "excepthook", partial(show_fault, user.window))
    user.window.commands.add(Action("test", "Divide", lambda: 1 / 0, "Help", "Ctrl+Alt+D"))
    user.press("Ctrl+Alt+D")
    assert "ZeroDivisionError" in user.messages
    assert "Traceback" in capsys.readouterr().err
    user.command("function")
    assert "node" in user.nodes


def test_the_tree_keeps_the_open_file_in_view_when_it_shrinks(open_window, triage, qtbot):
    for name in "abcdefg":
        triage.with_name(f"{name}.py").touch()
    user = User(open_window(triage), qtbot)
    tree = user.window.tree
    user.window.sidebar.reveal(tree)
    user.settle()
    user.window.resize(1280, 660)
    user.settle()
    assert tree.viewport().rect().contains(tree.visualItemRect(tree.currentItem()).center())


def test_the_project_and_the_state_leave_the_palette_some_rows(open_window, triage):
    window = open_window(triage.parents[1])
    window.sidebar.reveal(window.tree)
    window.resize(1280, 660)
    assert window.minimumSizeHint().height() <= 660
    assert window.node_palette.height() >= 5 * window.node_palette.sizeHintForRow(0)


@pytest.mark.parametrize(
    ("detail", "characters", "shown"),
    [
        ("list  add_messages", 20, "list  add_messages"),
        ("list  add_messages", 14, "list"),
        ("list  add", 3, ""),
        ("/home/ann/projects/mail", 11, "/home…/mail"),
    ],
)
def test_a_rows_detail_is_cut_only_to_what_can_be_read(qapp, detail, characters, shown):
    metrics = QFontMetrics(font(12, mono=True))
    assert shortened(detail, metrics, metrics.horizontalAdvance("x" * characters) + 2) == shown


def test_the_whole_window_fits_a_small_screen_with_named_controls_and_distinct_keys(
    open_window, triage, qtbot
):
    user = User(open_window(triage), qtbot)
    user.select(user.bench.shown.topology.routers[0])
    least = user.window.minimumSizeHint()
    assert least.width() <= 1280
    assert least.height() <= 660
    assert user.canvas.width() >= 600
    nameless = [
        widget
        for widget in user.window.findChildren(QWidget)
        if widget.isVisible()
        and widget.focusPolicy() & Qt.FocusPolicy.TabFocus
        and not widget.focusProxy()
        and not widget.accessibleName()
        and not (isinstance(widget, QAbstractButton) and widget.text())
    ]
    assert nameless == []
    keys = Counter(
        keys.toString()
        for action in user.window.commands
        for keys in QKeySequence.listFromString(action.shortcut)
        if action.shortcut
    )
    assert [name for name, uses in keys.items() if uses > 1 or not name] == []


def test_the_theme_and_the_panels_are_remembered(user_of, triage):
    user = user_of(triage)
    user.command("light theme")
    user.command("minimap")
    user.click("Show or hide State")
    user.press("Ctrl+J")
    user.window.close()
    theme.apply("dark")
    again = user_of(triage)
    assert not theme.dark
    assert not again.canvas.minimap.isVisible()
    assert not again.window.state.isVisible()
    assert (again.window.bottom.isVisible(), again.window.right.isVisible()) == (False, True)


def test_enter_starts_a_graph_and_leads_from_a_state_key_to_its_fields(user_of, triage):
    user = user_of()
    user.press("Return")
    assert user.bench.file.untitled
    user.window.open(triage)
    user.press("Ctrl+5", "Return")
    assert (user.find("Name").text(), user.find("Name").hasFocus()) == ("email", True)
    # With a padding of its own, the text in a combo box is cut off.
    assert user.find("Type").lineEdit().sizeHint().height() < user.find("Type").height()


def test_on_a_small_screen_the_palette_gives_way_to_the_state(open_window, triage, qtbot):
    keys = User(open_window(triage), qtbot).window.state.list
    assert keys.verticalScrollBar().maximum() == 0


@pytest.mark.parametrize(
    ("environment", "redirected"),
    [
        ({"QT_IM_MODULE": "fcitx"}, True),
        ({"XMODIFIERS": "@im=fcitx"}, True),
        ({"QT_IM_MODULE": "ibus", "XMODIFIERS": "@im=fcitx"}, False),
        ({}, False),
    ],
)
def test_fcitx_is_reached_through_the_ibus_plugin(environment, redirected):
    assert (
        input_method_settings(environment).get("QT_IM_MODULES", "").endswith("ibus") is redirected
    )


def test_a_picture_is_exported(user, tmp_path):
    user.will_pick(tmp_path / "flow.svg")
    user.click("Export…")
    assert "file_ticket" in (tmp_path / "flow.svg").read_text(encoding="utf-8")


def test_a_screen_reader_is_told_the_match_that_enter_would_take(user):
    user.press("Ctrl+K")
    user.type("fi")
    field = user.find("Search")
    assert field.accessibleDescription() == "First of"
    user.press("Down")
    assert field.accessibleDescription() == "Find"


def test_a_key_is_listed_with_its_type_and_not_its_description(user_of, triage):
    triage.write_text(triage.read_text().replace("email: str", 'email: Annotated[str, "as sent"]'))
    row = user_of(triage).window.state.list.item(0)
    assert row.data(Qt.ItemDataRole.AccessibleDescriptionRole) == "str"
    assert "as sent" in row.toolTip()
