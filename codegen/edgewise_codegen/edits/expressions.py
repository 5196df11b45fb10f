"""Python expressions that the user types into a field: functions, types and reducers."""

import ast
import builtins
import warnings

from edgewise_codegen.edits import syntax
from edgewise_codegen.edits.imports import LANGGRAPH_HOMES
from edgewise_codegen.edits.kinds import EditRefused
from edgewise_codegen.edits.step import Step
from edgewise_codegen.model import Site

_HOMES: dict[str, str | None] = {
    **dict.fromkeys(("Annotated", "Any", "Literal", "NotRequired", "Optional", "Union"), "typing"),
    **dict.fromkeys(("Dict", "List", "Required", "Set", "Tuple"), "typing"),
    **dict.fromkeys(("Callable", "Iterable", "Mapping", "Sequence"), "collections.abc"),
    **dict.fromkeys(("date", "datetime", "timedelta"), "datetime"),
    **dict.fromkeys(("add", "or_"), "operator"),
    **dict.fromkeys(("append", "merge"), "edgewise"),
    "Decimal": "decimal",
    "Path": "pathlib",
    "UUID": "uuid",
    "operator": None,
    "prompt_node": "edgewise.nodes",
}


def parse_expression(text: str, what: str) -> ast.expr:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(text.strip(), mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        raise EditRefused(f'"{text}" is not a {what}: Python cannot read it.') from None


def require_names(step: Step, expression: ast.expr, at: Site) -> None:
    """See that each name in `expression` means something at a site, importing well-known ones."""
    local = syntax.local_names(at.scope)
    for name in list(syntax.free_names(expression)):
        bound = syntax.binding(at.source, name.id)
        if name.id in local or (bound and (at.scope or bound.lineno <= at.node.lineno)):
            continue
        if name.id in LANGGRAPH_HOMES:
            name.id = step.engine_name(name.id, at)
        elif name.id in _HOMES:
            name.id = step.imported(_HOMES[name.id], name.id, at)
        elif bound:
            raise EditRefused(
                f"{name.id} is defined on line {bound.lineno} of {at.source.path.name}, but is "
                f"needed on line {at.node.lineno}. Move it up first."
            )
        elif not hasattr(builtins, name.id):
            raise EditRefused(
                f'{at.source.path.name} has no name "{name.id}". Define or import it there first.'
            )
