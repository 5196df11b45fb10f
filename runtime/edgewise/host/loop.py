"""The one event loop of a child: what an async factory opened on it must work in later runs."""

import asyncio
from collections.abc import Awaitable
from typing import TypeVar

T = TypeVar("T")

_runner = asyncio.Runner()


def wait_for(work: Awaitable[T]) -> T:
    async def awaited() -> T:
        return await work

    return _runner.run(awaited())
