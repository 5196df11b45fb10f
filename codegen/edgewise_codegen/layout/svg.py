"""A graph as an SVG picture, drawn as the canvas draws it."""

from collections.abc import Iterator, Sequence
from html import escape
from textwrap import wrap

from edgewise.graph.topology import Topology
from edgewise_codegen.layout.colors import MONO, SANS, Colors, box_colors, load_colors, role_look
from edgewise_codegen.layout.diagram import draw
from edgewise_codegen.layout.figures import Box
from edgewise_codegen.layout.file import Layout, Note
from edgewise_codegen.layout.geometry import Point, Rect, corners, one_line, text_width, union
from edgewise_codegen.layout.labels import ROOM_FOR_COUNT
from edgewise_codegen.layout.strokes import STROKES, arrowheads, shaft
from edgewise_codegen.layout.wiring import Wire

MARGIN = 28


def render_svg(
    topology: Topology, layout: Layout | None = None, *, expand: bool = False, dark: bool = False
) -> str:
    diagram, colors = draw(topology, layout, expand=expand), load_colors(dark)
    notes = layout.notes if layout and not expand else ()
    page = union([diagram.bounds, *(note.rect for note in notes)]).grown(MARGIN)
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{page.width:.0f}"'
        f' height="{page.height:.0f}" font-family="{", ".join(SANS)}, sans-serif"'
        f' viewBox="{page.left:.0f} {page.top:.0f} {page.width:.0f} {page.height:.0f}">',
        _rect(page, 0, colors.canvas, "none"),
    ]
    for note in notes:
        lines += _note(note, colors)
    for each, origin in diagram.nested():
        lines.append(f'<g transform="translate({_xy(origin)})">')
        for wire in each.wiring.wires.values():
            lines += _edge(wire, colors)
        for box in each.index.rects:
            lines += _box(box, colors)
        for wire in each.wiring.wires.values():
            lines += _label(wire, colors)
        lines.append("</g>")
    return "\n".join([*lines, "</svg>", ""])


def _edge(wire: Wire, colors: Colors) -> Iterator[str]:
    stroke, points = STROKES[wire.edge.kind], wire.route.points
    yield _path(shaft(points), colors.edge, stroke.width, stroke.dashes)
    for polygon in arrowheads(points, stroke):
        yield f'<polygon points="{" ".join(map(_xy, polygon))}" fill="{colors.edge}"/>'


def _label(wire: Wire, colors: Colors) -> Iterator[str]:
    if (room := wire.route.label) and wire.text is not None:
        rect = Rect.around(room.center, room.width - ROOM_FOR_COUNT, room.height)
        yield _rect(rect, rect.height / 2, colors.canvas, colors.edge)
        yield _text(wire.text, rect.center, rect.width - 12, 11, colors.text, centered=True)


def _box(box: Box, colors: Colors) -> Iterator[str]:
    rect = box.rect
    fill, outline, ink = (getattr(colors, token) for token in box_colors(box.shape))
    if box.stem:
        yield _path(box.stem, colors.edge, 1.5)
    yield _rect(rect, box.radius, fill, outline)
    if box.shape in ("start", "end", "pill"):
        mono = box.shape == "pill"
        weight = 400 if mono else 700
        yield _text(box.title, rect.center, rect.width - 16, 11, ink, weight, mono, centered=True)
        return
    tint = getattr(colors, role_look(box.node.role)[1]) if box.node else colors.red
    yield _rect(Rect.around((rect.left + 16, rect.top + 26), 4, 28), 2, tint, "none")
    writes = one_line(", ".join(box.node.writes)) if box.node else "no such node"
    left, room = rect.left + 30, rect.width - 42
    yield _text(box.title, (left, rect.top + (18 if writes else 26)), room, 14, ink, 600)
    if writes:
        yield _text(writes, (left, rect.top + 37), room, 11, colors.muted, mono=True)


def _note(note: Note, colors: Colors) -> Iterator[str]:
    yield _rect(note.rect, 6, colors.amber_soft, "none")
    room = note.width - 24
    rows = []
    for line in note.text.splitlines():
        letter = text_width(line, 12) / len(line) if line else 1
        rows += wrap(line, max(1, int(room / letter))) or [""]
    for row, line in enumerate(rows[: max(1, int((note.height - 16) // 17))]):
        yield _text(
            one_line(line), (note.x + 12, note.y + 18 + 17 * row), 2 * room, 12, colors.text
        )


def _xy(point: Point) -> str:
    return f"{point[0]:.1f},{point[1]:.1f}"


def _path(points: Sequence[Point], color: str, width: float, dashes: Sequence[float] = ()) -> str:
    curves = "".join(f" L{_xy(a)} Q{_xy(b)} {_xy(c)}" for a, b, c in corners(points))
    pattern = f' stroke-dasharray="{" ".join(map(str, dashes))}"' if dashes else ""
    return (
        f'<path d="M{_xy(points[0])}{curves} L{_xy(points[-1])}" fill="none" stroke="{color}"'
        f' stroke-width="{width}"{pattern}/>'
    )


def _rect(rect: Rect, radius: float, fill: str, outline: str) -> str:
    return (
        f'<rect x="{rect.left:.1f}" y="{rect.top:.1f}" width="{rect.width:.1f}"'
        f' height="{rect.height:.1f}" rx="{radius:g}" fill="{fill}" stroke="{outline}"/>'
    )


def _text(
    text: str,
    at: Point,
    room: float,
    size: int,
    color: str,
    weight: int = 400,
    mono: bool = False,
    *,
    centered: bool = False,
) -> str:
    while len(text) > 1 and text_width(text, size, mono=mono) > room:
        text = text[:-2] + "…"
    family = f' font-family="{", ".join(MONO)}, monospace"' if mono else ""
    anchor = ' text-anchor="middle"' if centered else ""
    return (
        f'<text x="{at[0]:.1f}" y="{at[1] + 0.35 * size:.1f}" font-size="{size}" fill="{color}"'
        f' font-weight="{weight}"{family}{anchor}>{escape(text)}</text>'
    )
