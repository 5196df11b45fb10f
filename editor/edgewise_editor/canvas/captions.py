"""The words that explain the canvas: tooltips, and the hints along its top and bottom."""

from html import escape

from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QFontMetricsF, QPainter

from edgewise.graph.topology import Edge
from edgewise_codegen.layout.file import Note
from edgewise_codegen.layout.strokes import STROKES
from edgewise_editor.canvas.faces import CENTER, scalable_font, write
from edgewise_editor.canvas.intent import title_of
from edgewise_editor.canvas.pointer import Hit
from edgewise_editor.canvas.scene import Scene
from edgewise_editor.canvas.surface import Surface
from edgewise_editor.theme import theme

EMPTY_GRAPH = "Drag a node here from the palette, or double-click to add one"
LONGEST_DETAIL = 1500
ZONE_TIPS = {
    "port": "Drag to connect",
    "head": "Drag to another node",
    "tail": "Drag to another node",
    "toggle": "Expand or collapse this subgraph (E)",
    "corner": "Drag to resize",
}


def tooltip(scene: Scene, hit: Hit) -> str:
    """Rich text in which the user's words stay plain. Over empty space: the unplaced wiring."""
    item = hit.item
    if hit.zone in ZONE_TIPS:
        return ZONE_TIPS[hit.zone]
    if isinstance(item, Note):
        return ""
    if item is None:
        return _as_html(scene.unresolved.get(None, []))
    lines = [title_of(item)]
    if isinstance(item, Edge):
        lines.append(STROKES[item.kind].meaning)
    elif isinstance(item, str):
        if (box := scene.box_of(item)) and (node := box.node):
            lines += [f"Writes {', '.join(node.writes)}"] if node.writes else []
            lines += ["Waits until nothing else can run"] if node.defer else []
        lines += ["Its output is pinned"] if item in scene.pinned else []
        lines += scene.unresolved.get(item, [])
        if scene.overlay and (run := scene.overlay.nodes.get(item)) and (run.detail or run.error):
            lines.append((run.detail or run.error)[-LONGEST_DETAIL:])
    if reason := scene.lock_on(item):
        lines.append(f"Locked: {reason}")
    lines += (f"{p.severity.capitalize()}: {p.message}" for p in scene.problems if p.part == item)
    return _as_html(lines)


def unresolved_notice(scene: Scene) -> tuple[str, QRectF] | None:
    """What to say, and where, about wiring that has no node to be marked on."""
    if not (reasons := scene.unresolved.get(None)):
        return None
    places = "1 place" if len(reasons) == 1 else f"{len(reasons)} places"
    text = f"Wiring in {places} depends on run-time values"
    return text, QRectF(QPointF(14, 14), _size_of(text).size())


def paint_captions(painter: QPainter, surface: Surface, hint: str) -> None:
    scene, camera, size = surface.scene, surface.camera, surface.size()
    if notice := unresolved_notice(scene):
        _paint_chip(painter, *notice, "amber")
    if hint:
        rect = _size_of(hint)
        rows = size.height() - 14 - rect.height(), 46 if notice else 14, size.height() / 2
        spots = [rect.translated(14, y) for y in rows]
        spots = [spot for spot in spots if not spot.intersects(QRectF(surface.covered))] or spots
        best = min(spots, key=lambda spot: surface.hidden_by(spot, camera))
        _paint_chip(painter, hint, best, "muted")
    elif len(scene.diagram.boxes) == 2 and not scene.topology.edges and not scene.read_only:
        rect = _size_of(EMPTY_GRAPH)
        rect.moveCenter(QPointF(size.width() // 2, size.height() // 2))
        _paint_chip(painter, EMPTY_GRAPH, rect, "muted")


def _size_of(text: str) -> QRectF:
    return QRectF(0, 0, QFontMetricsF(scalable_font(12)).horizontalAdvance(text) + 24, 26)


def _paint_chip(painter: QPainter, text: str, rect: QRectF, ink: str) -> None:
    painter.setPen(theme.color("border"))
    painter.setBrush(theme.color("panel"))
    painter.drawRoundedRect(rect.adjusted(0.5, 0.5, -0.5, -0.5), 6, 6)
    write(painter, rect, text, scalable_font(12), ink, CENTER)


def _as_html(lines: list[str]) -> str:
    text = escape("\n".join(lines[:20]))
    wrap = "pre-wrap" if any(len(line) > 70 for line in lines) else "pre"
    return f'<p style="white-space: {wrap}">{text}</p>' if text else ""
