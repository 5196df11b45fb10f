"""What a run wants from the user: a card beside a node, or a banner over the canvas."""

from collections.abc import Callable, Hashable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QApplication

from edgewise.graph.topology import Edge
from edgewise.host.protocol import Failure, Finished, Held, Request, RunNode
from edgewise.trace.records import Question, Task
from edgewise_editor.debugger.cards import Card, FailureCard, QuestionCard, ResultCard
from edgewise_editor.debugger.control import Control
from edgewise_editor.debugger.failures import last_place, shortened
from edgewise_editor.debugger.names import edge_text, node_text
from edgewise_editor.debugger.schemas import prompt_of
from edgewise_editor.debugger.trace import Trace
from edgewise_editor.debugger.values import rows_of
from edgewise_editor.panels.banners import Choice, Tone

if TYPE_CHECKING:
    from edgewise_editor.workspace.window import Window

Wanted = tuple[Hashable, str, Callable[[], Card]]
"""What tells a card from others, its node, and how to make it."""


class Attention(QObject):
    """One card at a time. It is kept while hidden."""

    def __init__(self, window: "Window", control: Control) -> None:
        super().__init__(window)
        self._window, self._bench, self._control = window, window.bench, control
        self.card: Card | None = None
        self._key: Hashable = None
        self._closed: Hashable = None
        self._anchored: str | None = None
        self._alone: Wanted | None = None
        self._turn = 0
        self._standing: Hashable = None
        viewer, runner = control.viewer, control.runner
        viewer.opened.connect(self._reset)
        runner.finished.connect(self._finished)
        for signal in (viewer.advanced, viewer.moved, runner.changed, window.bench.graph_changed):
            signal.connect(self._update)

    @property
    def showing(self) -> bool:
        return self._anchored is not None

    def focus_card(self) -> None:
        if self.card and self._anchored:
            self._window.canvas.reveal(self._anchored)
            self.card.setFocus()

    def _reset(self) -> None:
        self._alone, self._closed, self._turn = None, None, 0
        self._window.banners.dismiss("run failure")
        self._window.banners.dismiss("saved test")
        self._update()

    def _update(self) -> None:
        control, runner = self._control, self._control.runner
        busy = runner.phase != "idle" and runner.target == control.target
        if busy:
            self._alone = self._closed = None
            self._window.banners.dismiss("run failure")
        trace = control.viewer.trace
        quiet = busy or control.viewer.replaying or not trace or trace.growing
        self._show(None if quiet or not trace else self._alone or self._wanted(trace))
        self._show_standing(trace, runner.held if control.live else None, quiet)

    def _wanted(self, trace: Trace) -> Wanted | None:
        run = trace.info.id
        if trace.info.status == "failed" and (failed := trace.unfinished("failed")):
            task = failed[0]
            return (run, task.id, task.end), task.node, partial(self._failure_card, task)
        if questions := trace.log.questions():
            place = self._turn % len(questions)
            question = questions[place]
            others = (f"{place + 1} of {len(questions)}", self._turn_on) if questions[1:] else None
            key = (run, question.id, place, len(questions))
            return key, question.node, partial(self._question_card, run, question, others)
        return None

    def _show(self, wanted: Wanted | None) -> None:
        canvas, prefix = self._window.canvas, self._bench.prefix
        node = None
        if wanted and wanted[0] != self._closed and wanted[1].startswith(prefix):
            node = wanted[1].removeprefix(prefix)
        fresh = wanted is not None and wanted[0] != self._key
        if self.card and self._anchored and (fresh or node != self._anchored):
            if self.card.isAncestorOf(QApplication.focusWidget() or canvas):
                canvas.setFocus()
            canvas.unanchor(self.card)
            self._anchored = None
        if wanted and fresh:
            if self.card:
                self.card.deleteLater()
            self._key, self.card = wanted[0], wanted[2]()
            self.card.closed.connect(self._close)
        if self.card and node and not self._anchored:
            self._anchored = node
            color = {QuestionCard: "amber", FailureCard: "red"}.get(type(self.card), "muted")
            canvas.anchor(self.card, node, color)
            if fresh:
                canvas.reveal(node)

    def _close(self) -> None:
        self._closed, self._alone = None if self._alone else self._key, None
        self._update()

    def _turn_on(self) -> None:
        self._turn += 1
        self._update()

    def _question_card(self, run: str, question: Question, others: Choice | None) -> Card:
        schema = question.schema.json() if question.schema else None
        answer = partial(self._control.answer, question.id)
        card = QuestionCard(prompt_of(question.value.json(), schema), answer, others)
        if self._control.unsent.follow(card.form, (run, question.id)):
            card.show_form()
        return card

    def _failure_card(self, task: Task) -> Card:
        assert task.error
        then: list[Choice] = [("Go on", self._control.go_on)]
        if task.error.type == "ModelError":
            then.append(("Model settings", partial(self._window.commands.trigger, "prompt.model")))
        title = f"{task.error.type}: {task.error.message}"
        return self._traceback_card(title, task.error.traceback, *then)

    def _traceback_card(self, title: str, traceback: str, *then: Choice) -> Card:
        root = self._bench.root or Path()
        place = last_place(traceback, root, self._bench.file.path) if self._bench.file else None
        jump = [self._jump(*place)] if place else []
        return FailureCard(title, shortened(traceback, root), [*jump, *then])

    def _jump(self, path: Path, line: int) -> Choice:
        def jump() -> None:
            self._bench.jump_to(path, line)
            self._window.code.editor.setFocus()

        return f"Go to line {line}", jump

    def _show_standing(self, trace: Trace | None, held: Held | None, quiet: bool) -> None:
        """Say why a run stands still, where no card does."""
        control, text = self._control, ""
        edit: Choice = ("Edit state", control.edit_state)
        choices: list[Choice] = [("Continue", control.go_on), edit]
        if held:
            text = _held_text(held)
            choices.insert(1, ("Step", control.step))
        elif trace and not quiet and control.can_go_on and not self._wanted(trace):
            text = _standing_text(trace)
        standing = (text, id(held))
        if standing == self._standing:
            return
        self._standing = standing
        if text:
            failed = bool(held.problem) if held else trace and trace.info.status == "failed"
            tone: Tone = "error" if failed else "warning"
            self._window.banners.post("run", text, *choices, tone=tone, closable=False)
        else:
            self._window.banners.dismiss("run")

    def _finished(self, request: Request | None, end: Finished) -> None:
        trace = self._control.viewer.trace
        if isinstance(request, RunNode) and end.status != "stopped" and self._control.runner.built:
            self._alone = object(), request.node, partial(self._alone_card, request, end)
        elif end.failure and not (request is None and self._control.dialog):
            stored = trace and trace.info.id == end.run and trace.info.status == "failed"
            if not stored or end.failure.install:
                self._report(end.failure)
        self._update()
        if isinstance(self.card, QuestionCard) and not _is_typing():
            self.focus_card()

    def _alone_card(self, request: RunNode, end: Finished) -> Card:
        if end.failure:
            again = ("Run it again", partial(self._control.request, request))
            return self._traceback_card(end.failure.message, end.failure.traceback, again)
        printed = "".join(event.text for event in self._control.runner.printed)
        result = {"asked": end.questions[0].value} if end.questions else end.result
        rows = [] if result is None else rows_of(result)
        return ResultCard(f"{node_text(request.node)}, run alone", rows, printed)

    def _report(self, failure: Failure) -> None:
        choices: list[Choice] = []
        if failure.path and failure.line:
            choices.append(self._jump(Path(failure.path), failure.line))
        text = failure.message
        if failure.install:
            text += "" if failure.install in text else f"\n{failure.install}"
            copy = partial(QApplication.clipboard().setText, failure.install)
            choices.append(("Copy the command", copy))
        self._window.banners.post("run failure", text, *choices, tone="error")


def _is_typing() -> bool:
    """A question must not take the keys that were meant for the code or the chat."""
    focused = QApplication.focusWidget()
    return focused is not None and (
        focused.inherits("QPlainTextEdit") or focused.inherits("QLineEdit")
    )


def _held_text(held: Held) -> str:
    text = f"Paused after step {held.step}"
    if held.next:
        names = [node_text(node) for node in dict.fromkeys(held.next)]
        text += f", before {', '.join(names[:4])}{'…' if names[4:] else ''}"
    if stop := held.breakpoint:
        at = edge_text(stop.at) if isinstance(stop.at, Edge) else node_text(stop.at)
        text += f". Breakpoint on {at}" + (f" if {stop.condition}" if stop.condition else "")
    return f"{text}. {held.problem or ''}".rstrip()


def _standing_text(trace: Trace) -> str:
    info = trace.info
    if info.status == "failed":
        return f"Run #{info.number} failed. {info.error}"
    how = {"paused": "is paused", "stopped": "was stopped"}.get(info.status, "was cut short")
    nodes = [task.node for task in trace.unfinished("running") or trace.unfinished("pending")]
    return f"Run #{info.number} {how}" + (f" at {node_text(nodes[0])}." if nodes else ".")
