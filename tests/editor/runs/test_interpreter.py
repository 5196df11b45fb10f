import sys
import tomllib
from pathlib import Path

import pytest

from edgewise.project import ProjectError
from edgewise_editor.runs.environment import child_environment
from edgewise_editor.runs.interpreter import (
    choose_interpreter,
    find_interpreters,
    remember_interpreter,
)


def environment(folder):
    (folder / "bin").mkdir(parents=True)
    (folder / "bin/python").touch()
    (folder / "pyvenv.cfg").write_text("home = /usr\nversion_info = 3.12.4\n")
    return folder / "bin/python"


def test_the_option_beats_the_settings_which_beat_the_projects_environment(tmp_path):
    assert choose_interpreter(tmp_path).path == Path(sys.executable)
    own, named, given = (environment(tmp_path / name) for name in (".venv", "named", "given"))
    assert choose_interpreter(tmp_path).path == own

    remember_interpreter(tmp_path, named)

    assert choose_interpreter(tmp_path).path == named
    assert choose_interpreter(tmp_path, tmp_path / "given").path == given
    offered = find_interpreters(tmp_path)
    assert [(each.path, each.version) for each in offered[:2]] == [
        (named, "3.12.4"),
        (own, "3.12.4"),
    ]


def test_remembering_an_interpreter_keeps_the_other_settings(tmp_path):
    file = tmp_path / "edgewise.toml"
    file.write_bytes(b"python = 'old' # mine\r\n[tools.a]\r\npython = 'other'\r\n")

    remember_interpreter(tmp_path, tmp_path / "new env/bin/python")

    assert file.read_bytes().startswith(b"python = 'new env/bin/python' # mine\r\n")
    assert tomllib.loads(file.read_text())["tools"] == {"a": {"python": "other"}}
    with pytest.raises(ProjectError, match="new env/bin/python, which does not exist"):
        choose_interpreter(tmp_path)


def test_a_variable_that_is_already_set_beats_the_env_file(tmp_path, monkeypatch):
    (tmp_path / ".env").write_bytes('\ufeffONE=中文\r\n\r\nexport TWO="from the file"\r\n'.encode())
    monkeypatch.setenv("TWO", "from the shell")

    variables = child_environment(tmp_path, None)

    assert (variables["ONE"], variables["TWO"]) == ("中文", "from the shell")
