"""Follows a call into the project's own functions and classes, now or when its result is needed."""

import ast
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import islice

from edgewise_codegen.read import containers
from edgewise_codegen.read.classes import attribute, enum_members, fields, lineage
from edgewise_codegen.read.frames import Frame, Names, World
from edgewise_codegen.read.imports import engine_name
from edgewise_codegen.read.library import BUILDER_METHODS, call_builder, call_external, new_builder
from edgewise_codegen.read.values import (
    UNKNOWN,
    Arguments,
    Builder,
    Class,
    Compiled,
    Const,
    External,
    Function,
    Guard,
    Instance,
    Items,
    Lazy,
    Made,
    Method,
    OneOf,
    Table,
    Value,
    force,
    one_of,
    options,
    text_of,
)

MAX_DEPTH = 16
_KEEP_DEFAULTS = ("abc.", "typing.", "builtins.", "pydantic.BaseModel")
_SAME_GRAPH = ("with_config", "with_retry", "with_types", "bind")
_ONLY_READ = ("copy", "get", "items", "keys", "values")
_ONLY_LOOK = ("builtins.print", "builtins.isinstance", "builtins.type", "typing.cast", "logging.")


def pending(value: Value) -> bool:
    return type(value) is Lazy and value.work is not None


def get_attribute(frame: Frame, value: Value, name: str) -> Value:
    if value is UNKNOWN:
        return UNKNOWN
    if pending(value):
        return frame.world.later(lambda: get_attribute(frame, force(value), name))
    found = []
    for option in options(value):
        result = attribute(frame.world, option, name)
        if result is UNKNOWN and type(option) is Instance and name not in option.attributes:
            fallback = attribute(frame.world, option, "__getattr__")
            if type(fallback) is Function:
                result = enter(frame.world, fallback, Arguments([Const(name)], {}, fallback.site))
        if type(result) is Function and result.binding == "property" and result.args:
            result = call_value(frame, result, Arguments([], {}, result.site))
        found.append(result)
    return one_of(found)


def call_method(frame: Frame, receiver: Value, name: str, call: Arguments) -> Value:
    world = frame.world
    if type(receiver) is Builder:
        return call_builder(world, receiver, name, call)
    if pending(receiver) and (world.in_body or name not in BUILDER_METHODS):
        return _unless_needed(frame, call, lambda: call_method(frame, force(receiver), name, call))
    found = []
    choices = options(receiver)
    for option in choices:
        match option:
            case Builder():
                found.append(call_builder(world, option, name, call))
            case Compiled():
                world.may_stop = True
                found.append(option if name in _SAME_GRAPH else UNKNOWN)
            case Made() if name in _SAME_GRAPH:
                found.append(option)
            case Method(builder) if name not in _ONLY_READ:
                # Such as `builder.edges.add(...)`.
                builder.escapes.append(call.site)
            case Const(None) if len(choices) > 1:
                pass
            case Items() | Table() | Const():
                found.append(containers.call_method(world, option, name, call))
            case _:
                found.append(call_value(frame, get_attribute(frame, option, name), call))
    return one_of(found)


def call_value(frame: Frame, callee: Value, call: Arguments) -> Value:
    world = frame.world
    if pending(callee):
        return _unless_needed(frame, call, lambda: call_value(frame, force(callee), call))
    match callee := force(callee):
        case Function(name="only_writes", owner=None) if call.args:
            # An export to LangGraph wraps a subgraph in this, and is drawn like its source.
            return call.args[0]
        case Function() | Class():

            def work(callee: Function | Class = callee) -> Value:
                if isinstance(callee, Class):
                    return instantiate(world, callee, call)
                return enter(world, callee, call)

            # A function inside the one being explored may change that one's variables.
            if (
                world.in_body
                and isinstance(callee, Function)
                and callee.closure.function in world.stack
            ):
                world.may_stop = True
                return work()
            bound = list(callee.args) if isinstance(callee, Function) else []
            if not world.in_body and (callee.site.source is world.root or builders_in(bound)):
                return work()
            return _unless_needed(frame, call, work)
        case External("builtins.getattr") if len(call.args) > 1:
            name = text_of(call.args[1])
            return get_attribute(frame, call.args[0], name) if name else UNKNOWN
        case External("builtins.map") if len(call.args) == 2 and not world.in_body:
            return _mapped(frame, call)
        case External(name):
            if not name.startswith(_ONLY_LOOK):
                escape(frame, call)
            return call_external(frame, name, call)
        case Made(maker) if maker.endswith("[]"):
            return call_external(frame, maker.removesuffix("[]"), call)
        case Made("functools.partial", [first, *args], keywords):
            whole = replace(call, args=[*args, *call.args], keywords={**keywords, **call.keywords})
            return call_value(frame, first, whole)
        case Method(builder, name):
            return call_builder(world, builder, name, call)
        case Instance():
            method = attribute(world, callee, "__call__")
            return call_value(frame, method if type(method) is Function else UNKNOWN, call)
        case OneOf() if world.spend(len(callee.choices)):
            return one_of(call_value(frame, option, call) for option in options(callee))
        case _:
            escape(frame, call)
            return UNKNOWN


def _mapped(frame: Frame, call: Arguments) -> Value:
    world = frame.world
    function, items = call.args
    found, exact = containers.iterate(world, items)

    def work() -> Value:
        results = [call_value(frame, function, replace(call, args=[item])) for item in found]
        return Items(results, world.guards, exact)

    guards = world.guards if exact else (*world.guards, Guard(call.site))
    return world.within(guards, world.stack, False, work)


def _unless_needed(frame: Frame, call: Arguments, work: Callable[[], Value]) -> Value:
    """Put a call off, unless it may wire a builder or is made for its effect on one."""
    world = frame.world
    given = [*call.args, *call.keywords.values()]
    statement = call.site.statement
    for_effect = isinstance(statement, ast.Expr) and statement.value is call.site.node
    if world.in_body:
        world.may_stop = True
        for value in given:
            if for_effect:
                containers.blur(value)
            elif type(value) is Table and value.site and value.site.statement is not statement:
                # The function may take a key out of a dict that is returned afterwards.
                value.filtered |= not isinstance(statement, ast.Return)
    elif builders_in(given) or (for_effect and frame.source is world.root):
        return work()
    return world.later(work)


def builders_in(values: list[Value], depth: int = 2) -> list[Builder]:
    found = []
    for value in values:
        match value.result if type(value) is Lazy else value:
            case (Builder() as builder) | Method(builder) | Instance(builder=Builder() as builder):
                found.append(builder)
            case OneOf(inner) | Items(inner) if depth:
                found += builders_in(inner[:50], depth - 1)
            case Table(entries) if depth:
                found += builders_in(
                    [entry[1] for entry in islice(entries.values(), 50)], depth - 1
                )
            case Instance(attributes=attributes) if depth:
                found += builders_in(list(attributes.values()), depth - 1)
    return found


def escape(frame: Frame, call: Arguments) -> None:
    """Hand values to code that cannot be followed, which may call a lambda that wires."""
    _lose_builders(call)
    world = frame.world
    for value in () if world.in_body else (*call.args, *call.keywords.values()):
        if (
            type(value) is Function
            and value.name == "<lambda>"
            and value.closure.outline.wires(value.node)
        ):
            work = partial(enter, world, value, Arguments([], {}, call.site, open=True))
            world.within((*world.guards, Guard(call.site)), world.stack, False, work)


def _lose_builders(call: Arguments) -> None:
    given = [*call.args, *call.keywords.values()]
    for builder in builders_in([value for value in given if type(value) is not Instance]):
        builder.escapes.append(call.site)


def enter(world: World, function: Function, call: Arguments) -> Value:
    """Work out a function's body for these arguments, and give all that it may return."""
    repeated = world.stack and sum(outer.node is function.node for outer in world.stack) > 1
    if repeated or len(world.stack) >= MAX_DEPTH or not world.spend(_cost(function)):
        _lose_builders(replace(call, args=[*function.args, *call.args]))
        return UNKNOWN
    frame = function.closure.inner()
    frame.function, frame.scope, frame.statement = function, function.node, function.site.statement
    frame.arguments = _bind(function, call)
    frame.names = frame.arguments.copy()
    if not world.in_body:
        world.entered.add(function.node)
    before = world.guards, world.stack
    world.stack = (*world.stack, function)
    try:
        return function.run(frame)
    finally:
        world.guards, world.stack = before


def _cost(function: Function) -> int:
    return 1 + ((function.node.end_lineno or 0) - function.node.lineno) // 4


def _bind(function: Function, call: Arguments) -> Names:
    signature = function.node.args
    args = [*function.args, *call.args]
    keywords = {**(function.keywords or {}), **call.keywords}
    positional = signature.posonlyargs + signature.args
    names = {parameter.arg: value for parameter, value in zip(positional, args, strict=False)}
    for parameter in positional[len(args) :] + signature.kwonlyargs:
        default = function.defaults.get(parameter.arg, UNKNOWN)
        if call.open:
            given = parameter.arg in function.defaults
            default = one_of((default, UNKNOWN)) if given else _of_type(function, parameter)
        names[parameter.arg] = keywords.pop(parameter.arg, default)
    if signature.vararg:
        rest = names[signature.vararg.arg] = Items(args[len(positional) :], ())
        if call.open:
            containers.blur(rest)
    if signature.kwarg:
        entries: dict[object, tuple[Const, Value]] = {
            name: (Const(name), value) for name, value in keywords.items()
        }
        names[signature.kwarg.arg] = Table(entries, (), others=[UNKNOWN] if call.open else [])
    return names


def _of_type(function: Function, parameter: ast.arg) -> Value:
    """An argument that is not known, but whose class may tell what its methods do."""
    if not isinstance(annotation := parameter.annotation, ast.Name):
        return UNKNOWN

    def work() -> Value:
        of = force(function.closure.lookup(annotation.id))
        if type(of) is not Class or lineage(of)[1]:
            return UNKNOWN
        # Its constructor may have set any of the class's variables anew.
        unset = {name: UNKNOWN for name, v in of.frame.names.items() if type(v) is not Function}
        return Instance(of, (), False, unset)

    return Lazy(work)


def instantiate(world: World, of: Class, call: Arguments) -> Value:
    classes, foreign = lineage(of)
    if "typing.TypedDict" in foreign or any(n.endswith(".MessagesState") for n in foreign):
        return containers.fill(world, Table({}, world.guards), call)
    jump = next((name for name in foreign if engine_name(name) in ("Command", "Send")), None)
    if jump and not any("__init__" in each.frame.names for each in classes):
        return call_external(of.frame, jump, call)
    if enum_members(of) is not None:
        return call.args[0] if call.args else UNKNOWN
    # A library's base class, such as one for settings, may fill fields from anywhere.
    defaults = not call.open and all(name.startswith(_KEEP_DEFAULTS) for name in foreign)
    instance = Instance(of, world.guards, defaults)
    instance.builder = next(filter(None, (new_builder(world, n, call) for n in foreign)), None)
    initialiser = attribute(world, instance, "__init__")
    if type(initialiser) is not Function:
        instance.attributes.update(zip(fields(of), call.args, strict=False), **call.keywords)
        initialiser = attribute(world, instance, "__post_init__")
        call = Arguments([], {}, call.site)
    if type(initialiser) is Function:
        enter(world, initialiser, call)
    return instance
