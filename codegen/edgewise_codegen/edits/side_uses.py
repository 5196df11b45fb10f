"""Where a name that a function answers with is also compared, or used as data."""

import ast
from collections.abc import Iterator

from edgewise_codegen.edits import syntax
from edgewise_codegen.edits.lookup import functions_of, where
from edgewise_codegen.edits.mentions import respell
from edgewise_codegen.edits.shape import shown
from edgewise_codegen.edits.step import Step
from edgewise_codegen.model import Definition, Mention, Site

_ANSWERS = ("return", "goto", "send")


def side_uses(step: Step, mentions: list[Mention]) -> Iterator[Site]:
    """Other reads of the variables, and other calls of the helpers, that carry these answers."""
    answers = [m for m in mentions if m.role in _ANSWERS and m.literal]
    routing = {m.use.node for m in step.code.mentions if m.role in _ANSWERS} if answers else set()
    for mention in answers:
        assert mention.literal
        yield from _other_reads(mention, mention.literal, routing)
        yield from _other_calls(step, mention.literal)
        # One read is that which gives the answer.
        if len(reads := container_uses(step, mention.literal)) > 1:
            yield from reads
    for mention in mentions:
        if mention.role == "label":
            yield from container_uses(step, mention.use)


def container_uses(step: Step, site: Site) -> list[Site]:
    """If `site` is in a list or dict that a variable holds, its reads apart from the wiring."""
    match site.statement:
        case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(ast.Name(name), _, value):
            if not isinstance(value, ast.List | ast.Tuple | ast.Set | ast.Dict):
                return []
        case _:
            return []
    tables = {router.call.arguments.get("path_map") for router in step.code.routers.values()}
    found = syntax.references(site.source, name) if site.scope is None else ast.walk(site.scope)
    return [
        site.at(use)
        for use in found
        if isinstance(use, ast.Name) and use.id == name and isinstance(use.ctx, ast.Load)
        if use not in tables
    ]


def _other_reads(
    mention: Mention, literal: Site, routing: set[ast.expr | ast.stmt]
) -> Iterator[Site]:
    carriers = [(mention.use, mention.use.node)]
    carriers += [(literal, target) for target in getattr(literal.statement, "targets", ())]
    for site, variable in carriers:
        if (
            site.scope
            and isinstance(variable, ast.Name)
            and variable.id in syntax.local_names(site.scope)
        ):
            for node in ast.walk(site.scope):
                match node:
                    case ast.Name(variable.id, ast.Load()) if node not in routing:
                        yield site.at(node)
                    case ast.Return(ast.Name() as returned):
                        routing.add(returned)
                    case ast.keyword("goto", passed):
                        routing.add(passed)


def _other_calls(step: Step, literal: Site) -> Iterator[Site]:
    helper = literal.scope
    owners = {m.owner for m in step.code.mentions if m.literal and m.literal.node is literal.node}
    parts = [
        step.code.nodes[o] if isinstance(o, str) else step.code.routers[o] for o in owners if o
    ]
    functions = {part.function.node for part in parts if part.function}
    if not isinstance(helper, Definition):
        return
    others = {site.node for site in functions_of(step.code)} - functions
    for source in step.draft.module.sources.values():
        for name in syntax.references(source, helper.name):
            if others.intersection(syntax.ancestors(source, name)):
                yield Site(source, name, literal.statement, literal.scope)


def _compared_with(use: Site) -> list[ast.Constant] | None:
    """The strings that a use is compared with; None if it is used in any other way."""
    match syntax.ancestors(use.source, use.node):
        case [ast.Compare(left, _, rest), *_]:
            sides = [side for side in (left, *rest) if side is not use.node]
            items = [item for side in sides for item in getattr(side, "elts", [side])]
            if all(type(item) is ast.Constant or syntax.last_name(item) == "END" for item in items):
                return [string for side in sides for string in syntax.strings_in(side)]
    return None


def data_uses(step: Step, mentions: list[Mention]) -> list[Site]:
    """The side uses that a rename cannot keep in step."""
    return [use for use in side_uses(step, mentions) if _compared_with(use) is None]


def works_out_goto(step: Step, mention: Mention) -> bool:
    """Whether a name is declared as a target by a node whose `goto` is not all in sight."""
    owner = mention.owner
    declared = mention.role == "declared" and isinstance(owner, str)
    return declared and not step.code.nodes[str(owner)].understood


def rename_side_uses(
    step: Step, mentions: list[Mention], old: str, new: str, *, follow: bool = True
) -> None:
    """Let comparisons `follow` a changed answer, and tell of the places that get the new text."""
    places = []
    for use in side_uses(step, mentions):
        strings = _compared_with(use)
        if strings is None or not follow:
            places.append(use)
            continue
        for string in strings:
            if string.value == old:
                respell(step, use.at(string), new)
    if places:
        step.notices.append(
            f"The code at {where(*places)} also uses this answer, and now gets {shown(new)}."
        )
    step.notices += [
        f"{mention.owner} ({where(mention.use)}) works out its goto. See that it now gives "
        f"{shown(new)} where it gave {shown(old)}."
        for mention in mentions
        if works_out_goto(step, mention)
    ]
