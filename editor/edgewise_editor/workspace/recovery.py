"""Copies of unsaved edits, kept outside the project so that they outlive a crash."""

import json
from dataclasses import asdict, dataclass
from hashlib import sha256
from pathlib import Path

from platformdirs import user_state_path

from edgewise.errors import GraphError
from edgewise_codegen.files import read_bytes, write_atomically

VERSION = 1


class RecoveryError(GraphError):
    """A copy of unsaved edits cannot be read."""


@dataclass(frozen=True, slots=True)
class Draft:
    """All that is unsaved in one tab. `bases` are the texts on disk when the edits were made."""

    path: str
    untitled: bool
    texts: dict[str, str]
    bases: dict[str, str]
    layouts: str
    base_layouts: str


def keep(draft: Draft) -> None:
    _folder().mkdir(mode=0o700, parents=True, exist_ok=True)
    data = json.dumps({"version": VERSION, **asdict(draft)})
    write_atomically(_file(Path(draft.path)), data.encode())


def forget(path: Path) -> None:
    _file(path).unlink(missing_ok=True)


def find(path: Path) -> Draft | None:
    """The draft of the tab for `path`. One that cannot be read is kept aside and reported."""
    return _read(_file(path))


def paths_with_drafts() -> list[Path]:
    drafts = map(_read, sorted(_folder().glob("*.json")))
    return [Path(draft.path) for draft in drafts if draft]


def _read(file: Path) -> Draft | None:
    data = read_bytes(file)
    if data is None:
        return None
    try:
        fields = dict(json.loads(data))
        if fields.pop("version") > VERSION:
            raise ValueError("a newer Edgewise wrote it")
        return Draft(**fields)
    except (ValueError, TypeError, KeyError) as error:
        aside = file.replace(file.with_suffix(".unread"))
        raise RecoveryError(
            f"Some unsaved edits cannot be brought back ({error}). They are kept in {aside}."
        ) from error


def _folder() -> Path:
    return user_state_path("edgewise", appauthor=False) / "unsaved"


def _file(path: Path) -> Path:
    return _folder() / f"{sha256(bytes(path)).hexdigest()[:32]}.json"
