"""Keep every test off the screen, the user's own folders and the network."""

import os

import pytest

os.environ["QT_QPA_PLATFORM"] = "offscreen"


@pytest.fixture(autouse=True)
def isolated_environment(tmp_path_factory, monkeypatch):
    home = tmp_path_factory.mktemp("home")
    for kind in ("CONFIG", "DATA", "STATE"):
        monkeypatch.setenv(f"XDG_{kind}_HOME", str(home / kind.lower()))
    for name in list(os.environ):
        if name.startswith(("OPENAI_", "OTEL_", "LANGSMITH_", "LANGCHAIN_", "EDGEWISE_")):
            monkeypatch.delenv(name)
