"""Threads for blocking nodes. One is added whenever those at work all block."""

import os
from _thread import start_new_thread
from collections import deque
from collections.abc import Callable, Sequence
from contextvars import copy_context
from itertools import count
from queue import Empty, SimpleQueue
from threading import Lock
from typing import Any

MOST_THREADS = 512
IDLE_SECONDS = 10

Job = Callable[[], Any]

_idle: dict[SimpleQueue[Job], None] = {}
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_idle.clear)


def submit(job: Job) -> None:
    """Runs a job that raises nothing on another thread, at once."""
    try:
        inbox, _ = _idle.popitem()
    except KeyError:
        # `Thread.start` would wait for the thread, and so look like a blocking node.
        start_new_thread(_serve, ([job],))
    else:
        inbox.put(job)


def _serve(jobs: list[Job]) -> None:
    inbox: SimpleQueue[Job] = SimpleQueue()
    while True:
        jobs.pop()()
        _idle[inbox] = None
        try:
            jobs.append(inbox.get(timeout=IDLE_SECONDS))
        except Empty:
            if _idle.pop(inbox, inbox) is None:
                return
            jobs.append(inbox.get())


class FanOut:
    """Runs jobs at the same time, on this thread and on as few others as they need.

    Before each job, one spare thread is woken. It gets the interpreter only if the job blocks or
    takes long, and then wakes the next. So quick jobs cost no switch, and slow ones all overlap.
    """

    def __init__(self, jobs: Sequence[Job], limit: int | None) -> None:
        self._pending = deque(jobs)
        self._total = len(jobs)
        self._room = min(limit or MOST_THREADS, MOST_THREADS) - 1
        self._context = copy_context()
        self._spare = False
        self._summoning = Lock()
        self._finished = count(1)
        self._all_done = Lock()

    def run(self) -> None:
        self._all_done.acquire()
        try:
            self._work()
            self._all_done.acquire()
        finally:
            self._pending.clear()

    def _help(self) -> None:
        self._spare = False
        self._work()

    def _work(self) -> None:
        pending = self._pending
        while True:
            try:
                job = pending.popleft()
            except IndexError:
                return
            if pending and not self._spare:
                self._summon()
            try:
                self._context.copy().run(job)
            finally:
                if next(self._finished) == self._total:
                    self._all_done.release()

    def _summon(self) -> None:
        with self._summoning:
            if self._room and not self._spare:
                self._spare = True
                self._room -= 1
                try:
                    submit(self._help)
                except RuntimeError:
                    # The system allows no more threads; those at work go on.
                    self._room = 0
