"""A dialog that connects to the project's servers on request, and finds a tool among theirs."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QDialog, QLineEdit, QListWidget, QListWidgetItem, QWidget

from edgewise.errors import GraphError
from edgewise.tools import RemoteTool
from edgewise.tools.calls import Catalog, catalog
from edgewise.tools.ranking import rank
from edgewise_editor.panels.widgets import button, column, label, row, tooltip
from edgewise_editor.theme import role_icon
from edgewise_editor.tools.servers import add_server, what_connecting_does
from edgewise_editor.workspace.background import Background


class ToolBrowser(QDialog):
    listed = Signal(list)

    def __init__(self, parent: QWidget, root: Path, known: list[RemoteTool]) -> None:
        super().__init__(parent)
        self._root, self._tools, self._shown = root, known, known
        self._background = Background(self)
        self._background.done.connect(self._take)
        self.finished.connect(self._background.cancel)
        self.setWindowTitle("MCP tools")
        self.resize(620, 560)

        self.servers, self.problem = label(role="muted"), label(role="error")
        self.name = _field("Name")
        self.name.setMaximumWidth(140)
        self.address = _field("A URL, or a command")
        self.search = _field("What should the tool do?")
        self.search.textChanged.connect(self._show_tools)
        self.list = QListWidget()
        self.list.setAccessibleName("Tools")
        self.list.itemDoubleClicked.connect(self.accept)
        self.add = button("Add server", self._add)
        self.connect_button = button("Connect", self._connect, primary=True)
        self.use = button("Use this tool", self.accept, primary=True)
        self.use.setDefault(True)

        layout = column(label("MCP tools", "title"), self.servers, on=self, spacing=10)
        layout.setContentsMargins(20, 18, 20, 18)
        layout.addLayout(row(self.name, self.address, self.add, self.connect_button, spacing=8))
        for widget in (self.problem, self.search, self.list):
            layout.addWidget(widget)
        foot = row(button("Cancel", self.reject), self.use, spacing=8)
        foot.insertStretch(0)
        layout.addLayout(foot)
        for text in (self.servers, self.problem):
            text.setWordWrap(True)
        self._show_servers()
        self._show_tools()
        (self.search if known else self.connect_button).setFocus()

    @property
    def chosen(self) -> RemoteTool | None:
        return self._shown[self.list.currentRow()] if self.list.currentItem() else None

    def _say(self, problem: str) -> None:
        self.problem.setText(problem[:800])
        self.problem.setVisible(bool(problem))

    def _show_servers(self) -> None:
        lines, problem = [], ""
        try:
            lines = what_connecting_does(self._root)
        except GraphError as error:
            problem = str(error)
        self.servers.setText("\n".join(lines) or "This project names no server yet. Add one.")
        self.connect_button.setEnabled(bool(lines))
        self._say(problem)

    def _add(self) -> None:
        try:
            add_server(self._root, self.name.text(), self.address.text())
        except GraphError as error:
            self._say(str(error))
            return
        self.name.clear()
        self.address.clear()
        self._show_servers()

    def _connect(self) -> None:
        self.connect_button.setText("Connecting…")
        self._background.start(partial(catalog, self._root))

    def _take(self, found: Catalog) -> None:
        self.connect_button.setText("Refresh")
        self._tools = found.tools
        self._say("\n".join(found.problems.values()))
        self._show_tools()
        self.search.setFocus()
        self.listed.emit(found.tools)

    def _show_tools(self) -> None:
        request = self.search.text().strip()
        ranked = [tool for tool, _ in rank(request, self._tools)]
        begun = [t for t in self._tools if request.lower() in f"{t.server} {t.name}".lower()]
        self._shown = ranked + [tool for tool in begun if tool not in ranked]
        self.list.clear()
        for tool in self._shown:
            summary = tool.description.strip().partition("\n")[0][:90]
            text = f"{tool.server} / {tool.name}\n{summary}"
            QListWidgetItem(role_icon("tool"), text, self.list).setToolTip(
                tooltip(tool.description)
            )
        self.list.setCurrentRow(0)
        self.use.setEnabled(bool(self._shown))


def _field(hint: str) -> QLineEdit:
    field = QLineEdit()
    field.setPlaceholderText(hint)
    field.setAccessibleName(hint)
    return field
