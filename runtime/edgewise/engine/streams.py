"""Hands a run's events to whoever iterates over it. The run goes on only as they read."""

from __future__ import annotations

from collections.abc import AsyncGenerator, Callable, Generator, Sequence
from contextvars import copy_context
from functools import partial
from itertools import chain
from queue import SimpleQueue
from typing import TYPE_CHECKING, Any, Literal, get_args

from edgewise.engine.drivers import FLUSH, WIDE, Effect, LoopDriver, Wait, Work
from edgewise.engine.pool import submit
from edgewise.errors import InvalidGraphError

if TYPE_CHECKING:
    from asyncio import AbstractEventLoop

StreamMode = Literal["values", "updates", "custom", "edges"]
_HANDED_BACK = object()


class Stream:
    """The events that one reader wants, from the graph at `path` and perhaps from those in it."""

    def __init__(self, mode: str | Sequence[str] | None, subgraphs: bool) -> None:
        mode = "updates" if mode is None else mode
        self.modes = frozenset([mode] if isinstance(mode, str) else mode)
        if unknown := self.modes - set(get_args(StreamMode)):
            known = ", ".join(get_args(StreamMode))
            raise InvalidGraphError(
                f'Edgewise has no stream mode "{min(map(str, unknown))}". Use one of {known}.'
            )
        self.subgraphs = subgraphs
        self.path = ""
        self._named = not isinstance(mode, str)
        # Whether events come while a node runs, so that the reader's thread cannot run it.
        self._live = subgraphs or "custom" in self.modes
        self._early = self._live or self.modes != {"values"}
        self._events: SimpleQueue[Any] = SimpleQueue()
        self._wake: Callable[[], Any] | None = None
        self._closed = False

    def put(self, path: str, mode: str, data: Any) -> None:
        if self.subgraphs:
            inner = path[len(self.path) :].lstrip("|")
            namespace = tuple(inner.split("|")) if inner else ()
            data = (namespace, mode, data) if self._named else (namespace, data)
        elif self._named:
            data = (mode, data)
        self._events.put(data)
        if wake := self._wake:
            self._wake = None
            wake()

    def _drain(self) -> list[Any]:
        return [self._events.get() for _ in range(self._events.qsize())]

    def read(self, work: Work[None], loop: AbstractEventLoop | None) -> Generator[Any, None, None]:
        events = self._events
        try:
            for effect in work:
                if effect is FLUSH:
                    while not events.empty():
                        yield events.get()
                elif self._live or (effect is WIDE and self._early):
                    yield from self._read_beside(work, effect, loop)
                elif type(effect) is Wait:
                    effect.block(loop)
        except Exception:
            yield from self._drain()
            raise
        finally:
            if not work.gi_running:  # type: ignore[attr-defined]
                work.close()
        yield from self._drain()

    def _read_beside(
        self, work: Work[None], first: Effect, loop: AbstractEventLoop | None
    ) -> Generator[Any, None, None]:
        """Another thread does the rest of this step, while this one passes on its events."""
        errors: list[BaseException] = []

        def finish_step() -> None:
            try:
                for effect in chain([first], work):
                    if self._closed:
                        work.close()
                    elif effect is FLUSH:
                        break
                    elif type(effect) is Wait:
                        effect.block(loop)
            except BaseException as error:
                errors.append(error)
            self._events.put(_HANDED_BACK)

        submit(partial(copy_context().run, finish_step))
        try:
            while (event := self._events.get()) is not _HANDED_BACK:
                yield event
        except BaseException as reason:
            self._closed = True
            while isinstance(reason, GeneratorExit) and self._events.get() is not _HANDED_BACK:
                pass
            raise
        if errors:
            raise errors[0]

    async def aread(self, work: Work[None]) -> AsyncGenerator[Any, None]:
        import asyncio

        events, loop, driver = self._events, asyncio.get_running_loop(), LoopDriver(work)
        effect: Effect | None = FLUSH
        step: asyncio.Task[Effect | None] | None = None
        try:
            while effect is not None:
                if not self._live:
                    effect = await driver.advance(effect, self._early)
                if self._live or effect is WIDE:
                    step = loop.create_task(driver.advance(effect))
                    news = asyncio.Event()
                    step.add_done_callback(lambda _, news=news: news.set())  # type: ignore[misc]
                    while not step.done():
                        news.clear()
                        self._wake = partial(loop.call_soon_threadsafe, news.set)
                        if events.empty():
                            await news.wait()
                        for event in self._drain():
                            yield event
                    self._wake = None
                    effect = step.result()
                while not events.empty():
                    yield events.get()
        except Exception:
            for event in self._drain():
                yield event
            raise
        finally:
            self._wake = None
            if step and not step.done():
                step.cancel()
                await asyncio.wait([step])
            if not work.gi_running:  # type: ignore[attr-defined]
                work.close()
