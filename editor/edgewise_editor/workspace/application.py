"""Start Qt, open a window, and keep it alive through faults."""

import gc
import os
import signal
import sys
import traceback
from collections.abc import Mapping
from functools import partial
from importlib import import_module
from pathlib import Path
from types import TracebackType

from PySide6.QtCore import QMessageLogContext, QtMsgType, qInstallMessageHandler
from PySide6.QtWidgets import QApplication

from edgewise.errors import GraphError
from edgewise.project import Target
from edgewise_editor.workspace import recovery
from edgewise_editor.workspace.open_file import is_large
from edgewise_editor.workspace.project_files import first_module
from edgewise_editor.workspace.window import Window

FEATURES: tuple[str, ...] = (
    "edgewise_editor.debugger",
    "edgewise_editor.prompts",
    "edgewise_editor.tools",
)
"""Modules with an `install(window)`. They are loaded once the first picture is on screen."""

SWITCH_SECONDS = 0.0002
"""How long a painting call waits for a reading thread. Python's 5 ms add up to a stalled frame."""

NO_DISPLAY = (
    "There is no display to open the window on; see edgewise --help for what works without one."
)


def run(target: Target | None, python: Path | None) -> int:
    app = start_qt()
    window = open_window(target, python)
    sys.excepthook = partial(show_fault, window)
    # Ctrl+C in the terminal ends the window at once. Unsaved edits come back at the next launch.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    window.first_painted.connect(gc.enable)
    window.first_painted.connect(partial(install_features, window))
    return app.exec()


def start_qt() -> QApplication:
    """Make the application. Where Qt would abort for want of a display, say why and exit."""
    said: list[str] = []

    def listen(kind: QtMsgType, context: QMessageLogContext, message: str) -> None:
        said.append(message)
        if kind == QtMsgType.QtFatalMsg:
            unreachable = ("could not connect to display", "Failed to create wl_display")
            no_display = any(sign in line for line in said for sign in unreachable)
            reason = NO_DISPLAY if no_display else f"Qt cannot open a window. {said[0]}"
            print(f"Error: {reason}", file=sys.stderr, flush=True)
            os._exit(1)

    os.environ.update(input_method_settings(os.environ))
    before = qInstallMessageHandler(listen)
    app = QApplication(["edgewise"])
    qInstallMessageHandler(before)
    app.setApplicationName("Edgewise")
    sys.setswitchinterval(SWITCH_SECONDS)
    return app


def input_method_settings(environment: Mapping[str, str]) -> dict[str, str]:
    """The Qt that we install has no plugin for Fcitx, but Fcitx also answers as IBus's portal."""
    if "fcitx" not in environment.get("QT_IM_MODULE", environment.get("XMODIFIERS", "")):
        return {}
    return {"QT_IM_MODULES": "wayland;fcitx;ibus", "IBUS_USE_PORTAL": "1"}


def open_window(target: Target | None, python: Path | None = None) -> Window:
    """Show a window with `target` in it, and any edits that an earlier one left unsaved."""
    window = Window(python)
    try:
        unsaved = recovery.paths_with_drafts()
    except GraphError as error:
        unsaved = []
        window.banners.post("drafts", str(error), tone="warning")
    targets = [*map(Target, unsaved), *([target] if target else [])]

    def open_files() -> None:
        for each in targets:
            window.open(each.path, each.name)
        if window.bench.root is None:
            window.show_start_page()

    # A small file is in the first picture. A large one is read once the window is up.
    modules = (first_module(each.path) if each.path.is_dir() else each.path for each in targets)
    if any(module and is_large(module) for module in modules):
        window.first_painted.connect(open_files)
    else:
        open_files()
    window.show()
    return window


def install_features(window: Window) -> None:
    for name in FEATURES:
        import_module(name).install(window)


def show_fault(
    window: Window, kind: type[BaseException], error: BaseException, trace: TracebackType | None
) -> None:
    """Show an exception that escaped from a slot. The window and its unsaved edits live on."""
    if isinstance(error, GraphError):
        window.bench.report(str(error))
    elif isinstance(error, OSError) and error.filename:
        window.bench.report(f"{error.filename}: {error.strerror}.")
    else:
        details = "".join(traceback.format_exception(kind, error, trace))
        print(details, file=sys.stderr)
        window.banners.post(
            "fault",
            f"Edgewise ran into a fault of its own ({kind.__name__}: {error}).",
            ("Copy the details", partial(QApplication.clipboard().setText, details)),
            tone="error",
        )
