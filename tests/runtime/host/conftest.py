import sys

import pytest


@pytest.fixture
def project(tmp_path, monkeypatch):
    """An empty project whose modules are forgotten after the test."""
    (tmp_path / "edgewise.toml").touch()
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield tmp_path
    for name, module in list(sys.modules.items()):
        if str(tmp_path) in str(vars(module).get("__file__") or vars(module).get("__path__")):
            del sys.modules[name]
