"""Carries out requests on one loaded graph, in the same way for both engines."""

import copy
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from functools import cached_property, partial
from importlib.util import decode_source
from pathlib import Path
from typing import Any

from edgewise import telemetry
from edgewise.engine.context import note
from edgewise.errors import GraphError, ResumeError, StoreError, did_you_mean
from edgewise.host.adapter import Adapter, StandIn, Watch
from edgewise.host.capture import Capture
from edgewise.host.conditions import Judge
from edgewise.host.failures import UNFIT, culprit, describe, put_down_to_input
from edgewise.host.gate import Arrival, Boundary, Gate
from edgewise.host.outbox import Outbox
from edgewise.host.protocol import (
    PINNED_NOTE,
    Finished,
    Fork,
    Held,
    Load,
    Recorded,
    Request,
    Resume,
    RunNode,
    Start,
    Started,
    Work,
)
from edgewise.host.recorded import (
    LAUNCH,
    Launch,
    find_task,
    input_of,
    launch_of,
    open_questions,
    output_of,
)
from edgewise.host.schema import json_schema
from edgewise.trace.codec import to_json
from edgewise.trace.records import Crossing
from edgewise.trace.store import Origin, RunStore
from edgewise.trace.writer import RunWriter


class Driver:
    def __init__(
        self, load: Load, name: str, adapter: Adapter, outbox: Outbox, capture: Capture
    ) -> None:
        self._load = load
        self._adapter = adapter
        self._outbox = outbox
        self._capture = capture
        self._expanded = adapter.topology.expanded()
        source = decode_source(Path(load.module).read_bytes())
        self._origin = Origin(load.module, name, adapter.engine, adapter.topology, source)
        self.gate = Gate(Judge(self._expanded), self._crossed, self._held)

    @cached_property
    def _store(self) -> RunStore:
        return RunStore.at(Path(self._load.root), self._load.store)

    def perform(self, request: Request, pins: dict[str, Any]) -> Finished:
        began = time.time()
        try:
            output = self._dispatch(request, pins)
            self._capture.settle()
            return self._finished(output)
        except BaseException as error:
            self._capture.settle()
            return self._failed(error, request)
        finally:
            self._send_spans(began)
            self._capture.writer = None
            self.gate.dismiss()

    def _send_spans(self, since: float) -> None:
        writer = self._capture.writer
        if writer and self._adapter.engine == "langgraph" and (tracer := telemetry.tracer()):
            from edgewise.telemetry.stored import send_stored

            with suppress(StoreError):
                send_stored(tracer, self._store, writer.info.number, since)
        telemetry.flush()

    def _dispatch(self, request: Request, pins: dict[str, Any]) -> Any:
        if isinstance(request, Start):
            launch = self._launch(request)
            self.gate.expect(Arrival("", {}, request.hold))
            return self._adapter.start(request.input, request.thread, self._watch(launch, pins))
        assert not isinstance(request, Work)
        log = self._store.log(request.run)
        launch, run = launch_of(log), log.info.id
        if isinstance(request, RunNode):
            task = find_task(log, request.node, request.step, request.task)
            input, sent = input_of(log, task), task.payload is not None
            return _shown(self._adapter.run_node(task.node, input, launch, sent))
        if log.info.engine != self._adapter.engine:
            raise ResumeError(
                f"Run {log.info.number} ran on {log.info.engine}, and the module now imports "
                f"{self._adapter.engine}. Start a new run."
            )
        watch = self._watch(launch, pins)
        match request:
            case Resume():
                self.gate.expect(Arrival("", request.edits, request.hold))
                return self._adapter.resume(run, request.answers, watch)
            case Fork():
                steps = [s for s in log.steps_at(request.path) if s.number == request.step]
                if not steps:
                    raise ResumeError(f"Run {log.info.number} has no step {request.step}.")
                self.gate.expect(Arrival(request.path, request.edits, request.hold))
                return self._adapter.fork(run, steps[request.edition], watch)

    def _launch(self, start: Start) -> Launch:
        config: dict[str, Any] = {"configurable": start.configurable}
        if start.recursion_limit:
            config["recursion_limit"] = start.recursion_limit
        context, schema = start.context, self._adapter.context_schema
        # A project with a langgraph.json counts on LangGraph's server to fill in the defaults.
        if context is None and self._load.folders and json_schema(schema).get("required") == []:
            context = {}
        return Launch("", None, context, config)

    def _watch(self, launch: Launch, pins: dict[str, Any]) -> Watch:
        module = Path(self._load.module).relative_to(self._load.root).as_posix()
        launch = replace(launch, module=module, python=self._load.python or launch.python)
        launch = replace(launch, temporal=self._load.temporal)

        def opened(writer: RunWriter) -> None:
            writer.note("", LAUNCH, asdict(launch))
            self._capture.writer = writer
            self._outbox.send(Started(writer.info.id, writer.info.thread))

        def gate(boundary: Boundary) -> None:
            self._capture.settle(boundary.path and f"{boundary.path}|")
            self.gate(boundary)

        stand_ins = self._stand_ins(pins)
        return Watch(
            self._store, self._origin, opened, gate, stand_ins, launch.context, launch.config
        )

    def _stand_ins(self, pins: dict[str, Any]) -> dict[str, StandIn]:
        return {node: self._pinned(node, pin) for node, pin in pins.items()}

    def _pinned(self, node: str, pin: Any) -> StandIn:
        names = [known.name for known in self._expanded.nodes]
        if node not in names:
            raise GraphError(f"{node} is pinned, but is not a node.{did_you_mean(node, names)}")
        if isinstance(pin, Recorded):
            task = find_task(self._store.log(pin.run), node, id=pin.task)
            return partial(_stand_in, lambda: self._adapter.command(*output_of(task)))
        return partial(_stand_in, lambda: copy.deepcopy(pin))

    def _crossed(self, crossings: Sequence[Crossing]) -> None:
        self._outbox.crossed(crossing.edge for crossing in crossings)

    def _held(self, held: Held | None) -> None:
        assert self._capture.writer
        self._capture.writer.set_status("paused" if held else "running")
        if held:
            self._outbox.send(held)
        else:
            self._outbox.crossed(())

    def _finished(self, output: Any) -> Finished:
        if self._capture.writer is None:
            return Finished("done", result=to_json(output))
        info = self._store.run(self._capture.writer.info.number)
        if isinstance(output, dict):
            output = {key: value for key, value in output.items() if key != "__interrupt__"}
        state = self._capture.writer.shown(output)
        if info.status == "done":
            return Finished("done", info.id, state)
        return Finished("paused", info.id, state, open_questions(self._store.log(info.id)))

    def _failed(self, error: BaseException, request: Request) -> Finished:
        if self._capture.writer is None:
            node = request.node if isinstance(request, RunNode) else None
            return Finished("failed", failure=describe(error, node))
        run = self._capture.writer.info.id
        try:
            log = self._store.log(run)
        except GraphError:
            return Finished("failed", run, failure=describe(error))
        failure = describe(error, culprit(log, error))
        if isinstance(request, Start) and isinstance(error, UNFIT):
            required = json_schema(self._adapter.input_schema).get("required", ())
            failure = put_down_to_input(failure, log, self._adapter.topology, required)
        return Finished("failed", run, failure=failure)


def _stand_in(output: Any, state: Any) -> Any:
    note(PINNED_NOTE, True)
    return output()


def _shown(returned: Any) -> Any:
    """A node's return value, with either engine's `Command` reduced to what it says."""
    if type(returned).__name__ != "Command":
        return returned
    goto = returned.goto if isinstance(returned.goto, list | tuple) else [returned.goto]
    targets = [to if isinstance(to, str) else {"node": to.node, "arg": to.arg} for to in goto]
    return {"update": returned.update, "goto": targets}
