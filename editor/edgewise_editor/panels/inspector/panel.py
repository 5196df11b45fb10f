"""The inspector's tab: a title, other features' sections, the form, and buttons."""

from collections.abc import Callable
from functools import partial
from itertools import pairwise

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QFormLayout, QGridLayout, QScrollArea, QWidget

from edgewise.errors import GraphError
from edgewise_codegen.edits.kinds import Edit
from edgewise_codegen.model import Graph, Part
from edgewise_editor.panels.before_paint import BeforePaint
from edgewise_editor.panels.inspector.fields import (
    AnswerField,
    FactField,
    Field,
    TextField,
    field_for,
)
from edgewise_editor.panels.inspector.forms import Form, Row, form_for
from edgewise_editor.panels.widgets import ShortLabel, button, column, label, row
from edgewise_editor.workspace.actions import ActionTable
from edgewise_editor.workspace.open_file import OpenFile
from edgewise_editor.workspace.parts import all_parts, identity, still_there, successor
from edgewise_editor.workspace.recovery import Typed
from edgewise_editor.workspace.workbench import Workbench

BUTTON_GROUP = "structure"
"""Actions of this group that suit the selection are offered as buttons."""


class Inspector(QScrollArea):
    escaped = Signal()
    wanted = Signal()
    """There is something in it that the user has to see."""

    def __init__(self, bench: Workbench, commands: ActionTable) -> None:
        super().__init__()
        self._bench, self._commands = bench, commands
        self._fields: dict[tuple[object, ...], Field] = {}
        self._offered: list[str] = []
        self._file: OpenFile | None = None
        self._graph: Graph | None = None
        self._parts: tuple[Part, ...] = ()
        self._touched = False
        self._title = ShortLabel(role="title")
        self._note = label(role="muted")
        self._hint = label(role="muted")
        self._hint.setWordWrap(True)
        self._sections = column(spacing=12)
        self._form = QFormLayout(horizontalSpacing=14, verticalSpacing=7)
        self._form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        self._buttons = QGridLayout()
        self._buttons.setSpacing(6)
        page = QWidget()
        layout = column(on=page, spacing=12)
        layout.setContentsMargins(16, 14, 16, 12)
        head = row(self._title, self._note, spacing=8)
        head.setStretch(0, 1)
        for part in (head, self._sections, self._form, self._buttons):
            layout.addLayout(part)
        layout.addWidget(self._hint)
        layout.addStretch()
        self.setWidget(page)
        self.setWidgetResizable(True)
        self.setAccessibleName("Inspector")
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        # A field that is in the middle of handing over its text must not be deleted.
        self._soon = BeforePaint(self, self._show)
        bench.graph_changed.connect(self._soon.ask)
        bench.typing.released.connect(self._soon.ask)
        bench.selection_changed.connect(self._soon.ask)
        bench.drafts.fields["inspector"] = self

    def add_section(self, widget: QWidget) -> None:
        """Show `widget` above the form. Its owner hides it when it has nothing to say."""
        self._sections.addWidget(widget)

    def set_note(self, text: str) -> None:
        self._note.setText(text)

    def take_focus(self) -> None:
        self.wanted.emit()
        self._show()
        fields = (field for field in self._fields.values() if not isinstance(field, FactField))
        next(fields, self).setFocus(Qt.FocusReason.TabFocusReason)

    def typed(self) -> Typed | None:
        texts = {f.title: f.typed for f in self._text_fields() if f.typed is not None}
        return Typed(identity(self._parts[0]), texts) if texts and self._is_current else None

    def commit(self) -> None:
        for field in self._text_fields():
            field.finish()

    def resume(self, typed: Typed) -> bool:
        bench = self._bench
        parts = (
            [p for p in all_parts(bench.shown) if identity(p) == typed.part] if bench.shown else []
        )
        bench.select(parts)
        self._show()
        fields = [field for field in self._text_fields() if field.title in typed.texts]
        for field in fields:
            self.wanted.emit()
            field.resume(typed.texts[field.title])
        return len(fields) == len(typed.texts)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self._soon.ask()
            self.escaped.emit()
        else:
            super().keyPressEvent(event)

    @property
    def _is_current(self) -> bool:
        """Whether the form is of the graph that an edit would go to."""
        shown, ours = self._bench.shown, self._graph
        return bool(self._file is self._bench.file and shown and ours and shown.id == ours.id)

    def _text_fields(self) -> list[TextField]:
        fields = (f.text if isinstance(f, AnswerField) else f for f in self._fields.values())
        return [field for field in fields if isinstance(field, TextField)]

    def _untried(self) -> dict[str, str]:
        return {field.title: field.typed or "" for field in self._text_fields() if field.untried}

    def _show(self) -> None:
        bench = self._bench
        if bench.typing.reading:
            return
        typing = self._untried() if self._file is bench.file else {}
        same_graph = bench.shown and self._is_current
        before = still_there(bench.shown, self._parts) if bench.shown and same_graph else ()
        # A run may move the selection, but not from under someone's fingers.
        parts = before if typing and before else bench.selection
        same = bool(before) and parts == before
        # While the code does not parse, the last form stays, as the last picture does.
        broken = bool(bench.file and bench.file.error and bench.editable)
        if not (same and (broken or (bench.shown is self._graph and not self._touched))):
            self._file, self._graph, self._parts = bench.file, bench.shown, parts
            self._touched = False
            for field in () if same else self._text_fields():
                field.take_back()
            self._show_form(editable=bench.editable and not broken)
            bench.drafts.hand_back(dict(typing.items() - self._untried().items()))
        for shown in self._fields.values():
            in_use = isinstance(shown, FactField) or shown.isAncestorOf(self.focusWidget())
            shown.setEnabled(in_use or not broken)
        self._show_buttons()

    def _show_form(self, *, editable: bool) -> None:
        form = Form("", hint="Open a graph to see its parts here.")
        if self._file and self._graph:
            form = form_for(self._file.document if editable else None, self._graph, self._parts)
        self._title.setText(form.title)
        self._title.setVisible(bool(form.title))
        self._hint.setText(form.hint)
        self._hint.setVisible(bool(form.hint))
        self._show_rows(form.rows)

    def _show_rows(self, rows: tuple[Row, ...]) -> None:
        """Keep the fields that stay, so that tabbing from one to the next goes on working."""
        wanted = {(type(shown), shown.label): shown for shown in rows}
        if list(wanted) != list(self._fields):
            self._rebuild(wanted)
        for key, shown in wanted.items():
            self._fields[key].show_row(shown)  # type: ignore[arg-type]

    def _rebuild(self, wanted: dict[tuple[type[Row], str], Row]) -> None:
        old, self._fields = self._fields, {}
        for field in old.values():
            name = self._form.labelForField(field)
            self._form.removeWidget(field)
            self._form.removeWidget(name)
            name.hide()
            name.deleteLater()
        while self._form.rowCount():
            self._form.removeRow(0)
        for key, shown in wanted.items():
            field = old.pop(key) if key in old else field_for(shown, self._commit)
            self._fields[key] = field
            name = label(shown.label, "muted")
            name.setMinimumWidth(68)
            self._form.addRow(name, field)
            # Left to the layout, they would appear one picture later.
            name.show()
            field.show()
        for field in old.values():
            field.hide()
            field.deleteLater()
        stops = [
            stop
            for field in self._fields.values()
            for stop in (field, *field.findChildren(QWidget))
            if stop.focusPolicy() & Qt.FocusPolicy.TabFocus
            and not stop.focusProxy()
            and stop.window() is self.window()
        ]
        for first, second in pairwise(stops):
            self.setTabOrder(first, second)

    def _show_buttons(self) -> None:
        offered = [
            action.id
            for action in self._commands
            if action.group == BUTTON_GROUP
            and action.context(self._bench.selection)
            and action.enabled()
        ]
        if offered == self._offered:
            return
        self._offered = offered
        while (item := self._buttons.takeAt(0)) and (old := item.widget()):
            old.hide()
            old.deleteLater()
        for index, id in enumerate(offered):
            new = button(self._commands[id].title, partial(self._commands.trigger, id))
            new.setMinimumWidth(40)
            alone = index == len(offered) - 1 and index % 2 == 0
            self._buttons.addWidget(new, index // 2, index % 2, 1, 2 if alone else 1)
            new.show()

    def _commit(self, make: Callable[[], Edit]) -> bool:
        bench = self._bench
        before, selection = bench.shown, bench.selection
        if not self._is_current:
            return False
        self._touched = True
        self._soon.ask()
        try:
            done = bench.apply(make())
        except GraphError as refusal:
            bench.report(str(refusal))
            done = False
        if done and before and bench.shown and selection and not bench.selection:
            bench.select(successor(before, bench.shown, selection[0]))
        return done
