import os
import stat

import pytest

from edgewise.nodes.settings import model_settings
from edgewise_editor.prompts.model_setup import ModelForm, describe, save_form, settings_with

URL = "http://127.0.0.1:9/v1"


def test_a_key_is_saved_beside_its_endpoint_and_out_of_the_settings_and_git(tmp_path):
    settings = b'# mine\r\npython = "env"\r\n\r\n[model]  # kept\r\nname = "old"\r\n'
    (tmp_path / "edgewise.toml").write_bytes(settings)
    (tmp_path / ".gitignore").write_text("dist/")
    save_form(tmp_path, ModelForm("new", URL, 120, "sk-typed"))

    assert (tmp_path / "edgewise.toml").read_bytes() == settings.replace(b"old", b"new")
    assert (tmp_path / ".gitignore").read_text() == "dist/\n.env\n"
    assert os.name == "nt" or stat.S_IMODE((tmp_path / ".env").stat().st_mode) == 0o600
    saved = model_settings(tmp_path)
    assert (saved.name, saved.url, saved.key) == ("new", URL, "sk-typed")


def test_an_endpoint_without_a_key_goes_in_the_settings(tmp_path):
    save_form(tmp_path, ModelForm("local", URL, 120))
    assert [path.name for path in tmp_path.iterdir()] == ["edgewise.toml"]
    assert model_settings(tmp_path).url == URL


def test_an_unchanged_form_writes_nothing(tmp_path):
    save_form(tmp_path, ModelForm("", "", 120))
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("url", "words"),
    [("", "api.openai.com, with the key in the environment"), (URL, "so it is not sent there")],
)
def test_the_form_says_where_the_users_key_would_go(tmp_path, monkeypatch, url, words):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-mine")
    form = ModelForm("some-model", url, 120)
    assert words in describe(settings_with(tmp_path, form), form)
