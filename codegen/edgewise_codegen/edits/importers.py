"""The project's files that import a graph's module, and what they say when they run it."""

import ast
import os
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache, partial
from itertools import islice
from pathlib import Path

from edgewise.project import project_root
from edgewise_codegen.edits import syntax
from edgewise_codegen.edits.step import Step
from edgewise_codegen.files import SourceFile, may_hold
from edgewise_codegen.model import ReadError, Site, Source

_MOST_FILES = 2000
_SYNC = ("invoke", "stream", "update_state", "get_state", "get_state_history")
_METHODS = frozenset((*_SYNC, *(f"a{name}" for name in _SYNC), "astream_events", "compile"))
_METHOD = re.compile(rf"\.\s*(?:{'|'.join(_METHODS)})\b")


def outside_user(step: Step, source: Source, name: str) -> Path | None:
    """A file of the project, not read for this graph, that seems to take `name` from `source`."""
    stem, word = re.escape(source.path.stem), re.escape(name)
    use = re.compile(rf"\b{stem}(\.| +import +(\([^)]*|.*))\b{word}\b")
    return next(
        (path for path, text in unread_modules(step, source, name) if use.search(text)), None
    )


def importers(step: Step, word: str) -> list[Source]:
    """The modules that hold `word`, import the graph's module and build no graph themselves."""
    home, names = step.code.creation.site.source, _module_names(step)
    sources = []
    for path, text in unread_modules(step, home, word) if home.path.suffix else ():
        if _imports(text, names) and "StateGraph" not in text:
            with suppress(ReadError):
                sources.append(step.files.source(path))
    return sources


def _module_names(step: Step) -> set[str]:
    """What the graph is imported from: its module, and a package that passes it on."""
    path = step.code.creation.site.source.path
    with suppress(ReadError):
        if _imports(SourceFile.read(path.with_name("__init__.py")).text, {path.stem}):
            return {path.stem, path.parent.name}
    return {path.stem}


def calls_on_graph(step: Step, others: list[Source]) -> Iterator[tuple[Site, ast.Call]]:
    """Calls such as `graph.invoke(...)`, in the graph's module and in these importers."""
    names = _module_names(step)
    for source in (step.code.creation.site.source, *others):
        binding = cache(partial(syntax.binding, source))
        statements = syntax.statements_matching(source, _METHOD)
        for statement, call in ((s, node) for s in statements for node in syntax.compounds(s)):
            match call:
                case ast.Call(ast.Attribute(owner, method)) if method in _METHODS:
                    if not _is_foreign(binding, owner, names):
                        yield Site(source, call, statement, None), call


def _imports(text: str, names: set[str]) -> bool:
    choice = "|".join(map(re.escape, names))
    return bool(re.search(rf"^[ \t]*(from|import) .*\b({choice})\b", text, re.MULTILINE))


def _is_foreign(
    binding: Callable[[str], ast.stmt | None], owner: ast.expr, names: set[str]
) -> bool:
    """Whether a method's owner comes from some other module than the graph's."""
    while isinstance(owner, ast.Attribute | ast.Call):
        owner = owner.value if isinstance(owner, ast.Attribute) else owner.func
    bound = binding(owner.id) if isinstance(owner, ast.Name) else None
    return isinstance(bound, syntax.Import) and not _imports(ast.unparse(bound), names)


def unread_modules(step: Step, source: Source, word: str) -> Iterator[tuple[Path, str]]:
    """The project's modules that hold `word`, other than those that the graph is read from."""
    for file in islice(_python_files(project_root(source.path)), _MOST_FILES):
        # Most files are passed over by their bytes alone.
        if word.isascii() and file not in step.draft.texts and not may_hold(file, word):
            continue
        if (path := file.resolve()) not in step.draft.module.sources:
            with suppress(ReadError):
                text = step.draft.texts.get(path) or SourceFile.read(path).text
                if word in text:
                    yield path, text


def _python_files(root: Path) -> Iterator[Path]:
    for folder, inner, names in islice(os.walk(root), _MOST_FILES):
        if "pyvenv.cfg" in names:
            inner.clear()
        inner[:] = [name for name in inner if name.isidentifier() and name != "node_modules"]
        yield from (Path(folder, name) for name in names if name.endswith(".py"))
