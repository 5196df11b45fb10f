"""The View menu."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QWidget

from edgewise_editor.theme import Mode, theme
from edgewise_editor.workspace.actions import Action

if TYPE_CHECKING:
    from edgewise_editor.workspace.window import Window

THEME_TITLES: dict[Mode, str] = {
    "system": "Theme of the system",
    "light": "Light theme",
    "dark": "Dark theme",
}


def add_view_actions(window: "Window") -> None:
    bench, canvas, preferences = window.bench, window.canvas, window.preferences

    def view(
        group: str, id: str, title: str, run: Callable[[], object], keys: str = "", icon: str = ""
    ) -> Action:
        def enabled() -> bool:
            return (bench.shown if group == "zoom" else bench.root) is not None

        looks = group == "zoom"
        return Action(
            f"view.{id}", title, run, "View", keys, icon, enabled, group=group, only_looks=looks
        )

    def switch(id: str, title: str, turn: Callable[[bool], object], keys: str = "") -> Action:
        """A choice that starts out on, and is remembered."""
        on = preferences.get(f"show/{id}", True)

        def flip() -> None:
            nonlocal on
            on = not on
            preferences.setValue(f"show/{id}", on)
            turn(on)

        if not on:
            turn(False)
        return Action(f"view.{id}", title, flip, "View", keys, checked=lambda: on, group="show")

    def panel(id: str, title: str, widget: QWidget, keys: str) -> Action:
        """Other commands show a panel too, so it is remembered as it is at the end."""

        def flip() -> None:
            widget.setHidden(not widget.isHidden())

        def shown() -> bool:
            return not widget.isHidden()

        if not preferences.get(f"show/{id}", True):
            widget.hide()
        window.closing.connect(lambda: preferences.setValue(f"show/{id}", shown()))
        return Action(f"view.{id}", title, flip, "View", keys, checked=shown, group="show")

    def go_up() -> None:
        left = bench.trail[-1]
        bench.enter(bench.trail[:-1])
        bench.select([left])

    def next_tab(step: int) -> None:
        if files := bench.files:
            place = files.index(bench.file) + step if bench.file else 0
            bench.switch_to(files[place % len(files)])

    def find() -> None:
        if window.code.isAncestorOf(window.focusWidget()) or not canvas.isVisible():
            window.code.find_bar.start()
        else:
            canvas.find()

    def to_problems() -> None:
        window.bottom.reveal(window.problems)
        window.problems.setFocus()

    def to_code() -> None:
        window.right.show()
        window.code.editor.setFocus()

    def to_state() -> None:
        window.sidebar.reveal(window.state)
        window.state.take_focus()

    def to_project() -> None:
        window.sidebar.reveal(window.tree)
        window.tree.setFocus()

    zoom, go = partial(view, "zoom"), partial(view, "go")
    window.commands.add(
        Action("view.search", "Search", window.finder.show_all, "View", "Ctrl+K", "magnify"),
        view("", "find", "Find", find, "Ctrl+F"),
        Action("view.menu", "Open the menu", window.show_menu, "View", "Alt+M", only_looks=True),
        zoom("fit", "Fit the graph", canvas.fit, "Ctrl+0", "fit-to-screen-outline"),
        zoom("zoom_in", "Zoom in", canvas.zoom_in, "Ctrl++; Ctrl+=", "magnify-plus-outline"),
        zoom("zoom_out", "Zoom out", canvas.zoom_out, "Ctrl+-", "magnify-minus-outline"),
        zoom("zoom_reset", "Actual size", canvas.zoom_reset),
        go("canvas", "Go to the canvas", lambda: window.stage.page.setFocus(), "Ctrl+1"),
        go("code", "Go to the code", to_code, "Ctrl+2"),
        go("inspector", "Go to the inspector", window.inspector.take_focus, "Ctrl+3"),
        go("problems", "Go to the problems", to_problems, "Ctrl+4"),
        go("state", "Go to the state", to_state, "Ctrl+5"),
        go("project", "Go to the project", to_project, "Ctrl+6"),
        Action(
            "view.parent",
            "Leave the subgraph",
            go_up,
            "View",
            "Ctrl+U",
            enabled=lambda: bool(bench.trail),
            context=lambda selection: not selection,
            group="go",
        ),
        go("next_tab", "Next tab", partial(next_tab, 1), "Ctrl+PgDown"),
        go("previous_tab", "Previous tab", partial(next_tab, -1), "Ctrl+PgUp"),
        panel("left", "Left panel", window.sidebar, "Ctrl+B"),
        panel("bottom", "Bottom panel", window.bottom, "Ctrl+J"),
        panel("right", "Right panel", window.right, "Ctrl+Alt+B"),
        Action(
            "view.large_code",
            "Large code pane",
            window.code_room.flip,
            "View",
            "Ctrl+E",
            "arrow-expand",
            checked=lambda: window.code_room.is_large,
            group="show",
        ),
        switch("minimap", "Minimap", canvas.minimap.setVisible),
        switch("snap", "Snap while dragging", partial(setattr, canvas, "snapping")),
        *(
            Action(
                f"view.theme_{mode}",
                title,
                partial(preferences.use_theme, mode),
                "View",
                icon="theme-light-dark",
                checked=partial(_theme_is, mode),
                group="theme",
            )
            for mode, title in THEME_TITLES.items()
        ),
    )


def _theme_is(mode: Mode) -> bool:
    return theme.mode == mode
