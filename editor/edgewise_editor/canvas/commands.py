"""What the canvas can be told to do, by a key, a menu or a gesture."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from uuid import uuid4

from PySide6.QtCore import QPoint, QPointF, Signal
from PySide6.QtWidgets import QWidget

from edgewise.graph.topology import SEPARATOR, Router
from edgewise_codegen.edits.kinds import Edit
from edgewise_codegen.layout import placement
from edgewise_codegen.layout.automatic import Plan
from edgewise_codegen.layout.file import Layout, Note
from edgewise_codegen.layout.geometry import Point, Rect
from edgewise_codegen.model import Graph
from edgewise_editor.canvas import intent
from edgewise_editor.canvas.fields import InPlaceEditor
from edgewise_editor.canvas.find import FindBar
from edgewise_editor.canvas.intent import Change, Drop
from edgewise_editor.canvas.scene import Item, unprefixed
from edgewise_editor.canvas.surface import Surface


class EditableSurface(Surface):
    node_wanted = Signal(object, QPoint)
    """A `Drop`, and the place on the screen at which to ask which node goes there."""
    subgraph_opened = Signal(str)
    activated = Signal(object)
    """A part whose code the user wants to see."""

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.editor: InPlaceEditor | None = None
        self.find_bar: FindBar | None = None

    @property
    def current(self) -> Item | None:
        """What was selected last."""
        return next(reversed(self.scene.selected), None)

    def show_graph(self, graph: Graph | None, layout: Layout, *, read_only: bool = False) -> None:
        same = self.scene.shows(graph)
        super().show_graph(graph, layout, read_only=read_only)
        if self.editor and not (same and self.scene.present([self.editor.item])):
            self.editor.close(keep=False)

    def commit_field(self) -> None:
        """Keep what is being typed on the canvas, if anything is."""
        if self.editor:
            self.editor.close(keep=True)

    def is_subgraph(self, item: Item) -> bool:
        box = self.scene.box_of(item)
        return bool(box and box.node and box.node.subgraph)

    def can_rename(self, item: Item) -> bool:
        scene = self.scene
        free = not scene.read_only and scene.is_own(item) and not scene.lock_on(item)
        return free and intent.current_name(item) is not None

    def activate(self, item: Item) -> None:
        if self.is_subgraph(item):
            self.subgraph_opened.emit(item)
        elif not isinstance(item, Note):
            self.activated.emit(item)

    def go_inside(self, item: Item) -> bool:
        """Open the expanded subgraph that holds `item` and select it there. False on failure."""
        outer, holder = self.scene.graph, self.scene.holder_of(item)
        if holder:
            self.subgraph_opened.emit(holder)
        if not holder or isinstance(item, Note) or self.scene.graph is outer:
            return False
        self.choose([unprefixed(item, holder + SEPARATOR)])
        return True

    def rename(self, item: Item | None = None) -> None:
        """Open a field on `item`, by default the selected one, for its name or its text.

        For a part of an expanded subgraph, open that subgraph instead.
        """
        self.commit_field()
        for target in self.scene.present([self.current if item is None else item]):
            if not self.scene.is_own(target):
                self.go_inside(target)
            elif (name := intent.current_name(target)) is not None:
                with self.refusals_reported():
                    intent.editable(self.scene, target)
                    self.reveal(target)
                    self.editor = InPlaceEditor(self, target, name, partial(self._rename, target))

    def delete_selection(self) -> None:
        self.propose(lambda: intent.deletion(self.scene))

    def select_all(self) -> None:
        self.choose([*self.scene.diagram.figures, *self.scene.layout.notes])

    def find(self) -> None:  # type: ignore[override]
        self.find_bar = self.find_bar or FindBar(self)
        self.find_bar.open()

    def connection(self, origin: str | Router, target: str) -> tuple[Edit, ...]:
        return intent.connection(self.scene, origin, target)

    def connect_parts(self, origin: str | Router, target: str) -> None:
        """Add an edge. One from a router gets a label, which opens for naming."""
        scene = self.scene
        before = set(scene.topology.edges)
        self.propose(lambda: Change("Connect", self.connection(origin, target), scene.layout))
        added = [edge for edge in scene.topology.edges if edge not in before]
        if len(added) == 1 and isinstance(origin, Router):
            self.choose(added)
            self.rename(added[0])

    def ask_for_node(self, drop: Drop) -> None:
        with self.refusals_reported():
            intent.editable(self.scene)
            where = self.camera.to_widget(drop.position).toPoint()
            self.hold_view()
            self.node_wanted.emit(drop, self.mapToGlobal(where))

    def drop_here(self) -> Drop:
        """Where something added without the mouse goes: at the selection, else mid-view."""
        item = self.current if len(self.scene.selected) == 1 else None
        rect = None if item is None else self.scene.rect_of(item)
        middle = rect.center if rect else self.camera.to_diagram(QPointF(self.rect().center()))
        return intent.drop_at(self.scene, middle, item)

    def layout_with(self, name: str, drop: Drop) -> Layout:
        return intent.layout_with(self.scene, name, drop)

    def layout_with_copies(self, positions: Mapping[str, Point]) -> Layout:
        return intent.layout_with_copies(self.scene, positions)

    def add_note(self, drop: Drop | None = None) -> None:
        scene, blank = self.scene, Note(uuid4().hex[:8], 0, 0)
        x, y = (drop or self.drop_here()).position
        wish = placement.on_grid((x - blank.width / 2, y - blank.height / 2))
        x, y = placement.free_spot(blank.rect, wish, scene.drawn_within)
        note = replace(blank, x=x, y=y)
        self._rearrange("Add note", scene.layout.with_notes([note]))
        self.choose([note])
        self.rename(note)

    def toggle_expanded(self) -> None:
        names = [n for n in self.scene.selected if isinstance(n, str) and self.is_subgraph(n)]
        if not names:
            return
        scene, fitted = self.scene, self.camera.fitted
        layout = intent.expansion(scene, names)
        if scene.read_only:
            self.show_graph(scene.graph, layout, read_only=True)
        else:
            self._rearrange("Expand or collapse", layout)
        if fitted:
            self.fit()

    def auto_layout(self) -> None:
        scene = self.scene
        if scene.graph is None:
            return
        plan, figures = Plan(scene.diagram.figures, scene.topology.edges), scene.diagram.figures

        def take(positions: dict[str, Point]) -> None:
            if scene.diagram.figures is figures:
                notes = placement.clear_of(figures, positions, scene.layout.notes)
                self._rearrange("Lay out", Layout(positions, notes, scene.layout.expanded))
                self.fit()

        if plan.improves_with_time:
            self.arranger.start(plan, take)
            self.update()
        else:
            take(plan.at_once())

    def nudge(self, dx: float, dy: float) -> None:
        items = self.scene.movable
        self.propose(lambda: intent.movement(self.scene, "Move", dict.fromkeys(items, (dx, dy))))
        if self.current is not None:
            self.reveal(self.current)

    def align(self, side: placement.Side) -> None:
        self._line_up("Align", 2, lambda rects: placement.aligned(rects, side))

    def distribute(self, direction: placement.Direction) -> None:
        self._line_up("Distribute", 3, lambda rects: placement.distributed(rects, direction))

    def _line_up(
        self, title: str, fewest: int, moves: Callable[[dict[Item, Rect]], dict[Item, Point]]
    ) -> None:
        scene = self.scene
        rects: dict[Item, Rect] = {n: scene.diagram.boxes[n][0].rect for n in scene.selected_nodes}
        rects.update((note, note.rect) for note in scene.selected_notes)
        if len(rects) < fewest:
            self.refused.emit(f"Select at least {fewest} nodes to {title.lower()} them.")
        else:
            self.propose(lambda: intent.movement(scene, title, moves(rects)))

    def _rearrange(self, title: str, layout: Layout) -> None:
        with self.refusals_reported():
            intent.editable(self.scene)
            self.propose(lambda: Change(title, (), layout))

    def _rename(self, item: Item, name: str) -> None:
        with self.refusals_reported():
            for target in self.scene.present([item]):
                change, renamed = intent.renaming(self.scene, target, name)
                was_selected = target in self.scene.selected
                self.hold_view()
                self.changed.emit(change)
                if was_selected and not self.scene.present([target]):
                    self.choose([renamed])
