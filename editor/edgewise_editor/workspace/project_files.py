"""The files of a project that the window lists and watches."""

import os
import re
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from edgewise.nodes.location import NODE_FILE
from edgewise.project import SETTINGS_FILE

MAIN_FOLDERS = ("graphs", "nodes")
MOST_WATCHED = 500
MOST_SEARCHED = 2000
_LANGUAGES = {".yaml": "yaml", ".yml": "yaml", ".toml": "toml", ".json": "json"}
_SKIPPED = {"__pycache__", "node_modules", "venv", "site-packages"}
_ASIDE = {"test", "tests", "examples", "docs"}
_BUILDER = re.compile(rb"StateGraph(?:\s*[(\[]|\)| as )")

Stamps = dict[Path, tuple[int, int, int] | None]


def language_of(path: Path) -> str:
    return _LANGUAGES.get(path.suffix, "python")


def listing(folder: Path) -> list[Path]:
    """What the project tree shows in a folder: `graphs` and `nodes`, other folders, then files."""
    found: list[tuple[bool, bool, str, Path]] = []
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            name = entry.name
            wanted = entry.is_dir() or name.endswith(".py") or name in (NODE_FILE, SETTINGS_FILE)
            if wanted and not name.startswith(".") and name not in _SKIPPED:
                order = name not in MAIN_FOLDERS, not entry.is_dir(), name.casefold()
                found.append((*order, Path(entry)))
    return [path for *_, path in sorted(found)]


def first_module(root: Path) -> Path | None:
    """The module to show when a folder is opened: the first in `graphs`, else the nearest."""
    for path in islice(_nearest_first(root), MOST_SEARCHED):
        with suppress(OSError):
            if path.suffix == ".py" and path.is_file() and _BUILDER.search(path.read_bytes()):
                return path
    return None


def _nearest_first(root: Path) -> Iterator[Path]:
    """The project's files and folders, level by level, with its tests and examples last."""
    main, aside = deque([root / "graphs", root]), deque[Path]()
    while queue := main or aside:
        for path in listing(queue.popleft()):
            yield path
            if os.path.isdir(path) and not os.path.exists(path / "pyvenv.cfg"):
                (aside if path.name in _ASIDE else queue).append(path)


def stamps(paths: Iterable[Path]) -> Stamps:
    """A value for each path that changes when the file does."""
    found: Stamps = {}
    for path in paths:
        try:
            status = path.stat()
            found[path] = status.st_mtime_ns, status.st_size, status.st_ino
        except OSError:
            found[path] = None
    return found


def project_stamps(root: Path) -> Stamps:
    nodes = (folder / NODE_FILE for folder in listing(root / "nodes"))
    folders = (root / name for name in MAIN_FOLDERS)
    return stamps([root, root / SETTINGS_FILE, *folders, *islice(nodes, MOST_WATCHED)])
