"""The tracer that the standard `OTEL_*` variables describe."""

from __future__ import annotations

import logging
import os
import threading
from functools import lru_cache
from importlib.metadata import entry_points
from typing import TYPE_CHECKING, Any

from edgewise.errors import GraphError
from edgewise.packages import require_packages
from edgewise.telemetry import SWITCHES

if TYPE_CHECKING:
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import SpanExporter
    from opentelemetry.trace import Tracer


# Where these are not set: the usual queue of 2,048 would drop most spans of a fast run, and a
# process that is stopped would lose five seconds of them.
BATCHING = {
    "max_queue_size": ("OTEL_BSP_MAX_QUEUE_SIZE", 100_000),
    "schedule_delay_millis": ("OTEL_BSP_SCHEDULE_DELAY", 500),
}
LONGEST_FLUSH = 3

_providers: list[TracerProvider] = []


def flush_all() -> None:
    for provider in _providers:
        # The exporter goes on retrying a collector that is down, whatever limit it is given.
        sending = threading.Thread(target=provider.force_flush, daemon=True)
        sending.start()
        sending.join(LONGEST_FLUSH)


def configured_tracer() -> Tracer | None:
    variables = os.environ
    if variables.get("OTEL_SDK_DISABLED", "").lower() == "true":
        return None
    if variables.get("OTEL_TRACES_EXPORTER") == "none" or not any(map(variables.get, SWITCHES)):
        return None
    return _tracer(tuple((name, variables[name]) for name in variables if name.startswith("OTEL_")))


@lru_cache
def _tracer(variables: tuple[tuple[str, str], ...]) -> Tracer | None:
    """Made once for each setting. The process's own provider, if it has one, is left alone."""
    try:
        exporters = list(map(_exporter, (os.getenv("OTEL_TRACES_EXPORTER") or "otlp").split(",")))
    except (GraphError, ValueError) as error:
        logging.getLogger("edgewise").warning("No spans are sent. %s", error)
        return None
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import BatchSpanProcessor

    _providers.append(provider := TracerProvider())
    options: dict[str, Any] = {
        option: value for option, (name, value) in BATCHING.items() if name not in os.environ
    }
    for exporter in exporters:
        provider.add_span_processor(BatchSpanProcessor(exporter, **options))
    return provider.get_tracer("edgewise")


def _exporter(name: str) -> SpanExporter:
    packages = {"opentelemetry.sdk": "opentelemetry-sdk"}
    if (name := name.strip()) == "otlp":
        protocol = os.getenv("OTEL_EXPORTER_OTLP_TRACES_PROTOCOL") or os.getenv(
            "OTEL_EXPORTER_OTLP_PROTOCOL"
        )
        kind = "grpc" if protocol == "grpc" else "http"
        module = f"opentelemetry.exporter.otlp.proto.{kind}"
        packages[module] = module.replace(".", "-")
        name = f"otlp_proto_{kind}"
    require_packages("OpenTelemetry", packages)
    for entry in entry_points(group="opentelemetry_traces_exporter", name=name):
        exporter: SpanExporter = entry.load()()
        return exporter
    raise GraphError(f'OTEL_TRACES_EXPORTER names "{name}", which is not installed.')
