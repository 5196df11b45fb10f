"""Operators, comparisons, slices and f-strings on partly known values."""

import ast
import operator
from collections.abc import Callable
from functools import partial
from typing import Any

from edgewise_codegen.model import Site
from edgewise_codegen.read import containers
from edgewise_codegen.read.containers import constant, plain
from edgewise_codegen.read.frames import World
from edgewise_codegen.read.values import (
    UNKNOWN,
    Builder,
    Class,
    Compiled,
    Const,
    External,
    Function,
    Instance,
    Items,
    Made,
    Table,
    Value,
    force,
    one_of,
    options,
    printed,
)

_Operation = Callable[[Any, Any], object]
_ARITHMETIC: dict[type, _Operation] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
}
_COMPARISONS: dict[type, _Operation] = {
    ast.Eq: operator.eq,
    ast.Is: operator.eq,
    ast.NotEq: operator.ne,
    ast.IsNot: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}
_OBJECTS = (Items, Table, Function, Class, Instance, Builder, Compiled)


def binary(world: World, op: ast.operator, left: Value, right: Value, site: Site) -> Value:
    left, right = force(left), force(right)
    match op, left, right:
        case (ast.Add(), Items(), _) | (ast.Add(), _, Items()) | (ast.BitOr(), Items(), Items()):
            items = Items([], world.guards, site=site)
            containers.extend(world, items, left)
            containers.extend(world, items, right)
            return items
        case (ast.BitOr(), Table(), _) | (ast.BitOr(), _, Table()):
            table = Table({}, world.guards)
            containers.update(world, table, left)
            containers.update(world, table, right)
            return table
        case (ast.BitOr(), Made() | External() | Class(), _) | (ast.BitOr(), _, Made()):
            return Made("|", [left, right], {}, site)
        case (_, Const(int(a)), Const(int(b))) if type(op) in _ARITHMETIC:
            return constant(lambda: _ARITHMETIC[type(op)](a, b))
        case ast.Add(), Const(str(first)), Const(str(second)):
            return constant(lambda: first + second)
        case ast.Mod(), Const(str(text)), Const(value) if text.count("%") == 1:
            return constant(lambda: text % value) if "%s" in text or "%d" in text else UNKNOWN
    return UNKNOWN


def compare(world: World, op: ast.cmpop, left: Value, right: Value) -> Value:
    left, right = force(left), force(right)
    match op, left, right:
        case ast.In() | ast.NotIn(), Const(value), Items() | Table():
            found, exact = containers.iterate(world, right)
            if exact and (known := plain(found)) is not None:
                return Const((value in known) == isinstance(op, ast.In))
        case _, Const(a), Const(b) if type(op) in _COMPARISONS:
            return constant(lambda: _COMPARISONS[type(op)](a, b))
        case ast.Is() | ast.IsNot(), _, Const(None) if isinstance(left, _OBJECTS):
            return Const(isinstance(op, ast.IsNot))
    return UNKNOWN


def sliced(world: World, owner: Value, parts: list[Value]) -> Value:
    bounds = plain(parts)
    valid = bounds and all(isinstance(bound, int | None) for bound in bounds) and bounds[2] != 0
    match owner:
        case Items(items, exact=exact) if world.spend(len(items) // 8):
            if bounds and valid and exact:
                return Items(items[slice(*bounds)], world.guards)
            return Items(items.copy(), world.guards, exact=False, filtered=True)
        case Const(str(text)) if bounds and valid:
            return Const(text[slice(*bounds)])
    return UNKNOWN


def formatted(parts: list[tuple[Value, str | None]], site: Site) -> Value:
    """Each text that an f-string might give, from its values and their format specifications."""
    texts, complete = [""], True
    for value, spec in parts:
        if spec is None or len(spec) > 3:
            return UNKNOWN
        choices = options(value)
        known = [one for choice in choices for one in plain([printed(choice)]) or ()]
        pieces = plain([constant(partial(format, one, spec)) for one in known])
        if not pieces or len(pieces) * len(texts) > 50:
            return UNKNOWN
        complete &= len(known) == len(choices)
        texts = [text + piece for text in texts for piece in pieces]
    found: list[Value] = [Const(text, None, site) for text in texts]
    return one_of(found if complete else [*found, UNKNOWN])
