"""The example projects that the start page and `edgewise new` copy."""

import shutil
import tomllib
from dataclasses import dataclass
from pathlib import Path

import edgewise_assets
from edgewise.errors import GraphError

FOLDER = Path(edgewise_assets.__file__).parent / "examples"


class ExampleError(GraphError):
    """An example cannot be copied to the folder given."""


@dataclass(frozen=True, slots=True)
class Example:
    """`module` is the graph to open, within the project; `needs` says what to configure first."""

    name: str
    title: str
    summary: str
    module: str
    needs: str = ""


def examples() -> list[Example]:
    """All examples, in the order in which they are shown."""
    index = tomllib.loads((FOLDER / "index.toml").read_text(encoding="utf-8"))
    return [Example(name, **fields) for name, fields in index.items()]


def find_example(name: str) -> Example:
    return {example.name: example for example in examples()}[name]


def copy_example(example: Example, folder: Path) -> Path:
    """Copy the project into a new or empty folder, and return the module to open."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise ExampleError(f"{folder} already holds something. Name a new or empty folder.")
    shutil.copytree(
        FOLDER / example.name,
        folder,
        ignore=shutil.ignore_patterns("__pycache__", ".edgewise"),
        copy_function=shutil.copyfile,
        dirs_exist_ok=True,
    )
    return folder / example.module
