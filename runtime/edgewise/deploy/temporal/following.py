"""Starts the workflow of a leased run, and reports the run from its log until the lease ends."""

import asyncio
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from temporalio.api.enums.v1 import TaskQueueType
from temporalio.api.taskqueue.v1 import TaskQueue
from temporalio.api.workflowservice.v1 import DescribeTaskQueueRequest
from temporalio.client import Client, WorkflowFailureError
from temporalio.common import WorkflowIDConflictPolicy
from temporalio.service import RPCError

from edgewise.deploy.temporal.board import Board, post
from edgewise.deploy.temporal.server import queue_of
from edgewise.deploy.temporal.workflow import Position, RunWorkflow
from edgewise.errors import StoreError
from edgewise.host.gate import Gate
from edgewise.host.outbox import Outbox
from edgewise.host.protocol import Controls, Failure, Finished, Held, Printed
from edgewise.trace.leases import WHOLE_RUN, Superseded
from edgewise.trace.log import RunLog
from edgewise.trace.records import Note
from edgewise.trace.store import RunStore

LOOK_SECONDS = 0.1
# How long a run may wait for its first worker before we ask why.
PATIENCE = 3


class Follower:
    """`log` has been read as far as the user has been told of the run."""

    def __init__(
        self, client: Client, store: RunStore, log: RunLog, lease: str, outbox: Outbox
    ) -> None:
        self._client = client
        self._leases = store.leases
        self._log = log
        self._lease = lease
        self._outbox = outbox
        self._board = Board(log.notes)
        self._strangers = 0

    async def follow(self, gate: Gate) -> Finished | Held:
        """How the run came to rest. Changes to `gate` are passed on to the workers."""
        watches = [asyncio.create_task(watch) for watch in (self._run(), self._await_worker())]
        is_away = False
        try:
            while True:
                faults = [fault for w in watches if w.done() and (fault := w.result())]
                try:
                    if ending := self._look(gate, faults[0] if faults else None):
                        return ending
                    is_away = False
                except StoreError as error:
                    if not is_away:
                        self._say(f"{error} Trying again.")
                    is_away = True
                pending = [watch for watch in watches if not watch.done()]
                pause = asyncio.create_task(asyncio.sleep(LOOK_SECONDS))
                await asyncio.wait([pause, *pending], return_when=asyncio.FIRST_COMPLETED)
        finally:
            for watch in watches:
                watch.cancel()

    def _look(self, gate: Gate, fault: str | None) -> Finished | Held | None:
        number = self._log.info.number
        if fault:
            self._leases.end(number, self._lease, "failed", fault)
        is_over = self._leases.of(number) != self._lease
        self._report()
        if not is_over:
            with suppress(Superseded):
                self._pass_on(gate)
            return None
        if error := self._log.info.error:
            return self._board.ending or Finished("failed", failure=Failure(error))
        return self._board.ending or Finished("stopped")

    async def _run(self) -> str | None:
        """Why the workflow failed, if it did. One that is there already is joined."""
        try:
            workflow = await self._client.start_workflow(
                RunWorkflow.run,
                Position(self._log.info.id, self._lease),
                id=self._lease,
                task_queue=queue_of(self._lease),
                id_conflict_policy=WorkflowIDConflictPolicy.USE_EXISTING,
                static_summary=f"Run {self._log.info.id}",
            )
        except RPCError as error:
            return f"Temporal did not take the run: {error.message}"
        while True:
            try:
                await workflow.result()
                return None
            except WorkflowFailureError as error:
                cause: BaseException = error
                while cause.__cause__:
                    cause = cause.__cause__
                return str(cause)
            except RPCError:
                # The server is away for now; the workers wait for it too.
                await asyncio.sleep(1)

    async def _await_worker(self) -> str:
        """Why the run cannot go on, once the only workers there are have other code."""
        said = False
        while True:
            await asyncio.sleep(PATIENCE)
            with suppress(RPCError):
                if self._board.strangers and not await self._has_workers():
                    return "No worker has this version of the module. Restart them with its files."
            if not (said or self._board.attempts):
                said = True
                self._say("Waiting for a worker. Start one with edgewise worker.")

    async def _has_workers(self) -> bool:
        asked = DescribeTaskQueueRequest(
            namespace=self._client.namespace,
            task_queue=TaskQueue(name=queue_of(self._lease)),
            task_queue_type=TaskQueueType.TASK_QUEUE_TYPE_WORKFLOW,
        )
        pollers = (await self._client.workflow_service.describe_task_queue(asked)).pollers
        # A live worker asks for work at least once a minute, and a dead one stays listed for five.
        return any(time.time() - poller.last_access_time.seconds < 70 for poller in pollers)

    def _report(self) -> None:
        news = self._log.refresh()
        self._board.read(news.notes)
        self._print(news.notes)
        if news.crossings:
            self._outbox.crossed(c.edge for c in news.crossings if not c.superseded)
        for worker in self._board.strangers[self._strangers :]:
            self._say(f"The module of worker {worker} differs from this one, so it takes no part.")
        self._strangers = len(self._board.strangers)

    def _print(self, notes: Sequence[Note]) -> None:
        for note in notes:
            if note.task and note.kind in ("print", "log"):
                data: Any = note.data.json()
                self._outbox.send(Printed.of(self._log.tasks[note.task].node, note.kind, data))

    def _say(self, text: str) -> None:
        self._outbox.send(Printed(None, "notice", text + "\n"))

    def _pass_on(self, gate: Gate) -> None:
        controls = self._board.controls
        writer = self._leases.writer(self._log.info, WHOLE_RUN, self._lease)
        if tuple(gate.breakpoints) != controls.breakpoints:
            post(writer, "controls", Controls(tuple(gate.breakpoints), controls.pins))
        if gate.stepping and not self._board.hold:
            post(writer, "hold", True)
        writer.flush()
