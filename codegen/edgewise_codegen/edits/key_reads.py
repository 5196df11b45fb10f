"""Where one function takes keys from its state, under whichever variable holds that."""

import ast
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import partial

from edgewise_codegen.edits import syntax
from edgewise_codegen.model import FunctionNode, Site

_BY_KEY = ("get", "pop", "setdefault")
_COPYING = ("copy", "deepcopy", "dict", "model_copy", "model_dump", "asdict", "replace")
_TELLING = frozenset(
    (
        ast.AnnAssign,
        ast.Assign,
        ast.Attribute,
        ast.Call,
        ast.Compare,
        ast.Dict,
        ast.Match,
        ast.Subscript,
    )
)
_SCOPES = frozenset((ast.Lambda, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp))


def state_name(function: Site) -> str | None:
    """What a function calls the state."""
    assert isinstance(function.node, FunctionNode)
    parameter = syntax.state_parameter(function.node)
    return parameter.arg if parameter else None


def reads(function: Site) -> Iterator[tuple[str, ast.expr, ast.expr]]:
    """Each key that a function takes from its state: what spells it, and the whole access."""
    state = state_name(function)
    return _accesses(_parts(function.node, state), lambda owner: getattr(owner, "id", "") == state)


def spellings(
    function: Site, key: str, state: str | None, writes: Collection[object]
) -> list[ast.expr]:
    """What names `key` in the state, in its copies, and in the updates that hold `writes`."""
    parts = _parts(function.node, state)
    holders = {state}
    for part in parts:
        if type(part) is ast.Subscript:
            if part.slice in writes and type(part.value) is ast.Name:
                holders.add(part.value.id)
        elif type(part) is ast.Assign or type(part) is ast.AnnAssign:
            keys = getattr(part.value, "keys", ())
            if _is_state(part.value, holders) or any(k in writes for k in keys):
                targets = part.targets if isinstance(part, ast.Assign) else [part.target]
                holders.update(target.id for target in targets if type(target) is ast.Name)
    found = [
        spelled
        for name, spelled, _ in _accesses(parts, partial(_is_state, holders=holders))
        if name == key
    ]
    for part in parts:
        if type(part) is ast.Call:
            found += _in_call(part, key, holders)
        elif type(part) is ast.Dict and _is_state(part, holders):
            found += _strings(part.keys, key)
        elif type(part) is ast.Match and _is_state(part.subject, holders):
            for case in part.cases:
                found += _strings(getattr(case.pattern, "keys", ()), key)
    return found


def _strings(nodes: Iterable[ast.expr | None], text: str) -> list[ast.expr]:
    return [node for node in nodes if type(node) is ast.Constant and node.value == text]


def _in_call(call: ast.Call, key: str, holders: set[str | None]) -> Iterator[ast.expr]:
    """`getattr(state, "key")`, `replace(state, key=...)`, `state.model_copy(update={...})`."""
    named: list[ast.expr | None] = []
    if syntax.last_name(call.func) in ("getattr", "hasattr", "setattr"):
        named += call.args[1:2] if call.args and _is_state(call.args[0], holders) else []
    elif _is_state(call, holders):
        for keyword in call.keywords:
            if keyword.arg == key:
                yield call
            elif keyword.arg == "update":
                named += getattr(keyword.value, "keys", ())
    yield from _strings(named, key)


def _parts(function: ast.AST, state: str | None) -> list[ast.AST]:
    """What may name a key in a function, outside the scopes that hide its state's name."""
    assert isinstance(function, FunctionNode)
    parts = syntax.compounds(
        *([function.body] if isinstance(function, ast.Lambda) else function.body)
    )
    hidden: set[ast.AST] = set()
    for part in parts:
        if type(part) in _SCOPES:
            hidden.update(syntax.compounds(*_hiding(part, state)))
    return [part for part in parts if type(part) in _TELLING and part not in hidden]


def _hiding(scope: ast.AST, state: str | None) -> list[ast.AST]:
    if isinstance(scope, ast.Lambda):
        return [scope] if state in syntax.local_names(scope) else []
    loops: list[ast.comprehension] = getattr(scope, "generators", [])
    if not any(state in set(syntax.bound_by(loop.target)) for loop in loops):
        return []
    return [*(part for part in ast.iter_child_nodes(scope) if part is not loops[0]), *loops[0].ifs]


def _is_state(node: ast.expr | None, holders: set[str | None]) -> bool:
    """Whether an expression gives the state, or a copy that has its keys."""
    if type(node) is ast.Name:
        return node.id in holders
    if type(node) is ast.Call and syntax.last_name(node.func) in _COPYING:
        sources = (*node.args[:1], getattr(node.func, "value", None))
        return any(_is_state(source, holders) for source in sources)
    if type(node) is ast.Dict and None in node.keys:
        entries = zip(node.keys, node.values, strict=True)
        return any(key is None and _is_state(value, holders) for key, value in entries)
    return False


def _accesses(
    parts: list[ast.AST], holds: Callable[[ast.expr], bool]
) -> Iterator[tuple[str, ast.expr, ast.expr]]:
    called: set[ast.expr] = set()
    for node in parts:
        spelled: ast.expr
        match node:
            case ast.Subscript(owner, spelled) if holds(owner):
                pass
            case ast.Call(ast.Attribute(owner, method) as callee, given) if holds(owner):
                called.add(callee)
                if method not in _BY_KEY or not given:
                    continue
                spelled = given[0]
            case ast.Compare(spelled, [ast.In() | ast.NotIn()], [owner]) if holds(owner):
                pass
            case ast.Attribute(owner, name) if node not in called and holds(owner):
                yield name, node, node
                continue
            case _:
                continue
        if isinstance(spelled, ast.Constant) and isinstance(spelled.value, str):
            yield spelled.value, spelled, node
