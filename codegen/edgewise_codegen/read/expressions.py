"""Works out what an expression might be."""

import ast
from collections.abc import Callable
from typing import Any

from edgewise_codegen.model import FunctionNode, Site
from edgewise_codegen.read import containers
from edgewise_codegen.read.calls import call_method, call_value, escape, get_attribute, pending
from edgewise_codegen.read.classes import set_attribute
from edgewise_codegen.read.containers import iterate, plain
from edgewise_codegen.read.frames import Frame, Names
from edgewise_codegen.read.narrowing import narrowed, when
from edgewise_codegen.read.operators import binary, compare, formatted, sliced
from edgewise_codegen.read.values import (
    INPUT,
    NONE,
    UNKNOWN,
    Arguments,
    Class,
    Const,
    External,
    Function,
    Guard,
    Items,
    Lazy,
    Made,
    Table,
    Value,
    force,
    one_of,
    options,
    text_of,
    truth,
)


def evaluate(frame: Frame, node: ast.expr) -> Value:
    rule = _RULES.get(type(node))
    return rule(frame, node) if rule else UNKNOWN


def decide(frame: Frame, test: ast.expr) -> bool | None:
    """Which way a test goes; None if either way is possible.

    In a node's or router's body only a fixed argument decides: a module's flag is there to be
    changed, and both branches belong in the picture.
    """
    value = evaluate(frame, test)
    if value is UNKNOWN:
        return None
    if frame.world.in_body:
        while isinstance(test, ast.UnaryOp | ast.Compare):
            test = test.operand if isinstance(test, ast.UnaryOp) else test.left
        holder = frame.holder(test.id) if isinstance(test, ast.Name) else None
        if not (holder and isinstance(test, ast.Name)):
            return None
        if holder.arguments.get(test.id) is not holder.names[test.id]:
            return None
    return truth(value)


def assign(frame: Frame, target: ast.expr, value: Value) -> None:
    world = frame.world
    match target:
        case ast.Name(name):
            frame.names[name] = value
            if name in frame.outer and frame.parent and (holder := frame.parent.holder(name)):
                holder.names[name] = one_of((holder.names[name], value))
        case ast.Tuple(parts) | ast.List(parts):
            if any(isinstance(part, ast.Starred) for part in parts) or pending(value):
                values = [_part_later(frame, value, parts, index) for index in range(len(parts))]
            else:
                values = containers.unpack(world, value, len(parts))
            for part, inner in zip(parts, values, strict=True):
                assign(frame, part.value if isinstance(part, ast.Starred) else part, inner)
        case ast.Attribute(owner, name):
            if (holder_value := evaluate(frame, owner)) is INPUT:
                world.set_on_input.append(Const(name, None, frame.site(target)))
            set_attribute(world, holder_value, name, value)
        case ast.Subscript(owner, key):
            choices = options(evaluate(frame, owner))
            if INPUT in choices and type(written := evaluate(frame, key)) is Const:
                world.set_on_input.append(written)
            for option in choices:
                if type(option) is Table:
                    containers.store(world, option, evaluate(frame, key), value, len(choices) == 1)
                else:
                    containers.blur(option)


def _part_later(frame: Frame, value: Value, parts: list[ast.expr], index: int) -> Value:
    if any(isinstance(part, ast.Starred) for part in parts):
        return UNKNOWN
    return frame.world.later(lambda: containers.unpack(frame.world, value, len(parts))[index])


def make_function(frame: Frame, node: FunctionNode, run: Callable[[Frame], Value]) -> Function:
    signature = node.args
    defaults: Names = {}
    if signature.defaults or signature.kw_defaults:
        positional = reversed(signature.posonlyargs + signature.args)
        pairs = [
            *zip(positional, reversed(signature.defaults), strict=False),
            *zip(signature.kwonlyargs, signature.kw_defaults, strict=True),
        ]
        defaults = {name.arg: evaluate(frame, default) for name, default in pairs if default}
    closure = frame.parent if frame.defining and frame.parent else frame
    return Function(node, frame.site(node), closure, run, defaults, frame.defining)


def _used(frame: Frame, node: ast.expr, value: Value) -> Value:
    """The value, noting `node` as the place that gives it if it is a constant."""
    if type(value) is Lazy and value.work:
        site = frame.site(node)
        return Lazy(lambda: _used_at(site, force(value)))
    value = force(value)
    return _used_at(frame.site(node), value) if type(value) is Const else value


def _used_at(site: Site, value: Value) -> Value:
    return Const(value.value, value.literal, site, value.member) if type(value) is Const else value


def _constant(frame: Frame, node: ast.Constant) -> Value:
    site = Site(frame.source, node, frame.statement, frame.scope)
    return Const(node.value, site, site)


def _name(frame: Frame, node: ast.Name) -> Value:
    value = frame.lookup(node.id)
    return _used(frame, node, value) if type(value) in (Const, Lazy) else value


def _attribute(frame: Frame, node: ast.Attribute) -> Value:
    return _used(frame, node, get_attribute(frame, evaluate(frame, node.value), node.attr))


def _call(frame: Frame, node: ast.Call) -> Value:
    callee = node.func
    if type(callee) is not ast.Attribute:
        value = call_value(frame, evaluate(frame, callee), _arguments(frame, node))
    else:
        inner = callee.value
        receiver = _chain(frame, inner) if type(inner) is ast.Call else evaluate(frame, inner)
        value = call_method(frame, receiver, callee.attr, _arguments(frame, node))
    return _used(frame, node, value) if type(value) is Const and not value.use else value


def _chain(frame: Frame, node: ast.Call) -> Value:
    """A chain of calls can be longer than Python's stack is deep, so it is unwound by hand."""
    links = []
    while type(callee := node.func) is ast.Attribute and type(callee.value) is ast.Call:
        links.append((callee.attr, node))
        node = callee.value
    value = _call(frame, node)
    for method, link in reversed(links):
        value = call_method(frame, value, method, _arguments(frame, link))
    return value


def _arguments(frame: Frame, node: ast.Call) -> Arguments:
    args: list[Value] = []
    keywords: Names = {}
    is_open = False
    for argument in node.args:
        if type(argument) is ast.Starred:
            found, exact = iterate(frame.world, evaluate(frame, argument.value))
            is_open |= not exact
            args += [] if is_open else found
        elif not is_open:
            args.append(evaluate(frame, argument))
    for keyword in node.keywords:
        value = evaluate(frame, keyword.value)
        if keyword.arg:
            keywords[keyword.arg] = value
        elif type(table := force(value)) is Table and table.exact:
            keywords.update({str(name): entry[1] for name, entry in table.entries.items()})
        else:
            is_open = True
    return Arguments(args, keywords, frame.site(node), is_open)


def _sequence(frame: Frame, node: ast.List | ast.Tuple | ast.Set) -> Value:
    items = Items([], frame.world.guards, site=frame.site(node))
    for element in node.elts:
        if type(element) is ast.Starred:
            containers.extend(frame.world, items, evaluate(frame, element.value))
        else:
            items.items.append(evaluate(frame, element))
    return items


def _dict(frame: Frame, node: ast.Dict) -> Value:
    table = Table({}, frame.world.guards, frame.site(node))
    for key, value in zip(node.keys, node.values, strict=True):
        if key is None:
            containers.update(frame.world, table, evaluate(frame, value))
        elif type(name := evaluate(frame, key)) is Const and not table.maybe:
            table.entries[name.value] = name, evaluate(frame, value)
        else:
            containers.store(frame.world, table, name, evaluate(frame, value))
    return table


def _comprehension(
    frame: Frame, node: ast.ListComp | ast.SetComp | ast.GeneratorExp | ast.DictComp
) -> Value:
    world = frame.world
    inner = frame.inner()
    items, table = Items([], world.guards), Table({}, world.guards)

    def turn(clauses: list[ast.comprehension]) -> None:
        if not clauses:
            if isinstance(node, ast.DictComp):
                key = evaluate(inner, node.key)
                containers.store(world, table, key, evaluate(inner, node.value))
            else:
                containers.extend(world, items, Items([evaluate(inner, node.elt)], ()))
            return
        found, exact = iterate(world, evaluate(inner, clauses[0].iter))
        if not world.spend(len(found)):
            found, exact = [UNKNOWN], False
        before = world.guards
        for value in found:
            assign(inner, clauses[0].target, value)
            answers = [truth(evaluate(inner, test)) for test in clauses[0].ifs]
            items.filtered = table.filtered = table.filtered or None in answers
            if not exact or None in answers:
                world.guards = (*before, Guard(frame.site(node)))
            if False not in answers:
                turn(clauses[1:])
            world.guards = before

    outer, world.loop = world.loop, node
    turn(node.generators)
    world.loop = outer
    return table if isinstance(node, ast.DictComp) else items


def _subscript(frame: Frame, node: ast.Subscript) -> Value:
    owner = evaluate(frame, node.value)
    if type(owner) is Value:
        return UNKNOWN
    site = frame.site(node)
    if isinstance(node.slice, ast.Slice):
        parts = (node.slice.lower, node.slice.upper, node.slice.step)
        return sliced(frame.world, force(owner), [evaluate(frame, p) if p else NONE for p in parts])
    key = evaluate(frame, node.slice)

    def pick(option: Value) -> Value:
        if type(option) is External:
            args = key.items if type(key) is Items and type(node.slice) is ast.Tuple else [key]
            return Made(f"{option.name}[]", args, {}, site)
        # Wiring to every item, where an index picks one, would be a guess.
        if type(option) is Items and not frame.world.in_body and plain([key]) is None:
            return UNKNOWN
        return option if type(option) is Class else containers.item(option, key)

    if pending(owner):
        return frame.world.later(lambda: one_of(map(pick, options(owner))))
    return one_of(map(pick, options(owner)))


def _formatted(frame: Frame, node: ast.JoinedStr) -> Value:
    parts: list[tuple[Value, str | None]] = []
    for part in node.values:
        spec: str | None = ""
        if isinstance(part, ast.FormattedValue):
            spec = text_of(evaluate(frame, part.format_spec)) if part.format_spec else ""
            spec, part = spec if part.conversion in (-1, ord("s")) else None, part.value
        value = evaluate(frame, part)
        if value is UNKNOWN or (frame.world.in_body and pending(value)):
            return UNKNOWN
        parts.append((value, spec))
    return formatted(parts, frame.site(node))


def _conditional(frame: Frame, node: ast.IfExp) -> Value:
    answer = decide(frame, node.test)
    if answer is not None:
        return evaluate(frame, node.body if answer else node.orelse)
    found = []
    for holds, side in ((True, node.body), (False, node.orelse)):
        known = narrowed(frame, node.test, holds, evaluate, {})
        before = {name: frame.names[name] for name in known}
        frame.names.update(known)
        found.append(_guarded(frame, node, side))
        frame.names.update(before)
    return one_of(found)


def _guarded(frame: Frame, whole: ast.expr, node: ast.expr) -> Value:
    world = frame.world
    before = world.guards
    world.guards = (*before, Guard(frame.site(whole)))
    value = evaluate(frame, node)
    world.guards = before
    return value


def _boolean(frame: Frame, node: ast.BoolOp) -> Value:
    stops_at = isinstance(node.op, ast.Or)
    found: list[Value] = []
    for operand in node.values:
        value = _guarded(frame, node, operand) if found else evaluate(frame, operand)
        answer = None if frame.world.in_body and pending(value) else truth(value)
        if answer is stops_at or operand is node.values[-1]:
            return one_of([*found, value])
        if answer is None:
            found.append(when(frame.world, value, stops_at))
    return UNKNOWN


def _unary(frame: Frame, node: ast.UnaryOp) -> Value:
    value = evaluate(frame, node.operand)
    if frame.world.in_body and pending(value):
        return UNKNOWN
    match node.op, force(value):
        case ast.Not(), _ if (answer := truth(value)) is not None:
            return Const(not answer)
        case ast.USub(), Const(int(number)):
            return Const(-number, None, frame.site(node))
    return UNKNOWN


def _binary(frame: Frame, node: ast.BinOp) -> Value:
    left, right, site = evaluate(frame, node.left), evaluate(frame, node.right), frame.site(node)
    if pending(left) or pending(right):
        return frame.world.later(lambda: binary(frame.world, node.op, left, right, site))
    return _used(frame, node, binary(frame.world, node.op, left, right, site))


def _comparison(frame: Frame, node: ast.Compare) -> Value:
    left, right = evaluate(frame, node.left), evaluate(frame, node.comparators[0])
    if left is UNKNOWN or len(node.ops) > 1:
        return UNKNOWN
    if frame.world.in_body and (pending(left) or pending(right)):
        return UNKNOWN
    return compare(frame.world, node.ops[0], left, right)


def _named(frame: Frame, node: ast.NamedExpr) -> Value:
    value = evaluate(frame, node.value)
    assign(frame, node.target, value)
    return value


def _yield(frame: Frame, node: ast.Yield) -> Value:
    frame.returns.append(UNKNOWN)
    if node.value:
        escape(frame, Arguments([evaluate(frame, node.value)], {}, frame.site(node)))
    return UNKNOWN


_RULES: dict[type, Callable[[Frame, Any], Value]] = {
    ast.Constant: _constant,
    ast.Name: _name,
    ast.Attribute: _attribute,
    ast.Call: _call,
    ast.List: _sequence,
    ast.Tuple: _sequence,
    ast.Set: _sequence,
    ast.Dict: _dict,
    ast.ListComp: _comprehension,
    ast.SetComp: _comprehension,
    ast.DictComp: _comprehension,
    ast.GeneratorExp: _comprehension,
    ast.Subscript: _subscript,
    ast.JoinedStr: _formatted,
    ast.IfExp: _conditional,
    ast.BoolOp: _boolean,
    ast.UnaryOp: _unary,
    ast.BinOp: _binary,
    ast.Compare: _comparison,
    ast.NamedExpr: _named,
    ast.Yield: _yield,
    ast.YieldFrom: _yield,
    ast.Await: lambda frame, node: evaluate(frame, node.value),
    ast.Lambda: lambda frame, node: make_function(
        frame, node, lambda call: evaluate(call, node.body)
    ),
}
