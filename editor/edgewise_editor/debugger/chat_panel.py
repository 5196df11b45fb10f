"""The Chat tab, for graphs whose state has `messages`. Each turn is a run on one thread."""

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QStackedWidget, QWidget

from edgewise.trace.values import Value
from edgewise_editor.debugger.control import Control
from edgewise_editor.debugger.form import TextBox
from edgewise_editor.debugger.notes import Piece, pieces, said
from edgewise_editor.debugger.output_panel import Transcript
from edgewise_editor.debugger.schemas import MESSAGES, prompt_of, user_message
from edgewise_editor.debugger.trace import Trace
from edgewise_editor.panels.widgets import EmptyHint, button, column, row
from edgewise_editor.workspace.workbench import Workbench

SHOWN_MESSAGES = 200
CHAT = "chat"
_GAP = Piece("\n\n")


class ChatPanel(QStackedWidget):
    """Shows the thread of the run that is shown, and goes on with it."""

    def __init__(self, bench: Workbench, control: Control) -> None:
        super().__init__()
        self._bench, self._control, self._viewer = bench, control, control.viewer
        self._messages: tuple[Value | None, list[Piece]] = (None, [])
        self._decoded: dict[int, list[Piece]] = {}
        self._sent = ""
        self.text = Transcript(
            "Conversation", "Write a message to run the graph on it.", mono=False
        )
        self.entry = TextBox("Message")
        self.entry.setPlaceholderText("Message")
        self.entry.submitted.connect(self._send)
        self.entry.textChanged.connect(self._keep)
        bench.file_changed.connect(self._take_back)
        self._take_back()
        self.send = button("Send", self._send, primary=True)
        self.restart = button("New chat", lambda: self._viewer.show(None))
        page = QWidget()
        layout = column(self.text, on=page, spacing=6)
        layout.setContentsMargins(12, 6, 12, 10)
        layout.addLayout(row(self.entry, self.send, self.restart, spacing=6))
        self.addWidget(EmptyHint(f'Add the key "{MESSAGES}" to the state to chat with this graph.'))
        self.addWidget(page)
        self._viewer.opened.connect(self._decoded.clear)
        control.runner.started.connect(self._started)
        control.runner.finished.connect(self._finished)
        for signal in (
            self._viewer.opened,
            self._viewer.advanced,
            control.runner.changed,
            bench.graph_changed,
        ):
            signal.connect(self._show)

    def showEvent(self, event: QShowEvent) -> None:
        self._show()

    def _keep(self) -> None:
        if file := self._bench.file:
            self._control.unsent.put((str(file.path), CHAT), {CHAT: self.entry.text()})

    def _take_back(self) -> None:
        """Each file has its own unsent message."""
        file = self._bench.file
        text = self._control.unsent.get((str(file.path), CHAT)).get(CHAT, "") if file else ""
        if text != self.entry.text():
            self.entry.setPlainText(text)

    def _show(self) -> None:
        if not self.isVisible():
            return
        graph, trace = self._bench.graph, self._viewer.trace
        keys = [key.name for key in graph.topology.keys] if graph else None
        if keys is not None and trace:
            keys += [key.name for key in trace.topology.keys]
        # No keys at all means that the source does not show them.
        self.setCurrentIndex(keys is not None and (MESSAGES in keys or not keys))
        self.send.setEnabled(self._control.can_start)
        self.restart.setEnabled(self._control.can_start and trace is not None)
        self.text.show_pieces(self._conversation(trace) if trace else [])

    def _conversation(self, trace: Trace) -> list[Piece]:
        value = trace.log.state().get(MESSAGES)
        if value is not self._messages[0]:
            messages = value.json() if value else []
            messages = messages if isinstance(messages, list) else [messages]
            self._messages = value, [p for m in messages[-SHOWN_MESSAGES:] for p in _turn(*said(m))]
        found = list(self._messages[1])
        for task in trace.unfinished("running"):
            if tokens := [note for note in task.notes if note.kind == "token"]:
                found += [Piece(f"{task.node}\n", "heading"), *pieces(tokens, self._decoded)]
        for question in trace.log.questions()[:1]:
            found += _turn(f"{question.node} asks", prompt_of(question.value.json()).title)
        if trace.info.error:
            found.append(Piece(trace.info.error, "red"))
        return found[:-1] if found[-1:] == [_GAP] else found

    def _send(self) -> None:
        text, trace = self.entry.text().strip(), self._viewer.trace
        if not text or not self._control.can_start:
            return
        if trace and (questions := trace.log.questions()):
            question = questions[0]
            prompt = prompt_of(
                question.value.json(), question.schema.json() if question.schema else None
            )
            if (prompt.choices or prompt.schema) and text not in prompt.choices:
                self._bench.report("Answer the question on its card first.", "warning")
                return
            self._control.answer(question.id, text)
        else:
            self._control.say({MESSAGES: user_message(text)}, trace.info.thread if trace else None)
        self._sent = text
        self.entry.clear()

    def _started(self) -> None:
        self._sent = ""

    def _finished(self) -> None:
        """A message that started no run goes back into the box."""
        if self._sent and not self.entry.text():
            self.entry.setPlainText(self._sent)
        self._sent = ""


def _turn(who: str, text: str) -> list[Piece]:
    return [Piece(f"{who}\n", "heading"), Piece(text, "muted" if who == "Tool" else "text"), _GAP]
