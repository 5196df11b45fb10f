"""`edgewise trace`: every edge that a stored run crossed."""

import sys
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from functools import lru_cache
from itertools import accumulate
from typing import Any

import click

from edgewise.collector import collector_paused
from edgewise.host.recorded import open_questions
from edgewise.trace.coverage import edge_text
from edgewise.trace.diff import LONGEST_SHOWN, path_taken, shown
from edgewise.trace.log import RunLog
from edgewise.trace.records import Crossing, Task
from edgewise.trace.store import code_changes
from edgewise.trace.values import Value
from edgewise_editor.cli.options import RUN_HELP, with_format, with_store
from edgewise_editor.cli.printing import crossing_json, plain_text, print_json
from edgewise_editor.runs.history import store_here

# The state on every edge grows with the square of a run's length, as do updates that repeat it.
MOST_STATE_BYTES = 10_000_000
# Indenting takes several times as long, and nobody reads so many by eye.
MOST_INDENTED_EDGES = 1_000
RESUMED = "Resumed with changed code."
# The fields of each kind of note that the text shows.
SUMMARIZED = {
    "model": ("model", "version", "tokens", "skipped", "answer"),
    "match": ("rule", "picked", "reason", "scores"),
    "tool": ("tool", "server", "instance", "error"),
}


@click.command()
@click.argument("run", default="last", help=RUN_HELP)
@with_format
@click.option(
    "--state/--no-state",
    default=None,
    help="Give the state on each edge in JSON. The default: unless over 10 MB.",
)
@with_store
def trace(run: str, format: str, state: bool | None, store: str | None) -> None:
    """Print the edges that a run crossed."""
    with store_here(store) as opened, collector_paused():
        log = opened.log(run)
        if format == "json":
            with_state = _states_fit(log) if state is None else state
            data = _as_json(log, with_state, bool(state) or _updates_fit(log))
            print_json(data, compact=len(log.crossings) > MOST_INDENTED_EDGES)
        else:
            print(plain_text("\n".join(_lines(log))))


def _lines(log: RunLog) -> list[str]:
    info = log.info
    lines = [f"Run {info.id} of {info.module}:{info.graph} is {info.status}."]
    noted = {id: task for id, task in log.tasks.items() if task.notes and task.status != "dropped"}
    changes = [note.time for note in code_changes(log)]
    for crossing in path_taken(log):
        while changes and changes[0] < crossing.time:
            lines.append(RESUMED)
            del changes[0]
        if task := noted.pop(crossing.task, None):
            lines += _notes(task)
        line = f"{crossing.step:>5}  {edge_text(crossing.edge)}"
        if crossing.router:
            untaken = f", not {', '.join(crossing.untaken)}" if crossing.untaken else ""
            line += f"  by {crossing.router}{untaken}"
        if worker := log.tasks[crossing.task].worker:
            line += f"  on {worker}"
        lines.append(line)
    lines += [RESUMED] * len(changes)
    lines += [line for task in noted.values() for line in _notes(task)]
    lines += [
        f"Not taken after an edit: {edge_text(c.edge)}" for c in log.crossings if c.superseded
    ]
    lines += [f"{join.target} waits for {', '.join(join.awaited)}." for join in log.waiting()]
    lines += [f"{asked.node} asks: {shown(asked.value)}" for asked in open_questions(log)]
    return [*lines, info.error] if info.error else lines


def _notes(task: Task) -> Iterator[str]:
    """A line for each call of a model or a tool, and for each rule that picked something."""
    for note in task.notes:
        if note.kind in SUMMARIZED and isinstance(data := note.data.json(), dict):
            said = (f"{key} {_brief(data[key])}" for key in SUMMARIZED[note.kind] if data.get(key))
            yield f"{task.step:>5}  {task.node}: {', '.join(said)}"
            for left in data.get("failovers") or ():
                yield f"{'':>9}failover {_brief(left)}"


def _brief(value: Any) -> str:
    match value:
        case {"instance": instance, "reason": reason}:
            return f"from {instance}: {reason}"
        case str() if len(value) < LONGEST_SHOWN and "\n" not in value:
            return value
    return shown(value)


def _as_json(log: RunLog, with_state: bool, with_update: bool) -> dict[str, Any]:
    plain = lru_cache(maxsize=1024)(Value.json)

    def edge(crossing: Crossing) -> dict[str, Any]:
        fields = crossing_json(crossing)
        if with_update:
            fields["update"] = {key: plain(v) for key, v in log.tasks[crossing.task].update}
        if crossing.payload is not None:
            fields["payload"] = plain(crossing.payload)
        if with_state:
            step = log.step_of(crossing)
            fields["state"] = step and {key: plain(v) for key, v in log.state(step).items()}
        return fields

    return {
        "run": log.info.id,
        **asdict(log.info),
        "edges": list(map(edge, path_taken(log))),
        "superseded": [edge(crossing) for crossing in log.crossings if crossing.superseded],
        "tasks": [_task(task) for task in log.tasks.values() if task.status != "dropped"],
        "questions": list(map(asdict, open_questions(log))),
        "code_changed": [note.time for note in code_changes(log)],
        "waiting": [join._asdict() for join in log.waiting()],
    }


def _task(task: Task) -> dict[str, Any]:
    fields = ("id", "node", "step", "status", "start", "end", "attempts", "worker")
    return {name: getattr(task, name) for name in fields} | {
        "failures": list(map(asdict, task.failures)),
        "notes": [{"kind": note.kind, "data": note.data.json()} for note in task.notes],
    }


def _states_fit(log: RunLog) -> bool:
    steps = filter(None, map(log.step_of, log.crossings))
    return _fit("state", (value.size for step in steps for value in log.state(step).values()))


def _updates_fit(log: RunLog) -> bool:
    updates = (log.tasks[crossing.task].update for crossing in log.crossings)
    return _fit("update", (value.repeated for update in updates for _, value in update))


def _fit(what: str, sizes: Iterable[int]) -> bool:
    if all(total <= MOST_STATE_BYTES for total in accumulate(sizes)):
        return True
    print(f"The {what} on each edge is left out, as it is large. --state adds it.", file=sys.stderr)
    return False
