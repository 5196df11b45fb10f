"""Give a graph's state the keys that pasted nodes need."""

import ast

from edgewise_codegen.edits import syntax
from edgewise_codegen.edits.dependencies import Namespace
from edgewise_codegen.edits.draft import Draft
from edgewise_codegen.edits.fragment import Fragment
from edgewise_codegen.edits.functions import (
    numbered,
)
from edgewise_codegen.edits.key_renaming import rename_key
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
    RenameKey,
)
from edgewise_codegen.edits.patch import gap
from edgewise_codegen.edits.step import Step


def prepare_keys(draft: Draft, graph: str, fragment: Fragment) -> list[str]:
    """Add the keys that need a step of their own, and give the rest of those that are missing."""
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
        return []
    own_state(draft, graph)
    sites = fragment.look().code.state.keys
    for key in missing:
        if sites[key.name].site is None:
            add_key(draft, AddKey(graph, key.name, "list[Any]", key.reducer))
    declared = [key.name for key in missing if sites[key.name].site]
    # A type or a reducer that comes along must be in the file before the nodes' code can share it.
    makers = Namespace(fragment.source, fragment.source.tree.body).makers
    if makers.keys().isdisjoint(_needed_by(fragment, declared, with_defaults=True)):
        return declared
    with draft.step(graph) as step:
        declare_keys(step, fragment, declared)
    return []


def _declarations(fragment: Fragment, keys: list[str]) -> list[ast.AnnAssign]:
    origin = fragment.look()
    return [declaration_of(origin, key)[2] for key in keys]


def _needed_by(fragment: Fragment, keys: list[str], *, with_defaults: bool) -> list[str]:
    statements = _declarations(fragment, keys)
    parts = [part for s in statements for part in (s.annotation, with_defaults and s.value) if part]
    return [found.id for part in parts for found in syntax.free_names(part)]


def declare_keys(step: Step, fragment: Fragment, keys: list[str]) -> None:
    """Declare keys as the fragment does, below the types and reducers that they need."""
    same_kind = fragment.look().code.state.kind == step.code.state.kind
    site, state = state_class(step)
    top = syntax.top_statement(site.source, state.lineno)
    names = _needed_by(fragment, keys, with_defaults=same_kind)
    pieces, _ = fragment.carry(step, names, site.at(top))
    if pieces:
        step.patch(site).add_before(top, "".join(f"{gap(2)}{p}\n" for p in pieces) + gap(2))
    declare(
        step,
        [
            declaration_like(step, statement, same_kind)
            for statement in _declarations(fragment, keys)
        ],
    )
    reducers = fragment.look().want.keys
    step.want.keys.update({key: reducers[key] for key in keys})
