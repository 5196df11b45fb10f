"""What the search box offers: nodes to add, commands, and places to go."""

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QPoint

from edgewise_editor.canvas.intent import Drop
from edgewise_editor.panels.search import Offer, Search
from edgewise_editor.theme import icon, role_icon
from edgewise_editor.workspace.project_files import listing

if TYPE_CHECKING:
    from edgewise_editor.workspace.window import Window

WIDE, NARROW = 480, 280


class Finder:
    def __init__(self, window: "Window") -> None:
        self._window = window
        self.box = Search(window)

    def show_all(self) -> None:
        offers = [*self._nodes(None), *self._commands(), *self._places()]
        self.box.ask("Add a node, run a command or go to a node", offers, self._top(), WIDE)

    def show_commands(self) -> None:
        self.box.ask("Run a command", [*self._commands()], self._top(), WIDE)

    def show_nodes(self, drop: Drop | None = None, at: QPoint | None = None) -> None:
        offers = [*self._nodes(drop)]
        self.box.ask("Add a node", offers, at or self._top(), NARROW if at else WIDE)

    def _top(self) -> QPoint:
        field = self._window.top_bar.search
        return field.mapToGlobal(QPoint((field.width() - WIDE) // 2, -6))

    def _nodes(self, drop: Drop | None) -> Iterator[Offer]:
        window = self._window
        for entry in window.node_palette.entries.values() if window.bench.editable else ():
            if not (drop and drop.wire_from and entry.is_plain("note")):
                add = partial(window.gestures.add, entry, drop)
                detail = entry.section or ("" if drop else "Add")
                yield Offer(entry.title, role_icon(entry.role), add, detail)

    def _commands(self) -> Iterator[Offer]:
        commands = self._window.commands
        for action in commands:
            if action.enabled() and action.id != "view.search":
                picture = icon(action.icon or "chevron-right")
                yield Offer(
                    action.title, picture, partial(commands.trigger, action.id), action.keys
                )

    def _places(self) -> Iterator[Offer]:
        window, bench = self._window, self._window.bench
        for node in bench.shown.topology.nodes if bench.shown else ():
            yield Offer(node.name, role_icon(node.role), partial(self._go_to, node.name), "Go to")
        for graph in bench.file.graphs if bench.file else ():
            if bench.graph and graph.id != bench.graph.id:
                yield Offer(graph.id, icon("graph-outline"), partial(bench.pick, graph.id), "Graph")
        project = listing(bench.root / "graphs") if bench.root else []
        for path in dict.fromkeys([*window.known_files(), *project]):
            if not path.is_dir() and not (bench.file and path == bench.file.path):
                open_it = partial(window.open, path)
                yield Offer(path.name, icon("file-outline"), open_it, f"Open in {path.parent.name}")

    def _go_to(self, node: str) -> None:
        self._window.bench.select([node])
        self._window.canvas.setFocus()
