"""The form for a `node.yaml`: a view over the file's text, with previews beside it."""

from collections.abc import Mapping
from functools import partial
from itertools import groupby
from pathlib import Path

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import (
    QComboBox,
    QFormLayout,
    QLineEdit,
    QPlainTextEdit,
    QScrollArea,
    QSplitter,
    QWidget,
)

from edgewise.nodes.faults import NodeFileError
from edgewise.nodes.spec import parse_node
from edgewise_editor.panels.stage import FileEditor
from edgewise_editor.panels.widgets import column, label
from edgewise_editor.prompts.draft import FORM, SYSTEM, Draft, DraftError, FormField
from edgewise_editor.prompts.preview_pane import PreviewPane
from edgewise_editor.theme import font

_LINE_BREAKS = str.maketrans("\u2028\u2029", "\n\n")


class _Choice(QComboBox):
    def wheelEvent(self, event: QWheelEvent) -> None:
        # Scrolling past it must not change the file.
        event.ignore()


Input = QLineEdit | QPlainTextEdit | QComboBox


class NodeForm(FileEditor):
    def __init__(self, path: Path) -> None:
        super().__init__()
        self._draft = Draft(path, "")
        self._is_filled = False
        self._refused: dict[FormField, tuple[str, str]] = {}
        self.inputs = {field: self._input(field) for field in FORM}
        self.previews = PreviewPane()
        self.faults = label(role="error")
        self.faults.setWordWrap(True)
        self.faults.setContentsMargins(16, 16, 16, 0)

        self._sheet = QWidget()
        form = QFormLayout(self._sheet)
        form.setContentsMargins(16, 16, 16, 16)
        form.setVerticalSpacing(8)
        form.addRow(label(path.parent.name, "title"))
        for section, fields in groupby(FORM, lambda field: field.section):
            heading = label(section.upper(), "heading")
            heading.setContentsMargins(0, 10, 0, 0)
            form.addRow(heading)
            for field in fields:
                self.inputs[field].setAccessibleName(field.title)
                form.addRow(field.title, self.inputs[field])
        scroller = QScrollArea(widgetResizable=True)
        scroller.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        scroller.setWidget(self._sheet)
        # Beside the form, so that a fault never moves the field that is being typed in.
        beside = QWidget()
        column(self.faults, self.previews, on=beside).setStretch(1, 1)
        splitter = QSplitter(childrenCollapsible=False)
        splitter.addWidget(scroller)
        splitter.addWidget(beside)
        splitter.setSizes([6000, 4000])
        column(splitter, on=self)

    def show_text(self, text: str) -> None:
        """Follow a change made elsewhere: in the code pane, by undo, or on disk."""
        if self._is_filled and text == self._draft.text:
            return
        unfinished = self.unfinished()
        self._draft = Draft(self._draft.path, text)
        try:
            shown = self._draft.form()
        except NodeFileError:
            shown = {}
        self._is_filled = True
        self._refused.clear()
        self._sheet.setEnabled(bool(shown))
        for field, value in shown.items():
            _show(self.inputs[field], value)
        self._validate()
        self.resume(unfinished)

    def unfinished(self) -> dict[str, str]:
        return {field.title: typed for field, (typed, _) in self._refused.items()}

    def resume(self, texts: Mapping[str, str]) -> None:
        for field in FORM:
            if field.title in texts:
                _show(self.inputs[field], texts[field.title])
                self._typed(field, texts[field.title])

    def _input(self, field: FormField) -> Input:
        typed = partial(self._typed, field)
        if field.kind == "choice":
            choice = _Choice()
            choice.addItems(field.choices)
            choice.textActivated.connect(typed)
            return choice
        if field.kind in ("line", "list"):
            line = QLineEdit(placeholderText=field.hint)
            line.setMaxLength(2**31 - 1)
            line.textEdited.connect(typed)
            return line
        box = QPlainTextEdit(placeholderText=field.hint)
        box.setTabChangesFocus(True)
        box.setFont(font(12, mono=True))
        box.setFixedHeight(72 if field == SYSTEM else 140)
        # toPlainText would turn the file's no-break spaces into plain ones.
        box.textChanged.connect(lambda: typed(box.document().toRawText().translate(_LINE_BREAKS)))
        return box

    def _typed(self, field: FormField, value: str) -> None:
        before = self._draft.text
        try:
            self._draft.set(field, value)
            self._refused.pop(field, None)
        except (DraftError, NodeFileError) as error:
            self._refused[field] = value, f"Not in the file yet. {error}"
        self._validate()
        if self._draft.text != before:
            self.edited.emit(self._draft.text)

    def _validate(self) -> None:
        faults = [reason for _, reason in self._refused.values()]
        try:
            self.previews.show_node(parse_node(self._draft.path, self._draft.text))
        except NodeFileError as error:
            self.previews.show_node(None)
            faults += (f"Line {fault.line}: {fault.message}" for fault in error.faults)
        self.faults.setText("\n".join(faults[:4]))
        self.faults.setVisible(bool(faults))


def _show(widget: Input, value: str) -> None:
    with QSignalBlocker(widget):
        if isinstance(widget, QComboBox):
            widget.setCurrentIndex(widget.findText(value) if value else 0)
        elif isinstance(widget, QPlainTextEdit):
            if widget.toPlainText() != value:
                widget.setPlainText(value)
        elif widget.text() != value:
            widget.setText(value)
            widget.setCursorPosition(0)
