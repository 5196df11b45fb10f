"""Prompt nodes in the window: their form, the model's settings, and their palette entries."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from edgewise_editor.workspace.window import Window


def install(window: "Window") -> None:
    # Late, so that the parts of this package that need no Qt can be imported without it.
    from edgewise_editor.prompts.feature import Prompts

    Prompts(window)
