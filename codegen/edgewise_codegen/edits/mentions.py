"""Change and remove the places that name a node or a label."""

import ast
from collections import defaultdict
from collections.abc import Iterable

from edgewise_codegen.edits import syntax
from edgewise_codegen.edits.items import Container, Items
from edgewise_codegen.edits.kinds import EditRefused
from edgewise_codegen.edits.lookup import where
from edgewise_codegen.edits.step import Step
from edgewise_codegen.edits.style import string_literal
from edgewise_codegen.model import Mention, Site

_DISPLAYS = (ast.List, ast.Tuple, ast.Set, ast.Dict)


def respell(step: Step, site: Site, text: str) -> None:
    """Make the expression at `site` the string `text`, in the quotes that it has now."""
    patch = step.patch(site)
    code = patch.code(site.node)
    if not isinstance(site.node, ast.Constant) or not isinstance(site.node.value, str):
        patch.replace(site.node, patch.style.string(text))
    elif syntax.ancestors(site.source, site.node):
        forced = any(mark in site.node.value for mark in "'\"")
        patch.replace(site.node, string_literal(text, patch.style.quote if forced else code[-1]))
    else:
        # Inside a quoted annotation, where only the whole string has a position.
        quote = "'" if code[-1] == '"' else '"'
        old = string_literal(site.node.value, quote)
        patch.replace(site.node, code.replace(old, string_literal(text, quote)))


def spelling(step: Step, mention: Mention, renamed: Iterable[Mention]) -> Site:
    """Where to rename a mention: at its constant, if only `renamed` use that; else in place."""
    literal, use = mention.literal, mention.use
    if literal is None or literal.node is use.node:
        return use
    name = syntax.last_name(use.node)
    if name is None or (literal.scope is not None and _is_reassigned(literal, name)):
        return literal
    uses = {other.use.node for other in renamed}
    if any(m.literal and m.literal.node is literal.node for m in _others(step, uses)):
        return use
    if isinstance(use.node, ast.Attribute) and name == "value":
        return literal
    sources = step.draft.module.sources.values()
    trees: Iterable[ast.AST] = (s for one in sources for s in syntax.statements_with(one, name))
    if literal.scope and isinstance(use.node, ast.Name):
        trees = [literal.scope]
    return use if any(node for tree in trees for node in _loads(tree, name, uses)) else literal


def _others(step: Step, uses: set[ast.expr | ast.stmt]) -> Iterable[Mention]:
    return (mention for mention in step.code.mentions if mention.use.node not in uses)


def _loads(node: ast.AST, name: str, skipped: set[ast.expr | ast.stmt]) -> Iterable[ast.AST]:
    if node not in skipped:
        if syntax.last_name(node) == name and isinstance(getattr(node, "ctx", None), ast.Load):
            yield node
        for child in ast.iter_child_nodes(node):
            yield from _loads(child, name, skipped)


def _is_reassigned(literal: Site, name: str) -> bool:
    """Whether `name` is a variable that holds different values, rather than a constant."""
    assert literal.scope is not None
    stores = [
        node
        for node in ast.walk(literal.scope)
        if isinstance(node, ast.Name) and node.id == name and isinstance(node.ctx, ast.Store)
    ]
    direct = getattr(literal.statement, "value", None) is literal.node
    return len(stores) > 1 or not direct


def respell_all(step: Step, mentions: list[Mention], text: str) -> None:
    sites: dict[ast.AST, Site] = {}
    at_constant: dict[ast.AST, bool] = {}
    for mention in mentions:
        literal = mention.literal or mention.use
        if literal.node not in at_constant or mention.use.node is literal.node:
            at_constant[literal.node] = spelling(step, mention, mentions).node is literal.node
        site = literal if at_constant[literal.node] else mention.use
        sites[site.node] = site
    for site in sites.values():
        respell(step, site, text)


def container_of(site: Site) -> Container | None:
    """The display or `Literal[...]` that `site` is an item of."""
    match syntax.ancestors(site.source, site.node):
        case [ast.Tuple(), ast.Subscript() as outer, *_] | [ast.Subscript() as outer, *_]:
            return outer if syntax.is_generic(outer, "Literal") else None
        case [parent, *_] if isinstance(parent, _DISPLAYS):
            return parent
    return None


def _is_variable(step: Step, mention: Mention) -> bool:
    """Whether a name is given to `goto=` by a function's variable that serves nothing else."""
    use, literal = mention.use, mention.literal
    if literal is None or literal.scope is None or not isinstance(use.node, ast.Name):
        return False
    gotos = {other.use.node for other in step.code.mentions if other.role == "goto"}
    given = isinstance(syntax.ancestors(use.source, use.node)[0], ast.keyword)
    return (
        given and literal.scope is use.scope and not any(_loads(literal.scope, use.node.id, gotos))
    )


def remove_mentions(step: Step, mentions: Iterable[Mention]) -> None:
    """Take names out of lists and `Literal` types, and `goto=` out of commands."""
    doomed: dict[Container, set[ast.AST]] = defaultdict(set)
    sites: dict[Container, Site] = {}
    for mention in mentions:
        use = mention.use
        if mention.role == "goto" and _is_variable(step, mention):
            assert mention.literal
            step.patch(mention.literal).replace(mention.literal.node, "[]")
            continue
        parents = syntax.ancestors(use.source, use.node)
        item: ast.AST = use.node
        container = container_of(use) if mention.role != "send" else None
        if isinstance(container, ast.Dict) and use.node in container.keys:
            item = container.values[container.keys.index(use.node)]
        elif mention.role == "goto" and container is None:
            match parents:
                case [ast.keyword("goto") as item, ast.Call() as container, *_]:
                    pass
                case [ast.IfExp(), *_]:
                    step.patch(use).replace(use.node, "[]")
                    continue
        if container is None:
            verb = "sends to" if mention.role == "send" else "names"
            raise EditRefused(
                f'The code at {where(use)} {verb} "{mention.node or mention.label}", and would '
                "stop working. Change that code first."
            )
        doomed[container].add(item)
        sites[container] = use
    for container, members in doomed.items():
        items = Items.of(step.patch(sites[container]), container)
        if isinstance(container, ast.Subscript) and members.issuperset(items.nodes):
            items.patch.replace(container, "str")
        else:
            items.remove(members)
