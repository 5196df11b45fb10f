"""Puts "MCP tool" in the palette and, once the user has connected, each server's tools."""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QObject

from edgewise_editor.panels.palette_entries import PaletteEntry
from edgewise_editor.workspace.window import Window

if TYPE_CHECKING:
    from edgewise.tools import RemoteTool

SUMMARY = "Call a tool of an MCP server. Connect to the project's servers, or add one."


class Tools(QObject):
    def __init__(self, window: Window) -> None:
        super().__init__(window)
        self._window = window
        self._known: dict[Path, list[RemoteTool]] = {}
        self._entries: dict[Path, list[PaletteEntry]] = {}
        self._browse_entry = PaletteEntry("MCP tool", "tool", summary=SUMMARY, ask=self._browse)
        window.node_palette.add_source(
            lambda root: [self._browse_entry, *self._entries.get(root, ())]
        )
        window.closing.connect(self._disconnect)

    def _browse(self) -> PaletteEntry | None:
        from edgewise_editor.tools.browser import ToolBrowser

        root = self._window.bench.root
        assert root is not None
        browser = ToolBrowser(self._window, root, self._known.get(root, []))
        browser.listed.connect(partial(self._learn, root))
        tool = browser.chosen if browser.exec() else None
        browser.deleteLater()
        return self._fill_in(tool) if tool else None

    def _learn(self, root: Path, tools: list[RemoteTool]) -> None:
        self._known[root] = tools
        self._entries[root] = [
            PaletteEntry(
                tool.name,
                "tool",
                summary=tool.description.strip()[:300],
                section=tool.server,
                ask=partial(self._fill_in, tool),
            )
            for tool in tools
        ]
        self._window.node_palette.refresh()

    def _fill_in(self, tool: RemoteTool) -> PaletteEntry | None:
        from edgewise_editor.tools.arguments import ArgumentsDialog
        from edgewise_editor.tools.node_source import identifier, node_source

        fixed: dict[str, Any] = {}
        if not ArgumentsDialog(self._window, tool, fixed.update).exec():
            return None
        return PaletteEntry(
            tool.name, "tool", identifier(tool.name), source=node_source(tool, fixed)
        )

    def _disconnect(self) -> None:
        if self._known:
            from edgewise.tools.loop import disconnect

            disconnect()
