"""A router's edges: from its table, else from its `Literal` type, else from its body."""

from typing import Literal

from edgewise.graph.topology import Edge, Router, label_text
from edgewise_codegen.model import Dialect, Role, RouterCode, Site
from edgewise_codegen.read.annotations import input_type, is_literal, literal_names, return_type
from edgewise_codegen.read.behaviour import Behaviour, router_behaviour, started
from edgewise_codegen.read.callables import callable_name
from edgewise_codegen.read.draft import Draft, Step
from edgewise_codegen.read.values import (
    NONE,
    UNKNOWN,
    Const,
    External,
    Items,
    Table,
    Value,
    force,
    members,
    options,
)

Form = Literal["dict", "list", "literal", "none", "unknown"]
Entry = tuple[Value, Value, bool]
"""A label, its target, and whether the table surely holds them."""

_MAYBE = "Whether the table holds this entry is known only when the module runs."


def add_router(draft: Draft, step: Step, source: str, taken: set[tuple[str, str]]) -> None:
    path = step.values.get("path", UNKNOWN)
    behaviour = router_behaviour(draft.world, path)
    function = behaviour.function
    returned = return_type(function) if function else UNKNOWN
    declared = literal_names(returned)
    form, table, entries = _table(step.values.get("path_map", NONE))
    if form == "none":
        form = "literal" if is_literal(returned) else "none"
        answers = [] if form == "literal" else [j.name for j in behaviour.jumps if not j.send]
        entries = [(name, name, True) for name in [*declared, *answers]]
        if not declared and behaviour.lost:
            draft.unknown(step, "path", "Where this router leads", source)
    routes = _routes(draft, step, source, entries, behaviour)
    sends = {
        Edge(source, label_text(j.name.value), "send"): j.name for j in behaviour.jumps if j.send
    }
    name = _unique(_router_name(step, path, draft.dialect), source, taken)
    router = Router(source, name, (*routes, *sends))

    draft.add(router, step)
    for edge, (target, sure) in routes.items():
        entry = step if sure else Step(step.call, step.values, step.doubt or _MAYBE)
        draft.add(edge, entry, target.use)
    for edge, target in sends.items():
        draft.add(edge, step, target.use)
    if function:
        function = function.wraps or function
        draft.definitions[router] = function.site
        if schema := input_type(function):
            draft.inputs.add(schema)
    targets = {edge.label: edge.target for edge in routes}
    mapped = draft.world.labels.setdefault(function.node, set()) if function else set()
    mapped.update(targets)
    draft.code.routers[router] = RouterCode(
        step.call,
        form,
        table,
        function.site if function else None,
        behaviour.understood,
        behaviour.plain,
        behaviour.single and (behaviour.understood or _is_one_label(returned)),
        tuple(started(group, targets) for group in behaviour.together),
        mapped,
        behaviour.keys,
        behaviour.wrapping,
    )
    _mentions(draft, step, router, form, entries, declared, behaviour)


def _is_one_label(returned: Value) -> bool:
    scalar = type(returned) is External and returned.name in ("builtins.str", "builtins.bool")
    return scalar or is_literal(returned)


def _table(given: Value) -> tuple[Form, Site | None, list[Entry]]:
    choices = options(given)
    form: Form = "unknown"
    site = None
    entries: list[Entry] = []
    for choice in choices:
        alone = len(choices) == 1
        match choice:
            case Const(None) if alone:
                form = "none"
            case Table():
                form, site = "dict", choice.site
                for name, (label, value) in choice.entries.items():
                    targets = options(value)
                    sure = alone and len(targets) == 1 and name not in choice.maybe
                    entries += [(label, target, sure) for target in targets]
                entries += [(UNKNOWN, UNKNOWN, False)] if choice.others else []
            case Items():
                form, site = "list", choice.site
                names = members(choice)
                sure = alone and choice.exact and len(names) == len(choice.items)
                entries += [(name, name, sure) for name in names]
            case _:
                entries.append((UNKNOWN, UNKNOWN, False))
    return form, site, entries


def _routes(
    draft: Draft, step: Step, source: str, entries: list[Entry], behaviour: Behaviour
) -> dict[Edge, tuple[Const, bool]]:
    sent = {label_text(jump.name.value) for jump in behaviour.jumps if jump.send}
    answered = {label_text(jump.name.value) for jump in behaviour.jumps if not jump.send}
    routes: dict[Edge, tuple[Const, bool]] = {}
    for label, target, sure in entries:
        if type(label) is not Const or type(target) is not Const or type(target.value) is not str:
            draft.unknown(step, "path_map", "Part of this router's table", source)
        elif target.value not in sent or label_text(label.value) in answered or behaviour.lost:
            edge = Edge(source, target.value, "route", label_text(label.value))
            routes.setdefault(edge, (target, sure))
    return routes


def _router_name(step: Step, path: Value, dialect: Dialect) -> str:
    name = callable_name(force(path))
    if name is None:
        written = step.call.arguments.get("path")
        name = getattr(written, "attr", None) or getattr(written, "id", None)
    if name == "<lambda>":
        return "lambda" if dialect == "edgewise" else "condition"
    return name or "condition"


def _unique(name: str, source: str, taken: set[tuple[str, str]]) -> str:
    candidate, count = name, 1
    while (source, candidate) in taken:
        count += 1
        candidate = f"{name}_{count}"
    taken.add((source, candidate))
    return candidate


def _mentions(
    draft: Draft,
    step: Step,
    router: Router,
    form: Form,
    entries: list[Entry],
    declared: list[Value],
    behaviour: Behaviour,
) -> None:
    for label, target, _ in entries if form in ("dict", "list") else ():
        if type(label) is Const and type(target) is Const:
            text = label_text(label.value)
            if form == "dict":
                draft.mention("label", label, step, None, text, router)
            role: Role = "table" if form == "dict" else "listed"
            draft.mention(role, target, step, label_text(target.value), text, router)
    answers: list[tuple[Role, Value]] = [("literal", name) for name in declared]
    answers += [("send" if jump.send else "return", jump.name) for jump in behaviour.jumps]
    for role, name in answers:
        if type(name) is Const:
            text = label_text(name.value)
            if role == "send":
                draft.mention(role, name, step, text, None, router)
            else:
                node = None if form in ("dict", "unknown") else text
                draft.mention(role, name, step, node, text, router)
