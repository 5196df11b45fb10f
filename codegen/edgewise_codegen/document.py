"""An open module and the files that it reads from: their texts, their history and the disk."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from edgewise.collector import collector_paused
from edgewise.errors import GraphError
from edgewise.nodes.location import NODE_FILE
from edgewise_codegen.edits.copying import copy_nodes
from edgewise_codegen.edits.dispatch import make
from edgewise_codegen.edits.draft import Draft
from edgewise_codegen.edits.functions import numbered
from edgewise_codegen.edits.kinds import Edit, EditRefused
from edgewise_codegen.edits.lookup import graph_named
from edgewise_codegen.edits.settings import Settings, settings_of
from edgewise_codegen.files import (
    SourceFile,
    read_bytes,
    with_plain_line_ends,
    write_atomically,
    write_together,
)
from edgewise_codegen.history import History, Texts
from edgewise_codegen.merging import merged
from edgewise_codegen.model import Graph, Module, ReadError
from edgewise_codegen.read import Reader

EMPTY_MODULE = '''\
"""A state graph."""

from typing import TypedDict

from edgewise import StateGraph


class State(TypedDict, total=False):
    pass


builder = StateGraph(State)

graph = builder.compile()
'''


class _Clash(GraphError):
    outcome: str

    def __init__(self, paths: Iterable[Path]) -> None:
        self.paths = tuple(paths)
        super().__init__(f"{', '.join(map(str, self.paths))} changed on disk{self.outcome}")


class ChangedOnDisk(_Clash):
    """Saving would overwrite a change that was made elsewhere."""

    outcome = " after it was read, so nothing was saved."


class MergeConflict(_Clash):
    """A change on disk and an unsaved edit touch the same lines."""

    outcome = ", in lines that also have unsaved edits."


@dataclass(frozen=True, slots=True)
class Applied:
    """What an edit did: notices for the user, new nodes, old names to new ones, and its files."""

    notices: tuple[str, ...] = ()
    added: tuple[str, ...] = ()
    renamed: Mapping[str, str] = field(default_factory=dict)
    paths: tuple[Path, ...] = ()


class Document:
    """The text is the document: `graphs` are what was last read from it, and undo is text undo."""

    def __init__(self, file: SourceFile, text: str) -> None:
        self.path = file.path
        self.reading: Module | None = None
        self.error: ReadError | None = None
        self._reader = Reader()
        self._files = {file.path: file}
        # Each file as someone else last wrote it, which settles its BOM and line ends.
        self._forms = {file.path: file}
        self._texts = {file.path: text}
        self._history = History()
        self._generated: frozenset[tuple[Path, str]] = frozenset()
        self.reread()

    @classmethod
    def open(cls, path: Path | str) -> "Document":
        """Open a file. If Python cannot parse it, `error` says why and there are no graphs."""
        file = SourceFile.read(Path(path).resolve())
        return cls(file, file.text)

    @classmethod
    def new(cls, path: Path | str) -> "Document":
        """An empty graph that `save` will write to `path`, unless a file is there by then."""
        return cls(SourceFile.absent(Path(path).resolve()), EMPTY_MODULE)

    @property
    def text(self) -> str:
        """The module with its own line ends, as it would be saved."""
        return self._forms[self.path].with_line_ends(self._texts[self.path])

    def source(self, path: Path | None = None) -> str:
        """A file's current text, with line feeds for line ends."""
        return self._texts[self._track(path)]

    def saved_text(self, path: Path | None = None) -> str:
        return self._files[self._track(path)].text

    @property
    def paths(self) -> tuple[Path, ...]:
        return tuple(self._files)

    @property
    def graphs(self) -> tuple[Graph, ...]:
        return self.reading.graphs if self.reading else ()

    def graph(self, name: str) -> Graph:
        """The graph with that id; `id::node` is the subgraph behind a node."""
        return graph_named(self._last_reading(), name)

    def apply(self, edit: Edit) -> Applied:
        """Make an edit as one undo step, or raise `EditRefused` and change nothing."""
        if self.error:
            raise EditRefused(f"Correct the code first. {self.error}")
        draft = self._draft()
        with collector_paused():
            added = make(draft, edit)
        self._record({path: draft.texts[path] for path in draft.changed})
        for new, old in draft.moved.items():
            self._forms[new] = replace(self._forms[old], path=new)
        self._generated = draft.generated
        self._adopt(draft.module)
        notices = tuple(dict.fromkeys(draft.notices))
        return Applied(notices, added, draft.renamed, tuple(draft.changed))

    def replace_text(self, text: str, path: Path | None = None, *, join: bool = False) -> None:
        """Take a file's text as typed. With `join`, it is one undo step with the typing before."""
        path, text = self._track(path), with_plain_line_ends(text)
        if join and self._history.join(path, text):
            self._texts[path] = text
        else:
            self._record({path: text}, typed=True)
        self.reread()

    def copy(self, graph: str, nodes: Iterable[str]) -> str:
        """A module that builds just these nodes; `Paste` takes it."""
        return copy_nodes(self._draft().look(graph), tuple(nodes))

    def settings(self, graph: str, node: str) -> Settings:
        return settings_of(self._draft().look(graph), node)

    def free_name(self, graph: str, base: str) -> str:
        """`base`, numbered if need be, as a name that no node or function has."""
        code = self._draft().look(graph).code
        return numbered(base, code.nodes, code.creation.site)

    @property
    def depth(self) -> int:
        """How many steps can be undone."""
        return len(self._history.done)

    @property
    def can_undo(self) -> bool:
        return bool(self._history.done)

    @property
    def can_redo(self) -> bool:
        return bool(self._history.undone)

    def undo(self) -> bool:
        return self._go_to(self._history.undo())

    def redo(self) -> bool:
        return self._go_to(self._history.redo())

    def _go_to(self, texts: Texts) -> bool:
        if texts:
            self._texts.update(texts)
            self.reread()
        return bool(texts)

    @property
    def unsaved(self) -> dict[Path, str]:
        """The text of each file that differs from the one on disk."""
        return {path: text for path, text in self._texts.items() if text != self._files[path].text}

    @property
    def dirty(self) -> bool:
        return bool(self.unsaved)

    def restore(self, unsaved: Mapping[Path, str], bases: Mapping[Path, str] | None = None) -> None:
        """Put back unsaved texts. `bases` are the saved texts that they were edits of.

        Where a file has changed since, in the same lines, it counts as changed on disk.
        """
        texts = {}
        for given, text in unsaved.items():
            path = self._track(given)
            saved = self._files[path].text
            base = (bases or {}).get(given, saved)
            both = merged(base, text, saved)
            if both is None:
                self._files[path] = SourceFile.decode(path, self._files[path].encode(base))
            texts[path] = text if both is None else both
        self._record(texts)
        self.reread()

    def save(self, *, overwrite: bool = False) -> None:
        """Write every changed file. Without `overwrite`, none if one has changed on disk."""
        texts = self.unsaved
        if overwrite or not self.path.exists():
            texts[self.path] = self._texts[self.path]
        data = {path: self._encode(path, text) for path, text in texts.items()}
        disk = {path: read_bytes(path) for path in data}
        clashes = [p for p in data if disk[p] not in (None, self._files[p].data, data[p])]
        if clashes and not overwrite:
            raise ChangedOnDisk(clashes)
        write_together({path: new for path, new in data.items() if new != disk[path]})
        self._files.update({p: SourceFile.decode(p, new or b"") for p, new in data.items()})

    def _encode(self, path: Path, text: str) -> bytes | None:
        """None for a `node.yaml` that an edit has moved, or whose adding was undone."""
        return None if self._is_prompt(path) and not text else self._forms[path].encode(text)

    def _is_prompt(self, path: Path) -> bool:
        return path.name == NODE_FILE and path != self.path

    def save_as(self, path: Path | str) -> None:
        """Write the module to `path`, replacing what is there, and go on with that file."""
        old, new = self.path, Path(path).resolve()
        data = self._forms[old].encode(self._texts[old])
        write_atomically(new, data)
        del self._files[old], self._forms[old]
        self._take({new: SourceFile.decode(new, data)})
        self.path = new
        self._texts[new] = self._texts.pop(old)
        self._history.move(old, new)
        self._generated = frozenset((new if p == old else p, name) for p, name in self._generated)
        self.reread()
        self.save()

    def sync(self) -> bool:
        """Take in what changed on disk, merged with unsaved edits; say if there was anything."""
        newer = self._newer_files()
        texts = {p: merged(self._files[p].text, self._texts[p], f.text) for p, f in newer.items()}
        if conflicts := [path for path, text in texts.items() if text is None]:
            raise MergeConflict(conflicts)
        self._take(newer)
        both = {path: text for path, text in texts.items() if text is not None}
        # A prompt is written in a tab of its own. The graph's undo must not take that back unseen.
        for path in filter(self._is_prompt, both):
            self._history.rebase(path, self._texts[path], both[path])
            self._texts[path] = both[path]
        self._record(both)
        if newer:
            self.reread()
        return bool(newer)

    def reload(self) -> None:
        """Take every file as it is on disk. Undo brings the unsaved edits back."""
        self._take(self._newer_files())
        self._record({p: f.text for p, f in self._files.items() if f.data or self._is_prompt(p)})
        self.reread()

    def _newer_files(self) -> dict[Path, SourceFile]:
        """The files whose contents are not those last read. One that is gone has lost nothing."""
        disk = {path: read_bytes(path) for path in self._files}
        return {
            path: SourceFile.decode(path, data)
            for path, data in disk.items()
            if data is not None and data != self._files[path].data
        }

    def _take(self, files: Mapping[Path, SourceFile]) -> None:
        self._files.update(files)
        self._forms.update(files)

    def _track(self, path: Path | None) -> Path:
        path = path or self.path
        if path not in self._files and (path := path.resolve()) not in self._files:
            self._take({path: SourceFile.read(path) if path.exists() else SourceFile.absent(path)})
            self._texts[path] = self._files[path].text
        return path

    def _record(self, texts: Mapping[Path, str], *, typed: bool = False) -> None:
        after = {path: text for path, text in texts.items() if text != self.source(path)}
        if after:
            self._history.record({path: self._texts[path] for path in after}, after, typed=typed)
            self._texts.update(after)

    def _last_reading(self) -> Module:
        if self.reading is None:
            raise EditRefused(f"Correct the code first. {self.error}")
        return self.reading

    def _draft(self) -> Draft:
        return Draft(self._reader, self._last_reading(), self._texts, self._generated)

    def reread(self) -> None:
        """Read the graphs again, as is needed after a `node.yaml` has changed."""
        try:
            self._adopt(self._reader.read(self.path, texts=self._texts))
        except ReadError as error:
            self.error = error

    def _adopt(self, module: Module) -> None:
        self.reading, self.error = module, None
        # A file that is new to the document may have changed since the reader saw it.
        new = module.sources.keys() - self._files.keys()
        if [path for path in new if self.source(path) != module.sources[path].text]:
            self.reread()
