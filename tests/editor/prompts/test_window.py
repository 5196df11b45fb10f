import subprocess
import sys

import pytest
from PySide6.QtCore import Qt

from edgewise.graph.topology import END, Edge
from edgewise_codegen import RenameKey, RenameNode
from edgewise_codegen.checks import check_paths
from edgewise_editor.examples import copy_example, find_example
from edgewise_editor.prompts.model_page import ModelPage
from tests.editor.window.user import User
from tests.model_server import Reply


@pytest.fixture
def window(open_window, tmp_path):
    return open_window(copy_example(find_example("extraction"), tmp_path / "project"))


def open_form(window):
    window.bench.select(["extract_job"])
    window.commands.trigger("prompt.edit")
    form = window.stage.page
    return form, {field.title: widget for field, widget in form.inputs.items()}


def test_the_form_saves_one_change_and_keeps_comments_and_line_ends(window, qtbot):
    path = window.bench.root / "nodes/extract_job/node.yaml"
    saved = b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n")
    path.write_bytes(saved)
    _, inputs = open_form(window)

    qtbot.keyClicks(inputs["Keywords"], "role, ")
    assert window.bench.save_all()
    assert path.read_bytes() == saved.replace(b"[hiring", b"[role, hiring")

    window.bench.undo()
    assert inputs["Keywords"].text().startswith("hiring")


def test_pick_a_prompt_routes_to_a_prompt_that_is_dropped_on_it(open_window, triage, qtbot):
    user = User(open_window(triage), qtbot)
    user.drop("Pick a prompt", user.canvas.point_of(Edge("send", END)))
    (router,) = user.bench.selection
    user.drop("Prompt", user.canvas.point_of(router))
    user.rename("thank")
    assert 'match_router("email", ["thank"], fallback="other")' in user.text
    assert {("send", "thank", "thank"), ("send", "other", END)} <= set(user.edges)


def test_the_graph_follows_a_change_to_a_node_file(window, qtbot):
    path = window.bench.root / "nodes/extract_job/node.yaml"
    window.bench.saving.look_at_disk()
    path.write_text(path.read_text("utf-8").replace("output: job", "output: posting"), "utf-8")
    qtbot.waitUntil(lambda: window.bench.graph.topology.nodes[0].writes == ("posting",))
    qtbot.waitUntil(lambda: [problem.code for problem in window.problems.found] == ["unknown-key"])


def test_a_fault_is_shown_with_its_line_while_typing(window, qtbot):
    form, inputs = open_form(window)
    qtbot.keyClicks(inputs["Priority"], "9")
    assert form.faults.text().startswith('Line 10: "match.priority"')
    qtbot.keyClick(inputs["Priority"], Qt.Key.Key_Backspace)
    assert form.faults.isHidden()


def test_previews_follow_the_sample_and_call_no_model(window, qtbot, model):
    previews = open_form(window)[0].previews
    previews.sample.setPlainText("<b>Hiring</b> {{ x }}, invoice attached.\n\n" + "word " * 1500)
    expected = {
        "Prompt": "<b>Hiring</b> {{ x }}",
        "Chunks": "Chunk 2 of",
        "Match": 'extract_job wins\nkeyword "hiring" at priority 80\nextract_invoice matches',
    }
    for title, words in expected.items():
        view = previews.views[title]
        previews.tabs.setCurrentWidget(view)
        qtbot.waitUntil(lambda view=view, words=words: words in view.toPlainText())
    assert model.requests == []


@pytest.mark.parametrize(("reply", "words"), [("OK", "It works"), (Reply(status=401), "refused")])
def test_the_connection_test_uses_what_is_typed_and_saves_nothing(
    window, qtbot, model, monkeypatch, reply, words
):
    for name in model.environment:
        monkeypatch.delenv(name)
    model.say(reply)
    window.commands.trigger("prompt.model")
    page = window.findChild(ModelPage)
    for field, text in ((page.name, "m"), (page.url, model.url), (page.key, "sk-typed-here")):
        qtbot.keyClicks(field, text)
    assert model.requests == []

    qtbot.mouseClick(page.test, Qt.MouseButton.LeftButton)
    qtbot.waitUntil(lambda: words in page.outcome.text(), timeout=60_000)
    assert model.requests[0].headers["authorization"] == "Bearer sk-typed-here"
    assert not (window.bench.root / ".env").exists()
    page.window().reject()


def test_launch_imports_none_of_the_slow_libraries():
    slow = "{'openai', 'jinja2', 'jsonschema', 'ruamel.yaml', 'tomlkit'}"
    code = f"import sys, edgewise_editor.prompts.feature; print({slow} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_the_form_shows_a_key_that_was_renamed_in_the_graph(window):
    graph = window.bench.file
    open_form(window)
    window.bench.switch_to(graph)
    assert window.bench.apply(RenameKey("builder", "text", "body"))
    window.bench.open(window.bench.root / "nodes/extract_job/node.yaml")
    assert any("inbox.py changes this file" in t for t in window.bench.banners.texts.values())

    window.bench.switch_to(graph)
    assert open_form(window)[1]["Input key"].text() == "body"
    assert window.bench.banners.texts == {}
    assert check_paths([window.bench.root]) == []


def test_the_tab_of_a_prompt_that_has_moved_is_closed(window):
    graph = window.bench.file
    window.bench.open(window.bench.root / "nodes/take_note/node.yaml")
    window.bench.switch_to(graph)
    assert window.bench.apply(RenameNode("builder", "take_note", "jot"))
    assert window.bench.save_all()
    assert window.bench.files == [graph]
    assert check_paths([window.bench.root]) == []


def test_a_half_typed_schema_outlasts_a_change_on_disk(window):
    form, inputs = open_form(window)
    inputs["Schema"].setPlainText("type: [")
    form.show_text(window.bench.file.text.replace("domain: jobs", "domain: work"))
    assert (inputs["Domain"].text(), inputs["Schema"].toPlainText()) == ("work", "type: [")
    assert form.unfinished() == {"Schema": "type: ["}
