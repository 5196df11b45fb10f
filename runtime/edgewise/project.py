"""Where a project is and what its `edgewise.toml` says. Nothing here starts what it names."""

import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from edgewise.errors import GraphError

SETTINGS_FILE = "edgewise.toml"
MANIFEST = "langgraph.json"
# Lists, in a run's environment, the variables that the project's files set and the user did not.
PROJECT_VARIABLES = "EDGEWISE_PROJECT_VARIABLES"
ROOT_MARKS = (SETTINGS_FILE, "pyproject.toml", ".git")


class ProjectError(GraphError):
    """A project's file is missing or cannot be understood."""


@dataclass(frozen=True, slots=True)
class Target:
    """`FILE[:NAME]`: a module and, where it has several, a graph or a factory function."""

    path: Path
    name: str | None = None

    @classmethod
    def parse(cls, text: str) -> "Target":
        file, _, name = text.rpartition(":")
        named = file and not Path(text).exists() and not {"/", "\\"} & set(name)
        target = cls(Path(file), name or None) if named else cls(Path(text))
        if target.path.is_dir():
            raise ProjectError(f"{target.path} is a folder. Name a Python module in it.")
        if not target.path.exists():
            raise ProjectError(f"{target.path} does not exist.")
        return target


def project_root(start: Path) -> Path:
    """The nearest folder with a root mark, else with a `langgraph.json`, else `start`'s own."""
    start = start.absolute()
    folder = (start if start.is_dir() else start.parent).resolve()
    for marks in (ROOT_MARKS, (MANIFEST,)):
        for candidate in (folder, *folder.parents):
            if any((candidate / mark).exists() for mark in marks):
                return candidate
    return folder


def read_settings(root: Path) -> dict[str, Any]:
    """The contents of the project's settings file; empty if it has none."""
    path = root / SETTINGS_FILE
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except FileNotFoundError:
        return {}
    except UnicodeDecodeError as error:
        raise ProjectError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error
    except tomllib.TOMLDecodeError as error:
        raise ProjectError(f"{path}: {error}") from error
