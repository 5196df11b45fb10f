"""The code pane: which file it shows, and how it and the canvas follow each other."""

from pathlib import Path
from weakref import WeakKeyDictionary

from PySide6.QtWidgets import QWidget

from edgewise.errors import GraphError
from edgewise_codegen.files import SourceFile, with_plain_line_ends
from edgewise_codegen.model import ReadError
from edgewise_editor.panels.code.editor import CodeEditor
from edgewise_editor.panels.code.find_bar import FindBar
from edgewise_editor.panels.code.source_view import Spot
from edgewise_editor.panels.widgets import TabPanel, column
from edgewise_editor.workspace.open_file import OpenFile
from edgewise_editor.workspace.parts import part_at, place_of
from edgewise_editor.workspace.project_files import language_of
from edgewise_editor.workspace.workbench import Workbench


class CodePane(TabPanel):
    def __init__(self, bench: Workbench) -> None:
        super().__init__("Code")
        self._bench = bench
        self._path: Path | None = None
        self._graph: str | None = None
        self._following = False
        self._file: OpenFile | None = None
        self._left_at = WeakKeyDictionary[OpenFile, tuple[Path, Spot]]()
        self.editor = CodeEditor()
        self.editor.setReadOnly(True)
        self.editor.setPlaceholderText("The code of the open file appears here.")
        self.find_bar = FindBar(self.editor)
        page = QWidget()
        column(self.find_bar, self.editor, on=page)
        self.add(page, "Code")
        self.editor.typed.connect(self._typed)
        self.editor.cursorPositionChanged.connect(self._select_at_cursor)
        bench.file_changed.connect(self._show_module)
        bench.graph_changed.connect(self._show)
        bench.selection_changed.connect(self._go_to_selection)
        bench.line_wanted.connect(self._go_to)

    @property
    def place(self) -> tuple[Path, int]:
        """The file on show and the cursor's line in it."""
        return self.editor.path, self.editor.textCursor().blockNumber() + 1

    @property
    def _in_use(self) -> bool:
        return self.editor.hasFocus() or self.find_bar.field.hasFocus()

    def edit_selection(self) -> None:
        """Take the focus, with the cursor on the last line of the selected part's function."""
        self.show()
        bench = self._bench
        if bench.shown and bench.selection and (place := place_of(bench.shown, bench.selection[0])):
            self._go_to(place.path, place.line, place.end_line)
            self._move_cursor(place.end_line)
        self.editor.setFocus()

    def _show_module(self) -> None:
        """Show the current tab where the user left it. A tab that was saved anew stays put."""
        file = self._bench.file
        if self._file and self._path:
            self._left_at[self._file] = self._path, self.editor.spot
        self._file, self._path, self._graph = file, file.path if file else None, None
        left = self._left_at.get(file) if file else None
        if file and left and left[0] in file.document.paths:
            self._path = left[0]
        self._following = True
        self.editor.show_source("")
        self._show()
        if left:
            self._following = True
            self.editor.return_to(left[1])
        self._following = False
        if file and isinstance(file.error, ReadError) and file.error.line:
            self._go_to(file.error.path, file.error.line)

    def _show(self) -> None:
        bench, file, editor = self._bench, self._bench.file, self.editor
        if bench.typing.busy:
            return
        path = file.path if file and bench.past else self._path
        ours = file is not None and path in file.document.paths
        if bench.past:
            text = with_plain_line_ends(bench.past.source)
        elif file and ours:
            text = file.document.source(path)
        else:
            text = _on_disk(path) if path else ""
        self._following = True
        editor.show_source(text)
        self._following = False
        editor.path, editor.root = path or Path(), bench.root or Path()
        editor.language = language_of(editor.path)
        if (read_only := bench.past is not None or not ours) != editor.isReadOnly():
            editor.setReadOnly(read_only)
        self.set_note(f"{path.name}{' (read-only)' * editor.isReadOnly()}" if path else "")
        error = None if bench.past or not file else file.error
        line = error.line if isinstance(error, ReadError) and error.path == path else None
        editor.mark("red_soft", (line, line) if line else None)
        self._mark_selection()

    def _mark_selection(self) -> None:
        bench, lines = self._bench, None
        if bench.shown and len(bench.selection) == 1 and not (bench.file and bench.file.error):
            place = place_of(bench.shown, bench.selection[0])
            if place and place.path == self._path and not self._in_use:
                lines = place.line, place.end_line
        self.editor.mark("selection", lines)

    def _go_to_selection(self) -> None:
        bench = self._bench
        self._mark_selection()
        if self._in_use or not bench.shown or len(bench.selection) > 1:
            return
        if bench.selection and (place := place_of(bench.shown, bench.selection[0])):
            self._go_to(place.path, place.line, place.end_line)
        elif self._graph not in (None, bench.shown.id) or self._path != bench.shown.path:
            self._go_to(bench.shown.path, bench.shown.line)
            self._mark_selection()
        self._graph = bench.shown.id

    def _go_to(self, path: Path, first: int, last: int | None = None) -> None:
        if path != self._path:
            self._bench.typing.settle()
            self._path = path
            self._show()
        self._move_cursor(first)
        self.editor.reveal(first, last or first)
        self.editor.mark("selection", (first, last or first))

    def _move_cursor(self, line: int) -> None:
        bar = self.editor.verticalScrollBar()
        scrolled, self._following = bar.value(), True
        self.editor.put_cursor(line)
        bar.setValue(scrolled)
        self._following = False

    def _typed(self) -> None:
        if self._bench.file and self._path:
            self.editor.mark("selection", None)
            self._bench.typing.put(self._bench.file, self._path, self.editor.source)

    def _select_at_cursor(self) -> None:
        bench = self._bench
        if self._following or not self._in_use or bench.typing.busy:
            return
        if bench.shown and bench.file and not bench.file.error and not bench.past:
            self.editor.mark("selection", None)
            part = part_at(bench.shown, *self.place)
            bench.select([] if part is None else [part])


def _on_disk(path: Path) -> str:
    """A file outside the graph, such as a library's in a traceback."""
    try:
        return SourceFile.read(path).text
    except GraphError as error:
        return f"# {error}"
