"""A widget for each kind of row. Each can take a new row of its kind without losing the focus."""

from collections.abc import Callable

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QKeyEvent, QKeySequence, QWheelEvent
from PySide6.QtWidgets import QCheckBox, QComboBox, QLineEdit, QSizePolicy, QWidget

from edgewise_codegen.edits.kinds import Edit
from edgewise_editor.canvas.scene import node_title
from edgewise_editor.panels.inspector.forms import Answer, Choice, Fact, Flag, Row, Text
from edgewise_editor.panels.widgets import PlainLabel, icon_button, no_mnemonic, row, tooltip
from edgewise_editor.theme import font, set_role

Commit = Callable[[Callable[[], Edit]], bool]
"""Says whether the edit was made. It takes a function, as making the edit may be refused too."""


class Line(QLineEdit):
    """Escape takes back what was typed. Until something is, undo and redo are the window's."""

    kept = ""

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.ShortcutOverride and isinstance(event, QKeyEvent):
            keys = QKeySequence.StandardKey
            if self.text() == self.kept and (event.matches(keys.Undo) or event.matches(keys.Redo)):
                return False
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape and self.text() != self.kept:
            self.setText(self.kept)
        else:
            super().keyPressEvent(event)


class Menu(QComboBox):
    """A combo box that scrolling past does not change."""

    def __init__(self) -> None:
        super().__init__()
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.setFont(font(12, mono=True))

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()


class FactField(PlainLabel):
    def __init__(self) -> None:
        super().__init__()
        self.setWordWrap(True)
        self.setMinimumWidth(40)
        self.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)

    def show_row(self, fact: Fact) -> None:
        self.setText(fact.value)


class TextField(QWidget):
    """Text that is refused stays, marked, until it is corrected or taken back."""

    def __init__(self, text: Text, commit: Commit) -> None:
        super().__init__()
        self._row, self._commit = text, commit
        self._refused: str | None = None
        menu = Menu() if text.options else None
        # A line that is styled before it is in its combo box keeps a padding of its own.
        self._line = Line(menu)
        self._field = menu or self._line
        if menu:
            menu.setLineEdit(self._line)
            menu.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)
            menu.addItems(text.options)
            menu.activated.connect(self.finish)
            self._line.clear()
        for widget in (self._line, self._field):
            widget.setAccessibleName(text.label)
        self._line.setFont(font(12, mono=True))
        self._line.textChanged.connect(lambda: self._mark(None))
        self._line.editingFinished.connect(self.finish)
        row(self._field, on=self)
        self.setFocusProxy(self._field)

    @property
    def title(self) -> str:
        return self._row.label

    @property
    def typed(self) -> str | None:
        """The text, if it is not the file's."""
        return None if self._line.text() == self._line.kept else self._line.text()

    @property
    def untried(self) -> bool:
        return self.typed not in (None, self._refused)

    def show_row(self, text: Text) -> None:
        """What is being typed stays, unless the value that it was to replace has changed."""
        if text.value != self._line.kept:
            self._line.kept = text.value
            self.take_back()
        self._row = text
        self._line.setPlaceholderText(text.hint)
        self.setToolTip(text.hint and tooltip(text.hint))

    def take_back(self) -> None:
        if self.typed is not None:
            self._line.setText(self._line.kept)

    def resume(self, text: str) -> None:
        self.setFocus()
        self._line.selectAll()
        self._line.insert(text)

    def finish(self) -> None:
        entered, kept, edit = self.typed, self._line.kept, self._row.edit
        if entered is not None:
            self._line.kept = entered
            if not self._commit(lambda: edit(entered.strip())):
                self._line.kept = kept
                self._mark(entered)

    def _mark(self, refused: str | None) -> None:
        if refused != self._refused:
            self._refused = refused
            set_role(self._field, "" if refused is None else "invalid")


class ChoiceField(Menu):
    def __init__(self, choice: Choice, commit: Commit) -> None:
        super().__init__()
        self._row, self._commit = choice, commit
        self._options: tuple[str, ...] = ()
        self.setAccessibleName(choice.label)
        self.activated.connect(self._choose)

    def show_row(self, choice: Choice) -> None:
        self._row = choice
        options = tuple(dict.fromkeys((*choice.options, choice.value)))
        if options != self._options:
            self._options = options
            self.clear()
            self.addItems([node_title(name) for name in options])
        self.setCurrentIndex(options.index(choice.value))

    def _choose(self, index: int) -> None:
        if self._options[index] != self._row.value:
            self._commit(lambda: self._row.edit(self._options[index]))


class FlagField(QCheckBox):
    def __init__(self, flag: Flag, commit: Commit) -> None:
        super().__init__()
        self._row = flag
        self.setAccessibleName(flag.label)
        self.setMinimumWidth(40)
        self.clicked.connect(lambda: commit(lambda: self._row.edit(self.isChecked())))

    def show_row(self, flag: Flag) -> None:
        self._row = flag
        self.setText(no_mnemonic(flag.hint))
        self.setChecked(flag.value)


class AnswerField(QWidget):
    def __init__(self, answer: Answer, commit: Commit) -> None:
        super().__init__()
        self._row = answer
        self.text = TextField(answer.text, commit)
        self._target = ChoiceField(answer.target, commit)
        title = f"Remove {answer.label.lower()}"
        remove = icon_button("close", title, lambda: commit(lambda: self._row.remove))
        layout = row(self.text, self._target, remove, on=self, spacing=4)
        layout.setStretch(0, 1)
        layout.setStretch(1, 1)

    def show_row(self, answer: Answer) -> None:
        self._row = answer
        self.text.show_row(answer.text)
        self._target.show_row(answer.target)


Field = FactField | TextField | ChoiceField | FlagField | AnswerField


def field_for(shown: Row, commit: Commit) -> Field:
    match shown:
        case Fact():
            return FactField()
        case Text():
            return TextField(shown, commit)
        case Choice():
            return ChoiceField(shown, commit)
        case Flag():
            return FlagField(shown, commit)
        case Answer():
            return AnswerField(shown, commit)
