import pytest

from edgewise_editor.cli import COMMANDS, main
from tests.command import edgewise


def test_help_lists_every_command():
    shown = edgewise("--help")
    assert shown.returncode == 0
    assert [name for name in COMMANDS if f" {name} " not in shown.stdout] == []


def test_a_misspelt_command_is_wrong_usage():
    shown = edgewise("shwo")
    assert (shown.returncode, 'Did you mean "show"?' in shown.stderr) == (2, True)


def test_new_starts_a_project_but_never_in_a_used_folder(tmp_path):
    assert edgewise("new", "triage", tmp_path / "my project").returncode == 0
    module = tmp_path / "my project/graphs/triage.py"
    module.write_text("mine = 1\n")
    again = edgewise("new", "triage", tmp_path / "my project")
    assert (again.returncode, "already holds" in again.stderr) == (1, True)
    assert module.read_text() == "mine = 1\n"


def test_an_unknown_example_is_wrong_usage_and_the_known_ones_are_listed(tmp_path):
    shown = edgewise("new", "mail", tmp_path)
    assert (shown.returncode, "triage" in shown.stderr) == (2, True)


@pytest.mark.parametrize(
    ("name", "options", "start"),
    [
        ("graph.SVG", [], "<svg"),
        ("graph.puml", [], "@startuml"),
        ("graph.json", [], "{"),
        ("graph.txt", [], "flowchart"),
        ("graph.svg", ["--format", "mermaid"], "flowchart"),
    ],
)
def test_show_writes_the_format_that_the_output_is_named_for(triage, name, options, start):
    output = triage.with_name(name)
    with pytest.raises(SystemExit):
        main(["show", str(triage), "-o", str(output), *options])
    assert output.read_text(encoding="utf-8").startswith(start)
