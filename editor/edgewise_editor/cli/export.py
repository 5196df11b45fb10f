"""`edgewise export`: the same graph in the other dialect."""

import sys
from pathlib import Path
from typing import get_args

import click

from edgewise.project import Target
from edgewise_codegen.export.project import export_module
from edgewise_codegen.model import Dialect
from edgewise_editor.cli.options import PATH


@click.command()
@click.argument("file", help="The module to export.")
@click.option(
    "--to",
    type=click.Choice(get_args(Dialect)),
    required=True,
    help="The engine that the export imports.",
)
@click.option(
    "--output",
    "-o",
    type=PATH,
    required=True,
    help="A .py file, or a folder for the module and its imports.",
)
@click.option("--force", is_flag=True, help="Replace files that exist.")
def export(file: str, to: Dialect, output: Path, force: bool) -> None:
    """Write a module that gives the same result on the other engine."""
    for notice in export_module(Target.parse(file).path, to, output, replace=force):
        print(notice, file=sys.stderr)
    print(f"Wrote {output}", file=sys.stderr)
