"""Add a copied part or a palette template to a graph."""

import ast
from collections.abc import Mapping
from dataclasses import replace

from edgewise.graph.topology import END, START, Edge
from edgewise_codegen.edits import syntax
from edgewise_codegen.edits.calls import last_call
from edgewise_codegen.edits.copying import copy_nodes
from edgewise_codegen.edits.draft import Draft, Step, code_of, functions_of
from edgewise_codegen.edits.edges import divert, reconnect
from edgewise_codegen.edits.fragment import Fragment
from edgewise_codegen.edits.functions import (
    add_definitions,
    function_name,
    identifier_for,
    numbered,
    state_type,
    update_type,
)
from edgewise_codegen.edits.key_renaming import rename_key
from edgewise_codegen.edits.key_uses import reads, state_functions, state_name
from edgewise_codegen.edits.keys import (
    add_key,
    declaration_like,
    declaration_of,
    declare,
    own_state,
    state_class,
)
from edgewise_codegen.edits.kinds import (
    AddKey,
    Duplicate,
    EditRefused,
    Paste,
    Reconnect,
    RenameKey,
    RenameNode,
)
from edgewise_codegen.edits.node_renaming import rename_node
from edgewise_codegen.edits.nodes import check_new_name
from edgewise_codegen.edits.patch import gap
from edgewise_codegen.edits.removal import Parts, remove_parts
from edgewise_codegen.edits.shape import shown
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
    if into is None:
        routed = any(router.source == START for router in topology.routers)
        if routed and any(edge.source == START for edge in look.graph.topology.edges):
            raise EditRefused("This part begins with a router, so it has to be put into an edge.")
        insert(draft, graph, fragment, START if routed else None, None)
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


def _paste_into(
    draft: Draft, graph: str, fragment: Fragment, into: Edge, entries: list[Edge], exits: list[Edge]
) -> None:
    if into.kind == "direct":
        insert(draft, graph, fragment, into.source, into.target, into)
        return
    if len(entries) > 1 or entries[0].kind != "direct":
        raise EditRefused(f"This part begins in several ways, and a {into.kind} leads to one node.")
    joined = into.kind == "join"
    last = exits[0].source if joined and len(exits) == 1 and exits[0].kind == "direct" else None
    insert(draft, graph, fragment, None, None if joined else into.target)
    with draft.step(graph) as step:
        divert(step, into, entries[0].target, last)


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
    for old, new in reversed(list(names.items())):
        fragment.draft.generated = frozenset([(path, identifier_for(old))] if functions else ())
        rename_node(fragment.draft, RenameNode(fragment.graph, old, new), keep_labels=True)
    fragment.check_self_contained()


def insert(
    draft: Draft,
    graph: str,
    fragment: Fragment,
    start: str | None,
    end: str | None,
    replaced: Edge | None = None,
) -> None:
    """Add the fragment's keys, code and wiring. `start` and `end` stand for its START and END."""
    _fit_access(draft.look(graph), fragment)
    _add_keys(draft, graph, fragment)
    with draft.step(graph) as step:
        _share_state(step, fragment)
        excerpt = _whole(fragment.look(), start, end)
        names = [n.id for _, value in excerpt.expressions() for n in syntax.free_names(value)]
        fresh = _parts_named(fragment)
        site = step.code.creation.site
        top = syntax.top_statement(site.source, site.node.lineno)
        add_definitions(step, *fragment.carry(step, names, site.at(top), fresh))
        excerpt = _whole(fragment.look(), start, end)
        if replaced:
            remove_parts(step, Parts(edges={replaced}))
        graft(step, excerpt)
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


def _add_keys(draft: Draft, graph: str, fragment: Fragment) -> None:
    present = draft.look(graph).want.keys
    for key in fragment.look().graph.topology.keys:
        if key.reducer and present.get(key.name, "") is None:
            taken = {*present, *fragment.look().want.keys}
            new = numbered(key.name, taken)
            rename_key(fragment.draft, RenameKey(fragment.graph, key.name, new))
            fragment.check_self_contained()
            draft.notices.append(
                f'The pasted nodes use "{new}", because "{key.name}" has no reducer here.'
            )
    types = {key.name: key.type for key in draft.graph(graph).topology.keys}
    draft.notices += [
        f'"{key.name}" is {types[key.name]} here, and the pasted nodes expect {key.type}.'
        for key in fragment.look().graph.topology.keys
        if types.get(key.name, key.type) != key.type and "Any" not in types[key.name] + key.type
    ]
    missing = [key for key in fragment.look().graph.topology.keys if key.name not in present]
    into = draft.look(graph).code
    if not missing or (into.state.kind == "other" and not into.state.site):
        return
    own_state(draft, graph)
    sites = fragment.look().code.state.keys
    for key in missing:
        if sites[key.name].site is None:
            add_key(draft, AddKey(graph, key.name, "list[Any]", key.reducer))
    if declared := [key.name for key in missing if sites[key.name].site]:
        with draft.step(graph) as step:
            _declare_keys(step, fragment, declared)


def _declare_keys(step: Step, fragment: Fragment, keys: list[str]) -> None:
    """Declare keys as the fragment does, below the types and reducers that they need."""

    def statements() -> list[ast.AnnAssign]:
        origin = fragment.look()
        return [declaration_of(origin, key)[2] for key in keys]

    same_kind = fragment.look().code.state.kind == step.code.state.kind
    site, state = state_class(step)
    top = syntax.top_statement(site.source, state.lineno)
    parts = [part for s in statements() for part in (s.annotation, same_kind and s.value) if part]
    names = [found.id for part in parts for found in syntax.free_names(part)]
    pieces, _ = fragment.carry(step, names, site.at(top))
    if pieces:
        step.patch(site).add_before(top, "".join(f"{gap(2)}{p}\n" for p in pieces) + gap(2))
    declare(step, [declaration_like(step, statement, same_kind) for statement in statements()])
    reducers = fragment.look().want.keys
    step.want.keys.update({key: reducers[key] for key in keys})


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
