"""Files as syntax trees: the limits, the cache, and where an import leads."""

import ast
import os
import sys
import warnings
from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path

from edgewise.nodes.location import NODE_FILE, is_node_name, node_folders, read_node_text
from edgewise.project import project_root
from edgewise_codegen.files import MAX_BYTES, TOO_BIG, SourceFile, may_hold
from edgewise_codegen.model import ReadError, Source
from edgewise_codegen.read.reparse import parse_statements, reparse

TOO_DEEP = "The code is nested too deeply to read. Split the longest expression or block."

# A project's own folder may share one of these names without being what the import means.
LIBRARIES = sys.stdlib_module_names | {
    "edgewise",
    "langchain",
    "langchain_core",
    "langgraph",
    "pydantic",
    "typing_extensions",
}


def is_library(module: str) -> bool:
    return module.partition(".")[0] in LIBRARIES


def may_hold_graph(path: Path) -> bool:
    """Spares parsing most of a project. A file that is not text hides its words, so it counts."""
    if may_hold(path, "StateGraph", "MessageGraph", ".add_node("):
        return True
    try:
        if path.is_file() and path.stat().st_size <= MAX_BYTES:
            SourceFile.read(path)
    except ReadError:
        return True
    return False


def parse(path: Path, text: str, old: Source | None = None) -> Source:
    if len(text) > MAX_BYTES:
        raise ReadError(path, TOO_BIG)
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = (old and reparse(old, text)) or ast.Module(parse_statements(text), [])
            return Source(path, text, tree)
    except SyntaxError as error:
        line = error.lineno or text.count("\n", 0, max(text.find("\0"), 0)) + 1
        raise ReadError(path, f"Syntax error: {error.msg}.", line, error.offset or 1) from error
    except ValueError as error:
        raise ReadError(path, f"This is not Python source: {error}.") from error
    except (RecursionError, MemoryError) as error:
        raise ReadError(path, TOO_DEEP) from error


class Files:
    """The project as one reading sees it: unsaved texts laid over the disk."""

    def __init__(
        self, texts: Mapping[Path, str], parsed: dict[Path, Source], real: Callable[[Path], Path]
    ) -> None:
        self._real = real
        self._texts = {real(path): text.removeprefix("\ufeff") for path, text in texts.items()}
        self._parsed = parsed
        self._roots: dict[Path, list[Path]] = {}
        self._node_folders = cache(node_folders)
        self._modules: dict[Path, Path | None] = {}
        self.opened: dict[Path, Source] = {}

    def source(self, path: Path) -> Source:
        text = self._texts[path] if path in self._texts else SourceFile.read(path).text
        source = self._parsed.get(path)
        if source is None or source.text != text:
            source = self._parsed[path] = parse(path, text, source)
        self.opened[path] = source
        return source

    def find_node(self, module: Path, name: str) -> Path | None:
        """The `node.yaml` that a module means by a name. An unsaved empty text removes one."""
        for folder in self._node_folders(module) if is_node_name(name) else ():
            path = folder / name / NODE_FILE
            if self._texts.get(self._real(path), os.path.isfile(path)):
                return path
        return None

    def node_text(self, path: Path) -> str:
        """Raises `NodeFileError`."""
        return self._texts.get(self._real(path)) or read_node_text(path)

    def locate(self, importer: Path, name: str, level: int) -> Path | None:
        """The project's file or folder that an import names; None for anything else."""
        parts = name.split(".") if name else []
        if level:
            roots = list(importer.parents)[level - 1 : level]
        elif is_library(name):
            return None
        else:
            roots = self._search_path(importer.parent)
            if parts[0] in importer.parts:
                roots = roots + [up.parent for up in importer.parents if up.name == parts[0]]
        found = [path for root in roots if (path := self.module_at(root.joinpath(*parts)))]
        found = [path for path in found if level or path != importer]
        return min(found, key=lambda path: path.suffix != ".py", default=None)

    def module_at(self, stem: Path) -> Path | None:
        if stem not in self._modules:
            self._modules[stem] = self._look_for(stem)
        return self._modules[stem]

    def _look_for(self, stem: Path) -> Path | None:
        try:
            for path in (stem / "__init__.py", stem.parent / f"{stem.name}.py"):
                if path in self._texts or path.is_file():
                    return path.resolve()
            return stem if stem.is_dir() else None
        except OSError:
            return None

    def _search_path(self, folder: Path) -> list[Path]:
        """Where a script or an installed project would look, folders outside packages first."""
        if folder not in self._roots:
            top = project_root(folder)
            folders = [up for up in (folder, *folder.parents) if up.is_relative_to(top)]
            folders.sort(key=lambda up: (up / "__init__.py").exists())
            self._roots[folder] = folders + [up / "src" for up in folders if (up / "src").is_dir()]
        return self._roots[folder]
