"""`edgewise runs`: list, search and delete the project's stored runs."""

import os
import time
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from edgewise.project import project_root
from edgewise.trace.records import RunInfo
from edgewise.trace.store import store_path
from edgewise_editor.cli.following import AnyTemporal, Format, Store, plain_text, print_json
from edgewise_editor.runs.history import store_here

LONGEST_SUMMARY = 60

app = typer.Typer()


@app.command()
def runs(
    search: Annotated[str, typer.Option(help="Words in a run's input, module or status.")] = "",
    limit: Annotated[int | None, typer.Option(min=1, help="List only the newest.")] = None,
    delete: Annotated[list[str] | None, typer.Option(metavar="RUN", help="Delete a run.")] = None,
    format: Format = "text",
    store: Store = None,
    temporal: AnyTemporal = None,
) -> None:
    """List the stored runs, newest first."""
    found: list[RunInfo] = []
    if delete or store or store_path(project_root(Path.cwd())).exists():
        with store_here(store) as opened:
            if delete:
                found = list({(run := opened.run(ref)).id: run for ref in delete}.values())
                for run in found:
                    opened.delete(run.id)
            else:
                found = opened.runs(search=search, limit=limit)
    if format == "json":
        rows = [{"run": run.id, **asdict(run)} for run in found]
        print_json({"deleted" if delete else "runs": rows})
    elif delete:
        print("\n".join(f"Deleted run {run.id}." for run in found))
    else:
        print("\n".join(map(_line, found)) or "No runs.")


def _line(run: RunInfo) -> str:
    when = time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(run.started))
    graph = f"{os.path.basename(run.module)}:{run.graph}"
    summary = run.summary[:LONGEST_SUMMARY] + "…" * (len(run.summary) > LONGEST_SUMMARY)
    return plain_text(f"{run.number:>4}  {run.id}  {when}  {run.status:<7}  {graph}  {summary}")
