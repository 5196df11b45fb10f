"""`edgewise [FILE or FOLDER]`: open the window."""

import sys
from pathlib import Path

import click

from edgewise_editor.cli.options import PATH
from edgewise_editor.workspace.launch import launch


@click.command()
@click.argument("path", required=False, metavar="[FILE[:NAME] or FOLDER]", help="What to open.")
@click.option("--python", type=PATH, help="The interpreter that runs graphs.")
def window(path: str | None, python: Path | None) -> None:
    """Open the window."""
    sys.exit(launch(path, python))
