"""What a test rules out: past `if answer == "FINISH": return ...`, the answer is something else."""

import ast
from collections.abc import Callable

from edgewise_codegen.read.containers import copied
from edgewise_codegen.read.frames import Frame, Names, World
from edgewise_codegen.read.values import Lazy, OneOf, Table, Value, options, truth

Evaluate = Callable[[Frame, ast.expr], Value]

_ONLY_READ = ("casefold", "endswith", "get", "lower", "startswith", "strip", "upper")


def narrowed(
    frame: Frame, test: ast.expr | None, holds: bool, evaluate: Evaluate, known: Names
) -> Names:
    """`known`, with what a body's variables may be where `test` came out as `holds`."""
    if test is None or not (frame.world.in_body and any(map(_is_open, frame.names.values()))):
        return known
    match test:
        case ast.UnaryOp(ast.Not(), operand):
            return narrowed(frame, operand, not holds, evaluate, known)
        case ast.BoolOp(op, operands):
            for operand in operands if isinstance(op, ast.And) is holds else ():
                known = narrowed(frame, operand, holds, evaluate, known)
            return known
        case ast.NamedExpr(target):
            test = target
        case ast.Compare(ast.NamedExpr(target), ops, rest):
            test = ast.Compare(target, ops, rest)
    name = _subject(test) or ""
    value = known.get(name) or frame.names.get(name)
    if not (value and _is_open(value)):
        return known
    parts = list(ast.walk(test))
    if not all(map(_only_reads, parts)):
        return known
    trial = frame.inner()
    trial.names = {p.id: copied(frame.lookup(p.id)) for p in parts if type(p) is ast.Name}

    def fits(option: Value) -> bool:
        trial.names[name] = option
        answer = truth(evaluate(trial, test))
        if answer is None and type(option) is Table:
            # As in `if result.get("error")`, which may keep the dict from being returned.
            option.filtered |= any(
                type(p) is ast.Constant and p.value in option.entries for p in parts
            )
        return answer in (None, holds)

    return known | {name: _those(frame.world, value, fits)}


def when(world: World, value: Value, holds: bool) -> Value:
    """What a value may be where it counts as true, or as false."""
    if not (world.in_body and _is_open(value)):
        return value
    return _those(world, value, lambda option: truth(option) in (None, holds))


def _those(world: World, value: Value, fits: Callable[[Value], bool]) -> Value:
    def work() -> Value:
        choices = options(value)
        kept = list(filter(fits, choices))
        # If nothing fits, the branch is there for a value that the reader has not seen.
        return OneOf(kept) if 0 < len(kept) < len(choices) else value

    return world.later(work)


def _is_open(value: Value) -> bool:
    """Whether a value may be one of several."""
    if type(value) is Lazy:
        return bool(value.work) or _is_open(value.result)
    return type(value) is OneOf


def _subject(test: ast.expr) -> str | None:
    match test:
        case ast.Name(name):
            return name
        case ast.Compare(ast.Constant(), _, [inner]) | ast.Compare(inner):
            return _subject(inner)
        case ast.Call(ast.Attribute(inner)) | ast.Subscript(inner):
            return _subject(inner)
    return None


def _only_reads(part: ast.AST) -> bool:
    return type(part) is not ast.Call or getattr(part.func, "attr", None) in _ONLY_READ
