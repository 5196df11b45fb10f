"""`edgewise worker`: take a graph's tasks from a Temporal server until stopped."""

import os
import signal
import socket
import sys
from contextlib import suppress

import click

from edgewise.errors import GraphError
from edgewise.host.protocol import Finished, Printed, Work
from edgewise.project import Target
from edgewise_editor.cli.following import site_option
from edgewise_editor.cli.options import with_file, with_python, with_store
from edgewise_editor.runs.session import BlockingSession


@click.command()
@with_file
@click.option("--temporal", metavar="HOST:PORT", required=True, help="The Temporal server.")
@with_store
@click.option("--name", help="In traces. The default: HOST:PID.")
@click.option(
    "--tasks", type=click.IntRange(1, 512), default=16, help="The most tasks at one time."
)
@with_python
def worker(
    file: str, temporal: str, store: str | None, name: str | None, tasks: int, python: str | None
) -> None:
    """Run a graph's tasks for a Temporal server."""
    target, site = Target.parse(file), site_option(temporal, store)
    work = Work(name or f"{socket.gethostname()}:{os.getpid()}", tasks)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    with BlockingSession(target, python, site) as session, suppress(KeyboardInterrupt):
        for event in session.perform(work):
            if isinstance(event, Printed):
                print(event.text, end="", file=sys.stderr, flush=True)
            elif isinstance(event, Finished) and event.failure:
                raise GraphError(event.failure.message)
