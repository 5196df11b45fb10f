"""One class for each thing that a drag can do. Points are in the diagram's coordinates."""

import math
from dataclasses import replace
from typing import TYPE_CHECKING

from PySide6.QtCore import QLineF, Qt
from PySide6.QtGui import QPainter, QPen

from edgewise.graph.topology import START, Edge, Router
from edgewise_codegen.edits.kinds import EditRefused
from edgewise_codegen.layout.figures import CARD_HEIGHT, Box
from edgewise_codegen.layout.file import Note
from edgewise_codegen.layout.geometry import Point, Rect
from edgewise_codegen.layout.placement import free_spot, lined_up, on_grid
from edgewise_codegen.layout.ports import sketch
from edgewise_codegen.layout.wiring import Wire
from edgewise_editor.canvas import intent
from edgewise_editor.canvas.camera import qrect
from edgewise_editor.canvas.lift import Lift
from edgewise_editor.canvas.lines import paint_lines
from edgewise_editor.canvas.looks import Line
from edgewise_editor.canvas.scene import Item, node_of, node_title
from edgewise_editor.theme import theme

if TYPE_CHECKING:
    from edgewise_editor.canvas.view import Canvas

MOST_REROUTED_LIVE = 8
SNAP_PIXELS = 7
FARTHEST_SLIDE = 700
SMALLEST_NOTE = (96, 44)


class Gesture:
    """`clean_up` undoes every preview, and runs before `finish` as well as on a cancel."""

    hint = ""

    def __init__(self, canvas: "Canvas") -> None:
        self.canvas, self.scene = canvas, canvas.scene

    def move(self, point: Point, modifiers: Qt.KeyboardModifier) -> None:
        raise NotImplementedError

    def finish(self) -> None:
        raise NotImplementedError

    def clean_up(self, *, cancelled: bool) -> None:
        pass

    def paint(self, painter: QPainter) -> None:
        pass


class BoxSelect(Gesture):
    def __init__(self, canvas: "Canvas", start: Point) -> None:
        super().__init__(canvas)
        self._start, self._area = start, Rect.between(start, start)
        self._before = list(self.scene.selected)

    def move(self, point: Point, modifiers: Qt.KeyboardModifier) -> None:
        self._area = Rect.between(self._start, point)
        # From far away the box may hold thousands, and its tint shows well enough which.
        if self.canvas.renderer.shows_detail(self.canvas.camera.zoom):
            self.scene.selected = dict.fromkeys(self._covered())

    def clean_up(self, *, cancelled: bool) -> None:
        self.scene.selected = dict.fromkeys(self._before)

    def finish(self) -> None:
        self.canvas.choose(self._covered())

    def paint(self, painter: QPainter) -> None:
        tint = theme.color("accent")
        painter.setPen(QPen(tint, 0))
        tint.setAlpha(28)
        painter.setBrush(tint)
        painter.drawRect(qrect(self._area))

    def _covered(self) -> list[Item]:
        return [*self._before, *self.scene.items_within(self._area)]


class Move(Gesture):
    """Drag the selection. The node in hand lines up with its neighbours, unless Alt is held.

    One node that has no edges yet goes into the edge that it is let go on.
    """

    def __init__(self, canvas: "Canvas", start: Point, held: Item) -> None:
        super().__init__(canvas)
        scene = self.scene
        self._start = start
        self._offset: Point = (0, 0)
        self._into: Edge | None = None
        self._nodes, self._notes = scene.selected_nodes, scene.selected_notes
        canvas.hold_view()
        self._guides: list[QLineF] = []
        self._others: list[Point] = []
        if isinstance(held, Note):
            self._home: Point = held.x, held.y
        else:
            self._home = scene.layout.positions[node_of(held)]
        detail = canvas.renderer.shows_detail(canvas.camera.zoom)
        if detail and not isinstance(held, Note):
            near = scene.diagram.index.within(canvas.camera.visible(canvas.size()))
            names = {box.owner for box in near}.difference(self._nodes)
            self._others = sorted(scene.layout.positions[name] for name in names)
        self._loose = detail and len(scene.selected) == 1 and scene.is_loose(held)
        # Edges must not make way for a node that is looking for one.
        if self._loose or not detail or len(self._nodes) > MOST_REROUTED_LIVE:
            canvas.renderer.lift = Lift(scene.diagram, self._nodes)

    def move(self, point: Point, modifiers: Qt.KeyboardModifier) -> None:
        x, y = (round(self._home[axis] + point[axis] - self._start[axis]) for axis in (0, 1))
        place: Point = x, y
        self._guides = []
        if self.canvas.snapping and not modifiers & Qt.KeyboardModifier.AltModifier:
            place, partners = lined_up(place, self._others, SNAP_PIXELS / self.canvas.camera.zoom)
            self._guides = [QLineF(*partner, *place) for partner in partners]
        offset = place[0] - self._home[0], place[1] - self._home[1]
        if offset != self._offset:
            self._preview(offset)
        if self._loose:
            self._aim(self.scene.item_at(place, CARD_HEIGHT / 2))

    def clean_up(self, *, cancelled: bool) -> None:
        renderer = self.canvas.renderer
        if cancelled:
            self._preview((0, 0))
        renderer.lift, renderer.moved_notes, self.scene.aimed = None, {}, None

    def finish(self) -> None:
        self.canvas.propose(self._change)
        # If the move was not taken up, the preview must not stay.
        shown, positions = self.scene.diagram.positions, self.scene.layout.positions
        strayed = [name for name in self._nodes if shown.get(name) != positions.get(name)]
        self.scene.diagram.move({name: positions[name] for name in strayed})
        self.canvas.route_soon()

    def paint(self, painter: QPainter) -> None:
        painter.setPen(QPen(theme.color("accent"), 0, Qt.PenStyle.DotLine))
        painter.drawLines(self._guides)

    def _aim(self, item: Item | None) -> None:
        scene = self.scene
        edge = item if isinstance(item, Edge) and item.kind in ("direct", "route") else None
        editable = edge and scene.is_own(edge) and not scene.lock_on(edge)
        self._into = scene.aimed = edge if editable else None
        self.hint = f"Insert into {intent.title_of(self._into)}" if self._into else ""

    def _change(self) -> intent.Change:
        offset = self._off_other_cards()
        if self._into:
            return intent.insertion(self.scene, self._nodes[0], self._into, offset)
        return intent.movement(self.scene, "Move", dict.fromkeys(self.scene.movable, offset))

    def _off_other_cards(self) -> Point:
        """A single node that is let go on another slides off it, so that neither is hidden."""
        if len(self._nodes) != 1:
            return self._offset
        name, diagram = self._nodes[0], self.scene.diagram
        extent = diagram.figures[name].extent(self.scene.layout.positions[name])

        def others(area: Rect) -> list[Rect]:
            return [box.solid for box in diagram.index.within(area) if box.owner != name]

        if not others(extent.moved(*self._offset)):
            return self._offset
        spot = free_spot(extent, self._offset, others)
        if math.dist(spot, self._offset) > FARTHEST_SLIDE and not self._into:
            raise EditRefused(f"There is no room for {node_title(name)} there.")
        return spot

    def _preview(self, offset: Point) -> None:
        dx, dy = self._offset = offset
        renderer, positions = self.canvas.renderer, self.scene.layout.positions
        renderer.moved_notes = {n.id: replace(n, x=n.x + dx, y=n.y + dy) for n in self._notes}
        if renderer.lift:
            renderer.lift.offset = offset
        else:
            moved = {n: (positions[n][0] + dx, positions[n][1] + dy) for n in self._nodes}
            self.scene.diagram.move(moved)
            self.canvas.route_soon()


class ResizeNote(Gesture):
    def __init__(self, canvas: "Canvas", note: Note) -> None:
        super().__init__(canvas)
        self._note = note

    def move(self, point: Point, modifiers: Qt.KeyboardModifier) -> None:
        note = self._note
        width, height = map(max, on_grid((point[0] - note.x, point[1] - note.y)), SMALLEST_NOTE)
        self._note = replace(note, width=width, height=height)
        self.canvas.renderer.moved_notes = {note.id: self._note}

    def clean_up(self, *, cancelled: bool) -> None:
        self.canvas.renderer.moved_notes = {}

    def finish(self) -> None:
        layout = self.scene.layout.with_notes([self._note])
        self.canvas.propose(lambda: intent.Change("Resize note", (), layout))


class LooseEnd(Gesture):
    """An edge that is fixed to one box, while its other end looks for a place."""

    def __init__(self, canvas: "Canvas", fixed: Box, *, head: bool = True) -> None:
        super().__init__(canvas)
        self.fixed, self.head = fixed, head
        self.point = fixed.rect.center[0], fixed.rect.bottom + CARD_HEIGHT
        self.landing: Box | None = None
        self.led = False
        """Whether the pointer has taken the loose end anywhere."""

    def accepts(self, box: Box) -> bool:
        if self.head:
            return box.shape != "pill" and box.part != START
        return self.scene.can_start_wire(box)

    def aim(self, box: Box | None) -> None:
        self.landing, self.scene.aimed = box, box.part if box else None

    def move(self, point: Point, modifiers: Qt.KeyboardModifier) -> None:
        self.point, self.led = point, True
        box = self.scene.box_at(point, 12)
        if box is self.fixed and not box.rect.grown(-8).contains(point):
            box = None  # Still at the port, rather than back on the card for a self-loop.
        elif box and self.head and box.shape == "pill":
            box = None if box is self.fixed else self.scene.diagram.boxes[box.owner][0]
        self.aim(box if box and self.accepts(box) else None)

    def clean_up(self, *, cancelled: bool) -> None:
        self.scene.aimed = self.canvas.renderer.hidden_edge = None

    def paint(self, painter: QPainter) -> None:
        loose = self.landing.rect if self.landing else Rect.between(self.point, self.point)
        source, target = (self.fixed.rect, loose) if self.head else (loose, self.fixed.rect)
        routed = isinstance(self.fixed.part, Router)
        line = Line("route" if routed else "direct", "accent", 0.5)
        paint_lines(painter, line, [sketch(source, target)])


class Connect(LooseEnd):
    hint = "Let go on a node, or in empty space for a new one"

    def finish(self) -> None:
        canvas, origin = self.canvas, self.fixed.part
        if self.landing:
            canvas.connect_parts(origin, self.landing.owner)
        elif not self.led or self.scene.box_at(self.point, 12) is None:
            x, y = self.point
            drop = intent.drop_at(
                self.scene, (x, y + CARD_HEIGHT / 2), None if self.led else origin
            )
            canvas.ask_for_node(replace(drop, wire_from=origin, host=self.fixed.owner))


class Reconnect(LooseEnd):
    hint = "Let go on another node"

    def __init__(self, canvas: "Canvas", wire: Wire, *, head: bool) -> None:
        super().__init__(canvas, wire.source if head else wire.target, head=head)
        self._edge: Edge = wire.edge
        self._was = wire.target if head else wire.source
        canvas.renderer.hidden_edge = wire.edge
        self.aim(self._was)

    def finish(self) -> None:
        if self.landing and self.landing is not self._was:
            end, edge = self.landing.part, self._edge
            self.canvas.propose(lambda: intent.reconnection(self.scene, edge, end, head=self.head))
            name = self.landing.owner
            moved = replace(edge, target=name) if self.head else replace(edge, source=name)
            if self.scene.locate(moved):
                self.canvas.choose([moved])
