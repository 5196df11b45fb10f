"""`edgewise check`: static checks of modules and node files."""

import os
import sys
from pathlib import Path

import click

from edgewise.errors import GraphError
from edgewise_codegen.checks import Problem
from edgewise_codegen.checks.files import check_files, files_to_check
from edgewise_editor.cli.options import PATH, with_format
from edgewise_editor.cli.printing import counted, print_json

MAX_PROCESSES = 8


@click.command()
@click.argument(
    "paths", nargs=-1, required=True, type=PATH, help="Modules, node.yaml files or folders."
)
@with_format
def check(paths: tuple[Path, ...], format: str) -> None:
    """Find faults in graphs and node.yaml files without running them."""
    problems, count = check_files(files_to_check(paths), min(os.cpu_count() or 1, MAX_PROCESSES))
    if not problems and not count:
        raise GraphError(f"There is no graph and no node.yaml in {', '.join(map(str, paths))}.")
    errors = sum(problem.severity == "error" for problem in problems)
    if format == "json":
        print_json({"problems": [problem.to_json() for problem in problems]})
    else:
        for problem in problems:
            print(_line(problem))
        warnings = len(problems) - errors
        totals = f"{counted(errors, 'error')}, {counted(warnings, 'warning')}."
        print(totals if problems else "No problems.")
    sys.exit(1 if errors else 0)


def _line(problem: Problem) -> str:
    here = Path.cwd()
    path = problem.path.relative_to(here) if problem.path.is_relative_to(here) else problem.path
    line = f"{path}:{problem.line}: {problem.severity}: {problem.message} [{problem.code}]"
    # A node's name may hold a line break or a terminal's escape code.
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in line)
