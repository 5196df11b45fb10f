"""Reaching a Temporal server, and the names under which a graph's work is queued there."""

import asyncio
import os
import re
from collections.abc import Iterable
from functools import cache
from hashlib import sha256
from pathlib import Path

from temporalio.api.workflowservice.v1 import DescribeNamespaceRequest
from temporalio.client import Client
from temporalio.envconfig import ClientConfig
from temporalio.runtime import LoggingConfig, Runtime, TelemetryConfig

from edgewise.errors import GraphError
from edgewise.trace.secrets import redact

CONNECT_SECONDS = 15


class TemporalError(GraphError):
    """Temporal cannot be reached, or cannot run this graph."""


@cache
def _runtime() -> Runtime:
    """Its log would warn of every node that takes five seconds, as of a slow workflow."""
    levels = "ERROR,temporalio_sdk_core=WARN,temporalio_sdk_core::worker::workflow=ERROR"
    return Runtime(telemetry=TelemetryConfig(logging=LoggingConfig(levels)))


async def connect(address: str, identity: str | None = None) -> Client:
    """The namespace, TLS and an API key come from Temporal's own `TEMPORAL_*` variables."""
    try:
        options = ClientConfig.load_client_connect_config()
        options["target_host"] = address
        async with asyncio.timeout(CONNECT_SECONDS):
            client = await Client.connect(**options, identity=identity, runtime=_runtime())
            asked = DescribeNamespaceRequest(namespace=client.namespace)
            await client.workflow_service.describe_namespace(asked)
    except Exception as error:
        # The client library gives the nested causes as one text, and the innermost is plainest.
        causes = re.findall(r'message: "([^"]+)"', str(error))
        cause = causes[-1] if causes else str(error).rstrip(".") or "it does not answer"
        raise TemporalError(redact(f"Cannot use Temporal at {address}: {cause}.")) from None
    return client


def queue_name(module: Path, graph: str, files: Iterable[Path]) -> str:
    """Only workers with the same code share a queue, wherever they keep their files."""
    texts = {b"\n".join(file.read_bytes().splitlines()) for file in files}
    digest = sha256(b"\0".join(sorted(texts))).hexdigest()[:12]
    return f"edgewise/{module.name}:{graph}@{digest}"


def new_lease(queue: str) -> str:
    """It is also the id of the workflow."""
    return f"{queue}/{os.urandom(8).hex()}"


def queue_of(lease: str) -> str:
    return lease.rpartition("/")[0]


def differs(queue: str, other: str) -> bool:
    """Whether two queues are for different versions of one graph."""
    return queue != other and queue.rpartition("@")[0] == other.rpartition("@")[0]
