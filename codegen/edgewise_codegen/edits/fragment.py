"""A pasted module on its way into a graph: its names are fitted first, then its code is carried."""

import ast
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path

from edgewise_codegen.edits import syntax
from edgewise_codegen.edits.dependencies import Imported, Namespace, top_level_text
from edgewise_codegen.edits.draft import Draft
from edgewise_codegen.edits.function_renaming import rename_global
from edgewise_codegen.edits.functions import numbered
from edgewise_codegen.edits.imports import LANGGRAPH_HOMES, engine_home
from edgewise_codegen.edits.kinds import EditRefused
from edgewise_codegen.edits.step import Step
from edgewise_codegen.model import Dialect, ReadError, Site, Source
from edgewise_codegen.read import find_graph


class Fragment:
    """`draft` edits the pasted text alone. It is read as if it lay beside the graph's module."""

    def __init__(self, into: Draft, beside: Path, text: str) -> None:
        self._into = into
        self._path = beside.with_name("pasted text")
        self._load(text)

    def _load(self, text: str) -> None:
        texts = {**self._into.texts, self._path: text}
        try:
            module = self._into.reader.read(self._path, texts=texts)
        except ReadError as error:
            raise EditRefused(f"The pasted text, line {error.line}: {error.reason}") from None
        if not any(graph.topology.nodes for graph in module.graphs):
            raise EditRefused("The pasted text holds no graph with nodes.")
        self.draft = Draft(self._into.reader, module, texts)
        self.graph = find_graph(module).id

    @property
    def source(self) -> Source:
        return self.draft.module.sources[self._path]

    def look(self) -> Step:
        return self.draft.look(self.graph)

    def check_self_contained(self) -> None:
        for path in set(self.draft.changed) - {self._path}:
            raise EditRefused(
                f"A name is already taken here, and the code that uses it is in {path.name}, where "
                "other graphs need it as it is."
            )

    def rewrite(self, step: Step) -> None:
        """Take a step's changes as they are; they are checked once they are in the real graph."""
        for patch in step.finish():
            if patch.source is self.source:
                self._load(patch.render())

    def rename(self, names: Mapping[str, str]) -> None:
        step = self.look()
        for old, new in names.items():
            if old != new:
                rename_global(step, self.source, old, new, everywhere=False)
        self.rewrite(step)

    def carry(
        self, step: Step, names: Iterable[str], at: Site, fresh: Collection[str] = ()
    ) -> tuple[list[str], int]:
        """Import what `names` need at a site, and give the code that must be added above it.

        What the file already has, word for word, is shared, unless it is in `fresh` and in use.
        The number is the last line of that shared code.
        """
        ours = Namespace(self.source, self.source.tree.body)
        state = self.look().code.creation.arguments.get("state_schema")
        given = [state.id] if isinstance(state, ast.Name) and is_bound(at, state.id) else []
        needed = ours.closure(names, given)
        made = [name for name in needed if name in ours.makers]
        alike = {s for name in made for s in syntax.statements_with(at.source, name)}
        theirs = Namespace(at.source, sorted(alike, key=lambda s: (s.lineno, s.col_offset)))
        shared = {
            name
            for name in made
            if _dumps(ours, name) == _dumps(theirs, name)
            if not (name in fresh and any(syntax.references(at.source, name)))
        }
        while stale := {n for n in shared if (ours.uses(n) & set(made)) - shared}:
            shared -= stale
        renamed = {}
        for name in needed:
            for one in ours.imports.get(name, ()):
                module = _in_dialect(one, step.graph.dialect)
                local = step.imports(at).need(module, one.name, at.node.lineno, None, one.local)
                renamed[name] = local.partition(".")[0]
        for name in (name for name in made if name not in shared):
            taken = {*renamed.values(), *ours.makers, *ours.imports} - {name}
            renamed[name] = numbered(name, taken, at)
        body = self.source.tree.body
        indexes = [body.index(statement) for statement in ours.statements(set(made) - shared)]
        self.rename(renamed)
        patch, style = self.look().patch_of(self.source), step.patch(at).style
        pieces = top_level_text(patch, [self.source.tree.body[index] for index in indexes])
        floor = max((statement.lineno for statement in theirs.statements(shared)), default=0)
        return [style.restyled(piece, patch.style) for piece in pieces], floor


def is_bound(at: Site, name: str) -> bool:
    return syntax.binding(at.source, name) is not None


def _dumps(space: Namespace, name: str) -> list[str]:
    return [ast.dump(statement) for statement in space.statements([name])]


def _in_dialect(imported: Imported, dialect: Dialect) -> str | None:
    """Where to import a name from, so that the engine's names come from the graph's own engine."""
    package = (imported.module or "").partition(".")[0]
    engine = imported.module == "edgewise" or package == "langgraph"
    if engine and package != dialect and imported.name in LANGGRAPH_HOMES:
        return engine_home(imported.name, dialect)
    return imported.module
