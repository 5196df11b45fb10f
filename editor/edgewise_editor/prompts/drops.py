"""Palette entries that need a `node.yaml`: new prompts, and those that the project has. No Qt."""

import re
from collections.abc import Container, Iterator
from dataclasses import dataclass
from functools import partial
from importlib.resources import files
from itertools import count
from pathlib import Path

from edgewise.graph.topology import Edge, Router
from edgewise.nodes.faults import NodeFileError
from edgewise.nodes.location import (
    NODE_FILE,
    node_files,
    node_folders,
    read_node_text,
    require_node,
    written_fields,
)
from edgewise.project import ROOT_MARKS
from edgewise_codegen import AddPrompt, Applied, Batch, Document, EditRefused, Paste
from edgewise_editor.panels.palette_entries import TEXT, PaletteEntry, text_key

_Into = Edge | Router | str | None
_PALETTE = files("edgewise_assets") / "palette"
_MODULE = """\
from typing import Any, TypedDict

from edgewise import END, START, StateGraph
from edgewise.nodes import prompt_node


class State(TypedDict, total=False):
{keys}


builder = StateGraph(State)
builder.add_node("{name}", prompt_node("{name}"))
builder.add_edge(START, "{name}")
builder.add_edge("{name}", END)
"""


def _drop_new(
    template: str, node: str, output: str, document: Document, graph: str, into: _Into
) -> Applied:
    """Paste a template and add its `node.yaml`, under names that nothing else has."""
    shown = document.graph(graph)
    folder = _nodes_folder(shown.path)
    keys = {key.name for key in shown.topology.keys}
    free = (name for name in _numbered(node) if document.free_name(graph, name) == name)
    unsaved = (path.parent.name for path, text in document.unsaved.items() if text)
    taken = {*node_files(shown.path), *unsaved}
    names = {
        node: next(name for name in free if name not in taken and not (folder / name).exists()),
        output: next(name for name in _numbered(output) if name not in keys),
        TEXT: text_key(shown.topology),
    }
    module, node_file = (
        re.sub(rf"\b(?:{'|'.join(names)})\b", lambda word: names[word[0]], path.read_text("utf-8"))
        for path in (_PALETTE / template, _PALETTE / "nodes" / node / NODE_FILE)
    )
    # The file comes first, so that the module is read with the key that the node writes.
    prompt = AddPrompt(graph, folder / names[node] / NODE_FILE, node_file)
    return document.apply(Batch((prompt, Paste(graph, module, into))))


drop_prompt = partial(_drop_new, "prompt.py", "ask_model", "reply")
drop_classify = partial(_drop_new, "classify.py", "classify", "category")


@dataclass(frozen=True, slots=True)
class _DropExisting:
    """Adds one of the project's nodes, with the state keys that it reads and writes."""

    name: str

    def __call__(self, document: Document, graph: str, into: _Into) -> Applied:
        from edgewise.nodes.spec import load_node

        shown = document.graph(graph)
        node = load_node(require_node(shown.path, self.name))
        types = {key: "str" if key == node.spec.input else "Any" for key in sorted(node.needed)}
        types[node.output] = "Any" if node.schema else "str"
        known = {key.name for key in shown.topology.keys}
        keys = [f"    {key}: {kind}" for key, kind in types.items() if _is_new(key, known)]
        module = _MODULE.format(name=self.name, keys="\n".join(keys) or "    pass")
        return document.apply(Paste(graph, module, into))


def project_entries(root: Path) -> Iterator[PaletteEntry]:
    """The project's prompt nodes, each under its domain."""
    for name, path in node_files(root).items():
        try:
            fields = written_fields(path, read_node_text(path))
        except NodeFileError as error:
            fields = {"description": str(error)}
        summary, domain = str(fields.get("description", "")), str(fields.get("domain", "prompts"))
        yield PaletteEntry(name, "prompt", name, summary, domain, drop=_DropExisting(name))


def _nodes_folder(module: Path) -> Path:
    folders = node_folders(module)
    if not module.exists() and not any((folders[-1].parent / m).exists() for m in ROOT_MARKS):
        raise EditRefused("Save the graph first: its prompts are kept in a folder beside it.")
    return next((folder for folder in folders if any(folder.glob(f"*/{NODE_FILE}"))), folders[-1])


def _numbered(base: str) -> Iterator[str]:
    return (base if number == 1 else f"{base}_{number}" for number in count(1))


def _is_new(key: str, known: Container[str]) -> bool:
    return key.isidentifier() and key not in known
