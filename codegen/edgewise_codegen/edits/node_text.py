"""Rename things in the text of a `node.yaml`. All other characters stay as they are."""

import json
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from jinja2 import TemplateSyntaxError

from edgewise.nodes.faults import NodeFileError
from edgewise.nodes.fields import read_fields
from edgewise.nodes.spec import NodeFile, parse_node
from edgewise.nodes.template import free_names
from edgewise_codegen.edits.kinds import EditRefused

_Splice = tuple[int, int, str]
_TEMPLATES = (("prompt",), ("prompt", "system"), ("prompt", "user"))


def with_key_renamed(path: Path, text: str, old: str, new: str) -> str | None:
    """`text` with a state key renamed in `input`, `output` and the templates; None if unused."""
    node = parse_node(path, text)
    with suppress(NodeFileError, TemplateSyntaxError):
        splices = _variables(node, text, old, new) if old in _names(node) else []
        if node.spec.input == old:
            splices.append(_field(node, text, "input", new))
        if node.output == old:
            splices.append(_field(node, text, "output", new))
        renamed = _spliced(text, splices)
        if _keys_follow(node, parse_node(path, renamed), old, new):
            return renamed if splices else None
    raise EditRefused(
        f'{path} uses "{old}" or "{new}" in a way that cannot be changed safely. Rename the key '
        "there first, or choose another name."
    )


def with_name_changed(path: Path, text: str, name: str) -> str:
    """`text` for a folder called `name`. It still writes the same key."""
    node = parse_node(path, text)
    splices = [_field(node, text, "name", name)] if "name" in node.fields.values else []
    if node.spec.output is None:
        splices.append(_field(node, text, "output", node.output))
    renamed = _spliced(text, splices)
    wanted = node.spec.model_copy(update={"name": name, "output": node.output})
    with suppress(NodeFileError):
        if parse_node(path.parents[1] / name / path.name, renamed).spec == wanted:
            return renamed
    raise EditRefused("It is written in a way that cannot be changed safely.")


def _names(node: NodeFile) -> set[str]:
    return free_names(node.spec.prompt.system) | free_names(node.spec.prompt.user)


def _variables(node: NodeFile, text: str, old: str, new: str) -> list[_Splice]:
    """Where a word is a variable, and not prose, a filter or an attribute.

    Jinja gives no columns, so each occurrence gets a number, and it is asked which it sees.
    """
    word = re.compile(rf"(?:(?<!\w)|(?<=\\[nt])){re.escape(old)}(?!\w)")
    spans = {node.fields.spans[trail] for trail in _TEMPLATES if trail in node.fields.spans}
    found = [match.span() for span in spans for match in word.finditer(text, *span)]
    numbered = {f"{old}_at_{start}": (start, end) for start, end in found}
    marked = _spliced(text, ((*span, name) for name, span in numbered.items()))
    prompt = read_fields(node.path, marked).values["prompt"]
    seen = set().union(*map(free_names, [prompt] if isinstance(prompt, str) else prompt.values()))
    return [(*span, new) for name, span in numbered.items() if name in seen]


def _keys_follow(before: NodeFile, after: NodeFile, old: str, new: str) -> bool:
    """Whether the one file does with the key `new` just what the other did with `old`."""

    def renamed(key: str | None) -> str | None:
        return new if key == old else key

    others = {"prompt", "input", "output"}
    return (
        not {old, new} <= _names(before)
        and _names(after) == set(map(renamed, _names(before)))
        and after.variables == set(map(renamed, before.variables))
        and (after.spec.input, after.output) == (renamed(before.spec.input), renamed(before.output))
        and after.spec.model_dump(exclude=others) == before.spec.model_dump(exclude=others)
    )


def _field(node: NodeFile, text: str, name: str, value: str) -> _Splice:
    """Set a top-level field, in the quotes that it has. A new one goes above the prompt."""
    plain = value.isidentifier() and value.lower() != "null"
    written = value if plain else json.dumps(value, ensure_ascii=False)
    if name in node.fields.values:
        start, end = node.fields.spans[name,]
        quoted = text[start] in "\"'"
        return (start + 1, end - 1, value) if quoted else (start, end, written)
    lines = text.split("\n")
    number = node.fields.line(("prompt",)) - 1
    margin = lines[number].removesuffix(lines[number].lstrip(" "))
    while number and lines[number - 1].startswith(f"{margin}#"):
        number -= 1
    start = sum(len(line) + 1 for line in lines[:number])
    return start, start, f"{margin}{name}: {written}\n"


def _spliced(text: str, splices: Iterable[_Splice]) -> str:
    pieces, cursor = [], 0
    for start, end, new in sorted(splices):
        pieces += [text[cursor:start], new]
        cursor = end
    return "".join(pieces) + text[cursor:]
