"""Hands each edit to the function that makes it."""

from collections.abc import Callable, Iterator
from itertools import groupby
from typing import Any

from edgewise_codegen.edits import (
    edges,
    fixes,
    key_renaming,
    keys,
    kinds,
    node_renaming,
    nodes,
    pasting,
    prompts,
    removal,
    routers,
    settings,
    subgraphs,
)
from edgewise_codegen.edits.draft import Draft

_MAKERS: dict[type, Callable[[Draft, Any], None]] = {
    kinds.AddNode: nodes.add_node,
    kinds.RenameNode: node_renaming.rename_node,
    kinds.AddPrompt: prompts.add_prompt,
    kinds.Connect: edges.connect,
    kinds.Reconnect: edges.reconnect,
    kinds.InsertNode: edges.insert_node,
    kinds.AddJoin: edges.add_join,
    kinds.SplitJoin: edges.split_join,
    kinds.AddRouter: routers.add_router,
    kinds.RenameRouter: routers.rename_router,
    kinds.EdgeToRouter: routers.edge_to_router,
    kinds.RouterToEdge: routers.router_to_edge,
    kinds.AddLabel: routers.add_label,
    kinds.RenameLabel: routers.rename_label,
    kinds.SetDefer: settings.set_defer,
    kinds.SetRetry: settings.set_retry,
    kinds.SetTimeout: settings.set_timeout,
    kinds.AddKey: keys.add_key,
    kinds.RemoveKey: keys.remove_key,
    kinds.SetKeyType: keys.set_key_type,
    kinds.SetReducer: keys.set_reducer,
    kinds.RenameKey: key_renaming.rename_key,
    kinds.RenameWrite: key_renaming.rename_write,
    kinds.Extract: subgraphs.extract,
    kinds.Inline: subgraphs.inline,
    kinds.Paste: pasting.paste,
    kinds.Duplicate: pasting.duplicate,
    kinds.GotoToEdge: fixes.goto_to_edge,
    kinds.SetLiteral: fixes.set_literal,
}


def make(draft: Draft, edit: kinds.Edit) -> tuple[str, ...]:
    """Make an edit in the draft and give the nodes that it added, or raise `EditRefused`."""
    edits = list(_flattened(edit))
    if not edits:
        return ()
    before = draft.graph(edits[0].graph).topology.nodes
    runs = groupby(edits, lambda one: (one.graph, isinstance(one, removal.Removal)))
    for _, run in runs:
        _make_together(draft, list(run))
    draft.tidy()
    known = {node.name for node in before}
    for one in edits:
        if isinstance(one, kinds.RenameNode) and one.name in known:
            known.add(one.new_name)
    after = draft.graph(edits[0].graph).topology.nodes
    return tuple(node.name for node in after if node.name not in known)


def _make_together(draft: Draft, edits: list[kinds.GraphEdit]) -> None:
    match edits:
        case [kinds.AddNode(function=None) as add, kinds.Connect() | kinds.AddLabel() as edge] if (
            edge.source != add.name == edge.target
        ):
            # As one step, the module is read once.
            with draft.step(add.graph) as step:
                nodes.create_node(step, add)
                routers.lead_to(step, edge)
        case _ if removals := [one for one in edits if isinstance(one, removal.Removal)]:
            removal.remove(draft, *removals)
        case _:
            for one in edits:
                _MAKERS[type(one)](draft, one)


def _flattened(edit: kinds.Edit) -> Iterator[kinds.GraphEdit]:
    if isinstance(edit, kinds.Batch):
        for inner in edit.edits:
            yield from _flattened(inner)
    else:
        yield edit
