"""Add a copied part or a palette template to a graph."""

import ast
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial

from edgewise.graph.topology import END, START, Edge, Router
from edgewise_codegen.edits import syntax
from edgewise_codegen.edits.calls import last_call
from edgewise_codegen.edits.copying import copy_nodes
from edgewise_codegen.edits.draft import Draft
from edgewise_codegen.edits.edges import add_edge, divert, reconnect
from edgewise_codegen.edits.fragment import Fragment
from edgewise_codegen.edits.functions import (
    add_definitions,
    function_name,
    identifier_for,
    numbered,
    state_type,
    update_type,
)
from edgewise_codegen.edits.key_reads import reads, state_name
from edgewise_codegen.edits.key_uses import state_functions
from edgewise_codegen.edits.kinds import (
    AddLabel,
    Connect,
    Duplicate,
    EditRefused,
    Paste,
    Reconnect,
)
from edgewise_codegen.edits.lookup import code_of, functions_of
from edgewise_codegen.edits.node_renaming import rename_copies
from edgewise_codegen.edits.nodes import check_new_name
from edgewise_codegen.edits.pasted_keys import declare_keys, prepare_keys
from edgewise_codegen.edits.removal import Parts, remove_parts
from edgewise_codegen.edits.routers import lead_to
from edgewise_codegen.edits.shape import shown
from edgewise_codegen.edits.step import Step
from edgewise_codegen.edits.tables import table_of
from edgewise_codegen.edits.wiring import Excerpt, can_be_written_at, graft
from edgewise_codegen.files import with_plain_line_ends


def paste(draft: Draft, edit: Paste) -> None:
    graph, into = edit.graph, edit.into
    look = draft.look(graph)
    fragment = Fragment(draft, look.graph.path, with_plain_line_ends(edit.text))
    names = _names_for(look, list(fragment.look().code.nodes), edit.name)
    rename_nodes(fragment, names)
    topology = fragment.look().graph.topology
    entries = [edge for edge in topology.edges if edge.source == START]
    exits = [edge for edge in topology.edges if edge.target == END]
    if not isinstance(into, Edge):
        routed = any(router.source == START for router in topology.routers)
        if routed and any(edge.source == START for edge in look.graph.topology.edges):
            raise EditRefused("This part begins with a router, so it has to be put into an edge.")
        attach = partial(_attach, into, list(names.values())) if into else None
        insert(draft, graph, fragment, START if routed else None, None, attach)
    else:
        look.check_edge(into)
        if not entries or not exits:
            raise EditRefused("Only a part with an edge from START and one to END fits in an edge.")
        _paste_into(draft, graph, fragment, into, entries, exits)
    draft.renamed.update(names)
    known = {END, *draft.look(graph).code.nodes}
    draft.notices += [
        f"{shown(edge.source)} goes to {shown(edge.target)}, which this graph does not have."
        for edge in topology.edges
        if edge.target not in known
    ]


def _attach(place: Router | str, nodes: list[str], step: Step) -> None:
    graph, first = step.graph.id, nodes[0]
    if isinstance(place, Router):
        label = numbered(first, table_of(place))
        lead_to(step, AddLabel(graph, place.source, place.name, label, first))
    elif place == END:
        add_edge(step, nodes[-1], END)
    else:
        lead_to(step, Connect(graph, place, first))


def _paste_into(
    draft: Draft, graph: str, fragment: Fragment, into: Edge, entries: list[Edge], exits: list[Edge]
) -> None:
    if into.kind == "direct":
        unwire = partial(remove_parts, parts=Parts(edges={into}))
        insert(draft, graph, fragment, into.source, into.target, unwire)
        return
    if len(entries) > 1 or entries[0].kind != "direct":
        raise EditRefused(f"This part begins in several ways, and a {into.kind} leads to one node.")
    joined = into.kind == "join"
    last = exits[0].source if joined and len(exits) == 1 and exits[0].kind == "direct" else None
    wire = partial(divert, edge=into, first=entries[0].target, last=last)
    insert(draft, graph, fragment, None, None if joined else into.target, wire)


def _names_for(into: Step, nodes: list[str], first: str | None = None) -> dict[str, str]:
    """For each of `nodes`, a name that the graph does not have; for the first, `first` if given."""
    names: dict[str, str] = {}
    taken = {*into.code.nodes, *nodes}
    for name in nodes:
        if first is not None and not names:
            check_new_name(into, first)
            names[name] = first
        else:
            clashes = name in into.code.nodes or name == first
            names[name] = numbered(name, taken) if clashes else name
        taken.add(names[name])
    return names


def rename_nodes(fragment: Fragment, names: Mapping[str, str], *, functions: bool = True) -> None:
    """Rename the fragment's nodes, and the functions that are named after them."""
    path = fragment.source.path
    fragment.draft.generated = frozenset((path, identifier_for(old)) for old in names if functions)
    rename_copies(fragment.draft, fragment.graph, names)
    fragment.check_self_contained()


def insert(
    draft: Draft,
    graph: str,
    fragment: Fragment,
    start: str | None,
    end: str | None,
    wire: Callable[[Step], None] | None = None,
) -> None:
    """Add the fragment's keys, code and wiring. `start` and `end` stand for its START and END.

    `wire` changes the graph's own edges in the same step, so that the module is read once.
    """
    _fit_access(draft.look(graph), fragment)
    keys = prepare_keys(draft, graph, fragment)
    with draft.step(graph) as step:
        if keys:
            declare_keys(step, fragment, keys)
        _share_state(step, fragment)
        excerpt = _whole(fragment.look(), start, end)
        names = [n.id for _, value in excerpt.expressions() for n in syntax.free_names(value)]
        fresh = _parts_named(fragment)
        site = step.code.creation.site
        top = syntax.top_statement(site.source, site.node.lineno)
        add_definitions(step, *fragment.carry(step, names, site.at(top), fresh))
        excerpt = _whole(fragment.look(), start, end)
        graft(step, excerpt)
        if wire:
            wire(step)
        new = [name for name in _names_of(excerpt) if not syntax.binding(site.source, name)]
        step.generated.update((site.source.path, name) for name in new)
    finish_jumps(draft, graph, excerpt)


def _parts_named(fragment: Fragment) -> set[str]:
    """The names of the functions and subgraphs that a copy must not share with its original."""
    names: set[str] = set()
    for graph in fragment.draft.module.graphs:
        names.add(graph.id)
        names.update(getattr(site.node, "name", "") for site in functions_of(code_of(graph)))
    return names


def _names_of(excerpt: Excerpt) -> list[str]:
    """The functions of an excerpt that are named after their nodes, or are routers."""
    topology = excerpt.origin.graph.topology
    named = [node.function for node in topology.nodes if node.function == identifier_for(node.name)]
    return [name for name in (*named, *(router.name for router in topology.routers)) if name]


def finish_jumps(draft: Draft, graph: str, excerpt: Excerpt) -> None:
    """Lead the excerpt's own `goto=END` to where its END now is."""
    for edge in excerpt.shape().edges if excerpt.end else ():
        if edge.kind == "goto" and edge.target == END:
            reconnect(draft, Reconnect(graph, edge, target=excerpt.end))


def _whole(origin: Step, start: str | None, end: str | None) -> Excerpt:
    return Excerpt(origin, {name: name for name in origin.code.nodes}, start, end)


def _share_state(step: Step, fragment: Fragment) -> None:
    """Let the fragment call its state what the graph does."""
    origin, state = fragment.look(), state_type(step)
    schema = origin.code.creation.arguments.get("state_schema")
    if not isinstance(schema, ast.Name) or not state:
        return
    for function in state_functions(origin) if update_type(step) != state else ():
        returns = getattr(function.node, "returns", None)
        same_kind = update_type(origin) != schema.id
        if isinstance(returns, ast.Name) and returns.id == schema.id and not same_kind:
            origin.patch(function).replace(returns, update_type(step))
    fragment.rewrite(origin)
    if origin.code.state.site and schema.id != state:
        if syntax.binding(fragment.source, state):
            fragment.rename({state: function_name(fragment.look(), state)})
        fragment.rename({schema.id: state})


def _fit_access(into: Step, fragment: Fragment) -> None:
    """A dict's keys are read by subscript, those of a dataclass or model as attributes."""
    origin = fragment.look()
    by_attribute, were = (s.code.state.kind in ("dataclass", "pydantic") for s in (into, origin))
    for function in state_functions(origin) if by_attribute != were else ():
        if function.source is not fragment.source:
            raise EditRefused(
                f"The code in {function.source.path.name} needs another kind of state."
            )
        patch, state = origin.patch(function), state_name(function)
        for key, spelled, access in reads(function):
            inside = any(
                isinstance(p, ast.JoinedStr) for p in syntax.ancestors(function.source, access)
            )
            quoted = repr(key) if inside and patch.style.quote == '"' else patch.style.string(key)
            match access:
                case ast.Attribute() if key in origin.code.state.keys:
                    patch.replace(access, f"{state}[{quoted}]")
                case ast.Subscript() | ast.Call(args=[_]):
                    patch.replace(access, f"{state}.{key}")
                case ast.Call(args=[_, default]):
                    patch.replace(access, f"({state}.{key} or {patch.code(default)})")
                case ast.Compare(ops=[test]) if spelled is not access:
                    patch.replace(
                        access, f"{'not ' * isinstance(test, ast.NotIn)}bool({state}.{key})"
                    )
    fragment.rewrite(origin)


def duplicate(draft: Draft, edit: Duplicate) -> None:
    """Copy the functions too, unless they are methods, closures or imported; those are shared."""
    look = draft.look(edit.graph)
    for name in edit.nodes:
        look.node(name)
    names = _names_for(look, [name for name in look.code.nodes if name in edit.nodes])
    excerpt = Excerpt(look, names)
    site = look.code.creation.site
    functions = [look.code.nodes[name].function for name in names]
    here = all(function is None or function.source is site.source for function in functions)
    if here and can_be_written_at(excerpt, replace(site, scope=None), len(site.source.text)):
        paste(draft, Paste(edit.graph, copy_nodes(look, edit.nodes)))
        return
    with draft.step(edit.graph) as step:
        at = last_call(step).site
        if not can_be_written_at(excerpt, at, syntax.last_line(at.node) + 1):
            raise EditRefused("These nodes use names that the end of the wiring cannot see.")
        graft(step, replace(excerpt, origin=step))
        # Shared functions still go to the nodes that they name.
        step.want.edges -= {e for e in excerpt.shape().edges if e.kind != "direct"}
        step.open_sources.update(names.values())
        step.notices.append("The copies run the same functions as the nodes they were made from.")
    draft.renamed.update(names)
