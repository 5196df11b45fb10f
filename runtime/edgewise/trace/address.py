"""Where a store is: a `postgresql://` URL, the path of a SQLite file, or within a project."""

import os
import re
from pathlib import Path, PureWindowsPath

from edgewise.errors import StoreError

_URL = re.compile(r"(postgres(?:ql)?://)(?:([^:@/]*)(?::[^@/]*)?@)?([^@?]*)(?:\?([^@]*))?")
_SECRET_PARAMETER = re.compile(r"\w*(password|secret|_key)=")


def is_url(address: str) -> bool:
    """Raises for what is neither form. It may hold a password, so the message leaves it out."""
    if _URL.fullmatch(address):
        return True
    if "://" in address or "password=" in address:
        raise StoreError(
            "A store is the path of a SQLite file, or postgresql://USER:PASSWORD@HOST:PORT/DATABASE."
            " In a password, write @ as %40 and / as %2F."
        )
    return False


def absolute(address: str, folder: Path | None = None) -> str:
    """The same store, from whatever folder it is opened."""
    if is_url(address):
        return address
    return str(((folder or Path()) / Path(address).expanduser()).resolve())


def without_password(address: str) -> str:
    url = _URL.fullmatch(address)
    if url is None:
        return address
    scheme, user, place, query = url.groups("")
    kept = "&".join(part for part in query.split("&") if not _SECRET_PARAMETER.match(part))
    return f"{scheme}{user and user + '@'}{place}{kept and '?' + kept}"


def moved_along(root: Path, module: str) -> str:
    """Where a stored run's module is, now that the project with the store is at `root`."""
    if Path(module).is_relative_to(root):
        return module
    # This takes either kind of slash.
    parts = PureWindowsPath(module).parts
    places = (root.joinpath(*parts[start:]) for start in range(1, len(parts)))
    return str(next(filter(os.path.isfile, places), module))
