"""The Problems panel, and prompt files in their own tabs."""

from PySide6.QtWidgets import QLabel

from edgewise_codegen import RenameKey
from edgewise_editor.panels.code.syntax import Span, data_spans


def test_a_faulty_node_file_lists_its_fault_until_it_is_corrected(user_of, inbox, node_file):
    user = user_of(inbox)
    problems = user.window.problems
    user.window.open(node_file)
    user.press("Ctrl+2", "Ctrl+End")
    user.type("bogus: 1")
    user.wait_until(lambda: problems.total == 1)
    assert 'no field "bogus"' in problems.list.topLevelItem(0).text(0)
    user.press("Ctrl+Z")
    user.wait_until(lambda: problems.total == 0)


def test_a_file_that_is_not_checked_is_not_said_to_have_no_problems(user_of, inbox):
    user = user_of(inbox.parents[1] / "edgewise.toml")
    user.wait_until(lambda: "not checked" in user.window.problems.findChild(QLabel).text())


def test_every_problem_of_a_long_list_can_be_reached(user_of, tmp_path):
    edges = "".join(f'builder.add_edge(START, "missing_{n}")\n' for n in range(70))
    head = "from edgewise import START, StateGraph\n\nbuilder = StateGraph(dict)\n"
    (tmp_path / "loose.py").write_text(head + edges)
    user = user_of(tmp_path / "loose.py")
    problems = user.window.problems
    user.wait_until(lambda: problems.total > 60)
    user.press("Ctrl+4", *["End"] * 6)
    assert problems.list.topLevelItemCount() == problems.total


def test_an_edit_that_would_change_another_tabs_unsaved_file_is_refused(user_of, inbox, node_file):
    user = user_of(node_file)
    user.press("Ctrl+2", "Ctrl+End")
    user.type("# mine")
    user.window.open(inbox)
    assert not user.bench.apply(RenameKey("builder", "text", "body"))
    assert "Save extract_job/node.yaml first" in user.messages
    assert not user.bench.file.modified


def test_a_node_file_is_coloured_as_yaml():
    text = "user: |\n  a: b\nmodel: x\n"
    keys = [span for span in data_spans(text, "yaml", 1, 2) if span.kind == "definition"]
    assert keys == [Span(2, 0, 5, "definition")]
