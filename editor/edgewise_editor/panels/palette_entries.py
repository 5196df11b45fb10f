"""What the palette offers, and the edit that each entry stands for. No Qt."""

import tomllib
from collections.abc import Callable
from dataclasses import dataclass
from importlib.resources import files
from pkgutil import resolve_name

from edgewise.graph.topology import END, Edge, Router, Topology
from edgewise_codegen import Applied, Document
from edgewise_codegen.edits.kinds import AddLabel, AddNode, Batch, Connect, Edit, InsertNode, Paste
from edgewise_editor.canvas.intent import ROUTER, fresh_label

TEXT = "text"

Site = Edge | Router | str | None
"""The edge that new nodes go into, the node or router that they follow, or END, before which."""
Dropper = Callable[[Document, str, Site], Applied]
"""Adds nodes to the graph of that id."""


@dataclass(frozen=True, slots=True)
class PaletteEntry:
    """`source` is a small graph module to paste, and `drop` a function to call in its place.

    With neither, the entry is an empty function, or the router or note that `role` names. A
    router that `matches` is a `match_router`. An entry with `ask` stands for the one that this
    returns, which is None if the user backs out.
    """

    title: str
    role: str = "function"
    name: str = "node"
    summary: str = ""
    section: str = ""
    matches: bool = False
    source: str | None = None
    drop: Dropper | None = None
    ask: "Callable[[], PaletteEntry | None] | None" = None

    @property
    def key(self) -> str:
        return f"{ROUTER if self.is_plain('router') else self.section}/{self.title}"

    def is_plain(self, role: str) -> bool:
        return self.role == role and not (self.source or self.drop or self.ask)

    def add_to(self, document: Document, graph: str, into: Site) -> Applied:
        if self.drop:
            return self.drop(document, graph, into)
        name = document.free_name(graph, self.name)
        if self.source:
            return document.apply(Paste(graph, self.source, into, name))
        edge: Edit
        match into:
            case None:
                return document.apply(AddNode(graph, name))
            case Edge():
                return document.apply(InsertNode(graph, into, name))
            case Router():
                edge = AddLabel(graph, into.source, into.name, fresh_label(into, name), name)
            case _:
                edge = Connect(graph, name, END) if into == END else Connect(graph, into, name)
        return document.apply(Batch((AddNode(graph, name), edge)))


def text_key(topology: Topology) -> str:
    """The key that a new prompt reads: the graph's first text, preferably one of its input."""
    texts = [key.name for key in topology.keys if key.type == "str" and key.name.isidentifier()]
    written = {key for node in topology.nodes for key in node.writes}
    return min(texts, key=lambda key: key in written, default=TEXT)


def built_in_entries() -> list[PaletteEntry]:
    folder = files("edgewise_assets") / "palette"
    entries = []
    for fields in tomllib.loads((folder / "palette.toml").read_text(encoding="utf-8"))["entry"]:
        if template := fields.pop("template", None):
            fields["source"] = (folder / template).read_text(encoding="utf-8")
        if "drop" in fields:
            fields["drop"] = _imported_on_use(fields["drop"])
        entries.append(PaletteEntry(**fields))
    return entries


def _imported_on_use(name: str) -> Dropper:
    def drop(document: Document, graph: str, into: Site) -> Applied:
        function: Dropper = resolve_name(name)
        return function(document, graph, into)

    return drop
