"""The middle of the window: tabs for the open files, over the canvas or a file's own editor."""

from collections.abc import Callable, Mapping
from pathlib import Path

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QStackedWidget, QTabBar, QWidget

from edgewise_editor.panels.top_bar import Breadcrumb
from edgewise_editor.panels.widgets import EmptyHint, column, no_mnemonic, tooltip
from edgewise_editor.workspace.open_file import OpenFile
from edgewise_editor.workspace.recovery import Typed
from edgewise_editor.workspace.workbench import Workbench

FORM = "form"
"""The name under which drafts keep the text of a `FileEditor`."""


class FileEditor(QWidget):
    """A view of a file's text that takes the canvas's place. The window saves and undoes for it."""

    edited = Signal(str)

    def show_text(self, text: str) -> None:
        """Show the file's text, which was changed by something other than this editor."""
        raise NotImplementedError

    def unfinished(self) -> dict[str, str]:
        """The text that could not be put into the file yet, by the titles of its fields."""
        return {}

    def resume(self, texts: Mapping[str, str]) -> None:
        """Put what `unfinished` gave back into the fields."""


class Stage(QWidget):
    def __init__(self, bench: Workbench, canvas: QWidget) -> None:
        super().__init__()
        self._bench, self._canvas = bench, canvas
        self._makers: list[tuple[Callable[[Path], bool], Callable[[Path], FileEditor]]] = []
        self._editors: dict[OpenFile, FileEditor] = {}
        self._texts: dict[OpenFile, str] = {}
        self.tabs = QTabBar(tabsClosable=True, expanding=False)
        self.tabs.setAccessibleName("Open files")
        self.tabs.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.tabs.hide()
        self.tabs.currentChanged.connect(self._switch)
        self.tabs.tabBarClicked.connect(self._switch)
        self.tabs.tabCloseRequested.connect(lambda index: bench.saving.close(bench.files[index]))
        self.breadcrumb = Breadcrumb(bench)
        self.hint = EmptyHint()
        self._pages = QStackedWidget()
        self._pages.addWidget(canvas)
        self._pages.addWidget(self.hint)
        column(self.tabs, self.breadcrumb, self._pages, on=self).setStretch(2, 1)
        bench.tabs_changed.connect(self._show_tabs)
        bench.redraw.connect(self._show_page)
        bench.drafts.fields[FORM] = self

    @property
    def page(self) -> QWidget:
        return self._pages.currentWidget() or self.hint

    def add_editor(
        self, matches: Callable[[Path], bool], make: Callable[[Path], FileEditor]
    ) -> None:
        self._makers.append((matches, make))
        self._show_page()

    def typed(self) -> Typed | None:
        texts = self.page.unfinished() if isinstance(self.page, FileEditor) else None
        return Typed((), texts) if texts else None

    def commit(self) -> None:
        """A file's own editor hands over what it can at each key."""

    def resume(self, typed: Typed) -> bool:
        if isinstance(self.page, FileEditor):
            self.page.resume(typed.texts)
        return isinstance(self.page, FileEditor)

    def _switch(self, index: int) -> None:
        if index >= 0:
            self._bench.switch_to(self._bench.files[index])

    def _show_tabs(self) -> None:
        files = self._bench.files
        self.tabs.setVisible(any(file is not self._bench.file for file in files))
        with QSignalBlocker(self.tabs):
            while self.tabs.count() > len(files):
                self.tabs.removeTab(0)
            while self.tabs.count() < len(files):
                self.tabs.addTab("")
            if self._bench.file:
                self.tabs.setCurrentIndex(files.index(self._bench.file))
        for index, file in enumerate(files):
            name = file.title
            if sum(other.title == name for other in files) > 1:
                name = f"{file.path.parent.name}/{name}"
            self.tabs.setTabText(index, no_mnemonic(name) + " •" * file.modified)
            self.tabs.setTabToolTip(index, tooltip(str(file.path)))
            for side in QTabBar.ButtonPosition:
                if close := self.tabs.tabButton(index, side):
                    close.setAccessibleName(f"Close {name}")
        for file in self._editors.keys() - set(files):
            self._editors.pop(file).deleteLater()
            self._texts.pop(file, None)

    def _show_page(self) -> None:
        file = self._bench.file
        if file and (editor := self._editor(file)):
            if not self._bench.typing.busy and self._texts.get(file) != file.text:
                self._texts[file] = file.text
                editor.show_text(file.text)
            self._pages.setCurrentWidget(editor)
        elif self._bench.shown:
            self._pages.setCurrentWidget(self._canvas)
        else:
            self.hint.setText(_why_no_graph(file))
            self._pages.setCurrentWidget(self.hint)

    def _editor(self, file: OpenFile) -> FileEditor | None:
        def edited(text: str) -> None:
            self._texts[file] = text
            self._bench.typing.put(file, file.path, text)

        for matches, make in self._makers:
            if file not in self._editors and matches(file.path):
                editor = self._editors[file] = make(file.path)
                editor.edited.connect(edited)
                self._pages.addWidget(editor)
        return self._editors.get(file)


def _why_no_graph(file: OpenFile | None) -> str:
    if file is None:
        return "Pick a file under Project, or start a new graph with Ctrl+N."
    if not file.is_module:
        return f"Edit {file.path.name} in the code pane."
    if file.error:
        return "The graph appears once the error in the code pane is corrected."
    return f"{file.path} has no graph: nothing in it calls StateGraph(...)."
