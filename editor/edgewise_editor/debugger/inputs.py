"""What forms start out with: the last input, and the state that may be edited."""

import json
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from edgewise.project import parse_json, read_text
from edgewise.trace.values import LARGEST_PREVIEWED, Value
from edgewise_editor.debugger.schemas import BadValue, Schema, may_be_secret
from edgewise_editor.debugger.values import same

SAMPLE_FILE = "input.json"

_SECRET = re.compile(r"«(?:[A-Z_][A-Z0-9_]*|withheld[^»]*)»")


def showable(values: Iterable[tuple[str, Value]]) -> dict[str, Any]:
    """The values that can go through a form unharmed: not huge, and with no secret left out."""
    small = {key: value.json() for key, value in values if value.size <= LARGEST_PREVIEWED}
    return {
        key: value
        for key, value in small.items()
        if not _SECRET.search(json.dumps(value, ensure_ascii=False))
    }


def sample_input(root: Path) -> Any:
    """The project's sample input, or nothing."""
    path = root / SAMPLE_FILE
    if not path.is_file() or path.stat().st_size > LARGEST_PREVIEWED:
        return {}
    return parse_json(read_text(path), SAMPLE_FILE)


class StateEdit:
    """A state as a form, and what was changed in it. A field left empty keeps its value."""

    def __init__(self, state: Mapping[str, Value], declared: Schema) -> None:
        self._shown = shown = showable(state.items())
        properties = dict(declared["properties"])
        for key in state:
            text = isinstance(shown[key], str) if key in shown else None
            hint = properties.get(key, {}).get("description", "") if key in shown else "not shown"
            kind = {"type": "string"} if text else {} if key in shown else properties.get(key, {})
            secret = key not in shown or may_be_secret(properties.get(key, {}))
            properties[key] = {"type": kind.get("type"), "description": hint, "writeOnly": secret}
        self.schema = {"properties": {key: properties[key] for key in (*state, *properties)}}
        self.values = {key: value for key, value in shown.items() if value != ""}

    def changes(self, entered: Any) -> dict[str, Any]:
        """Only these are sent, so every other value keeps its type."""
        if not isinstance(entered, dict):
            raise BadValue("The state has to be a JSON object.")
        emptied = {key: "" for key, value in self._shown.items() if isinstance(value, str)}
        return {
            key: value
            for key, value in (emptied | entered).items()
            if key not in self._shown or not same(value, self._shown[key])
        }
