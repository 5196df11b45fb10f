"""The keys of the state, and the form that adds one. The inspector changes a selected key."""

import re

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import (
    QComboBox,
    QDialog,
    QFormLayout,
    QLineEdit,
    QListWidgetItem,
    QWidget,
)

from edgewise.graph.topology import Key
from edgewise_codegen.edits.kinds import AddKey, RemoveKey
from edgewise_editor.panels.inspector.forms import REDUCERS, REPLACE, TYPES, reducer_source
from edgewise_editor.panels.widgets import DETAIL, EmptyHint, RowList, button, column, row, tooltip
from edgewise_editor.theme import font
from edgewise_editor.workspace.recovery import Typed
from edgewise_editor.workspace.workbench import Workbench

# A key's description is left to its tooltip, where there is room.
_DESCRIBED = re.compile(r"""^Annotated\[(.+?), ['"].*['"]\]""")


class StateEditor(QWidget):
    def __init__(self, bench: Workbench) -> None:
        super().__init__()
        self._bench = bench
        self._keys: tuple[Key, ...] = ()
        self.list = RowList("State keys", row_height=28, detail_font=font(11, mono=True))
        self.list.setFont(font(12, mono=True))
        self.list.most_rows = 8
        self.list.hide()
        self._hint = EmptyHint("No keys yet. Press + to add what the nodes share.")
        self._hint.hide()
        column(self.list, self._hint, on=self)
        self.list.itemSelectionChanged.connect(self._select)
        bench.graph_changed.connect(self._show)
        bench.selection_changed.connect(self._follow)
        bench.drafts.fields["new key"] = self

    def add_key(self) -> "_NewKey":
        dialog = _NewKey(self._bench, self)
        dialog.move(self.mapToGlobal(self.rect().topRight()))
        dialog.open()
        return dialog

    def take_focus(self) -> None:
        self.list.setFocus()
        if self.list.count():
            self.list.item(max(self.list.currentRow(), 0)).setSelected(True)

    def typed(self) -> Typed | None:
        for dialog in self.findChildren(_NewKey):
            if dialog.isVisible() and dialog.lines["Name"].text():
                return Typed((), {title: line.text() for title, line in dialog.lines.items()})
        return None

    def commit(self) -> None:
        """Only its own button adds a key."""

    def resume(self, typed: Typed) -> bool:
        lines = self.add_key().lines
        # The reducer comes first, as it suggests a type.
        for title, text in reversed(typed.texts.items()):
            lines[title].setText(text)
        return True

    def keyPressEvent(self, event: QKeyEvent) -> None:
        keys = [part for part in self._bench.selection if isinstance(part, Key)]
        if event.key() in (Qt.Key.Key_Delete, Qt.Key.Key_Backspace) and keys and self._bench.shown:
            self._bench.apply(RemoveKey(self._bench.shown.id, keys[0].name))
        else:
            super().keyPressEvent(event)

    def _show(self) -> None:
        keys = self._bench.shown.topology.keys if self._bench.shown else ()
        self._hint.setVisible(not keys and self._bench.editable)
        if keys == self._keys:
            return
        self._keys = keys
        with QSignalBlocker(self.list):
            self.list.clear()
        for key in keys:
            detail = f"{key.type}  {key.reducer or ''}".strip()
            item = QListWidgetItem(key.name, self.list)
            item.setData(DETAIL, _DESCRIBED.sub(r"\1", detail).replace("  operator.", "  "))
            item.setToolTip(tooltip(f"{key.name}: {detail}"))
        self.list.setVisible(bool(keys))
        self._follow()

    def _follow(self) -> None:
        rows = [row for row, key in enumerate(self._keys) if key in self._bench.selection]
        with QSignalBlocker(self.list):
            if rows:
                self.list.setCurrentRow(rows[0])
            else:
                self.list.clearSelection()

    def _select(self) -> None:
        self._bench.select([self._keys[index.row()] for index in self.list.selectedIndexes()])


class _NewKey(QDialog):
    def __init__(self, bench: Workbench, parent: QWidget) -> None:
        super().__init__(parent)
        self._bench = bench
        self.setWindowTitle("Add a state key")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setMinimumWidth(320)
        self._name = QLineEdit()
        self._type = QComboBox(editable=True)
        self._type.addItems(TYPES)
        self._reducer = QComboBox(editable=True)
        self._reducer.addItems(REDUCERS)
        self._reducer.currentTextChanged.connect(self._suit_type)
        self._refusal = EmptyHint()
        self._refusal.setProperty("role", "error")
        self._refusal.hide()
        form = QFormLayout(self)
        self.lines: dict[str, QLineEdit] = {}
        for title, field in (
            ("Name", self._name),
            ("Type", self._type),
            ("Reducer", self._reducer),
        ):
            field.setAccessibleName(title)
            form.addRow(title, field)
            self.lines[title] = field.findChild(QLineEdit) or self._name
        form.addRow(self._refusal)
        add = button("Add", self._add, primary=True)
        form.addRow(row(button("Cancel", self.reject), add, spacing=8))
        add.setDefault(True)

    def _suit_type(self, reducer: str) -> None:
        suited = {REPLACE: "str", "append": "list[str]", "merge": "dict[str, Any]"}
        if self._type.currentText() in suited.values() and reducer in ("append", "merge"):
            self._type.setCurrentText(suited[reducer])

    def _add(self) -> None:
        bench, name = self._bench, self._name.text().strip()
        reducer = reducer_source(self._reducer.currentText())
        if bench.shown and bench.apply(
            AddKey(bench.shown.id, name, self._type.currentText(), reducer)
        ):
            self.accept()
        else:
            self._refusal.setText(bench.banners.texts.get("message", ""))
            self._refusal.show()
            bench.banners.dismiss("message")
