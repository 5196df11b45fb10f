"""The thread that holds all connections, so that they outlive any caller's thread or event loop."""

import asyncio
import atexit
import os
import threading
from collections.abc import Coroutine
from concurrent.futures import Future
from contextvars import Context
from typing import Any, TypeVar

from edgewise.tools.servers import close_all

T = TypeVar("T")

# One for each process. A forked one has its parent's too, without the thread.
_loops: dict[int, asyncio.AbstractEventLoop] = {}


def submit(work: Coroutine[Any, Any, T]) -> Future[T]:
    if (loop := _loops.get(os.getpid())) is None:
        new = asyncio.new_event_loop()
        if (loop := _loops.setdefault(os.getpid(), new)) is new:
            threading.Thread(target=new.run_forever, name="edgewise-tools", daemon=True).start()
        else:
            new.close()
    # A connection lives on, and must not keep the context of the task that happened to open it.
    return Context().run(asyncio.run_coroutine_threadsafe, work, loop)


@atexit.register
def disconnect() -> None:
    """Closes all connections. A later call opens its own again."""
    if os.getpid() in _loops:
        submit(close_all()).result()
