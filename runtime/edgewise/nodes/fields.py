"""Turn the YAML of a `node.yaml` into plain values, and remember the line of each."""

import json
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode
from ruamel.yaml.reader import ReaderError

from edgewise.nodes.faults import Fault, NodeFileError

MAX_VALUES = 20_000
MAX_DEPTH = 40

Trail = tuple[str | int, ...]
"""The keys and indexes that lead to a value."""

_CORE = "tag:yaml.org,2002:"
_TYPED = {f"{_CORE}{kind}" for kind in ("bool", "int", "float")}
_NULL = f"{_CORE}null"
_ALLOWED = {_NULL, *_TYPED, *(f"{_CORE}{k}" for k in ("str", "seq", "map", "timestamp", "value"))}
_QUOTE_HINT = 'Put quotes round a text that starts with "{{" or "*", or that holds ": ".'


@dataclass(slots=True)
class Fields:
    """Outside `output_schema` every scalar is the text as written, so version 1.10 stays "1.10".

    A field left empty is absent. `lines` has the line of each key or item, `text_lines` the line
    on which each scalar's text starts, and `spans` where in the file that scalar is written.
    """

    values: dict[str, Any] = field(default_factory=dict)
    lines: dict[Trail, int] = field(default_factory=dict)
    text_lines: dict[Trail, int] = field(default_factory=dict)
    spans: dict[Trail, tuple[int, int]] = field(default_factory=dict)

    def line(self, trail: Trail) -> int:
        """The line of a value, or of the nearest one around it that the file has."""
        while trail and trail not in self.lines:
            trail = trail[:-1]
        return self.lines.get(trail, 1)


def read_fields(path: Path, text: str) -> Fields:
    yaml = YAML(typ="safe", pure=True)
    yaml.max_depth = MAX_DEPTH + 2
    fields = Fields()

    def refuse(node: Node, message: str) -> NodeFileError:
        return NodeFileError(path, [Fault(node.start_mark.line + 1, message)])

    def convert(node: Node, trail: Trail) -> Any:
        fields.lines.setdefault(trail, node.start_mark.line + 1)
        if len(trail) > MAX_DEPTH or len(fields.lines) > MAX_VALUES:
            raise refuse(node, f"The limits are {MAX_VALUES:,} values and {MAX_DEPTH} levels.")
        check_tag(node)
        if isinstance(node, MappingNode):
            return convert_mapping(node, trail)
        if isinstance(node, SequenceNode):
            return [convert(item, (*trail, index)) for index, item in enumerate(node.value)]
        assert isinstance(node, ScalarNode)
        fields.text_lines[trail] = node.start_mark.line + (2 if node.style in ("|", ">") else 1)
        fields.spans[trail] = node.start_mark.index, node.end_mark.index
        if trail[:1] == ("output_schema",):
            return convert_in_schema(node, trail)
        return None if node.tag == _NULL else node.value

    def convert_in_schema(node: ScalarNode, trail: Trail) -> Any:
        if node.tag == _NULL:
            # In `type: [string, null]` the name of a type is meant.
            names = [step for step in trail if isinstance(step, str)]
            return "null" if names[-1] == "type" and node.value == "null" else None
        if node.tag not in _TYPED:
            return node.value
        try:
            value = yaml.constructor.construct_object(node)
            json.dumps(value, allow_nan=False)
        except (ValueError, KeyError, IndexError):
            raise refuse(node, f'"{node.value[:40]}" is not a value that JSON has.') from None
        return value

    def check_tag(node: Node) -> None:
        if node.tag not in _ALLOWED:
            tag = str(node.tag).replace(_CORE, "!!")
            raise refuse(node, f"The tag {tag} is not allowed: node.yaml holds only plain data.")

    def convert_mapping(node: MappingNode, trail: Trail) -> dict[str, Any]:
        own: dict[str, Any] = {}
        merged: dict[str, Any] = {}
        for key, value in node.value:
            if not isinstance(key, ScalarNode):
                raise refuse(key, f"This is not a field's name. {_QUOTE_HINT}")
            if key.value in own:
                raise refuse(key, f'"{key.value}" is given twice.')
            if key.tag == f"{_CORE}merge":
                parts = convert(value, (*trail, "<<", len(fields.lines)))
                for part in parts if isinstance(parts, list) else [parts]:
                    if not isinstance(part, dict):
                        raise refuse(key, "Only fields can be merged with <<.")
                    merged = part | merged
                continue
            check_tag(key)
            fields.lines[*trail, key.value] = key.start_mark.line + 1
            own[key.value] = convert(value, (*trail, key.value))
        keep_null = trail[:1] == ("output_schema",)
        return {k: v for k, v in (merged | own).items() if v is not None or keep_null}

    try:
        root = yaml.compose(text)
    except YAMLError as error:
        raise NodeFileError(path, [_syntax_fault(error, text)]) from None
    except RecursionError:
        raise NodeFileError(path, [Fault(1, f"The limit is {MAX_DEPTH} levels.")]) from None
    except (AssertionError, OverflowError, ValueError) as error:  # As ruamel reports a few faults.
        raise NodeFileError(path, [Fault(1, f"This is not valid YAML: {error}.")]) from None
    values = convert(root, ()) if root else None
    if not isinstance(values, dict):
        raise NodeFileError(path, [Fault(1, 'Expected fields, such as "name:" and "prompt:".')])
    fields.values = values
    return fields


def _syntax_fault(error: YAMLError, text: str) -> Fault:
    if isinstance(error, ReaderError):
        line = text.count("\n", 0, error.position) + 1
        return Fault(line, f"The control character {text[error.position]!r} is not allowed.")
    assert isinstance(error, MarkedYAMLError)
    line = error.problem_mark.line + 1
    # A project's own interpreter may have a ruamel from before this class.
    if type(error).__name__ == "MaxDepthExceededError":
        return Fault(line, f"The limit is {MAX_DEPTH} levels.")
    written = "".join(text.split("\n")[line - 1 : line])
    message = f"This is not valid YAML: {' '.join(filter(None, [error.context, error.problem]))}."
    near = "".join(text.split("\n")[max(line - 2, 0) : line])
    if "\t" in written:
        message += " Use spaces in place of tabs."
    elif re.search(r":[\xa0\u3000]|：", near):
        message += " A name is followed by a plain colon and space, not by look-alikes."
    elif "{{" in written or "*" in written or written.count(": ") > 1:
        message += f" {_QUOTE_HINT}"
    return Fault(line, message)
