"""Open a file at a line in the user's own editor."""

import os
import shlex
import shutil
from pathlib import Path

from edgewise.errors import GraphError

_AT_LINE = {
    "code": "--goto {file}:{line}",
    "cursor": "--goto {file}:{line}",
    "codium": "--goto {file}:{line}",
    "pycharm": "--line {line} {file}",
    "zed": "{file}:{line}",
    "subl": "{file}:{line}",
    "kate": "--line {line} {file}",
    "gedit": "+{line} {file}",
    "gvim": "+{line} {file}",
    "emacs": "+{line} {file}",
}


class NoEditor(GraphError):
    """No editor is set or known."""


def editor_command(setting: str, path: Path, line: int) -> list[str]:
    """The words of the command, which no shell reads.

    Without a `setting`, that is the first known editor in VISUAL, EDITOR or on the path. The
    system's own choice for `.py` files is never used, as on Windows that runs them.
    """
    named = (os.environ.get(name, "").partition(" ")[0] for name in ("VISUAL", "EDITOR"))
    known = (name for name in (*named, *_AT_LINE) if Path(name).stem in _AT_LINE)
    words = _split(setting) or [next(filter(shutil.which, known), "")]
    program = shutil.which(words[0])
    if program is None:
        fault = f"{words[0]} was not found" if setting else "No editor was found"
        raise NoEditor(f"{fault}. Name your editor's command under Settings.")
    arguments = words[1:]
    if not any("{file}" in word for word in arguments):
        arguments += _AT_LINE.get(Path(words[0]).stem, "{file}").split()
    filled = (word.replace("{line}", str(line)).replace("{file}", str(path)) for word in arguments)
    return [program, *filled]


def _split(setting: str) -> list[str]:
    try:
        return shlex.split(setting.replace("\\", "\\\\") if os.name == "nt" else setting)
    except ValueError as error:
        raise NoEditor(f"The editor's command under Settings is not valid: {error}.") from error
