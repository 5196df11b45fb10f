"""`edgewise test`: the project's own pytest, in an environment that need not have Edgewise."""

import subprocess
import sys
from pathlib import Path

import click

from edgewise.project import MANIFEST, project_root
from edgewise_editor.cli.options import with_python
from edgewise_editor.runs.environment import child_environment, nearest_manifest
from edgewise_editor.runs.interpreter import choose_interpreter
from edgewise_editor.runs.session import BOOT


@click.command(context_settings={"ignore_unknown_options": True})
@click.argument("arguments", nargs=-1, type=click.UNPROCESSED, help="For pytest.")
@with_python
def test(arguments: tuple[str, ...], python: str | None) -> None:
    """Run pytest with the project's interpreter. Other arguments go to pytest."""
    root = project_root(Path.cwd())
    command = [choose_interpreter(root, python).path, BOOT, "pytest", *arguments]
    environment = child_environment(root, nearest_manifest(Path.cwd() / MANIFEST))
    sys.exit(subprocess.run(list(map(str, command)), env=environment).returncode)
