"""A worker: takes the workflows and tasks of one version of one graph from Temporal."""

import asyncio
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import timedelta
from functools import lru_cache
from threading import Lock
from typing import TypeVar

from temporalio import activity
from temporalio.exceptions import ApplicationError, ApplicationErrorCategory
from temporalio.worker import PollerBehaviorSimpleMaximum, UnsandboxedWorkflowRunner, Worker

from edgewise.deploy.temporal.attempts import Retry
from edgewise.deploy.temporal.board import post
from edgewise.deploy.temporal.replica import Program, Replica
from edgewise.deploy.temporal.server import TemporalError, connect, differs, queue_of
from edgewise.deploy.temporal.workflow import (
    ADVANCE,
    RUN_TASK,
    SILENCE,
    Assignment,
    Due,
    Position,
    RunWorkflow,
)
from edgewise.errors import StoreError
from edgewise.host.failures import describe
from edgewise.trace.leases import WHOLE_RUN, Superseded

T = TypeVar("T")

HEARTBEAT = SILENCE / 5
LOOK_SECONDS = 1


class Activities:
    def __init__(self, program: Program, tasks: int) -> None:
        self._program = program
        self._threads = ThreadPoolExecutor(2 * tasks, "edgewise-task")
        self._opening = Lock()
        self._replica = lru_cache(4 * tasks)(self._open)

    @activity.defn(name=ADVANCE)
    async def advance(self, position: Position) -> Due | None:
        return await self._on(position, lambda replica: replica.advance(position))

    @activity.defn(name=RUN_TASK)
    async def run_task(self, assignment: Assignment) -> bool:
        work = self._on(assignment, lambda replica: replica.run_task(assignment.task))
        while not (await asyncio.wait([work], timeout=HEARTBEAT.total_seconds()))[0]:
            activity.heartbeat()
        return work.result()

    def _on(self, place: Position | Assignment, work: Callable[[Replica], T]) -> asyncio.Future[T]:
        def perform() -> T:
            try:
                with self._opening:
                    replica = self._replica(place.run, place.lease)
                return work(replica)
            except Retry as retry:
                delay = timedelta(seconds=max(retry.seconds, 0.001))
                raise _again("The node failed and will be retried.", delay) from None
            except Superseded as error:
                raise _again(str(error)) from None
            except StoreError as error:
                print(f"{error} Trying again.", file=sys.stderr)
                raise _again("The run store cannot be used.") from None
            except Exception as error:
                # The node's own errors are in the store by now, so another try would end the same.
                raise ApplicationError(describe(error).message, non_retryable=True) from None

        return asyncio.get_running_loop().run_in_executor(self._threads, perform)

    def _open(self, run: str, lease: str) -> Replica:
        if not self._program.store.has(run):
            raise TemporalError(
                f"Worker {self._program.worker} does not find the run in its store. Give the run"
                " and every worker the same --store."
            )
        return Replica(self._program, run, lease)


def _again(reason: str, delay: timedelta | None = None) -> ApplicationError:
    return ApplicationError(
        reason, next_retry_delay=delay, category=ApplicationErrorCategory.BENIGN
    )


async def work(program: Program, address: str, queue: str, tasks: int) -> None:
    """Serves `queue` for ever, with at most so many parallel `tasks` at a time."""
    activities = Activities(program, tasks)
    worker = Worker(
        await connect(address, program.worker),
        task_queue=queue,
        workflows=[RunWorkflow],
        activities=[activities.advance, activities.run_task],
        workflow_runner=UnsandboxedWorkflowRunner(),
        max_concurrent_activities=tasks,
        max_concurrent_local_activities=tasks,
        max_concurrent_workflow_tasks=tasks + 1,
        max_heartbeat_throttle_interval=HEARTBEAT,
        # With these two, workers take turns; else one would get several of a step's tasks at once.
        activity_task_poller_behavior=PollerBehaviorSimpleMaximum(1),
        disable_eager_activity_execution=True,
        # Nodes that keep the interpreter busy would be taken for a deadlock in the workflow.
        debug_mode=True,
    )
    print(f"Worker {program.worker} is ready for {queue} at {address}.", file=sys.stderr)
    await asyncio.gather(worker.run(), _watch_versions(program, queue))


async def _watch_versions(program: Program, queue: str) -> None:
    told: set[str] = set()
    while True:
        with suppress(StoreError):
            told = await asyncio.to_thread(_tell_other_versions, program, queue, told)
        await asyncio.sleep(LOOK_SECONDS)


def _tell_other_versions(program: Program, queue: str, told: set[str]) -> set[str]:
    """Says once, here and in the run, that this worker has other code than a run under way."""
    leases = program.store.leases.current()
    for number, lease in leases.items():
        if lease not in told and differs(queue, queue_of(lease)):
            run = program.store.run(number)
            writer = program.store.leases.writer(run, WHOLE_RUN, lease)
            post(writer, "stranger", program.worker)
            print(
                f"This worker's module differs from that of run {run.id}, so it takes no part in"
                " it. Restart it with the same files.",
                file=sys.stderr,
            )
            writer.flush()
    return set(leases.values())
