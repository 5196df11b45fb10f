"""The bar across the top: the menu, where you are, common actions, search and run controls."""

from functools import partial

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QMenu, QPushButton, QToolButton, QWidget

from edgewise_editor.panels.widgets import ShortLabel, label, no_mnemonic, row, tooltip
from edgewise_editor.theme import app_icon, font, icon
from edgewise_editor.workspace.actions import ActionTable
from edgewise_editor.workspace.workbench import Workbench

TOOLS = ("edit.undo", "edit.redo", "graph.layout", "view.fit", "file.export")


class TopBar(QWidget):
    def __init__(self, bench: Workbench, commands: ActionTable) -> None:
        super().__init__()
        self._bench = bench
        self.setFixedHeight(48)
        self.menu_button = QToolButton()
        self.menu_button.setIcon(icon("menu"))
        self.menu_button.setIconSize(QSize(20, 20))
        self.menu_button.setAccessibleName("Menu")
        self.menu_button.setToolTip("Menu")
        self.menu_button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self._menu = QMenu(self.menu_button)
        for submenu in commands.menus.values():
            self._menu.addMenu(submenu)
        self.menu_button.clicked.connect(self.show_menu)
        logo = label()
        logo.setPixmap(app_icon().pixmap(20, 20))
        self._folder = ShortLabel(role="muted")
        self._folder.setMaximumWidth(140)
        self._name = ShortLabel()
        self._name.setFont(font(14, 700))
        self._name.setMaximumWidth(220)
        self._unsaved = label()
        self._unsaved.setFixedWidth(8)
        self._tools = QWidget()
        row(*map(commands.button, TOOLS), on=self._tools, spacing=4).setContentsMargins(12, 0, 0, 0)
        self.search = QPushButton(icon("magnify"), " Add a node or run a command")
        self.search.setProperty("role", "search")
        self.search.setAccessibleName("Add a node or run a command")
        self.search.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.search.setMinimumWidth(290)
        self.search.setMaximumWidth(330)
        self.search.clicked.connect(lambda: commands.trigger("view.search"))
        keys = row(on=self.search)
        keys.setContentsMargins(0, 0, 10, 0)
        keys.addStretch()
        keys.addWidget(label(commands["view.search"].keys, "muted"))
        self._controls = QWidget()
        self._control_row = row(on=self._controls, spacing=6)
        layout = row(
            self.menu_button, logo, self._folder, self._name, self._unsaved, self._tools, on=self
        )
        layout.setSpacing(8)
        layout.setContentsMargins(8, 0, 12, 0)
        layout.addStretch(1)
        layout.addWidget(self.search, 4)
        layout.addStretch(1)
        layout.addWidget(self._controls)
        bench.tabs_changed.connect(self._show)
        self._show()

    def show_menu(self) -> None:
        """Unlike a button's own menu, this does not hold up an edit that ends while it is open."""
        self._menu.popup(self.menu_button.mapToGlobal(self.menu_button.rect().bottomLeft()))

    def add_control(self, widget: QWidget) -> None:
        self._control_row.addWidget(widget)

    def _show(self) -> None:
        file, root = self._bench.file, self._bench.root
        on_disk = file and not file.untitled
        self._folder.setText(f"{file.path.parent.name} /" if file and on_disk else "")
        self._name.setText(file.path.name if file else root.name if root else "")
        self._unsaved.setText("•" if file and file.modified else "")
        wide = self._name.fontMetrics().horizontalAdvance(self._name.text())
        self._name.setMinimumWidth(min(wide + 1, 170))
        self._name.setToolTip(tooltip(str(file.path)) if file and on_disk else "")
        for widget in (self._tools, self._controls):
            widget.setVisible(root is not None)


class Breadcrumb(QWidget):
    """Which of the file's graphs is shown, and the way down to the subgraph in view."""

    def __init__(self, bench: Workbench) -> None:
        super().__init__()
        self._bench = bench
        self._steps: list[QWidget] = []
        self._shown: tuple[object, ...] = ()
        self.picker = QToolButton(popupMode=QToolButton.ToolButtonPopupMode.InstantPopup)
        self.picker.setIcon(icon("chevron-down"))
        self.picker.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.picker.setAccessibleName("Graphs in this file")
        self._menu = QMenu(self.picker)
        self._menu.aboutToShow.connect(self._list_graphs)
        self.picker.setMenu(self._menu)
        self._row = row(on=self, spacing=2)
        self._row.setContentsMargins(8, 4, 8, 4)
        self._row.addStretch()
        self._row.addWidget(self.picker)
        bench.redraw.connect(self._show)
        self.hide()

    def _show(self) -> None:
        bench = self._bench
        count = len(bench.file.graphs) if bench.file else 0
        names = (bench.graph.id, *bench.trail) if bench.graph else ()
        if (count, names) == self._shown:
            return
        self._shown = count, names
        for step in self._steps:
            step.hide()
            step.deleteLater()
        self._steps = []
        for depth, name in enumerate(names):
            step = QToolButton()
            step.setText(no_mnemonic(name))
            step.setAccessibleName(f"Show {name}")
            step.setFont(font(13, 600 if depth == len(names) - 1 else 400))
            step.clicked.connect(partial(self._go_up, depth))
            self._steps += [label("›", "muted"), step] if depth else [step]
        for index, step in enumerate(self._steps):
            self._row.insertWidget(index, step)
        self.picker.setText(f"{count} graphs")
        self.picker.setVisible(count > 1)
        self.setVisible(count > 1 or len(names) > 1)

    def _go_up(self, depth: int, checked: bool = False) -> None:
        self._bench.enter(self._bench.trail[:depth])

    def _list_graphs(self) -> None:
        bench = self._bench
        self._menu.clear()
        for graph in bench.file.graphs if bench.file else ():
            item = self._menu.addAction(f"{no_mnemonic(graph.id)}\tline {graph.line}")
            item.setCheckable(True)
            item.setChecked(bench.graph is not None and graph.id == bench.graph.id)
            item.triggered.connect(lambda _=False, id=graph.id: bench.pick(id))
