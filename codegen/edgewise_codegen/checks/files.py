"""Checks files and whole folders."""

import os
from collections.abc import Iterable, Iterator
from concurrent import futures
from functools import partial
from pathlib import Path

from edgewise.collector import collector_paused
from edgewise.nodes.location import NODE_FILE
from edgewise_codegen.checks.graphs import check_module, in_order
from edgewise_codegen.checks.problem import Problem
from edgewise_codegen.checks.prompts import check_node_file
from edgewise_codegen.model import ReadError
from edgewise_codegen.read import Reader
from edgewise_codegen.read.sources import may_hold_graph

BATCH = 25
"""Files that share one reader, and so the parsing of what they import."""

_NOT_THE_PROJECT = ("__pycache__", "node_modules", "site-packages")


def files_to_check(paths: Iterable[Path]) -> list[Path]:
    """The files named, and from the folders named, node files and modules that may hold a graph."""
    files: list[Path] = []
    for path in paths:
        if not path.exists():
            raise ReadError(path, "There is no such file or folder.")
        files += _walk(path) if path.is_dir() else [path]
    return list(dict.fromkeys(file.resolve() for file in files))


def _walk(top: Path) -> Iterator[Path]:
    """With each folder that cannot be listed, so that it is reported."""
    unreadable: list[Path] = []
    for parent, folders, names in os.walk(
        top, onerror=lambda error: unreadable.append(Path(error.filename))
    ):
        folders[:] = sorted(name for name in folders if _is_own(Path(parent, name)))
        for name in sorted(names):
            if name == NODE_FILE or (name.endswith(".py") and may_hold_graph(Path(parent, name))):
                yield Path(parent, name)
    yield from unreadable


def _is_own(folder: Path) -> bool:
    foreign = folder.name.startswith(".") or folder.name in _NOT_THE_PROJECT
    return not (foreign or os.path.exists(folder / "pyvenv.cfg"))


def check_paths(paths: Iterable[Path]) -> list[Problem]:
    return check_files(files_to_check(paths))[0]


def check_files(files: list[Path], processes: int = 1) -> tuple[list[Problem], int]:
    """The problems in these files, and how many graphs and node files they hold."""
    batches = [files[start : start + BATCH] for start in range(0, len(files), BATCH)]
    if processes > 1 and len(batches) > 2:
        with futures.ProcessPoolExecutor(min(processes, len(batches))) as pool:
            return _totals(pool.map(_check_batch, batches))
    return _totals(map(_check_batch, batches))


def _check_batch(files: list[Path]) -> tuple[list[Problem], int]:
    with collector_paused():
        return _totals(map(partial(_check_file, Reader()), files))


def _check_file(reader: Reader, file: Path) -> tuple[list[Problem], int]:
    if os.path.isdir(file):
        return [Problem("unreadable", "error", file, 1, "This folder cannot be listed.")], 0
    if file.suffix in (".yaml", ".yml"):
        return check_node_file(file), 1
    try:
        module = reader.read(file)
    except ReadError as error:
        return [Problem("unreadable", "error", file, error.line or 1, error.reason)], 0
    reader.forget(file)
    return check_module(module), len(module.graphs)


def _totals(results: Iterable[tuple[list[Problem], int]]) -> tuple[list[Problem], int]:
    problems: list[Problem] = []
    total = 0
    for found, count in results:
        problems += found
        total += count
    return in_order(problems), total
