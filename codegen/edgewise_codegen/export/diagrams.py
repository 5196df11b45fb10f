"""A topology as JSON, Mermaid or PlantUML. Names are only ever written as escaped text."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Any

from edgewise.graph.topology import END, SEPARATOR, START, Edge, Topology
from edgewise_codegen.model import Graph

_TERMINALS = {START: "START", END: "END"}
# Both languages give most punctuation a meaning, underscores and spaces at a word's edge too.
_MARKUP = re.compile(r"[^\w ]|(?<![^\W_])[_ ]|[_ ](?![^\W_])")
_MERMAID_ARROWS = {"direct": "-->", "route": "-.->", "join": "==>", "goto": "-.->", "send": "-.->"}
_PLANTUML_STYLES = {"route": "[dashed]", "join": "[bold]", "goto": "[dotted]", "send": "[dotted]"}


def as_json(graph: Graph, *, expand: bool = False) -> dict[str, Any]:
    topology = graph.topology.expanded() if expand else graph.topology
    return {
        "id": graph.id,
        "line": graph.line,
        "dialect": graph.dialect,
        "keys": [{"name": k.name, "type": k.type, "reducer": k.reducer} for k in topology.keys],
        "nodes": [
            {
                "name": node.name,
                "function": node.function,
                "writes": node.writes,
                "defer": node.defer,
                "subgraph": node.subgraph is not None,
            }
            for node in topology.nodes
            if _own_name(node.name) not in _TERMINALS
        ],
        "edges": [
            {"source": edge.source, "target": edge.target, "kind": edge.kind, "label": edge.label}
            for edge in topology.edges
        ],
        "routers": [{"source": router.source, "name": router.name} for router in topology.routers],
        "unresolved": [
            {"line": part.place.line, "path": str(part.place.path), "reason": part.reason}
            for part in graph.unresolved
        ],
    }


def as_mermaid(topology: Topology, *, expand: bool = False) -> str:
    def text(name: str) -> str:
        return '"' + (_MARKUP.sub(lambda sign: f"#{ord(sign[0])};", name) or " ") + '"'

    def box(id: str, name: str) -> str:
        return f"{id}([{_TERMINALS[name]}])" if name in _TERMINALS else f"{id}[{text(name)}]"

    def arrow(source: str, edge: Edge, target: str) -> str:
        caption = "" if edge.kind == "direct" else f"|{text(_caption(edge))}|"
        return f"{source} {_MERMAID_ARROWS[edge.kind]}{caption} {target}"

    lines = _lines(topology, expand, box, lambda *node: (f"subgraph {box(*node)}", "end"), arrow)
    return "\n".join(["flowchart TD", *(f"    {line}" for line in lines), ""])


def as_plantuml(topology: Topology, *, expand: bool = False) -> str:
    def text(name: str) -> str:
        return _MARKUP.sub(lambda sign: f"<U+{ord(sign[0]):04X}>", name) or " "

    def box(id: str, name: str) -> str:
        if name in _TERMINALS:
            return f'state "{_TERMINALS[name]}" as {id} <<{_TERMINALS[name].lower()}>>'
        return f'state "{text(name)}" as {id}'

    def arrow(source: str, edge: Edge, target: str) -> str:
        caption = "" if edge.kind == "direct" else f" : {text(_caption(edge))}"
        return f"{source} -{_PLANTUML_STYLES.get(edge.kind, '')}-> {target}{caption}"

    lines = _lines(topology, expand, box, lambda *node: (f"{box(*node)} {{", "}"), arrow)
    return "\n".join(["@startuml", "hide empty description", *lines, "@enduml", ""])


def _lines(
    topology: Topology,
    expand: bool,
    box: Callable[[str, str], str],
    frame: Callable[[str, str], tuple[str, str]],
    arrow: Callable[[str, Edge, str], str],
) -> Iterator[str]:
    """The nodes, nested in their subgraphs, and then the edges."""
    topology = topology.expanded() if expand else topology
    ends = (name for edge in topology.edges for name in (edge.source, edge.target))
    names = dict.fromkeys((START, *(node.name for node in topology.nodes), END, *ends))
    ids = {name: f"n{number}" for number, name in enumerate(names)}
    inside: dict[str | None, list[str]] = defaultdict(list)
    for name in names:
        parent, separator, _ = name.rpartition(SEPARATOR)
        inside[parent if separator and parent in names else None].append(name)

    def nodes(parent: str | None) -> Iterator[str]:
        for name in inside[parent]:
            shown = name if parent is None else _own_name(name)
            if name in inside:
                opening, closing = frame(ids[name], shown)
                yield from (opening, *(f"    {line}" for line in nodes(name)), closing)
            else:
                yield box(ids[name], shown)

    yield from nodes(None)
    yield from (arrow(ids[edge.source], edge, ids[edge.target]) for edge in topology.edges)


def _own_name(name: str) -> str:
    return name.rpartition(SEPARATOR)[2]


def _caption(edge: Edge) -> str:
    return edge.kind if edge.label is None else _TERMINALS.get(edge.label, edge.label)
