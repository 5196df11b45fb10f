"""Runs the tasks of one step at the same time."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from edgewise.engine.drivers import THREAD, WIDE, Work, awaited, drive, gather
from edgewise.engine.pool import MOST_THREADS, FanOut
from edgewise.engine.signals import Paused, ToParent

if TYPE_CHECKING:
    from edgewise.engine.scope import Scope
    from edgewise.engine.task import Task


def run_together(scope: Scope, tasks: Sequence[Task]) -> Work[None]:
    """Each result is stored as it comes. Raises what stopped the others, if anything did."""
    run, limit, recorder = scope.run, scope.settings.concurrency, scope.recorder
    unfinished = [task for task in tasks if not task.finished]
    failures: list[BaseException] = []

    def attempt(task: Task, queued: bool) -> Work[None]:
        if run.stopping or (queued and failures):
            return
        try:
            if recorder:
                recorder.starts(task)
            try:
                yield from task.run(alone=False)
            finally:
                if recorder:
                    recorder.ended(task)
            scope.announce_update(task)
        except (Paused, ToParent) as signal:
            task.error = signal
        except GeneratorExit:
            raise
        except BaseException as error:
            failures.append(error)
            run.stopping |= isinstance(error, KeyboardInterrupt)

    width = limit or MOST_THREADS
    works = [attempt(task, place >= width) for place, task in enumerate(unfinished)]
    yield WIDE
    if recorder:
        recorder.together()
    if any(task.plan.awaits for task in unfinished):
        yield from awaited(partial(gather, works, limit, partial(bool, failures)))
    elif works:
        yield THREAD
        FanOut([partial(drive, work, run.loop) for work in works], limit).run()
    if failures:
        raise failures[0]
    if not all(task.finished for task in unfinished):
        raise _signal([task.error for task in unfinished])


def _signal(signals: Sequence[BaseException | None]) -> BaseException:
    pauses = [signal for signal in signals if isinstance(signal, Paused)]
    for signal in signals:
        if isinstance(signal, ToParent):
            return signal
    stopped = not pauses or any(pause.status == "stopped" for pause in pauses)
    interrupts = [interrupt for pause in pauses for interrupt in pause.interrupts]
    return Paused(interrupts, "stopped" if stopped else "paused")
