"""A `node.yaml` being edited field by field. No Qt."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, get_args

from ruamel.yaml.error import YAMLError

from edgewise.errors import GraphError
from edgewise.nodes.faults import NodeFileError
from edgewise.nodes.fields import read_fields
from edgewise.nodes.spec import Chunking, Match, Strategy
from edgewise_editor.prompts.yaml_edits import Value, block_text, set_block, set_field

_ITEM = re.compile(r'\s*(?:"([^"]*)"\s*(?=[,，]|$)|([^,，]+))')


class DraftError(GraphError):
    """What was typed cannot be put into the file, which stays as it was."""


@dataclass(frozen=True, slots=True)
class FormField:
    """A field of the form. `hint` is shown while it is empty."""

    section: str
    title: str
    trail: tuple[str, ...]
    hint: str = ""
    kind: Literal["line", "list", "text", "yaml", "choice"] = "line"
    choices: tuple[str, ...] = ()


SYSTEM = FormField("Prompt", "System", ("prompt", "system"), "Standing instructions", "text")
USER = FormField("Prompt", "User", ("prompt", "user"), "Write a state key as {{ key }}", "text")
FORM = (
    FormField("Node", "Description", ("description",), "What it handles; a model may pick by it"),
    FormField("Node", "Domain", ("domain",), "Its group in the palette"),
    FormField("Node", "Version", ("version",), "1"),
    FormField("Node", "Model", ("model",), "The project's model"),
    SYSTEM,
    USER,
    FormField("Answer", "Output key", ("output",), "The node's name"),
    FormField("Answer", "Schema", ("output_schema",), "JSON Schema, or empty for text", "yaml"),
    FormField("Chunks", "Input key", ("input",), "The key whose text is cut when it is long"),
    FormField("Chunks", "Strategy", ("chunking", "strategy"), "", "choice", get_args(Strategy)),
    FormField("Chunks", "Characters", ("chunking", "max_chars"), str(Chunking().max_chars)),
    FormField("Chunks", "Overlap", ("chunking", "overlap_chars"), str(Chunking().overlap)),
    FormField("Match", "Keywords", ("match", "keywords"), "hiring, invoice*, 招聘", "list"),
    FormField("Match", "URL patterns", ("match", "url_patterns"), "*/jobs/*", "list"),
    FormField("Match", "Priority", ("match", "priority"), f"{Match().priority}, of 0 to 100"),
)


class Draft:
    """A file's text, and what has been typed into the form since it was shown."""

    def __init__(self, path: Path, text: str) -> None:
        self.path = path
        self.text = self._base = text
        self._typed: dict[FormField, str] = {}

    def form(self) -> dict[FormField, str]:
        """What each field shows. Raises `NodeFileError` if the text is not YAML."""
        values = read_fields(self.path, self._base).values
        return {field: self._shown(field, values) for field in FORM} | self._typed

    def set(self, field: FormField, typed: str) -> None:
        """Change one field. All are applied afresh, so typing a value back restores its lines."""
        changes = self._typed | {field: typed}
        values = read_fields(self.path, self._base).values
        text = self._base
        try:
            for changed, entry in changes.items():
                if entry != self._shown(changed, values):
                    text = self._apply(text, changed, entry)
        except YAMLError:
            raise _too_unusual(field) from None
        self.text, self._typed = text, changes

    def _shown(self, field: FormField, values: Mapping[str, Any]) -> str:
        if field.kind == "yaml":
            return block_text(self._base, field.trail[0])
        value = _flat(values).get(field.trail, "")
        if isinstance(value, list):
            return ", ".join(f'"{v}"' if re.search("[,，]", str(v)) else str(v) for v in value)
        return str(value).removesuffix("\n")

    def _apply(self, text: str, field: FormField, typed: str) -> str:
        values = read_fields(self.path, text).values
        wanted = _flat(values)
        if field.kind == "yaml":
            changed = set_block(text, field.trail[0], typed)
        else:
            value = _value(field, typed, wanted.get(field.trail))
            wanted[field.trail] = value
            if field.trail[0] == "prompt" and isinstance(values.get("prompt"), str):
                changed = _set_plain_prompt(text, values["prompt"], field, value)
            else:
                changed = set_field(text, field.trail, value)
        try:
            found = _flat(read_fields(self.path, changed).values)
        except NodeFileError as error:
            if field.kind != "yaml":
                raise _too_unusual(field) from None
            raise DraftError(f"{field.title}: {error.faults[0].message}") from None
        keys = {k for k in (*found, *wanted) if field.kind != "yaml" or k[:1] != field.trail}
        if any(found.get(key) != wanted.get(key) for key in keys):
            raise _too_unusual(field)
        return changed


def _value(field: FormField, typed: str, old: object) -> Value:
    if not typed.strip():
        return None
    if field.kind == "list":
        items = [(quoted or plain).strip() for quoted, plain in _ITEM.findall(typed)]
        return [item for item in items if item] or None
    if field.kind != "text":
        return typed.strip()
    is_block = "\n" in typed.strip() or str(old).endswith("\n")
    return typed.rstrip() + ("\n" if is_block else "")


def _set_plain_prompt(text: str, user: str, field: FormField, value: Value) -> str:
    if field == USER:
        return set_field(text, ("prompt",), value)
    return set_field(set_field(text, SYSTEM.trail, value), USER.trail, user) if value else text


def _flat(values: Mapping[str, Any]) -> dict[tuple[str, ...], Any]:
    """Values by trail, two levels deep. A plain prompt is the user prompt."""
    flat: dict[tuple[str, ...], Any] = {}
    for key, value in values.items():
        if isinstance(value, dict):
            flat |= {(key, inner): item for inner, item in value.items()}
        elif value is not None:
            flat[USER.trail if key == "prompt" else (key,)] = value
    return flat


def _too_unusual(field: FormField) -> DraftError:
    return DraftError(
        f"{field.title} is written in a way that the form cannot change safely. "
        "Change it in the code pane."
    )
