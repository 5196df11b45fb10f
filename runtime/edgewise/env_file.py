"""Reads a `.env` file. It is apart from `project`, which needs only the standard library."""

import io
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path

from edgewise.project import ProjectError, read_text


def read_variables(path: Path) -> Mapping[str, str]:
    """What a file such as `.env` sets; nothing if there is none."""
    return _variables(path, read_text(path)) if path.is_file() else {}


@lru_cache(maxsize=16)
def _variables(path: Path, text: str) -> Mapping[str, str]:
    from dotenv import dotenv_values

    values = dotenv_values(stream=io.StringIO(text))
    if "\0" in text or any("=" in name for name in values):
        raise ProjectError(f"{path} is not of the form NAME=value. Save it as UTF-8 text.")
    return {name: value for name, value in values.items() if value is not None}
