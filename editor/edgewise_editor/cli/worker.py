"""`edgewise worker`: take a graph's tasks from a Temporal server until stopped."""

import os
import signal
import socket
import sys
from contextlib import suppress
from typing import Annotated

import typer

from edgewise.errors import GraphError
from edgewise.host.protocol import Finished, Printed, Work
from edgewise.project import Target
from edgewise_editor.cli.following import Python, Store, site_option
from edgewise_editor.runs.session import BlockingSession

app = typer.Typer()


@app.command()
def worker(
    file: Annotated[str, typer.Argument(metavar="FILE[:NAME]", help="A module, and its graph.")],
    temporal: Annotated[str, typer.Option(metavar="HOST:PORT", help="The Temporal server.")],
    store: Store = None,
    name: Annotated[str | None, typer.Option(help="In traces. The default: HOST:PID.")] = None,
    tasks: Annotated[int, typer.Option(min=1, max=512, help="The most tasks at one time.")] = 16,
    python: Python = None,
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
