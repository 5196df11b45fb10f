"""Real windows for tests, and a project to open in them."""

import pytest

from edgewise_editor.examples import copy_example, find_example


@pytest.fixture
def triage(tmp_path):
    """The module of a copy of the triage example."""
    return copy_example(find_example("triage"), tmp_path / "triage").resolve()


@pytest.fixture
def open_window(qtbot, tmp_path, monkeypatch):
    """Open an active window on a path. It closes without asking about unsaved edits."""
    from PySide6.QtCore import QCoreApplication, QEvent

    from edgewise.project import Target
    from edgewise_editor.workspace import application

    monkeypatch.setenv("XDG_DOCUMENTS_DIR", str(tmp_path / "documents"))
    windows = []

    def open_window(path=None, *, features=True):
        window = application.open_window(path and Target(path))
        windows.append(window)
        window.resize(1280, 720)
        if features:
            application.install_features(window)
        window.activateWindow()
        qtbot.waitUntil(window.isActiveWindow)
        return window

    yield open_window
    for window in windows:
        window.bench.saving.stop()
        window.closing.emit()
        window.hide()
        window.deleteLater()
    QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
