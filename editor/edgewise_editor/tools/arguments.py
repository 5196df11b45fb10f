"""The form for a tool's arguments, made from its input schema, with a trial call."""

import json
from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtWidgets import QPlainTextEdit, QWidget

from edgewise.errors import GraphError
from edgewise.tools import RemoteTool
from edgewise_editor.debugger.dialogs import FormDialog
from edgewise_editor.debugger.form import Form
from edgewise_editor.debugger.schemas import validate
from edgewise_editor.panels.widgets import button
from edgewise_editor.theme import font
from edgewise_editor.workspace.background import Background

ADVICE = "A required field that you leave empty is read from the state key of that name."
LONGEST_SHOWN = 20_000


class ArgumentsDialog(FormDialog):
    def __init__(
        self, parent: QWidget, tool: RemoteTool, accept: Callable[[dict[str, Any]], object]
    ) -> None:
        self._tool = tool
        schema = {"properties": {}, **tool.input_schema, "type": "object"}

        def take(given: Any) -> None:
            validate(given, schema | {"required": []})
            accept(given)

        advice = f"{tool.description.strip()[:400]}\n\n{ADVICE}".strip()
        title = f"{tool.server} / {tool.name}"
        super().__init__(parent, title, advice, Form(schema, "Arguments"), "Add node", take)
        self.outcome = QPlainTextEdit(readOnly=True)
        self.outcome.setAccessibleName("The tool's result")
        self.outcome.setFont(font(12, mono=True))
        self.outcome.hide()
        self.body.addWidget(self.outcome)
        self.trial = button("Call it now", self._try)
        self.foot.insertWidget(1, self.trial)
        self._background = Background(self)
        self._background.done.connect(self._show)
        self.finished.connect(self._background.cancel)

    def _try(self) -> None:
        try:
            given = self.form.value()
            validate(given, {**self._tool.input_schema, "type": "object"})
        except GraphError as error:
            self.say(str(error))
            return
        self.problem.hide()
        self.trial.setEnabled(False)
        self._background.start(partial(_outcome, self._tool, given))

    def _show(self, text: str) -> None:
        self.trial.setEnabled(True)
        self.outcome.setPlainText(text[:LONGEST_SHOWN])
        self.outcome.show()


def _outcome(tool: RemoteTool, arguments: dict[str, Any]) -> str:
    try:
        return json.dumps(tool(**arguments), ensure_ascii=False, indent=2)
    except GraphError as error:
        return str(error)
