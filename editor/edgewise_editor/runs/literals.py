"""Stored values as Python source that a person can read."""

import json
import keyword
import math
import re
from dataclasses import dataclass, field
from typing import Any

from edgewise.trace.codec import Instance, Unstored
from edgewise.trace.kinds import KINDS, tag_of

WIDTH = 100
INDENT = "    "
BRACKETS: dict[type, str] = {list: "[]", tuple: "()", set: "{}"}
# Names that a saved test has other uses for.
TAKEN = {"GraphUnderTest", "Path", "graph", "run", "collections", "datetime"}


@dataclass(frozen=True, slots=True)
class Call:
    """`function(*arguments, **options)`, where `function` is source text."""

    function: str
    arguments: tuple[Any, ...] = ()
    options: dict[str, Any] = field(default_factory=dict)


class Literals:
    """Remembers the modules and classes that its text needs."""

    def __init__(self) -> None:
        self.modules: set[str] = set()
        self.classes: dict[tuple[str, str], str] = {}

    def text(self, value: Any, lead: str = "", depth: int = 0) -> str:
        """`lead` and then the value: on one line if it fits, else with a line for each part."""
        value, margin = self._reduced(value), INDENT * depth
        if (parts := _parts(value)) is None:
            return margin + lead + _atom(value)
        opening, items, closing = parts
        line = self._line(value, WIDTH - len(margin + lead) - 1)
        if line is not None or not items:
            return margin + lead + (line or opening + closing)
        lines = [self.text(item, self._label(key), depth + 1) + "," for key, item in items]
        return "\n".join([margin + lead + opening, *lines, margin + closing])

    def _line(self, value: Any, room: float) -> str | None:
        value = self._reduced(value)
        if (parts := _parts(value)) is None:
            text = _atom(value)
            return text if len(text) <= room else None
        opening, items, closing = parts
        pieces: list[str] = []
        room -= len(opening + closing)
        for key, item in items:
            label = self._label(key)
            if (piece := self._line(item, room - len(label))) is None:
                return None
            pieces.append(label + piece)
            room -= len(pieces[-1]) + 2
        return opening + ", ".join(pieces) + "," * (opening == "(" and len(items) == 1) + closing

    def _label(self, key: Any) -> str:
        return key if isinstance(key, str) else f"{self._line(key[0], math.inf)}: "

    def _reduced(self, value: Any) -> Any:
        """A value that has no literal, as the call that makes it."""
        if isinstance(value, Unstored):
            return Call("object")
        if isinstance(value, Instance):
            return self._instance(value)
        tag = tag_of(type(value))
        if tag in (None, "int", "bytes", "map", "tuple") or (tag == "set" and value):
            return value
        if tag == "float":
            return value if math.isfinite(value) else Call("float", (repr(value),))
        assert tag
        kind = KINDS[tag]
        name = kind.name if kind.module == "builtins" else f"{kind.module}.{kind.name}"
        self.modules |= {kind.module} - {"builtins"}
        match tag:
            case "datetime" | "date" | "time":
                return Call(f"{name}.fromisoformat", (value.isoformat(),))
            case "timedelta" | "range" | "deque":
                return Call(name, tuple(kind.parts(value)))
            case "set" | "frozenset":
                return Call(name, (list(value),))
            case "bytearray":
                return Call(name, (bytes(value),))
            case "defaultdict":
                factory = getattr(value.default_factory, "__name__", "None")
                return Call(name, (_Source(factory), dict(value)))
        return Call(name, (dict(value) if isinstance(value, dict) else str(value),))

    def _instance(self, value: Instance) -> Call:
        key = (value.cls, value.kind)
        if key not in self.classes:
            name = re.sub(r"\W", "_", value.cls.rpartition(":")[2].rpartition("<locals>.")[2])
            while name in TAKEN or name in self.classes.values() or not _is_name(name):
                name = f"_{name}"
            self.classes[key] = name
        if value.kind not in ("model", "dataclass", "namedtuple"):
            return Call(self.classes[key], (value.fields,))
        fields = value.fields
        if value.cls.startswith("langchain_core."):
            fields = {k: v for k, v in fields.items() if k == "content" or v not in (None, [], {})}
            fields.pop("type", None)
        return Call(self.classes[key], options=fields)


class _Source(str):
    """Text that is already source."""


def _is_name(text: Any) -> bool:
    return isinstance(text, str) and text.isidentifier() and not keyword.iskeyword(text)


def _parts(value: Any) -> tuple[str, list[tuple[Any, Any]], str] | None:
    """Brackets and labelled items. A label is source text, or a dict's key in a tuple."""
    if isinstance(value, Call):
        items = [("", argument) for argument in value.arguments]
        if all(map(_is_name, value.options)):
            items += [(f"{name}=", option) for name, option in value.options.items()]
        else:
            items.append(("**", value.options))
        return f"{value.function}(", items, ")"
    if isinstance(value, dict):
        return "{", [((key,), item) for key, item in value.items()], "}"
    brackets = BRACKETS.get(type(value))
    return (brackets[0], [("", item) for item in value], brackets[1]) if brackets else None


def _atom(value: Any) -> str:
    if type(value) is str:
        return json.dumps(value, ensure_ascii=False) if value.isprintable() else _escaped(value)
    return value if isinstance(value, _Source) else repr(value)


def _escaped(text: str) -> str:
    return '"' + "".join('\\"' if char == '"' else repr(char)[1:-1] for char in text) + '"'
