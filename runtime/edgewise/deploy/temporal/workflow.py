"""The workflow. It starts the tasks that the engine's scheduler found due, and sees no value."""

import asyncio
from dataclasses import dataclass, field, replace
from datetime import timedelta

from temporalio import workflow
from temporalio.common import RetryPolicy

ADVANCE, RUN_TASK = "advance", "run_task"
# Temporal allows 2,000 pending activities and 51,200 events in one history.
MOST_ACTIVITIES = 1000
LONGEST_TASK = timedelta(hours=24)
# A worker that is silent for this long has lost its tasks.
SILENCE = timedelta(seconds=15)
UNTIL_IT_WORKS = RetryPolicy(timedelta(seconds=0.2), maximum_interval=timedelta(seconds=10))


@dataclass(frozen=True)
class Position:
    """A leased run after `step`. The first `started` tasks of the next step have had their turn."""

    run: str
    lease: str
    step: int = -1
    started: int = 0
    failed: bool = False


@dataclass(frozen=True)
class Due:
    """Tasks to run side by side, at most `width` at a time. `then` is the position after them."""

    then: Position
    tasks: list[str] = field(default_factory=list)
    width: int = MOST_ACTIVITIES


@dataclass(frozen=True)
class Assignment:
    run: str
    lease: str
    task: str


@workflow.defn(name="edgewise", sandboxed=False)
class RunWorkflow:
    """A task alone in its step runs within `advance`, on the worker that has the state at hand."""

    @workflow.run
    async def run(self, position: Position) -> None:
        activities = 0
        while activities < MOST_ACTIVITIES and not workflow.info().is_continue_as_new_suggested():
            due: Due | None = await workflow.execute_local_activity(
                ADVANCE,
                position,
                result_type=Due | None,  # type: ignore[arg-type]
                start_to_close_timeout=LONGEST_TASK,
                retry_policy=UNTIL_IT_WORKS,
            )
            if due is None:
                return
            position = await _side_by_side(due)
            activities += 1 + len(due.tasks)
        workflow.continue_as_new(position)


async def _side_by_side(due: Due) -> Position:
    """After a failure, the tasks under way finish and no other starts."""
    position, waiting = due.then, iter(due.tasks)

    async def lane() -> None:
        nonlocal position
        while not position.failed and (task := next(waiting, None)):
            goes_on = await workflow.execute_activity(
                RUN_TASK,
                Assignment(position.run, position.lease, task),
                result_type=bool,
                start_to_close_timeout=LONGEST_TASK,
                heartbeat_timeout=SILENCE,
                retry_policy=UNTIL_IT_WORKS,
                summary=task,
            )
            if not goes_on:
                position = replace(position, failed=True)

    await asyncio.gather(*(lane() for _ in range(min(due.width, len(due.tasks)))))
    return position
