"""The `edgewise` command. Each subcommand is a module here; only the one asked for is loaded."""

import atexit
import gc
import io
import os
import sys
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from edgewise.errors import GraphError, did_you_mean

if TYPE_CHECKING:
    import click

COMMANDS = (
    "new",
    "show",
    "check",
    "export",
    "run",
    "resume",
    "runs",
    "trace",
    "diff",
    "coverage",
    "tools",
    "serve",
    "worker",
    "test",
)
HELP = (
    "Draw a state graph, keep it as Python, see every edge that a run takes.\n\n"
    "`edgewise [FILE[:NAME] or FOLDER] [--python EXE]` opens the window.\n\n"
    "`edgewise --version` prints the version."
)


def main(arguments: list[str] | None = None) -> None:
    """Run the command that `arguments` name, and exit with its status."""
    arguments = sys.argv[1:] if arguments is None else arguments
    # A stream that is closed is None, and `print(file=None)` writes to standard output.
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, mode))  # noqa: SIM115
    # Graphs and states hold any script, whatever code page a pipe defaults to.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        _dispatch(arguments)
    except GraphError as error:
        sys.exit(f"Error: {error}")
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        sys.exit(f"Error: {place}{error.strerror or error}")


def _dispatch(arguments: list[str]) -> None:
    first = arguments[0] if arguments else ""
    if first in COMMANDS:
        # Python's last collection would walk all that was imported, only to end the process.
        atexit.register(gc.freeze)
        _invoke(_command(first), f"edgewise {first}", arguments[1:])
    elif first in ("--help", "-h"):
        from click import Group

        _invoke(Group(commands=[*map(_command, COMMANDS)], help=HELP), "edgewise", ["--help"])
    elif first == "--version":
        print(f"edgewise {import_module('importlib.metadata').version('edgewise')}")
    elif first.isalpha() and not Path(first).exists():
        hint = did_you_mean(first, COMMANDS) or " See edgewise --help."
        print(f'Error: "{first}" is not a command, a file or a folder.{hint}', file=sys.stderr)
        sys.exit(2)
    elif len(arguments) <= 1 and not first.startswith("-"):
        # With no options to parse, the window need not wait for click to load.
        from edgewise_editor.workspace.launch import launch

        sys.exit(launch(first or None))
    else:
        _invoke(_command("window"), "edgewise", arguments)


def _command(name: str) -> "click.Command":
    command: click.Command = getattr(import_module(f"{__name__}.{name}"), name)
    return command


def _invoke(command: "click.Command", name: str, arguments: list[str]) -> None:
    command.main(
        arguments,
        name,
        help_option_names=["-h", "--help"],
        show_default=True,
        max_content_width=100,
    )
