"""The thread that holds all connections, so that they outlive any caller's thread or event loop."""

import asyncio
import atexit
import threading
from collections.abc import Coroutine
from concurrent.futures import Future
from contextvars import Context
from typing import Any, TypeVar

from edgewise.tools.servers import close_all

T = TypeVar("T")

_loop = asyncio.new_event_loop()
threading.Thread(target=_loop.run_forever, name="edgewise-tools", daemon=True).start()


def submit(work: Coroutine[Any, Any, T]) -> Future[T]:
    # A connection lives on, and must not keep the context of the task that happened to open it.
    return Context().run(asyncio.run_coroutine_threadsafe, work, _loop)


@atexit.register
def disconnect() -> None:
    """Closes all connections. A later call opens its own again."""
    submit(close_all()).result()
