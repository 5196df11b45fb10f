"""One open file: its text, its layouts, one undo history over both, and the disk. No Qt."""

from collections.abc import Callable, Collection, Iterator, Mapping
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from edgewise.errors import GraphError
from edgewise.nodes.location import NODE_FILE
from edgewise_codegen import Applied, Document
from edgewise_codegen.layout.file import (
    Layout,
    layout_path,
    layouts_from_text,
    layouts_to_text,
    load_layouts,
    save_layouts,
)
from edgewise_codegen.model import Graph
from edgewise_editor.workspace import recovery
from edgewise_editor.workspace.layout_merge import Layouts, merge_layouts
from edgewise_editor.workspace.project_files import language_of

Make = Callable[[Document], Applied | None]

LARGE_BYTES = 100_000
"""A longer text takes too long to read on the window's thread."""


def is_large(path: Path) -> bool:
    return path.is_file() and path.stat().st_size > LARGE_BYTES


@dataclass(frozen=True, slots=True)
class _Moment:
    """A point in the history.

    `chosen` layouts are the user's. `placed` ones are the canvas's own additions to them: they are
    saved along with other changes, but are no reason to save.
    """

    depth: int
    chosen: Layouts
    placed: Layouts


class OpenFile:
    """Any text file of a project. Only a Python module has graphs, layouts and syntax errors."""

    def __init__(self, document: Document, *, untitled: bool = False) -> None:
        self.document = document
        self.untitled = untitled
        self.recovered = False
        self.unfinished: tuple[recovery.Unfinished, ...] = ()
        self.warnings: list[str] = []
        self._saved: Layouts = {} if untitled else self._load_layouts()
        self._chosen = self._saved
        self._placed: Layouts = {}
        self._past: list[_Moment] = []
        self._future: list[_Moment] = []
        self._typing: Path | None = None

    @classmethod
    def open(cls, path: Path) -> "OpenFile":
        """Read `path`, and bring back any edits to it that were never saved."""
        path = path.resolve()
        draft = recovery.find(path)
        if draft is None:
            return cls(Document.open(path))
        untitled = draft.untitled or not path.exists()
        file = cls(Document.new(path) if untitled else Document.open(path), untitled=untitled)
        file._restore(draft)
        if recovery.has_another(path):
            file.warnings.append(
                f"A second window left unsaved edits to {file.title} too. "
                "Close this tab and open the file again to bring them back."
            )
        return file

    @classmethod
    def new(cls, folder: Path, taken: Collection[Path] = ()) -> "OpenFile":
        """An empty graph under a name that neither a file nor unsaved edits have."""
        path, number = folder.resolve() / "untitled.py", 1
        taken = {*taken, *recovery.paths_with_drafts()}
        while path in taken or path.exists():
            number += 1
            path = path.with_stem(f"untitled_{number}")
        return cls(Document.new(path), untitled=True)

    @property
    def path(self) -> Path:
        return self.document.path

    @property
    def title(self) -> str:
        """The file's name, with its folder's where that alone tells what it is."""
        path = self.path
        return f"{path.parent.name}/{path.name}" if path.name == NODE_FILE else path.name

    @property
    def is_module(self) -> bool:
        return language_of(self.path) == "python"

    @property
    def is_large(self) -> bool:
        return sum(len(self.document.source(path)) for path in self.document.paths) > LARGE_BYTES

    @property
    def text(self) -> str:
        return self.document.source()

    @property
    def graphs(self) -> tuple[Graph, ...]:
        return self.document.graphs

    @property
    def error(self) -> GraphError | None:
        return self.document.error if self.is_module else None

    @property
    def modified(self) -> bool:
        return self.document.dirty or self._chosen != self._saved

    @property
    def watched(self) -> tuple[Path, ...]:
        """The files whose changes on disk `sync` takes in."""
        return () if self.untitled else (*self.document.paths, layout_path(self.path))

    @property
    def can_undo(self) -> bool:
        return bool(self._past)

    @property
    def can_redo(self) -> bool:
        return bool(self._future)

    def layout(self, graph: Graph) -> Layout:
        return self._placed.get(graph.id, self._chosen.get(graph.id, Layout()))

    def place(self, graph: Graph, layout: Layout) -> None:
        """Keep positions that the canvas chose by itself."""
        self._placed = {**self._placed, graph.id: layout}

    def change(
        self, graph: Graph, make: Make, arrange: Callable[[Applied | None], Layout | None]
    ) -> Applied | None:
        """Edit the text and then the layout as one undo step. A refusal changes nothing.

        Where `arrange` gives no layout, renamed nodes keep their places.
        """
        with self._step():
            applied = make(self.document)
            layout = arrange(applied)
            if layout is None:
                layout = self.layout(graph)
                for old, new in applied.renamed.items() if applied and not applied.added else ():
                    layout = layout.renamed(old, new)
            if layout != self.layout(graph):
                key = graph.id
                self._chosen = {**self._chosen, key: layout}
                self._placed = {other: kept for other, kept in self._placed.items() if other != key}
            return applied

    def type(self, text: str, path: Path, *, join: bool = False) -> None:
        """Replace a file's text. With `join`, typing that just went before is the same step."""
        before = self.graphs
        with self._step():
            self.document.replace_text(text, path, join=join and self._typing == path)
        self._typing = path
        for old, new in zip(before, self.graphs, strict=False):
            self._follow_rename(old, new)

    def undo(self) -> None:
        self._travel(self._past, self._future)

    def redo(self) -> None:
        self._travel(self._future, self._past)

    def save(self, *, overwrite: bool = False) -> None:
        """Write what changed. Raises `ChangedOnDisk` rather than replace another's change."""
        self.document.save(overwrite=overwrite)
        self._sync_layouts()
        self._save_layouts()

    def save_as(self, path: Path) -> None:
        old = self.path
        self.document.save_as(path.resolve())
        self.untitled = False
        self._saved = {}
        recovery.forget(old)
        self._save_layouts()

    def sync(self) -> bool:
        """Take in changes on disk and say if there were any. Raises `MergeConflict`."""
        before = self._now()
        with self._step():
            changed = self.document.sync()
            self._sync_layouts()
        return changed or self._now() != before

    def reload(self) -> None:
        """Take the text on disk in place of unsaved edits. Undo brings them back."""
        with self._step():
            self.document.reload()

    def keep_draft(self, unread: Mapping[Path, str]) -> Future[None]:
        """Bring the copy that survives a crash up to date. `unread` texts are newer than ours."""
        if not (self.modified or unread or self.unfinished):
            return recovery.keep(self.path, lambda: None)
        unsaved = {**self.document.unsaved, **unread}
        texts = {str(path): text for path, text in unsaved.items()}
        bases = {str(path): self.document.saved_text(path) for path in unsaved}
        layouts = {**self._chosen, **(self._placed if self.modified else {})}, dict(self._saved)
        head = partial(recovery.Draft, str(self.path), self.untitled, unfinished=self.unfinished)
        return recovery.keep(self.path, lambda: head(texts, bases, *map(layouts_to_text, layouts)))

    def forget_draft(self) -> None:
        recovery.forget(self.path)

    def _restore(self, draft: recovery.Draft) -> None:
        texts = {Path(path): text for path, text in draft.texts.items()}
        bases = {Path(path): text for path, text in draft.bases.items()}
        with self._step():
            self.document.restore(texts, None if self.untitled else bases)
            base = {} if self.untitled else layouts_from_text(draft.base_layouts)
            self._chosen = merge_layouts(base, layouts_from_text(draft.layouts), self._saved)
        self.unfinished = draft.unfinished
        self.recovered = self.modified or bool(draft.unfinished)

    def _now(self) -> _Moment:
        return _Moment(self.document.depth, self._chosen, self._placed)

    @contextmanager
    def _step(self) -> Iterator[None]:
        before = self._now()
        try:
            yield
        except GraphError:
            if self.document.depth > before.depth:
                self._future.clear()
            self._go_to(before)
            raise
        if self._now() != before:
            self._past.append(before)
            self._future.clear()
            self._typing = None

    def _travel(self, source: list[_Moment], target: list[_Moment]) -> None:
        if source:
            target.append(self._now())
            self._go_to(source.pop())

    def _go_to(self, moment: _Moment) -> None:
        for _ in range(self.document.depth - moment.depth):
            self.document.undo()
        for _ in range(moment.depth - self.document.depth):
            self.document.redo()
        self._chosen, self._placed, self._typing = moment.chosen, moment.placed, None

    def _follow_rename(self, old: Graph, new: Graph) -> None:
        """Keep a card, or a whole graph, in place while its name is being typed."""
        before, after = ({node.name for node in graph.topology.nodes} for graph in (old, new))
        layout = self.layout(old)
        if len(before - after) == len(after - before) == 1 and old.id == new.id:
            (gone,), (come,) = before - after, after - before
            if gone in layout.positions:
                positions = {**layout.positions, come: layout.positions[gone]}
                del positions[gone]
                self.place(new, replace(layout, positions=positions))
        elif old.id != new.id and before == after:
            self.place(new, layout)

    def _load_layouts(self) -> Layouts:
        if not self.is_module:
            return {}
        layouts, warning = load_layouts(self.path)
        if warning:
            self.warnings.append(warning)
        return layouts

    def _sync_layouts(self) -> None:
        theirs = self._load_layouts()
        if theirs == self._saved:
            return
        # A file that is gone, or was damaged, is no reason to drop the notes on screen.
        if theirs:
            self._chosen = merge_layouts(self._saved, self._chosen, theirs)
            self._placed = {key: kept for key, kept in self._placed.items() if key not in theirs}
        self._saved = theirs

    def _save_layouts(self) -> None:
        layouts = {**self._chosen, **self._placed}
        if layouts != self._saved:
            save_layouts(self.path, layouts)
        self._saved = self._chosen = layouts
        self._placed, self._typing = {}, None
        self.keep_draft({}).result()
