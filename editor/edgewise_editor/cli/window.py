"""`edgewise [FILE or FOLDER]`: open the window."""

import gc
from pathlib import Path
from typing import Annotated

import typer

from edgewise.errors import GraphError
from edgewise.project import Target

app = typer.Typer()


@app.command()
def window(
    path: Annotated[
        str | None, typer.Argument(metavar="[FILE[:NAME] or FOLDER]", help="What to open.")
    ] = None,
    python: Annotated[Path | None, typer.Option(help="The interpreter that runs graphs.")] = None,
) -> None:
    """Open the window."""
    target = None
    if path is not None:
        target = Target(Path(path)) if Path(path).is_dir() else Target.parse(path)
    # Launching makes many objects and little garbage. The first picture turns this back on.
    gc.disable()
    try:
        from edgewise_editor.workspace.application import run
    except ImportError as error:
        if "PySide6" not in (error.path or ""):
            raise
        raise GraphError(
            f"Qt lacks a system library ({error}). The README lists what to install."
        ) from error
    raise typer.Exit(run(target, python))
