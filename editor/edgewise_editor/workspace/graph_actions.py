"""The Edit and Graph menus, which are also the canvas's context menu."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Final

from edgewise.graph.topology import END, START, Edge, Key, Router
from edgewise_codegen.model import Part
from edgewise_editor.panels.palette_entries import PaletteEntry
from edgewise_editor.workspace.actions import Action
from edgewise_editor.workspace.parts import nodes_in

if TYPE_CHECKING:
    from edgewise_editor.workspace.window import Window

Suits = Callable[[Sequence[Part]], bool]

SIDES: Final = ("left", "center", "right", "top", "middle", "bottom")


def add_graph_actions(window: "Window") -> None:
    bench, canvas, gestures = window.bench, window.canvas, window.gestures

    def action(
        menu: str,
        group: str,
        id: str,
        title: str,
        run: Callable[[], object],
        suits: Suits,
        keys: str = "",
        icon: str = "",
        *,
        edits: bool = True,
    ) -> Action:
        """An action for the selections that it `suits`. Its keys work on the canvas."""
        return Action(
            f"{menu.lower()}.{id}",
            title,
            run,
            menu,
            keys,
            icon,
            enabled=lambda: (bench.editable or not edits) and suits(bench.selection),
            context=suits,
            scope=canvas,
            group=group,
        )

    def subgraph(selection: Sequence[Part]) -> bool:
        return bool(_one(selection) and bench.shown and selection[0] in bench.shown.subgraphs)

    def deletable(selection: Sequence[Part]) -> bool:
        return bool({*selection} - {START, END} or canvas.selected_notes)

    def can_undo() -> bool:
        return not bench.past and bool(bench.typing.busy or (bench.file and bench.file.can_undo))

    def can_redo() -> bool:
        return not bench.past and bool(bench.typing.busy or (bench.file and bench.file.can_redo))

    edit, clip = partial(action, "Edit", "part"), partial(action, "Edit", "clipboard")
    add, shape = partial(action, "Graph", "add"), partial(action, "Graph", "structure")
    tidy = partial(action, "Graph", "arrange")
    add_router = partial(gestures.add, PaletteEntry("Router", "router"))
    window.commands.add(
        Action("edit.undo", "Undo", bench.undo, "Edit", "Ctrl+Z", "undo", can_undo),
        Action("edit.redo", "Redo", bench.redo, "Edit", "Ctrl+Shift+Z; Ctrl+Y", "redo", can_redo),
        clip("cut", "Cut", gestures.cut, _nodes(1), "Ctrl+X", "content-cut"),
        clip("copy", "Copy", gestures.copy, _nodes(1), "Ctrl+C", "content-copy"),
        clip("paste", "Paste", gestures.paste, _always, "Ctrl+V", "content-paste"),
        clip("duplicate", "Duplicate", gestures.duplicate, _nodes(1), "Ctrl+D"),
        clip("select_all", "Select all", canvas.select_all, _always, "Ctrl+A", edits=False),
        edit("rename", "Rename", canvas.rename, _named, "F2", "pencil-outline"),
        edit("code", "Edit the code", window.code.edit_selection, _one, icon="code-tags"),
        edit("delete", "Delete", canvas.delete_selection, deletable, "Del", "delete-outline"),
        Action(
            "edit.comment",
            "Comment or uncomment lines",
            window.code.editor.toggle_comment,
            "Edit",
            "Ctrl+/",
            enabled=lambda: not window.code.editor.isReadOnly(),
            scope=window.code.editor,
        ),
        Action(
            "edit.complete",
            "Complete the word",
            window.code.editor.complete,
            "Edit",
            "Ctrl+Space; Meta+Space",
            enabled=lambda: not window.code.editor.isReadOnly(),
            scope=window.code.editor,
        ),
        add("add", "Add a node…", window.finder.show_nodes, _at_most_one, "A", "plus"),
        add("connect", "Connect to…", canvas.start_wire, _wire_source, "C", "arrow-right-thin"),
        add("note", "Add a note", canvas.add_note, _always, "N", "note-text-outline"),
        Action(
            "graph.add_key",
            "Add a state key…",
            window.state.add_key,
            "Graph",
            "Ctrl+Shift+K",
            "plus",
            enabled=lambda: bench.editable,
            group="add",
        ),
        shape("to_router", "Turn into a router", add_router, _direct_edge, icon="source-branch"),
        shape("to_edge", "Turn into an edge", gestures.router_to_edge, _routed),
        shape(
            "open",
            "Open the subgraph",
            lambda: gestures.open_subgraph(str(bench.selection[0])),
            subgraph,
            edits=False,
        ),
        shape("expand", "Expand or fold", canvas.toggle_expanded, subgraph, "E"),
        shape("inline", "Inline", gestures.inline, subgraph, "Ctrl+Shift+G"),
        shape("extract", "Extract to a subgraph", gestures.extract, _nodes(1), "Ctrl+G", "group"),
        Action(
            "graph.fix",
            "Fix the next problem",
            lambda: window.problems.apply_fix(window.problems.next_fix),
            "Graph",
            "Ctrl+.",
            "auto-fix",
            enabled=lambda: bench.editable and window.problems.next_fix is not None,
            group="fix",
        ),
        Action(
            "graph.layout",
            "Lay out automatically",
            canvas.auto_layout,
            "Graph",
            "Ctrl+L",
            "sitemap-outline",
            enabled=lambda: bench.editable,
            context=_nothing,
            group="arrange",
        ),
        *(tidy(f"align_{s}", f"Align {s}", partial(canvas.align, s), _nodes(2)) for s in SIDES),
        *(
            tidy(
                f"space_{way}", f"Space evenly, {way}ly", partial(canvas.distribute, way), _nodes(3)
            )
            for way in ("horizontal", "vertical")
        ),
    )


def _always(selection: Sequence[Part]) -> bool:
    return True


def _nothing(selection: Sequence[Part]) -> bool:
    return not selection


def _at_most_one(selection: Sequence[Part]) -> bool:
    return len(selection) <= 1


def _one(selection: Sequence[Part]) -> bool:
    return len(selection) == 1


def _nodes(least: int) -> Suits:
    return lambda selection: len(nodes_in(selection)) >= least


def _named(selection: Sequence[Part]) -> bool:
    match selection:
        case [Edge(label=label)]:
            return label is not None
        case [part]:
            return part not in (START, END) and not isinstance(part, Key)
    return False


def _wire_source(selection: Sequence[Part]) -> bool:
    return _one(selection) and isinstance(selection[0], str | Router) and selection[0] != END


def _direct_edge(selection: Sequence[Part]) -> bool:
    match selection:
        case [Edge(kind="direct")]:
            return True
    return False


def _routed(selection: Sequence[Part]) -> bool:
    match selection:
        case [Edge(kind="route")] | [Router(edges=[_, *_])]:
            return True
    return False
