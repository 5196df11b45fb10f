"""Add and rename routers and their labels, and turn an edge into a router and back."""

from collections.abc import Mapping
from dataclasses import replace

from edgewise.graph.topology import END, START, Edge, Router
from edgewise_codegen.edits.calls import (
    add_calls,
    last_call,
    remove_calls,
    rewrite_call,
    table_text,
)
from edgewise_codegen.edits.candidates import FALLBACK, MATCH_ROUTER
from edgewise_codegen.edits.draft import Draft
from edgewise_codegen.edits.edges import add_edge, edge_call
from edgewise_codegen.edits.function_renaming import rename_function
from edgewise_codegen.edits.functions import (
    add_function,
    function_name,
    is_free,
    is_identifier,
    spare_function,
)
from edgewise_codegen.edits.importers import outside_user
from edgewise_codegen.edits.kinds import (
    AddLabel,
    AddRouter,
    Connect,
    EdgeToRouter,
    EditRefused,
    RenameLabel,
    RenameRouter,
    RouterToEdge,
)
from edgewise_codegen.edits.lookup import code_of, every_graph, where
from edgewise_codegen.edits.mentions import respell_all
from edgewise_codegen.edits.nodes import check_text
from edgewise_codegen.edits.removal import release_router, target_of
from edgewise_codegen.edits.shape import Shape, router_id, shown
from edgewise_codegen.edits.side_uses import rename_side_uses
from edgewise_codegen.edits.step import Step
from edgewise_codegen.edits.tables import (
    TableChange,
    change_table,
    is_placeholder,
    mentions_of,
    placeholder,
    table_of,
)
from edgewise_codegen.model import Code, Site


def add_router(draft: Draft, edit: AddRouter) -> None:
    with draft.step(edit.graph) as step:
        step.check_source(edit.source)
        if len(dict(edit.table)) < len(edit.table):
            raise EditRefused("A router cannot have the same label twice.")
        after, table = last_call(step), dict(edit.table) or ({FALLBACK: END} if edit.match else {})
        add_calls(step, after, [_router_call(step, edit.source, edit, table, after.site)])


def edge_to_router(draft: Draft, edit: EdgeToRouter) -> None:
    edge = edit.edge
    with draft.step(edit.graph) as step:
        step.check_edge(edge)
        if edge.kind != "direct":
            raise EditRefused(f"Only a direct edge can become a router, and this is a {edge.kind}.")
        call, *repeats = step.code.edges[edge]
        step.check_unlocked(edge, call)
        label = FALLBACK if edit.match else "done" if edge.target == END else edge.target
        text = _router_call(step, edge.source, edit, {edit.label or label: edge.target}, call.site)
        rewrite_call(step, call, text)
        remove_calls(step, repeats)
        step.want.edges.remove(edge)


def _router_call(
    step: Step, source: str, edit: AddRouter | EdgeToRouter, table: Mapping[str, str], at: Site
) -> str:
    for label, target in table.items():
        check_text(label, "label")
        step.check_target(target)
    if edit.match:
        name, path = MATCH_ROUTER, _matching(step, source, edit.match, list(table), at)
    else:
        name = path = _router_function(step, source, edit.name, table, at)
    step.want.routers[source, name] = {Edge(source, v, "route", k) for k, v in table.items()}
    style = step.patch(at).style
    entries = {style.string(label): step.spell(target, at) for label, target in table.items()}
    return f"add_conditional_edges({step.spell(source, at)}, {path}, {table_text(entries)})"


def _matching(step: Step, source: str, key: str, labels: list[str], at: Site) -> str:
    if (source, MATCH_ROUTER) in step.want.routers:
        raise EditRefused(f"{shown(source)} already has a {MATCH_ROUTER}.")
    maker = step.imported("edgewise.nodes", MATCH_ROUTER, at)
    text, fallback, *candidates = map(step.patch(at).style.string, (key, *labels))
    return f"{maker}({text}, [{', '.join(candidates)}], fallback={fallback})"


def _router_function(
    step: Step, source: str, name: str | None, table: Mapping[str, str], at: Site
) -> str:
    """The name of a spare function, or of a new one."""
    style, creation = step.patch(at).style, step.code.creation.site
    if name is None or not spare_function(step, name):
        if name is None:
            name = function_name(step, "at_start" if source == START else f"after_{source}")
        _check_function_name(name, creation)
        literal = step.imported("typing", "Literal", _above_builder(step)) if table else ""
        add_function(step, name, *placeholder(table, literal, style))
    return name


def _above_builder(step: Step) -> Site:
    """A stand-in for the place of a new function, which sees only the imports above any other."""
    site = step.code.creation.site
    body = site.source.tree.body
    first = next((s for s in body if hasattr(s, "decorator_list")), site.statement)
    return replace(site, node=min(first, site.statement, key=lambda s: s.lineno), scope=None)


def _check_function_name(name: str, at: Site) -> None:
    if not is_identifier(name):
        raise EditRefused(
            f'"{name}" cannot name a router, which is a Python function. Use letters, digits '
            "and _, and no keyword."
        )
    if not is_free(name, at):
        raise EditRefused(f"The name {name} is already in use in {at.source.path.name}.")


def router_to_edge(draft: Draft, edit: RouterToEdge) -> None:
    with draft.step(edit.graph) as step:
        router = step.router(edit.source, edit.router)
        label = edit.label if edit.label is not None else next(iter(table_of(router)), None)
        if label is None:
            raise EditRefused(f"{router.name} has no label to keep as an edge.")
        edge = Edge(router.source, target_of(router, label))
        call = release_router(step, router)
        if edge in step.want.edges:
            remove_calls(step, [call])
        else:
            rewrite_call(step, call, edge_call(step, edge.source, edge.target, call.site))
            step.want.edges.add(edge)


def rename_router(draft: Draft, edit: RenameRouter) -> None:
    if draft.look(edit.graph).router(edit.source, edit.router).name == edit.new_name:
        return
    with draft.step(edit.graph) as step:
        router = step.router(edit.source, edit.router)
        function = _own_function(step, router)
        _check_function_name(edit.new_name, function)
        _check_function_name(edit.new_name, step.code.routers[router].call.site)
        if other := outside_user(step, function.source, router.name):
            raise EditRefused(f"{other.name} also uses {router.name}. Rename it in your IDE.")
        rename_function(step, function, edit.new_name)
        for key, graph in every_graph(draft.module).items():
            want = (
                step.want if graph is step.graph else step.others.setdefault(key, Shape.of(graph))
            )
            for twin in _with_function(code_of(graph), function):
                want.routers[twin.source, edit.new_name] = want.routers.pop(router_id(twin))


def _own_function(step: Step, router: Router) -> Site:
    function = step.code.routers[router].function
    if function is None:
        raise EditRefused(f"{router.name} is not a function of this project, so it cannot change.")
    return function


def _with_function(code: Code, function: Site) -> list[Router]:
    return [
        r for r, one in code.routers.items() if one.function and one.function.node is function.node
    ]


def _check_new_label(router: Router, label: str) -> None:
    check_text(label, "label")
    if label in table_of(router):
        raise EditRefused(f'{router.name} already has the label "{label}".')


def add_label(draft: Draft, edit: AddLabel) -> None:
    with draft.step(edit.graph) as step:
        step.check_target(edit.target)
        lead_to(step, edit)


def lead_to(step: Step, edit: Connect | AddLabel) -> None:
    """Add an edge or a label whose target may be new in this step."""
    if isinstance(edit, Connect):
        step.check_source(edit.source)
        add_edge(step, edit.source, edit.target)
        return
    router = step.router(edit.source, edit.router)
    _check_new_label(router, edit.label)
    change_table(step, router, TableChange(add={edit.label: edit.target}))


def rename_label(draft: Draft, edit: RenameLabel) -> None:
    old, new = edit.label, edit.new_label
    if target_of(draft.look(edit.graph).router(edit.source, edit.router), old) and old == new:
        return
    with draft.step(edit.graph) as step:
        router = step.router(edit.source, edit.router)
        function = _own_function(step, router)
        answers = []
        for twin in _with_function(step.code, function):
            _check_new_label(twin, new)
            own = [m for m in mentions_of(step, twin, "return", "literal") if m.label == old]
            if old not in table_of(twin):
                continue
            if step.code.routers[twin].form == "dict" and not is_placeholder(step, twin):
                step.check_unlocked(twin, step.code.routers[twin].call)
                answers += [m for m in mentions_of(step, twin, "label") if m.label == old]
                step.want.routers[router_id(twin)] = {
                    replace(edge, label=new) if edge.label == old else edge for edge in twin.edges
                }
            else:
                change_table(step, twin, TableChange(relabel={old: new}))
            answers += [] if is_placeholder(step, twin) else own
        for mention in answers:
            if not isinstance(getattr(mention.literal and mention.literal.node, "value", ""), str):
                raise EditRefused(f"The label {old} is not text ({where(mention.use)}).")
        respell_all(step, answers, new)
        rename_side_uses(step, answers, old, new)
        if not step.code.routers[router].understood:
            step.notices.append(
                f"{router.name} ({where(function)}) works out its answer. See that it now gives "
                f'"{new}" where it gave "{old}".'
            )
