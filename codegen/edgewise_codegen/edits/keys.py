"""Add and remove state keys, and change their types and reducers."""

import ast

from edgewise.errors import did_you_mean
from edgewise.graph.topology import Key
from edgewise_codegen.edits import syntax
from edgewise_codegen.edits.draft import Draft
from edgewise_codegen.edits.expressions import parse_expression, require_names
from edgewise_codegen.edits.functions import add_definitions, function_name, is_identifier
from edgewise_codegen.edits.items import Items
from edgewise_codegen.edits.key_uses import key_uses, state_functions
from edgewise_codegen.edits.kinds import (
    AddKey,
    EditRefused,
    RemoveKey,
    SetKeyType,
    SetReducer,
)
from edgewise_codegen.edits.lookup import where
from edgewise_codegen.edits.shape import squeezed
from edgewise_codegen.edits.step import Step
from edgewise_codegen.model import Site

_WRAPPERS = ("NotRequired", "Required", "ReadOnly")
_ANY_ITEMS = {
    "list": "list[Any]",
    "set": "set[Any]",
    "dict": "dict[str, Any]",
    "tuple": "tuple[Any, ...]",
}
_EMPTY = {"str": "''", "int": "0", "float": "0.0", "bool": "False", "Any": "None"}
# A LangGraph module may run where Edgewise is not installed.
_STANDARD_REDUCERS = {"append": "operator.add", "merge": "operator.or_"}


def add_key(draft: Draft, edit: AddKey) -> None:
    check_new_key(draft.look(edit.graph), edit.name)
    own_state(draft, edit.graph)
    with draft.step(edit.graph) as step:
        site, _ = state_class(step)
        kind = _fitted(_parse_type(edit.type), edit.reducer)
        default = None
        if step.code.state.kind in ("dataclass", "pydantic"):
            kind, default = _with_default(step, kind, site)
        annotation = _source(step, kind, site)
        reducer = edit.reducer and _reducer(step, edit.reducer, site)
        if reducer:
            annotation = f"{step.imported('typing', 'Annotated', site)}[{annotation}, {reducer}]"
        line = f"{edit.name}: {annotation}" + (f" = {default}" if default else "")
        declare(step, [line])
        step.want.keys[edit.name] = squeezed(reducer or None)


def declaration_like(step: Step, statement: ast.AnnAssign, same_kind: bool) -> str:
    """A key as another class declares it, with a default if this kind of class needs one."""
    site, _ = state_class(step)
    style, bare = step.patch(site).style, _layers(statement.annotation)[1]
    annotation = style.expression(statement.annotation)
    default = style.expression(statement.value) if same_kind and statement.value else None
    if default is None and step.code.state.kind in ("dataclass", "pydantic"):
        kind, default = _with_default(step, bare, site)
        annotation = annotation.replace(style.expression(bare), style.expression(kind), 1)
    return f"{ast.unparse(statement.target)}: {annotation}" + (f" = {default}" if default else "")


def declare(step: Step, lines: list[str]) -> None:
    """Add declarations to the state's class, after its last key."""
    site, state = state_class(step)
    patch, body = step.patch(site), state.body
    keys = [index for index, member in enumerate(body) if isinstance(member, ast.AnnAssign)]
    last = body[keys[-1] if keys else 0]
    if keys and keys[-1] + 1 < len(body) and _is_text(body[keys[-1] + 1]):
        last = body[keys[-1] + 1]
    if isinstance(last, ast.Pass) or ast.unparse(last) == "...":
        patch.replace(last, lines[0])
        patch.add_after(last, lines[1:])
    elif keys or _is_text(last):
        patch.add_after(last, lines, blank_lines=0 if keys else 1)
    else:
        patch.add_before(last, patch.indented([*lines, ""], patch.span(last).start))


def _is_text(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Expr) and isinstance(getattr(statement.value, "value", 0), str)


def own_state(draft: Draft, graph: str) -> None:
    """Give a graph that uses the library's `MessagesState` a subclass to add keys to."""
    code = draft.look(graph).code
    schema = code.creation.arguments.get("state_schema")
    if code.state.site or schema is None or syntax.last_name(schema) != "MessagesState":
        return
    with draft.step(graph) as step:
        patch, name = step.patch(code.creation.site), function_name(step, "State")
        add_definitions(step, [f"class {name}({patch.code(schema)}):\n{patch.style.indent}pass"])
        patch.replace(schema, name)
        step.notices.append(
            f"The state is now {name}, which extends MessagesState. A function sees its keys "
            f"once it takes `state: {name}`."
        )


def state_class(step: Step) -> tuple[Site, ast.ClassDef]:
    site = step.code.state.site
    if site is None or not isinstance(site.node, ast.ClassDef):
        raise EditRefused(
            f"The state ({where(step.code.creation.site)}) is not a class of this project, so its "
            "keys can only be changed in the code."
        )
    return site, site.node


def check_new_key(step: Step, name: str) -> None:
    if not is_identifier(name) or (name.startswith("_") and step.code.state.kind == "pydantic"):
        raise EditRefused(
            f'"{name}" cannot name a key. Start with a letter, use only letters, digits and _, '
            "and avoid Python's keywords."
        )
    if name in step.want.keys:
        raise EditRefused(f'The state already has a key "{name}".')


def declaration_of(step: Step, name: str) -> tuple[Key, Site, ast.AnnAssign]:
    keys = {key.name: key for key in step.graph.topology.keys}
    if name not in keys:
        raise EditRefused(f'The state has no key "{name}".{did_you_mean(name, keys)}')
    site = step.code.state.keys[name].site
    if site is None or not isinstance(site.node, ast.AnnAssign):
        raise EditRefused(f'The key "{name}" is not declared in a class of this project.')
    return keys[name], site, site.node


def remove_key(draft: Draft, edit: RemoveKey) -> None:
    with draft.step(edit.graph) as step:
        _, site, statement = declaration_of(step, edit.name)
        step.patch(site).drop(statement)
        del step.want.keys[edit.name]
        if uses := key_uses(step, state_functions(step), edit.name):
            step.notices.append(f'"{edit.name}" is still used at {where(*uses)}.')


def set_key_type(draft: Draft, edit: SetKeyType) -> None:
    with draft.step(edit.graph) as step:
        key, site, statement = declaration_of(step, edit.name)
        kind = _parse_type(edit.type)
        annotated, bare = _layers(statement.annotation)
        _check_visible(key, annotated, site)
        at = site.at(syntax.top_statement(site.source, statement.lineno))
        step.patch(site).replace(bare, _source(step, _fitted(kind, key.reducer), at))
        _refit_default(step, statement, _fitted(kind, key.reducer), site)


def set_reducer(draft: Draft, edit: SetReducer) -> None:
    with draft.step(edit.graph) as step:
        key, site, statement = declaration_of(step, edit.name)
        patch, old = step.patch(site), step.code.state.keys[key.name].reducer
        annotated, bare = _layers(statement.annotation)
        _check_visible(key, annotated, site)
        reducer = _reducer(step, edit.reducer, site) if edit.reducer else None
        kind = _fitted(bare, edit.reducer)
        text = patch.code(bare) if kind is bare else _source(step, kind, site)
        step.want.keys[key.name] = squeezed(reducer)
        if kind is not bare:
            _refit_default(step, statement, kind, site)
        if annotated is None:
            if reducer:
                wrapper = step.imported("typing", "Annotated", site)
                patch.replace(bare, f"{wrapper}[{text}, {reducer}]")
            return
        items = Items.of(patch, annotated)
        patch.replace(bare, text)
        if reducer and old:
            patch.replace(old.node, reducer)
        elif reducer:
            items.append(reducer)
        elif old and len(items.nodes) > 2:
            items.remove([old.node])
        elif old:
            patch.replace(annotated, patch.text[slice(*items.spans[0])])


def _layers(annotation: ast.expr) -> tuple[ast.Subscript | None, ast.expr]:
    """A key's `Annotated[...]`, if it has one, and the type inside all that wraps it."""
    annotated = None
    while isinstance(annotation, ast.Subscript):
        if syntax.is_generic(annotation, "Annotated") and isinstance(annotation.slice, ast.Tuple):
            annotated, annotation = annotation, annotation.slice.elts[0]
        elif syntax.last_name(annotation.value) in _WRAPPERS:
            annotation = annotation.slice
        else:
            break
    return annotated, annotation


def _check_visible(key: Key, annotated: ast.Subscript | None, site: Site) -> None:
    if key.reducer and annotated is None:
        raise EditRefused(
            f'The type of "{key.name}" ({where(site)}) is an alias that holds its reducer. Change '
            "the alias in the code."
        )


def _parse_type(text: str) -> ast.expr:
    def check(node: ast.expr) -> ast.expr:
        match node:
            case ast.Name(name) if name in _ANY_ITEMS:
                return parse_expression(_ANY_ITEMS[name], "type")
            case ast.Name() | ast.Attribute() | ast.Constant(None | str()):
                return node
            case ast.Constant(value) if value is ...:
                return node
            case ast.BinOp(left, ast.BitOr(), right):
                return ast.BinOp(check(left), ast.BitOr(), check(right))
            case ast.Subscript(value, inner) if syntax.last_name(value) != "Annotated":
                literal = syntax.last_name(value) == "Literal"
                return node if literal else ast.Subscript(value, check(inner), ast.Load())
            case ast.Tuple(members) | ast.List(members):
                return type(node)([check(member) for member in members], ast.Load())
        raise EditRefused(f'"{text}" is not a type, such as str, list[str] or int | None.')

    node = parse_expression(text, "type")
    if isinstance(node, ast.Tuple | ast.List):
        raise EditRefused(f'"{text}" is not one type. For a choice, write int | str.')
    return check(node)


def _outer(kind: ast.expr) -> str:
    return syntax.last_name(kind.value if isinstance(kind, ast.Subscript) else kind) or ""


def _fitted(kind: ast.expr, reducer: str | None) -> ast.expr:
    """The type that a key with this reducer holds: `append` gives a list, `merge` a dict."""
    plain = _outer(kind) in ("str", "int", "float", "bool", "Any")
    if reducer == "append" and (plain or _outer(kind).lower() == "dict"):
        return parse_expression(f"list[{ast.unparse(kind)}]", "type")
    if reducer == "merge" and (plain or _outer(kind).lower() == "list"):
        return parse_expression(f"dict[str, {ast.unparse(kind)}]", "type")
    return kind


def _source(step: Step, node: ast.expr, at: Site) -> str:
    copy = parse_expression(ast.unparse(node), "type")
    require_names(step, copy, at)
    return step.patch(at).style.expression(copy)


def _reducer(step: Step, text: str, at: Site) -> str:
    bound = syntax.binding(at.source, text) if text.isidentifier() else None
    if step.graph.dialect == "langgraph" and text in _STANDARD_REDUCERS and not bound:
        step.notices.append(f"LangGraph has no {text}, so the key uses {_STANDARD_REDUCERS[text]}.")
        text = _STANDARD_REDUCERS[text]
    node = parse_expression(text, "reducer")
    if not isinstance(node, ast.Name | ast.Attribute | ast.Lambda | ast.Call):
        raise EditRefused(f'"{text}" is not a reducer: name a function of the old and new value.')
    return _source(step, node, at)


def _with_default(step: Step, kind: ast.expr, at: Site) -> tuple[ast.expr, str]:
    """A type and a starting value for a field, so that input without it stays valid."""
    outer = _outer(kind)
    if outer in _EMPTY:
        return kind, _source(step, parse_expression(_EMPTY[outer], "value"), at)
    if outer.lower() in _ANY_ITEMS:
        pydantic = step.code.state.kind == "pydantic"
        field = step.imported(
            *(("pydantic", "Field") if pydantic else ("dataclasses", "field")), at
        )
        return kind, f"{field}(default_factory={outer.lower()})"
    if outer == "Optional" or ast.unparse(kind).endswith("| None"):
        return kind, "None"
    return ast.BinOp(kind, ast.BitOr(), ast.Constant(None)), "None"


def _refit_default(step: Step, statement: ast.AnnAssign, kind: ast.expr, at: Site) -> None:
    """An empty default follows the type; one that the user chose gets a notice."""
    if statement.value is None:
        return
    written = ast.unparse(statement.value)
    empty = written in _EMPTY.values() or written.lower() in (
        f"field(default_factory={name})" for name in _ANY_ITEMS
    )
    if empty and (fitting := _with_default(step, kind, at))[0] is kind:
        step.patch(at).replace(statement.value, fitting[1])
    else:
        step.notices.append(f"See that the default {written} ({where(at)}) fits the new type.")
