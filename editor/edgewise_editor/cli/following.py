"""Shows a run as it goes, and says how it ended."""

import shlex
import sys
from dataclasses import asdict
from pathlib import Path
from typing import NoReturn

import click

from edgewise.errors import GraphError
from edgewise.graph.topology import START
from edgewise.host.protocol import Advanced, Event, Finished, Printed, Request
from edgewise.project import project_root
from edgewise.trace.address import without_password
from edgewise.trace.coverage import edge_text
from edgewise.trace.diff import shown
from edgewise_editor.cli.printing import plain_text, print_json
from edgewise_editor.runs.session import BlockingSession
from edgewise_editor.runs.site import Site

EXIT_CODES = {"done": 0, "failed": 1, "stopped": 1, "paused": 3}


def site_option(temporal: str | None, store: str | None) -> Site:
    try:
        return Site.parse(temporal, store)
    except GraphError as error:
        raise click.UsageError(str(error)) from None


def follow(session: BlockingSession, request: Request, quiet: bool) -> NoReturn:
    """Performs a request, and exits with its status. Ctrl+C stops the run."""
    with session:
        try:
            events = session.perform(request)
            finished = next(event for event in events if _show(event, quiet))
        except KeyboardInterrupt:
            session.stop()
            finished = next(event for event in session.events() if _show(event, quiet))
    for event in session.unread():
        if isinstance(event, Printed):
            _show(event, quiet)
    assert isinstance(finished, Finished)
    conclude(finished, session.root, session.site)


def conclude(finished: Finished, root: Path, site: Site) -> NoReturn:
    where = "" if root == project_root(Path.cwd()) else f", in {root}"
    resume = f"{where}: edgewise resume {finished.run}"
    if site.store:
        resume += f" --store {shlex.quote(without_password(site.store))}"
    if finished.status == "done":
        print_json(finished.result)
        _say(f"Run {finished.run} is done.")
    elif finished.status == "paused":
        state = finished.result if isinstance(finished.result, dict) else {}
        print_json(state | {"__interrupt__": list(map(asdict, finished.questions))})
        for question in finished.questions:
            _say(f"{question.node} asks: {shown(question.value)}")
        form = ("", " --answer JSON", " --answer '{\"ID\": JSON}'")[min(len(finished.questions), 2)]
        _say(f"Run {finished.run} is paused. To go on{resume}{form}")
    elif failure := finished.failure:
        if failure.traceback and failure.node:
            _say(failure.traceback.rstrip())
        _say(f"Error: {failure.message}")
        if failure.install:
            _say("Or name another interpreter with --python.")
        if "recursion_limit" in failure.message and finished.run:
            _say(f"--recursion-limit sets it for a new run. To go on as far again{resume}")
        elif failure.node and failure.node != START:
            _say(f"To go on from {failure.node} once it is fixed{resume}")
    else:
        _say(f"Stopped. To go on{resume}" if finished.run else "Stopped.")
    sys.exit(EXIT_CODES[finished.status])


def _show(event: Event, quiet: bool) -> bool:
    """Writes an event's progress to standard error, and says whether it is the last."""
    if isinstance(event, Printed):
        sys.stderr.write(event.text)
        sys.stderr.flush()
    elif isinstance(event, Advanced) and event.edges and not quiet:
        _say("\n".join(map(edge_text, event.edges)))
    return isinstance(event, Finished)


def _say(text: str) -> None:
    print(plain_text(text), file=sys.stderr)
