import os
from pathlib import Path

import pytest

from edgewise_editor.workspace.external_editor import NoEditor, editor_command

pytestmark = pytest.mark.skipif(os.name == "nt", reason="The programs here are shell scripts")
FILE = Path("/my graphs/$(a); {line}.py")


@pytest.fixture
def install(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("VISUAL", raising=False)
    monkeypatch.setenv("EDITOR", "nano")

    def install(name):
        (tmp_path / name).touch(0o755)
        return str(tmp_path / name)

    return install


def test_an_installed_editor_gets_the_file_and_line_as_one_word(install):
    install("nano")
    code = install("code")
    assert editor_command("", FILE, 7) == [code, "--goto", f"{FILE}:7"]


def test_the_users_own_command_is_filled_in(install):
    mine = install("my edit")
    assert editor_command("'my edit' -l {line} {file}", FILE, 7) == [mine, "-l", "7", str(FILE)]


def test_a_missing_editor_is_named(install):
    with pytest.raises(NoEditor, match="vi was not found"):
        editor_command("vi", FILE, 7)
    with pytest.raises(NoEditor, match="No editor was found"):
        editor_command("", FILE, 7)
