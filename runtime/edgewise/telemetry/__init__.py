"""Sends runs to OpenTelemetry if its variables name a collector. If not, nothing is imported."""

from __future__ import annotations

import os
from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from opentelemetry.trace import Tracer

    from edgewise.engine.run import Run
    from edgewise.telemetry.spans import Spans
    from edgewise.trace.store import RunStore

SWITCHES = (
    "OTEL_EXPORTER_OTLP_ENDPOINT",
    "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT",
    "OTEL_TRACES_EXPORTER",
)
# Every `invoke` asks, and `os.environ` takes a microsecond for each name that it lacks.
_RAW_SWITCHES = frozenset(map(os.environ.encodekey, SWITCHES))
_UNTRACED = nullcontext()


def tracer() -> Tracer | None:
    if vars(os.environ)["_data"].keys().isdisjoint(_RAW_SWITCHES):
        return None
    from edgewise.telemetry.provider import configured_tracer

    return configured_tracer()


def flush() -> None:
    """Sends what is queued, in a process that may be killed once it has reported its run."""
    if tracer():
        from edgewise.telemetry.provider import flush_all

        flush_all()


def spans_of(graph: str, store: RunStore) -> Spans | None:
    """For a run that several processes share."""
    if (found := tracer()) is None:
        return None
    from edgewise.telemetry.spans import Spans

    return Spans(found, graph, store)


def traced(run: Run, graph: str, store: RunStore | None) -> AbstractContextManager[None]:
    """Gives `run` a span for as long as the block lasts, and each of its tasks one below that."""
    if (found := tracer()) is None or (run.hooks and not run.hooks.traced):
        return _UNTRACED
    from edgewise.telemetry.spans import run_span

    return run_span(found, run, graph, store)
