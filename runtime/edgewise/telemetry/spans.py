"""A span for a run and one for each task, with a link for each edge. No value goes into them."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from typing import TYPE_CHECKING, Any

from opentelemetry import trace
from opentelemetry.trace import Link, NonRecordingSpan, Span, SpanContext, StatusCode, Tracer

from edgewise.engine.signals import Paused
from edgewise.graph.topology import START
from edgewise.telemetry.edges import Arrivals
from edgewise.telemetry.task import TracedTask
from edgewise.trace.records import Crossing, RunInfo, owner_of, task_id
from edgewise.trace.secrets import redact

if TYPE_CHECKING:
    from edgewise.engine.run import Run
    from edgewise.engine.scope import Scope
    from edgewise.engine.task import Task
    from edgewise.trace.log import RunLog
    from edgewise.trace.store import RunStore
    from edgewise.trace.writer import RunWriter

# A stored run notes the ids of its spans, so that other processes can link to them.
SPAN_NOTE = "span"


def span_note(context: SpanContext) -> dict[str, Any]:
    ids = {"trace": f"{context.trace_id:032x}", "span": f"{context.span_id:016x}"}
    return ids | {"flags": int(context.trace_flags)}


def mark_failed(span: Span, kind: str, message: str) -> None:
    span.set_attribute("error.type", kind)
    span.set_status(StatusCode.ERROR, redact(message))


def end_run(span: Span, run: RunInfo) -> None:
    """Ends the span of a run whose tasks ran elsewhere."""
    span.set_attribute("edgewise.run", run.id)
    if run.error:
        span.set_status(StatusCode.ERROR, run.error)
    elif run.status != "done":
        span.set_attribute("edgewise.status", run.status)
    span.end()


class Spans:
    """Those of one run. With a `store`, it also knows other processes' spans and steps."""

    def __init__(self, tracer: Tracer, graph: str, store: RunStore | None) -> None:
        self._tracer = tracer
        self._graph = graph
        self._store = store
        self._log: RunLog | None = None
        self._lock = threading.Lock()
        self._arrivals: dict[str, Arrivals] = {}
        # By task; the run's own span is under "".
        self.contexts: dict[str, SpanContext] = {}

    def start_run(self, time: int | None = None) -> Span:
        attributes = {"edgewise.graph": self._graph}
        span = self._tracer.start_span(f"run {self._graph}", attributes=attributes, start_time=time)
        self.contexts[""] = span.get_span_context()
        return span

    def start_shared_run(self, writer: RunWriter) -> Callable[[RunInfo], None]:
        """Starts the span below which other processes put theirs, and gives what ends it."""
        span = self.start_run()
        writer.note("", SPAN_NOTE, span_note(span.get_span_context()))
        return partial(end_run, span)

    def start_task(self, task: Task, worker: str | None) -> TaskSpan:
        scope = task.scope
        with self._lock:
            if scope.run.log:
                edges = self.stored_edges(scope.run.log.info.id, scope.path, task.step, task.id)
            else:
                edges = self._live_edges(scope, task.id)
            span = self.start(task.id, task.node, task.step, edges)
        task.note(SPAN_NOTE, span_note(span.get_span_context()))
        if worker:
            span.set_attribute("edgewise.worker", worker)
        return TaskSpan(span)

    def start(
        self, id: str, node: str, step: int, edges: Sequence[Crossing], time: int | None = None
    ) -> Span:
        attributes: dict[str, Any] = {"edgewise.graph": self._graph, "edgewise.task": id}
        attributes |= {"edgewise.node": node, "edgewise.step": step}
        if self._log:
            attributes["edgewise.run"] = self._log.info.id
        links = [Link(source, _edge(edge)) for edge in edges if (source := self._source(edge))]
        parent = self._context(owner_of(id.rpartition("|")[0])) or self._context("")
        above = trace.set_span_in_context(NonRecordingSpan(parent)) if parent else None
        span = self._tracer.start_span(
            node, above, attributes=attributes, links=links, start_time=time
        )
        self.contexts[id] = span.get_span_context()
        return span

    def stored_edges(self, run: str, path: str, step: int, id: str) -> Sequence[Crossing]:
        assert self._store
        arrivals = self._arrivals_at(path, step)
        if arrivals.step < step - 1 or self._log is None:
            self._log = self._log or self._store.log(run)
            self._log.read_on()
            arrivals.read(self._log, step - 1)
        return arrivals.into.get(id, ())

    def _live_edges(self, scope: Scope, id: str) -> Sequence[Crossing]:
        arrivals = self._arrivals_at(scope.path, scope.step + 1)
        if arrivals.step < scope.step:
            due = [task_id(scope.path, name, scope.step + 1, index) for name, index, _ in scope.due]
            unfilled = {scope.prefix + j.target for j in scope.scheduler.waiting if j.awaited}
            arrivals.advance(scope.step, scope.crossings(), due, unfilled)
        return arrivals.into.get(id, ())

    def _arrivals_at(self, path: str, step: int) -> Arrivals:
        # A subgraph that is retried starts its steps again.
        if path not in self._arrivals or self._arrivals[path].step >= step:
            self._arrivals[path] = Arrivals(path)
        return self._arrivals[path]

    def _source(self, edge: Crossing) -> SpanContext | None:
        """An edge out of START comes from the run, or from the task that runs its subgraph."""
        return self._context(owner_of(edge.path) if edge.source.endswith(START) else edge.task)

    def _context(self, task: str) -> SpanContext | None:
        if task not in self.contexts and self._log:
            notes = self._log.tasks[task].notes if task else self._log.notes
            for note in reversed(notes):
                if note.kind == SPAN_NOTE and note.task == task:
                    ids = note.data.load()
                    self.contexts[task] = SpanContext(
                        int(ids["trace"], 16),
                        int(ids["span"], 16),
                        True,
                        trace.TraceFlags(ids["flags"]),
                    )
                    break
        return self.contexts.get(task)


def _edge(crossing: Crossing) -> dict[str, str]:
    fields = {name: getattr(crossing, name) for name in ("source", "target", "kind", "label")}
    return {f"edgewise.edge.{name}": redact(v) for name, v in fields.items() if v is not None}


class TaskSpan:
    """A span that lasts as long as some work does."""

    def __init__(self, span: Span) -> None:
        self._span = span

    @contextmanager
    def ending(self) -> Iterator[None]:
        """Ends it with the block, and says how that ended."""
        try:
            yield
        except Paused as pause:
            self._span.set_attribute("edgewise.status", pause.status)
            raise
        except Exception as error:
            mark_failed(self._span, type(error).__name__, str(error))
            raise
        finally:
            self._span.end()

    def retried(self, error: Exception) -> None:
        said = {"exception.type": type(error).__name__, "exception.message": redact(str(error))}
        self._span.add_event("exception", said)

    def current(self) -> AbstractContextManager[Span]:
        """Makes it the parent of the spans that a node's own libraries start."""
        return trace.use_span(self._span, record_exception=False, set_status_on_exception=False)


@contextmanager
def run_span(tracer: Tracer, run: Run, graph: str, store: RunStore | None) -> Iterator[None]:
    run.spans, run.make_task = Spans(tracer, graph, store), TracedTask
    span = run.spans.start_run()
    with TaskSpan(span).ending():
        try:
            yield
        finally:
            if run.log:
                span.set_attribute("edgewise.run", run.log.info.id)
