"""Forms in windows of their own: a run's input, the state, a breakpoint's condition."""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtWidgets import QDialog, QScrollArea, QSpinBox, QWidget

from edgewise.errors import GraphError
from edgewise.graph.topology import Edge, Topology
from edgewise.host.protocol import Loaded, Start
from edgewise.trace.records import Step
from edgewise_editor.debugger.form import Form
from edgewise_editor.debugger.inputs import StateEdit
from edgewise_editor.debugger.names import edge_text, node_text
from edgewise_editor.debugger.schemas import input_schema
from edgewise_editor.debugger.trace import Trace
from edgewise_editor.panels.widgets import button, column, label, row

TakesEdits = Callable[[dict[str, Any]], None]


class Fitted(QScrollArea):
    """As tall as its content up to a limit, beyond which it scrolls."""

    def __init__(self, content: QWidget, tallest: int) -> None:
        super().__init__()
        self._tallest = tallest
        self.setWidgetResizable(True)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setWidget(content)

    def eventFilter(self, watched: Any, event: Any) -> bool:
        content = self.widget()
        if watched is content and event.type() in (event.Type.LayoutRequest, event.Type.Resize):
            self.setFixedHeight(self.sizeHint().height())
        return super().eventFilter(watched, event)

    def sizeHint(self) -> QSize:
        content = self.widget()
        height = content.heightForWidth(self.viewport().width()) if content else 0
        if content and height < 0:
            height = content.sizeHint().height()
        return QSize(200, min(height, self._tallest))


class FormDialog(QDialog):
    """Hands the form's value to `accept`. If that raises a `GraphError`, the dialog stays open."""

    form_replaced = Signal()

    def __init__(
        self,
        parent: QWidget,
        title: str,
        advice: str,
        form: Form,
        verb: str,
        accept: Callable[[Any], object],
    ) -> None:
        super().__init__(parent)
        self._accept = accept
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.problem = label(role="error")
        self.confirm = button(verb, self._submit, primary=True)
        self.confirm.setDefault(True)
        heading, hint, content = label(title, "title"), label(advice, "muted"), QWidget()
        for text in (heading, hint, self.problem):
            text.setWordWrap(True)
            text.setFixedWidth(460)
        self.problem.hide()
        self.problem.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.body = column(on=content, spacing=8)
        layout = column(heading, hint, Fitted(content, 440), self.problem, on=self, spacing=12)
        layout.setContentsMargins(20, 18, 20, 18)
        layout.setSizeConstraint(layout.SizeConstraint.SetFixedSize)
        self.foot = row(spacing=8)
        self.foot.addStretch()
        self.foot.addWidget(button("Cancel", self.reject))
        self.foot.addWidget(self.confirm)
        layout.addLayout(self.foot)
        self._place(form)

    def say(self, problem: str) -> None:
        self.problem.setText(problem[:600])
        self.problem.show()

    def _place(self, form: Form) -> None:
        self.form = form
        self.body.insertWidget(0, form)
        self.foot.insertWidget(0, form.as_json)
        form.submitted.connect(self._submit)
        form.refused.connect(self.say)
        form.setFocus()

    def _submit(self) -> None:
        try:
            self._accept(self.form.value())
        except GraphError as error:
            self.say(str(error))
        else:
            self.accept()


class InputDialog(FormDialog):
    """Starts from the keys that the source shows, and learns better once the module has loaded."""

    def __init__(
        self,
        parent: QWidget,
        name: str,
        topology: Topology,
        last: Start,
        verb: str,
        start: Callable[[Start], object],
    ) -> None:
        self._topology, self._last, self._start = topology, last, start
        self._schema, folded = input_schema(topology)
        form = Form(self._schema, "Input", folded=folded)
        form.set_value(last.input)
        advice = "An empty field is left out of the input."
        super().__init__(parent, f"Run {name}", advice, form, verb, self._begin)
        self.context: Form | None = None
        self.limit = QSpinBox(maximum=100_000_000)
        self.limit.setSpecialValueText("default")
        self.limit.setAccessibleName("Most steps")
        self.limit.setValue(last.recursion_limit or 0)
        self.foot.insertWidget(2, label("Most steps", "muted"))
        self.foot.insertWidget(3, self.limit)

    def learn(self, built: Loaded) -> None:
        if built.context_schema and not self.context:
            self.context = Form(built.context_schema, "Context")
            self.context.set_value(self._last.context or {})
            self.context.as_json.hide()
            self.context.submitted.connect(self._submit)
            self.body.addWidget(label("CONTEXT", "heading"))
            self.body.addWidget(self.context)
        schema, folded = input_schema(self._topology, built.input_schema)
        if schema["properties"].keys() == self._schema["properties"].keys():
            return
        try:
            entered = self.form.value()
        except GraphError:
            return  # half-typed JSON stays where it is
        for old in (self.form, self.form.as_json):
            old.hide()
            old.deleteLater()
        self._schema = schema
        form = Form(schema, "Input", folded=folded)
        form.set_value(entered)
        self._place(form)
        self.form_replaced.emit()

    def _begin(self, entered: Any) -> None:
        context = self.context.value() if self.context else self._last.context
        self._start(Start(entered, context=context, recursion_limit=self.limit.value() or None))


def condition_dialog(
    parent: QWidget, at: str | Edge, condition: str, accept: Callable[[str], None]
) -> FormDialog:
    form = Form({"type": "string"}, "Condition")
    if condition:
        form.set_value(condition)
    title = f"Break before {node_text(at)}" if isinstance(at, str) else f"Break on {edge_text(at)}"
    advice = "Only when this Python expression over the state is true, as in len(log) > 3"
    dialog = FormDialog(parent, title, advice, form, "Set", lambda text: accept(text.strip()))
    form.as_json.hide()
    return dialog


def edit_dialog(parent: QWidget, trace: Trace, step: Step, accept: TakesEdits) -> FormDialog:
    title = f"State after step {step.number}"
    advice = "Values are replaced without reducers, and this step's routers are asked again."
    form, edit = _state_form(trace, step)
    return FormDialog(parent, title, advice, form, "Apply", lambda v: accept(edit.changes(v)))


def fork_dialog(parent: QWidget, trace: Trace, step: Step, accept: TakesEdits) -> FormDialog:
    title = f"Fork #{trace.info.number} after step {step.number}"
    advice = "A new run goes on from here with the current code. You may change the state first."
    form, edit = _state_form(trace, step)
    return FormDialog(parent, title, advice, form, "Fork", lambda v: accept(edit.changes(v)))


def _state_form(trace: Trace, step: Step) -> tuple[Form, StateEdit]:
    declared = {"properties": {}} if step.path else input_schema(trace.topology)[0]
    edit = StateEdit(trace.state(step), declared)
    form = Form(edit.schema, "State")
    form.set_value(edit.values)
    return form, edit
