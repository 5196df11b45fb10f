"""Prints, logs, streamed tokens and other notes as lines of text."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal

from edgewise.trace.records import Note, Task
from edgewise.trace.values import Value
from edgewise_editor.debugger.names import node_text
from edgewise_editor.debugger.values import light

Tone = Literal["heading", "text", "muted", "red", "purple", "accent"]

_BOOKKEEPING = frozenset({"span", "temporal", "worker"})


@dataclass(frozen=True, slots=True)
class Piece:
    text: str
    tone: Tone = "text"


def is_output(note: Note) -> bool:
    """Outside its tasks, a run notes only prints, logs, and what it needs to go on."""
    return note.kind not in _BOOKKEEPING if note.task else note.kind in ("print", "log")


def heading(task: Task | None) -> str:
    if task is None:
        return "Outside the nodes"
    sent = f" #{task.id.rpartition(':')[2]}" if task.payload else ""
    return f"{node_text(task.node)}{sent}, step {task.step}"


def pieces(notes: Iterable[Note], known: dict[int, list[Piece]]) -> list[Piece]:
    """Prints and tokens run on as they were written; any other note starts its own line.

    `known` keeps each note's pieces, by its identity, from one call to the next.
    """
    found: list[Piece] = []
    last = ""
    for note in notes:
        if id(note) not in known:
            known[id(note)] = _pieces(note.kind, light(note.data))
        if found and note.kind != last and not found[-1].text.endswith("\n"):
            found.append(Piece("\n"))
        found += known[id(note)]
        last = note.kind
    if found and not found[-1].text.endswith("\n"):
        found.append(Piece("\n"))
    return found


def _pieces(kind: str, data: Any) -> list[Piece]:
    match kind, data:
        case _, Value():
            return [Piece(f"{kind} ({data.size / 1e6:,.1f} MB) {data.preview(2000)}\n", "muted")]
        case "print", {"text": str(text)}:
            return [Piece(text, "red" if data.get("stream") == "stderr" else "text")]
        case "token", str(text):
            return [Piece(text, "purple")]
        case "log", {"level": level, "logger": logger, "text": str(text)}:
            return [Piece(f"{level} {logger}: ", "muted"), Piece(f"{text.rstrip()}\n")]
        case _, dict():
            found = [Piece(f"{kind}\n", "accent")]
            for key, value in data.items():
                found += [Piece(f"  {key}: ", "muted"), Piece(f"{_field(value)}\n")]
            return found
    return [Piece(f"{kind}: ", "accent"), Piece(f"{_field(data)}\n")]


def _field(value: Any) -> str:
    match value:
        case [{"role": _, "content": str()}, *_] if all(isinstance(item, dict) for item in value):
            value = "".join(f"\n[{item.get('role')}] {item.get('content')}" for item in value)
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return text.replace("\n", "\n    ")


def said(message: Any) -> tuple[str, str]:
    """Who wrote a chat message and its text, from a plain dict, a pair or a LangChain object."""
    match message:
        case [str(role), content]:
            message = {"role": role, "content": content}
        case dict():
            pass
        case _:
            message = {"role": "user", "content": message}
    role = str(message.get("role") or message.get("type") or "")
    content = message.get("content") or ""
    parts = content if isinstance(content, list) else [content]
    lines = [part.get("text", _field(part)) if isinstance(part, dict) else part for part in parts]
    for call in message.get("tool_calls") or ():
        called = call.get("function", call) if isinstance(call, dict) else {"name": call}
        arguments = called.get("args", called.get("arguments", ""))
        lines.append(f"→ {called.get('name')}({_field(arguments)})")
    names = {"user": "You", "human": "You", "ai": "Assistant"}
    return names.get(role, role.capitalize()), "\n".join(str(line) for line in lines if line)
