"""The half of the canvas that shows things: a graph, a view of it, a selection and a run."""

import gc
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import QPoint, QPointF, QRect, QRectF, Qt, QTimer, Signal
from PySide6.QtGui import (
    QHideEvent,
    QPainter,
    QPaintEvent,
    QResizeEvent,
)
from PySide6.QtWidgets import QWidget

from edgewise.collector import collector_paused
from edgewise.graph.topology import END, START, Edge, Key, Router
from edgewise_codegen.edits.kinds import EditRefused
from edgewise_codegen.layout.automatic import Plan
from edgewise_codegen.layout.diagram import Diagram
from edgewise_codegen.layout.figures import Figure
from edgewise_codegen.layout.file import Layout, Note
from edgewise_codegen.layout.geometry import Point
from edgewise_codegen.layout.placement import give_way, place_missing
from edgewise_codegen.model import Graph, Part
from edgewise_editor.canvas import framing
from edgewise_editor.canvas.anchors import Anchors
from edgewise_editor.canvas.arranger import Arranger
from edgewise_editor.canvas.camera import CLOSEST, Camera
from edgewise_editor.canvas.intent import Change, title_of
from edgewise_editor.canvas.minimap import Minimap
from edgewise_editor.canvas.overlay import Overlay
from edgewise_editor.canvas.pacing import Pacer
from edgewise_editor.canvas.renderer import Renderer
from edgewise_editor.canvas.scene import Item, Problem, Scene
from edgewise_editor.speech import speak_for
from edgewise_editor.theme import theme

ROUTING_ON_OPENING = 0.08
ZOOM_STEP = 1.25


class Surface(QWidget):
    changed = Signal(object)
    """A `Change` to apply as one undo step. The receiver then calls `show_graph`."""
    placed = Signal(object)
    """The `Layout` after nodes that had no position were given one."""
    selection_changed = Signal()
    refused = Signal(str)
    view_changed = Signal()

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.scene = Scene()
        self.renderer = Renderer(self.scene)
        self.camera = Camera()
        self.minimap = Minimap(self)
        self.arranger = Arranger(self)
        self.anchors = Anchors(self)
        self._cameras: dict[tuple[Path, str], Camera] = {}
        self._automatic: Mapping[str, Point] = {}
        self.covered = QRect()
        self.pacer = Pacer(self)
        self.pacer.caught_up.connect(self._refit)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setMinimumSize(240, 160)
        theme.changed.connect(self._restyle)

    @property
    def selection(self) -> tuple[Part, ...]:
        return tuple(item for item in self.scene.selected if not isinstance(item, Note))

    @property
    def selected_notes(self) -> tuple[Note, ...]:
        return self.scene.selected_notes

    @property
    def arrangement(self) -> Layout:
        """The layout that is shown, with a position for every node."""
        return self.scene.layout

    @property
    def settled(self) -> bool:
        """Whether every node has its place and every edge in view its path."""
        return not self.arranger.busy and not self.pacer.behind

    @collector_paused()
    def show_graph(self, graph: Graph | None, layout: Layout, *, read_only: bool = False) -> None:
        """Draw `graph`. One that was not shown before is fitted to the view."""
        scene, same = self.scene, self.scene.shows(graph)
        selected = len(scene.selected)
        if not same:
            self._leave()
        scene.read_only = read_only
        if graph:
            figures = scene.figures_for(graph.topology, layout.expanded)
            positions = self._positions(graph, figures, layout)
            scene.show(graph, layout, figures, positions)
            if not same and not self.renderer.is_large:
                scene.diagram.wiring.advance(ROUTING_ON_OPENING)
            if not same:
                self.camera = self._cameras.get((graph.path, graph.id), Camera(first=True))
            if not positions.items() <= layout.positions.items():
                self.placed.emit(scene.layout)
        if self.renderer.is_large:
            # Left to itself the collector walks a large module's syntax tree in mid-gesture, which
            # stalls a frame. Frozen objects are still freed when nothing refers to them.
            gc.freeze()
        self.minimap.forget()
        self._refit()
        self.route_soon()
        if same and len(scene.selected) != selected:
            self.selection_changed.emit()

    def set_problems(self, problems: Sequence[Problem]) -> None:
        self.scene.mark_problems(problems)
        self.update()

    def set_overlay(self, overlay: Overlay | None) -> None:
        self.scene.overlay = overlay
        self.update()

    def set_marks(self, breakpoints: Collection[str | Edge], pinned: Collection[str] = ()) -> None:
        self.scene.breakpoints, self.scene.pinned = frozenset(breakpoints), frozenset(pinned)
        self.update()

    def set_covered(self, rect: QRect, *, give_way: bool = True) -> None:
        """Messages hide this part of the screen. A fitted graph may move out from under them."""
        self.covered = rect.translated(-self.mapToGlobal(QPoint())) & self.rect()
        if give_way and self.camera.fitted and self.hidden_by(QRectF(self.covered), self.camera):
            self._refit()
        self.anchors.arrange()
        self.update()

    def hidden_by(self, cover: QRectF, camera: Camera) -> int:
        """How much of the graph is under or right beside `cover`. A card counts as three edges."""
        if cover.isEmpty():
            return 0
        area, diagram = camera.area_under(cover.adjusted(-6, -6, 6, 6)), self.scene.diagram
        return 3 * len(diagram.index.within(area)) + len(diagram.wiring.within(area))

    def anchor(self, widget: QWidget, node: str, color: str = "amber") -> None:
        """Keep `widget` in view beside `node`, tied to it by a dashed line."""
        self.anchors.add(widget, node, color)

    def unanchor(self, widget: QWidget) -> None:
        self.anchors.remove(widget)

    def select(self, parts: Iterable[Part | Note], reveal: bool = True) -> None:
        """Select on the program's behalf: no signal is sent."""
        items = self.scene.present(parts)
        if list(items) != list(self.selection):
            self.scene.selected = items
            self.update()
            if reveal and items:
                self.reveal(next(iter(items)))

    def choose(self, items: Iterable[Item]) -> None:
        """Select on the user's behalf."""
        chosen = self.scene.present(items)
        if list(chosen) == list(self.scene.selected):
            return
        self.scene.selected = chosen
        self.update()
        spoken = title_of(next(iter(chosen))) if len(chosen) == 1 else f"{len(chosen)} selected"
        self.announce(spoken)
        self.selection_changed.emit()

    def announce(self, text: str) -> None:
        speak_for(self, text)

    def propose(self, make: Callable[[], Change | None]) -> None:
        """Send the change that `make` returns, or the reason why it cannot be made."""
        with self.refusals_reported():
            change = make()
            if change and (change.edits or change.layout != self.scene.layout):
                self.hold_view()
                self.changed.emit(change)

    @contextmanager
    def refusals_reported(self) -> Iterator[None]:
        try:
            yield
        except EditRefused as refusal:
            self.refused.emit(str(refusal))

    def hold_view(self) -> None:
        """Stop refitting: the picture must not shift under someone who is working on it."""
        self.camera = replace(self.camera, fitted=False, first=False)

    def look_through(self, camera: Camera) -> None:
        self.camera = camera
        self.anchors.arrange()
        self.view_changed.emit()
        self.update()

    def fit(self) -> None:
        if self.scene.graph:
            self.look_through(framing.fitting(self))

    def reveal(self, item: Item | Key) -> None:
        if not isinstance(item, Key) and (rect := self.scene.rect_of(item)):
            self.look_through(framing.showing(self, rect))

    def zoom_by(self, factor: float, fixed: QPointF | None = None) -> None:
        if self.scene.graph:
            farthest = min(0.2, Camera.fitting(self.scene.bounds, QRectF(self.rect())).zoom / 2)
            zoom = max(farthest, min(CLOSEST, self.camera.zoom * factor))
            center = QPointF(self.rect().center())
            self.look_through(self.camera.zoomed(zoom, center if fixed is None else fixed))

    def zoom_in(self) -> None:
        self.zoom_by(ZOOM_STEP)

    def zoom_out(self) -> None:
        self.zoom_by(1 / ZOOM_STEP)

    def zoom_reset(self) -> None:
        self.zoom_by(1 / self.camera.zoom)

    def point_of(self, item: Item) -> QPoint:
        """The middle of a card, pill, label or note, in the widget's coordinates."""
        rect = self.scene.rect_of(item)
        if rect is None:
            raise KeyError(item)
        return self.camera.to_widget(rect.center).toPoint()

    def port_of(self, part: str | Router) -> QPoint:
        """Where a wire from a node or router starts, in the widget's coordinates."""
        box = self.scene.box_of(part)
        if box is None:
            raise KeyError(part)
        return self.camera.to_widget(box.port).toPoint()

    def route_soon(self) -> None:
        """Show boxes that have moved, with as many of their edges as one frame has time for."""
        self.renderer.overview.forget_shapes()
        self.pacer.route_now()
        self.anchors.arrange()
        self.update()

    def paint_above(self, painter: QPainter) -> None:
        """Draw on top of the diagram, in its coordinates."""

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            if self.scene.graph is None:
                painter.fillRect(self.rect(), theme.color("canvas"))
                return
            self.renderer.paint(painter, self.camera, self.size())
            self.paint_above(painter)
            painter.resetTransform()
            self.anchors.paint_leaders(painter)
        self.pacer.painted()
        if self.renderer.faces.behind:
            QTimer.singleShot(0, self, self.update)

    def resizeEvent(self, event: QResizeEvent) -> None:
        corner = self.rect().bottomRight() - self.minimap.rect().bottomRight()
        self.minimap.move(corner - QPoint(14, 14))
        self._refit()

    def hideEvent(self, event: QHideEvent) -> None:
        if not event.spontaneous():
            self.arranger.cancel()

    def _leave(self) -> None:
        scene = self.scene
        if scene.graph:
            self._cameras[scene.graph.path, scene.graph.id] = self.camera
        self.arranger.cancel()
        gc.unfreeze()
        scene.graph, scene.overlay, scene.diagram, scene.layout = None, None, Diagram(), Layout()
        scene.selected, self._automatic = {}, {}
        scene.mark_problems(())

    def _positions(
        self, graph: Graph, figures: Mapping[str, Figure], layout: Layout
    ) -> dict[str, Point]:
        known, shown = dict(layout.positions or self._automatic), self.scene.layout.positions
        new = [name for name in figures if name not in known]
        gone = [name for name in shown if name not in figures]
        if len(new) == len(gone) == 1:
            known[new[0]] = shown[gone[0]]  # A name was changed in the code.
        elif len(new) > 1 and known.keys() & figures.keys() <= {START, END}:
            plan = Plan(figures, graph.topology.edges)
            known = self._automatic = plan.at_once()
            if plan.improves_with_time:
                self.arranger.start(plan, self._improve)
        positions = place_missing(figures, graph.topology.edges, known, layout.notes)
        return give_way(self.scene.diagram.figures, figures, positions)

    def _improve(self, positions: dict[str, Point]) -> None:
        """Take Graphviz's layout in place of the quick one, unless that has been worked on."""
        scene = self.scene
        if scene.layout.positions == self._automatic:
            self._automatic = positions
            self.show_graph(scene.graph, scene.layout.moved(positions), read_only=scene.read_only)
            self.placed.emit(scene.layout)

    def _refit(self) -> None:
        if self.camera.first and self.scene.graph:
            self.look_through(framing.opening(self))
        elif self.camera.fitted:
            self.fit()
        else:
            self.look_through(self.camera)

    def _restyle(self) -> None:
        self.renderer.faces.clear()
        self.minimap.forget()
        self.update()
