"""`edgewise new`: start a project from an example."""

from pathlib import Path
from typing import Annotated

import typer

from edgewise_editor.examples import copy_example, examples, find_example

app = typer.Typer()


@app.command()
def new(
    template: Annotated[str, typer.Argument(help=", ".join(each.name for each in examples()))],
    folder: Annotated[Path, typer.Argument(help="A new or empty folder.")],
) -> None:
    """Start a project from an example."""
    example = find_example(template)
    module = copy_example(example, folder)
    print(f'Created {folder}. Open it with: edgewise "{module}"')
    if example.needs:
        print(example.needs)
