"""Ask for a path, in the system's own dialog where it has one."""

from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QLineEdit, QToolButton, QWidget

from edgewise_editor.theme import icon

# Qt's own dialog has black icons, which the dark theme would hide.
_ICONS = {
    "backButton": "arrow-left",
    "forwardButton": "arrow-right",
    "toParentButton": "arrow-up",
    "newFolderButton": "folder-plus-outline",
    "listModeButton": "view-grid-outline",
    "detailModeButton": "view-list-outline",
}


def ask_for_file(window: QWidget, start: Path, kinds: str) -> Path | None:
    dialog = QFileDialog(window, "Open a file", str(start), kinds)
    dialog.setFileMode(QFileDialog.FileMode.ExistingFile)
    return _ask(dialog)


def ask_for_folder(window: QWidget, start: Path) -> Path | None:
    dialog = QFileDialog(window, "Open a folder", str(start))
    dialog.setFileMode(QFileDialog.FileMode.Directory)
    dialog.setOption(QFileDialog.Option.ShowDirsOnly)
    return _ask(dialog)


def ask_where_to_write(window: QWidget, title: str, start: Path, kinds: str) -> Path | None:
    """A name without an ending gets that of the chosen kind."""

    def suit(kind: str) -> None:
        dialog.setDefaultSuffix(kind.rpartition(".")[2].rstrip(")"))

    dialog = QFileDialog(window, title, str(start), kinds)
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.filterSelected.connect(suit)
    # In Qt's own dialog, the list of completions pops up over an input method's first letter.
    for field in dialog.findChildren(QLineEdit):
        field.setCompleter(None)  # type: ignore[arg-type]
    suit(kinds.partition(";;")[0])
    return _ask(dialog)


def _ask(dialog: QFileDialog) -> Path | None:
    dialog.setViewMode(QFileDialog.ViewMode.List)
    for button in dialog.findChildren(QToolButton):
        if name := _ICONS.get(button.objectName()):
            button.setIcon(icon(name, "text"))
    path = Path(dialog.selectedFiles()[0]).resolve() if dialog.exec() else None
    dialog.deleteLater()
    return path
