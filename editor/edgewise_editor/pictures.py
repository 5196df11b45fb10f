"""A topology as a diagram or a picture, for `edgewise show` and the window alike."""

from typing import TYPE_CHECKING

from edgewise.graph.topology import Topology
from edgewise_codegen.export.diagrams import as_mermaid, as_plantuml

if TYPE_CHECKING:
    from edgewise_codegen.layout.file import Layout

FORMATS = {".png": "png", ".svg": "svg", ".mmd": "mermaid", ".puml": "plantuml"}


def picture(
    topology: Topology, format: str, layout: "Layout | None" = None, *, expand: bool = False
) -> bytes:
    if format in ("mermaid", "plantuml"):
        write = as_mermaid if format == "mermaid" else as_plantuml
        return write(topology, expand=expand).encode()
    if format == "svg":
        from edgewise_codegen.layout.svg import render_svg

        return render_svg(topology, layout, expand=expand).encode()

    from edgewise_editor.canvas.image import render_png

    return render_png(topology, layout, expand=expand)
