"""Which runs a live process has. The system drops a lock when its process dies."""

import sqlite3
from contextlib import closing, suppress
from pathlib import Path

# A reader that asks about a run holds its lock for a moment.
PATIENCE = 0.5


def _inode(file: Path) -> int | None:
    try:
        return file.stat().st_ino
    except FileNotFoundError:
        return None


class Claims:
    """One empty file for each claimed run, locked through SQLite so that it works everywhere."""

    def __init__(self, store: Path | None) -> None:
        self._folder = store.with_name(store.name + "-locks") if store else None
        self._held: dict[int, sqlite3.Connection | None] = {}

    def claim(self, number: int) -> bool:
        if number in self._held:
            return False
        if self._folder is None:
            self._held[number] = None
            return True
        self._folder.mkdir(mode=0o700, exist_ok=True)
        file = self._folder / str(number)
        file.touch(mode=0o600)
        inode = _inode(file)
        lock = sqlite3.connect(
            file, timeout=PATIENCE, isolation_level=None, check_same_thread=False
        )
        try:
            lock.execute("PRAGMA journal_mode=OFF")
            lock.execute("BEGIN EXCLUSIVE")
        except sqlite3.OperationalError as error:
            lock.close()
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
                raise
            return False
        if inode is not None and inode == _inode(file):
            self._held[number] = lock
            return True
        # Its last owner removed the file while we waited, so this lock binds nobody.
        lock.close()
        return self.claim(number)

    def release(self, number: int) -> None:
        lock = self._held.pop(number, None)
        if lock and self._folder:
            # Windows cannot remove an open file, and a file left behind does no harm.
            with suppress(OSError):
                (self._folder / str(number)).unlink()
            lock.close()

    def is_claimed(self, number: int) -> bool:
        if number in self._held or self._folder is None:
            return number in self._held
        address = (self._folder / str(number)).as_uri() + "?mode=ro"
        try:
            with closing(sqlite3.connect(address, timeout=0, uri=True)) as probe:
                probe.execute("PRAGMA schema_version")
        except sqlite3.OperationalError as error:
            return error.sqlite_errorcode == sqlite3.SQLITE_BUSY
        return False

    def close(self) -> None:
        for number in list(self._held):
            self.release(number)
