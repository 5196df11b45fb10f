"""Statements that set, change or delete a variable."""

import ast

from edgewise_codegen.read import containers
from edgewise_codegen.read.calls import pending
from edgewise_codegen.read.changeable import module_variable
from edgewise_codegen.read.expressions import assign, evaluate
from edgewise_codegen.read.frames import Frame
from edgewise_codegen.read.operators import binary
from edgewise_codegen.read.values import (
    UNKNOWN,
    Items,
    Method,
    Table,
    options,
)


def run_assignment(frame: Frame, statement: ast.Assign | ast.AnnAssign) -> None:
    if statement.value is None:
        return
    value = evaluate(frame, statement.value)
    for target in statement.targets if isinstance(statement, ast.Assign) else [statement.target]:
        if frame.parent is None and isinstance(target, ast.Name):
            value = module_variable(frame, target.id, value)
        assign(frame, target, value)


def run_augmented(frame: Frame, statement: ast.AugAssign) -> None:
    old, more = evaluate(frame, statement.target), evaluate(frame, statement.value)
    is_tuple = type(old) is Items and old.site and type(old.site.node) is ast.Tuple
    if type(old) is Items and isinstance(statement.op, ast.Add) and not is_tuple:
        containers.extend(frame.world, old, more)
    elif type(old) is Table and isinstance(statement.op, ast.BitOr):
        containers.update(frame.world, old, more)
    elif frame.world.in_body and (pending(old) or pending(more)):
        assign(frame, statement.target, UNKNOWN)
    else:
        value = binary(frame.world, statement.op, old, more, frame.site(statement))
        assign(frame, statement.target, value)


def run_delete(frame: Frame, statement: ast.Delete) -> None:
    for target in statement.targets:
        if isinstance(target, ast.Subscript):
            for owner in options(evaluate(frame, target.value)):
                if type(owner) is Table:
                    containers.discard(frame.world, owner, evaluate(frame, target.slice))
                elif type(owner) is Method:
                    owner.builder.escapes.append(frame.site(statement))
                else:
                    containers.blur(owner)


def run_outer(frame: Frame, statement: ast.Global | ast.Nonlocal) -> None:
    frame.outer += tuple(statement.names)
