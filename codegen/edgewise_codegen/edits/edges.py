"""Connect and reconnect nodes, insert one into an edge, and make and split joins."""

import ast
from dataclasses import replace

from edgewise.graph.topology import END, START, Edge, Join, Router
from edgewise_codegen.edits.calls import add_calls, last_call, remove_calls, rewrite_call
from edgewise_codegen.edits.draft import Draft
from edgewise_codegen.edits.kinds import (
    AddJoin,
    AddNode,
    Connect,
    EditRefused,
    InsertNode,
    Reconnect,
    SplitJoin,
)
from edgewise_codegen.edits.lookup import where
from edgewise_codegen.edits.mentions import remove_mentions, respell, spelling
from edgewise_codegen.edits.nodes import create_node
from edgewise_codegen.edits.removal import Parts, join_items, remove_parts
from edgewise_codegen.edits.shape import describe, join_of, router_id, shown
from edgewise_codegen.edits.side_uses import rename_side_uses, works_out_goto
from edgewise_codegen.edits.step import Step
from edgewise_codegen.edits.tables import TableChange, change_table, mentions_of
from edgewise_codegen.model import Call, Site


def edge_call(step: Step, source: str, target: str, at: Site) -> str:
    methods = {call.method for call in step.code.calls} if source == START or target == END else ()
    if source == START and target != END and "set_entry_point" in methods:
        return f"set_entry_point({step.spell(target, at)})"
    if target == END and source != START and "set_finish_point" in methods:
        return f"set_finish_point({step.spell(source, at)})"
    return f"add_edge({step.spell(source, at)}, {step.spell(target, at)})"


def join_call(step: Step, join: Join, at: Site) -> str:
    sources = ", ".join(step.spell(source, at) for source in join.sources)
    return f"add_edge([{sources}], {step.spell(join.target, at)})"


def connect(draft: Draft, edit: Connect) -> None:
    with draft.step(edit.graph) as step:
        step.check_source(edit.source)
        step.check_target(edit.target)
        add_edge(step, edit.source, edit.target)


def add_edge(step: Step, source: str, target: str) -> None:
    _intend(step, Edge(source, target))
    after = last_call(step)
    add_calls(step, after, [edge_call(step, source, target, after.site)])


def _intend(step: Step, edge: Edge) -> None:
    if edge in step.want.edges:
        raise EditRefused(f"The graph already has {describe(edge)}.")
    step.want.edges.add(edge)


def reconnect(draft: Draft, edit: Reconnect) -> None:
    edge = edit.edge
    draft.look(edit.graph).check_edge(edge)
    moved = replace(edge, source=edit.source or edge.source, target=edit.target or edge.target)
    if edge.kind == "direct" and moved != edge:
        with draft.step(edit.graph) as step:
            _check_ends(step, edge, moved)
            _move_direct(step, edge, moved)
        return
    for stage in (replace(edge, target=moved.target), moved):
        if stage != edge:
            with draft.step(edit.graph) as step:
                _check_ends(step, edge, stage)
                _move(step, edge, stage)
            edge = stage


def _check_ends(step: Step, edge: Edge, moved: Edge) -> None:
    if moved.source != edge.source:
        step.check_source(moved.source)
    if moved.target != edge.target:
        step.check_target(moved.target)


def _move(step: Step, edge: Edge, moved: Edge) -> None:
    """Move one end of an edge that is not direct."""
    routers = step.routers_with(edge)
    if edge.kind == "join":
        _move_join(step, edge, moved)
    elif moved.source != edge.source:
        if not routers:
            raise EditRefused(
                f"The code of {shown(edge.source)} makes this edge, so it starts there."
            )
        for router in routers:
            move_router(step, router, moved.source)
    elif edge.label is not None:
        for router in routers:
            change_table(step, router, TableChange(point={edge.label: moved.target}))
    else:
        _move_jump(step, edge, moved, routers)


def retarget(step: Step, edges: list[Edge], target: str) -> None:
    """Lead edges that end at one node to another."""
    labels: dict[Router, dict[str, str]] = {}
    for edge in edges:
        if edge.kind == "direct":
            _move_direct(step, edge, replace(edge, target=target))
        elif edge.label is None:
            _move(step, edge, replace(edge, target=target))
        else:
            for router in step.routers_with(edge):
                labels.setdefault(router, {})[edge.label] = target
    for router, point in labels.items():
        change_table(step, router, TableChange(point=point))


def _move_direct(step: Step, edge: Edge, moved: Edge) -> None:
    step.want.edges.remove(edge)
    _intend(step, moved)
    for call in step.code.edges[edge]:
        step.check_unlocked(edge, call)
        ends = {"start_key": moved.source, "end_key": moved.target}
        if call.method == "set_entry_point" and moved.source == START:
            ends = {"key": moved.target}
        elif call.method == "set_finish_point" and moved.target == END:
            ends = {"key": moved.source}
        if ends.keys() <= call.arguments.keys():
            kept = {"start_key": edge.source, "end_key": edge.target}
            for parameter, name in ends.items():
                if kept.get(parameter) != name:
                    _point(step, call, call.arguments[parameter], name)
        else:
            rewrite_call(step, call, edge_call(step, moved.source, moved.target, call.site))


def _point(step: Step, call: Call, argument: ast.AST, node: str) -> None:
    assert isinstance(argument, ast.expr)
    step.patch(call.site).replace(argument, step.spell(node, call.site))


def _move_join(step: Step, edge: Edge, moved: Edge) -> None:
    if moved.source == START:
        raise EditRefused("A join waits for nodes, and START is not one.")
    for join, call in step.code.joins.items():
        if join.target != edge.target or edge.source not in join.sources:
            continue
        step.check_unlocked(edge, call)
        if moved.source == edge.source:
            _point(step, call, call.arguments["end_key"], moved.target)
        elif moved.source in join.sources:
            raise EditRefused(f"The join already waits for {shown(moved.source)}.")
        else:
            listed = join_items(step, call, join.sources).nodes
            _point(step, call, listed[join.sources.index(edge.source)], moved.source)
        sources = set(join.sources) - {edge.source} | {moved.source}
        step.want.joins.discard(join_of(join.sources, join.target))
        step.want.joins.add(join_of(sources, moved.target))


def move_router(step: Step, router: Router, source: str) -> None:
    call = step.code.routers[router].call
    step.check_unlocked(router, call)
    if (source, router.name) in step.want.routers:
        raise EditRefused(f"{shown(source)} already has a router {router.name}.")
    if "source" in call.arguments:
        _point(step, call, call.arguments["source"], source)
    else:
        rest = ", ".join(step.patch(call.site).code(value) for value in call.arguments.values())
        rewrite_call(step, call, f"add_conditional_edges({step.spell(source, call.site)}, {rest})")
    edges = step.want.routers.pop(router_id(router))
    step.want.routers[source, router.name] = {replace(edge, source=source) for edge in edges}


def _move_jump(step: Step, edge: Edge, moved: Edge, routers: list[Router]) -> None:
    """Point a `goto` or a `Send` at another node, in the function that makes it."""
    owners: list[Router | str] = [*routers] or [edge.source]
    named = [m for m in step.code.mentions if m.node == edge.target and m.owner in owners]
    named = [m for m in named if m.role in (edge.kind, "declared", "listed", "table")]
    listed = [m for router in routers for m in mentions_of(step, router, "listed", "table")]
    listed += [m for m in step.code.mentions if m.role == "declared" and m.owner in owners]
    if named and all(works_out_goto(step, mention) for mention in named):
        raise EditRefused(
            f"{shown(edge.source)} works out its goto, and {where(named[0].use)} only declares it."
            " Change that code."
        )
    taken = any(m.node == moved.target for owner in owners for m in step.owned.get(owner, ()))
    rename_side_uses(step, named, edge.target, moved.target, follow=not taken)
    if any(mention.node == moved.target for mention in listed):
        remove_mentions(step, (mention for mention in named if mention.role != edge.kind))
        named = [mention for mention in named if mention.role == edge.kind]
    for mention in named:
        site = spelling(step, mention, named)
        if moved.target == END and mention.role != "declared":
            step.patch(site).replace(site.node, step.spell(END, site))
        else:
            respell(step, site, moved.target)
    for edges in [step.want.routers[router_id(router)] for router in routers] or [step.want.edges]:
        edges.remove(edge)
        edges.add(moved)


def insert_node(draft: Draft, edit: InsertNode) -> None:
    with draft.step(edit.graph) as step:
        step.check_edge(edit.edge)
        if edit.name in (edit.edge.source, edit.edge.target):
            raise EditRefused(f"{shown(edit.name)} is already an end of this edge.")
        if edit.name not in step.code.nodes:
            create_node(step, AddNode(edit.graph, edit.name))
        divert(step, edit.edge, edit.name, edit.name)


def divert(step: Step, edge: Edge, first: str, last: str | None) -> None:
    """Lead an edge to `first`, and go on from `last` to where it led."""
    if edge.kind == "send":
        raise EditRefused(
            f"A Send carries input meant for {shown(edge.target)}; nothing can come between."
        )
    onward = Edge(last, edge.target) if last else None
    if edge.kind == "join":
        if last is None:
            raise EditRefused("Only a part that ends in one node can be put into a join.")
        _move_join(step, edge, replace(edge, source=last))
        onward = Edge(edge.source, first)
    else:
        retarget(step, [edge], first)
    if onward and onward not in step.want.edges:
        step.want.edges.add(onward)
        after = step.code.edges[edge][0] if edge in step.code.edges else last_call(step)
        add_calls(step, after, [edge_call(step, onward.source, onward.target, after.site)])


def add_join(draft: Draft, edit: AddJoin) -> None:
    join = Join(tuple(dict.fromkeys(edit.sources)), edit.target)
    with draft.step(edit.graph) as step:
        if len(join.sources) < 2:
            raise EditRefused("A join needs at least two sources.")
        for source in join.sources:
            step.node(source)
        step.check_target(join.target)
        if join_of(join.sources, join.target) in step.want.joins:
            raise EditRefused("The graph already has this join.")
        after = last_call(step)
        add_calls(step, after, [join_call(step, join, after.site)])
        replaced = {
            edge
            for edge in step.code.edges
            if edge.target == join.target and edge.source in join.sources
        }
        remove_parts(step, Parts(edges=replaced))
        step.want.joins.add(join_of(join.sources, join.target))


def split_join(draft: Draft, edit: SplitJoin) -> None:
    meant = join_of(edit.sources, edit.target)
    with draft.step(edit.graph) as step:
        found = [
            (j, c) for j, c in step.code.joins.items() if join_of(j.sources, j.target) == meant
        ]
        if not found:
            raise EditRefused(f"The graph has no such join at {shown(edit.target)}.")
        join, call = found[0]
        step.check_unlocked(Edge(join.sources[0], join.target, "join"), call)
        edges = [Edge(source, join.target) for source in join.sources]
        new = [edge for edge in edges if edge not in step.want.edges]
        add_calls(step, call, [edge_call(step, e.source, e.target, call.site) for e in new])
        remove_calls(step, [call])
        step.want.joins.remove(meant)
        step.want.edges.update(new)
