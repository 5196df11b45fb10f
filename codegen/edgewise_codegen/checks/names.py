"""Checks that each name leads somewhere: nodes, labels and keys."""

import ast
from collections.abc import Collection, Iterator
from difflib import get_close_matches

from edgewise.graph.topology import END, START, Edge, Router
from edgewise_codegen.checks.problem import Fix, Problem, found, quoted
from edgewise_codegen.edits.kinds import AddKey, AddLabel, AddNode, Reconnect, RenameWrite
from edgewise_codegen.edits.lookup import where
from edgewise_codegen.model import Code, Definition, Graph, Mention, RouterCode

_COMPARISONS = 5_000
_EQUAL_KEYS = {"True": "1", "1": "True", "False": "0", "0": "False"}


class _Speller:
    """Offers the nearest known name, until comparing has taken as long as it may."""

    def __init__(self) -> None:
        self._left = _COMPARISONS

    def nearest(self, word: str, known: Collection[str]) -> str | None:
        self._left -= len(known)
        near = get_close_matches(word, known, n=1, cutoff=0.75) if self._left >= 0 else []
        return near[0] if near else None


def _hint(near: str | None) -> str:
    return f" Did you mean {quoted(near)}?" if near else ""


def unknown_nodes(graph: Graph, code: Code) -> Iterator[Problem]:
    if not code.whole:
        return
    speller = _Speller()
    known = {*code.nodes, START, END}
    wrapped = {
        edge
        for router, written in code.routers.items()
        if not written.plain
        for edge in router.edges
        if written.form == "none" or edge.kind == "send"
    }
    routed = {edge: router for router in code.routers for edge in router.edges}

    def missing(name: str, part: Edge | Router, end: str) -> Problem:
        near = END if name.upper() == "END" else speller.nearest(name, code.nodes)
        fix = Fix(f"Add the node {quoted(name)}", (AddNode(graph.id, name),))
        if near and type(part) is Edge:
            moved = (near, None) if end == "leaves" else (None, near)
            fix = Fix(f"Use {quoted(near)}", (Reconnect(graph.id, part, *moved),))
        subject = "An edge" if type(part) is Edge else "A router"
        message = f"{subject} {end} {quoted(name)}, which is not a node.{_hint(near)}"
        return found("unknown-node", graph, part, message, fix)

    for router in code.routers:
        if router.source not in known:
            yield missing(router.source, router, "leaves")
    for edge in graph.topology.edges:
        if edge.source not in known and edge not in routed:
            yield missing(edge.source, edge, "leaves")
        if edge.target not in known:
            in_body = edge.kind in ("goto", "send") and edge not in routed
            node = code.nodes[edge.source] if in_body else None
            # A wrapper may turn what the function returns into something else.
            if edge not in wrapped and not (node and node.function and not node.plain):
                yield missing(edge.target, edge, "leads to")
        elif edge.kind == "direct" and (edge.source == END or edge.target == START):
            yield found("unknown-node", graph, edge, "No edge can leave END or lead to START.")
    for mention in code.mentions:
        if (
            mention.role == "interrupt"
            and mention.node
            and mention.node not in known
            and mention.node[:2] != "__"
        ):
            near = speller.nearest(mention.node, code.nodes)
            message = (
                f"The graph pauses at {quoted(mention.node)}, which is not a node.{_hint(near)}"
            )
            yield found("unknown-node", graph, mention.node, message, place=mention.use.place)


def unmapped_routes(graph: Graph, code: Code) -> Iterator[Problem]:
    reported = set()
    unsure = {unresolved.node for unresolved in graph.unresolved}
    speller = _Speller()
    for mention in code.mentions:
        if mention.role != "return" or type(mention.owner) is not Router:
            continue
        router = mention.owner
        written, label = code.routers[router], mention.label or ""
        # One function may serve several sources, each with a table of the answers possible there.
        if label in written.mapped or written.form in ("none", "unknown") or not written.plain:
            continue
        if _EQUAL_KEYS.get(label, label) in written.mapped:
            continue
        if router.source in unsure or not code.whole or not _returned_as_written(mention):
            continue
        # One from another file that also passes on run-time answers is made for many graphs.
        if (
            written.function
            and written.function.source.path != graph.path
            and not written.understood
        ):
            continue
        if (router, label) in reported:
            continue
        reported.add((router, label))
        table = {edge.label: edge.target for edge in router.edges if edge.label is not None}
        near = speller.nearest(label, table)
        target = label if label in code.nodes else table[near] if near else END
        fix = Fix(
            f"Route {quoted(label)} to {quoted(target)}",
            (AddLabel(graph.id, router.source, router.name, label, target),),
        )
        holder = "Literal return type" if written.form == "literal" else "table"
        if written.table and written.table.source is not mention.use.source:
            holder += f" at {where(written.table)}"
        message = f"{router.name} returns {quoted(label)}, which its {holder} lacks.{_hint(near)}"
        fits = written.form == "dict" or target == label
        yield found(
            "unmapped-route", graph, router, message, fix if fits else None, mention.use.place
        )


def _returned_as_written(mention: Mention) -> bool:
    """A value that passes through a variable may be tested on its way, and never be returned."""
    use = mention.use
    return isinstance(use.statement, ast.Return) or not isinstance(use.scope, Definition)


def _may_read(router: RouterCode, key: str) -> bool:
    if router.function is None:
        return not router.understood
    return any(type(n) is ast.Constant and n.value == key for n in ast.walk(router.function.node))


def unknown_keys(graph: Graph, code: Code) -> Iterator[Problem]:
    if code.channels is None or not code.whole:
        return
    speller = _Speller()
    state = getattr(code.state.site.node, "name", None) if code.state.site else None
    after: dict[str, list[RouterCode]] = {}
    for router, written in code.routers.items():
        after.setdefault(router.source, []).append(written)
    for name, node in code.nodes.items():
        if not (node.plain and node.function):
            continue
        strays = {write.key: write for write in node.writes[::-1] if write.key not in code.channels}
        for key, write in strays.items():
            # The engines use names such as __interrupt__ themselves.
            if key.startswith("__") or write.in_place or write.filtered:
                continue
            # LangGraph shows a node's whole update to the router after it.
            if graph.dialect == "langgraph" and any(_may_read(r, key) for r in after.get(name, ())):
                continue
            near = speller.nearest(key, code.channels)
            fix = Fix(f"Add {quoted(key)} to the state", (AddKey(graph.id, key, "Any"),))
            if near:
                fix = Fix(f"Write {quoted(near)}", (RenameWrite(graph.id, name, key, near),))
            message = f"{name} writes {quoted(key)}, which {state or 'the state'} does not have."
            fixable = fix if near or state else None
            yield found(
                "unknown-key", graph, name, message + _hint(near), fixable, write.site.place
            )
