"""Packages that only some features need."""

import sys
from collections.abc import Mapping
from importlib.util import find_spec

from edgewise.errors import GraphError


def require_packages(feature: str, packages: Mapping[str, str]) -> None:
    """Name, in one install command, those of `packages`, by module, that are missing."""
    missing = [package for module, package in packages.items() if not _is_installed(module)]
    if missing:
        raise GraphError(
            f"{feature} needs packages that {sys.executable} does not have. Install them: "
            f'"{sys.executable}" -m pip install {" ".join(missing)}'
        )


def _is_installed(module: str) -> bool:
    try:
        return find_spec(module) is not None
    except ModuleNotFoundError:
        return False
