"""Walks statements in order, down every branch that a run might take."""

import ast
import re
from collections.abc import Callable, Sequence
from enum import Enum, auto
from typing import Any

from edgewise_codegen.model import Definition
from edgewise_codegen.read import containers
from edgewise_codegen.read.calls import call_value, pending
from edgewise_codegen.read.expressions import assign, decide, evaluate, make_function
from edgewise_codegen.read.frames import Frame, Names
from edgewise_codegen.read.imports import run_import, run_import_from
from edgewise_codegen.read.operators import binary
from edgewise_codegen.read.values import (
    NONE,
    UNKNOWN,
    Arguments,
    Class,
    Const,
    External,
    Function,
    Guard,
    Items,
    Made,
    Method,
    Table,
    Value,
    force,
    one_of,
    options,
    text_of,
)


class Exit(Enum):
    RETURN = auto()
    RAISE = auto()
    BREAK = auto()
    CONTINUE = auto()


Flow = Exit | None
Block = Sequence[ast.stmt]


def run_block(frame: Frame, block: Block) -> Flow:
    for statement in block:
        frame.statement = statement
        if (rule := _RULES.get(type(statement))) and (flow := rule(frame, statement)):
            return flow
    return None


def run_module(frame: Frame) -> None:
    run_block(frame, frame.source.tree.body)


def _run_function(frame: Frame) -> Value:
    assert isinstance(frame.scope, Definition)
    if run_block(frame, frame.scope.body) is None:
        frame.returns.append(NONE)
    return one_of(frame.returns)


def _branches(frame: Frame, statement: ast.stmt, blocks: Sequence[Block]) -> Flow:
    """Take each block from the same start. If one may leave, what follows stays uncertain."""
    world = frame.world
    start, guards, site = frame.names, world.guards, frame.site(statement)
    outcomes: list[Names] = []
    flows: list[Flow] = []
    left = False
    for block in blocks:
        frame.names = frame.copy_of(start)
        world.guards = (*guards, Guard(site))
        flows.append(flow := run_block(frame, block))
        left |= flow not in (None, Exit.RAISE) or len(world.guards) > len(guards) + 1
        if flow is None:
            outcomes.append(frame.names)
    world.guards = (*guards, Guard(site)) if left else guards
    if outcomes:
        frame.merge(outcomes)
        return None
    return next(flow for flow in (Exit.CONTINUE, Exit.BREAK, *Exit) if flow in flows)


def _if(frame: Frame, statement: ast.If) -> Flow:
    match statement.test:
        case ast.Compare(ast.Name("__name__"), [ast.Eq()]):
            # A demonstration's arguments say nothing about how a factory is really called.
            wires = frame.source is frame.world.root and frame.outline.wires(statement)
            return run_block(frame, statement.body if wires else statement.orelse)
        case ast.Name("TYPE_CHECKING") | ast.Attribute(attr="TYPE_CHECKING"):
            return run_block(frame, statement.body)
    blocks: list[Block] = []
    rest: Block = [statement]
    while len(rest) == 1 and type(clause := rest[0]) is ast.If:
        answer = decide(frame, clause.test)
        if answer:
            rest = clause.body
            break
        if answer is None:
            blocks.append(clause.body)
        rest = clause.orelse
    return _branches(frame, statement, [*blocks, rest]) if blocks else run_block(frame, rest)


def _match(frame: Frame, statement: ast.Match) -> Flow:
    evaluate(frame, statement.subject)
    for case in statement.cases:
        for pattern in ast.walk(case.pattern):
            if isinstance(pattern, ast.MatchAs | ast.MatchStar) and pattern.name:
                frame.names[pattern.name] = UNKNOWN
    last = statement.cases[-1]
    total = isinstance(last.pattern, ast.MatchAs) and not (last.pattern.pattern or last.guard)
    blocks = [case.body for case in statement.cases]
    return _branches(frame, statement, blocks if total else [*blocks, []])


def _try(frame: Frame, statement: ast.Try) -> Flow:
    """The body is taken to succeed; a handler is one more way that things might go."""
    world = frame.world
    handlers = [h.body for h in statement.handlers if not _stands_in(frame, statement, h)]
    flow: Flow = None
    stages = []
    for block in [[part] for part in statement.body] if world.in_body else [statement.body]:
        stages.append(frame.copy_of(frame.names))
        if flow := run_block(frame, block):
            break
    flow = flow or run_block(frame, statement.orelse)
    if handlers:
        succeeded, guards = frame.names, world.guards
        frame.merge([*stages, succeeded])
        failure = _branches(frame, statement, handlers)
        if failure is not None:
            frame.names = succeeded
        elif flow is None:
            frame.merge([succeeded, frame.names])
        if flow is None:
            world.guards = guards
        elif failure is None or flow is Exit.RAISE:
            flow = failure
            world.guards = (*guards, Guard(frame.site(statement)))
    return run_block(frame, statement.finalbody) or flow


def _stands_in(frame: Frame, statement: ast.Try, handler: ast.ExceptHandler) -> bool:
    """Whether a handler only supplies stand-ins for imports, which a working set-up never needs."""
    if frame.world.in_body:
        return False
    only_imports = all(isinstance(part, ast.Import | ast.ImportFrom) for part in statement.body)
    caught = ast.unparse(handler.type) if handler.type else ""
    optional = only_imports or "ImportError" in caught or "ModuleNotFoundError" in caught
    plain = (part for part in handler.body if isinstance(part, ast.Expr | ast.If | ast.For))
    return optional and not any(map(frame.outline.wires, plain))


def _loop(frame: Frame, statement: ast.For | ast.AsyncFor | ast.While) -> Flow:
    """Unroll a loop over known items; go through any other once, as something that may happen."""
    world = frame.world
    if isinstance(statement, ast.While):
        evaluate(frame, statement.test)
        values, exact = [UNKNOWN], False
    else:
        values, exact = containers.iterate(world, evaluate(frame, statement.iter))
    if not world.spend(len(values) * (1 + (statement.end_lineno or 0) - statement.lineno)):
        values, exact = [UNKNOWN], False
    # What one turn leaves in a variable, the next may pass on or return.
    if world.in_body and not exact and _carries_name(frame, statement):
        values = values * 2
    outer = frame.broken, frame.continued, world.loop
    frame.broken, world.loop = [], statement
    guards, returns, site = world.guards, len(frame.returns), frame.site(statement)
    flow: Flow = None
    for value in values:
        frame.continued = [] if exact else [frame.copy_of(frame.names)]
        certain = exact and not frame.broken and len(frame.returns) == returns
        world.guards = guards if certain else (*guards, Guard(site))
        if not isinstance(statement, ast.While):
            assign(frame, statement.target, value)
        flow = run_block(frame, statement.body)
        if outcomes := frame.continued + ([] if flow else [frame.names]):
            frame.merge(outcomes)
            flow = None
        else:
            break
    broken = frame.broken
    frame.broken, frame.continued, world.loop = outer
    world.guards = guards if len(frame.returns) == returns else (*guards, Guard(site))
    if flow is None and statement.orelse:
        blocks = [statement.orelse]
        flow = _branches(frame, statement, blocks) if broken else run_block(frame, statement.orelse)
    if broken:
        frame.merge(broken + ([] if flow else [frame.names]))
        return None
    return flow


def _carries_name(frame: Frame, loop: ast.stmt) -> bool:
    """Whether a loop assigns to a variable that holds a constant text when the loop begins."""
    names = [name for name, value in frame.names.items() if type(value) is Const and text_of(value)]
    return any(re.search(rf"\b{name} *=", frame.outline.text(loop)) for name in names)


def _break(frame: Frame, statement: ast.Break) -> Flow:
    frame.broken.append(frame.copy_of(frame.names))
    return Exit.BREAK


def _continue(frame: Frame, statement: ast.Continue) -> Flow:
    frame.continued.append(frame.copy_of(frame.names))
    return Exit.CONTINUE


def _return(frame: Frame, statement: ast.Return) -> Flow:
    frame.returns.append(evaluate(frame, statement.value) if statement.value else NONE)
    return Exit.RETURN


def _raise(frame: Frame, statement: ast.Raise) -> Flow:
    frame.world.may_stop = True
    return Exit.RAISE


def _assert(frame: Frame, statement: ast.Assert) -> None:
    evaluate(frame, statement.test)
    frame.world.may_stop = True


def _with(frame: Frame, statement: ast.With | ast.AsyncWith) -> Flow:
    for item in statement.items:
        evaluate(frame, item.context_expr)
        if item.optional_vars:
            assign(frame, item.optional_vars, UNKNOWN)
    return run_block(frame, statement.body)


def _expression(frame: Frame, statement: ast.Expr) -> None:
    evaluate(frame, statement.value)


def _assignment(frame: Frame, statement: ast.Assign | ast.AnnAssign) -> None:
    if statement.value is None:
        return
    value = evaluate(frame, statement.value)
    for target in statement.targets if isinstance(statement, ast.Assign) else [statement.target]:
        if frame.parent is None and isinstance(target, ast.Name):
            value = _module_variable(frame, target.id, value)
        assign(frame, target, value)


def _module_variable(frame: Frame, name: str, value: Value) -> Value:
    """A variable that some function changes may hold anything by the time that it is read."""
    if isinstance(value, Items | Table) and frame.outline.volatile(name):
        containers.blur(value)
    elif type(value) is Const and frame.outline.declares_globals and frame.outline.volatile(name):
        return one_of((value, UNKNOWN))
    return value


def _augmented(frame: Frame, statement: ast.AugAssign) -> None:
    old, more = evaluate(frame, statement.target), evaluate(frame, statement.value)
    if type(old) is Items and isinstance(statement.op, ast.Add):
        containers.extend(frame.world, old, more)
    elif frame.world.in_body and (pending(old) or pending(more)):
        assign(frame, statement.target, UNKNOWN)
    else:
        value = binary(frame.world, statement.op, old, more, frame.site(statement))
        assign(frame, statement.target, value)


def _delete(frame: Frame, statement: ast.Delete) -> None:
    for target in statement.targets:
        if isinstance(target, ast.Subscript):
            for owner in options(evaluate(frame, target.value)):
                if type(owner) is Table:
                    containers.discard(frame.world, owner, evaluate(frame, target.slice))
                else:
                    containers.blur(owner)


def _outer(frame: Frame, statement: ast.Global | ast.Nonlocal) -> None:
    frame.outer += tuple(statement.names)


def _define_function(frame: Frame, statement: Definition) -> None:
    function = make_function(frame, statement, _run_function)
    value: Value = function
    for expression in reversed(statement.decorator_list):
        decorator = evaluate(frame, expression)
        match decorator:
            case External("builtins.staticmethod" | "builtins.classmethod" as name):
                function.binding = name.removeprefix("builtins.")
            case External("builtins.property" | "functools.cached_property"):
                function.binding = "property"
            case External("abc.abstractmethod"):
                value = UNKNOWN
            case Made("functools.wraps", [wrapped]) if type(inner := force(wrapped)) is Function:
                function.wraps = inner.wraps or inner
            case Method():
                call_value(frame, decorator, Arguments([function], {}, frame.site(expression)))
            case Function() if decorator.closure.outline.wires(decorator.node):
                call_value(frame, decorator, Arguments([function], {}, frame.site(expression)))
            case _:
                function.decorators += (decorator,)
    frame.names[statement.name] = value
    if frame.source is frame.world.root and not frame.world.in_body:
        frame.world.functions.append(function)


def _define_class(frame: Frame, statement: ast.ClassDef) -> None:
    body = frame.inner()
    bases = [evaluate(frame, base) for base in statement.bases]
    body.defining = Class(statement, frame.site(statement), body, bases)
    run_block(body, statement.body)
    frame.names[statement.name] = body.defining


_RULES: dict[type, Callable[[Frame, Any], Flow]] = {
    ast.Expr: _expression,
    ast.Assign: _assignment,
    ast.AnnAssign: _assignment,
    ast.AugAssign: _augmented,
    ast.Delete: _delete,
    ast.Return: _return,
    ast.Raise: _raise,
    ast.Assert: _assert,
    ast.Break: _break,
    ast.Continue: _continue,
    ast.If: _if,
    ast.Match: _match,
    ast.Try: _try,
    ast.TryStar: _try,
    ast.For: _loop,
    ast.AsyncFor: _loop,
    ast.While: _loop,
    ast.With: _with,
    ast.AsyncWith: _with,
    ast.Global: _outer,
    ast.Nonlocal: _outer,
    ast.FunctionDef: _define_function,
    ast.AsyncFunctionDef: _define_function,
    ast.ClassDef: _define_class,
    ast.Import: run_import,
    ast.ImportFrom: run_import_from,
}
