"""Prompt templates: sandboxed Jinja2, in which an unknown variable is an error."""

import dataclasses
import json
from collections.abc import Mapping
from typing import Any

from jinja2 import StrictUndefined, TemplateSyntaxError, Undefined, meta, nodes, pass_context
from jinja2.sandbox import ImmutableSandboxedEnvironment
from pydantic import BaseModel

from edgewise.errors import did_you_mean

_OTHER_FILES = (nodes.Extends, nodes.FromImport, nodes.Import, nodes.Include)


def to_json(value: object, indent: int | None = None) -> str:
    """JSON for a model to read: other scripts stay as they are, and nothing is unwritable."""
    return json.dumps(value, ensure_ascii=False, indent=indent, default=_plain)


def _plain(value: object) -> object:
    if isinstance(value, Undefined):
        return str(value)  # Raises the error that names the variable.
    if isinstance(value, BaseModel):
        return value.model_dump(mode="json")
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return dataclasses.asdict(value)
    return list(value) if isinstance(value, set | frozenset) else str(value)


def state_values(state: object) -> Mapping[str, Any]:
    """The keys of a state of any kind: a dict, a dataclass or a pydantic model."""
    if isinstance(state, Mapping):
        return state
    if isinstance(state, BaseModel):
        return dict(state)
    if dataclasses.is_dataclass(state):
        return {key.name: getattr(state, key.name) for key in dataclasses.fields(state)}
    return {"item": state}


# Taking the context also keeps Jinja from working out constant expressions as it compiles, so
# checking a file evaluates nothing in it.
@pass_context
def _as_text(_context: object, value: object) -> object:
    return to_json(value) if isinstance(value, dict | list | tuple) else value


class _Sandbox(ImmutableSandboxedEnvironment):
    # Jinja never works out an intercepted operator while it compiles.
    intercepted_binops = frozenset(["*", "**"])

    def getattr(self, obj: Any, attribute: str) -> Any:
        # `order.items` means the key, although dicts have a method of that name.
        if isinstance(obj, Mapping) and attribute in obj:
            return obj[attribute]
        return super().getattr(obj, attribute)


_SANDBOX = _Sandbox(
    undefined=StrictUndefined,
    finalize=_as_text,
    optimized=False,
    trim_blocks=True,
    lstrip_blocks=True,
)
_SANDBOX.filters["tojson"] = to_json


class Template:
    """Raises Jinja's `TemplateSyntaxError`.

    `variables` are the state keys that it names, and `optional` those whose absence it allows for.
    """

    def __init__(self, source: str) -> None:
        tree = _SANDBOX.parse(source)
        if other := next(tree.find_all(_OTHER_FILES), None):
            raise TemplateSyntaxError("a prompt cannot use other template files", other.lineno)
        # As `meta.find_undeclared_variables`, but that works out constants, however large.
        finder = meta.TrackingCodeGenerator(_SANDBOX)
        finder.optimizer = None
        finder.visit(tree)
        self.variables = frozenset(finder.undeclared_identifiers)
        guards = (n for n in tree.find_all((nodes.Filter, nodes.Test)) if _is_guard(n))
        self.optional = frozenset(name.name for n in guards for name in n.find_all(nodes.Name))
        # Jinja leaves its own globals out of those, and a state may well have a key "range".
        self._names = {name.name for name in tree.find_all(nodes.Name)}
        self._template = _SANDBOX.from_string(tree)

    def render(self, values: Mapping[str, Any]) -> str:
        known = {name: values[name] for name in self._names if name in values}
        unknown = {
            name: _UnknownKey(name=name, obj=values) for name in self.variables - known.keys()
        }
        return self._template.render(known | unknown)


def free_names(source: str) -> set[str]:
    """The names in a template that stand for values, other than its macros' parameters."""
    names = list(_SANDBOX.parse(source).find_all(nodes.Name))
    return {name.name for name in names if name.ctx != "param"}


def _is_guard(node: nodes.Node) -> bool:
    return getattr(node, "name", None) in ("default", "d", "defined", "undefined")


class _UnknownKey(StrictUndefined):
    """Fails only when used, so `default` and `is defined` still work."""

    @property
    def _undefined_message(self) -> str:
        name = str(self._undefined_name)
        hint = did_you_mean(name, map(str, self._undefined_obj))
        return f'the state has no value for "{name}".{hint}'
