"""The File and Help menus."""

from collections.abc import Callable
from functools import partial
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

from platformdirs import user_documents_path
from PySide6.QtCore import QProcess
from PySide6.QtWidgets import QMenu

from edgewise.errors import GraphError
from edgewise_codegen.files import write_atomically
from edgewise_codegen.model import Dialect
from edgewise_editor.examples import Example, copy_example
from edgewise_editor.panels.file_dialogs import ask_for_file, ask_for_folder, ask_where_to_write
from edgewise_editor.panels.widgets import no_mnemonic
from edgewise_editor.workspace.actions import Action
from edgewise_editor.workspace.external_editor import editor_command
from edgewise_editor.workspace.open_file import OpenFile
from edgewise_editor.workspace.parts import ENGINES

if TYPE_CHECKING:
    from edgewise_editor.workspace.window import Window

PICTURES = "PNG picture (*.png);;SVG picture (*.svg);;Mermaid (*.mmd);;PlantUML (*.puml)"


def add_file_actions(window: "Window") -> None:
    bench, commands = window.bench, window.commands

    def on_file(
        title: str, id: str, run: Callable[[OpenFile], object], shortcut: str = "", icon: str = ""
    ) -> Action:
        return Action(
            id,
            title,
            lambda: bench.file and run(bench.file),
            "File",
            shortcut,
            icon,
            enabled=lambda: bench.file is not None,
            group="file",
        )

    commands.add(
        Action("file.new", "New graph", lambda: _new(window), "File", "Ctrl+N", "plus"),
        Action(
            "file.open", "Open a file…", lambda: _open(window), "File", "Ctrl+O", "file-outline"
        ),
        Action(
            "file.open_folder",
            "Open a folder…",
            lambda: _open_folder(window),
            "File",
            "Ctrl+Shift+O",
            "folder-outline",
        ),
        Action("file.start", "Start page", window.show_start_page, "File", icon="home-outline"),
    )
    recent = commands.menus["File"].addMenu("Open recent")
    recent.aboutToShow.connect(lambda: _list_recent(window, recent))
    commands.add(
        on_file("Save", "file.save", bench.saving.save, "Ctrl+S", "content-save-outline"),
        on_file("Save as…", "file.save_as", bench.saving.save_as, "Ctrl+Shift+S"),
        on_file("Save all", "file.save_all", lambda _: bench.save_all(), "Ctrl+Alt+S"),
        on_file("Close the tab", "file.close", bench.saving.close, "Ctrl+W"),
        Action(
            "file.export",
            "Export…",
            lambda: _export(window),
            "File",
            icon="export-variant",
            enabled=lambda: bench.shown is not None,
            group="out",
        ),
        _export_for(window, "langgraph"),
        _export_for(window, "edgewise"),
        Action(
            "file.edit_outside",
            "Open in my editor",
            lambda: _edit_outside(window),
            "File",
            "Ctrl+Shift+E",
            "open-in-new",
            enabled=lambda: bench.file is not None,
            context=lambda selection: len(selection) == 1,
            group="out",
        ),
        Action("file.settings", "Settings…", window.show_settings, "File", "Ctrl+,", "cog-outline"),
        Action("file.quit", "Quit", window.close, "File", "Ctrl+Q"),
        Action("help.keys", "Commands and shortcuts", window.finder.show_commands, "Help", "F1"),
        Action("help.about", "About Edgewise", lambda: _about(window), "Help"),
    )


def open_example(window: "Window", example: Example) -> None:
    """Open a new copy of an example, in the user's documents."""
    home = user_documents_path() / "Edgewise"
    folders = (home / (f"{example.name}-{n}" if n > 1 else example.name) for n in count(1))
    folder = next(folder for folder in folders if not folder.exists())
    if window.open(copy_example(example, folder)):
        window.bench.report(f"This is your own copy, in {folder}.", "info")


def _folder(window: "Window") -> Path:
    """Where a dialog starts, and where a new graph would go."""
    root = window.bench.root or Path.cwd()
    return root / "graphs" if (root / "graphs").is_dir() else root


def _new(window: "Window") -> None:
    window.bench.switch_to(OpenFile.new(_folder(window), [f.path for f in window.bench.files]))
    window.canvas.setFocus()


def _open(window: "Window") -> None:
    if path := ask_for_file(window, _folder(window), "Graphs and prompt nodes (*.py *.yaml)"):
        window.open(path)


def _open_folder(window: "Window") -> None:
    if path := ask_for_folder(window, window.bench.root or Path.cwd()):
        window.open(path)


def _list_recent(window: "Window", menu: QMenu) -> None:
    menu.clear()
    for path in window.preferences.recent:
        item = menu.addAction(no_mnemonic(str(path)))
        item.triggered.connect(
            lambda _=False, path=path: window.bench.held.in_turn(partial(window.open, path))
        )
    if menu.isEmpty():
        menu.addAction("Files that you open are listed here").setEnabled(False)


def _export_for(window: "Window", to: Dialect) -> Action:
    bench = window.bench
    return Action(
        f"file.export_for_{to}",
        f"Export for {ENGINES[to]}…",
        lambda: _export(window, pictures=False),
        "File",
        enabled=lambda: bench.shown is not None and bench.shown.dialect != to,
        group="out",
    )


def _export(window: "Window", *, pictures: bool = True) -> None:
    from edgewise_editor.pictures import FORMATS, picture

    bench, graph = window.bench, window.bench.shown
    if not (bench.file and graph):
        return
    to: Dialect = "langgraph" if graph.dialect == "edgewise" else "edgewise"
    python = f"Python for {ENGINES[to]} (*.py)"
    kinds = f"{PICTURES};;{python}" if pictures else python
    start = bench.file.path.with_name(f"{bench.file.path.stem}_export")
    path, notices = ask_where_to_write(window, "Export", start, kinds), []
    if path is None:
        return
    if path.suffix in FORMATS:
        layout = window.canvas.arrangement
        write_atomically(path, picture(graph.topology, FORMATS[path.suffix], layout))
    elif path.suffix != ".py":
        raise GraphError(f"Give {path.name} one of the endings {', '.join(FORMATS)} or .py.")
    elif bench.save_all():
        from edgewise_codegen.export.project import export_module

        notices = export_module(bench.file.path, to, path, replace=True)
    else:
        return
    bench.report(" ".join([f"Exported to {path}.", *notices]), "warning" if notices else "info")


def _edit_outside(window: "Window") -> None:
    """The other editor reads the disk, so save first."""
    bench = window.bench
    if bench.file and bench.file.modified and not bench.saving.save(bench.file):
        return
    program, *arguments = editor_command(window.preferences.get("editor", ""), *window.code.place)
    started, _ = QProcess.startDetached(program, arguments)
    if not started:
        bench.report(f"{program} did not start. Check your editor's command under Settings.")


def _about(window: "Window") -> None:
    from importlib.metadata import version

    window.bench.report(f"This is Edgewise {version('edgewise')}.", "info")
