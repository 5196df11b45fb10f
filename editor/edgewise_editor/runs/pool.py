"""Child processes that take a server's requests, each one at a time."""

import asyncio
import sys
from collections.abc import AsyncIterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from queue import Empty, LifoQueue
from typing import Self

from edgewise.errors import GraphError
from edgewise.host.protocol import Event, Failure, Finished, Loaded, Printed, Request
from edgewise.project import Target
from edgewise_editor.runs.session import BlockingSession


class SessionPool:
    """Starts one child at once, and up to `size` as requests overlap. Further requests wait."""

    def __init__(self, target: Target, python: str | None, size: int) -> None:
        self._target, self._python = target, python
        self._threads = ThreadPoolExecutor(size, "edgewise-pool")
        self._idle: LifoQueue[BlockingSession] = LifoQueue()
        self._sessions: set[BlockingSession] = set()
        self.first = first = self._new_session()
        news = next(e for e in first.events() if isinstance(e, Loaded | Finished))
        if isinstance(news, Finished):
            first.close()
            raise GraphError(news.failure.message if news.failure else "The module did not load.")
        self.loaded = news
        self._idle.put(first)

    async def perform(self, request: Request) -> AsyncIterator[Event]:
        """A caller that goes away does not stop the run: it is stored like any other."""
        loop, events = asyncio.get_running_loop(), asyncio.Queue[Event]()

        def tell(event: Event) -> None:
            if isinstance(event, Printed):
                sys.stderr.write(event.text)
            else:
                with suppress(RuntimeError):
                    loop.call_soon_threadsafe(events.put_nowait, event)

        def work() -> None:
            try:
                session = self._take()
            except (GraphError, OSError) as error:
                tell(Finished("failed", failure=Failure(str(error))))
                return
            for event in session.perform(request):
                if isinstance(event, Finished):
                    self._idle.put(session)
                tell(event)

        self._threads.submit(work)
        while not isinstance(event := await events.get(), Finished):
            yield event
        yield event

    def _take(self) -> BlockingSession:
        with suppress(Empty):
            while not (session := self._idle.get_nowait()).alive:
                self._sessions.discard(session)
                session.close()
            return session
        return self._new_session()

    def _new_session(self) -> BlockingSession:
        session = BlockingSession(self._target, self._python)
        self._sessions.add(session)
        return session

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        for session in list(self._sessions):
            session.close()
