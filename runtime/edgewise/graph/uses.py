"""Which values of its state a function can reach, where its bytecode leaves no doubt."""

import dis
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import lru_cache, partial
from itertools import takewhile
from types import CodeType, FunctionType, MethodType
from typing import Any, NamedTuple

_INTROSPECTION = frozenset({"locals", "vars", "eval", "exec", "f_locals", "breakpoint"})
_BUILT_IN = frozenset({"len", "getattr", "hasattr"})
_PADDING = ("PRECALL", "EXTENDED_ARG", "NOP")
_LOADS = ("LOAD_FAST", "LOAD_FAST_BORROW")
_PLAIN = (*_LOADS, "LOAD_CONST", "LOAD_SMALL_INT", "LOAD_DEREF", "LOAD_GLOBAL")


class Uses(NamedTuple):
    """The keys that it reads `whole`, those of which it takes only `[-1]`, and all that it names.

    Taking a value's `len` reaches nothing in it. If it `computes` a name, it may read any key.
    """

    whole: frozenset[str]
    tails: frozenset[str]
    named: frozenset[str]
    computes: bool

    def within(self, keys: Collection[str]) -> bool:
        return not self.computes and self.named.issubset(keys)


def uses_of(function: Any, by_attribute: bool) -> Uses | None:
    """Nothing unless each use of its state is `state["key"]`, or else `state.key` or `getattr`."""
    place = 0
    if type(function) is partial:
        function, place = function.func, len(function.args)
    if type(function) is MethodType:
        function, place = function.__func__, place + 1
    if type(function) is not FunctionType or not function.__globals__.keys().isdisjoint(_BUILT_IN):
        return None
    return _uses(function.__code__, place, by_attribute)


def leaves_alone(uses: Uses, keys: Collection[str], values: Mapping[str, Any]) -> bool:
    """Whether it takes only lengths and plain values from the attributes `keys` of its state."""
    if uses.tails or not uses.within(keys):
        return False
    return all(type(values.get(key, ...)) in (bool, int, float, type(None)) for key in uses.whole)


@lru_cache(maxsize=4096)
def _uses(code: CodeType, parameter: int, by_attribute: bool) -> Uses | None:
    if code.co_argcount <= parameter or not _INTROSPECTION.isdisjoint(code.co_names):
        return None
    state, steps = code.co_varnames[parameter], [*_steps(code)]
    whole, tails, named, computes = set(), set(), set(), False
    for place, step in enumerate(steps):
        if step.opcode not in (*dis.haslocal, *dis.hasfree) or step.argval != state:
            continue
        if step.opname not in _LOADS:
            return None
        before, after = steps[place - 1], steps[place + 1 : place + 5]
        if by_attribute and after[0].opname == "LOAD_ATTR":
            key, after = after[0].argval, after[1:]
        elif by_attribute and not step.is_jump_target and _is_getattr(before, after):
            if after[0].opname != "LOAD_CONST":
                computes = True
                continue
            key = after[0].argval
        elif not by_attribute and (key := _subscript(after)) is not None:
            after = after[2:]
        else:
            return None
        if not isinstance(key, str):
            return None
        named.add(key)
        if _subscript(after) == -1:
            tails.add(key)
        elif step.is_jump_target or not _is_call(before, after[0], "len", 1):
            whole.add(key)
    return Uses(frozenset(whole), frozenset(tails), frozenset(named), computes)


def _steps(code: CodeType) -> Iterator[dis.Instruction]:
    """Its instructions, with those apart that newer Pythons fuse into one."""
    for step in dis.get_instructions(code):
        if step.opcode in dis.haslocal and isinstance(step.argval, tuple):
            for name, variable in zip(
                re.split("_(?=LOAD|STORE)", step.opname), step.argval, strict=True
            ):
                yield step._replace(opname=name, argval=variable)
        elif step.opname not in _PADDING or step.is_jump_target:
            yield step


def _subscript(steps: Sequence[dis.Instruction]) -> Any:
    """The constant, if these instructions start with `[constant]`."""
    if len(steps) < 2 or steps[0].opname != "LOAD_CONST":
        return None
    indexes = steps[1].opname == "BINARY_SUBSCR" or steps[1].argrepr == "[]"
    return steps[0].argval if indexes else None


def _is_getattr(before: dis.Instruction, after: Sequence[dis.Instruction]) -> bool:
    """Whether what lies between is the first argument of `getattr` or `hasattr`."""
    others = len([*takewhile(_is_plain, after[:2])])
    return any(_is_call(before, after[others], name, others + 1) for name in ("getattr", "hasattr"))


def _is_plain(step: dis.Instruction) -> bool:
    return step.opname in _PLAIN or (step.opname in ("BUILD_LIST", "BUILD_MAP") and not step.arg)


def _is_call(start: dis.Instruction, end: dis.Instruction, name: str, arguments: int) -> bool:
    loaded = start.opname == "LOAD_GLOBAL" and start.argval == name and "NULL" in start.argrepr
    return loaded and end.opname == "CALL" and end.arg == arguments
