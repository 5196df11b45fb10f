"""The function behind a node, a router or a tool: its name, and all that it may return."""

from dataclasses import replace

from edgewise_codegen.read.calls import call_value, enter
from edgewise_codegen.read.classes import attribute, lineage
from edgewise_codegen.read.frames import World
from edgewise_codegen.read.imports import engine_name
from edgewise_codegen.read.values import (
    INPUT,
    UNKNOWN,
    Arguments,
    Class,
    Compiled,
    External,
    Function,
    Guard,
    Instance,
    Made,
    Value,
    force,
    one_of,
    options,
    text_of,
)

_INJECTED = ("config", "runtime", "writer", "store")


def function_of(world: World, value: Value) -> tuple[Function | None, bool]:
    """The function behind a callable, and whether it is called with nothing in between."""
    match value:
        case Function():
            return value, not value.decorators
        case Instance() if type(method := attribute(world, value, "__call__")) is Function:
            return method, not method.decorators
        case Made(_, args, keywords):
            given = force(args[0] if args else keywords.get("func", UNKNOWN))
            return (given if type(given) is Function else None), False
    return None, False


def results_of(world: World, function: Function, *, is_tool: bool) -> list[Value]:
    """Explore a body. The world then tells whether it may stop or ask, and what it set."""
    world.may_stop = world.asks = False
    world.set_on_input, world.wrappers = [], []
    # The engine fills `config` and its like by name, and leaves other parameters their defaults.
    given = {name: UNKNOWN for name in function.defaults if name in _INJECTED}
    call = Arguments([] if is_tool else [INPUT], given, function.site, open=is_tool)

    def explore() -> Value:
        found = options(enter(world, function, call))
        return one_of(found + _from_wrappers(world, function, call))

    try:
        return options(world.within((Guard(function.site),), (), True, explore))
    except RecursionError:
        return [UNKNOWN]


def _from_wrappers(world: World, function: Function, call: Arguments) -> list[Value]:
    """The names and commands that the project's own decorators return in a function's place."""
    inner = Arguments([UNKNOWN], {}, function.site)
    wrappers = [
        wrapper
        for decorator in function.decorators
        for wrapper in options(call_value(function.closure, decorator, inner))
        if type(wrapper) is Function
    ]
    world.wrappers = [wrapper.site for wrapper in wrappers]
    return [
        result
        for wrapper in wrappers
        for result in options(enter(world, replace(wrapper, args=function.args), call))
        if text_of(result) or (type(result) is Made and engine_name(result.maker))
    ]


def callable_name(value: Value) -> str | None:
    """The name that an engine gives to a node or router that is added without one."""
    match force(value):
        case Function() as function:
            return (
                text_of(function.renamed) if function.renamed else (function.wraps or function).name
            )
        case Instance(of, attributes=attributes):
            # A Runnable goes by its `name`, which cannot be told from any other attribute.
            if "__name__" in attributes:
                return text_of(attributes["__name__"])
            return None if lineage(of)[1] else of.node.name
        case Class() as of:
            return of.node.name
        case External(name):
            return name.rpartition(".")[2]
        case Compiled(_, given):
            return text_of(given)
        case Made(_, _, keywords) if "name" in keywords:
            return text_of(keywords["name"])
        case Made(maker) if engine_name(maker) == "ToolNode":
            return "tools"
        case Made(maker, [first, *_]) if engine_name(maker) == "prompt_node":
            return text_of(first)
        case Made(maker) if engine_name(maker) == "match_router":
            return "match_router"
        case Made(maker, [first, *_]) if maker.endswith((".RunnableLambda", ".RunnableCallable")):
            return callable_name(first)
        case _:
            return None
