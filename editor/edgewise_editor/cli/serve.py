"""`edgewise serve`: a graph as an MCP tool and an HTTP API."""

import ast
import re
import signal
import sys
from contextlib import suppress
from typing import Annotated

import typer

from edgewise.project import Target, project_root
from edgewise_codegen.read import Reader
from edgewise_editor.cli.following import Python
from edgewise_editor.runs.environment import child_environment, nearest_manifest
from edgewise_editor.runs.pool import SessionPool

app = typer.Typer()


@app.command()
def serve(
    file: Annotated[str, typer.Argument(metavar="FILE[:NAME]", help="A module, and its graph.")],
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes a free one.")] = 8000,
    host: Annotated[str, typer.Option(help="Any but loopback needs EDGEWISE_TOKEN.")] = "127.0.0.1",
    name: Annotated[str | None, typer.Option(help="Of the tool and the service.")] = None,
    advertise: Annotated[
        str | None, typer.Option(metavar="URL", help="Where others reach this server.")
    ] = None,
    allow_host: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Another name of this machine.")
    ] = None,
    workers: Annotated[int, typer.Option(min=1, help="The most runs at one time.")] = 8,
    max_request_mb: Annotated[int, typer.Option(min=1, help="The largest request.")] = 4,
    python: Python = None,
) -> None:
    """Offer a graph as an MCP tool and over HTTP."""
    from edgewise.deploy import server
    from edgewise.deploy.service import Service

    target = Target.parse(file)
    variables = child_environment(project_root(target.path), nearest_manifest(target.path))
    token = variables.get(server.TOKEN_VARIABLE)
    address = server.Address(host, port, token, advertise, allow_host or ())
    # The web server raises the signal again once it has stopped; the children must still be closed.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    with SessionPool(target, python, workers) as pool, suppress(KeyboardInterrupt):
        module = pool.first.target.path.resolve()
        name = name or re.sub(r"[^A-Za-z0-9_-]+", "_", module.stem).strip("_") or "graph"
        about = ast.get_docstring(Reader().files().source(module).tree) or f"Run {name}."
        service = Service(name, about, module, pool.first.root, pool.loaded, pool.perform)
        server.serve(service, address, max_request_mb * 1_000_000)
