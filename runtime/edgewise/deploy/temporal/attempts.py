"""The engine's task and scope, changed only in where they wait: that is left to Temporal."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NoReturn

from edgewise.engine.drivers import Work
from edgewise.engine.scheduler import Due
from edgewise.engine.scope import Scope
from edgewise.engine.task import Task
from edgewise.errors import GraphError
from edgewise.graph.routes import NodePlan
from edgewise.telemetry.task import TracedTask
from edgewise.trace.records import WORKER_NOTE

# A task that takes its worker down with it must not do so to every worker there is.
MOST_LOST_ATTEMPTS = 5


class Retry(BaseException):
    """The node's `RetryPolicy` wants another attempt in `seconds`."""

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds


class HandBack(BaseException):
    """The workflow has the next word. If `wide`, it has several tasks to hand out."""

    def __init__(self, wide: bool) -> None:
        self.wide = wide


class RootScope(Scope):
    """Closes a parallel step once its results are stored, and never runs its tasks."""

    def next_tasks(self, due: Sequence[Due]) -> list[Task]:
        if any((name, index) not in self.finished for name, index, _ in due):
            raise HandBack(wide=True)
        return super().next_tasks(due)


class Attempt(TracedTask):
    """One attempt of a task. `earlier` tells how many it has had, by its id."""

    def __init__(
        self,
        worker: str,
        earlier: Callable[[str], int],
        scope: Scope,
        plan: NodePlan,
        step: int,
        index: int | str | None,
        payload: object,
    ) -> None:
        super().__init__(scope, plan, step, index, payload)
        self.worker = worker
        self._earlier = earlier

    def run(self, alone: bool) -> Work[None]:
        scope, log = self.scope, self.scope.run.log
        assert log
        self.attempts = 0 if scope.caller else self._earlier(self.id)
        self.note(WORKER_NOTE, self.worker)
        if not scope.caller:
            allowed = max((policy.max_attempts for policy in self.plan.retries), default=0)
            if self.attempts >= allowed + MOST_LOST_ATTEMPTS:
                error = GraphError(f"{self.node} was cut off on its worker {self.attempts} times.")
                self.fail(error)
                raise error
            # The attempt must count even if it kills this process.
            log.started(self.id)
            log.flush()
        yield from super().run(alone)

    def wait(self, seconds: float) -> Work[None]:
        return super().wait(seconds) if self.scope.caller else _retry(seconds)


def _retry(seconds: float) -> NoReturn:
    raise Retry(seconds)
