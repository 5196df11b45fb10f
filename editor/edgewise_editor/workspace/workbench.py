"""What is open, shown and selected. Panels read it and follow its signals."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from edgewise.errors import GraphError
from edgewise.graph.topology import SEPARATOR, Topology
from edgewise.project import project_root
from edgewise_codegen import Applied, Document
from edgewise_codegen.edits.kinds import Batch, Edit, EditRefused
from edgewise_codegen.layout.file import Layout
from edgewise_codegen.model import Graph, Part, ReadError
from edgewise_codegen.read import find_graph
from edgewise_editor.panels.banners import Banners, Tone
from edgewise_editor.workspace.background import uncollected, wait_for
from edgewise_editor.workspace.drafts import Drafts
from edgewise_editor.workspace.held_input import HeldInput
from edgewise_editor.workspace.open_file import OpenFile, is_large
from edgewise_editor.workspace.parts import still_there
from edgewise_editor.workspace.saving import Saving
from edgewise_editor.workspace.typing_buffer import TypingBuffer
from edgewise_editor.workspace.view import Past, View, descend, picked, without_source


class Workbench(QObject):
    file_changed = Signal()
    """Another tab, or none, is the current one."""
    tabs_changed = Signal()
    """A tab came or went, or its name or its being modified may have changed."""
    redraw = Signal()
    """For the canvas, which is told before everyone else."""
    graph_changed = Signal()
    selection_changed = Signal()
    past_changed = Signal()
    saved = Signal()
    project_changed = Signal()
    line_wanted = Signal(object, int)

    def __init__(self, window: QWidget, banners: Banners) -> None:
        super().__init__(window)
        self._window, self.banners = window, banners
        self.file: OpenFile | None = None
        self.root: Path | None = None
        self.graph: Graph | None = None
        self.shown: Graph | None = None
        self.past: Past | None = None
        self._views: dict[OpenFile, View] = {}
        self._view = View(Path())
        self._filled: tuple[Graph, Graph] | None = None
        self.held = HeldInput(window)
        self.typing = TypingBuffer(self, self.held)
        self.typing.read.connect(self.refresh)
        self.typing.typed.connect(lambda: banners.dismiss("message"))
        self.drafts = Drafts(self)
        self.saving = Saving(self, window)

    @property
    def files(self) -> list[OpenFile]:
        return list(self._views)

    @property
    def trail(self) -> tuple[str, ...]:
        return self._view.trail

    @property
    def prefix(self) -> str:
        return "".join(name + SEPARATOR for name in self.trail)

    @property
    def selection(self) -> tuple[Part, ...]:
        return self._view.selection

    @property
    def editable(self) -> bool:
        return self.shown is not None and self.past is None

    def open(self, path: Path, name: str | None = None) -> bool:
        """Show a file in a tab, or a folder as the project. A failure is reported."""
        path = path.resolve()
        if path.is_dir():
            self.switch_to(None, root=path)
            return True
        try:
            self.switch_to(self._tab_of(path) or self._read(path))
            if name and self.file and self.file.document.reading:
                self.pick(find_graph(self.file.document.reading, name).id)
        except GraphError as error:
            self.report(str(error))
            return False
        return True

    def switch_to(self, file: OpenFile | None, root: Path | None = None) -> None:
        if file and file is self.file:
            return
        self.drafts.commit()
        self.drafts.leave()
        self.banners.dismiss("message")
        self._leave_past()
        if file and file not in self._views:
            self._views[file] = View(project_root(file.path))
        self.file = file
        self._view = self._views[file] if file else View(Path())
        self.root = self._view.root if file else root
        self._resolve()
        self.file_changed.emit()
        self._announce(selection_changed=True)

    def drop_tab(self, file: OpenFile) -> None:
        """Close a tab without asking."""
        index = self.files.index(file)
        file.forget_draft()
        del self._views[file]
        if file is self.file:
            self.drafts.leave()
            self.switch_to(self.files[max(index - 1, 0)] if self._views else None)
        self.tabs_changed.emit()

    def moved(self, file: OpenFile) -> None:
        """`file` was saved under a new path."""
        self._views[file].root = project_root(file.path)
        if file is self.file:
            self.root = self._view.root
            self._resolve()
            self.file_changed.emit()
        self.refresh()

    def pick(self, graph: str) -> None:
        """Show another graph of the current file."""
        self.drafts.commit()
        self._leave_past()
        self._view.graph = graph
        self._show(())

    def enter(self, trail: Sequence[str]) -> None:
        """Show the subgraph that `trail` leads to from the top."""
        self.drafts.commit()
        self._show(tuple(trail))

    def select(self, parts: Sequence[Part]) -> None:
        if tuple(parts) != self.selection:
            self._view.selection = tuple(parts)
            self.selection_changed.emit()

    def apply(self, edit: Edit) -> bool:
        return self.change([edit])

    def change(self, edits: Sequence[Edit], layout: Layout | None = None) -> bool:
        """Make `edits` and take `layout` as one undo step."""
        edit = edits[0] if len(edits) == 1 else Batch(tuple(edits))
        make = (lambda document: document.apply(edit)) if edits else None
        return self.perform(make, lambda _: layout)

    def perform(
        self,
        make: Callable[[Document], Applied] | None,
        arrange: Callable[[Applied | None], Layout | None],
    ) -> bool:
        """Make one undo step in the shown graph, and select what it adds. A refusal is reported."""
        if self.typing.changing:
            return False
        self.typing.settle()
        file = self.file
        if not (file and self.shown) or self.past:
            return False

        def edit(document: Document) -> Applied | None:
            if make is None:
                return None
            applied = self.typing.carry_out(file, partial(make, document))
            for other in self.files:
                if other is not file and other.document.unsaved.keys() & applied.paths:
                    raise EditRefused(f"Save {other.title} first: this changes it too.")
            return applied

        try:
            applied = file.change(self.shown, edit, arrange)
        except GraphError as error:
            self.refresh()
            self.report(str(error))
            return False
        self.banners.dismiss("message")
        self.refresh((applied.added or _renamed(self.selection, applied)) if applied else None)
        if applied and applied.notices:
            self.report(" ".join(applied.notices), "warning")
        return True

    def undo(self) -> None:
        self._travel(OpenFile.undo)

    def redo(self) -> None:
        self._travel(OpenFile.redo)

    def reread(self, files: Sequence[OpenFile]) -> None:
        """Read the graphs of `files` again, as something that they depend on has changed."""
        for file in files:
            self.typing.carry_out(file, file.document.reread)
        if files:
            self.refresh()

    def save_all(self) -> bool:
        return self.saving.save_all()

    def jump_to(self, path: Path, line: int) -> None:
        self.line_wanted.emit(path.resolve(), line)

    def report(self, message: str, tone: Tone = "error") -> None:
        self.banners.post("message", message, tone=tone)

    def fill_in(self, graph: Graph) -> None:
        """Draw `graph`, which a run completed, in place of the current one until that changes."""
        if incomplete := self._picked():
            self._filled = incomplete, graph
            self.refresh()

    def show_past(self, title: str, topology: Topology, source: str) -> None:
        self.drafts.commit()
        if self.file is None:
            return
        now = self.graph or Graph("", self.file.path, 1, "edgewise", topology)
        self.past = Past(without_source(now, topology), source)
        self.banners.post(
            "past", title, ("Back to the current graph", self.show_present), closable=False
        )
        self.refresh()
        self.past_changed.emit()

    def show_present(self) -> None:
        if self.past:
            self._leave_past()
            self.refresh()

    def refresh(self, selection: Sequence[Part] | None = None) -> None:
        """Show the current file as it is now."""
        before = self.selection
        if selection is not None:
            self._view.selection = tuple(selection)
        self._resolve()
        self._announce(selection_changed=self.selection != before)

    def _show(self, trail: tuple[str, ...]) -> None:
        self._view.trail, self._view.selection = trail, ()
        self._resolve()
        self._announce(selection_changed=True)

    def _read(self, path: Path) -> OpenFile:
        """Open a file. A large one is read on another thread, while the window goes on working."""
        if not (self._window.isVisible() and is_large(path)):
            return OpenFile.open(path)
        self.banners.post("opening", f"Opening {path.name}…", closable=False)
        try:
            with ThreadPoolExecutor(1, "reader") as worker:
                file = wait_for(worker.submit(uncollected, partial(OpenFile.open, path)))
        finally:
            self.banners.dismiss("opening")
        return self._tab_of(path) or file

    def _tab_of(self, path: Path) -> OpenFile | None:
        return next((file for file in self._views if file.path == path), None)

    def _travel(self, move: Callable[[OpenFile], None]) -> None:
        self.drafts.commit()
        if self.file and not self.past:
            self.typing.carry_out(self.file, partial(move, self.file))
            self.banners.dismiss("message")
            self.refresh()

    def _leave_past(self) -> None:
        if self.past:
            self.past = None
            self.banners.dismiss("past")
            self.past_changed.emit()

    def _picked(self) -> Graph | None:
        return picked(self.file.document.reading, self._view.graph) if self.file else None

    def _resolve(self) -> None:
        view, before = self._view, self.shown
        self.graph = self._picked()
        if self._filled and self._filled[0] is self.graph:
            self.graph = self._filled[1]
        if self.graph:
            view.graph = self.graph.id
        self.shown = self.past.graph if self.past else self.graph
        if self.file and self.shown:
            self.shown, view.trail = descend(self.shown, view.trail, self.file.path)
        else:
            view.trail = ()
        if self.shown is not before:
            view.selection = still_there(self.shown, view.selection) if self.shown else ()

    def _announce(self, *, selection_changed: bool) -> None:
        self.redraw.emit()
        self.graph_changed.emit()
        if selection_changed:
            self.selection_changed.emit()
        self.tabs_changed.emit()
        self._show_error()

    def _show_error(self) -> None:
        error = self.file and self.file.error
        if not error:
            self.banners.dismiss("syntax")
        elif isinstance(error, ReadError) and error.line:
            path, line = error.path, error.line
            message = f"{path.name}:{line}: {error.reason}"
            go = ("Go to the line", lambda: self.jump_to(path, line))
            self.banners.post("syntax", message, go, tone="error", closable=False)
        else:
            self.banners.post("syntax", str(error), tone="error")


def _renamed(parts: Sequence[Part], applied: Applied) -> list[Part]:
    return [applied.renamed.get(part, part) if isinstance(part, str) else part for part in parts]
