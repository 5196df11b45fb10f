"""Call the user's functions, sync or async, from inside a node."""

import asyncio
import inspect
from collections.abc import Awaitable
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from typing import Any


def finished(result: Any) -> Any:
    """What a call gave, after waiting for it if the function was async."""
    if not inspect.isawaitable(result):
        return result
    # On a thread of its own, since this one may be running an event loop.
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(copy_context().run, asyncio.run, _awaited(result)).result()


async def _awaited(result: Awaitable[Any]) -> Any:
    return await result


def is_failure(error: BaseException) -> bool:
    """False for a pause or a stop, which must reach the engine. LangGraph's are Exceptions."""
    is_signal = any(kind.__name__ == "GraphBubbleUp" for kind in type(error).__mro__)
    return isinstance(error, Exception) and not is_signal


def describe(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}"
