"""Edits inside a function that only the checks ask for."""

import ast

from edgewise.graph.topology import Edge
from edgewise_codegen.edits import syntax
from edgewise_codegen.edits.draft import Draft
from edgewise_codegen.edits.edges import add_edge
from edgewise_codegen.edits.functions import update_type
from edgewise_codegen.edits.items import Items
from edgewise_codegen.edits.kinds import EditRefused, GotoToEdge, SetLiteral
from edgewise_codegen.edits.lookup import where
from edgewise_codegen.edits.mentions import container_of, remove_mentions
from edgewise_codegen.edits.shape import router_id
from edgewise_codegen.edits.step import Step
from edgewise_codegen.model import Definition, Mention, Site


def goto_to_edge(draft: Draft, edit: GotoToEdge) -> None:
    with draft.step(edit.graph) as step:
        code = step.node(edit.node)
        if code.always_goes is None or code.function is None:
            raise EditRefused(f'"{edit.node}" does not always go to the same node.')
        own = step.owned.get(edit.node, [])
        if not _unwrap_commands(step, code.function, own):
            remove_mentions(step, own)
        step.want.edges -= {e for e in step.want.edges if (e.source, e.kind) == (edit.node, "goto")}
        if Edge(edit.node, code.always_goes) not in step.want.edges:
            add_edge(step, edit.node, code.always_goes)


def _unwrap_commands(step: Step, function: Site, own: list[Mention]) -> bool:
    """Return plain updates in place of commands, if each holds only `update` and `goto`."""
    patch, node = step.patch(function), function.node
    updates = {}
    for mention in own:
        parents = syntax.ancestors(mention.use.source, mention.use.node)
        if node not in parents:
            return False
        if mention.role == "declared":
            continue
        match parents:
            case [ast.keyword(), ast.Call(args=[]) as command, ast.Return(), *_]:
                given = {keyword.arg: keyword.value for keyword in command.keywords}
            case _:
                return False
        if given.keys() - {"goto", "update"} or patch.comments(*patch.span(command)):
            return False
        updates[command] = given.get("update")
    for command, update in updates.items():
        text = patch.code(update) if update else "{}"
        if update and update.lineno > command.lineno:
            deeper = patch.indent_at(patch.span(update).start)
            if not any(mark in text for mark in ('"""', "'''")):
                text = text.replace(
                    f"\n{deeper}", f"\n{patch.indent_at(patch.span(command).start)}"
                )
        patch.replace(command, text)
    if isinstance(node, Definition) and node.returns:
        same_file = function.source is step.code.creation.site.source
        patch.replace(node.returns, update_type(step) if same_file else "dict[str, object]")
    return True


def set_literal(draft: Draft, edit: SetLiteral) -> None:
    with draft.step(edit.graph) as step:
        router = step.router(edit.node, edit.router) if edit.router else None
        own = step.owned.get(router or edit.node, [])
        listed = [m for m in own if m.role in ("literal", "declared")]
        literal = container_of(listed[-1].use) if listed else None
        if literal is None or isinstance(literal, ast.Dict):
            raise EditRefused(
                f"{edit.router or edit.node} has no Literal type that can be changed."
            )
        patch = step.patch(listed[-1].use)
        present = {mention.label or mention.node: mention for mention in listed}
        stale = [mention for name, mention in present.items() if name not in edit.members]
        missing = [patch.style.string(name) for name in edit.members if name not in present]
        for mention, text in zip(stale, missing, strict=False):
            if container_of(mention.use) is None:
                raise EditRefused(f"The Literal at {where(mention.use)} is not written out.")
            step.patch(mention.use).replace(mention.use.node, text)
        remove_mentions(step, stale[len(missing) :])
        Items.of(patch, literal).append(*missing[len(stale) :])
        sent = {mention.node for mention in own if mention.role == "send"}
        if router is None:
            kept = {m.node for m in own if m.role == "goto" and m.node} | (set(edit.members) - sent)
            step.want.edges = {
                e for e in step.want.edges if (e.source, e.kind) != (edit.node, "goto")
            }
            step.want.edges |= {Edge(edit.node, name, "goto") for name in kept}
        elif step.code.routers[router].form == "literal":
            step.want.routers[router_id(router)] = {
                *(edge for edge in router.edges if edge.label is None),
                *(Edge(router.source, name, "route", name) for name in set(edit.members) - sent),
            }
