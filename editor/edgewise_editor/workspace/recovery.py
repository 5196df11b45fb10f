"""Copies of unsaved edits, kept outside the project so that they outlive a crash."""

import atexit
import json
import os
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import asdict, dataclass
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import TYPE_CHECKING

from platformdirs import user_state_path

from edgewise.errors import GraphError
from edgewise_codegen.files import FileError, read_bytes, write_atomically

if TYPE_CHECKING:
    from filelock import BaseFileLock

VERSION = 2
SAVING_SECONDS = 10
_OWNER = os.urandom(8).hex()
# Drafts are written and removed in the order asked, and no keystroke waits for the disk.
_disk = ThreadPoolExecutor(1, "drafts")


class RecoveryError(GraphError):
    """A copy of unsaved edits cannot be read."""


@dataclass(frozen=True, slots=True)
class Typed:
    """Texts by the titles of their fields, and the `identity` of the part that they are for."""

    part: tuple[str | None, ...]
    texts: dict[str, str]


@dataclass(frozen=True, slots=True)
class Unfinished:
    """Text that is not an edit yet: the `fields` that hold it, and the graph that was shown."""

    fields: str
    graph: str | None
    trail: tuple[str, ...]
    typed: Typed


@dataclass(frozen=True, slots=True)
class Draft:
    """All that is unsaved in one tab. `bases` are the texts on disk when the edits were made."""

    path: str
    untitled: bool
    texts: dict[str, str]
    bases: dict[str, str]
    layouts: str
    base_layouts: str
    unfinished: tuple[Unfinished, ...] = ()


def keep(path: Path, make: Callable[[], Draft | None]) -> Future[None]:
    """Store what `make` gives, on another thread, as the draft for `path`. None removes it."""
    file = _file(path)

    def write() -> None:
        if draft := make():
            _hold_lock(file.parent)
            write_atomically(file, json.dumps({"version": VERSION, **asdict(draft)}).encode())
        else:
            file.unlink(missing_ok=True)

    return _disk.submit(write)


def forget(path: Path) -> None:
    keep(path, lambda: None).result()


def find(path: Path) -> Draft | None:
    """Take over the draft for `path`. One that cannot be read is kept aside and reported."""
    ours = _file(path)
    if not ours.exists() and (left := _abandoned(_digest(path))):
        _disk.submit(_hold_lock, _folder()).result()
        left[-1].replace(ours)
    return _read(ours)


def has_another(path: Path) -> bool:
    """Whether a second window has left a draft for `path`, which `find` gives in its turn."""
    return bool(_abandoned(_digest(path)))


def paths_with_drafts() -> list[Path]:
    """The files with unsaved edits, except those that another running window has."""
    drafts = map(_read, [*_abandoned("*"), *_folder().glob(f"*.{_OWNER}.json")])
    return list(dict.fromkeys(Path(draft.path) for draft in drafts if draft))


@contextmanager
def turn_to_save() -> Iterator[None]:
    """Keep other windows from writing between this one's look at a file and its own writing."""
    from filelock import FileLock, Timeout

    with ExitStack() as stack:
        try:
            _folder().mkdir(mode=0o700, parents=True, exist_ok=True)
            stack.enter_context(FileLock(_folder() / "saving.lock").acquire(SAVING_SECONDS, 0.005))
        except Timeout:
            raise FileError("Another window is still saving, so nothing was saved.") from None
        except OSError:
            pass  # A state folder that cannot be written is no reason to refuse a save.
        yield


def _abandoned(digest: str) -> list[Path]:
    """Drafts whose process has ended, the latest last."""
    found = []
    for file in _folder().glob(f"{digest}.*.json"):
        owner = file.suffixes[0][1:]
        with suppress(TimeoutError, FileNotFoundError):
            if owner != _OWNER:
                with _lock(file.parent, owner):
                    found.append((file.stat().st_mtime_ns, file))
                (file.parent / f"{owner}.lock").unlink()
    return [file for _, file in sorted(found)]


@cache
def _hold_lock(folder: Path) -> "BaseFileLock":
    """Show that our drafts are in use, for as long as this process lives."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    lock = _lock(folder, _OWNER)
    lock.acquire()
    atexit.register(Path(lock.lock_file).unlink, missing_ok=True)
    atexit.register(lock.release)
    return lock


def _lock(folder: Path, owner: str) -> "BaseFileLock":
    from filelock import FileLock

    return FileLock(folder / f"{owner}.lock", timeout=0, thread_local=False)


def _read(file: Path) -> Draft | None:
    data = read_bytes(file)
    if data is None:
        return None
    from pydantic import TypeAdapter

    try:
        fields = json.loads(data)
        if fields["version"] > VERSION:
            raise ValueError("a newer Edgewise wrote it")
        return TypeAdapter(Draft).validate_python(fields)
    except (ValueError, TypeError, KeyError) as error:
        aside = file.replace(file.with_suffix(".unread"))
        reason = str(error).partition("\n")[0]
        raise RecoveryError(
            f"Some unsaved edits cannot be brought back ({reason}). They are kept in {aside}."
        ) from error


def _folder() -> Path:
    return user_state_path("edgewise", appauthor=False) / "unsaved"


def _digest(path: Path) -> str:
    return sha256(bytes(path)).hexdigest()[:32]


def _file(path: Path) -> Path:
    return _folder() / f"{_digest(path)}.{_OWNER}.json"
