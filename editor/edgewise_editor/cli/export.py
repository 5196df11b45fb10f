"""`edgewise export`: the same graph in the other dialect."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from edgewise.project import Target
from edgewise_codegen.export.project import export_module
from edgewise_codegen.model import Dialect

app = typer.Typer()


@app.command()
def export(
    file: Annotated[str, typer.Argument(metavar="FILE", help="The module to export.")],
    to: Annotated[Dialect, typer.Option(help="The engine that the export imports.")],
    output: Annotated[
        Path,
        typer.Option(
            "--output", "-o", help="A .py file, or a folder for the module and its imports."
        ),
    ],
    force: Annotated[bool, typer.Option("--force", help="Replace files that exist.")] = False,
) -> None:
    """Write a module for the other engine, so that it gives the same result."""
    for notice in export_module(Target.parse(file).path, to, output, replace=force):
        print(notice, file=sys.stderr)
    print(f"Wrote {output}", file=sys.stderr)
