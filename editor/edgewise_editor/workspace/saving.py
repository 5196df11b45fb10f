"""Saving, closing and changes on disk, with the questions that they need."""

from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Qt, QTimer
from PySide6.QtWidgets import QMessageBox, QWidget

from edgewise.errors import GraphError
from edgewise_codegen import ChangedOnDisk, MergeConflict
from edgewise_editor.panels.file_dialogs import ask_where_to_write
from edgewise_editor.workspace.open_file import OpenFile
from edgewise_editor.workspace.project_files import Stamps, project_stamps, stamps
from edgewise_editor.workspace.recovery import turn_to_save

if TYPE_CHECKING:
    from edgewise_editor.workspace.workbench import Workbench

# Asking for a few files' times is cheap, and unlike change notices it needs no walk of the
# project and works through symlinks, atomic saves and network drives.
LOOK_MS = 300

Button = QMessageBox.StandardButton


class Saving(QObject):
    def __init__(self, bench: "Workbench", window: QWidget) -> None:
        super().__init__(bench)
        self._bench, self._window = bench, window
        self._seen: dict[OpenFile, Stamps] = {}
        self._project: Stamps = {}
        self._look = QTimer(self, interval=LOOK_MS)
        self._look.timeout.connect(self.look_at_disk)
        self._look.start()
        bench.file_changed.connect(self._greet)

    def save(self, file: OpenFile, *, overwrite: bool = False) -> bool:
        """Save one tab, first taking in what changed on disk. A failure is reported."""
        self._bench.drafts.commit()
        if file.untitled:
            return self.save_as(file)
        try:
            with turn_to_save():
                if not overwrite:
                    self._sync(file)
                file.save(overwrite=overwrite)
        except (MergeConflict, ChangedOnDisk) as conflict:
            self._ask_whose(file, conflict.paths)
            return False
        except GraphError as error:
            self._bench.report(str(error))
            return False
        self._saved(file)
        return True

    def save_as(self, file: OpenFile) -> bool:
        self._bench.drafts.commit()
        path = ask_where_to_write(self._window, "Save as", file.path, f"*{file.path.suffix}")
        if path is None:
            return False
        if path == file.path and not file.untitled:
            return self.save(file)
        if any(other.path == path for other in self._bench.files if other is not file):
            self._bench.report(
                f"{path.name} is open in another tab. Close it, or pick another name."
            )
            return False
        try:
            file.save_as(path)
        except GraphError as error:
            self._bench.report(str(error))
            return False
        finally:
            self._bench.moved(file)
        self._saved(file)
        return True

    def save_all(self) -> bool:
        """Save the modified tabs, except new graphs in the background, which need a name."""
        self._bench.drafts.commit()
        files = [f for f in self._bench.files if f is self._bench.file or not f.untitled]
        return all(self.save(file) for file in files if file.modified)

    def close(self, file: OpenFile) -> None:
        if self._may_close(file):
            self._bench.drop_tab(file)

    def close_all(self) -> bool:
        """Ask about each modified tab. Unless the user backs out, stop watching the disk."""
        if not all(self._may_close(file) for file in self._bench.files):
            return False
        self.stop()
        for file in self._bench.files:
            file.forget_draft()
        return True

    def stop(self) -> None:
        self._bench.typing.settle()
        self._look.stop()
        self._bench.drafts.stop()

    def look_at_disk(self) -> None:
        bench = self._bench
        if bench.typing.busy:
            return
        seen, self._seen = self._seen, {file: stamps(file.watched) for file in bench.files}
        for file, now in self._seen.items():
            if now and now != seen.get(file):
                self._take_in(file)
        project, self._project = self._project, project_stamps(bench.root) if bench.root else {}
        if project and project != self._project:
            bench.project_changed.emit()

    def _sync(self, file: OpenFile) -> None:
        if self._bench.typing.carry_out(file, file.sync):
            self._bench.drafts.outdate(file)
            self._bench.refresh()

    def _take_in(self, file: OpenFile) -> None:
        try:
            self._sync(file)
            self._bench.banners.dismiss(_conflict_key(file))
        except MergeConflict as conflict:
            self._ask_whose(file, conflict.paths)
        except GraphError as error:
            self._bench.report(str(error))
        self._warn(file)

    def _ask_whose(self, file: OpenFile, paths: tuple[Path, ...]) -> None:
        def take_theirs() -> None:
            self._bench.typing.carry_out(file, file.reload)
            self._bench.drafts.outdate(file)
            self._bench.refresh()

        self._bench.banners.post(
            _conflict_key(file),
            f"{', '.join(path.name for path in paths)} changed on disk, in lines where you have "
            "unsaved edits.",
            ("Load from disk", take_theirs),
            ("Overwrite with mine", lambda: self.save(file, overwrite=True)),
            tone="warning",
        )

    def _may_close(self, file: OpenFile) -> bool:
        self._bench.drafts.commit()
        if file.unfinished or (file.modified and (file.can_undo or not file.untitled)):
            box = QMessageBox(self._window)
            box.setWindowTitle("Unsaved edits")
            box.setTextFormat(Qt.TextFormat.PlainText)
            box.setText(f"Save your edits to {file.title}?")
            box.setStandardButtons(Button.Save | Button.Discard | Button.Cancel)
            box.setDefaultButton(Button.Save)
            answer = box.exec()
            box.deleteLater()
            if answer != Button.Discard and not (answer == Button.Save and self._save_whole(file)):
                return False
        self._bench.banners.dismiss(_conflict_key(file))
        return True

    def _save_whole(self, file: OpenFile) -> bool:
        """Save a tab that is to be closed. One with refused text in a field is shown instead."""
        if not self.save(file):
            return False
        if file.unfinished:
            self._bench.switch_to(file)
            self._bench.banners.post(
                "unfinished",
                "The rest is saved, but a field holds text that cannot go into the file. "
                "Correct it, or close again and discard it.",
            )
        return not file.unfinished

    def _saved(self, file: OpenFile) -> None:
        self._bench.banners.dismiss(_conflict_key(file))
        self._bench.banners.dismiss("recovered")
        self._warn(file)
        self._bench.tabs_changed.emit()
        self._bench.saved.emit()

    def _greet(self) -> None:
        if file := self._bench.file:
            self._warn(file)
            if file.recovered:
                file.recovered = False
                message = f"Your unsaved edits to {file.title} are back."
                self._bench.banners.post("recovered", message)

    def _warn(self, file: OpenFile) -> None:
        while file.warnings:
            warning = file.warnings.pop()
            self._bench.banners.post(f"warning {warning}", warning, tone="warning")


def _conflict_key(file: OpenFile) -> str:
    return f"conflict {file.path}"
