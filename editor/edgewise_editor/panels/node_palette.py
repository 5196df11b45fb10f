"""The list of things that can be dragged onto the canvas."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from PySide6.QtCore import QEvent, QMimeData, QPoint, Qt, Signal
from PySide6.QtGui import QDrag
from PySide6.QtWidgets import QApplication, QListWidgetItem

from edgewise_editor.canvas.intent import PALETTE_MIME
from edgewise_editor.panels.palette_entries import PaletteEntry, built_in_entries
from edgewise_editor.panels.widgets import VALUE, RowList, tooltip
from edgewise_editor.theme import font, role_icon
from edgewise_editor.workspace.workbench import Workbench

Source = Callable[[Path], Iterable[PaletteEntry]]


class NodePalette(RowList):
    chosen = Signal(object)
    most_rows = 20

    def __init__(self, bench: Workbench) -> None:
        super().__init__("Nodes to add", row_height=30)
        self._bench = bench
        self._built_in = built_in_entries()
        self._sources: list[Source] = []
        self.entries: dict[str, PaletteEntry] = {}
        self.setFont(font(14, 500))
        self.setMinimumHeight(5 * self._row_height)
        self.setDragDropMode(RowList.DragDropMode.DragOnly)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.itemActivated.connect(self._choose)
        bench.file_changed.connect(self.refresh)
        bench.project_changed.connect(self.refresh)
        bench.graph_changed.connect(self._enable)
        self.refresh()
        self._enable()

    def add_source(self, source: Source) -> None:
        """Offer what `source` finds in the project, under each entry's section."""
        self._sources.append(source)
        self.refresh()

    def refresh(self) -> None:
        root = self._bench.root
        found = [entry for source in self._sources if root for entry in source(root)]
        entries = [*self._built_in, *sorted(found, key=lambda entry: entry.section)]
        if entries == list(self.entries.values()):
            return
        self.entries = {entry.key: entry for entry in entries}
        self.clear()
        section = ""
        for entry in entries:
            if entry.section != section:
                section = entry.section
                heading = QListWidgetItem(section.upper(), self)
                heading.setFont(font(11, 600))
                heading.setFlags(Qt.ItemFlag.NoItemFlags)
            item = QListWidgetItem(role_icon(entry.role), entry.title, self)
            item.setData(VALUE, entry.key)
            item.setToolTip(tooltip(f"{entry.summary}\nDrag it to the canvas, or double-click."))

    def mimeData(self, items: Sequence[QListWidgetItem]) -> QMimeData:
        data = QMimeData()
        data.setData(PALETTE_MIME, items[0].data(VALUE).encode())
        return data

    def startDrag(self, actions: Qt.DropAction) -> None:
        drag, items = QDrag(self), self.selectedItems()
        drag.setMimeData(self.mimeData(items))
        # Beside the pointer, so that it hides nothing that lights up under it.
        drag.setPixmap(items[0].icon().pixmap(24, 24))
        drag.setHotSpot(QPoint(-14, -14))
        drag.exec(Qt.DropAction.CopyAction)
        self.clearSelection()
        # The drag took the pointer away without a word, so the row would stay lit. This is
        # posted, since the move that began the drag lights the row once more when it returns.
        QApplication.postEvent(self.viewport(), QEvent(QEvent.Type.Leave))

    def _choose(self, item: QListWidgetItem) -> None:
        key = item.data(VALUE)
        self.clearSelection()
        self.chosen.emit(self.entries[key])

    def _enable(self) -> None:
        self.setEnabled(self._bench.editable)
