"""The main window: puts the panels together and remembers how they stood."""

import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QByteArray, QPoint, QSize, Qt, QTimer, Signal
from PySide6.QtGui import QCloseEvent, QPaintEvent
from PySide6.QtWidgets import QMainWindow, QSplitter, QStackedWidget, QWidget

from edgewise_editor.canvas.view import Canvas
from edgewise_editor.panels.banners import Banners
from edgewise_editor.panels.code.pane import CodePane
from edgewise_editor.panels.inspector.panel import Inspector
from edgewise_editor.panels.node_palette import NodePalette
from edgewise_editor.panels.problems import Problems
from edgewise_editor.panels.project_tree import ProjectTree
from edgewise_editor.panels.settings import GeneralPage, SettingsDialog
from edgewise_editor.panels.sidebar import FIRST, Sidebar
from edgewise_editor.panels.stage import Stage
from edgewise_editor.panels.start_page import StartPage
from edgewise_editor.panels.state_editor import StateEditor
from edgewise_editor.panels.top_bar import TopBar
from edgewise_editor.panels.widgets import TabPanel, column, rule
from edgewise_editor.theme import app_icon
from edgewise_editor.workspace.actions import ActionTable
from edgewise_editor.workspace.code_room import CodeRoom
from edgewise_editor.workspace.file_actions import add_file_actions, open_example
from edgewise_editor.workspace.finder import Finder
from edgewise_editor.workspace.gestures import Gestures
from edgewise_editor.workspace.graph_actions import add_graph_actions
from edgewise_editor.workspace.preferences import Preferences
from edgewise_editor.workspace.project_files import first_module, listing
from edgewise_editor.workspace.view_actions import add_view_actions
from edgewise_editor.workspace.workbench import Workbench

LARGEST = QSize(1600, 1000)
FRAME = QSize(2, 28)
SHARES = {"body": [1500, 5900, 2600], "middle": [7300, 2700], "right": [4200, 5800]}


class Window(QMainWindow):
    first_painted = Signal()
    closing = Signal()

    def __init__(self, python: Path | None = None) -> None:
        super().__init__()
        self.python = python
        self.preferences = Preferences(self)
        self.preferences.use_theme()
        self.banners = Banners(self)
        self.bench = bench = Workbench(self, self.banners)
        self.commands = ActionTable(self, bench.held)
        self.canvas = Canvas()
        self.gestures = Gestures(bench, self.canvas)
        self.stage = Stage(bench, self.canvas)
        self.add_editor = self.stage.add_editor
        self.tree = ProjectTree(bench)
        self.node_palette = NodePalette(bench)
        self.state = StateEditor(bench)
        self.inspector = Inspector(bench, self.commands)
        self.problems = Problems(bench)
        self.code = CodePane(bench)
        self.sidebar = Sidebar(self.preferences)
        self.side = TabPanel("Details")
        self.bottom = TabPanel("Results")
        self.right = _splitter(Qt.Orientation.Vertical, self.side, self.code)
        middle = _splitter(Qt.Orientation.Vertical, self.stage, self.bottom)
        body = _splitter(Qt.Orientation.Horizontal, self.sidebar, middle, self.right)
        self._splitters = {"body": body, "middle": middle, "right": self.right}
        self.code_room = CodeRoom(self.code, body, self.right)
        self.finder = Finder(self)
        add_file_actions(self)
        add_graph_actions(self)
        add_view_actions(self)
        self.top_bar = TopBar(bench, self.commands)
        self._settings: dict[str, Callable[[], QWidget]] = {}
        self.add_settings_page("General", partial(GeneralPage, self.preferences))
        self._start: StartPage | None = None
        self._painted = self._body_seen = False
        self._assemble()
        self._restore()
        self._connect()

    def open(self, path: Path, name: str | None = None) -> bool:
        """Open a file, or a folder: at unsaved edits in it, or else at its first graph."""
        if path.is_dir():
            unsaved = (file.path for file in self.bench.files if file.modified or file.unfinished)
            inside = [each for each in unsaved if each.is_relative_to(path.resolve())]
            module = inside[-1] if inside else first_module(path)
            if not module or len(listing(module.parent)) > 1:
                self.sidebar.reveal(self.tree)
            path = module or path
        opened = self.bench.open(path, name)
        if opened:
            self._show_body()
            self.stage.page.setFocus()
        return opened

    def known_files(self) -> list[Path]:
        """The files that are open in tabs, and then those that were before."""
        return list(
            dict.fromkeys([*(file.path for file in self.bench.files), *self.preferences.recent])
        )

    def add_settings_page(self, title: str, make: Callable[[], QWidget]) -> None:
        self._settings[title] = make

    def show_settings(self, title: str = "") -> None:
        SettingsDialog(self, self._settings, title).open()

    def show_menu(self) -> None:
        self.top_bar.show_menu()

    def show_start_page(self) -> None:
        """Show the start page. The open tabs stay, and come back with the next file."""
        if self.bench.root:
            self.bench.switch_to(None)
        if self._start is None:
            example = partial(open_example, self)
            self._start = StartPage(self.commands, self.known_files, self.open, example)
            self._pages.addWidget(self._start)
        self._pages.setCurrentWidget(self._start)
        self.banners.float_over(self._start)
        self._start.setFocus()

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self._painted:
            self._painted = True
            QTimer.singleShot(0, self, self.first_painted.emit)

    def closeEvent(self, event: QCloseEvent) -> None:
        if self.bench.held.holding:
            event.ignore()
            self.bench.held.in_turn(self.close)
            return
        if not self.bench.saving.close_all():
            event.ignore()
            return
        self.preferences.setValue("geometry", self.saveGeometry())
        self.code_room.give_back()
        for name, splitter in self._splitters.items() if self._body_seen else ():
            self.preferences.setValue(f"splitters/{name}", splitter.saveState())
        self.closing.emit()
        self.preferences.sync()

    def _assemble(self) -> None:
        self.setWindowIcon(app_icon())
        self.setWindowTitle("Edgewise")
        if sys.platform == "darwin":
            for menu in self.commands.menus.values():
                self.menuBar().addMenu(menu)
        self.sidebar.add_section("Project", self.tree, stretch=0, folded=True)
        self.sidebar.add_section("Nodes", self.node_palette, stretch=FIRST)
        self.sidebar.add_section(
            "State", self.state, self.commands.button("graph.add_key"), stretch=0
        )
        self.side.add(self.inspector, "Inspector")
        self.bottom.add(self.problems, "Problems")
        enlarge = self.commands.button("view.large_code")
        enlarge.setFixedSize(28, 28)
        self.code.corner.addWidget(enlarge)
        self._pages = QStackedWidget()
        self._pages.addWidget(self._splitters["body"])
        self.setCentralWidget(QWidget())
        column(self.top_bar, rule(), self._pages, on=self.centralWidget())

    def _restore(self) -> None:
        if not self.restoreGeometry(self.preferences.get("geometry", QByteArray())):
            self.resize(self.screen().availableSize().boundedTo(LARGEST + FRAME) - FRAME)
        for name, splitter in self._splitters.items():
            if not splitter.restoreState(self.preferences.get(f"splitters/{name}", QByteArray())):
                splitter.setSizes(SHARES[name])

    def _connect(self) -> None:
        bench, canvas = self.bench, self.canvas
        for signal in (bench.tabs_changed, bench.selection_changed, canvas.selection_changed):
            signal.connect(self.commands.refresh)
        bench.typing.typed.connect(self.commands.refresh)
        bench.tabs_changed.connect(self._show_title)
        bench.file_changed.connect(self._follow_file)
        bench.saved.connect(self._remember_file)
        bench.line_wanted.connect(lambda: self.right.show())
        bench.held.canvas = canvas
        bench.held.buttons += canvas.minimap, self.top_bar.menu_button
        self.first_painted.connect(bench.drafts.start)
        self.first_painted.connect(self.problems.start)
        self.closing.connect(self.problems.stop)
        self.problems.checked.connect(self._show_problems)
        self.node_palette.chosen.connect(self.gestures.add)
        for escaped in (self.code.editor.escaped, self.inspector.escaped):
            escaped.connect(lambda: self.stage.page.setFocus())
        # Half-typed code is an error at every other key, and must not push the graph about.
        self.banners.covered.connect(
            lambda rect: canvas.set_covered(rect, give_way=not self.code.editor.hasFocus())
        )
        self.inspector.wanted.connect(self._show_inspector)
        self.state.list.itemActivated.connect(self.inspector.take_focus)
        canvas.dropped.connect(
            lambda key, at: self.gestures.add(self.node_palette.entries[key], at)
        )
        canvas.node_wanted.connect(self.finder.show_nodes)
        canvas.menu_requested.connect(self._show_context_menu)
        canvas.activated.connect(lambda: self.commands.trigger("edit.code"))

    def _follow_file(self) -> None:
        if self.bench.root:
            self._show_body()
            self._remember_file()
        else:
            self.show_start_page()

    def _show_inspector(self) -> None:
        self.code_room.give_back()
        self.right.show()
        self.side.reveal(self.inspector)

    def _show_body(self) -> None:
        self._body_seen = True
        self._pages.setCurrentIndex(0)
        self.banners.float_over(self.stage)

    def _remember_file(self) -> None:
        if self.bench.file and not self.bench.file.untitled:
            self.preferences.remember(self.bench.file.path)

    def _show_title(self) -> None:
        file = self.bench.file
        self.setWindowTitle(f"{file.path.name}[*] – Edgewise" if file else "Edgewise")
        self.setWindowModified(bool(file and file.modified))

    def _show_problems(self) -> None:
        shown = None if self.bench.past else self.bench.shown
        self.canvas.set_problems([p for p in self.problems.found if shown and p.graph == shown.id])
        self.bottom.set_title(self.problems, f"Problems  {self.problems.total}")
        self.commands.refresh()

    def _show_context_menu(self, at: QPoint) -> None:
        self.commands.context_menu(self.bench.selection).popup(at)


def _splitter(way: Qt.Orientation, *widgets: QWidget) -> QSplitter:
    splitter = QSplitter(way, childrenCollapsible=False, handleWidth=1)
    for widget in widgets:
        splitter.addWidget(widget)
    return splitter
