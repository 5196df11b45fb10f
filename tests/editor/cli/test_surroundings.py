"""Commands among closed streams, odd locales, and files that are not what they should be."""

import json
import os
import subprocess
import sys

import pytest

from edgewise.deploy.server import Address
from edgewise.env_file import read_variables
from edgewise.errors import GraphError
from edgewise.project import ProjectError, read_settings
from edgewise_codegen.checks import check_paths
from edgewise_editor.examples import copy_example, find_example
from edgewise_editor.runs.cases import read_cases
from tests.command import edgewise

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs a POSIX system")
SPAM = '{"email": "lottery 中"}'


@pytest.fixture
def module(tmp_path):
    return copy_example(find_example("triage"), tmp_path)


@posix
def test_closed_streams_neither_crash_a_command_nor_mix_into_its_result(module):
    def shell(arguments):
        line = f'"$0" -m edgewise_editor {arguments}'
        return subprocess.run(["sh", "-c", line, sys.executable, module, SPAM], capture_output=True)

    assert json.loads(shell('run "$1" --input "$2" 2>&-').stdout)["intent"] == "spam"
    assert shell('show "$1" >&-').stderr == b""
    assert shell('run "$1" --input @- <&-').returncode == 2


@posix
def test_input_keeps_its_script_in_an_ascii_locale(module):
    env = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    done = edgewise("run", module, "--input", SPAM, env=env)
    assert json.loads(done.stdout)["email"] == "lottery 中"


@pytest.mark.skipif(sys.platform != "linux", reason="Elsewhere the locale does not limit it.")
def test_a_variable_that_the_locale_cannot_hold_is_named(module):
    (module.parents[1] / ".env").write_text("GREETING=你好\n", encoding="utf-8")
    env = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    refused = edgewise("run", module, "--input", SPAM, env=env)
    assert (refused.returncode, "GREETING" in refused.stderr) == (1, True)


@posix
def test_a_diagram_goes_into_a_pipe_and_does_not_replace_it(module, tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with open(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reading:
        edgewise("show", module, "-o", pipe)
        assert b"classify" in reading.read()


def test_a_module_in_utf16_is_named(module):
    module.write_text(module.read_text("utf-8"), "utf-16")
    assert "triage.py is not UTF-8" in edgewise("run", module).stderr


def test_an_unknown_home_folder_is_a_missing_file(module):
    assert edgewise("run", module, "--input", "@~no_such_user/input.json").returncode == 2


def test_a_folder_that_cannot_be_listed_is_reported(module, tmp_path, monkeypatch):
    def scandir(path, listing=os.scandir):
        if path == str(module.parent):
            raise PermissionError(13, "Permission denied", path)
        return listing(path)

    # Permissions do not hold for root, who may be running this.
    monkeypatch.setattr(os, "scandir", scandir)
    assert [(p.code, p.path.name) for p in check_paths([tmp_path])] == [("unreadable", "graphs")]


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ('pyton = "x"', 'Did you mean "python"'),
        ("[tool.a]", 'Did you mean "tools"'),
        pytest.param("python = " + "[" * 5000, "nested too deeply", id="deep"),
        pytest.param("python = " + "9" * 5000, "digits", id="long"),
    ],
)
def test_settings_that_cannot_be_meant_are_refused(tmp_path, text, reason):
    (tmp_path / "edgewise.toml").write_text(text)
    with pytest.raises(ProjectError, match=rf"edgewise\.toml.*{reason}"):
        read_settings(tmp_path)


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le"])
def test_an_env_file_in_utf16_is_named(tmp_path, encoding):
    (tmp_path / ".env").write_text("A=1", encoding)
    with pytest.raises(ProjectError, match=r"\.env .*UTF-8"):
        read_variables(tmp_path / ".env")


def test_an_address_to_advertise_must_be_one():
    with pytest.raises(GraphError, match="--advertise takes a URL"):
        Address("127.0.0.1", 0, advertise="http://[x")


def test_subgraphs_that_double_at_each_level_are_not_expanded(module):
    level = 'graph = StateGraph(State).add_node("a", graph).add_node("b", graph)'
    level += '.add_edge(START, "a").add_edge("a", "b").compile()\n'
    module.write_text(module.read_text("utf-8") + level * 30, "utf-8")
    for command in (["show", "--expand"], ["run"]):
        assert "over 200,000 nodes" in edgewise(*command, module).stderr
    done = edgewise("export", module, "--to", "langgraph", "-o", module.with_stem("there"))
    assert done.returncode == 0


def test_the_test_command_raises_no_warning_of_its_own(tmp_path):
    (tmp_path / "test_it.py").write_text("def test_it(): ...")
    warnings = "error::pytest.PytestAssertRewriteWarning"
    assert edgewise("test", "-W", warnings, cwd=tmp_path).returncode == 0


@pytest.mark.parametrize("cases", [[{"input": {}}], {"input": {}}])
def test_cases_that_are_not_one_a_line_are_told_so(tmp_path, cases):
    (file := tmp_path / "cases.json").write_text(json.dumps(cases, indent=2))
    with pytest.raises(ProjectError, match="each case on one line"):
        read_cases(file)
