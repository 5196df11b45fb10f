"""One set of text changes to a graph, and what it may ask about that graph."""

import ast
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from edgewise.errors import did_you_mean
from edgewise.graph.topology import END, START, Edge, Router
from edgewise_codegen.edits import syntax
from edgewise_codegen.edits.imports import Imports, engine_home
from edgewise_codegen.edits.kinds import EditRefused
from edgewise_codegen.edits.lookup import code_of, where
from edgewise_codegen.edits.patch import Patch
from edgewise_codegen.edits.shape import Shape, describe, shown
from edgewise_codegen.model import (
    Call,
    Graph,
    Mention,
    NodeCode,
    Part,
    Site,
    Source,
)
from edgewise_codegen.read.sources import Files

if TYPE_CHECKING:
    from edgewise_codegen.edits.draft import Draft


class Step:
    """One set of text changes to a graph, and the shape that they are meant to give it.

    Other graphs must keep their shape, unless `others` gives a new one. `open_sources` are new
    nodes whose functions may bring edges of their own. `node_files` holds the new text of each
    `node.yaml` that changes, which is empty for one that is removed.
    """

    def __init__(self, draft: "Draft", graph: Graph) -> None:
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
