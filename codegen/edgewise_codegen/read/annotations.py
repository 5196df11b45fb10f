"""What type annotations say: the names in a `Literal`, and the state's keys and reducers."""

import ast
from dataclasses import dataclass, field, replace

from edgewise.graph.topology import Key
from edgewise_codegen.model import KeyCode, Site, StateCode, StateKind
from edgewise_codegen.read.classes import attribute, enum_members, fields, is_dataclass, lineage
from edgewise_codegen.read.expressions import evaluate
from edgewise_codegen.read.frames import Frame
from edgewise_codegen.read.imports import engine_name
from edgewise_codegen.read.values import (
    UNKNOWN,
    Class,
    Const,
    External,
    Function,
    Instance,
    Made,
    Table,
    Value,
    force,
    members,
)

_ANNOTATED = "typing.Annotated[]"
_WRAPPERS = (_ANNOTATED, "typing.Required[]", "typing.NotRequired[]", "typing.ReadOnly[]")
_KEYLESS_BASES = ("typing.TypedDict", "typing.Generic[]", "pydantic.BaseModel", "builtins.object")
_MESSAGES = Key("messages", "list[AnyMessage]", "add_messages")


def annotation_value(frame: Frame, annotation: ast.expr, statement: ast.stmt) -> Value:
    if type(annotation) is ast.Name:
        return force(frame.lookup(annotation.id))
    inner = frame.inner()
    inner.statement = statement
    if not (isinstance(annotation, ast.Constant) and isinstance(annotation.value, str)):
        return force(evaluate(inner, annotation))
    try:
        quoted = ast.parse(annotation.value.strip(), mode="eval").body
    except (SyntaxError, ValueError, MemoryError):
        return UNKNOWN
    # Nothing inside the quotes has a place of its own, so it all stands for the whole string.
    for node in ast.walk(quoted):
        ast.copy_location(node, annotation)
    return force(evaluate(inner, quoted))


def return_type(function: Function) -> Value:
    function = function.wraps or function
    node = function.node
    if isinstance(node, ast.Lambda) or node.returns is None:
        return UNKNOWN
    return annotation_value(function.closure, node.returns, node)


def input_type(function: Function) -> Value | None:
    """The annotation of the parameter that takes the state, if there is one."""
    node = function.node
    parameters = (node.args.posonlyargs + node.args.args)[len(function.args) :]
    if isinstance(node, ast.Lambda) or not parameters or not parameters[0].annotation:
        return None
    return annotation_value(function.closure, parameters[0].annotation, node)


def is_literal(value: Value) -> bool:
    return type(value) is Made and value.maker == "typing.Literal[]"


def literal_names(value: Value, inside: str | None = None, depth: int = 6) -> list[Value]:
    """The items of every `Literal` in a type; with `inside`, only of those within that generic."""
    value = force(value)
    if type(value) is not Made or not depth:
        return []
    if is_literal(value) and not inside:
        return [
            name
            for argument in value.args
            for name in literal_names(argument, None, depth - 1) or members(argument)
        ]
    if inside and engine_name(value.maker) == f"{inside}[]":
        inside = None
    return [name for argument in value.args for name in literal_names(argument, inside, depth - 1)]


@dataclass(slots=True)
class Schema:
    keys: dict[str, Key] = field(default_factory=dict)
    code: StateCode = field(default_factory=StateCode)


def read_schema(value: Value) -> Schema:
    match force(value):
        case Class() as state if enum_members(state) is None:
            return _class_schema(state)
        case External(name) if engine_name(name) == "MessagesState":
            code = StateCode("typeddict", None, {"messages": _messages_code(name)}, True)
            return Schema({"messages": _MESSAGES}, code)
        case Made("typing.TypedDict", [_, Table(exact=True) as table]):
            return _call_schema(table)
        case _:
            return Schema()


def _messages_code(base: str) -> KeyCode:
    return KeyCode(None, reducer_name=f"{base.rpartition('.')[0]}.add_messages")


def _class_schema(state: Class) -> Schema:
    classes, foreign = lineage(state)
    keys: dict[str, Key] = {}
    codes: dict[str, KeyCode] = {}
    chat = [name for name in foreign if engine_name(name) == "MessagesState"]
    if chat:
        keys["messages"], codes["messages"] = _MESSAGES, _messages_code(chat[0])
    for name, (owner, statement) in fields(state).items():
        if "ClassVar" not in ast.unparse(statement.annotation):
            frame = owner.frame.parent or owner.frame
            site = Site(frame.source, statement, statement, frame.scope)
            value = annotation_value(frame, statement.annotation, statement)
            keys[name], code = _key(name, value, statement.annotation)
            codes[name] = replace(code, site=site, default=statement.value)
    kind: StateKind = "other"
    if chat or "typing.TypedDict" in foreign:
        kind = "typeddict"
    elif any(name.startswith("pydantic.") for name in foreign):
        kind = "pydantic"
    elif any(map(is_dataclass, classes)):
        kind = "dataclass"
    closed = kind != "other" and all(name in _KEYLESS_BASES or name in chat for name in foreign)
    closed &= not any(isinstance(part, ast.If | ast.Try) for of in classes for part in of.node.body)
    return Schema(keys, StateCode(kind, state.site, codes, closed))


def _call_schema(table: Table) -> Schema:
    """`TypedDict("State", {...})`."""
    if not (table.site and isinstance(display := table.site.node, ast.Dict)):
        return Schema()
    keys: dict[str, Key] = {}
    codes: dict[str, KeyCode] = {}
    for (name, (_, value)), annotation in zip(table.entries.items(), display.values, strict=False):
        keys[str(name)], codes[str(name)] = _key(str(name), force(value), annotation)
    return Schema(keys, StateCode("typeddict", None, codes, True))


def _key(name: str, value: Value, annotation: ast.expr) -> tuple[Key, KeyCode]:
    annotated: tuple[list[ast.expr], ...] = ()
    while type(value) is Made and value.maker in _WRAPPERS and value.args:
        written = value.site.node
        if value.maker == _ANNOTATED and isinstance(written, ast.Subscript):
            parts = written.slice.elts if isinstance(written.slice, ast.Tuple) else []
            annotated = (parts, *annotated)
            for part, extra in reversed(list(zip(parts, value.args, strict=False))[1:]):
                if _may_reduce(extra := force(extra)):
                    function = extra
                    if type(extra) is Instance:
                        function = attribute(extra.of.frame.world, extra, "__call__")
                    return Key(name, ast.unparse(parts[0]), _reducer_text(part)), KeyCode(
                        None,
                        annotation,
                        reducer=value.site.at(part),
                        reducer_name=extra.name if type(extra) is External else None,
                        reducer_function=function.site if type(function) is Function else None,
                        annotated=annotated,
                    )
        value = force(value.args[0])
    return Key(name, ast.unparse(annotation)), KeyCode(None, annotation, opaque=_opaque(value))


def _reducer_text(written: ast.expr) -> str:
    match written:
        # What an export to LangGraph puts around a reducer.
        case ast.Call(ast.Name("Reduced"), [_, reducer]) | ast.Call(ast.Name("on_copy"), [reducer]):
            return _reducer_text(reducer)
    return ast.unparse(written)


def _may_reduce(extra: Value) -> bool:
    return type(extra) is not Const and not (type(extra) is Made and extra.maker.endswith("Field"))


def _opaque(value: Value) -> bool:
    """Whether the type is an alias that cannot be seen, and so might carry a reducer."""
    if type(value) is External:
        return not value.name.startswith(("builtins.", "typing.", "datetime.", "pathlib."))
    return value is UNKNOWN
