"""Spans for a run that another engine drives, made from its log once it rests."""

from opentelemetry.trace import Tracer

from edgewise.graph.topology import START
from edgewise.telemetry.spans import SPAN_NOTE, Spans, end_run, mark_failed, span_note
from edgewise.trace.store import RunStore


def _nanoseconds(seconds: float) -> int:
    return int(seconds * 1e9)


def send_stored(tracer: Tracer, store: RunStore, number: int, since: float) -> None:
    """Sends the tasks that began after `since`, below one span for that stretch of the run."""
    log = store.log(number)
    run = log.info
    spans = Spans(tracer, run.graph, store)
    whole = spans.start_run(_nanoseconds(since))
    notes = {}
    tasks = [t for t in log.tasks.values() if (t.start or 0) >= since and t.end]
    for task in sorted(tasks, key=lambda task: task.start or 0):
        if task.node.endswith(START):
            continue
        edges = spans.stored_edges(run.id, task.path, task.step, task.id)
        span = spans.start(task.id, task.node, task.step, edges, _nanoseconds(task.start or since))
        if task.error:
            mark_failed(span, task.error.type, task.error.message)
        elif task.status == "paused":
            span.set_attribute("edgewise.status", "paused")
        span.end(_nanoseconds(task.end or since))
        notes[task.id] = span_note(span.get_span_context())
    end_run(whole, run)
    if run.status != "done":
        # The tasks that follow a resume link to these.
        writer = store.reopen(number)
        for id, note in notes.items():
            writer.note(id, SPAN_NOTE, note)
        writer.flush()
        writer.give_back()
