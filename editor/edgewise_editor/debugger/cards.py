"""Cards that sit beside a node: its question, its exception, what it returned when run alone."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QFrame, QGridLayout, QLabel, QPlainTextEdit, QPushButton, QWidget

from edgewise.errors import GraphError
from edgewise_editor.debugger.dialogs import Fitted
from edgewise_editor.debugger.following import Following
from edgewise_editor.debugger.form import ChoiceField, Form
from edgewise_editor.debugger.schemas import Prompt, choice_text
from edgewise_editor.debugger.value_tree import ValueTree
from edgewise_editor.debugger.values import Row, rows_of
from edgewise_editor.panels.banners import Choice
from edgewise_editor.panels.widgets import button, column, icon_button, label, row
from edgewise_editor.theme import font

MOST_BUTTONS = 6
LONGEST_TITLE = 240
LONGEST_TEXT = 20_000


class Card(QFrame):
    """A title over a column of widgets."""

    closed = Signal()

    def __init__(self, role: str, title: str, width: int, *, closable: bool = True) -> None:
        super().__init__()
        self.setProperty("role", role)
        self.setAccessibleName(title[:200])
        self.title = _text(title if len(title) <= LONGEST_TITLE else f"{title[:LONGEST_TITLE]}…")
        self.title.setFont(font(14, 600))
        self.head = row(self.title)
        self.head.setStretchFactor(self.title, 1)
        if closable:
            self.head.addWidget(icon_button("close", "Close", self.closed.emit))
        self.body = column(on=self, spacing=10)
        self.body.setContentsMargins(15, 13, 15, 14)
        self.body.addLayout(self.head)
        self.setFixedWidth(width)
        self.buttons: dict[str, QPushButton] = {}

    def offer(self, choices: Sequence[Choice], first_role: str) -> None:
        """Buttons in rows as wide as the card."""
        grid = QGridLayout()
        grid.setSpacing(8)
        widest = max(self.fontMetrics().horizontalAdvance(text) for text, _ in choices) + 36
        across = max(1, (self.width() - 30) // widest)
        for index, (text, run) in enumerate(choices):
            cut = self.fontMetrics().elidedText(
                text, Qt.TextElideMode.ElideRight, self.width() - 64
            )
            choice = self.buttons[text] = button(cut, run)
            choice.setAccessibleName(text)
            choice.setAutoDefault(True)
            choice.setProperty("role", "" if index else first_role)
            grid.addWidget(choice, *divmod(index, across))
        grid.setColumnStretch(across, 1)
        self.body.addLayout(grid)

    def sizeHint(self) -> QSize:
        return QSize(self.width(), self.body.totalHeightForWidth(self.width()))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Keys that the card's own widgets leave over must not edit the graph under it."""
        if event.key() == Qt.Key.Key_Escape and (canvas := self.parentWidget()):
            canvas.setFocus()


class QuestionCard(Card):
    """`others` turns to another open question, where parallel tasks have asked several."""

    def __init__(
        self, prompt: Prompt, answer: Callable[[Any], object], others: Choice | None = None
    ) -> None:
        super().__init__("question", prompt.title, 292, closable=False)
        self._answer = answer
        if others:
            self.head.addWidget(label(others[0], "muted"))
            self.head.addWidget(icon_button("chevron-right", "Next question", others[1]))
        content = QWidget()
        parts = column(on=content, spacing=10)
        self.body.addWidget(Fitted(content, 300))
        match [*prompt.details.values()]:
            case [str(text)] if len(text) <= LONGEST_TEXT:
                parts.addWidget(_well(_text(text)))
            case [_, *_]:
                parts.addWidget(_tree("Details", rows_of(prompt.details)))
        if len(prompt.title) > LONGEST_TITLE:
            parts.insertWidget(0, _well(_text(prompt.title[:LONGEST_TEXT])))
        self.problem = _text("", "error")
        self.problem.hide()
        self.body.addWidget(self.problem)
        few = 0 < len(prompt.choices) <= MOST_BUTTONS
        schema = {"enum": list(prompt.choices)} if prompt.choices else prompt.schema
        self.form = Form(schema or {"type": "string"}, "Answer", checked=True)
        self.form.submitted.connect(partial(self._submit, empty_too=False))
        self.form.refused.connect(self._say)
        for field in self.form.fields.values() if not schema else ():
            if not isinstance(field, ChoiceField):
                field.setPlaceholderText("Your answer")
        parts.addWidget(self.form)
        self._foot = QWidget()
        self.send = button("Answer", self._submit)
        self.send.setProperty("role", "answer")
        foot = row(self.send, self.form.as_json, on=self._foot)
        foot.insertStretch(1)
        if few:
            choices = [(_caption(choice), partial(self._give, choice)) for choice in prompt.choices]
            self.offer(choices, "answer")
            self.head.addWidget(icon_button("pencil-outline", "Another answer", self._free_answer))
            self.form.hide()
            self._foot.hide()
        self.body.addWidget(self._foot)
        # No button starts with the focus: the Enter that began the run must not also approve it.
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        if not few:
            self.setFocusProxy(self.form)

    def show_form(self, shown: bool = True) -> None:
        self.form.setVisible(shown)
        self._foot.setVisible(shown)

    def _free_answer(self) -> None:
        if not any(self.form.texts().values()):
            self.form.set_value("")
        self.show_form(self.form.isHidden())
        self.form.setFocus()

    def _submit(self, *, empty_too: bool = True) -> None:
        try:
            value = self.form.value()
            if empty_too or value not in ("", {}):
                self._give(value)
        except GraphError as error:
            self._say(str(error))

    def _give(self, value: Any) -> None:
        self.problem.hide()
        self._answer(value)

    def _say(self, problem: str) -> None:
        self.problem.setText(problem[:300])
        self.problem.show()


class FailureCard(Card):
    def __init__(self, title: str, traceback: str, choices: Sequence[Choice]) -> None:
        super().__init__("failure", title, 300)
        traceback = traceback or (title if len(title) > LONGEST_TITLE else "")
        self.traceback = _listing("Traceback", traceback)
        Following(self.traceback.verticalScrollBar())
        self.body.addWidget(self.traceback)
        self.traceback.setVisible(bool(traceback))
        self.offer(choices, "")
        self.setFocusProxy(next(iter(self.buttons.values())))


class ResultCard(Card):
    def __init__(self, title: str, rows: Sequence[Row], printed: str) -> None:
        super().__init__("card", title, 300)
        self.update_tree = _tree("Update", rows)
        self.body.addWidget(self.update_tree if rows else label("It wrote nothing.", "muted"))
        if printed:
            self.body.addWidget(_listing("Output", printed))


def _caption(choice: Any) -> str:
    text = choice_text(choice)
    return text.capitalize() if isinstance(choice, str) and text.islower() else text


def _text(text: str, role: str = "") -> QLabel:
    result = label(text, role)
    result.setWordWrap(True)
    result.setMinimumWidth(1)
    result.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    return result


def _well(content: QWidget) -> QFrame:
    well = QFrame()
    well.setProperty("role", "well")
    column(content, on=well).setContentsMargins(10, 9, 10, 9)
    return well


def _tree(name: str, rows: Sequence[Row]) -> ValueTree:
    tree = ValueTree(name, 8)
    tree.show_rows(rows)
    return tree


def _listing(name: str, text: str) -> QPlainTextEdit:
    listing = QPlainTextEdit(readOnly=True)
    listing.setAccessibleName(name)
    listing.setFont(font(11, mono=True))
    listing.setPlainText(text[-LONGEST_TEXT:].rstrip())
    listing.setFixedHeight(min(2 * listing.blockCount(), 10) * listing.fontMetrics().height() + 20)
    return listing
