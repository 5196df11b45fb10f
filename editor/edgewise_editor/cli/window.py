"""`edgewise [FILE or FOLDER]`: open the window."""

from pathlib import Path
from typing import Annotated

import typer

from edgewise_editor.workspace.launch import launch

app = typer.Typer()


@app.command()
def window(
    path: Annotated[
        str | None, typer.Argument(metavar="[FILE[:NAME] or FOLDER]", help="What to open.")
    ] = None,
    python: Annotated[Path | None, typer.Option(help="The interpreter that runs graphs.")] = None,
) -> None:
    """Open the window."""
    raise typer.Exit(launch(path, python))
