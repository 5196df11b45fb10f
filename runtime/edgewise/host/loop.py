"""The one event loop of a child: what an async factory opened on it must work in later runs."""

import asyncio
from collections.abc import Awaitable, Iterator
from contextlib import AbstractAsyncContextManager, contextmanager
from contextvars import copy_context
from typing import Any, TypeVar

T = TypeVar("T")

_runner = asyncio.Runner()
_context = copy_context()


def wait_for(work: Awaitable[T]) -> T:
    async def awaited() -> T:
        return await work

    return _runner.run(awaited(), context=_context)


@contextmanager
def entered(manager: AbstractAsyncContextManager[T]) -> Iterator[T]:
    """One task enters and leaves it, as a task group in it demands."""
    loop = _runner.get_loop()
    given: asyncio.Future[T] = loop.create_future()
    over = asyncio.Event()

    async def hold() -> None:
        async with manager as value:
            given.set_result(value)
            await over.wait()

    holder = loop.create_task(hold(), context=_context)
    either: list[asyncio.Future[Any]] = [given, holder]
    wait_for(asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED))
    if holder.done():
        holder.result()
    try:
        yield given.result()
    finally:
        over.set()
        wait_for(holder)
