"""MCP tools in the window. No server is started or contacted until the user presses Connect."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from edgewise_editor.workspace.window import Window


def install(window: "Window") -> None:
    from edgewise_editor.tools.feature import Tools

    Tools(window)
