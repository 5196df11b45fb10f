"""JSON and stored text on a terminal."""

import json
import re
from typing import Any

from edgewise.trace.records import Crossing


def print_json(value: Any, compact: bool = False) -> None:
    print(json.dumps(value, ensure_ascii=False, indent=None if compact else 2))


def crossing_json(crossing: Crossing) -> dict[str, Any]:
    fields = ("step", "source", "target", "kind", "label", "router", "untaken", "time", "task")
    return {name: getattr(crossing, name) for name in fields}


def plain_text(text: str) -> str:
    """Stored text for a terminal, without the control characters that would steer it."""
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", lambda found: repr(found[0])[1:-1], text)


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"
