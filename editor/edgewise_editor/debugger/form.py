"""A form made from a JSON schema, which can also be filled in as raw JSON."""

import json
import re
from collections.abc import Collection, Mapping
from typing import Any, Final

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QFocusEvent, QKeyEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QCheckBox,
    QComboBox,
    QHBoxLayout,
    QPlainTextEdit,
    QToolButton,
    QWidget,
)

from edgewise.errors import GraphError
from edgewise.project import parse_json
from edgewise_editor.debugger.schemas import (
    MESSAGES,
    BadValue,
    Schema,
    choice_text,
    choices_of,
    field_schema,
    may_be_secret,
    user_message,
    validate,
)
from edgewise_editor.debugger.values import same
from edgewise_editor.panels.widgets import ShortLabel, column, label, tooltip
from edgewise_editor.theme import font, icon

UNSET: Final = object()
"""The value of a field that was left empty."""

_RAW = ""
_COMING_BACK = (Qt.FocusReason.PopupFocusReason, Qt.FocusReason.ActiveWindowFocusReason)
# A text box would turn these into line feeds.
_OTHER_BREAKS = re.compile("[\r\u2028\u2029]")
_EXAMPLES = {"array": '["a", "b"]', "object": '{"key": "value"}', "integer": "0", "number": "0.0"}


def pretty(value: Any) -> str:
    text = json.dumps(value, ensure_ascii=False)
    if len(text) >= 60:
        text = json.dumps(value, ensure_ascii=False, indent=2)
    return _OTHER_BREAKS.sub(lambda found: json.dumps(found[0])[1:-1], text)


class TextBox(QPlainTextEdit):
    """Grows with its text. Enter submits, but in JSON of several lines that takes Ctrl+Enter."""

    submitted = Signal()

    def __init__(self, name: str, *, mono: bool = False, multiline: bool = False) -> None:
        super().__init__()
        self._multiline, self._mono = multiline, mono
        self.setAccessibleName(name)
        self.setTabChangesFocus(True)
        self.setFont(font(12 if mono else 13, mono=mono))
        self.document().setDocumentMargin(1)
        self.document().documentLayout().documentSizeChanged.connect(self._fit)
        self._fit()

    def _fit(self) -> None:
        lines = min(max(self.document().lineCount(), 5 if self._multiline else 1), 10)
        self.setFixedHeight(lines * (self.fontMetrics().lineSpacing() + 1) + 16)

    def text(self) -> str:
        """Unlike `toPlainText`, keeps no-break spaces as they were typed."""
        return self.document().toRawText().replace("\u2029", "\n").replace("\u2028", "\n")

    def keyPressEvent(self, event: QKeyEvent) -> None:
        held = event.modifiers()
        several = self._multiline or (self._mono and self.blockCount() > 1)
        breaks = several or held & Qt.KeyboardModifier.ShiftModifier
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and (
            held & Qt.KeyboardModifier.ControlModifier or not breaks
        ):
            if not event.isAutoRepeat():
                self.submitted.emit()
        else:
            super().keyPressEvent(event)


class TextField(TextBox):
    """Takes text as it is for a string, and JSON for everything else."""

    def __init__(self, name: str, schema: Schema) -> None:
        self._is_text = schema.get("type") == "string"
        self._visited = False
        super().__init__(name, mono=not self._is_text)
        if "default" in schema:
            self.setPlaceholderText(choice_text(schema["default"]))
        elif not self._is_text:
            self.setPlaceholderText(_EXAMPLES.get(str(schema.get("type")), 'JSON, such as "text"'))

    def value(self) -> Any:
        text = self.text()
        if self._is_text:
            return text or UNSET
        return parse_json(text, self.accessibleName()) if text.strip() else UNSET

    def holds(self, value: Any) -> bool:
        if not self._is_text:
            return True
        return isinstance(value, str) and value != "" and not _OTHER_BREAKS.search(value)

    def set_value(self, value: Any) -> None:
        self.setPlainText("" if value is UNSET else value if self._is_text else pretty(value))

    def focusInEvent(self, event: QFocusEvent) -> None:
        super().focusInEvent(event)
        by_mouse = event.reason() == Qt.FocusReason.MouseFocusReason
        if not (by_mouse or self._visited or self.blockCount() > 1):
            self.selectAll()
        self._visited = True

    def focusOutEvent(self, event: QFocusEvent) -> None:
        super().focusOutEvent(event)
        if event.reason() not in _COMING_BACK:
            cursor = self.textCursor()
            cursor.clearSelection()
            self.setTextCursor(cursor)


class MessageField(TextField):
    """The text of the one message that starts a chat."""

    def __init__(self, name: str) -> None:
        super().__init__(name, {"type": "string"})

    def value(self) -> Any:
        return user_message(self.text()) if self.text() else UNSET

    def holds(self, value: Any) -> bool:
        match value:
            case [{"content": str(text)}]:
                return bool(value == user_message(text))
        return False

    def set_value(self, value: Any) -> None:
        super().set_value(value if value is UNSET else value[0]["content"])


class ChoiceField(QComboBox):
    def __init__(self, name: str, choices: tuple[Any, ...]) -> None:
        super().__init__()
        self._choices = (UNSET, *choices)
        self.setAccessibleName(name)
        self.addItems(["", *map(choice_text, choices)])

    def value(self) -> Any:
        return self._choices[self.currentIndex()]

    def holds(self, value: Any) -> bool:
        return any(same(value, choice) for choice in self._choices)

    def set_value(self, value: Any) -> None:
        self.setCurrentIndex([same(value, choice) for choice in self._choices].index(True))

    def text(self) -> str:
        return self.currentText()


class Form(QWidget):
    """One field for each property of an object's schema, or a single one for any other.

    The properties in `folded` wait behind a button. A value that the fields cannot hold is shown
    as JSON, so nothing is dropped. With `checked`, the fields' value has to fit the schema.
    """

    submitted = Signal()
    typed = Signal()
    refused = Signal(str)
    """What is there cannot be shown the other way, as JSON or as fields."""

    def __init__(
        self, schema: Schema, name: str, *, folded: Collection[str] = (), checked: bool = False
    ) -> None:
        super().__init__()
        self._schema, self._checked = schema, checked
        properties = schema.get("properties")
        self._is_object = isinstance(properties, dict)
        self.fields: dict[str, TextField | ChoiceField] = {}
        self._secret: set[str] = set()
        self.raw = TextBox(name, mono=True, multiline=True)
        self.raw.textChanged.connect(self.typed)
        self.raw.submitted.connect(self.submitted)
        self.as_json = QCheckBox("JSON")
        self.as_json.setAccessibleName(f"Give {name} as JSON")
        self.as_json.clicked.connect(self._switch)
        self._more = QToolButton()
        self._all, self._rest = QWidget(), QWidget()
        main, rest = column(on=self._all, spacing=6), column(on=self._rest, spacing=6)
        for key, part in properties.items() if isinstance(properties, dict) else [(name, schema)]:
            self._add_field(key, field_schema(part, schema), rest if key in folded else main)
        self._folded = frozenset(folded) & self.fields.keys()
        self._more.setText(f"{len(self._folded)} more, which nodes fill in")
        self._more.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self._more.clicked.connect(lambda: self._unfold(self._rest.isHidden()))
        main.addWidget(self._more)
        main.addWidget(self._rest)
        self._more.setVisible(bool(self._folded))
        self._unfold(False)
        column(self._all, self.raw, on=self).addStretch()
        self._show_json(False)
        if not self.fields:
            self.raw.setPlainText("{}")
            self._show_json(True)

    def _add_field(self, key: str, schema: Schema, layout: QBoxLayout) -> None:
        choices = choices_of(schema)
        field: TextField | ChoiceField
        if schema.get("format") == MESSAGES:
            field = MessageField(key)
        else:
            field = ChoiceField(key, choices) if choices else TextField(key, schema)
        if isinstance(field, TextField):
            field.submitted.connect(self.submitted)
            field.textChanged.connect(self.typed)
        else:
            field.currentIndexChanged.connect(self.typed)
        if may_be_secret(schema):
            self._secret |= {key, _RAW}
        self.fields[key] = field
        if self._is_object:
            caption = QHBoxLayout()
            caption.addWidget(ShortLabel(key), 1)
            hint = str(schema.get("description") or schema.get("type") or "")
            caption.addWidget(label(hint if len(hint) <= 32 else f"{hint[:31]}…", "muted"))
            field.setToolTip(tooltip(hint) if len(hint) > 32 else "")
            layout.addLayout(caption)
        layout.addWidget(field)

    def value(self) -> Any:
        """What was entered. Raises a `GraphError` if that is no value."""
        if not self.raw.isHidden():
            return parse_json(self.raw.text(), self.raw.accessibleName())
        value = self._field_values()
        if self._checked:
            validate(value, self._schema)
        return value

    def set_value(self, value: Any) -> None:
        values = value if self._is_object else dict.fromkeys(self.fields, value)
        fits = (
            isinstance(values, dict)
            and bool(self.fields)
            and all(key in self.fields and self.fields[key].holds(values[key]) for key in values)
        )
        if fits:
            for key, field in self.fields.items():
                field.set_value(values.get(key, UNSET))
            self._unfold(not self._folded.isdisjoint(values))
        else:
            self.raw.setPlainText(pretty(value))
        self._show_json(not fits)

    def texts(self) -> dict[str, str]:
        """What is typed, even if it is no value yet. What may hold a secret is left out."""
        shown = self.fields if self.raw.isHidden() else {_RAW: self.raw}
        return {key: field.text() for key, field in shown.items() if key not in self._secret}

    def resume(self, texts: Mapping[str, str]) -> None:
        """Put back what `texts` gave."""
        for key, text in texts.items():
            field = self.raw if key == _RAW else self.fields.get(key)
            if isinstance(field, ChoiceField):
                field.setCurrentText(text)
            elif field:
                field.setPlainText(text)
        self._unfold(any(self.fields[key].text() for key in self._folded))
        self._show_json(_RAW in texts or not self.fields)

    def _field_values(self) -> Any:
        values = {key: v for key, field in self.fields.items() if (v := field.value()) is not UNSET}
        return values if self._is_object else next(iter(values.values()), "")

    def _switch(self, to_json: bool) -> None:
        try:
            if to_json:
                self.raw.setPlainText(pretty(self._field_values()))
                self._show_json(True)
            elif self.raw.text().strip() in ("", '""'):
                for field in self.fields.values():
                    field.set_value(UNSET)
                self._show_json(not self.fields)
            else:
                self.set_value(self.value())
                if self.as_json.isChecked():
                    raise BadValue("The fields cannot hold this value, so it stays JSON.")
        except GraphError as error:
            self._show_json(not to_json)
            self.refused.emit(str(error))
        self.typed.emit()
        self.setFocus()

    def _show_json(self, shown: bool) -> None:
        self.as_json.setChecked(shown)
        self.raw.setVisible(shown)
        self._all.setVisible(not shown)
        in_order = sorted(self.fields, key=lambda key: key in self._folded)
        self.setFocusProxy(self.fields[in_order[0]] if in_order and not shown else self.raw)

    def _unfold(self, shown: bool) -> None:
        self._rest.setVisible(shown)
        self._more.setIcon(icon("chevron-down" if shown else "chevron-right"))
