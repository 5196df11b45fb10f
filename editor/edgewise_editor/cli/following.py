"""What the commands about runs share: their options, their JSON, and showing a run as it goes."""

import json
import re
import shlex
import sys
from dataclasses import asdict
from os.path import expanduser
from pathlib import Path
from typing import Annotated, Any, Literal, NoReturn

import typer

from edgewise.errors import GraphError
from edgewise.graph.topology import START
from edgewise.host.protocol import Advanced, Event, Finished, Printed, Request
from edgewise.project import ProjectError, project_root, read_text
from edgewise.trace.address import without_password
from edgewise.trace.coverage import edge_text
from edgewise.trace.diff import shown
from edgewise.trace.records import Crossing
from edgewise_editor.runs.environment import parse_json
from edgewise_editor.runs.session import BlockingSession
from edgewise_editor.runs.site import Site

EXIT_CODES = {"done": 0, "failed": 1, "stopped": 1, "paused": 3}

Format = Annotated[Literal["text", "json"], typer.Option(help="How to print it.")]
Python = Annotated[str | None, typer.Option(metavar="EXE", help="The interpreter to run it with.")]
Store = Annotated[
    str | None,
    typer.Option(
        metavar="URL|FILE",
        envvar="EDGEWISE_STORE",
        help="A PostgreSQL URL or a SQLite file, in place of the project's own store.",
    ),
]
Temporal = Annotated[
    str | None, typer.Option(metavar="HOST:PORT", help="Run it on this Temporal server's workers.")
]
AnyTemporal = Annotated[
    str | None,
    typer.Option(metavar="HOST:PORT", help="Has no effect: a run on Temporal is all in its store."),
]
Quiet = Annotated[bool, typer.Option("--quiet", "-q", help="Do not list the edges as it runs.")]


def site_option(temporal: str | None, store: str | None) -> Site:
    try:
        return Site.parse(temporal, store)
    except GraphError as error:
        raise typer.BadParameter(str(error)) from None


def json_option(text: str, option: str) -> Any:
    """The value of an option that is JSON, or `@FILE`, or `@-` for standard input."""
    try:
        if text == "@-":
            return parse_json(sys.stdin.buffer.read().decode("utf-8-sig"), "Standard input")
        if text.startswith("@"):
            return parse_json(read_text(Path(expanduser(text[1:]))), text[1:])
        # In an ASCII locale, Python hands over other characters as their bytes.
        return parse_json(text.encode(errors="surrogateescape").decode(), "It")
    except (ProjectError, UnicodeDecodeError) as error:
        quoted = f" A string needs quotes: '\"{text}\"'" if re.fullmatch(r"\w[\w ]*", text) else ""
        raise typer.BadParameter(f"{error}{quoted}", param_hint=option) from error


def print_json(value: Any, compact: bool = False) -> None:
    print(json.dumps(value, ensure_ascii=False, indent=None if compact else 2))


def crossing_json(crossing: Crossing) -> dict[str, Any]:
    fields = ("step", "source", "target", "kind", "label", "router", "untaken", "time", "task")
    return {name: getattr(crossing, name) for name in fields}


def plain_text(text: str) -> str:
    """Stored text for a terminal, without the control characters that would steer it."""
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", lambda found: repr(found[0])[1:-1], text)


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
    raise typer.Exit(EXIT_CODES[finished.status])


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
