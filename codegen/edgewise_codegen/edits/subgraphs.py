"""Move part of a graph into a subgraph, and back, where that cannot change a result."""

import ast
from collections.abc import Collection, Iterator
from dataclasses import replace

from edgewise.graph.topology import END, SEPARATOR, START, Edge
from edgewise_codegen.edits import syntax
from edgewise_codegen.edits.calls import NODE_METHODS, add_calls, last_call, node_of
from edgewise_codegen.edits.copying import copy_nodes
from edgewise_codegen.edits.draft import Draft
from edgewise_codegen.edits.edges import add_edge, reconnect, retarget
from edgewise_codegen.edits.fragment import Fragment
from edgewise_codegen.edits.functions import function_name
from edgewise_codegen.edits.importers import outside_user
from edgewise_codegen.edits.kinds import (
    EditRefused,
    Extract,
    Inline,
    Reconnect,
)
from edgewise_codegen.edits.node_renaming import rename_copies
from edgewise_codegen.edits.nodes import check_new_name
from edgewise_codegen.edits.pasting import finish_jumps, insert, rename_nodes
from edgewise_codegen.edits.removal import Parts, remove_parts
from edgewise_codegen.edits.sameness import check_extract, check_inline
from edgewise_codegen.edits.shape import Shape
from edgewise_codegen.edits.step import Step
from edgewise_codegen.edits.wiring import Excerpt, can_be_written_at, graft
from edgewise_codegen.model import Source


def extract(draft: Draft, edit: Extract) -> None:
    graph, name, inner = edit.graph, edit.name, f"{edit.graph}{SEPARATOR}{edit.name}"
    with draft.step(graph) as step:
        check_new_name(step, name)
        entry, onward = check_extract(step, edit.nodes)
        names = {node: node for node in step.code.nodes if node in edit.nodes}
        excerpt = Excerpt(step, names, end=END, extra=[Edge(START, entry)])
        want = excerpt.shape()
        _write_subgraph(step, excerpt, name)
        step.want.nodes[name] = False
        if onward:
            add_edge(step, name, onward)
        _hand_over(step, names, name)
    for edge in [e for e in want.edges if e.kind == "goto" and e.target not in (*names, END)]:
        reconnect(draft, Reconnect(inner, edge, target=END))
        want.edges = want.edges - {edge} | {replace(edge, target=END)}
    found = Shape.of(draft.graph(inner))
    for difference in replace(want, keys=found.keys).differences(found):
        raise EditRefused(f"This cannot be done safely here: the subgraph would {difference}.")


def _write_subgraph(step: Step, excerpt: Excerpt, name: str) -> None:
    """Write the new builder above the old one, or if its functions come later, below those."""
    creation, last = step.code.creation, last_call(step)
    above = can_be_written_at(excerpt, creation.site, creation.site.statement.lineno)
    at = creation.site if above else last.site
    below = last.alone and at.scope is creation.site.scope
    fits = above or (below and can_be_written_at(excerpt, at, syntax.last_line(at.node) + 1))
    if not fits or isinstance(at.scope, ast.Lambda):
        raise EditRefused("These nodes use names that no one place can see, so they cannot move.")
    patch = step.patch(at)
    style, builder = patch.style, function_name(step, f"{name}_builder")

    def spell(node: str) -> str:
        return step.spell(node, at) if node in (START, END) else style.string(node)

    schemas = [style.expression(creation.arguments["state_schema"])]
    for parameter in ("context_schema", "config_schema"):
        if parameter in creation.arguments:
            schemas.append(f"{parameter}={style.expression(creation.arguments[parameter])}")
    lines = [f"{builder} = {patch.code(node_of(creation).func)}({', '.join(schemas)})"]
    lines += [f"{builder}.{call}" for call in excerpt.node_calls(spell, style)]
    lines += ["", *(f"{builder}.{call}" for call in excerpt.edge_calls(spell, style)), ""]
    if above:
        patch.add_before(at.statement, patch.indented(lines, patch.span(at.statement).start))
    else:
        patch.add_after(at.statement, lines, blank_lines=1)
    after = last_call(step, NODE_METHODS) if above else last
    if after.site.scope is not at.scope:
        after = creation
    add_calls(step, after, [f"add_node({style.string(name)}, {builder}.compile())"])


def _hand_over(step: Step, nodes: Collection[str], entry: str) -> None:
    """Remove nodes that now live elsewhere, and lead the edges that reached them to `entry`."""
    edges = step.graph.topology.edges
    incoming = [edge for edge in edges if edge.target in nodes and edge.source not in nodes]
    retarget(step, incoming, entry)
    with step.draft.keeping_functions():
        remove_parts(step, Parts(nodes=set(nodes), kept=incoming))


def inline(draft: Draft, edit: Inline) -> None:
    graph, node, inner = edit.graph, edit.node, f"{edit.graph}{SEPARATOR}{edit.node}"
    look = draft.look(graph)
    look.node(node)
    if node not in look.graph.subgraphs:
        raise EditRefused(f'"{node}" is not a subgraph whose code can be read.')
    child = draft.look(inner)
    entry, last, onward = check_inline(look, node, child)
    names = {name: f"{node}__{name}" for name in child.code.nodes}
    for name in names.values():
        check_new_name(look, name)
    jumps = any(edge.kind in ("goto", "send") for edge in child.graph.topology.edges)
    at = last_call(look).site
    near = can_be_written_at(Excerpt(child, names), at, syntax.last_line(at.node) + 1)
    if near and not jumps and not last:
        with draft.step(graph) as step:
            _graft_children(step, child, names, onward)
            _dissolve(step, node, names[entry])
        return
    if near and (not jumps or _own_statements(look, node)):
        _share_children(draft, graph, node, names, onward, jumps=jumps)
    else:
        # The functions are out of sight, or other users need their jumps as they are.
        fragment = Fragment(draft, look.graph.path, copy_nodes(child, names))
        rename_nodes(fragment, names, functions=False)
        insert(draft, graph, fragment, None, onward)
    while last and (edge := _first_from(draft, graph, node)):
        reconnect(draft, Reconnect(graph, edge, source=names[last]))
    with draft.step(graph) as step:
        _dissolve(step, node, names[entry])


def _dissolve(step: Step, node: str, entry: str) -> None:
    for statement in _own_statements(step, node):
        step.patch(step.code.creation.site).drop(statement)
    _hand_over(step, {node}, entry)


def _first_from(draft: Draft, graph: str, node: str) -> Edge | None:
    return next((e for e in draft.graph(graph).topology.edges if e.source == node), None)


def _share_children(
    draft: Draft, graph: str, node: str, names: dict[str, str], onward: str | None, *, jumps: bool
) -> None:
    """Add the subgraph's nodes with the functions that they have, whose jumps get the new names."""
    inner = f"{graph}{SEPARATOR}{node}"
    if jumps:
        with draft.keeping_functions():
            rename_copies(draft, inner, names)
        names = {new: new for new in names.values()}
    child = draft.look(inner)
    with draft.step(graph) as step:
        excerpt = _graft_children(step, child, names, onward)
    draft.unwatched = {(child.graph.path, child.graph.id)}
    finish_jumps(draft, graph, excerpt)


def _graft_children(step: Step, child: Step, names: dict[str, str], onward: str | None) -> Excerpt:
    leaving = {edge.source for edge in child.graph.topology.edges}
    ends = [Edge(new, onward) for old, new in names.items() if onward and old not in leaving]
    excerpt = Excerpt(child, names, end=onward, extra=ends)
    graft(step, excerpt)
    return excerpt


def _own_statements(step: Step, node: str) -> list[ast.stmt]:
    """The statements that build a node's subgraph, if they serve nothing else."""
    child = Step(step.draft, step.graph.subgraphs[node])
    added = step.node(node).call.site
    sites = [call.site for call in (child.code.creation, *child.code.calls)]
    if any(
        site.source is not added.source or site.scope not in (None, added.scope) for site in sites
    ):
        return []
    statements = list(
        dict.fromkeys(s.statement for s in sites if s.statement is not added.statement)
    )
    if not all(isinstance(s, ast.Expr | ast.Assign | ast.AnnAssign) for s in statements):
        return []
    given = step.node(node).call.arguments.values()
    inside = {part for tree in (*statements, *given) for part in ast.walk(tree)}
    for name in {name for statement in statements for name in syntax.bound_by(statement)}:
        if not inside.issuperset(_uses(added.source, name)):
            return []
        if sites[0].scope is None and outside_user(step, added.source, name):
            return []
    attributes = any(
        isinstance(t, ast.Attribute) for s in statements for t in getattr(s, "targets", ())
    )
    return [] if attributes else statements


def _uses(source: Source, name: str) -> Iterator[ast.Name]:
    parts = (part for tree in syntax.statements_with(source, name) for part in ast.walk(tree))
    return (part for part in parts if isinstance(part, ast.Name) and part.id == name)
