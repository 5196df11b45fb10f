"""`edgewise serve`: a graph as an MCP tool and an HTTP API."""

import ast
import re
import signal
import sys
from contextlib import suppress

import click

from edgewise.project import Target, project_root
from edgewise_codegen.read import Reader
from edgewise_editor.cli.options import POSITIVE, with_file, with_python
from edgewise_editor.runs.environment import child_environment, nearest_manifest
from edgewise_editor.runs.pool import SessionPool


@click.command()
@with_file
@click.option("--port", type=click.IntRange(0, 65535), default=8000, help="0 takes a free one.")
@click.option("--host", default="127.0.0.1", help="Any but loopback needs EDGEWISE_TOKEN.")
@click.option("--name", help="Of the tool and the service.")
@click.option("--advertise", metavar="URL", help="Where others reach this server.")
@click.option("--allow-host", multiple=True, metavar="NAME", help="Another name of this machine.")
@click.option("--workers", type=POSITIVE, default=8, help="The most runs at one time.")
@click.option("--max-request-mb", type=POSITIVE, default=4, help="The largest request.")
@with_python
def serve(
    file: str,
    port: int,
    host: str,
    name: str | None,
    advertise: str | None,
    allow_host: tuple[str, ...],
    workers: int,
    max_request_mb: int,
    python: str | None,
) -> None:
    """Offer a graph as an MCP tool and over HTTP."""
    from edgewise.deploy import server
    from edgewise.deploy.service import Service

    target = Target.parse(file)
    variables = child_environment(project_root(target.path), nearest_manifest(target.path))
    token = variables.get(server.TOKEN_VARIABLE)
    address = server.Address(host, port, token, advertise, allow_host)
    # The web server raises the signal again once it has stopped; the children must still be closed.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    with SessionPool(target, python, workers) as pool, suppress(KeyboardInterrupt):
        module = pool.first.target.path.resolve()
        name = name or re.sub(r"[^A-Za-z0-9_-]+", "_", module.stem).strip("_") or "graph"
        about = ast.get_docstring(Reader().files().source(module).tree) or f"Run {name}."
        service = Service(name, about, module, pool.first.root, pool.loaded, pool.perform)
        server.serve(service, address, max_request_mb * 1_000_000)
