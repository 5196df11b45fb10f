"""Where a compiled graph stores its runs."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Self
from weakref import WeakValueDictionary

from edgewise.errors import StoreError

if TYPE_CHECKING:
    from edgewise.engine.run import Run
    from edgewise.trace.store import RunStore


class Saver:
    """Opens its store on first use, so that importing a module creates no file."""

    def __init__(self, store: RunStore | Callable[[], RunStore]) -> None:
        self._open = store if callable(store) else lambda: store
        self._store: RunStore | None = None
        self._lock = threading.Lock()
        # The run of each thread's latest async call.
        self.awaited: WeakValueDictionary[str, Run] = WeakValueDictionary()

    @property
    def store(self) -> RunStore:
        with self._lock:
            if self._store is None:
                self._store = self._open()
            return self._store

    def delete_thread(self, thread_id: object) -> None:
        for run in self.store.runs(thread=str(thread_id)):
            self.store.delete(run.number)

    async def adelete_thread(self, thread_id: object) -> None:
        import asyncio

        await asyncio.to_thread(self.delete_thread, thread_id)

    def close(self) -> None:
        with self._lock:
            if self._store is not None:
                self._store.close()
                self._store = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def _opened(path: Path | None) -> RunStore:
    from edgewise.trace.store import RunStore

    return RunStore.open(path) if path else RunStore.in_memory()


class InMemorySaver(Saver):
    """Keeps runs for as long as this object lives."""

    def __init__(self) -> None:
        super().__init__(lambda: _opened(None))


class SqliteSaver(Saver):
    """Keeps runs in a file, which several processes may share."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        if not isinstance(path, str | os.PathLike):
            raise StoreError('SqliteSaver takes the path of a file, as in SqliteSaver("runs.db").')
        file = None if path == ":memory:" else Path(path).absolute()
        super().__init__(lambda: _opened(file))
        self._inherited: list[RunStore] = []
        self._process = os.getpid() if file else None

    @property
    def store(self) -> RunStore:
        if self._process not in (None, os.getpid()):
            # A connection that came through a fork may be neither used nor closed.
            self._inherited += [self._store] if self._store else []
            self._store, self._process, self._lock = None, os.getpid(), threading.Lock()
        return super().store

    @classmethod
    def from_conn_string(cls, path: str | os.PathLike[str]) -> Self:
        return cls(path)
