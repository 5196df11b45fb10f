"""`edgewise check`: static checks of modules and node files."""

import json
import os
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from edgewise.errors import GraphError
from edgewise_codegen.checks import Problem
from edgewise_codegen.checks.files import check_files, files_to_check

app = typer.Typer()

MAX_PROCESSES = 8


class Format(StrEnum):
    TEXT = "text"
    JSON = "json"


@app.command()
def check(
    paths: Annotated[list[Path], typer.Argument(help="Modules, node.yaml files or folders.")],
    form: Annotated[
        Format, typer.Option("--format", help="How to print the problems.")
    ] = Format.TEXT,
) -> None:
    """Find faults in graphs and node.yaml files without running them."""
    problems, count = check_files(files_to_check(paths), min(os.cpu_count() or 1, MAX_PROCESSES))
    if not problems and not count:
        raise GraphError(f"There is no graph and no node.yaml in {', '.join(map(str, paths))}.")
    errors = sum(problem.severity == "error" for problem in problems)
    if form is Format.JSON:
        report = {"problems": [problem.to_json() for problem in problems]}
        print(json.dumps(report, indent=2, ensure_ascii=False))
    else:
        for problem in problems:
            print(_line(problem))
        warnings = len(problems) - errors
        totals = f"{_counted(errors, 'error')}, {_counted(warnings, 'warning')}."
        print(totals if problems else "No problems.")
    raise typer.Exit(1 if errors else 0)


def _line(problem: Problem) -> str:
    here = Path.cwd()
    path = problem.path.relative_to(here) if problem.path.is_relative_to(here) else problem.path
    line = f"{path}:{problem.line}: {problem.severity}: {problem.message} [{problem.code}]"
    # A node's name may hold a line break or a terminal's escape code.
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in line)


def _counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"
