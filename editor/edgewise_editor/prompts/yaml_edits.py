"""Change one field in the text of a `node.yaml`, and leave its comments and other lines alone."""

import json
import re
from collections.abc import Iterator
from textwrap import dedent, indent

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode

Value = str | list[str] | None
Entry = tuple[Node, Node]

_STEP = "  "
_PLAIN = re.compile(r"\w[\w ./+()'。，、？！-]*(?<! )")
_SENTENCE = re.compile(r"\w[\w ./+()'。，、？！,;?!-]*(?<! )")


def set_field(text: str, trail: tuple[str, ...], value: Value) -> str:
    """`text` with the field at `trail`, a key or a section and a key, set; None removes it."""
    text = _with_last_line_end(text)
    root = _compose(text)
    if len(trail) == 1:
        return _set_in(text, root, trail[0], value)
    section = _entry(root, trail[0])
    if section and isinstance(section[1], MappingNode):
        return _set_in(text, section[1], trail[1], value)
    if value is None:
        return text
    return set_block(text, trail[0], _lines(trail[1], value))


def block_text(text: str, name: str) -> str:
    """The YAML under a top-level key as it is written, comments included, without its indent."""
    text = _with_last_line_end(text)
    entry = _entry(_compose(text), name)
    if entry is None:
        return ""
    key, value = entry
    if _starts_on_key_line(entry):
        return text[value.start_mark.index : _end(text, value)]
    return dedent(text[_next_line(text, key.end_mark.index) : _block_end(text, entry)]).rstrip()


def set_block(text: str, name: str, block: str) -> str:
    """`text` with `block`, which is YAML, under a top-level key; a blank one removes the key."""
    text = _with_last_line_end(text)
    root = _compose(text)
    if not block.strip():
        return _set_in(text, root, name, None)
    margin = " " * root.start_mark.column
    body = indent(block.removesuffix("\n"), margin + _STEP, lambda line: line != "\n") + "\n"
    entry = _entry(root, name)
    if entry is None:
        return f"{text}{margin}{name}:\n{body}"
    start = _next_line(text, entry[0].end_mark.index)
    comment = _comments(text, entry).get(entry[0].start_mark.line, "")
    head = text[: entry[0].end_mark.index] + ":" + comment + "\n"
    return head + body + text[max(start, _block_end(text, entry)) :]


def _set_in(text: str, holder: MappingNode, name: str, value: Value) -> str:
    entry = _entry(holder, name)
    if holder.flow_style:
        return _set_in_braces(text, holder, entry, name, value)
    margin = " " * holder.value[0][0].start_mark.column
    if entry is None:
        at = _entry_end(text, holder.value[-1])
        return (
            text if value is None else text[:at] + _indent(_lines(name, value), margin) + text[at:]
        )

    key, old = entry
    start, end = text.rfind("\n", 0, key.start_mark.index) + 1, _entry_end(text, entry)
    comments = _comments(text, entry)
    if value and isinstance(value, list) and isinstance(old, SequenceNode) and not old.flow_style:
        start = _next_line(text, key.end_mark.index)
        return text[:start] + _items(text, start, old, value, comments) + text[end:]
    beside = "" if value is None else comments.pop(key.start_mark.line, "")
    above = "".join(f"{margin}{comment.strip()}\n" for comment in comments.values())
    new = (
        ""
        if value is None
        else _indent(_lines(name, value).replace("\n", beside + "\n", 1), margin)
    )
    return text[:start] + above + new + text[end:]


def _set_in_braces(text: str, holder: Node, entry: Entry | None, name: str, value: Value) -> str:
    if entry:
        end = entry[0].end_mark.index + 1 if _is_empty(entry[1]) else entry[1].end_mark.index
        return f"{text[: entry[0].end_mark.index]}: {_inline(value)}{text[end:]}"
    if value is None:
        return text
    at = _end(text, holder.value[-1][1]) if holder.value else holder.start_mark.index + 1
    return f"{text[:at]}{', ' if holder.value else ''}{name}: {_inline(value)}{text[at:]}"


def _items(text: str, start: int, old: Node, items: list[str], comments: dict[int, str]) -> str:
    """The lines of a list with dashes. An item that stays keeps its lines and comments."""
    written: list[tuple[str, str, range]] = []
    for item in old.value:
        end = _next_line(text, _end(text, item))
        lines = range(text.count("\n", 0, start), text.count("\n", 0, end))
        written.append((item.value, text[start:end], lines))
        start = end
    margin = " " * old.start_mark.column
    result = []
    for wanted in items:
        kept = next((entry for entry in written if entry[0] == wanted), None)
        if kept:
            written.remove(kept)
        result.append(kept[1] if kept else f"{margin}- {_inline(wanted)}\n")
    orphans = [comments[line] for *_, lines in written for line in lines if line in comments]
    return "".join([*(f"{margin}{comment.strip()}\n" for comment in orphans), *result])


def _lines(name: str, value: str | list[str]) -> str:
    if isinstance(value, list):
        return f"{name}: {_inline(value)}\n"
    body = value.removesuffix("\n")
    fits_a_block = body == body.strip() and re.sub(r"[\n\t\u3000\xa0]", "", body).isprintable()
    if "\n" in value and body and fits_a_block:
        return f"{name}: {'|' if value.endswith(chr(10)) else '|-'}\n{_indent(body, _STEP)}\n"
    return f"{name}: {_inline(value, _SENTENCE)}\n"


def _inline(value: Value, plain: re.Pattern[str] = _PLAIN) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_inline, value))}]"
    if value and plain.fullmatch(value) and value.lower() != "null":
        return value
    quoted = json.dumps(value, ensure_ascii=False)
    return "".join(c if c.isprintable() else f"\\U{ord(c):08x}" for c in quoted)


def _indent(lines: str, margin: str) -> str:
    return indent(lines, margin, lambda line: line != "\n")


def _with_last_line_end(text: str) -> str:
    return text if text.endswith("\n") else text + "\n"


def _compose(text: str) -> MappingNode:
    root = YAML(typ="safe", pure=True).compose(text)
    if not isinstance(root, MappingNode):
        raise YAMLError("The file holds no fields.")
    return root


def _entry(holder: MappingNode, name: str) -> Entry | None:
    return next(((key, value) for key, value in holder.value if key.value == name), None)


def _is_empty(node: Node) -> bool:
    return isinstance(node, ScalarNode) and not node.value and not node.style


def _starts_on_key_line(entry: Entry) -> bool:
    return not _is_empty(entry[1]) and entry[1].start_mark.line == entry[0].start_mark.line


def _next_line(text: str, index: int) -> int:
    return text.index("\n", index) + 1


def _leaves(node: Node) -> Iterator[Node]:
    """The scalars in a node that take up room, then the node itself if it is in brackets."""
    if isinstance(node, MappingNode | SequenceNode):
        for child in node.value:
            for part in child if isinstance(child, tuple) else (child,):
                yield from _leaves(part)
        if node.flow_style:
            yield node
    elif not _is_empty(node):
        yield node


def _end(text: str, *nodes: Node) -> int:
    """Where the last of the nodes' own characters is; a block's mark takes in what follows it."""
    end = max(leaf.end_mark.index for node in nodes for leaf in _leaves(node))
    return len(text[:end].rstrip())


def _entry_end(text: str, entry: Entry) -> int:
    return _next_line(text, _end(text, *entry))


def _block_end(text: str, entry: Entry) -> int:
    """The end of a top-level entry, with the indented comments that close it."""
    end = _entry_end(text, entry)
    closing = re.compile(rf"(?:\s*^ {{{entry[0].start_mark.column + 1},}}#.*\n)*", re.MULTILINE)
    match = closing.match(text, end)
    return match.end() if match else end


def _comments(text: str, entry: Entry) -> dict[int, str]:
    """The comments within an entry, by line, each with the spaces before it."""
    start, end = entry[0].start_mark.index, _entry_end(text, entry)
    masked = list(text)
    for leaf in (leaf for node in entry for leaf in _leaves(node) if isinstance(leaf, ScalarNode)):
        first = leaf.start_mark.index
        if leaf.style in ("|", ">"):
            first = _next_line(text, first)
        for index in range(first, leaf.end_mark.index):
            masked[index] = "\n" if text[index] == "\n" else "x"
    found = re.compile(r"[ \t]*#.*").finditer("".join(masked), start, end)
    return {text.count("\n", 0, match.start()): match[0] for match in found}
