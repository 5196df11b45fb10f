"""An edit in progress. It is made of steps, and each step is read back before the next."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from edgewise.graph.topology import Edge
from edgewise_codegen.edits.imports import remove_imports, unused_imports
from edgewise_codegen.edits.kinds import EditRefused
from edgewise_codegen.edits.lookup import every_graph, graph_named
from edgewise_codegen.edits.patch import Patch
from edgewise_codegen.edits.shape import Shape
from edgewise_codegen.edits.step import Step
from edgewise_codegen.edits.style import Style
from edgewise_codegen.model import (
    Graph,
    Module,
    ReadError,
    Source,
)
from edgewise_codegen.read import Reader


class Draft:
    """The texts as an edit has changed them so far. Dropping the draft drops the edit.

    `generated` holds the functions that edits wrote, by file and name. Only those may be renamed
    with their node, or removed with it while they are still empty. `unwatched` graphs are about to
    be removed, so they may change. `moved` gives the old path of a file by its new one.
    """

    def __init__(
        self,
        reader: Reader,
        module: Module,
        texts: Mapping[Path, str],
        generated: frozenset[tuple[Path, str]] = frozenset(),
    ) -> None:
        self.reader = reader
        self.module = module
        self.texts = dict(texts)
        self.generated = generated
        self.unwatched: set[tuple[Path, str]] = set()
        self.notices: list[str] = []
        self.renamed: dict[str, str] = {}
        self.moved: dict[Path, Path] = {}
        self._removed: dict[Path, str] = {}
        self._styles: dict[Path, Style] = {}

    @property
    def changed(self) -> list[Path]:
        return list(self._removed)

    def graph(self, name: str) -> Graph:
        return graph_named(self.module, name)

    def look(self, graph: str) -> Step:
        """A step for asking questions only."""
        return Step(self, self.graph(graph))

    def patch(self, source: Source) -> Patch:
        if source.path not in self._styles:
            self._styles[source.path] = Style.of(source)
        return Patch(source, self._styles[source.path])

    @contextmanager
    def step(self, graph: str) -> Iterator[Step]:
        """Make the block's changes if they give the shape in `Step.want`; else change nothing."""
        step = self.look(graph)
        yield step
        patches = step.finish()
        texts, module = self._read(patches, step.node_files)
        self._verify(step, module)
        self._keep(patches, texts, module)
        self._removed |= dict.fromkeys(step.node_files, "")
        self.notices += step.notices
        self.generated |= step.generated

    @contextmanager
    def keeping_functions(self) -> Iterator[None]:
        """Inside the block, no function is renamed or removed with its node."""
        generated, self.generated = self.generated, frozenset()
        yield
        self.generated = generated

    def add_file(self, path: Path, text: str) -> None:
        """Add a file that no graph is read from until a later step names it."""
        self.texts[path], self._removed[path] = text, ""

    def tidy(self) -> None:
        """Remove the imports that the steps have left unused."""
        patches = []
        for path, removed in self._removed.items():
            source = self.module.sources.get(path)
            if source and (unused := unused_imports(source, removed)):
                patches.append(self.patch(source))
                remove_imports(patches[-1], unused)
        if patches:
            texts, module = self._read(patches, {})
            # Another file may take the name from this one; then the import has to stay.
            if _topologies(module) == _topologies(self.module):
                self._keep(patches, texts, module)

    def _read(self, patches: list[Patch], whole: dict[Path, str]) -> tuple[dict[Path, str], Module]:
        texts = self.texts | whole | {patch.source.path: patch.render() for patch in patches}
        try:
            module = self.reader.read(self.module.path, texts=texts)
            for path in {patch.source.path for patch in patches} - module.sources.keys():
                self.reader.read(path, texts=texts)
        except ReadError as error:
            raise EditRefused(f"The change would leave code that cannot be read: {error}") from None
        return texts, module

    def _keep(self, patches: list[Patch], texts: dict[Path, str], module: Module) -> None:
        for patch in patches:
            path = patch.source.path
            if texts[path] != patch.source.text:
                self._removed[path] = f"{self._removed.get(path, '')}\n{patch.removed_text()}"
            elif path not in self.texts:
                del texts[path]
        self.texts, self.module = texts, module

    def _verify(self, step: Step, module: Module) -> None:
        after = every_graph(module)
        for key, old in every_graph(self.module).items():
            edited = key == (step.graph.path, step.graph.id)
            if key not in after:
                if edited or (old.path == module.path and not step.removes_graphs):
                    raise EditRefused(f'The change would lose the graph "{old.id}".')
                continue
            if key in self.unwatched or (not edited and old.topology == after[key].topology):
                continue
            found = Shape.of(after[key])
            want = step.want
            if not edited:
                want = replace(step.others.get(key) or Shape.of(old), keys=found.keys)
            if edited and step.open_sources:
                want.edges |= {e for e in found.edges if _is_jump(e, step.open_sources)}
                want.unresolved += sum(u.node in step.open_sources for u in after[key].unresolved)
            for difference in want.differences(found):
                which = "the graph" if edited else f'the graph "{old.id}", which shares this code,'
                raise EditRefused(f"This cannot be done safely here: {which} would {difference}.")


def _is_jump(edge: Edge, sources: set[str]) -> bool:
    return edge.source in sources and edge.kind in ("goto", "send")


def _topologies(module: Module) -> list[object]:
    return [graph.topology for graph in module.graphs]
