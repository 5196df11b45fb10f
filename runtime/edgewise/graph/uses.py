"""Which values of its state a function can reach, where its bytecode leaves no doubt."""

import dis
from collections.abc import Collection, Mapping, Sequence
from functools import lru_cache
from types import CodeType, FunctionType
from typing import Any, NamedTuple

_INTROSPECTION = frozenset({"locals", "vars", "eval", "exec", "f_locals"})
_PADDING = ("PRECALL", "EXTENDED_ARG", "NOP")
_LOADS = ("LOAD_FAST", "LOAD_FAST_BORROW")


class Uses(NamedTuple):
    """The keys that it reads `whole`, those of which it takes only `[-1]`, and all that it names.

    Taking a value's `len` reaches nothing in it.
    """

    whole: frozenset[str]
    tails: frozenset[str]
    named: frozenset[str]


def uses_of(function: Any, by_attribute: bool) -> Uses | None:
    """Nothing unless each use of its first parameter is `state["key"]`, or else `state.key`."""
    if type(function) is not FunctionType or "len" in function.__globals__:
        return None
    return _uses(function.__code__, by_attribute)


def leaves_alone(function: Any, keys: Collection[str], values: Mapping[str, Any]) -> bool:
    """Whether it takes only lengths and plain values from the attributes `keys` of its state."""
    uses = uses_of(function, by_attribute=True)
    if uses is None or uses.tails or not uses.named.issubset(keys):
        return False
    return all(type(values.get(key, ...)) in (bool, int, float, type(None)) for key in uses.whole)


@lru_cache(maxsize=4096)
def _uses(code: CodeType, by_attribute: bool) -> Uses | None:
    if not code.co_argcount or not _INTROSPECTION.isdisjoint(code.co_names):
        return None
    state = code.co_varnames[0]
    steps = [s for s in dis.get_instructions(code) if s.opname not in _PADDING or s.is_jump_target]
    whole, tails, named = set(), set(), set()
    for place, step in enumerate(steps):
        names = step.argval if isinstance(step.argval, tuple) else (step.argval,)
        if step.opcode not in (*dis.haslocal, *dis.hasfree) or state not in names:
            continue
        after = steps[place + 1 : place + 5]
        if by_attribute and after and after[0].opname == "LOAD_ATTR":
            key, after = after[0].argval, after[1:]
        elif not by_attribute and (key := _subscript(after)) is not None:
            after = after[2:]
        else:
            return None
        if step.opname not in _LOADS or not isinstance(key, str):
            return None
        named.add(key)
        if _subscript(after) == -1:
            tails.add(key)
        elif step.is_jump_target or not _is_len(steps[place - 1], after[0]):
            whole.add(key)
    return Uses(frozenset(whole), frozenset(tails), frozenset(named))


def _subscript(steps: Sequence[dis.Instruction]) -> Any:
    """The constant, if these instructions start with `[constant]`."""
    if len(steps) < 2 or steps[0].opname != "LOAD_CONST":
        return None
    indexes = steps[1].opname == "BINARY_SUBSCR" or steps[1].argrepr == "[]"
    return steps[0].argval if indexes else None


def _is_len(before: dis.Instruction, after: dis.Instruction) -> bool:
    called = after.opname == "CALL" and after.arg == 1
    return called and before.opname == "LOAD_GLOBAL" and before.argval == "len"
