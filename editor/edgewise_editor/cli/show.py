"""`edgewise show`: a module's topology, without running it."""

import json
import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from edgewise.project import Target
from edgewise_codegen.export.diagrams import as_json, as_mermaid, as_plantuml
from edgewise_codegen.files import write_atomically
from edgewise_codegen.model import Graph
from edgewise_codegen.read import find_graph, read_module

Format = Literal["json", "mermaid", "plantuml", "svg", "png"]

app = typer.Typer()


@app.command()
def show(
    file: Annotated[str, typer.Argument(metavar="FILE[:NAME]", help="A module, and its graph.")],
    format: Annotated[Format, typer.Option(help="JSON lists all graphs in the file.")] = "mermaid",
    expand: Annotated[bool, typer.Option("--expand", help="Flatten subgraphs.")] = False,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Write here instead of to stdout.")
    ] = None,
) -> None:
    """Print a module's topology, without running it."""
    if format == "png" and output is None and sys.stdout.isatty():
        raise typer.BadParameter("A PNG cannot go to a terminal. Name a file with -o.")
    if output is not None and output.suffix == ".py":
        raise typer.BadParameter(f"{output} is a Python file, and this is not Python.")
    target = Target.parse(file)
    module = read_module(target.path)
    graph = find_graph(module, target.name)
    if format == "json":
        graphs = [as_json(g, expand=expand) for g in ([graph] if target.name else module.graphs)]
        data = (json.dumps({"graphs": graphs}, ensure_ascii=False, indent=2) + "\n").encode(
            errors="backslashreplace"
        )
    else:
        data = _picture(graph, format, expand)
        if len(module.graphs) > 1 and not target.name:
            ids = ", ".join(each.id for each in module.graphs)
            print(f"This is {graph.id}. FILE:NAME picks one of: {ids}.", file=sys.stderr)
        for part in graph.unresolved:
            print(f"{part.place.path}:{part.place.line}: {part.reason}", file=sys.stderr)
    if output is None:
        sys.stdout.buffer.write(data)
    else:
        write_atomically(output, data)


def _picture(graph: Graph, format: Format, expand: bool) -> bytes:
    if format in ("mermaid", "plantuml"):
        write = as_mermaid if format == "mermaid" else as_plantuml
        return write(graph.topology, expand=expand).encode()

    from edgewise_codegen.layout.file import load_layouts

    layouts, warning = load_layouts(graph.path)
    if warning:
        print(warning, file=sys.stderr)
    if format == "svg":
        from edgewise_codegen.layout.svg import render_svg

        return render_svg(graph.topology, layouts.get(graph.id), expand=expand).encode()

    from edgewise_editor.canvas.image import render_png

    return render_png(graph.topology, layouts.get(graph.id), expand=expand)
