"""The one table of actions behind the menus, shortcuts, context menus and the command palette."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from PySide6.QtCore import QObject, QSize, Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMenu, QToolButton, QWidget

from edgewise_codegen.model import Part
from edgewise_editor.theme import icon
from edgewise_editor.workspace.held_input import HeldInput

MENUS = ("File", "Edit", "Graph", "View", "Run", "Help")


@dataclass(frozen=True, slots=True)
class Action:
    """Something that the user can ask for.

    `shortcut` may list several, separated by "; ". With a `scope`, the shortcut works only while
    that widget has the focus. `context` says for which selections the canvas's menu offers it.
    A change of `group` draws a line in a menu. One that `only_looks` need not wait for an edit.
    """

    id: str
    title: str
    run: Callable[[], object]
    menu: str
    shortcut: str = ""
    icon: str = ""
    enabled: Callable[[], bool] = lambda: True
    context: Callable[[Sequence[Part]], bool] = lambda selection: False
    checked: Callable[[], bool] | None = None
    scope: QWidget | None = None
    group: str = ""
    only_looks: bool = False

    @property
    def keys(self) -> str:
        """The first shortcut, as this platform writes it."""
        first = QKeySequence(self.shortcut.partition("; ")[0])
        return first.toString(QKeySequence.SequenceFormat.NativeText)


class ActionTable(QObject):
    def __init__(self, window: QWidget, held: HeldInput) -> None:
        super().__init__(window)
        self._window, self._held = window, held
        self._rows: dict[str, tuple[Action, QAction]] = {}
        self.menus = {name: QMenu(f"&{name}", window) for name in MENUS}
        for menu in self.menus.values():
            menu.aboutToShow.connect(self.refresh)

    def __iter__(self) -> Iterator[Action]:
        return (action for action, _ in self._rows.values())

    def __getitem__(self, id: str) -> Action:
        return self._rows[id][0]

    def add(self, *actions: Action) -> None:
        for action in actions:
            shown = QAction(action.title, self)
            shown.setShortcuts(QKeySequence.listFromString(action.shortcut))
            shown.setToolTip(f"{action.title} ({action.keys})" if action.keys else action.title)
            shown.setCheckable(action.checked is not None)
            shown.setIconVisibleInMenu(False)
            shown.setShortcutVisibleInContextMenu(True)
            if action.icon:
                shown.setIcon(icon(action.icon))
            if action.only_looks:
                self._held.keys += shown.shortcuts()
            if action.scope:
                shown.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
            shown.triggered.connect(lambda _=False, id=action.id: self.trigger(id))
            (action.scope or self._window).addAction(shown)
            before = [other for other in self if other.menu == action.menu]
            if before and before[-1].group != action.group:
                self.menus[action.menu].addSeparator()
            self.menus[action.menu].addAction(shown)
            self._rows[action.id] = action, shown
            _update(action, shown)

    def trigger(self, id: str) -> None:
        def run() -> None:
            if self[id].enabled():
                self[id].run()
            self.refresh()

        if self[id].only_looks:
            run()
        else:
            self._held.in_turn(run)

    def refresh(self) -> None:
        for action, shown in self._rows.values():
            _update(action, shown)

    def button(self, id: str) -> QToolButton:
        action, shown = self._rows[id]
        button = QToolButton()
        button.setDefaultAction(shown)
        button.setAutoRaise(True)
        button.setIconSize(QSize(18, 18))
        button.setAccessibleName(action.title)
        button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        return button

    def context_menu(self, selection: Sequence[Part]) -> QMenu:
        """A menu of what can be done with `selection`. It deletes itself when it closes."""
        self.refresh()
        menu = QMenu(self._window)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        last = None
        for action, shown in self._rows.values():
            if shown.isEnabled() and action.context(selection):
                if last != (action.menu, action.group):
                    menu.addSeparator()
                menu.addAction(shown)
                last = action.menu, action.group
        return menu


def _update(action: Action, shown: QAction) -> None:
    shown.setEnabled(action.enabled())
    if action.checked:
        shown.setChecked(action.checked())
