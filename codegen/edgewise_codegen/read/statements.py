"""Walks statements in order, down every branch that a run might take."""

import ast
import re
from collections.abc import Callable, Sequence
from enum import Enum, auto
from typing import Any

from edgewise_codegen.model import Definition
from edgewise_codegen.read import containers
from edgewise_codegen.read.assignments import run_assignment, run_augmented, run_delete, run_outer
from edgewise_codegen.read.calls import call_method, call_value
from edgewise_codegen.read.expressions import assign, decide, evaluate, make_function
from edgewise_codegen.read.frames import Frame, Names
from edgewise_codegen.read.imports import run_import, run_import_from
from edgewise_codegen.read.narrowing import narrowed
from edgewise_codegen.read.values import (
    NONE,
    UNKNOWN,
    Arguments,
    Class,
    Const,
    External,
    Function,
    Guard,
    Instance,
    Made,
    Method,
    Value,
    force,
    one_of,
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


def _branches(
    frame: Frame, statement: ast.stmt, blocks: Sequence[Block], facts: Sequence[Names] = ()
) -> Flow:
    """Take each block from the same start. If one may leave, what follows stays uncertain.

    `facts` holds, for each block, the variables that are narrowed by the tests before it.
    """
    world = frame.world
    start, guards, site = frame.names, world.guards, frame.site(statement)
    outcomes: list[Names] = []
    flows: list[Flow] = []
    left = False
    untouched = {name for known in facts for name in known}
    for block, known in zip(blocks, facts or [{}] * len(blocks), strict=True):
        frame.names = frame.copy_of(start)
        frame.names.update(known)
        world.guards = (*guards, Guard(site))
        flows.append(flow := run_block(frame, block))
        left |= flow not in (None, Exit.RAISE) or len(world.guards) > len(guards) + 1
        if flow is None:
            outcomes.append(frame.names)
        untouched = {
            name
            for name in untouched
            if not flow and frame.names[name] is known.get(name, start[name])
        }
    world.guards = (*guards, Guard(site)) if left else guards
    if outcomes:
        frame.merge(outcomes)
        frame.names.update({name: start[name] for name in untouched})
        return None
    return next(flow for flow in (Exit.CONTINUE, Exit.BREAK, *Exit) if flow in flows)


class _Cases:
    """Blocks of which a run takes the first whose test holds."""

    def __init__(self, frame: Frame) -> None:
        self._frame = frame
        self._blocks: list[Block] = []
        self._facts: list[Names] = []
        self._otherwise: Names = {}

    def add(self, test: ast.expr | None, block: Block) -> None:
        frame, before = self._frame, self._otherwise
        self._blocks.append(block)
        self._facts.append(narrowed(frame, test, True, evaluate, before))
        self._otherwise = narrowed(frame, test, False, evaluate, before)

    def run(self, statement: ast.stmt, otherwise: Block) -> Flow:
        if not self._blocks:
            return run_block(self._frame, otherwise)
        blocks, facts = [*self._blocks, otherwise], [*self._facts, self._otherwise]
        return _branches(self._frame, statement, blocks, facts)


def _if(frame: Frame, statement: ast.If) -> Flow:
    match statement.test:
        case ast.Compare(ast.Name("__name__"), [ast.Eq()]):
            # A demonstration's arguments say nothing about how a factory is really called.
            wires = frame.source is frame.world.root and frame.outline.wires(statement)
            return run_block(frame, statement.body if wires else statement.orelse)
        case ast.Name("TYPE_CHECKING") | ast.Attribute(attr="TYPE_CHECKING"):
            return run_block(frame, [*statement.body, *statement.orelse])
    cases = _Cases(frame)
    rest: Block = [statement]
    while len(rest) == 1 and type(clause := rest[0]) is ast.If:
        answer = decide(frame, clause.test)
        if answer:
            rest = clause.body
            break
        if answer is None:
            cases.add(clause.test, clause.body)
        rest = clause.orelse
    return cases.run(statement, rest)


def _match(frame: Frame, statement: ast.Match) -> Flow:
    evaluate(frame, statement.subject)
    for case in statement.cases:
        for pattern in ast.walk(case.pattern):
            if isinstance(pattern, ast.MatchAs | ast.MatchStar) and pattern.name:
                frame.names[pattern.name] = UNKNOWN
    last = statement.cases[-1]
    total = isinstance(last.pattern, ast.MatchAs) and not (last.pattern.pattern or last.guard)
    cases = _Cases(frame)
    for case in statement.cases[: -1 if total else None]:
        cases.add(_as_test(statement.subject, case), case.body)
    return cases.run(statement, last.body if total else [])


def _as_test(subject: ast.expr, case: ast.match_case) -> ast.expr | None:
    """A case of plain values, as `subject in (...)`."""
    patterns = case.pattern.patterns if isinstance(case.pattern, ast.MatchOr) else [case.pattern]
    values = [pattern.value for pattern in patterns if isinstance(pattern, ast.MatchValue)]
    if case.guard or len(values) < len(patterns):
        return None
    return ast.Compare(subject, [ast.In()], [ast.Tuple(values, ast.Load())])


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
    for name in _flags(frame, statement):
        frame.names[name] = UNKNOWN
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


def _flags(frame: Frame, statement: ast.Try) -> list[str]:
    """Variables such as `HAS_SEARCH`, which tell whether a package beside the engine is there."""
    names = [
        part.targets[0].id
        for handler in statement.handlers
        for part in handler.body
        if isinstance(part, ast.Assign) and isinstance(part.targets[0], ast.Name)
        if isinstance(getattr(part.value, "value", None), bool)
        and _stands_in(frame, statement, handler)
    ]
    return [] if names and "Graph" in frame.outline.text(statement) else names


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
        manager, given = evaluate(frame, item.context_expr), UNKNOWN
        if type(manager) is Instance:
            call = Arguments([], {}, frame.site(item.context_expr))
            given = call_method(frame, manager, "__enter__", call)
        if item.optional_vars:
            assign(frame, item.optional_vars, given)
    return run_block(frame, statement.body)


def _expression(frame: Frame, statement: ast.Expr) -> None:
    evaluate(frame, statement.value)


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
    ast.Assign: run_assignment,
    ast.AnnAssign: run_assignment,
    ast.AugAssign: run_augmented,
    ast.Delete: run_delete,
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
    ast.Global: run_outer,
    ast.Nonlocal: run_outer,
    ast.FunctionDef: _define_function,
    ast.AsyncFunctionDef: _define_function,
    ast.ClassDef: _define_class,
    ast.Import: run_import,
    ast.ImportFrom: run_import_from,
}
