"""Where a traceback points in the user's own code."""

import re
from pathlib import Path

_FRAME = re.compile(r'^\s*File "(.+)", line (\d+)', re.MULTILINE)


def last_place(traceback: str, root: Path) -> tuple[Path, int] | None:
    """The innermost frame that is in the project and not in one of its installed packages."""
    for name, line in reversed(_FRAME.findall(traceback)):
        path = root / name
        if path.is_relative_to(root) and "site-packages" not in path.parts and path.is_file():
            return path, int(line)
    return None


def shortened(traceback: str, root: Path) -> str:
    """With paths from the project's root, so that a line fits on a card."""
    return traceback.replace(f'File "{root / "_"}'[:-1], 'File "')
