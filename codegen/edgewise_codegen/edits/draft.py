"""An edit in progress. It is made of steps, and each step is read back before the next."""

import ast
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from edgewise.errors import did_you_mean
from edgewise.graph.topology import END, SEPARATOR, START, Edge, Router
from edgewise_codegen.edits import syntax
from edgewise_codegen.edits.imports import Imports, engine_home, remove_imports, unused_imports
from edgewise_codegen.edits.kinds import EditRefused
from edgewise_codegen.edits.patch import Patch
from edgewise_codegen.edits.shape import Shape, describe, shown
from edgewise_codegen.edits.style import Style
from edgewise_codegen.model import (
    Call,
    Code,
    Graph,
    Mention,
    Module,
    NodeCode,
    Part,
    ReadError,
    Site,
    Source,
)
from edgewise_codegen.read import Reader
from edgewise_codegen.read.sources import Files


def every_graph(module: Module) -> dict[tuple[Path, str], Graph]:
    """A module's graphs, then the subgraphs that it takes from elsewhere."""
    found: dict[tuple[Path, str], Graph] = {}
    queue = list(module.graphs)
    for graph in queue:
        if found.setdefault((graph.path, graph.id), graph) is graph:
            queue += graph.subgraphs.values()
    return found


def graph_named(module: Module, name: str) -> Graph:
    """The graph with that id, or for `id::node` the subgraph behind that node."""
    outer, *inner = name.split(SEPARATOR)
    graphs = every_graph(module).values()
    graph = next((graph for graph in graphs if graph.id == outer), None)
    for node in inner:
        graph = graph and graph.subgraphs.get(node)
    if graph is None:
        hint = did_you_mean(name, (graph.id for graph in graphs))
        raise EditRefused(f'{module.path.name} has no graph "{name}".{hint}')
    return graph


def code_of(graph: Graph) -> Code:
    assert graph.code is not None
    return graph.code


def functions_of(code: Code) -> list[Site]:
    """The functions behind a graph's nodes and routers, as far as they are the project's."""
    sites = [node.function for node in code.nodes.values()]
    sites += [router.function for router in code.routers.values()]
    return [site for site in sites if site]


def where(site: Site) -> str:
    return f"{site.source.path.name}:{site.node.lineno}"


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

    def look(self, graph: str) -> "Step":
        """A step for asking questions only."""
        return Step(self, self.graph(graph))

    def patch(self, source: Source) -> Patch:
        if source.path not in self._styles:
            self._styles[source.path] = Style.of(source)
        return Patch(source, self._styles[source.path])

    @contextmanager
    def step(self, graph: str) -> Iterator["Step"]:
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

    def _verify(self, step: "Step", module: Module) -> None:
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


class Step:
    """One set of text changes to a graph, and the shape that they are meant to give it.

    Other graphs must keep their shape, unless `others` gives a new one. `open_sources` are new
    nodes whose functions may bring edges of their own. `node_files` holds the new text of each
    `node.yaml` that changes, which is empty for one that is removed.
    """

    def __init__(self, draft: Draft, graph: Graph) -> None:
        self.draft = draft
        self.graph = graph
        self.code = code_of(graph)
        self.others: dict[tuple[Path, str], Shape] = {}
        self.open_sources: set[str] = set()
        self.removes_graphs = False
        self.notices: list[str] = []
        self.generated: set[tuple[Path, str]] = set()
        self.node_files: dict[Path, str] = {}
        self._patches: dict[Path, Patch] = {}
        self._imports: dict[Path, Imports] = {}

    @cached_property
    def want(self) -> Shape:
        return Shape.of(self.graph)

    @cached_property
    def files(self) -> Files:
        """The project's files, with the texts that this step starts from."""
        return self.draft.reader.files(self.draft.texts)

    @cached_property
    def owned(self) -> dict[object, list[Mention]]:
        """The mentions in the code or table of each node and router."""
        found: dict[object, list[Mention]] = {}
        for mention in self.code.mentions:
            found.setdefault(mention.owner, []).append(mention)
        return found

    def patch(self, site: Site) -> Patch:
        return self.patch_of(site.source)

    def patch_of(self, source: Source) -> Patch:
        if source.path not in self._patches:
            self._patches[source.path] = self.draft.patch(source)
        return self._patches[source.path]

    def imports(self, site: Site) -> Imports:
        return self._imports.setdefault(site.source.path, Imports(self.patch(site)))

    def finish(self) -> list[Patch]:
        for imports in self._imports.values():
            imports.write()
        return list(self._patches.values())

    def imported(self, module: str | None, name: str, at: Site) -> str:
        """What to call `module.name` at a site; it is imported if need be."""
        return self.imports(at).need(module, name, at.node.lineno, at.scope)

    def engine_name(self, name: str, at: Site) -> str:
        return self.imported(engine_home(name, self.graph.dialect), name, at)

    def spell(self, node: str, at: Site) -> str:
        """How to name a node at a site: START, END, the constant it was added by, or a string."""
        if node in (START, END):
            name = "START" if node == START else "END"
            quoted = self.patch(at).style.string(node)
            if quoted in at.source.text and not syntax.binding(at.source, name):
                uses = (m.use.node for m in self.code.mentions if m.node == node)
                if any(isinstance(use, ast.Constant) for use in uses):
                    return quoted
            return self.engine_name(name, at)
        if (code := self.code.nodes.get(node)) and "action" in code.call.arguments:
            added, given = code.call.site, code.call.arguments["node"]
            nearby = added.source is at.source and added.scope is at.scope
            known = isinstance(given, ast.Name | ast.Attribute) and not code.call.shared
            if known and nearby and syntax.last_line(added.node) <= syntax.last_line(at.node):
                return self.patch(at).code(given)
        return self.patch(at).style.string(node)

    def node(self, name: str) -> NodeCode:
        if name in (START, END):
            raise EditRefused(f"{shown(name)} is part of every graph, and cannot be changed.")
        if name not in self.code.nodes:
            hint = did_you_mean(name, self.code.nodes)
            raise EditRefused(f'The graph has no node "{name}".{hint}')
        return self.code.nodes[name]

    def check_source(self, name: str) -> None:
        if name == END:
            raise EditRefused("Nothing can follow END.")
        if name != START:
            self.node(name)

    def check_target(self, name: str) -> None:
        if name == START:
            raise EditRefused("No edge can lead to START.")
        if name != END:
            self.node(name)

    def check_edge(self, edge: Edge) -> None:
        if edge not in self.graph.topology.edges:
            raise EditRefused(f"The graph does not have {describe(edge)}.")

    def router(self, source: str, name: str) -> Router:
        routers = {r.name: r for r in self.graph.topology.routers if r.source == source}
        if name not in routers:
            hint = did_you_mean(name, routers)
            raise EditRefused(f'There is no router "{name}" after {shown(source)}.{hint}')
        return routers[name]

    def routers_with(self, edge: Edge) -> list[Router]:
        routers = self.graph.topology.routers
        return [r for r in routers if r.source == edge.source and edge in r.edges]

    def check_unlocked(self, part: Part, call: Call) -> None:
        """Refuse to change a call that stands for more than `part`, or may not run."""
        if reason := call.shared or self.graph.locked.get(part):
            raise EditRefused(f"{where(call.site)} is locked. {reason}")
