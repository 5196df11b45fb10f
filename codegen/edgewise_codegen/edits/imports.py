"""Add the imports that an edit needs, in sorted order, and remove those it leaves unused."""

import ast
import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from itertools import takewhile
from pathlib import Path

from edgewise.project import project_root
from edgewise_codegen.edits import syntax
from edgewise_codegen.edits.items import Items
from edgewise_codegen.edits.patch import Patch, gap, wrappable
from edgewise_codegen.model import Definition, Dialect, FunctionNode, Source

LANGGRAPH_HOMES = {
    **dict.fromkeys(("START", "END", "StateGraph", "MessagesState"), "langgraph.graph"),
    **dict.fromkeys(
        ("Command", "Overwrite", "RetryPolicy", "Send", "StreamWriter", "interrupt"),
        "langgraph.types",
    ),
    "InMemorySaver": "langgraph.checkpoint.memory",
    "Runtime": "langgraph.runtime",
    "add_messages": "langgraph.graph.message",
    "get_stream_writer": "langgraph.config",
}


def engine_home(name: str, dialect: Dialect) -> str:
    """The module that one of the engine's names is imported from."""
    return "edgewise" if dialect == "edgewise" else LANGGRAPH_HOMES[name]


def module_of(statement: ast.ImportFrom) -> str:
    return "." * statement.level + (statement.module or "")


def module_name(path: Path) -> str:
    """The dotted name that a project's file is imported by."""
    stem = path.parent if path.name == "__init__.py" else path.with_suffix("")
    root = project_root(path)
    packages = list(takewhile(lambda folder: (folder / "__init__.py").exists(), stem.parents))
    if packages:
        root = packages[-1].parent
    elif stem.is_relative_to(root / "src"):
        root /= "src"
    return ".".join(stem.relative_to(root).parts) or stem.name


def absolute_module(statement: ast.ImportFrom, importer: Path) -> str:
    if not statement.level or statement.level > len(importer.parents):
        return module_of(statement)
    folder = importer.parents[statement.level - 1]
    return module_name(folder.joinpath(*(statement.module or "").split("."), "__init__.py"))


class Imports:
    """The imports to add to one file. `write` puts them into its patch."""

    def __init__(self, patch: Patch) -> None:
        self._patch = patch
        self._source = patch.source
        self._wanted: dict[tuple[str | None, str], str] = {}
        self._needed_by = sys.maxsize

    def need(
        self,
        module: str | None,
        name: str,
        line: int,
        scope: FunctionNode | None = None,
        preferred: str | None = None,
    ) -> str:
        """What to call `module.name` on `line`. With no `module`, `name` is a module itself."""
        for statement in self._visible(line, scope):
            for alias in statement.names:
                if alias.name == name and self._provides(statement, module, name):
                    return alias.asname or name
        if (module, name) not in self._wanted:
            local = preferred or name
            while self._is_taken(local, module, name):
                local += "_"
            self._wanted[module, name] = local
        self._needed_by = min(self._needed_by, line)
        return self._wanted[module, name]

    def _is_taken(self, local: str, module: str | None, name: str) -> bool:
        bound = syntax.binding(self._source, local)
        if isinstance(bound, syntax.Import) and self._provides(bound, module, name):
            return False
        return bound is not None or local in self._wanted.values()

    def _provides(self, statement: syntax.Import, module: str | None, name: str) -> bool:
        if isinstance(statement, ast.Import) or module is None:
            return isinstance(statement, ast.Import) and module is None
        if module.startswith(("typing", "langgraph")) or module == "edgewise":
            # These are offered by several modules, and often passed on by the project's own.
            return name[0].isupper() or name in LANGGRAPH_HOMES or module_of(statement) == module
        return module in (module_of(statement), absolute_module(statement, self._source.path))

    def _visible(self, line: int, scope: FunctionNode | None) -> Iterator[syntax.Import]:
        inner = scope.body if isinstance(scope, Definition) else []
        for block in (inner, self._source.tree.body):
            for statement in takewhile(lambda s: s.lineno <= line, block):
                for found in statement.body if isinstance(statement, ast.Try) else [statement]:
                    if isinstance(found, syntax.Import):
                        yield found

    def write(self) -> None:
        members: dict[str, list[str]] = defaultdict(list)
        lines: list[tuple[_Order, str]] = []
        for (module, name), local in self._wanted.items():
            text = name if local == name else f"{name} as {local}"
            if module is None:
                lines.append((self._order(name, False), f"import {text}"))
            elif local != name:
                lines.append((self._order(module, True), f"from {module} import {text}"))
            else:
                members[module].append(name)
        for module, names in members.items():
            names.sort(key=_member_order)
            if statement := self._extendable(module):
                self._extend(statement, names)
            else:
                lines.append(
                    (self._order(module, True), f"from {module} import {', '.join(names)}")
                )
        if lines:
            self._add_lines(sorted(lines))

    def _extendable(self, module: str) -> ast.ImportFrom | None:
        for statement in takewhile(lambda s: s.lineno <= self._needed_by, self._source.tree.body):
            if isinstance(statement, ast.ImportFrom) and module_of(statement) == module:
                first = statement.names[0]
                if first.name != "*" and not first.asname:
                    return statement
        return None

    def _extend(self, statement: ast.ImportFrom, names: list[str]) -> None:
        items = Items.of(self._patch, statement)
        present = [_member_order(alias.name) for alias in statement.names]
        last = []
        for name in names:
            later = [index for index, order in enumerate(present) if order > _member_order(name)]
            if later and present == sorted(present):
                items.insert(later[0], name)
            else:
                last.append(name)
        items.append(*last)

    def _add_lines(self, lines: list[tuple["_Order", str]]) -> None:
        patch, body = self._patch, self._source.tree.body
        start = int(ast.get_docstring(self._source.tree) is not None)
        leading = takewhile(lambda s: isinstance(s, syntax.Import), body[start:])
        present = [(self._order_of(statement), statement) for statement in leading]
        for order, line in lines:
            text = wrappable(line) + "\n"
            section = [(o, statement) for o, statement in present if o[0] == order[0]]
            earlier = [statement for o, statement in section or present if o <= order]
            if not section:
                others = [other for other, _ in lines if other[0] == order[0]]
                text = gap(1) * (order == others[0]) + text + gap(1) * (order == others[-1])
            if earlier:
                offset = patch.next_line(patch.span(earlier[-1]).end)
            else:
                below = section[0][1] if section else body[start]
                offset = patch.line_start(patch.span(below).start)
            patch.splice(offset, offset, text)

    def _order_of(self, statement: ast.stmt) -> "_Order":
        if isinstance(statement, ast.ImportFrom):
            return self._order(module_of(statement), True)
        assert isinstance(statement, ast.Import)
        return self._order(statement.names[0].name, False)

    def _order(self, module: str, is_from: bool) -> "_Order":
        package = module.partition(".")[0]
        if not package:
            section = 4
        elif package in sys.stdlib_module_names:
            section = int(package != "__future__")
        else:
            root = project_root(self._source.path)
            homes = [folder / package for folder in (root, root / "src")]
            section = 2 + any(home.is_dir() or home.with_suffix(".py").exists() for home in homes)
        return section, is_from, module.lower()


_Order = tuple[int, bool, str]


def _member_order(name: str) -> tuple[int, str]:
    """Constants, then classes, then the rest, as import sorters have it."""
    return 0 if name.isupper() and len(name) > 1 else 1 if name[0].isupper() else 2, name.lower()


def unused_imports(source: Source, removed_text: str) -> dict[syntax.Import, list[ast.alias]]:
    """The imported names that `removed_text` was the last to use."""
    words = set(re.findall(r"\w+", removed_text))
    unused = defaultdict(list)
    for statement in source.tree.body:
        if isinstance(statement, syntax.Import) and source.path.name != "__init__.py":
            for alias in statement.names:
                name = syntax.local_name(alias)
                if name in words and not syntax.is_used(source, name):
                    unused[statement].append(alias)
    return unused


def remove_imports(patch: Patch, unused: dict[syntax.Import, list[ast.alias]]) -> None:
    for statement, aliases in unused.items():
        if len(aliases) == len(statement.names):
            patch.drop(statement)
        elif isinstance(statement, ast.ImportFrom):
            Items.of(patch, statement).remove(aliases)
