"""Reads the commonest node at a glance: one that calls nothing of ours and returns dict displays.

Exploring such a body would find only the keys that are written out in it.
"""

import ast
import re

from edgewise_codegen.model import Site, Write
from edgewise_codegen.read.outline import names_used
from edgewise_codegen.read.values import External, Function

_NEEDS_EXPLORING = re.compile(r"interrupt|exit|quit|input\(|yield")
_SIMPLE = (ast.Assign, ast.AnnAssign, ast.AugAssign, ast.Expr)


def evident_writes(function: Function) -> list[Write] | None:
    """The keys that a function returns; None if it must be explored."""
    node = function.node
    if isinstance(node, ast.Lambda) or function.args or function.keywords or function.defaults:
        return None
    if function.decorators:
        return None
    *steps, last = node.body
    if type(last) is not ast.Return or type(last.value) is not ast.Dict:
        return None
    writes = []
    for key in last.value.keys:
        if type(key) is not ast.Constant or type(key.value) is not str:
            return None
        writes.append(Write(key.value, Site(function.site.source, key, last, node), True))
    for step in steps:
        if type(step) not in _SIMPLE:
            return None
    closure = function.closure
    text = closure.outline.text(node)
    if _NEEDS_EXPLORING.search(text):
        return None
    for name in names_used(text[text.find("(") :]):
        if (holder := closure.holder(name)) and not _is_harmless(holder.names[name]):
            return None
    return writes


def _is_harmless(value: object) -> bool:
    return type(value) is External and "interrupt" not in value.name
