"""`edgewise tools`: list, find and call the tools of the project's MCP servers."""

import sys
import warnings
from pathlib import Path
from typing import Annotated, Any

import typer

from edgewise.project import SETTINGS_FILE, project_root
from edgewise.tools import RemoteTool, ToolError, call_tool, find_tools, server_tools
from edgewise.tools.calls import Catalog, catalog
from edgewise_editor.cli.following import Format, json_option, plain_text, print_json

app = typer.Typer(help="List, find and call MCP tools.", no_args_is_help=True)


@app.command("list")
def list_tools(
    server: Annotated[str | None, typer.Argument(help="Only this one.")] = None,
    format: Format = "text",
) -> None:
    """List the tools of the project's servers. Exits with 1 if one does not answer."""
    root = project_root(Path.cwd())
    tools, problems = Catalog(server_tools(server, root=root), {}) if server else catalog(root)
    _print([_fields(tool) for tool in tools], format)
    if problems:
        raise ToolError("\n".join(problems.values()))
    if not tools:
        print(f"No tools. Name a server under [tools] in {root / SETTINGS_FILE}.", file=sys.stderr)


@app.command()
def find(
    request: Annotated[str, typer.Argument(help="What you want done, in your own words.")],
    limit: Annotated[int, typer.Option(min=1)] = 5,
    embeddings: Annotated[
        bool | None, typer.Option(help="Rank by meaning. The default is under [find].")
    ] = None,
    format: Format = "text",
) -> None:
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


@app.command()
def call(
    server: str,
    tool: str,
    arguments: Annotated[str, typer.Argument(metavar="JSON|@FILE")] = "{}",
) -> None:
    """Call a tool and print its result as JSON."""
    given = json_option(arguments, "JSON")
    if not isinstance(given, dict):
        raise typer.BadParameter('The arguments must be an object, as in {"key": "value"}.')
    print_json(call_tool(server, tool, given, root=project_root(Path.cwd())))


def _fields(tool: RemoteTool) -> dict[str, Any]:
    return {name: getattr(tool, name) for name in ("server", "name", "description", "input_schema")}


def _print(tools: list[dict[str, Any]], format: Format) -> None:
    if format == "json":
        print_json({"tools": tools})
        return
    titles = [f"{tool['server']} {tool['name']}" for tool in tools]
    width = max(map(len, titles), default=0)
    for title, tool in zip(titles, tools, strict=True):
        summary = tool["description"].strip().partition("\n")[0]
        print(plain_text(f"{title:<{width}}  {summary}"))
