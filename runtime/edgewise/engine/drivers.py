"""A run is a generator that says where it needs to be; drivers move it between threads and a loop.

That is how sync and async callers share one engine, and why a row of sync nodes under `ainvoke`
costs one change of thread rather than one for each node.
"""

from __future__ import annotations

import os
import time
from collections.abc import Awaitable, Callable, Generator, Sequence
from contextlib import suppress
from contextvars import Context, copy_context
from enum import Enum
from functools import cache, partial
from threading import Lock
from types import coroutine
from typing import TYPE_CHECKING, Any, TypeVar

from edgewise.engine.pool import submit

if TYPE_CHECKING:
    from asyncio import AbstractEventLoop, Future

T = TypeVar("T")
LONGEST_TURN = 0.005
QUICK_LEG = 0.001


class Need(Enum):
    THREAD = "what follows may block"
    WIDE = "what follows may send events long before it ends"
    FLUSH = "a step has ended, and a stream's reader may catch up"


THREAD, WIDE, FLUSH = Need.THREAD, Need.WIDE, Need.FLUSH


class Wait:
    """Asks the driver to await something. The outcome is kept here for the generator."""

    __slots__ = ("_error", "_start", "_value")

    def __init__(self, start: Callable[[], Awaitable[Any]]) -> None:
        self._start = start
        self._value: Any = None
        self._error: BaseException | None = None

    def result(self) -> Any:
        if self._error is not None:
            raise self._error
        return self._value

    async def settle(self) -> None:
        try:
            self._value = await self._start()
        except GeneratorExit:
            raise
        except BaseException as error:
            self._error = error

    def block(self, loop: AbstractEventLoop | None) -> None:
        """Settles it from a thread: on the caller's loop if there is one, else on our own."""
        import asyncio

        here = asyncio._get_running_loop()
        loop = loop if loop and loop is not here else _background_loop(os.getpid(), here)
        future = asyncio.run_coroutine_threadsafe(self.settle(), loop)
        try:
            future.result()
        except BaseException as error:
            future.cancel()
            self._error = error


Effect = Need | Wait
Work = Generator[Effect, None, T]


@cache
def _own_loop(process: int, depth: int) -> AbstractEventLoop:
    import asyncio

    loop = asyncio.new_event_loop()
    _depths[loop] = depth
    submit(loop.run_forever)
    return loop


_depths: dict[AbstractEventLoop | None, int] = {}


def _background_loop(process: int, busy: AbstractEventLoop | None) -> AbstractEventLoop:
    """A loop that lasts, since async clients bind to one; the next in line if `busy` is ours."""
    return _own_loop(process, _depths.get(busy, -1) + 1)


def awaited(start: Callable[[], Awaitable[T]]) -> Work[T]:
    wait = Wait(start)
    yield wait
    value: T = wait.result()
    return value


@coroutine
def awaited_in(context: Context, awaitable: Awaitable[T]) -> Generator[Any, Any, T]:
    """Awaits it in a context of its own, as a new task would, but without a turn of the loop."""

    async def own() -> T:
        return await awaitable

    steps = own()
    step: Callable[[Any], Any] = steps.send
    given: Any = None
    while True:
        try:
            wanted = context.run(step, given)
        except StopIteration as end:
            result: T = end.value
            return result
        try:
            step, given = steps.send, (yield wanted)
        except BaseException as error:
            step, given = steps.throw, error


def drive(work: Work[Any], loop: AbstractEventLoop | None) -> None:
    """Runs to the end on this thread."""
    try:
        for effect in work:
            if type(effect) is Wait:
                effect.block(loop)
    except RuntimeError as error:
        # Python wraps a node's `StopIteration` as it leaves a generator.
        if isinstance(error.__cause__, StopIteration) and hasattr(error.__cause__, "__notes__"):
            raise error.__cause__ from None
        raise
    finally:
        work.close()


def finish(work: Work[T], loop: AbstractEventLoop | None) -> T:
    """Runs to the end on this thread, and gives the result."""
    results: list[T] = []
    drive(kept(work, results), loop)
    return results[0]


def kept(work: Work[T], results: list[T]) -> Work[None]:
    results.append((yield from work))


class Leg:
    """The stretch of a run that a thread does for a loop, until something must be awaited."""

    def __init__(self, work: Work[Any], loop: AbstractEventLoop) -> None:
        self.cancelled = False
        self.effect: Effect | None = None
        self.error: BaseException | None = None
        self._work = work
        self._loop = loop
        self._ended: Future[None] | None = None
        self._running = Lock()
        self._running.acquire()
        submit(partial(copy_context().run, self._run))

    def _run(self) -> None:
        try:
            for effect in self._work:
                if self.cancelled or (effect is not THREAD and effect is not WIDE):
                    self.effect = effect
                    break
            if self.cancelled:
                self._work.close()
        except BaseException as error:
            self.error = error
        self._running.release()
        if self._ended:
            # The loop may have closed after a cancellation.
            with suppress(RuntimeError):
                self._loop.call_soon_threadsafe(self._end)

    def _end(self) -> None:
        if self.cancelled:
            self._work.close()
        if self._ended and not self._ended.done():
            self._ended.set_result(None)

    def ends_within(self, seconds: float) -> bool:
        """Blocks the loop for that long at most."""
        return self._running.acquire(timeout=seconds)

    async def end(self, patient: bool) -> None:
        import asyncio

        ended = self._ended = self._loop.create_future()
        if not self._running.locked():
            return
        try:
            await (asyncio.shield(ended) if patient else ended)
        except asyncio.CancelledError:
            self.cancelled = True
            if patient:
                await ended
            if self.effect is not None:
                with suppress(ValueError):
                    self._work.close()
            raise


class LoopDriver:
    """Runs work on the running loop, and on threads where it may block.

    If it is cancelled while a thread has the work, a `patient` driver waits for that thread.
    """

    def __init__(self, work: Work[Any], patient: bool = False) -> None:
        self._work = work
        self._patient = patient
        self._turn = time.monotonic()
        self._quick = False

    async def advance(
        self, effect: Effect | None = WIDE, stop_if_wide: bool = False
    ) -> Effect | None:
        """Goes on from `effect` until a step is flushed or the work ends, and says which it was."""
        work = self._work
        while True:
            calls = effect is THREAD or type(effect) is Wait
            if calls and time.monotonic() - self._turn > LONGEST_TURN:
                await self._give_way()
            if effect is THREAD:
                effect = await self._on_thread()
            else:
                if type(effect) is Wait:
                    await effect.settle()
                effect = next(work, None)
            if effect is None or effect is FLUSH or (stop_if_wide and effect is WIDE):
                return effect

    async def _on_thread(self) -> Effect | None:
        import asyncio

        began = time.monotonic()
        leg = Leg(self._work, asyncio.get_running_loop())
        # Waking the loop costs more than a quick node does, so after one it waits a moment instead.
        if not (self._quick and leg.ends_within(QUICK_LEG)):
            await leg.end(self._patient)
            self._quick = time.monotonic() - began < QUICK_LEG
        if leg.error is not None:
            raise leg.error
        return leg.effect

    async def _give_way(self) -> None:
        """Nodes that never suspend must not keep the loop from its other work."""
        import asyncio

        try:
            await asyncio.sleep(0)
        except asyncio.CancelledError:
            self._work.close()
            raise
        self._turn = time.monotonic()


async def gather(
    works: Sequence[Work[None]], limit: int | None, failed: Callable[[], bool]
) -> None:
    """Runs works at the same time. Once `failed` holds, those that are awaiting are cancelled."""
    import asyncio

    loop = asyncio.get_running_loop()
    pending = iter(works)
    left = min(limit or len(works), len(works))
    settled: Future[None] = loop.create_future()

    async def worker() -> None:
        nonlocal left
        try:
            for work in pending:
                await LoopDriver(work, patient=True).advance()
                if limit is None or failed():
                    break
        finally:
            left -= 1
            if (not left or failed()) and not settled.done():
                settled.set_result(None)

    workers = [loop.create_task(worker()) for _ in range(left)]
    try:
        await settled
    finally:
        if left:
            for task in workers:
                task.cancel()
            await asyncio.wait(workers)
