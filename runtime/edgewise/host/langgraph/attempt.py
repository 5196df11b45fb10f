"""A LangGraph task in one of our runs: its start, its result, its failure or its question."""

import time
import traceback
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self

from langchain_core.runnables import Runnable
from langgraph._internal._constants import (
    CONFIG_KEY_RESUMING,
    CONFIG_KEY_RUNTIME,
    CONFIG_KEY_SCRATCHPAD,
    TASKS,
)
from langgraph.errors import GraphBubbleUp, GraphInterrupt
from langgraph.pregel._write import ChannelWrite, ChannelWriteEntry

from edgewise.engine.context import CURRENT_TASK
from edgewise.graph.topology import START
from edgewise.host.adapter import StandIn
from edgewise.host.langgraph.hops import triggers_of, update_of
from edgewise.host.langgraph.scope import Result, Scope, secrets_in
from edgewise.host.langgraph.watching import Attempt, WatchedTask
from edgewise.trace.records import Hop, question_id, task_id
from edgewise.trace.writer import RunWriter


@dataclass(slots=True)
class Ledger:
    """What the attempts of one run share. `answers` are by task, in the order asked."""

    writer: RunWriter
    stand_ins: Mapping[str, StandIn]
    answers: dict[str, list[Any]] = field(default_factory=dict)
    last_asked: dict[str, tuple[Any, Any]] = field(default_factory=dict)
    recorded_interrupts: set[str] = field(default_factory=set)
    may_retry: dict[str, tuple[float, BaseException]] = field(default_factory=dict)

    def settle_failures(self, path: str | None = None) -> None:
        """Only now is it known that LangGraph gave up on these."""
        for task in list(self.may_retry):
            if path in (None, task.rpartition("|")[0]):
                self.writer.failed(task, *self.may_retry.pop(task))


class RecordedAttempt(Attempt):
    """Also what `CURRENT_TASK` holds while the task runs."""

    def __init__(self, task: WatchedTask, config: Any, scope: Scope, ledger: Ledger) -> None:
        super().__init__(task, config)
        self.scope, self._ledger, self._writer = scope, ledger, ledger.writer
        place = config["metadata"]["langgraph_path"][1]
        self._index = place if isinstance(place, int) else None
        self.id = task_id(scope.path, task.node, scope.step + 1, self._index)
        self.node = scope.prefix + task.node
        self._earlier = scope.finished.get(self.id)
        self._start = time.time()

    def configure(self, has_begun_subgraph: bool) -> None:
        configurable = self.config["configurable"]
        configurable[CONFIG_KEY_SCRATCHPAD].resume[:] = self._ledger.answers.get(self.id, ())
        runtime = configurable[CONFIG_KEY_RUNTIME].override(
            stream_writer=lambda chunk: self.note("custom", chunk)
        )
        changes = {CONFIG_KEY_RUNTIME: runtime}
        if not has_begun_subgraph and configurable.get(CONFIG_KEY_RESUMING):
            # Or a subgraph with its own memory would take its last call for this one.
            changes[CONFIG_KEY_RESUMING] = False
        self.config = {**self.config, "configurable": configurable | changes}

    def note(self, kind: str, data: Any) -> None:
        self._writer.note(self.id, kind, data)

    def __enter__(self) -> Self:
        self._current = CURRENT_TASK.set(self)
        if retried := self._ledger.may_retry.pop(self.id, None):
            self._writer.failed(self.id, *retried, final=False)
        if not self._earlier:
            self._writer.started(self.id)
        return super().__enter__()

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        super().__exit__(kind, error, trace)
        CURRENT_TASK.reset(self._current)
        if isinstance(error, GraphInterrupt):
            self._interrupted(error)
        elif isinstance(error, Exception | SystemExit) and not isinstance(error, GraphBubbleUp):
            self._failed(error)

    def body(self, input: Any) -> Runnable[Any, Any]:
        if done := self._earlier:
            writes = done.update + triggers_of(self.task.graph.builder, done.node, done.hops)
            return ChannelWrite([v if k == TASKS else ChannelWriteEntry(k, v) for k, v in writes])
        if stand_in := self._ledger.stand_ins.get(self.node):
            return self.task.replaced_by(stand_in)
        return super().body(input)

    def succeeded(self, output: Any) -> None:
        if not self._earlier:
            super().succeeded(output)

    def record(self, output: Any, hops: list[Hop]) -> None:
        node = self.task.node
        update = update_of(self.task.graph, node, output)
        if isinstance(self.jumper, RecordedAttempt):
            self._writer.left(self.jumper.id, self.jumper._start)
        self._writer.withhold(secrets_in(self.task.graph, update))
        self._writer.done(self.id, self._start, None if node == START else update, hops)
        self.scope.finished[self.id] = Result(self.id, node, self._index, hops, update)
        if len(self.scope.due) > 1:
            self._writer.flush()

    def _interrupted(self, pause: GraphInterrupt) -> None:
        """A subgraph's question passes through here too, after its own task has stored it."""
        for interrupt in pause.args[0]:
            if interrupt.id not in self._ledger.recorded_interrupts:
                self._ledger.recorded_interrupts.add(interrupt.id)
                self._ask(interrupt.value, getattr(interrupt, "response_schema", None))

    def _ask(self, value: Any, schema: Any) -> None:
        number = len(self._ledger.answers.get(self.id, ()))
        id = question_id(self._writer.info.id, self.id, number)
        self._writer.asked(self.id, self._start, id, value, schema)

    def _failed(self, error: BaseException) -> None:
        ledger = self._ledger
        frames = traceback.walk_tb(error.__traceback__)
        refused = any(frame.f_code.co_name == "_validate_resume" for frame, _ in frames)
        if refused and self.id in ledger.last_asked:
            # An answer that does not fit its schema must not close the question.
            ledger.answers[self.id].pop()
            self._ask(*ledger.last_asked.pop(self.id))
        if self.task.spec.retry_policy or self.task.graph.retry_policy:
            ledger.may_retry[self.id] = (self._start, error)
        else:
            self._writer.failed(self.id, self._start, error)
