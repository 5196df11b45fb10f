"""The canvas by keyboard."""

import math
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent, QKeySequence

from edgewise.graph.topology import START, Edge
from edgewise_codegen.layout.file import Note
from edgewise_codegen.layout.geometry import Point, Rect
from edgewise_editor.canvas import gestures, intent
from edgewise_editor.canvas.fields import ENTER
from edgewise_editor.canvas.scene import Item, Scene, node_of

if TYPE_CHECKING:
    from edgewise_editor.canvas.view import Canvas

Key = Qt.Key
ARROWS = {Key.Key_Left: (-1, 0), Key.Key_Right: (1, 0), Key.Key_Up: (0, -1), Key.Key_Down: (0, 1)}
MOVE_STEP = 16
PAN_STEP = 80
RECONNECT_HINT = "Arrows pick a node · Enter connects · Esc cancels"
CONNECT_HINT = "Arrows pick a node · Enter connects it, or adds a new one · Esc cancels"


def handle_key(canvas: "Canvas", event: QKeyEvent) -> bool:
    """Do what the key stands for. False if it stands for nothing here."""
    key, modifiers = Key(event.key()), event.modifiers()
    control = bool(modifiers & Qt.KeyboardModifier.ControlModifier)
    if canvas.gesture:
        _steer(canvas, canvas.gesture, key)
    elif direction := ARROWS.get(key):
        dx, dy = direction
        if control:
            canvas.look_through(canvas.camera.panned(-dx * PAN_STEP, -dy * PAN_STEP))
        elif modifiers & Qt.KeyboardModifier.ShiftModifier:
            canvas.nudge(dx * MOVE_STEP, dy * MOVE_STEP)
        else:
            _walk(canvas, direction, adding=bool(modifiers & Qt.KeyboardModifier.AltModifier))
    elif event.matches(QKeySequence.StandardKey.SelectAll):
        canvas.select_all()
    elif event.matches(QKeySequence.StandardKey.Find):
        canvas.find()
    elif control and key in ENTER and canvas.current is not None:
        canvas.activate(canvas.current)
    elif not control and (command := _plain_keys(canvas).get(key)):
        command()
    else:
        return False
    return True


def begin_wire(canvas: "Canvas") -> None:
    """Start a wire at the selected node or router, or pick up the head of the selected edge."""
    scene, item = canvas.scene, canvas.current
    if item is None or isinstance(item, Note) or not scene.is_own(item):
        return
    intent.editable(scene)
    if isinstance(item, Edge):
        intent.editable(scene, item)
        canvas.gesture = gestures.Reconnect(canvas, scene.diagram.wiring.wires[item], head=True)
    elif (box := scene.box_of(item)) and scene.can_start_wire(box):
        canvas.gesture = gestures.Connect(canvas, box)
    if canvas.gesture:
        canvas.gesture.hint = RECONNECT_HINT if isinstance(item, Edge) else CONNECT_HINT
        canvas.announce(canvas.gesture.hint)
        canvas.update()


def _plain_keys(canvas: "Canvas") -> dict[Qt.Key, Callable[[], None]]:
    return {
        **dict.fromkeys((*ENTER, Key.Key_F2), canvas.rename),
        **dict.fromkeys((Key.Key_Delete, Key.Key_Backspace), canvas.delete_selection),
        **dict.fromkeys((Key.Key_Plus, Key.Key_Equal), canvas.zoom_in),
        **dict.fromkeys((Key.Key_C, Key.Key_R), canvas.start_wire),
        Key.Key_Minus: canvas.zoom_out,
        Key.Key_0: canvas.zoom_reset,
        Key.Key_F: canvas.fit,
        Key.Key_E: canvas.toggle_expanded,
        Key.Key_Escape: lambda: canvas.choose([]),
        Key.Key_Home: lambda: _go_to(canvas, START),
        Key.Key_BracketRight: lambda: _step_through_edges(canvas, 1),
        Key.Key_BracketLeft: lambda: _step_through_edges(canvas, -1),
    }


def _steer(canvas: "Canvas", gesture: gestures.Gesture, key: Qt.Key) -> None:
    if key == Key.Key_Escape:
        canvas.end_gesture(cancelled=True)
    elif not isinstance(gesture, gestures.LooseEnd):
        return
    elif key in ENTER:
        canvas.end_gesture(cancelled=False)
    elif direction := ARROWS.get(key):
        boxes = filter(gesture.accepts, canvas.scene.diagram.index.rects)
        here = (gesture.landing or gesture.fixed).rect
        places = ((box.part, box.rect) for box in boxes)
        if (found := _neighbour(here, direction, places)) is not None:
            gesture.aim(canvas.scene.box_of(found))
            canvas.reveal(found)
            canvas.announce(intent.title_of(found))
            canvas.update()


def _go_to(canvas: "Canvas", item: Item, kept: Iterable[Item] = ()) -> None:
    canvas.choose([*(other for other in kept if other != item), item])
    canvas.reveal(item)


def _walk(canvas: "Canvas", direction: Point, *, adding: bool) -> None:
    scene = canvas.scene
    here = None if canvas.current is None else scene.rect_of(canvas.current)
    found = START if here is None else _neighbour(here, direction, _places(scene))
    if found is not None:
        _go_to(canvas, found, list(scene.selected) if adding else ())


def _places(scene: Scene) -> Iterable[tuple[Item, Rect]]:
    for diagram, origin in scene.diagram.nested():
        for box in diagram.index.rects:
            yield box.part, box.heading.moved(*origin)
    for note in scene.layout.notes:
        yield note, note.rect


def _neighbour(here: Rect, direction: Point, places: Iterable[tuple[Item, Rect]]) -> Item | None:
    """The nearest thing that way. One that is off to the side counts as further."""
    (x, y), (dx, dy) = here.center, direction
    best, shortest = None, math.inf
    for item, rect in places:
        far_x, far_y = rect.center[0] - x, rect.center[1] - y
        ahead, aside = far_x * dx + far_y * dy, abs(far_x * dy + far_y * dx)
        if ahead > 1 and (distance := ahead + (2 if dx else 0.6) * aside) < shortest:
            best, shortest = item, distance
    return best


def _step_through_edges(canvas: "Canvas", step: int) -> None:
    """Go round a node, its routers and the edges that leave it."""
    item = START if canvas.current is None else canvas.current
    if isinstance(item, Note):
        return
    node = node_of(item)
    for diagram, _ in canvas.scene.diagram.nested():
        if node in diagram.boxes:
            wires = diagram.wiring.touching.get(node, ())
            ring: list[Item] = [box.part for box in diagram.boxes[node]]
            ring += (wire.edge for wire in wires if wire.edge.source == node)
            _go_to(canvas, ring[(ring.index(item) + step) % len(ring)])
