"""Explores the functions and methods that build a graph but that the module never calls."""

import ast
from functools import partial

from edgewise_codegen.read.calls import enter, instantiate
from edgewise_codegen.read.changeable import forget_changeable
from edgewise_codegen.read.classes import attribute, lineage
from edgewise_codegen.read.frames import Frame, World
from edgewise_codegen.read.values import (
    Arguments,
    Class,
    Function,
    Guard,
    Guards,
    Instance,
    Value,
)


def explore_factories(world: World, module: Frame) -> dict[str, set[str]]:
    """Enter each with unknown arguments, callers first. Gives the callers of each by name."""
    callers: dict[str, set[str]] = {}
    instances: dict[Class, tuple[Guards, Value]] = {}
    seen = 0
    while seen < len(world.functions):
        batch, seen = world.functions[seen:], len(world.functions)
        for function in _builders_first(module, batch, callers):
            if function.node not in world.entered:
                _explore(world, function, instances)
    return callers


def _builders_first(
    module: Frame, functions: list[Function], callers: dict[str, set[str]]
) -> list[Function]:
    outline = module.outline
    wiring = {function for function in functions if outline.wires(function.node)}
    if not wiring:
        return []
    names = {function.name for function in wiring}
    for function in functions:
        assert not isinstance(function.node, ast.Lambda)
        called = (outline.called(function.node) & names) - {function.name}
        for name in called:
            callers.setdefault(name, set()).add(function.name)
        # One that calls several is what puts their parts together.
        if len(called) > 1:
            wiring.add(function)
    chosen = [function for function in functions if function in wiring]
    chosen_names = {function.name for function in chosen}
    return sorted(
        chosen, key=lambda function: any(n in chosen_names for n in callers.get(function.name, ()))
    )


def _explore(
    world: World, function: Function, instances: dict[Class, tuple[Guards, Value]]
) -> None:
    call = Arguments([], {}, function.site, open=True)
    guards: Guards = (Guard(function.site),)
    owner = function.owner
    if owner and function.binding != "staticmethod":
        if owner not in instances:
            made = world.within(guards, (), False, partial(instantiate, world, owner, call))
            instances[owner] = guards, made
            forget_changeable(world, made)
            world.within(guards, (), False, partial(_explore_inherited, world, made, call))
        guards, instance = instances[owner]
        if function.node in world.entered:
            return
        call.args.append(owner if function.binding == "classmethod" else instance)
    world.within(guards, (), False, partial(enter, world, function, call))


def _explore_inherited(world: World, instance: Value, call: Arguments) -> Value:
    """A base class may create the builder, and leave the wiring to this class's methods."""
    for base in lineage(instance.of)[0][1:] if type(instance) is Instance else ():
        for name in base.frame.names:
            method = attribute(world, instance, name)
            if type(method) is not Function or method.owner is not base or name == "__init__":
                continue
            if base.frame.outline.wires(method.node):
                enter(world, method, call)
    return instance
