"""What calling a built-in or a library gives, for the few calls that wiring relies on."""

import ast
from dataclasses import replace
from itertools import pairwise

from edgewise_codegen.model import Dialect
from edgewise_codegen.read import containers
from edgewise_codegen.read.classes import set_attribute
from edgewise_codegen.read.containers import constant, iterate, plain
from edgewise_codegen.read.frames import Frame, World
from edgewise_codegen.read.imports import engine_name
from edgewise_codegen.read.values import (
    MAX_ITEMS,
    UNKNOWN,
    Arguments,
    Builder,
    Compiled,
    Const,
    External,
    Function,
    Items,
    Made,
    Super,
    Table,
    Value,
    Wire,
    force,
    one_of,
    printed,
    text_of,
)
from edgewise_codegen.signatures import PARAMETERS

BUILDER_METHODS = PARAMETERS.keys() - {"StateGraph"}
_STOPS = ("sys.exit", "os._exit", "builtins.exit", "builtins.quit", "builtins.input")
_CHANGE_A_LIST = ("random.shuffle", "bisect.insort", "heapq.heap")
_CONTAINERS = frozenset((Items, Table))
GRAPH_CLASSES = ("StateGraph", "MessageGraph", "Graph")


def new_builder(world: World, dotted: str, call: Arguments) -> Builder | None:
    """The builder that calling this class makes, if it is one of the engines' graph classes."""
    if engine_name(dotted.removesuffix("[]")) not in GRAPH_CLASSES:
        return None
    dialect: Dialect = "edgewise" if dotted.startswith("edgewise") else "langgraph"
    builder = Builder(Wire("StateGraph", call), dialect, world.guards, world.loop, world.stack)
    world.builders.append(builder)
    return builder


def call_builder(world: World, builder: Builder, method: str, call: Arguments) -> Value:
    if method == "__init__":
        builder.creation = Wire("StateGraph", call)
    if method not in BUILDER_METHODS:
        return builder if method == "validate" else UNKNOWN
    looped = world.loop is not None and world.loop is not builder.loop
    # The builder takes a copy, so what is added to a table or a list afterwards does not count.
    if call.keywords or not _CONTAINERS.isdisjoint(map(type, call.args)):
        keywords = {name: containers.copied(value) for name, value in call.keywords.items()}
        call = replace(call, args=list(map(containers.copied, call.args)), keywords=keywords)
    guard = world.doubt(builder.guards) if world.guards else None
    builder.wires.append(Wire(method, call, guard, looped))
    if method == "compile":
        return Compiled(builder, call.keywords.get("name") or Const("LangGraph"))
    return builder


def call_external(frame: Frame, name: str, call: Arguments) -> Value:
    world = frame.world
    if builder := new_builder(world, name, call):
        return builder
    last = engine_name(name)
    if last == "interrupt" or name in _STOPS:
        world.may_stop = True
        world.asks |= last == "interrupt"
        return UNKNOWN
    if name.startswith("builtins.") or name == "itertools.pairwise":
        return UNKNOWN if call.open else _builtin(frame, name.partition(".")[2], call)
    match name, call.args:
        case "typing.cast", [_, value]:
            return value
        case _, [first, *_] if name.startswith(_CHANGE_A_LIST):
            containers.blur(force(first))
        case "random.choice", [items] if world.in_body:
            return one_of(iterate(world, items)[0])
        case "functools.partial", [first, *rest] if type(function := force(first)) is Function:
            keywords = {**(function.keywords or {}), **call.keywords}
            return replace(function, args=(*function.args, *rest), keywords=keywords)
        case "functools.partial", [first, *_] if _is_tools_condition(force(first)):
            return first
    keywords = {**call.keywords, "**": UNKNOWN} if call.open else call.keywords
    looped = bool(world.guards) and world.guards[-1].site.node is world.loop
    looped = looped and last == "Send" and not _may_turn_once(world.guards[-1].site.node)
    return Made(name, call.args, keywords, call.site, looped)


def _may_turn_once(loop: ast.AST) -> bool:
    """Whether a loop is over a slice or can be left."""
    return any(
        isinstance(node, ast.Break)
        or isinstance(getattr(getattr(node, "iter", None), "slice", None), ast.Slice)
        for node in ast.walk(loop)
    )


def _is_tools_condition(value: Value) -> bool:
    return type(value) is External and engine_name(value.name) == "tools_condition"


def _builtin(frame: Frame, name: str, call: Arguments) -> Value:
    world = frame.world
    match name, call.args:
        case "dict", _:
            return containers.fill(world, Table({}, world.guards), call)
        case (("list" | "tuple" | "set" | "frozenset"), []):
            return Items([], world.guards)
        case "super", _ if frame.function and frame.function.owner and frame.arguments:
            return Super(frame.function.owner, next(iter(frame.arguments.values())))
        case (("exec" | "eval"), _) if not world.in_body:
            for builder in world.builders:
                builder.escapes.append(call.site)
        case "setattr", [owner, key, value] if attribute := text_of(key):
            set_attribute(world, owner, attribute, value)
        case "str", [value] if type(known := printed(force(value))) is Const:
            return known if isinstance(known.value, str) else constant(lambda: str(known.value))
        case "range", _ if not world.in_body and (bounds := plain(call.args)) is not None:
            match constant(lambda: len(range(*bounds))):
                case Const(int(count)) if count <= MAX_ITEMS and world.spend(count):
                    return Items([Const(number) for number in range(*bounds)], world.guards)
        case "next", [items, *default] if world.in_body:
            return one_of([*iterate(world, items)[0], *default])
        case "zip", _:
            columns = [iterate(world, value) for value in call.args]
            if all(exact for _, exact in columns):
                rows = zip(*(found for found, _ in columns), strict=False)
                return Items([Items(list(row), ()) for row in rows], world.guards)
        case _, [value, *_] if name in _OVER_ITEMS:
            return _over_items(world, name, *iterate(world, value), call)
    return UNKNOWN


_OVER_ITEMS = frozenset(
    ("list", "tuple", "set", "frozenset", "sorted", "reversed", "len", "enumerate", "pairwise")
)


def _over_items(world: World, name: str, found: list[Value], exact: bool, call: Arguments) -> Value:
    match name:
        case "len":
            return Const(len(found)) if exact else UNKNOWN
        case "reversed":
            found.reverse()
        case "sorted":
            keys = None if call.keywords else plain(found)
            if keys is None or not all(isinstance(key, str) for key in keys):
                exact = False
            else:
                found = [found[index] for index in sorted(range(len(keys)), key=keys.__getitem__)]
        case "enumerate":
            start = force([*call.args[1:], *call.keywords.values(), Const(0)][0])
            first = start.value if exact and type(start) is Const else None
            found = [
                Items([Const(first + index) if isinstance(first, int) else UNKNOWN, value], ())
                for index, value in enumerate(found)
            ]
        case "pairwise":
            found = [Items(list(pair), ()) for pair in pairwise(found)] if exact else [UNKNOWN]
    return Items(found, world.guards, exact)
