"""A traceback as it concerns the user's own code."""

import os
import re
from pathlib import Path

import edgewise

_FRAME = re.compile(r'^  File "(.+)", line (\d+)', re.MULTILINE)
_CARETS = re.compile(r"^ +[~^]+\n", re.MULTILINE)


def last_place(traceback: str, root: Path, module: Path) -> tuple[Path, int] | None:
    """The innermost frame that is in the project, or else the line that the message names."""
    for name, line in reversed(_FRAME.findall(traceback)):
        if _is_own(root / name, root):
            return root / name, int(line)
    named = re.search(rf"\({re.escape(module.name)}:(\d+)\)", traceback)
    return (module, int(named[1])) if named else None


def shortened(traceback: str, root: Path) -> str:
    """From the project's first frame on, with paths from its root. Empty for our own errors."""
    frames = [frame for frame in _FRAME.finditer(traceback) if not _is_runtime(Path(frame[1]))]
    if not frames:
        return ""
    first = next((frame for frame in frames if _is_own(root / frame[1], root)), frames[0])
    traceback = traceback[first.start() :]
    return _CARETS.sub("", traceback).replace(f'File "{root}{os.sep}', 'File "')


def _is_runtime(path: Path) -> bool:
    return path.is_relative_to(Path(edgewise.__file__).parent)


def _is_own(path: Path, root: Path) -> bool:
    return path.is_relative_to(root) and "site-packages" not in path.parts and path.is_file()
