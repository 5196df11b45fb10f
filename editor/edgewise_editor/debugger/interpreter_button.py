"""Names the Python that runs the project, and lets the user pick another."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QMenu, QToolButton

from edgewise.errors import GraphError
from edgewise_editor.debugger.runner import Runner
from edgewise_editor.panels.widgets import no_mnemonic, tooltip
from edgewise_editor.runs.interpreter import (
    Interpreter,
    choose_interpreter,
    find_interpreters,
    remember_interpreter,
)

if TYPE_CHECKING:
    from edgewise_editor.workspace.window import Window


class InterpreterButton(QToolButton):
    def __init__(self, window: "Window", runner: Runner) -> None:
        super().__init__()
        self._window, self._runner = window, runner
        self.setProperty("role", "muted")
        self.setAccessibleName("Python interpreter")
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        self.choices = QMenu(self)
        self.choices.aboutToShow.connect(self._list)
        self.setMenu(self.choices)
        window.bench.file_changed.connect(self._show)
        window.bench.project_changed.connect(self._show)
        runner.changed.connect(self._show)
        self._show()

    def _show(self) -> None:
        root = self._window.bench.root
        self.setEnabled(root is not None and self._runner.phase == "idle")
        try:
            chosen = root and choose_interpreter(root, self._window.python)
        except GraphError as error:
            self.setText("No interpreter")
            self.setToolTip(tooltip(str(error)))
        else:
            self.setText(_title(chosen) if chosen else "")
            self.setToolTip(tooltip(f"{chosen.path}\nChosen by {chosen.origin}") if chosen else "")

    def _list(self) -> None:
        self.choices.clear()
        root = self._window.bench.root
        for found in find_interpreters(root) if root else ():
            text = f"{_title(found)}\t{no_mnemonic(str(found.path))}"
            self.choices.addAction(text, partial(self._pick, found.path))
        self.choices.addSeparator()
        self.choices.addAction("Another interpreter…", self._browse)

    def _browse(self) -> None:
        dialog = QFileDialog(self, "Pick a Python interpreter", str(self._window.bench.root))
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.setFileMode(QFileDialog.FileMode.ExistingFile)
        # An environment's interpreter is a link, and what it leads to lacks the packages.
        dialog.setOption(QFileDialog.Option.DontResolveSymlinks)
        dialog.fileSelected.connect(lambda name: self._pick(Path(name)))
        dialog.open()

    def _pick(self, path: Path) -> None:
        if root := self._window.bench.root:
            remember_interpreter(root, path)
            self._window.python = None
            self._runner.discard()
            self._show()


def _title(interpreter: Interpreter) -> str:
    version = ".".join((interpreter.version or "").split(".")[:2])
    if interpreter.origin == "Edgewise":
        return f"Built-in  Python {version}"
    if not version:
        return no_mnemonic(interpreter.path.name[:24])
    return f"{no_mnemonic(interpreter.path.parent.parent.name[:24])}  Python {version}"
