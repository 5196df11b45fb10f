"""Remove nodes, edges and routers. Any number of them go in one step."""

import ast
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

from edgewise.graph.topology import Edge, Router
from edgewise_codegen.edits.calls import remove_calls
from edgewise_codegen.edits.draft import Draft
from edgewise_codegen.edits.functions import is_own, only_result
from edgewise_codegen.edits.items import Items
from edgewise_codegen.edits.kinds import (
    Disconnect,
    EditRefused,
    RemoveLabel,
    RemoveNode,
    RemoveRouter,
)
from edgewise_codegen.edits.lookup import where
from edgewise_codegen.edits.mentions import remove_mentions
from edgewise_codegen.edits.shape import join_of, router_id, shown
from edgewise_codegen.edits.side_uses import works_out_goto
from edgewise_codegen.edits.step import Step
from edgewise_codegen.edits.tables import (
    TableChange,
    change_table,
    is_placeholder,
    mentions_of,
    table_of,
)
from edgewise_codegen.model import Call

Removal = RemoveNode | Disconnect | RemoveRouter | RemoveLabel


@dataclass(slots=True)
class Parts:
    """`kept` are edges to these nodes that have been led elsewhere in the same step."""

    nodes: set[str] = field(default_factory=set)
    edges: set[Edge] = field(default_factory=set)
    routers: set[Router] = field(default_factory=set)
    kept: Collection[Edge] = ()


def remove(draft: Draft, *edits: Removal) -> None:
    """Make removals that all concern one graph."""
    with draft.step(edits[0].graph) as step:
        parts = Parts()
        for edit in edits:
            match edit:
                case RemoveNode(name=name):
                    parts.nodes.add(name)
                case RemoveRouter():
                    parts.routers.add(step.router(edit.source, edit.router))
                case RemoveLabel():
                    router = step.router(edit.source, edit.router)
                    target = target_of(router, edit.label)
                    parts.edges.add(Edge(edit.source, target, "route", edit.label))
                case Disconnect():
                    parts.edges.add(_edge_meant(step, edit))
        remove_parts(step, parts)


def target_of(router: Router, label: str) -> str:
    table = table_of(router)
    if label not in table:
        labels = ", ".join(f'"{known}"' for known in table) or "none"
        raise EditRefused(f'{router.name} has no label "{label}". Its labels: {labels}.')
    return table[label]


def _edge_meant(step: Step, edit: Disconnect) -> Edge:
    found = [
        edge
        for edge in step.graph.topology.edges
        if edge.source == edit.source and edge.target == edit.target
        if edit.kind in (None, edge.kind) and edit.label in (None, edge.label)
    ]
    found = [edge for edge in found if edge.kind == "direct"] or found
    between = f"from {shown(edit.source)} to {shown(edit.target)}"
    if not found:
        raise EditRefused(f"The graph has no such edge {between}.")
    if len(found) > 1:
        raise EditRefused(f"{len(found)} edges lead {between}. Give the kind or label of one.")
    return found[0]


def remove_parts(step: Step, parts: Parts) -> None:
    """Remove the parts, and with each node its routers and edges."""
    topology, nodes = step.graph.topology, parts.nodes
    calls = [_remove_node(step, name) for name in sorted(nodes)]
    edges = parts.edges | {e for e in topology.edges if e.source in nodes or e.target in nodes}
    edges.difference_update(parts.kept)
    for router in topology.routers:
        if router.source in nodes or router in parts.routers:
            calls.append(release_router(step, router))
            edges.difference_update(e for e in router.edges if e not in step.want.edges)
        elif gone := edges.intersection(router.edges):
            _remove_routes(step, router, gone, nodes)
    for edge in edges:
        if edge.kind == "direct":
            for call in step.code.edges[edge]:
                step.check_unlocked(edge, call)
                calls.append(call)
    calls += _remove_join_sources(step, edges)
    jumps = {(e.source, e.target) for e in edges if e.kind in ("goto", "send")}
    named = [
        mention
        for mention in step.code.mentions
        if (mention.role == "interrupt" and mention.node in nodes)
        or (
            mention.role in ("goto", "send", "declared")
            and (mention.owner, mention.node) in jumps
            and mention.owner not in nodes
            and not (mention.role == "send" and mention.node in nodes)
        )
    ]
    remove_mentions(step, named)
    step.notices += [
        f'{m.owner} ({where(m.use)}) works out its goto. See that it no longer gives "{m.node}".'
        for m in named
        if works_out_goto(step, m)
    ]
    remove_calls(step, calls)
    step.want.edges -= {
        e for e in edges if e.kind != "send" or e.source in nodes or e.target not in nodes
    }
    step.notices += [
        f'The code at {where(m.use)} still sends to "{m.node}", which is gone. Change it there.'
        for m in step.code.mentions
        if m.role == "send" and m.node in nodes and getattr(m.owner, "source", m.owner) not in nodes
        if m.owner not in parts.routers
    ]


def _remove_node(step: Step, name: str) -> Call:
    code = step.node(name)
    step.check_unlocked(name, code.call)
    del step.want.nodes[name]
    step.removes_graphs |= name in step.graph.subgraphs
    if code.function and is_own(step, code.function):
        result = only_result(step, code.function)
        if isinstance(result, ast.Dict) and not result.keys:
            _drop_function(step, code.function.node, code.call)
    return code.call


def release_router(step: Step, router: Router) -> Call:
    """Give up a router, and its function if nobody wrote that. Its call is left to the caller."""
    code = step.code.routers[router]
    step.check_unlocked(router, code.call)
    del step.want.routers[router_id(router)]
    if code.function and is_own(step, code.function) and is_placeholder(step, router):
        _drop_function(step, code.function.node, code.call)
    return code.call


def _drop_function(step: Step, function: ast.AST, call: Call) -> None:
    assert isinstance(function, ast.FunctionDef)
    step.patch(call.site).drop(function)


def _remove_routes(step: Step, router: Router, edges: Collection[Edge], nodes: set[str]) -> None:
    """A `Send` to a removed node stays in the user's code, and so in the graph, as a problem."""
    sent = {edge.target for edge in edges if edge.label is None}
    remove_mentions(step, (m for m in mentions_of(step, router, "send") if m.node in sent - nodes))
    labels = [edge.label for edge in edges if edge.label is not None]
    listed = mentions_of(step, router, "table", "listed", "literal") if sent else []
    labels += [m.label for m in listed if m.node in sent and m.label is not None]
    if labels:
        change_table(step, router, TableChange(drop=dict.fromkeys(labels)))


def _remove_join_sources(step: Step, edges: Collection[Edge]) -> Iterable[Call]:
    for join, call in step.code.joins.items():
        gone = [s for s in join.sources if Edge(s, join.target, "join") in edges]
        if not gone:
            continue
        step.check_unlocked(Edge(gone[0], join.target, "join"), call)
        step.want.joins.discard(join_of(join.sources, join.target))
        if left := [source for source in join.sources if source not in gone]:
            items = join_items(step, call, join.sources)
            items.remove([items.nodes[join.sources.index(source)] for source in gone])
            step.want.joins.add(join_of(left, join.target))
        else:
            yield call


def join_items(step: Step, call: Call, sources: tuple[str, ...]) -> Items:
    """The list of a join's sources, item for item."""
    listed = call.arguments.get("start_key")
    if not isinstance(listed, ast.List | ast.Tuple) or len(listed.elts) != len(sources):
        raise EditRefused(f"The sources of the join at {where(call.site)} are not listed there.")
    return Items.of(step.patch(call.site), listed)
