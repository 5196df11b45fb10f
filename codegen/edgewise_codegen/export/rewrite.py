"""One file on its way to the other dialect: its splices, imports, copies and refusals."""

import ast
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cached_property
from itertools import takewhile
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from edgewise_codegen.edits import syntax
from edgewise_codegen.edits.imports import Imports, remove_imports, unused_imports
from edgewise_codegen.edits.patch import Patch, gap
from edgewise_codegen.edits.style import Style
from edgewise_codegen.export.copies import copies, with_dependencies
from edgewise_codegen.export.names import belongs_to, imports_in, our_name
from edgewise_codegen.model import Definition, Dialect, Source
from edgewise_codegen.read.sources import parse

T = TypeVar("T", bound=ast.AST)


class Refusal(NamedTuple):
    line: int
    reason: str


class Rewrite:
    """`origin` is the dialect that the file leaves."""

    def __init__(self, source: Source, origin: Dialect) -> None:
        self.source = source
        self.origin = origin
        self._nodes: dict[type, list[Any]] = defaultdict(list)
        for node in ast.walk(source.tree):
            self._nodes[type(node)].append(node)
        self.refusals: set[Refusal] = set()
        self.functions: list[Definition] = [
            *self.all(ast.FunctionDef),
            *self.all(ast.AsyncFunctionDef),
        ]
        self.import_statements: list[syntax.Import] = [
            *self.all(ast.Import),
            *self.all(ast.ImportFrom),
        ]
        self.imports = list(imports_in(self.import_statements))
        self.imported = [i for i in self.imports if belongs_to(i.dotted, origin)]
        self.copied: set[str] = set()
        self.after_copies: list[str] = []
        self._meanings = {
            i.local: i.dotted if i.alias.asname or "." not in i.alias.name else i.local
            for i in self.imported
        }
        self._starred = [i.dotted[:-1] for i in self.imported if i.alias.name == "*"]
        self._needed: set[tuple[str | None, str, str]] = set()

    @cached_property
    def patch(self) -> Patch:
        return Patch(self.source, Style.of(self.source))

    def all(self, kind: type[T]) -> list[T]:
        """The file's nodes of exactly this kind."""
        return self._nodes[kind]

    def refuse(self, node: ast.expr | ast.stmt | ast.arg, reason: str) -> None:
        self.refusals.add(Refusal(node.lineno, reason))

    def dotted(self, node: ast.AST) -> str | None:
        """The full name of an expression that names something in the engine being left."""
        if isinstance(node, ast.Attribute):
            base = self.dotted(node.value)
            return base and f"{base}.{node.attr}"
        if not isinstance(node, ast.Name):
            return None
        if node.id not in self._meanings and self._starred:
            guess = self._starred[0] + node.id
            return guess if our_name(guess) and not syntax.binding(self.source, node.id) else None
        return self._meanings.get(node.id)

    def means(self, node: ast.AST) -> str | None:
        """Our name for what an expression names in the engine."""
        dotted = self.dotted(node)
        return dotted and our_name(dotted)

    def calls_of(self, name: str) -> Iterator[ast.Call]:
        return iter(self._calls_by_meaning.get(name, ()))

    @cached_property
    def _calls_by_meaning(self) -> dict[str | None, list[ast.Call]]:
        found: dict[str | None, list[ast.Call]] = defaultdict(list)
        for call in self.all(ast.Call):
            found[self.means(call.func)].append(call)
        return found

    def need(self, module: str | None, name: str, local: str | None = None) -> str:
        """Import `module.name` as `local`. With no `module`, `name` is a module itself."""
        self._needed.add((module, name, local or name))
        return local or name

    def carry(self, name: str, local: str | None = None) -> str:
        """Copy one of our definitions into the file, and make it known as `local`."""
        self.copied.add(name)
        if local and local != name:
            self.after_copies.append(f"{local} = {name}")
        return local or name

    def render(self) -> str:
        if "patch" not in vars(self):
            return self.source.text
        removed = self.patch.removed_text() + " ".join(
            word for name in self.copied & copies().keys() for word in copies()[name].uses
        )
        patch = self._next(self.patch)
        remove_imports(patch, unused_imports(patch.source, removed))
        patch = self._next(patch)
        self._add_copies(patch)
        patch = self._next(patch)
        imports = Imports(patch)
        for module, name, local in sorted(self._needed, key=str):
            line = _header(patch.source)[-1].end_lineno if _header(patch.source) else 0
            if imports.need(module, name, line or 0, preferred=local) != local:
                self.clash(local)
        imports.write()
        return patch.render()

    def _next(self, patch: Patch) -> Patch:
        return Patch(parse(self.source.path, patch.render(), patch.source), patch.style)

    def _add_copies(self, patch: Patch) -> None:
        carried = with_dependencies(self.copied) if self.origin == "edgewise" else []
        if not carried:
            return
        for copy in carried:
            if syntax.binding(patch.source, copy.name):
                self.clash(copy.name)
            for module, name in copy.imports:
                self.need(module, name)
        blocks = [copy.text.replace("    ", patch.style.indent) for copy in carried]
        blocks += ["\n".join(self.after_copies)] if self.after_copies else []
        text = gap(2) + "\n\n\n".join(blocks) + "\n" + gap(2)
        rest = patch.source.tree.body[len(_header(patch.source)) :]
        if rest:
            patch.add_before(rest[0], text)
        else:
            patch.splice(len(patch.text), len(patch.text), text)

    def clash(self, name: str, at: ast.expr | None = None) -> None:
        reason = f'The export needs the name "{name}" for itself. Rename this one.'
        bound = at or syntax.binding(self.source, name)
        self.refusals.add(Refusal(bound.lineno if bound else 1, reason))


Files = Mapping[Path, Rewrite]


def _header(source: Source) -> list[ast.stmt]:
    """The docstring and the imports that follow it."""
    body = source.tree.body
    start = int(ast.get_docstring(source.tree) is not None)
    return [*body[:start], *takewhile(lambda s: isinstance(s, syntax.Import), body[start:])]
