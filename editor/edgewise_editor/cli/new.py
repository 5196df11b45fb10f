"""`edgewise new`: start a project from an example."""

from pathlib import Path

import click

from edgewise_editor.cli.options import PATH
from edgewise_editor.examples import copy_example, examples, find_example

NAMES = [each.name for each in examples()]


@click.command()
@click.argument("template", metavar="TEMPLATE", type=click.Choice(NAMES), help=", ".join(NAMES))
@click.argument("folder", type=PATH, help="A new or empty folder.")
def new(template: str, folder: Path) -> None:
    """Start a project from an example."""
    example = find_example(template)
    module = copy_example(example, folder)
    print(f'Created {folder}. Open it with: edgewise "{module}"')
    if example.needs:
        print(example.needs)
