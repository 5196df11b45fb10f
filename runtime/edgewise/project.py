"""Where a project is and what its `edgewise.toml` says. Nothing here starts what it names."""

import json
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from edgewise.errors import GraphError, did_you_mean

SETTINGS_FILE = "edgewise.toml"
ENV_FILE = ".env"
MANIFEST = "langgraph.json"
# Lists, in a run's environment, the variables that the project's files set and the user did not.
PROJECT_VARIABLES = "EDGEWISE_PROJECT_VARIABLES"
ROOT_MARKS = (SETTINGS_FILE, "pyproject.toml", ".git")
_SETTINGS = ("find", "model", "python", "registry", "tools")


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


def read_text(path: Path) -> str:
    """The text of a file that a user wrote, without a BOM, its lines ending in a line feed."""
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise ProjectError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error
    except OSError as error:
        raise ProjectError(f"Cannot read {path}: {error.strerror}.") from error


def parse_json(text: str | bytes, place: str, line: int = 1) -> Any:
    """`text`, which starts at `line` of `place`, as a value."""
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        at = f"line {line + error.lineno - 1}, column {error.colno}"
        raise ProjectError(f"{place} is not JSON: {error.msg} at {at}.") from error
    except UnicodeDecodeError as error:
        raise ProjectError(f"{place} is not UTF-8 text.") from error
    except (RecursionError, ValueError) as error:
        raise ProjectError(f"{place} is nested too deeply or holds too long a number.") from error


def read_settings(root: Path) -> dict[str, Any]:
    """The contents of the project's settings file; empty if it has none."""
    path = root / SETTINGS_FILE
    try:
        settings = tomllib.loads(read_text(path)) if path.exists() else {}
    except ValueError as error:
        raise ProjectError(f"{path}: {error}") from error
    except RecursionError as error:
        raise ProjectError(f"{path} is nested too deeply.") from error
    for name in settings.keys() - _SETTINGS:
        hint = did_you_mean(name, _SETTINGS) or f" There are: {', '.join(_SETTINGS)}."
        raise ProjectError(f'{path}: there is no setting "{name}".{hint}')
    return settings
