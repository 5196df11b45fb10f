"""The project's folders and files. A folder is listed only once it is unfolded."""

from pathlib import Path

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QTreeWidget, QTreeWidgetItem

from edgewise.nodes.location import NODE_FILE
from edgewise_editor.panels.widgets import VALUE
from edgewise_editor.theme import icon
from edgewise_editor.workspace.project_files import MAIN_FOLDERS, listing
from edgewise_editor.workspace.workbench import Workbench


class ProjectTree(QTreeWidget):
    def __init__(self, bench: Workbench) -> None:
        super().__init__()
        self._bench = bench
        self._root: Path | None = None
        self._unfolded: set[Path] = set()
        self.setAccessibleName("Project files")
        self.setHeaderHidden(True)
        self.setIndentation(14)
        self.setExpandsOnDoubleClick(False)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.itemExpanded.connect(self._unfold)
        self.itemCollapsed.connect(self._fold)
        self.itemClicked.connect(self._choose)
        self.itemActivated.connect(self._open)
        bench.file_changed.connect(self._follow)
        bench.project_changed.connect(self._fill)

    def sizeHint(self) -> QSize:
        rows, item = 0, self.topLevelItem(0)
        while item and rows < 9:
            rows, item = rows + 1, self.itemBelow(item)
        return QSize(180, max(rows, 1) * max(self.sizeHintForRow(0), 24) + 2)

    def minimumSizeHint(self) -> QSize:
        return QSize(80, min(self.sizeHint().height(), 76))

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self.scrollTo(self.currentIndex())

    def _follow(self) -> None:
        root, file = self._bench.root, self._bench.file
        if root and root != self._root:
            self._unfolded.update(root / name for name in MAIN_FOLDERS)
        self._root = root
        self._unfolded.update(file.path.parents if file else ())
        self._fill()

    def _fill(self) -> None:
        self.clear()
        if self._root:
            self._list(self.invisibleRootItem(), self._root)
        self.scrollTo(self.currentIndex())
        self.updateGeometry()

    def _list(self, parent: QTreeWidgetItem, folder: Path) -> None:
        for path in listing(folder):
            item = QTreeWidgetItem(parent, [path.name])
            if folder.name == "nodes" and (path / NODE_FILE).is_file():
                path /= NODE_FILE
            item.setData(0, VALUE, str(path))
            if path.is_dir():
                item.setIcon(0, icon("folder-outline"))
                item.setChildIndicatorPolicy(QTreeWidgetItem.ChildIndicatorPolicy.ShowIndicator)
                item.setExpanded(path in self._unfolded)
            else:
                item.setIcon(0, icon("language-python" if path.suffix == ".py" else "file-outline"))
            if self._bench.file and path == self._bench.file.path:
                self.setCurrentItem(item)

    def _unfold(self, item: QTreeWidgetItem) -> None:
        self._unfolded.add(_path(item))
        item.takeChildren()
        self._list(item, _path(item))
        self.updateGeometry()

    def _fold(self, item: QTreeWidgetItem) -> None:
        self._unfolded.discard(_path(item))
        self.updateGeometry()

    def _choose(self, item: QTreeWidgetItem) -> None:
        if _path(item).is_dir():
            item.setExpanded(not item.isExpanded())
        else:
            self._open(item)

    def _open(self, item: QTreeWidgetItem) -> None:
        if _path(item).is_file():
            self._bench.open(_path(item))


def _path(item: QTreeWidgetItem) -> Path:
    return Path(item.data(0, VALUE))
