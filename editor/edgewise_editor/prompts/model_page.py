"""The Model page of the settings."""

import threading
from concurrent.futures import Future
from pathlib import Path

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QDoubleSpinBox, QFormLayout, QLineEdit, QWidget

from edgewise.errors import GraphError
from edgewise.nodes.settings import OPENAI_URL, ModelSettings
from edgewise_editor.panels.widgets import button, label, row
from edgewise_editor.prompts.model_setup import (
    ModelForm,
    describe,
    save_form,
    settings_with,
    stored_form,
    try_connection,
)
from edgewise_editor.theme import set_role


class ModelPage(QWidget):
    """Contacts nothing until the test is asked for, and writes nothing until `apply`."""

    def __init__(self, root: Path) -> None:
        super().__init__()
        self._root = root
        stored = stored_form(root)
        self.name = QLineEdit(stored.name, placeholderText="As the endpoint names it")
        self.url = QLineEdit(stored.url, placeholderText=OPENAI_URL)
        self.key = QLineEdit(placeholderText="Empty leaves it as it is")
        self.key.setEchoMode(QLineEdit.EchoMode.Password)
        self.timeout = QDoubleSpinBox(decimals=1, minimum=0.1, maximum=86_400, suffix=" s")
        self.timeout.setValue(stored.timeout)
        self.summary = label()
        self.test = button("Test the connection", self._start_test)
        self.test.setAutoDefault(False)
        self.outcome = label()
        storage = label(
            "A key is saved in the project's .env, which git is told to ignore, together with its "
            "endpoint. It is never saved in edgewise.toml.",
            "muted",
        )

        form = QFormLayout(self)
        form.setContentsMargins(16, 16, 16, 16)
        form.setVerticalSpacing(10)
        fields = {"Model": self.name, "Endpoint": self.url, "API key": self.key}
        for title, field in {**fields, "Timeout": self.timeout}.items():
            field.setAccessibleName(title)
            form.addRow(title, field)
        buttons = row(self.test)
        buttons.addStretch()
        for text in (storage, self.summary, self.outcome):
            text.setWordWrap(True)
        form.addRow(storage)
        form.addRow(self.summary)
        form.addRow(buttons)
        form.addRow(self.outcome)

        self._trial: Future[str] = Future()
        # The page asks, rather than the thread telling it, since it may be closed by then.
        self._waiting = QTimer(self, interval=50)
        self._waiting.timeout.connect(self._show_outcome)
        for field in fields.values():
            field.textChanged.connect(self._show_summary)
        self._show_summary()

    def apply(self) -> None:
        save_form(self._root, self._form())

    def _form(self) -> ModelForm:
        name, url, key = (field.text().strip() for field in (self.name, self.url, self.key))
        return ModelForm(name, url, self.timeout.value(), key)

    def _show_summary(self) -> None:
        self._waiting.stop()
        self.outcome.clear()
        form = self._form()
        try:
            summary, valid = describe(settings_with(self._root, form), form), True
        except GraphError as error:
            summary, valid = str(error), False
        self.summary.setText(summary)
        set_role(self.summary, "" if valid else "error")
        self.test.setEnabled(valid)

    def _start_test(self) -> None:
        settings = settings_with(self._root, self._form())
        self._trial = Future()
        threading.Thread(target=_try, args=(settings, self._trial), daemon=True).start()
        self.outcome.setText("Waiting for an answer…")
        set_role(self.outcome, "muted")
        self._waiting.start()

    def _show_outcome(self) -> None:
        if self._trial.done():
            self._waiting.stop()
            error = self._trial.exception()
            self.outcome.setText(str(error) if error else f"It works: {self._trial.result()}")
            set_role(self.outcome, "error" if error else "")


def _try(settings: ModelSettings, trial: Future[str]) -> None:
    try:
        trial.set_result(try_connection(settings))
    except Exception as error:
        trial.set_exception(error)
