"""`edgewise test`: the project's own pytest, in an environment that need not have Edgewise."""

import subprocess
from pathlib import Path

import typer

from edgewise.project import MANIFEST, project_root
from edgewise_editor.cli.following import Python
from edgewise_editor.runs.environment import child_environment, nearest_manifest
from edgewise_editor.runs.interpreter import choose_interpreter
from edgewise_editor.runs.session import BOOT

app = typer.Typer()


@app.command(context_settings={"allow_extra_args": True, "ignore_unknown_options": True})
def test(context: typer.Context, python: Python = None) -> None:
    """Run pytest with the project's interpreter. Other arguments go to pytest."""
    root = project_root(Path.cwd())
    command = [choose_interpreter(root, python).path, BOOT, "pytest", *context.args]
    environment = child_environment(root, nearest_manifest(Path.cwd() / MANIFEST))
    raise typer.Exit(subprocess.run(list(map(str, command)), env=environment).returncode)
