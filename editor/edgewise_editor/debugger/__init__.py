"""Everything in the window that concerns runs."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from edgewise_editor.workspace.window import Window


def install(window: "Window") -> None:
    from edgewise_editor.debugger.assembly import Debugger

    Debugger(window)
