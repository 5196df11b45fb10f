"""`edgewise run`: one run of a module, or one for each line of a file of cases."""

import sys
from pathlib import Path
from typing import Any, NoReturn

import click

from edgewise.host.protocol import Start
from edgewise.project import ProjectError, Target
from edgewise_editor.cli.following import follow, site_option
from edgewise_editor.cli.options import (
    PATH,
    POSITIVE,
    json_object,
    with_file,
    with_python,
    with_quiet,
    with_store,
    with_temporal,
)
from edgewise_editor.cli.printing import plain_text, print_json
from edgewise_editor.runs.session import BlockingSession
from edgewise_editor.runs.site import Site


@click.command()
@with_file
@click.option("--input", metavar="JSON|@FILE", help="The input. It is {} if left out.")
@click.option("--cases", type=PATH, metavar="FILE", help="Run and check each line of a JSONL file.")
@click.option("--thread", help="Start from this thread's state.")
@click.option("--context", metavar="JSON|@FILE", help="What nodes get as runtime.context.")
@click.option(
    "--configurable", metavar="JSON|@FILE", help='What nodes get as config["configurable"].'
)
@click.option("--recursion-limit", type=POSITIVE, help="The most steps.")
@with_python
@with_temporal
@with_store
@with_quiet
def run(
    file: str,
    input: str | None,
    cases: Path | None,
    thread: str | None,
    context: str | None,
    configurable: str | None,
    recursion_limit: int | None,
    python: str | None,
    temporal: str | None,
    store: str | None,
    quiet: bool,
) -> None:
    """Run a graph and print its final state as JSON."""
    if cases and input is not None:
        raise click.UsageError("Give --input or --cases, not both.")
    start = Start(
        _object(input, "--input") or {},
        thread,
        _object(context, "--context"),
        recursion_limit,
        configurable=_object(configurable, "--configurable") or {},
    )
    target, site = Target.parse(file), site_option(temporal, store)
    if cases:
        _run_cases(target, cases, python, start, site)
    follow(BlockingSession(target, python, site), start, quiet)


def _object(text: str | None, option: str) -> dict[str, Any] | None:
    return None if text is None else json_object(text, option)


def _run_cases(target: Target, path: Path, python: str | None, like: Start, site: Site) -> NoReturn:
    from rich.console import Console
    from rich.progress import track

    from edgewise_editor.runs.cases import read_cases, run_cases

    try:
        cases, rows = read_cases(path), []
    except ProjectError as error:
        raise click.BadParameter(str(error), param_hint="--cases") from error
    console = Console(stderr=True, markup=False, emoji=False, highlight=False, soft_wrap=True)
    verdicts = run_cases(target, cases, python, like, site)
    for verdict in track(verdicts, "Cases", len(cases), console=console):
        case, problems = verdict.case, verdict.problems
        for problem in problems:
            console.print(plain_text(f"{path}:{case.line}: {case.name}: {problem}"))
        fields = {"name": case.name, "line": case.line, "run": verdict.run}
        rows.append(fields | {"passed": not problems, "problems": problems})
    failed = sum(not row["passed"] for row in rows)
    print_json({"passed": len(rows) - failed, "failed": failed, "cases": rows})
    console.print(f"{len(rows) - failed} passed, {failed} failed.")
    sys.exit(1 if failed else 0)
