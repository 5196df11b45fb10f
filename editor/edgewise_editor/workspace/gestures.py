"""Between the canvas and the workbench: draw what is shown, and turn gestures into edits."""

from PySide6.QtCore import QObject, QTimer
from PySide6.QtWidgets import QApplication

from edgewise.graph.topology import SEPARATOR, Edge, Router
from edgewise_codegen import Applied, Document, EditRefused
from edgewise_codegen.edits import kinds
from edgewise_codegen.layout.file import Layout
from edgewise_codegen.model import Graph
from edgewise_editor.canvas.intent import Change, Drop
from edgewise_editor.canvas.view import Canvas
from edgewise_editor.panels.palette_entries import PaletteEntry, text_key
from edgewise_editor.workspace.canvas_field import CanvasField
from edgewise_editor.workspace.parts import nodes_in, router_of
from edgewise_editor.workspace.workbench import Workbench


class Gestures(QObject):
    def __init__(self, bench: Workbench, canvas: Canvas) -> None:
        super().__init__(bench)
        self._bench, self._canvas = bench, canvas
        self._drawing = False
        self._field = bench.drafts.fields["canvas"] = CanvasField(canvas)
        self._copied: tuple[str, Layout] = "", Layout()
        bench.redraw.connect(self._draw)
        bench.selection_changed.connect(self._follow_selection)
        canvas.changed.connect(self._change)
        canvas.placed.connect(self._keep_places)
        canvas.selection_changed.connect(self._take_selection)
        canvas.subgraph_opened.connect(self.open_subgraph)
        canvas.refused.connect(bench.report)

    def add(self, entry: PaletteEntry, drop: Drop | None = None) -> None:
        """Add what a palette entry stands for, by default beside the selection."""
        self._bench.typing.settle()
        drop = drop or self._canvas.drop_here()
        self._canvas.setFocus()
        if ask := entry.ask:
            # A dialog must wait until the drag is over.
            QTimer.singleShot(0, self, lambda: self._add_if_chosen(ask(), drop))
        elif entry.is_plain("note"):
            self._canvas.add_note(drop)
        elif entry.is_plain("router"):
            self._add_router(drop, matches=entry.matches)
        elif entry.drop and self._bench.file and self._bench.file.untitled:
            QTimer.singleShot(0, self, lambda: self._save_and_add(entry, drop))
        else:
            self._add_node(entry, drop)

    def open_subgraph(self, name: str) -> None:
        bench, graph = self._bench, self._bench.shown
        for step in name.split(SEPARATOR):
            graph = graph and graph.subgraphs.get(step)
        if graph:
            bench.enter((*bench.trail, *name.split(SEPARATOR)))
        else:
            bench.report(f"The source of {name} is not in this project, so it cannot be opened.")

    def copy(self) -> bool:
        bench = self._bench
        bench.typing.settle()
        if not (bench.file and bench.shown):
            return False
        try:
            text = bench.file.document.copy(bench.shown.id, nodes_in(bench.selection))
        except EditRefused as refusal:
            bench.report(str(refusal))
            return False
        self._copied = text, self._canvas.arrangement
        QApplication.clipboard().setText(text)
        return True

    def cut(self) -> None:
        if self.copy():
            self._canvas.delete_selection()

    def paste(self) -> None:
        text, (copied, layout) = QApplication.clipboard().text(), self._copied
        if "StateGraph" not in text:
            self._bench.report("The clipboard holds no nodes. Select some and copy them first.")
        else:
            self._add_copies(kinds.Paste(self._graph, text), layout if text == copied else Layout())

    def duplicate(self) -> None:
        edit = kinds.Duplicate(self._graph, nodes_in(self._bench.selection))
        self._add_copies(edit, self._canvas.arrangement)

    def extract(self) -> None:
        nodes, places = nodes_in(self._bench.selection), self._canvas.arrangement

        def make(document: Document) -> Applied:
            name = document.free_name(self._graph, "subgraph")
            return document.apply(kinds.Extract(self._graph, nodes, name))

        def arrange(applied: Applied | None) -> Layout | None:
            top = min(nodes, key=lambda name: places.positions.get(name, (0, 0))[1])
            return places.renamed(top, applied.added[0]) if applied and applied.added else None

        self._bench.perform(make, arrange)

    def inline(self) -> None:
        self._bench.apply(kinds.Inline(self._graph, nodes_in(self._bench.selection)[0]))

    def router_to_edge(self) -> None:
        """Keep the selected label's edge, or the router's first."""
        part, graph = self._bench.selection[0], self._bench.shown
        router = router_of(graph, part) if graph and isinstance(part, Edge) else part
        label = part.label if isinstance(part, Edge) else None
        if isinstance(router, Router):
            self._bench.apply(kinds.RouterToEdge(self._graph, router.source, router.name, label))

    @property
    def _graph(self) -> str:
        return self._bench.shown.id if self._bench.shown else ""

    def _save_and_add(self, entry: PaletteEntry, drop: Drop) -> None:
        """The entry may write files into the project, which a new graph does not have yet."""
        if self._bench.file and self._bench.saving.save(self._bench.file):
            self._add_node(entry, drop)

    def _add_if_chosen(self, entry: PaletteEntry | None, drop: Drop) -> None:
        if entry:
            self.add(entry, drop)

    def _add_router(self, drop: Drop, *, matches: bool) -> None:
        bench, under = self._bench, drop.under
        if not bench.shown:
            return
        before = bench.shown.topology
        key = text_key(before) if matches else None
        edit: kinds.Edit
        if isinstance(under, Edge) and under.kind == "direct":
            edit = kinds.EdgeToRouter(self._graph, under, match=key)
        else:
            source = drop.wire_from if isinstance(drop.wire_from, str) else drop.host
            edit = kinds.AddRouter(self._graph, source, match=key)
        declared = bench.shown.code and bench.shown.code.state.site
        if key and declared and all(known.name != key for known in before.keys):
            edit = kinds.Batch((kinds.AddKey(self._graph, key), edit))
        if bench.apply(edit) and bench.shown:
            bench.select([new for new in bench.shown.topology.routers if new not in before.routers])

    def _add_node(self, entry: PaletteEntry, drop: Drop) -> None:
        def make(document: Document) -> Applied:
            return entry.add_to(document, self._graph, drop.wire_from or drop.under)

        def arrange(applied: Applied | None) -> Layout | None:
            return self._canvas.layout_with(applied.added[0], drop) if applied else None

        if self._bench.perform(make, arrange):
            # Of a template's several nodes, the last is the one that the next will follow.
            self._bench.select(self._bench.selection[-1:])
            if entry.is_plain("function"):
                self._canvas.rename()

    def _add_copies(self, edit: kinds.Paste | kinds.Duplicate, original: Layout) -> None:
        def arrange(applied: Applied | None) -> Layout | None:
            if applied is None:
                return None
            sources = {new: old for old, new in applied.renamed.items()}
            places = {new: original.positions.get(sources.get(new, new)) for new in applied.added}
            known = {name: place for name, place in places.items() if place}
            return self._canvas.layout_with_copies(known) if known else None

        self._bench.perform(lambda document: document.apply(edit), arrange)

    def _change(self, change: Change) -> None:
        self._bench.change(change.edits, change.layout)

    def _keep_places(self, layout: Layout) -> None:
        bench = self._bench
        if bench.file and bench.shown and not bench.past:
            bench.file.place(bench.shown, layout)

    def _draw(self) -> None:
        bench = self._bench
        layout = bench.file.layout(bench.shown) if bench.file and bench.shown else Layout()
        typed, before = self._field.typed(), self._canvas.scene.graph
        self._drawing = True
        try:
            self._canvas.show_graph(bench.shown, layout, read_only=bench.past is not None)
        finally:
            self._drawing = False
        if typed and not self._field.typed():
            bench.drafts.hand_back(typed.texts)
        self._follow_selection()
        now = bench.shown
        if before and now and _is_reshaped(before, now):
            # The eye is on the canvas, so an edit shows there before the panels catch up.
            self._canvas.repaint()

    def _follow_selection(self) -> None:
        if set(self._canvas.selection) != set(self._bench.selection):
            self._canvas.select(self._bench.selection)

    def _take_selection(self) -> None:
        if not self._drawing:
            self._bench.select(self._canvas.selection)


def _is_reshaped(before: Graph, after: Graph) -> bool:
    old, new = before.topology, after.topology
    same_graph = (before.path, before.id) == (after.path, after.id)
    return same_graph and (old.nodes, old.edges, old.routers) != (new.nodes, new.edges, new.routers)
