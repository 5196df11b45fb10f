"""A task within a span. It is a plain task in a run that has no spans."""

from __future__ import annotations

from collections.abc import Awaitable
from typing import TYPE_CHECKING, Any

from edgewise.engine.drivers import Work
from edgewise.engine.task import Task
from edgewise.graph.functions import Function

if TYPE_CHECKING:
    from edgewise.telemetry.spans import TaskSpan


class TracedTask(Task):
    span: TaskSpan | None = None
    worker: str | None = None

    def run(self, alone: bool) -> Work[None]:
        if self.scope.run.spans is None:
            return (yield from super().run(alone))
        self.span = self.scope.run.spans.start_task(self, self.worker)
        with self.span.ending():
            yield from super().run(alone)

    def fail(self, error: Exception, final: bool = True) -> None:
        if self.span and not final:
            self.span.retried(error)
        super().fail(error, final)

    def _call(self, function: Function, input: Any) -> Any:
        if self.span is None:
            return super()._call(function, input)
        with self.span.current():
            return super()._call(function, input)

    async def _within(self, awaitable: Awaitable[Any]) -> Any:
        if self.span is None:
            return await super()._within(awaitable)
        with self.span.current():
            return await super()._within(awaitable)
