"""Which Python runs a project. Interpreters are found by looking at files; none is started."""

import os
import re
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

from edgewise.project import SETTINGS_FILE, ProjectError, read_settings

ENVIRONMENT_FOLDERS = (".venv", "venv", "env")


@dataclass(frozen=True, slots=True)
class Interpreter:
    """`origin` says where it was named or found."""

    path: Path
    origin: str

    @property
    def version(self) -> str | None:
        if self.path == Path(sys.executable):
            return sys.version.split()[0]
        try:
            text = (self.path.parent.parent / "pyvenv.cfg").read_text("utf-8", "replace")
        except OSError:
            return None
        found = re.search(r"^version(?:_info)?\s*=\s*(\d+(?:\.\d+){1,2})", text, re.MULTILINE)
        return found[1] if found else None


OUR_OWN = Interpreter(Path(sys.executable), "Edgewise")


def choose_interpreter(root: Path, python: str | Path | None = None) -> Interpreter:
    """`python`, else the one in the settings file, else the project's `.venv`, else our own."""
    if python is not None:
        return _named(str(python), Path.cwd(), "--python")
    if (setting := read_settings(root).get("python")) is not None:
        if not isinstance(setting, str):
            raise ProjectError(
                f'{root / SETTINGS_FILE}: python must be a path, as in python = "…".'
            )
        return _named(setting, root, SETTINGS_FILE)
    found = _inside(root / ".venv")
    return Interpreter(found, ".venv") if found else OUR_OWN


def find_interpreters(root: Path) -> list[Interpreter]:
    """Interpreters to offer for a project, the one in use first."""
    try:
        found = [choose_interpreter(root)]
    except ProjectError:
        found = []
    folders = {name: root / name for name in ENVIRONMENT_FOLDERS}
    folders |= {
        name: Path(os.environ[name]) for name in ("VIRTUAL_ENV", "CONDA_PREFIX") if os.getenv(name)
    }
    found += [Interpreter(path, name) for name, at in folders.items() if (path := _inside(at))]
    unique: dict[Path, Interpreter] = {}
    for interpreter in (*found, OUR_OWN):
        unique.setdefault(interpreter.path, interpreter)
    return list(unique.values())


def remember_interpreter(root: Path, path: Path) -> None:
    """Name `path` in the project's settings file, and leave the file's other lines alone."""
    from edgewise_editor.settings_file import editing_settings

    with editing_settings(root) as settings:
        settings["python"] = (
            path.relative_to(root) if path.is_relative_to(root) else path
        ).as_posix()


def _named(name: str, base: Path, origin: str) -> Interpreter:
    # Not resolved: an environment's interpreter is a link, and its target is outside it.
    path = Path(os.path.abspath(base / os.path.expanduser(name)))
    found = _inside(path) if path.is_dir() else path if path.is_file() else shutil.which(name)
    if not found:
        raise ProjectError(f"{origin} names the interpreter {name}, which does not exist.")
    return Interpreter(Path(found).absolute(), origin)


def _inside(environment: Path) -> Path | None:
    places = ("bin/python", "Scripts/python.exe", "python.exe")
    return next((path for place in places if (path := environment / place).is_file()), None)
