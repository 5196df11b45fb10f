"""Arguments and options that several commands take."""

import re
import sys
from os.path import expanduser
from pathlib import Path
from typing import Any

import click

from edgewise.project import ProjectError, parse_json, read_text

PATH = click.Path(path_type=Path, readable=False)
POSITIVE = click.IntRange(min=1)
RUN_HELP = "A run's id or number, or last."

with_file = click.argument("file", metavar="FILE[:NAME]", help="A module, and its graph.")
with_format = click.option(
    "--format", type=click.Choice(["text", "json"]), default="text", help="How to print it."
)
with_python = click.option("--python", metavar="EXE", help="The interpreter to run it with.")
with_store = click.option(
    "--store",
    metavar="URL|FILE",
    envvar="EDGEWISE_STORE",
    show_envvar=True,
    help="A PostgreSQL URL or a SQLite file, in place of the project's own store.",
)
with_temporal = click.option(
    "--temporal", metavar="HOST:PORT", help="Run it on this Temporal server's workers."
)
with_quiet = click.option("--quiet", "-q", is_flag=True, help="Do not list the edges as it runs.")


def json_value(text: str, option: str) -> Any:
    """The value of an option that is JSON, or `@FILE`, or `@-` for standard input."""
    try:
        if text == "@-":
            return parse_json(sys.stdin.buffer.read(), "Standard input")
        if text.startswith("@"):
            return parse_json(read_text(Path(expanduser(text[1:]))), text[1:])
        # In an ASCII locale, Python hands over other characters as their bytes.
        return parse_json(text.encode(errors="surrogateescape"), "It")
    except ProjectError as error:
        quoted = f" A string needs quotes: '\"{text}\"'" if re.fullmatch(r"\w[\w ]*", text) else ""
        raise click.BadParameter(f"{error}{quoted}", param_hint=option) from error


def json_object(text: str, option: str) -> dict[str, Any]:
    value = json_value(text, option)
    if not isinstance(value, dict):
        raise click.BadParameter('It must be an object, as in {"key": "value"}.', param_hint=option)
    return value
