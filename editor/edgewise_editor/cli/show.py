"""`edgewise show`: a module's topology, without running it."""

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from edgewise.project import Target
from edgewise_codegen.export.diagrams import as_json
from edgewise_codegen.files import write_atomically
from edgewise_codegen.model import Graph
from edgewise_codegen.read import find_graph, read_module
from edgewise_editor.cli.options import PATH, with_file
from edgewise_editor.pictures import FORMATS, picture

if TYPE_CHECKING:
    from edgewise_codegen.layout.file import Layout


@click.command()
@with_file
@click.option(
    "--format",
    type=click.Choice(["json", "mermaid", "plantuml", "svg", "png"]),
    help="The default follows the output's ending, else mermaid. JSON lists all graphs.",
)
@click.option("--expand", is_flag=True, help="Flatten subgraphs.")
@click.option("--output", "-o", type=PATH, help="Write here instead of to stdout.")
def show(file: str, format: str | None, expand: bool, output: Path | None) -> None:
    """Print a module's topology, without running it."""
    ending = output.suffix.lower() if output else ""
    format = format or (FORMATS | {".json": "json"}).get(ending, "mermaid")
    if format == "png" and output is None and sys.stdout.isatty():
        raise click.UsageError("A PNG cannot go to a terminal. Name a file with -o.")
    if ending == ".py":
        raise click.UsageError(f"{output} is a Python file, and this is not Python.")
    target = Target.parse(file)
    module = read_module(target.path)
    graph = find_graph(module, target.name)
    if format == "json":
        graphs = [as_json(g, expand=expand) for g in ([graph] if target.name else module.graphs)]
        data = (json.dumps({"graphs": graphs}, ensure_ascii=False, indent=2) + "\n").encode(
            errors="backslashreplace"
        )
    else:
        layout = _saved_layout(graph) if format in ("svg", "png") else None
        data = picture(graph.topology, format, layout, expand=expand)
        if len(module.graphs) > 1 and not target.name:
            ids = ", ".join(each.id for each in module.graphs)
            print(f"This is {graph.id}. FILE:NAME picks one of: {ids}.", file=sys.stderr)
        for part in graph.unresolved:
            print(f"{part.place.path}:{part.place.line}: {part.reason}", file=sys.stderr)
    if output is None:
        sys.stdout.buffer.write(data)
    elif output.is_fifo() or output.is_char_device():
        output.write_bytes(data)
    else:
        write_atomically(output, data)


def _saved_layout(graph: Graph) -> "Layout | None":
    from edgewise_codegen.layout.file import load_layouts

    layouts, warning = load_layouts(graph.path)
    if warning:
        print(warning, file=sys.stderr)
    return layouts.get(graph.id)
