import runpy
import shlex
import subprocess
import sys

import pytest
from PySide6.QtCore import Qt

from edgewise.tools import RemoteTool
from edgewise_codegen import Document
from edgewise_codegen.edits.kinds import Paste
from edgewise_editor.tools.node_source import node_source
from tests.editor.window.user import User
from tests.tool_projects import project
from tests.tool_server import COMMAND

__all__ = ["project"]


def test_opening_a_project_starts_no_command(triage, open_window, qtbot):
    root, mark = triage.parents[1], triage.with_name("started")
    command = [sys.executable, "-c", f"open({str(mark)!r}, 'w')"]
    (root / "edgewise.toml").write_text(f"[tools.w]\ncommand = {command!r}\n")
    user, seen = User(open_window(triage), qtbot), []

    def look(browser):
        seen.append((browser.servers.text().split()[:2], mark.exists()))
        qtbot.mouseClick(browser.connect_button, Qt.MouseButton.LeftButton)
        qtbot.waitUntil(browser.problem.isVisible, timeout=60_000)
        browser.reject()

    before = user.text
    user.when_asked(look)
    user.drop("MCP tool", user.window.canvas.point_of("send"))
    qtbot.waitUntil(mark.exists, timeout=60_000)
    assert (seen, user.text) == ([(["w", "starts"], False)], before)


def test_a_server_is_added_and_its_tool_becomes_a_node_that_runs(
    project, open_window, triage, qtbot
):
    user = User(open_window(triage), qtbot)

    def click(widget):
        qtbot.mouseClick(widget, Qt.MouseButton.LeftButton)

    def fill_in(form):
        qtbot.keyClicks(form.form.fields["a"], "2")
        qtbot.keyClicks(form.form.fields["b"], "3")
        click(form.trial)
        qtbot.waitUntil(lambda: '"result": 5' in form.outcome.toPlainText(), timeout=60_000)
        form.form.fields["a"].clear()
        click(form.confirm)

    def browse(browser):
        qtbot.keyClicks(browser.name, "weather")
        qtbot.keyClicks(browser.address, shlex.join(COMMAND))
        click(browser.add)
        click(browser.connect_button)
        qtbot.waitUntil(browser.use.isEnabled, timeout=60_000)
        qtbot.keyClicks(browser.search, "sum these numbers")
        user.when_asked(fill_in)
        click(browser.use)

    user.when_asked(browse)
    user.drop("MCP tool", user.window.canvas.point_of("send"))
    qtbot.waitUntil(lambda: "add" in user.nodes, timeout=60_000)
    assert "weather/forecast" in user.window.node_palette.entries
    user.come_back()
    user.press("Ctrl+S")
    assert runpy.run_path(str(triage))["add"]({"a": 4}) == {"add_result": {"result": 7}}


@pytest.mark.parametrize("name", ["get-sum", "class", '")\nraise SystemExit("', "天气", "9", "{x}"])
def test_what_a_server_says_stays_text(tmp_path, name):
    schema = {"properties": {name: {"type": "string"}}, "required": [name]}
    fixed = {"note": "'\"\\{}\n" * 30, "options": {"deep": [True, None]}}
    document = Document.new(path := tmp_path / "m.py")
    source = node_source(RemoteTool(name, name, "", schema, tmp_path), fixed)
    [node] = document.apply(Paste("builder", source)).added
    document.save()
    calls = []
    names = {}
    exec(document.text.partition("builder =")[0], names)
    names["call_tool"] = lambda *arguments: calls.append(arguments)
    names[node](dict.fromkeys(names["State"].__annotations__, "given"))
    assert calls == [(name, name, {name: "given", **fixed})]
    subprocess.run([sys.executable, "-m", "ruff", "check", "--isolated", "-q", path], check=True)
