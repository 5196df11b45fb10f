"""Exports a module, and the project's files that it imports, to the other dialect."""

import ast
from collections.abc import Iterator
from pathlib import Path

from edgewise.errors import GraphError
from edgewise.project import SETTINGS_FILE, project_root
from edgewise_codegen.export import to_edgewise, to_langgraph
from edgewise_codegen.export.imports import TITLES
from edgewise_codegen.export.names import imports_in, works_on_both
from edgewise_codegen.export.refusals import refuse_hidden_faults, refuse_stored_tuples
from edgewise_codegen.export.rewrite import Rewrite
from edgewise_codegen.files import SourceFile, read_bytes, write_atomically
from edgewise_codegen.model import Dialect, Source
from edgewise_codegen.read import Reader, find_graph
from edgewise_codegen.read.sources import Files


class ExportRefused(GraphError):
    """The export would give another result, or would replace something. Nothing was written."""


def export_module(path: Path, to: Dialect, out: Path, *, replace: bool = False) -> list[str]:
    """Writes the module to the file `out`, or with its imports into that folder. Gives notices."""
    path = path.resolve()
    sources = _imported_from(path)
    texts, notices = _converted(path, sources, to)
    files = {p: SourceFile.read(p).encode(text) for p, text in texts.items()}
    shared = any(works_on_both(i.dotted) for s in sources.values() for i in imports_in(s.tree))
    if shared:
        notices.append("The export uses edgewise.nodes or edgewise.tools, so it needs Edgewise.")
    if out.suffix == ".py":
        others = [p for p in sources if p != path]
        if changed := [p for p in others if texts[p] != sources[p].text]:
            raise ExportRefused(
                f"{path.name} imports {changed[0]}, which must be exported too."
                " Give a folder as the output."
            )
        if others or shared:
            notices.append("The export needs other files of the project. A folder gets them all.")
        written = {out: files[path]}
    else:
        root = project_root(path)
        if shared:
            data = [*root.glob(SETTINGS_FILE), *root.glob("nodes/*/node.yaml")]
            files |= {each: each.read_bytes() for each in data}
        while not all(each.is_relative_to(root) for each in files):
            root = root.parent
        written = {out / each.relative_to(root): content for each, content in files.items()}
    _write(written, sources, replace)
    return list(dict.fromkeys(notices))


def _converted(
    path: Path, sources: dict[Path, Source], to: Dialect
) -> tuple[dict[Path, str], list[str]]:
    reader = Reader()
    main = reader.read(path)
    if find_graph(main).dialect == to:
        raise ExportRefused(f"{path} already imports from {to}.")
    modules = [main, *(reader.read(p) for p in sources if p != path)]
    # Sites point into the reader's own trees.
    for module in modules:
        sources.update(module.sources)
    origin: Dialect = "edgewise" if to == "langgraph" else "langgraph"
    files = {p: Rewrite(source, origin) for p, source in sources.items()}
    graphs = [graph for module in modules for graph in module.graphs if graph.dialect == origin]
    for graph in graphs:
        refuse_hidden_faults(graph, files)
        refuse_stored_tuples(graph, files)
    notices = list((to_langgraph if to == "langgraph" else to_edgewise).convert(files, graphs))
    texts = {p: file.render() for p, file in files.items()}
    found = [f"{p}:{n}: {why}" for p, file in files.items() for n, why in sorted(file.refusals)]
    if found:
        raise ExportRefused("\n".join([f"{path.name} cannot be exported to {TITLES[to]}:", *found]))
    return texts, notices


def _imported_from(path: Path) -> dict[Path, Source]:
    """The module and every file of the project that importing it may load."""
    files, waiting = Files({}, {}), [path]
    while waiting:
        if (each := waiting.pop()) not in files.opened:
            waiting += (p for p in _imports(files, files.source(each)) if p and p.suffix == ".py")
    return files.opened


def _imports(files: Files, source: Source) -> Iterator[Path | None]:
    for node in ast.walk(source.tree):
        if isinstance(node, ast.Import | ast.ImportFrom):
            level, module = getattr(node, "level", 0), getattr(node, "module", None)
            for alias in node.names:
                parts = [*(module.split(".") if module else ()), *alias.name.split(".")]
                for length in range(not level, len(parts) + 1):
                    yield files.locate(source.path, ".".join(parts[:length]), level)


def _write(files: dict[Path, bytes], sources: dict[Path, Source], replace: bool) -> None:
    for path, content in files.items():
        if not replace and read_bytes(path) not in (None, b"", content):
            what = "is part of what is exported" if path.resolve() in sources else "already exists"
            raise ExportRefused(f"{path} {what}. Name another output, or replace it with --force.")
    for path, content in files.items():
        write_atomically(path, content)
