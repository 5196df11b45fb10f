"""The run's part of the Inspector: a crossing, a node's work, a key, or the state as it stands."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout, QLayout, QPushButton, QWidget

from edgewise.graph.topology import END, START, Edge, Key
from edgewise.trace.records import Crossing
from edgewise_editor.debugger.control import Control
from edgewise_editor.debugger.crossings import (
    crossing_rows,
    facts,
    outcome,
    state_rows,
    update_rows,
)
from edgewise_editor.debugger.names import edge_text, local_name
from edgewise_editor.debugger.stage import Stage
from edgewise_editor.debugger.trace import Trace
from edgewise_editor.debugger.value_tree import ValueTree
from edgewise_editor.debugger.values import Row, light, rows_of
from edgewise_editor.panels.widgets import ShortLabel, button, column, label, row, tooltip
from edgewise_editor.theme import font

if TYPE_CHECKING:
    from edgewise_editor.workspace.window import Window

Facts = list[tuple[str, str]]
Part = tuple[str, Sequence[Row]]


class RunSection(QWidget):
    def __init__(self, window: "Window", control: Control, stage: Stage) -> None:
        super().__init__()
        self._window, self._control, self._stage = window, control, stage
        self._viewer = control.viewer
        self.setStyleSheet("QPushButton { padding: 6px 2px; }")
        self.facts: dict[str, str] = {}
        self._grid = QGridLayout()
        self._grid.setVerticalSpacing(9)
        self._grid.setColumnMinimumWidth(0, 68)
        self._grid.setHorizontalSpacing(14)
        self._grid.setColumnStretch(1, 1)
        layout = column(on=self, spacing=10)
        layout.addLayout(self._grid)
        self._headings = [label(role="heading"), label(role="heading")]
        self.trees = [ValueTree("Values", 8), ValueTree("More values", 8)]
        self._rows: list[Sequence[Row]] = [(), ()]
        for heading, tree in zip(self._headings, self.trees, strict=True):
            heading.setContentsMargins(0, 6, 0, 0)
            layout.addWidget(heading)
            layout.addWidget(tree)
        self.buttons: dict[str, QPushButton] = {}
        for id in ("fork", "alone", "edit", "pin", "break", "test", "earlier"):
            self.buttons[id] = button("", partial(window.commands.trigger, f"run.{id}"))
            self.buttons[id].setMinimumWidth(60)
            self.buttons[id].setFont(font(12, 500))
        *side_by_side, alone_in_its_row = self.buttons.values()
        actions = row(spacing=6)
        for each in side_by_side:
            actions.addWidget(each, 1)
        layout.addLayout(actions)
        layout.addWidget(alone_in_its_row)
        for signal in (
            self._viewer.opened,
            self._viewer.moved,
            control.runner.changed,
            control.marks.changed,
            window.bench.selection_changed,
        ):
            signal.connect(self._update)
        self._viewer.advanced.connect(self._advanced)
        self._update()

    def _advanced(self) -> None:
        """Rows that change many times a second cannot be read, so they wait for a standstill."""
        if self._viewer.trace and not self._viewer.trace.growing:
            self._update()

    def _update(self) -> None:
        trace, crossing = self._viewer.trace, self._viewer.crossing
        selection, part = self._window.bench.selection, self._stage.selected
        found: Facts = []
        parts: list[Part] = []
        note, actions = "", []
        if trace is None:
            pass
        elif isinstance(part, str) and local_name(part) not in (START, END):
            note, found, parts = self._node(trace, part)
            actions = ["alone", "pin", "break"]
        elif selection and isinstance(selection[0], Key):
            note, found, parts = self._state(trace, selection[0].name)
        elif crossing and (not selection or self._stage.drawing.edge(crossing.edge) in selection):
            note, found, parts = self._crossing(trace, crossing, named=bool(selection))
            actions = ["fork", "break", "test"]
        elif isinstance(part, Edge):
            found, actions = [("Crossed", f"not in run #{trace.info.number}")], ["break"]
        elif not selection and not trace.growing:
            note, found, parts = self._state(trace)
            actions = ["edit", "test"] if self._control.can_edit else ["test"]
        if "test" in actions and self._viewer.ran_earlier_code:
            found.append(("Code", "was changed at a resume"))
            actions.append("earlier")
        stops = (
            self._control.marks.breakpoints(self._control.target) if self._control.target else {}
        )
        if part is not None and stops.get(part):
            found.append(("Breaks if", stops[part]))
        self._show_facts(found)
        self._show_parts(parts)
        self._show_actions(actions, part, part in stops)
        self._window.inspector.set_note(note)
        self.setVisible(bool(found or parts))

    def _crossing(
        self, trace: Trace, crossing: Crossing, named: bool
    ) -> tuple[str, Facts, list[Part]]:
        found = facts(trace, crossing)
        parts: list[Part] = [("STATE ON CROSSING", crossing_rows(trace, crossing))]
        if crossing.payload is not None:
            payload = light(crossing.payload)
            parts.insert(0, ("PAYLOAD", rows_of(payload, "payload")))
        title = [] if named else [("Edge", edge_text(crossing))]
        return f"step {crossing.step}", title + found, parts

    def _node(self, trace: Trace, node: str) -> tuple[str, Facts, list[Part]]:
        task = self._viewer.task_of(node)
        if task is None:
            if not self._control.can_edit:
                return "", [("Ran", f"not in run #{trace.info.number}")], []
            note, _, parts = self._state(trace)
            return note, [("Ran", "not yet")], parts
        found = [("Took", outcome(trace, task))]
        found += [("Worker", task.worker)] if task.worker else []
        found += [("Raised", f"{f.type}: {f.message}") for f in task.failures[-3:]]
        found += [("Answer", q.answer.preview(80)) for q in task.questions if q.answer]
        read = [Row(key, light(value)) for key, value in trace.input_of(task).items()]
        if task.payload:
            read = rows_of(light(task.payload), "payload")
        return f"step {task.step}", found, [("WROTE", update_rows(task)), ("READ", read)]

    def _state(self, trace: Trace, key: str | None = None) -> tuple[str, Facts, list[Part]]:
        held, crossing = self._control.runner.held, self._viewer.crossing
        step = trace.log.last_step(held.scope if held and self._control.live else "")
        step = (crossing and trace.log.step_of(crossing)) or step
        if step is None:
            return "", [], []
        rows = [row for row in state_rows(trace, step, changes=False) if key in (None, row.name)]
        if key:
            writer = (
                [("Written by", rows[0].note or "its default")] if rows else [("Value", "not set")]
            )
            return f"step {step.number}", writer, [("VALUE", rows)]
        found = [("Run", f"#{trace.info.number}, {trace.info.status}")]
        if trace.info.fork:
            found.append(("Fork of", f"#{trace.info.parent}"))
        for join in trace.log.waiting():
            found.append(("Join", f"{join.target} waits for {', '.join(join.awaited)}"))
        title = "RESULT" if trace.info.status == "done" else "STATE"
        return f"step {step.number}", found, [(title, rows)]

    def _show_facts(self, found: Facts) -> None:
        self.facts = dict(found)
        _empty(self._grid)
        for line, (name, text) in enumerate(found):
            value = ShortLabel(" ".join(text[:300].split()), "muted" if name == "Not taken" else "")
            value.setFont(font(12, mono=True))
            value.setToolTip(tooltip(text[:2000]))
            value.setAlignment(Qt.AlignmentFlag.AlignVCenter)
            self._grid.addWidget(label(name, "muted"), line, 0)
            self._grid.addWidget(value, line, 1)

    def _show_parts(self, parts: Sequence[Part]) -> None:
        filled = [part for part in parts if part[1]]
        for index, (heading, tree) in enumerate(zip(self._headings, self.trees, strict=True)):
            title, rows = filled[index] if index < len(filled) else ("", ())
            heading.setText(title)
            if rows != self._rows[index]:  # what the user has opened stays open
                self._rows[index] = rows
                tree.show_rows(rows)
            heading.setVisible(bool(rows))
            tree.setVisible(bool(rows))

    def _show_actions(self, actions: list[str], part: str | Edge | None, breaks: bool) -> None:
        target = self._control.target
        pinned = target and part in self._control.marks.pins(target)
        titles = {
            "fork": "Fork from here",
            "alone": "Run alone",
            "edit": "Edit state",
            "pin": "Unpin" if pinned else "Pin output",
            "break": "Do not break" if breaks else "Break here",
            "earlier": "Show earlier code",
            "test": "Save as test",
        }
        for id, shown in self.buttons.items():
            shown.setText(titles[id])
            shown.setVisible(id in actions)
            shown.setEnabled(id in actions and self._window.commands[f"run.{id}"].enabled())


def _empty(layout: QLayout) -> None:
    while item := layout.takeAt(0):
        if widget := item.widget():
            widget.hide()
            widget.deleteLater()
