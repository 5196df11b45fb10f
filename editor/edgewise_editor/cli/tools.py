"""`edgewise tools`: list, find and call the tools of the project's MCP servers."""

import sys
import warnings
from pathlib import Path
from typing import Any

import click

from edgewise.project import SETTINGS_FILE, project_root
from edgewise.tools import RemoteTool, ToolError, call_tool, find_tools, server_tools
from edgewise.tools.calls import Catalog, catalog
from edgewise_editor.cli.options import POSITIVE, json_object, with_format
from edgewise_editor.cli.printing import plain_text, print_json


@click.group()
def tools() -> None:
    """List, find and call MCP tools."""


@tools.command("list")
@click.argument("server", required=False, help="Only this one.")
@with_format
def list_tools(server: str | None, format: str) -> None:
    """List the tools of the project's servers. Exits with 1 if one does not answer."""
    root = project_root(Path.cwd())
    found, problems = Catalog(server_tools(server, root=root), {}) if server else catalog(root)
    _print([_fields(tool) for tool in found], format)
    if problems:
        raise ToolError("\n".join(problems.values()))
    if not found:
        print(f"No tools. Name a server under [tools] in {root / SETTINGS_FILE}.", file=sys.stderr)


@tools.command()
@click.argument("request", help="What you want done, in your own words.")
@click.option("--limit", type=POSITIVE, default=5, help="The most tools to list.")
@click.option(
    "--embeddings/--no-embeddings",
    default=None,
    help="Rank by meaning. The default is under [find].",
)
@with_format
def find(request: str, limit: int, embeddings: bool | None, format: str) -> None:
    """Rank the tools of all servers for a request. Exits with 1 if none fits."""
    from edgewise.tools.settings import read_tool_settings

    root = project_root(Path.cwd())
    model = embeddings and (read_tool_settings(root).find.embeddings or True)
    with warnings.catch_warnings(record=True) as silent:
        ranked = find_tools(request, limit=limit, embeddings=model, root=root)
    for warning in silent:
        print(plain_text(str(warning.message)), file=sys.stderr)
    _print([_fields(tool) | {"score": score} for tool, score in ranked], format)
    if not ranked:
        raise ToolError("No tool's description shares a word with that. Try --embeddings.")


@tools.command()
@click.argument("server", help="Its name under [tools] in edgewise.toml.")
@click.argument("tool", help="Its name in `edgewise tools list`.")
@click.argument("arguments", metavar="[JSON|@FILE]", default="{}", help="The arguments, an object.")
def call(server: str, tool: str, arguments: str) -> None:
    """Call a tool and print its result as JSON."""
    given = json_object(arguments, "JSON")
    print_json(call_tool(server, tool, given, root=project_root(Path.cwd())))


def _fields(tool: RemoteTool) -> dict[str, Any]:
    return {name: getattr(tool, name) for name in ("server", "name", "description", "input_schema")}


def _print(tools: list[dict[str, Any]], format: str) -> None:
    if format == "json":
        print_json({"tools": tools})
        return
    titles = [f"{tool['server']} {tool['name']}" for tool in tools]
    width = max(map(len, titles), default=0)
    for title, tool in zip(titles, tools, strict=True):
        summary = tool["description"].strip().partition("\n")[0]
        print(plain_text(f"{title:<{width}}  {summary}"))
