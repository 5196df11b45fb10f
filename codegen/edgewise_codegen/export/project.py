"""Exports a module, and the project's files that it imports, to the other dialect."""

import os
from collections.abc import Iterator
from pathlib import Path

from edgewise.collector import collector_paused
from edgewise.errors import GraphError
from edgewise.nodes.location import node_files
from edgewise.project import SETTINGS_FILE, project_root
from edgewise_codegen.export import to_edgewise, to_langgraph
from edgewise_codegen.export.imports import TITLES
from edgewise_codegen.export.names import works_on_both
from edgewise_codegen.export.refusals import (
    refuse_aliases,
    refuse_hidden_faults,
    refuse_overridden,
    refuse_stored_tuples,
    refuse_stray_input,
)
from edgewise_codegen.export.rewrite import Rewrite
from edgewise_codegen.export.uses import find_uses
from edgewise_codegen.files import SourceFile, read_bytes, write_together
from edgewise_codegen.model import Dialect, Graph, Source
from edgewise_codegen.read import Reader, find_graph
from edgewise_codegen.read.sources import Files, may_hold_graph


class ExportRefused(GraphError):
    """The export would give another result, or would replace something. Nothing was written."""


def export_module(path: Path, to: Dialect, out: Path, *, replace: bool = False) -> list[str]:
    """Writes the module to the file `out`, or with its imports into that folder. Gives notices."""
    path = path.resolve()
    with collector_paused():
        rewrites, graphs = _read(path, to)
        texts, notices = _converted(path, rewrites, graphs, to)
    sources = {p: file.source for p, file in rewrites.items()}
    files = {p: SourceFile.read(p).encode(text) for p, text in texts.items()}
    shared = any(works_on_both(i.dotted) for file in rewrites.values() for i in file.imports)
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
            data = [*root.glob(SETTINGS_FILE), *node_files(path).values()]
            files |= {each: each.read_bytes() for each in data}
        files = _through_links(files, root)
        while not all(each.is_relative_to(root) for each in files):
            root = root.parent
        written = {out / each.relative_to(root): content for each, content in files.items()}
    _write(written, sources, replace)
    return list(dict.fromkeys(notices))


def _read(path: Path, to: Dialect) -> tuple[dict[Path, Rewrite], list[Graph]]:
    """Every file that importing the module may load, and their graphs in the other dialect."""
    reader = Reader()
    main = reader.read(path)
    if find_graph(main).dialect == to:
        raise ExportRefused(f"{path} already imports from {to}.")
    origin: Dialect = "edgewise" if to == "langgraph" else "langgraph"
    # Sites point into the reader's own trees.
    disk = reader.files()
    files: dict[Path, Rewrite] = {}
    graphs: list[Graph] = []
    waiting = [path]
    while waiting:
        if (each := waiting.pop()) not in files:
            file = files[each] = Rewrite(disk.source(each), origin)
            waiting += (p for p in _imports(disk, file) if p and p.suffix == ".py")
            if each == path or may_hold_graph(each):
                module = main if each == path else reader.read(each)
                graphs += (graph for graph in module.graphs if graph.dialect == origin)
                waiting += module.sources
    return files, graphs


def _converted(
    path: Path, files: dict[Path, Rewrite], graphs: list[Graph], to: Dialect
) -> tuple[dict[Path, str], list[str]]:
    uses = find_uses(graphs, files)
    for graph in graphs:
        refuse_hidden_faults(graph, files)
        refuse_stored_tuples(graph, files)
        refuse_aliases(graph, files)
        refuse_overridden(graph, files)
    refuse_stray_input(uses)
    convert = (to_langgraph if to == "langgraph" else to_edgewise).convert
    notices = list(convert(files, graphs, uses))
    texts = {p: file.render() for p, file in files.items()}
    found = [f"{p}:{n}: {why}" for p, file in files.items() for n, why in sorted(file.refusals)]
    if found:
        raise ExportRefused("\n".join([f"{path.name} cannot be exported to {TITLES[to]}:", *found]))
    for place in (part.place for graph in graphs for part in graph.unresolved):
        notices.append(f"{place.path}:{place.line}: Only a run shows this wiring, so compare one.")
    return texts, notices


def _imports(disk: Files, file: Rewrite) -> Iterator[Path | None]:
    for node in file.import_statements:
        level, module = getattr(node, "level", 0), getattr(node, "module", None)
        for alias in node.names:
            parts = [*(module.split(".") if module else ()), *alias.name.split(".")]
            for length in range(not level, len(parts) + 1):
                yield disk.locate(file.source.path, ".".join(parts[:length]), level)


def _through_links(files: dict[Path, bytes], root: Path) -> dict[Path, bytes]:
    """A file that is imported through a symbolic link must be where the link is."""
    folders = {folder for path in files for folder in path.parents if folder.is_relative_to(root)}
    links = [entry for folder in folders for entry in folder.iterdir() if entry.is_symlink()]
    targets = {link: Path(os.path.realpath(link)) for link in links}
    placed: dict[Path, bytes] = {}
    for path, content in files.items():
        places = [
            link / path.relative_to(target)
            for link, target in targets.items()
            if path.is_relative_to(target) and not link.is_relative_to(target)
        ]
        if path.is_relative_to(root) or not places:
            places.append(path)
        placed |= dict.fromkeys(places, content)
    return placed


def _write(files: dict[Path, bytes], sources: dict[Path, Source], replace: bool) -> None:
    for path, content in files.items():
        if not replace and read_bytes(path) not in (None, b"", content):
            what = "is part of what is exported" if path.resolve() in sources else "already exists"
            raise ExportRefused(f"{path} {what}. Name another output, or replace it with --force.")
    write_together(files)
