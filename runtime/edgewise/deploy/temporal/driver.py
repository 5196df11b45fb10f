"""Carries out requests as a local run does, up to the first boundary; Temporal does the rest."""

import asyncio
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from temporalio.client import Client

from edgewise.deploy.temporal.board import post
from edgewise.deploy.temporal.following import Follower
from edgewise.deploy.temporal.replica import Program
from edgewise.deploy.temporal.server import TemporalError, connect, new_lease, queue_name
from edgewise.deploy.temporal.worker import work
from edgewise.engine.restore import restored_state, restored_writes
from edgewise.engine.signals import Paused
from edgewise.graph.state import Rejected, Writes
from edgewise.host.adapter import Adapter, EdgewiseAdapter, Watch
from edgewise.host.capture import Capture
from edgewise.host.conditions import Judge
from edgewise.host.driver import Driver
from edgewise.host.gate import Boundary
from edgewise.host.loop import wait_for
from edgewise.host.outbox import Outbox
from edgewise.host.protocol import (
    Controls,
    Finished,
    Fork,
    Held,
    Load,
    Request,
    Resume,
    RunNode,
    Started,
    Work,
)
from edgewise.host.recorded import Launch, open_questions
from edgewise.telemetry import spans_of
from edgewise.trace.codec import to_json
from edgewise.trace.log import RunLog
from edgewise.trace.records import RunInfo


class _Ended(Exception):
    def __init__(self, finished: Finished) -> None:
        self.finished = finished


class _Stored:
    """A finished task, as far as its writes go."""

    def __init__(self, title: str, writes: Writes) -> None:
        self.title, self.writes = title, writes


class TemporalDriver(Driver):
    """A run that a breakpoint holds comes back to this process until it goes on."""

    def __init__(
        self,
        load: Load,
        name: str,
        adapter: Adapter,
        outbox: Outbox,
        capture: Capture,
        files: tuple[str, ...],
    ) -> None:
        if not isinstance(adapter, EdgewiseAdapter):
            raise TemporalError(
                "Temporal runs graphs on the Edgewise engine, and this module imports LangGraph."
                f" Convert it with: edgewise export {load.module} --to edgewise -o NEW_FILE"
            )
        super().__init__(load, name, adapter, outbox, capture)
        self._graph = adapter.graph
        self._address = load.temporal or ""
        code = [*map(Path, files), *Path(load.root).glob("nodes/*/node.yaml")]
        self._queue = queue_name(Path(load.module), name, code)
        self._pins: dict[str, Any] = {}
        self._request: Request | None = None
        self._held_at: Held | None = None
        self._end_span: Callable[[RunInfo], None] | None = None
        self._leased: tuple[RunLog, str] | None = None

    @cached_property
    def _client(self) -> Client:
        return asyncio.run(connect(self._address))

    def _dispatch(self, request: Request, pins: dict[str, Any]) -> Any:
        if isinstance(request, Work):
            return wait_for(self._serve(request))
        if isinstance(request, RunNode):
            return super()._dispatch(request, pins)
        client, self._pins, self._held_at = self._client, pins, None
        while True:
            self._request, self._leased = request, self._joined(request)
            log, lease = self._leased or self._opened(request, pins)
            follower = Follower(client, self._store, log, lease, self._outbox)
            ending = asyncio.run(follower.follow(self.gate))
            if self._end_span:
                self._end_span(log.info)
                self._end_span = None
            if isinstance(ending, Finished):
                raise _Ended(self._concluded(log, ending))
            request, self._held_at = Resume(log.info.id, hold=True), ending

    def _opened(self, request: Request, pins: dict[str, Any]) -> tuple[RunLog, str]:
        """Opens the run and puts it under a lease, unless it ends here."""
        output = super()._dispatch(request, pins)
        if self._leased is None:
            raise _Ended(self._finished(output))
        log, lease = self._leased
        # The writer that opened the run has just stored that it ended.
        self._store.leases.begin(log.info.number, lease)
        return log, lease

    async def _serve(self, request: Work) -> None:
        """Async nodes get this loop, so Temporal's own work goes on however they block."""
        judge, loop = Judge(self._expanded), asyncio.get_running_loop()
        program = Program(
            request.name, self._graph, judge, self._store, loop, self._capture, self._stand_ins
        )
        serving = work(program, self._address, self._queue, request.tasks)
        await asyncio.to_thread(asyncio.run, serving)

    def _joined(self, request: Request) -> tuple[RunLog, str] | None:
        """Resuming a run that is under way on Temporal just follows it."""
        if not isinstance(request, Resume) or request.answers or request.edits:
            return None
        run = self._store.run(request.run)
        if (lease := self._store.leases.of(run.number)) is None:
            return None
        self._outbox.send(Started(run.id, run.thread))
        return self._store.log(run.number), lease

    def _watch(self, launch: Launch, pins: dict[str, Any]) -> Watch:
        watch = super()._watch(launch, pins)
        return replace(watch, gate=partial(self._hand_over, watch), traced=False)

    def _hand_over(self, watch: Watch, boundary: Boundary) -> None:
        if self._held_at and self.gate.arrival:
            self.gate.expect(replace(self.gate.arrival, path=self._held_at.scope))
        watch.gate(boundary)
        if self.gate.arrival or not (boundary.next or boundary.path):
            return
        writer = self._capture.writer
        assert writer
        if self._leased is None:
            log = self._store.log(writer.info.number)
            step, lease = log.last_step(), new_lease(self._queue)
            assert step
            self._leased = log, lease
            post(writer, "lease", [step.number, isinstance(self._request, Fork)])
            post(writer, "controls", Controls(tuple(self.gate.breakpoints), self._pins))
            if spans := spans_of(self._graph.name, self._store):
                self._end_span = spans.start_shared_run(writer)
            if self.gate.stepping:
                post(writer, "hold", True)
            writer.flush()
            log.refresh()
            self._store.leases.begin(writer.info.number, lease)
        raise Paused(status="running")

    def _held(self, held: Held | None) -> None:
        if held and self._held_at:
            held, self._held_at = self._held_at, None
        super()._held(held)

    def _concluded(self, log: RunLog, ending: Finished) -> Finished:
        ending = replace(ending, run=log.info.id)
        if ending.status not in ("done", "paused"):
            return ending
        return replace(ending, result=self._output(log), questions=open_questions(log))

    def _output(self, log: RunLog) -> Any:
        """As in a local run, a pause in mid-step shows the writes of the tasks that did finish."""
        plan, step = self._graph.plan, log.last_step()
        assert step
        done = [task for id in step.next if (task := log.tasks[id]).status == "done"]
        if not done:
            values = plan.keys.view(plan.output, log.state())
            return plan.keys.shown({key: value.json() for key, value in values.items()})
        writers = [_Stored(task.node, restored_writes(task)) for task in done]
        try:
            state = plan.keys.applied(restored_state(log.state(), plan, ()), writers)
        except Rejected as rejected:
            raise rejected.error from None
        return to_json(plan.keys.shown(plan.keys.view(plan.output, state)))

    def _failed(self, error: BaseException, request: Request) -> Finished:
        return error.finished if isinstance(error, _Ended) else super()._failed(error, request)
