"""Where a name that a function answers with is also compared, or used as data."""

import ast
from collections.abc import Iterator

from edgewise_codegen.edits import syntax
from edgewise_codegen.edits.lookup import functions_of, where
from edgewise_codegen.edits.mentions import respell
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
    if not isinstance(helper, Definition) or helper in functions:
        return
    others = {site.node for site in functions_of(step.code)} - functions
    for source in step.draft.module.sources.values():
        for name in syntax.references(source, helper.name):
            if others.intersection(syntax.ancestors(source, name)):
                yield Site(source, name, literal.statement, literal.scope)


def rename_side_uses(step: Step, mentions: list[Mention], old: str, new: str) -> None:
    """Let comparisons follow a renamed answer, and tell of the places that get the new text."""
    places = []
    for use in side_uses(step, mentions):
        match syntax.ancestors(use.source, use.node):
            case [ast.Compare(left, _, rest), *_]:
                for item in (i for side in (left, *rest) for i in getattr(side, "elts", [side])):
                    if isinstance(item, ast.Constant) and item.value == old:
                        respell(step, use.at(item), new)
            case _:
                places.append(where(use))
    if places:
        listed = ", ".join(dict.fromkeys(places))
        step.notices.append(f'The code at {listed} also uses this answer, and now gets "{new}".')
