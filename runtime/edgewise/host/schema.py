"""A state or context class as JSON Schema, from which the editor makes a form."""

import dataclasses
import typing
from collections.abc import Mapping, Sequence, Set
from enum import Enum
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, NotRequired, Required, Union, get_args, get_origin

from edgewise.trace.codec import to_json
from edgewise.trace.secrets import redact

_SIMPLE = {str: "string", int: "integer", float: "number", bool: "boolean", NoneType: "null"}


def json_schema(hint: Any, within: tuple[Any, ...] = ()) -> dict[str, Any]:
    """Self-contained, without `$ref`. What cannot be described is `{}`, which allows any value."""
    origin, arguments = get_origin(hint) or hint, get_args(hint)
    if origin in (Annotated, Required, NotRequired):
        return json_schema(arguments[0], within)
    if origin is Literal:
        return {"enum": to_json(list(arguments))}
    if origin in (Union, UnionType):
        return {"anyOf": [json_schema(argument, within) for argument in arguments]}
    if not isinstance(origin, type) or origin in within:
        return {}
    if origin in _SIMPLE:
        return {"type": _SIMPLE[origin]}
    if issubclass(origin, Enum):
        return {"enum": to_json([member.value for member in origin])}
    if hasattr(origin, "model_fields") or hasattr(origin, "__required_keys__"):
        return _record(origin, within)
    if dataclasses.is_dataclass(origin):
        return _record(origin, within)
    if issubclass(origin, Mapping):
        return {"type": "object"}
    if issubclass(origin, Sequence | Set) and origin is not bytes:
        alike = len(arguments) == 1
        return {"type": "array", "items": json_schema(arguments[0], within) if alike else {}}
    return {}


def _record(cls: Any, within: tuple[Any, ...]) -> dict[str, Any]:
    extras: dict[str, dict[str, Any]] = {}
    if hasattr(cls, "model_fields"):
        hints = {name: field.annotation for name, field in cls.model_fields.items()}
        required = [name for name, field in cls.model_fields.items() if field.is_required()]
        for name, field in cls.model_fields.items():
            extras[name] = {"description": field.description} if field.description else {}
            if name not in required and field.default_factory is None:
                extras[name] |= _default(field.default)
    elif dataclasses.is_dataclass(cls):
        fields, found = dataclasses.fields(cls), _hints(cls)
        hints = {field.name: found.get(field.name) for field in fields}
        required = [f.name for f in fields if f.default is f.default_factory is dataclasses.MISSING]
        extras = {field.name: _default(field.default) for field in fields}
    else:
        # A TypedDict is not checked, and a state's keys are mostly filled in by its nodes.
        hints, required = _hints(cls), []
    properties = {
        name: json_schema(hint, (*within, cls)) | extras.get(name, {})
        for name, hint in hints.items()
    }
    return {"type": "object", "title": cls.__name__, "properties": properties, "required": required}


def _default(value: Any) -> dict[str, Any]:
    """Left out unless it is plain: a form sends its defaults back as JSON."""
    plain = type(value) in _SIMPLE and redact(str(value)) == str(value)
    return {"default": value} if plain else {}


def _hints(cls: Any) -> dict[str, Any]:
    try:
        return typing.get_type_hints(cls, include_extras=True)
    except NameError:
        return dict.fromkeys(cls.__annotations__)
