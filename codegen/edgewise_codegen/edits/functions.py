"""Name and write the functions behind nodes and routers."""

import ast
import builtins
import keyword
import re
import unicodedata
from collections.abc import Container
from itertools import chain, count, islice

from edgewise_codegen.edits import syntax
from edgewise_codegen.edits.imports import LANGGRAPH_HOMES
from edgewise_codegen.edits.patch import gap, wrappable
from edgewise_codegen.edits.step import Step
from edgewise_codegen.model import Definition, Site

# Names that later edits may import, that a function's parameter has, or that linters reject.
_RESERVED = frozenset(
    (*dir(builtins), *keyword.kwlist, *LANGGRAPH_HOMES, "state", "l", "I", "O")
) | {"Annotated", "Any", "Literal", "append", "merge", "operator"}
_LONGEST_NAME = 48


def is_identifier(name: str) -> bool:
    """Whether `name` is written and read back as itself, inside a class too."""
    stable = unicodedata.normalize("NFKC", name) == name and not name.startswith("__")
    return name.isidentifier() and stable and not keyword.iskeyword(name)


def is_free(name: str, at: Site) -> bool:
    """Whether a new top-level `name` would hide nothing, and could be seen from `at`."""
    if name in _RESERVED or syntax.binding(at.source, name):
        return False
    return not any(syntax.references(at.source, name)) and name not in syntax.local_names(at.scope)


def numbered(base: str, taken: Container[str] = (), at: Site | None = None) -> str:
    """`base`, or else the first of `base_2`, `base_3` and so on, not taken and free at a site."""
    stem = re.sub(r"_\d+$", "", base)
    names = chain([base], (f"{stem}_{number}" for number in count(2)))
    return next(name for name in names if name not in taken and (at is None or is_free(name, at)))


def identifier_for(text: str, kind: str = "node") -> str:
    """A name for a function, as near to `text` as Python allows."""
    letters = unicodedata.normalize("NFKC", text)
    name = "".join(c if f"_{c}".isidentifier() else " " for c in letters)
    name = "_".join(name.split())[:_LONGEST_NAME].strip("_")
    if not is_identifier(name) and name not in _RESERVED:
        return f"{kind}_{name}".rstrip("_")
    return f"{name}_{kind}" if name in _RESERVED else name


def function_name(step: Step, text: str, kind: str = "node") -> str:
    return numbered(identifier_for(text, kind), at=step.code.creation.site)


def state_type(step: Step) -> str | None:
    """The state's class as a new top-level function can name it."""
    site = step.code.creation.site
    schema = step.code.creation.arguments.get("state_schema")
    if isinstance(schema, ast.Name) and schema.id not in syntax.local_names(site.scope):
        bound = syntax.binding(site.source, schema.id)
        if bound and bound.lineno < syntax.top_statement(site.source, site.node.lineno).lineno:
            return schema.id
    return None


def add_definitions(step: Step, texts: list[str], after_line: int = 0) -> None:
    """Put top-level code above the builder and below the last function, the state and a line."""
    if not texts:
        return
    site = step.code.creation.site
    patch, body = step.patch(site), site.source.tree.body
    top = syntax.top_statement(site.source, site.node.lineno)
    state = (name := state_type(step)) and syntax.binding(site.source, name)
    floor = max(after_line, state.lineno if state else 0)
    text = "".join(gap(2) + piece + "\n" for piece in texts) + gap(2)
    for statement in reversed(body[: body.index(top)]):
        if statement.lineno < floor:
            break
        if isinstance(statement, Definition | ast.ClassDef):
            below = patch.next_line(patch.span(statement).end)
            while patch.text.startswith((" ", "\t"), below):
                below = patch.next_line(below)
            patch.splice(below, below, text)
            return
    patch.add_before(top, text)


def add_function(step: Step, name: str, returns: str, result: str) -> None:
    site = step.code.creation.site
    state = state_type(step)
    header = f"def {name}(state{f': {state}' if state else ''}) -> {returns}:"
    add_definitions(step, [wrappable(f"{header}\n{step.patch(site).style.indent}return {result}")])
    step.generated.add((site.source.path, name))


def update_type(step: Step) -> str:
    """What a node may be declared to return: the state, if all of its keys are optional."""
    site, state = step.code.state.site, state_type(step)
    if state and site and isinstance(site.node, ast.ClassDef):
        partial = any(ast.unparse(option) == "total=False" for option in site.node.keywords)
        if partial and [syntax.last_name(base) for base in site.node.bases] == ["TypedDict"]:
            return state
    return "dict[str, object]"


def spare_function(step: Step, name: str) -> bool:
    """Whether `name` is a function of the state, above the builder, that nothing uses."""
    site = step.code.creation.site
    found = syntax.binding(site.source, name)
    if not isinstance(found, Definition) or found.decorator_list:
        return False
    parameter = syntax.state_parameter(found)
    if parameter is None or any(syntax.references(site.source, name)):
        return False
    typed = parameter.annotation and ast.unparse(parameter.annotation) == state_type(step)
    visible = found.lineno < site.node.lineno and name not in syntax.local_names(site.scope)
    return visible and bool(typed or parameter.arg == "state")


def only_result(step: Step, function: Site) -> ast.expr | None:
    """The value of a function that is one `return` and nothing more, not even a comment."""
    match function.node:
        case ast.FunctionDef(body=[ast.Return(value)], decorator_list=[]):
            patch = step.patch(function)
            start, end = patch.span(function.node)
            return None if patch.comments(start, patch.next_line(end)) else value
    return None


def is_own(step: Step, function: Site | None) -> bool:
    """Whether an edit wrote this function, and only one place uses it."""
    if function is None or not isinstance(function.node, Definition):
        return False
    name = function.node.name
    if (function.source.path, name) not in step.draft.generated:
        return False
    return len(list(islice(syntax.references(function.source, name), 2))) == 1
