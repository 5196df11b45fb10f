"""`edgewise runs`: list, search and delete the project's stored runs."""

import os
import time
from dataclasses import asdict
from pathlib import Path

import click

from edgewise.project import project_root
from edgewise.trace.records import RunInfo
from edgewise.trace.store import store_path
from edgewise_editor.cli.options import POSITIVE, with_format, with_store
from edgewise_editor.cli.printing import plain_text, print_json
from edgewise_editor.runs.history import store_here

LONGEST_SUMMARY = 60


@click.command()
@click.option(
    "--search", metavar="WORDS", help="In a run's input, module, thread, status or error."
)
@click.option("--limit", type=POSITIVE, help="List only the newest.")
@click.option("--delete", multiple=True, metavar="RUN", help="Delete a run.")
@with_format
@with_store
def runs(
    search: str | None, limit: int | None, delete: tuple[str, ...], format: str, store: str | None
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
                found = opened.runs(search=search or "", limit=limit)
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
