"""What there is to say about one crossing: why, with what, and what came of it."""

import json
from dataclasses import dataclass
from typing import Literal

from edgewise.graph.topology import END, START
from edgewise.host.protocol import PINNED_NOTE
from edgewise.trace.log import RunLog
from edgewise.trace.records import Crossing, Step, Task
from edgewise_editor.debugger.clock import duration
from edgewise_editor.debugger.names import local_name, node_text
from edgewise_editor.debugger.trace import Trace
from edgewise_editor.debugger.values import Row, diff_rows, light

SpanKind = Literal["done", "running", "failed", "waiting"]

_KINDS = {"direct": "direct", "join": "join", "goto": "goto", "send": "Send", "route": "route"}


@dataclass(frozen=True, slots=True)
class Span:
    """A stretch of the timeline, which goes from 0 to 1."""

    kind: SpanKind
    start: float
    end: float


def why(crossing: Crossing) -> str:
    if crossing.kind == "route":
        reason = f"{crossing.router} = {_quoted(crossing.label)}"
    elif crossing.router:
        reason = f"{crossing.router} = {_KINDS[crossing.kind]}"
    else:
        reason = _KINDS[crossing.kind]
    return f"not taken: {reason}" if crossing.superseded else reason


def carried(log: RunLog, crossing: Crossing) -> str:
    if crossing.payload is not None:
        return str(crossing.payload.preview(60))
    return ", ".join(dict.fromkeys(key for key, _ in log.tasks[crossing.task].update))


def spans(trace: Trace, task: Task) -> list[Span]:
    """A task's failed attempts, its waits for an answer, and its work."""
    if task.start is None:
        return []
    times: list[tuple[SpanKind, float, float]] = [("failed", f.start, f.end) for f in task.failures]
    starts = [*(question.start for question in task.questions[1:]), task.start]
    for question, resumed in zip(task.questions, starts, strict=False):
        until = resumed if resumed > question.time else float("inf")
        times.append(("waiting", question.start, until))
    if task.status in ("done", "running"):
        kind: SpanKind = "done" if task.status == "done" else "running"
        times.insert(0, (kind, task.start, trace.end_of(task)))
    return [Span(kind, trace.clock.place(a), trace.clock.place(b)) for kind, a, b in times]


def outcome(trace: Trace, task: Task) -> str:
    """How a task went, in a few words."""
    if task.start is None:
        return "has not run"
    live = trace.info.status == "running"
    status = {"paused": "waiting for an answer", "running": "running" if live else "stopped"}
    parts = [duration(trace.end_of(task) - task.start)]
    if task.status != "done":
        parts.insert(0, status.get(task.status, task.status))
    if any(note.kind == PINNED_NOTE for note in task.notes[:1]):
        return "pinned, so it was not called"
    if task.attempts > 1:
        parts.append(f"{task.attempts} attempts")
    if task.questions and task.status == "done":
        parts.append(f"after waiting {duration(task.start - task.questions[0].time)}")
    return ", ".join(parts)


def facts(trace: Trace, crossing: Crossing) -> list[tuple[str, str]]:
    found = [] if crossing.kind in ("route", "direct") else [("Kind", _KINDS[crossing.kind])]
    if crossing.router:
        found.append(("Router", crossing.router))
    if crossing.kind == "route":
        found.append(("Answer", _quoted(crossing.label)))
    if crossing.untaken:
        found.append(("Not taken", ", ".join(map(_quoted, crossing.untaken))))
    for note in trace.log.tasks[crossing.task].notes if crossing.router else ():
        match note.data.json() if note.kind == "match" else None:
            case {"rule": rule, "picked": crossing.label, "reason": reason}:
                found += [("Rule", str(rule)), ("Reason", str(reason))]
    if crossing.superseded:
        found.append(("Superseded", "not taken in the end"))
    step = trace.log.step_of(crossing)
    for join in step.waiting if step and crossing.kind == "join" else ():
        if join.target == crossing.target:
            found.append(("Waits for", ", ".join(map(node_text, join.awaited))))
    if crossing.path:
        found.append(("Inside", crossing.path))
    if target := trace.target_of(crossing):
        found.append(("Then", f"{local_name(target.node)}: {outcome(trace, target)}"))
    return found


def state_rows(trace: Trace, step: Step, *, changes: bool = True) -> list[Row]:
    """The state after a step, each key with the node that last wrote it, and what the step did."""
    log, state = trace.log, trace.state(step)
    after = {key: light(value) for key, value in state.items()}
    writers = {key: writer_text(log, key, step) for key in state}
    if not changes:
        return [Row(key, value, note=writers[key]) for key, value in after.items()]
    # An edit repeats its step, whose own changes still belong to the picture.
    steps = log.steps_at(step.path)
    first = step
    for earlier in reversed(steps) if step.kind == "edit" else ():
        if earlier.number == step.number:
            first = earlier
    earlier_state = log.state(first) | {change.key: change.before for change in log.diff(first)}
    before = {
        key: after[key] if value is state.get(key) else light(value)
        for key, value in earlier_state.items()
        if value is not None
    }
    return diff_rows(before, after, writers)


def crossing_rows(trace: Trace, crossing: Crossing) -> list[Row]:
    """The state on a crossing. Until its step has ended, that is what its source read and wrote."""
    log = trace.log
    if step := log.step_of(crossing):
        return state_rows(trace, step)
    task = log.tasks[crossing.task]
    return [Row(key, light(value)) for key, value in trace.input_of(task).items()] + update_rows(
        task
    )


def update_rows(task: Task) -> list[Row]:
    return [Row(key, light(value), "+") for key, value in task.update]


def writer_text(log: RunLog, key: str, step: Step) -> str:
    task = log.writer_of(key, step)
    if task is None:
        edits = (s for s in log.steps_at(step.path) if s.kind == "edit" and s.index <= step.index)
        return "you" if any(key in edit.changed for edit in edits) else ""
    return "input" if local_name(task.node) == START else local_name(task.node)


def _quoted(label: str | None) -> str:
    return "END" if label == END else json.dumps(label, ensure_ascii=False)
