"""`edgewise run`: one run of a module, or one for each line of a file of cases."""

from pathlib import Path
from typing import Annotated, Any, NoReturn

import typer

from edgewise.host.protocol import Start
from edgewise.project import Target
from edgewise_editor.cli.following import (
    Python,
    Quiet,
    Store,
    Temporal,
    follow,
    json_option,
    plain_text,
    print_json,
    site_option,
)
from edgewise_editor.runs.session import BlockingSession
from edgewise_editor.runs.site import Site

app = typer.Typer()


def _json(help: str) -> Any:
    return typer.Option(metavar="JSON|@FILE", help=help)


@app.command()
def run(
    file: Annotated[str, typer.Argument(metavar="FILE[:NAME]", help="A module, and its graph.")],
    input: Annotated[str | None, _json("The input. It is {} if left out.")] = None,
    cases: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Run and check each line of a JSONL file.")
    ] = None,
    thread: Annotated[str | None, typer.Option(help="Start from this thread's state.")] = None,
    context: Annotated[str | None, _json("What nodes get as runtime.context.")] = None,
    configurable: Annotated[str | None, _json('What nodes get as config["configurable"].')] = None,
    recursion_limit: Annotated[int | None, typer.Option(min=1, help="The most steps.")] = None,
    python: Python = None,
    temporal: Temporal = None,
    store: Store = None,
    quiet: Quiet = False,
) -> None:
    """Run a graph and print its final state as JSON."""
    if cases and input is not None:
        raise typer.BadParameter("Give --input or --cases, not both.")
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
    if text is None:
        return None
    value = json_option(text, option)
    if not isinstance(value, dict):
        raise typer.BadParameter('It must be an object, as in {"key": "value"}.', param_hint=option)
    return value


def _run_cases(target: Target, path: Path, python: str | None, like: Start, site: Site) -> NoReturn:
    from rich.console import Console
    from rich.progress import track

    from edgewise_editor.runs.cases import read_cases, run_cases

    cases, rows = read_cases(path), []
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
    raise typer.Exit(1 if failed else 0)
