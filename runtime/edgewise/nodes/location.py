"""Where a project keeps its `nodes/<name>/node.yaml` files."""

import re
import sys
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path

from edgewise.errors import did_you_mean
from edgewise.nodes.faults import Fault, NodeFileError, PromptError
from edgewise.project import project_root

NODE_FILE = "node.yaml"
MAX_BYTES = 200_000
_OWN = re.compile(r"edgewise\.(nodes|tools)\b")
_NAME = re.compile(r"\w[\w .-]*")


def node_folders(start: Path) -> list[Path]:
    """The `nodes` folders that a module or folder can draw on, the project's own last."""
    folder = (start if start.is_dir() else start.parent).resolve()
    root = project_root(folder)
    if root == folder and folder.name == "graphs":
        root = folder.parent
    return [place / "nodes" for place in (folder, *folder.parents) if place.is_relative_to(root)]


def node_files(start: Path) -> dict[str, Path]:
    """Every node that `start` can name, in order of name."""
    found = {
        path.parent.name: path
        for folder in reversed(node_folders(start))
        for path in folder.glob(f"*/{NODE_FILE}")
    }
    return dict(sorted(found.items()))


def is_node_name(name: str) -> bool:
    return _NAME.fullmatch(name) is not None


def find_node(start: Path, name: str) -> Path | None:
    paths = (folder / name / NODE_FILE for folder in node_folders(start))
    return next((path for path in paths if is_node_name(name) and path.is_file()), None)


def require_node(start: Path, name: str) -> Path:
    path = find_node(start, name)
    if path is None:
        raise PromptError(no_such_node(start, name))
    return path


def no_such_node(start: Path, name: str) -> str:
    return (
        f'There is no prompt node "{name}": {node_folders(start)[-1]} holds no '
        f"{name}/{NODE_FILE}.{did_you_mean(name, node_files(start))}"
    )


@lru_cache(maxsize=4096)
def written_fields(path: Path, text: str) -> Mapping[str, object]:
    """A file's fields as they are written. This is far quicker to load than validation is."""
    from edgewise.nodes.fields import read_fields

    return read_fields(path, text).values


def read_node_text(path: Path) -> str:
    """The file's text without a BOM, its lines ending in a line feed."""
    try:
        if path.stat().st_size > MAX_BYTES:
            reason = f"The file is larger than the limit of {MAX_BYTES // 1000} kB."
        else:
            return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        reason = "The file is not UTF-8 text. Save it as UTF-8."
    except OSError as error:
        reason = f"The file cannot be read: {error.strerror}."
    raise NodeFileError(path, [Fault(1, reason)])


def calling_module() -> Path:
    """The file whose code called into our nodes or tools; the current folder if it has none."""
    frame = sys._getframe()
    while frame.f_back and _OWN.match(frame.f_globals.get("__package__") or ""):
        frame = frame.f_back
    return Path(frame.f_globals.get("__file__") or Path.cwd())
