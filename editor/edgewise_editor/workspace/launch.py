"""The way from the command line to the window. Qt is loaded only once the path is known good."""

import gc
from pathlib import Path

from edgewise.errors import GraphError
from edgewise.project import Target


def launch(path: str | None = None, python: Path | None = None) -> int:
    """Open the window on a folder or on `FILE[:NAME]`, and give the exit status once it closes."""
    target = None
    if path is not None:
        target = Target(Path(path)) if Path(path).is_dir() else Target.parse(path)
    # Launching makes many objects and little garbage. The first picture turns this back on.
    gc.disable()
    try:
        from edgewise_editor.workspace.application import run
    except ImportError as error:
        if "PySide6" not in (error.path or ""):
            raise
        raise GraphError(
            f"Qt lacks a system library ({error}). The README lists what to install."
        ) from error
    return run(target, python)
