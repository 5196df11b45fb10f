"""How each part looks, given the selection, the problems and the run. Colours are theme tokens."""

from typing import NamedTuple

from edgewise.graph.topology import Edge, EdgeKind, Router
from edgewise_codegen.layout.colors import box_colors
from edgewise_codegen.layout.diagram import Diagram
from edgewise_codegen.layout.figures import Box
from edgewise_codegen.layout.geometry import one_line
from edgewise_codegen.layout.labels import ROOM_FOR_COUNT
from edgewise_codegen.layout.wiring import Wire
from edgewise_editor.canvas.overlay import NodeRun
from edgewise_editor.canvas.scene import Scene

STATUS_COLORS = {"running": "accent", "waiting": "amber", "paused": "amber", "failed": "red"}
SEVERITY_MARKS = {"error": ("alert-circle", "red"), "warning": ("alert", "amber")}
LOCK = ("lock", "muted")

Badge = tuple[str, str]
"""An icon's name and colour."""


class Face(NamedTuple):
    """All that decides the picture of a box or a label, so equal faces can share one."""

    shape: str
    width: float
    height: float
    title: str
    fill: str
    outline: str
    ink: str
    role: str = ""
    subtitle: str = ""
    subtitle_ink: str = "muted"
    status: str = ""
    status_ink: str = "muted"
    bold_outline: bool = False
    dashed: bool = False
    faded: bool = False
    selected: bool = False
    breakpoint: bool = False
    toggle: str = ""
    badges: tuple[Badge, ...] = ()


class Line(NamedTuple):
    kind: EdgeKind
    color: str
    extra_width: float = 0


def box_face(scene: Scene, diagram: Diagram, box: Box) -> Face:
    part, node, overlay = box.part, box.node, scene.overlay
    fill, outline, ink = box_colors(box.shape)
    subtitle, subtitle_ink = "no such node" if box.shape == "missing" else "", "muted"
    role = toggle = ""
    if node:
        role, subtitle = (
            "subgraph" if node.subgraph else node.role,
            one_line(", ".join(node.writes)),
        )
        if node.subgraph:
            toggle = "unfold-less-horizontal" if box.inner else "unfold-more-horizontal"
            subtitle = subtitle or _counted(len(node.subgraph.nodes), "node")
    run = overlay.nodes.get(part) if overlay and isinstance(part, str) else None
    lit = STATUS_COLORS.get(run.status) if run else None
    if run and run.error:
        subtitle, subtitle_ink = one_line(run.error), "red"
    badges = _badges(scene, part)
    if node and node.defer:
        badges += (("timer-sand", "muted"),)
    if part in scene.pinned:
        badges += (("pin", "accent"),)
    if isinstance(part, str) and part in scene.unresolved:
        badges += (("help-circle", "amber"),)
    if lit:
        outline = lit
    elif scene.severity_of(part) == "error":
        outline = "red"
    elif part == scene.hovered and node:
        outline = "edge"
    return Face(
        box.shape,
        box.rect.width,
        box.rect.height,
        box.title,
        fill,
        outline,
        ink,
        role,
        subtitle,
        subtitle_ink,
        _status(run) if run else "",
        lit or "muted",
        lit is not None,
        box.shape == "missing" or _uncertain(scene, part),
        overlay is not None and run is None and not _reached(scene, diagram, box),
        part in scene.selected or part == scene.aimed,
        isinstance(part, str) and part in scene.breakpoints,
        toggle,
        badges,
    )


def stem_line(scene: Scene, diagram: Diagram, pill: Box) -> Line:
    if scene.overlay is None:
        return Line("direct", "edge")
    return (
        Line("direct", "green", 0.5) if _reached(scene, diagram, pill) else Line("direct", "faint")
    )


def edge_line(scene: Scene, edge: Edge) -> Line:
    overlay = scene.overlay
    if edge in scene.selected or edge == scene.aimed or (overlay and edge == overlay.current):
        return Line(edge.kind, "accent", 1.1)
    extra = 0.8 if edge == scene.hovered else 0
    if overlay is not None:
        if overlay.edges.get(edge):
            return Line(edge.kind, "green", extra + 0.6)
        return Line(edge.kind, "amber" if overlay.coverage else "faint", extra)
    if severity := scene.severity_of(edge):
        return Line(edge.kind, SEVERITY_MARKS[severity][1], extra)
    return Line(edge.kind, "edge", extra)


def edge_count(scene: Scene, edge: Edge) -> str:
    """A lit edge without a label that was crossed once needs no number."""
    overlay = scene.overlay
    if overlay is None:
        return ""
    times = overlay.edges.get(edge, 0)
    return f"×{times:,}" if overlay.coverage or times > (edge.label is None) else ""


def edge_face(scene: Scene, wire: Wire, color: str) -> Face | None:
    """An edge's label, or what stands in its place: a count, a breakpoint and other marks."""
    edge, room = wire.edge, wire.route.label
    if room is None and not (scene.overlay or scene.breakpoints or _badges(scene, edge)):
        return None
    count, badges, stop = edge_count(scene, edge), _badges(scene, edge), edge in scene.breakpoints
    if room is None:
        if not (count or badges or stop):
            return None
        points = wire.route.points
        upright = any(x == wire.route.spot[0] for x, _ in points)
        shape = "beside" if upright else "above"
        return Face(shape, 132, 40, count, "", "", color, breakpoint=stop, badges=badges)
    chosen = color == "accent"
    return Face(
        "label",
        room.width - ROOM_FOR_COUNT + (7 * len(count) + 5 if count else 0),
        room.height,
        wire.text or "",
        "accent" if chosen else "canvas",
        color,
        {"accent": "on_accent", "edge": "text", "faint": "muted"}.get(color, color),
        status=count,
        dashed=_uncertain(scene, edge),
        breakpoint=stop,
        badges=badges,
    )


def _badges(scene: Scene, part: str | Router | Edge) -> tuple[Badge, ...]:
    severity = scene.severity_of(part)
    problem = (SEVERITY_MARKS[severity],) if severity else ()
    return (*problem, LOCK) if scene.lock_on(part) else problem


def _uncertain(scene: Scene, part: str | Router | Edge) -> bool:
    return bool(scene.graph and scene.graph.uncertain and part in scene.graph.uncertain)


def _reached(scene: Scene, diagram: Diagram, box: Box) -> bool:
    assert scene.overlay
    crossed = scene.overlay.edges
    wires = diagram.wiring.touching.get(box.owner, ())
    return any(crossed.get(w.edge) for w in wires if w.source is box or w.target is box)


def _status(run: NodeRun) -> str:
    if run.status != "done":
        return run.status
    times = f"×{run.count:,}" if run.count > 1 else ""
    return f"{times}  {'' if run.seconds is None else _duration(run.seconds)}".strip()


def _duration(seconds: float) -> str:
    if seconds < 0.9995:
        return f"{seconds * 1000:.0f} ms" if seconds >= 0.001 else "<1 ms"
    return f"{seconds:.1f} s" if seconds < 100 else f"{seconds / 60:.0f} min"


def _counted(number: int, thing: str) -> str:
    return f"{number} {thing}{'' if number == 1 else 's'}"
