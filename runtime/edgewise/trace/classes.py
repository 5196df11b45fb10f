"""The user's own types in a store: enums, named tuples, dataclasses and pydantic models.

They are stored by name, and rebuilt only from classes that the process has already imported.
"""

import dataclasses
import sys
from collections import deque
from collections.abc import Callable, Collection
from enum import Enum
from typing import Any
from weakref import WeakValueDictionary

from edgewise.errors import ResumeError

_stored: WeakValueDictionary[str, type] = WeakValueDictionary()
# What a search has found for a name and the stored fields.
_found: WeakValueDictionary[tuple[str, ...], type] = WeakValueDictionary()
# A dataclass that derives from one of these holds more than its fields.
_FILLED = (list, dict, set, frozenset, tuple, deque, str, bytes, int, float)


def class_tag(cls: type) -> str | None:
    """Which family of storable classes `cls` is in, if any."""
    if issubclass(cls, Enum):
        return "enum"
    if issubclass(cls, tuple) and hasattr(cls, "_fields"):
        return "namedtuple"
    if hasattr(cls, "__pydantic_fields_set__"):
        return "model"
    if dataclasses.is_dataclass(cls):
        return None if issubclass(cls, _FILLED) else "dataclass"
    if cls.__module__.startswith("pydantic") and hasattr(cls, "unicode_string"):
        return "url"
    if any(base.__module__.startswith("pydantic") for base in cls.__mro__):
        return "secret" if hasattr(cls, "get_secret_value") else None
    return None


def name_of(cls: type) -> str:
    name = f"{cls.__module__}:{cls.__qualname__}"
    _stored[name] = cls
    return name


def _dataclass_parts(value: Any) -> dict[str, Any]:
    names = (field.name for field in dataclasses.fields(value))
    fields = {name: getattr(value, name) for name in names if hasattr(value, name)}
    fields |= getattr(value, "__dict__", {})
    # `Box[int](1)` leaves its type argument there.
    fields.pop("__orig_class__", None)
    return fields


PARTS: dict[str, Callable[[Any], Any]] = {
    "enum": lambda member: member.value,
    "namedtuple": lambda value: value._asdict(),
    "model": vars,
    "dataclass": _dataclass_parts,
    "url": str,
}


def find_class(name: str, tag: str, parts: Any = None) -> Any:
    """The imported class that was stored as `name`. Its `parts` tell those of one name apart."""
    module, _, qualname = name.partition(":")
    found: Any = sys.modules.get(module)
    for part in qualname.split("."):
        found = getattr(found, "__dict__", {}).get(part)
    if not isinstance(found, type):
        fields = parts.keys() if tag in _FIELDS and parts else ()
        found = _stored.get(name)
        if found is None or _misfit(found, fields):
            found = _found.get((name, *fields)) or _search(module, qualname, tag, fields) or found
            if found:
                _found[name, *fields] = found
    if found is None and "[" in name:
        # Pydantic makes `Box[int]` only when it is first used, and a `Box` is equal to one.
        return find_class(name.partition("[")[0], tag, parts)
    if found is None or class_tag(found) != tag:
        raise ResumeError(f"its class {module}.{qualname} is gone or has not been imported")
    _stored[name] = found
    return found


_FIELDS = {
    "namedtuple": "_fields",
    "model": "__pydantic_fields__",
    "dataclass": "__dataclass_fields__",
}


def _misfit(cls: type, fields: Collection[str]) -> int:
    """How many fields only the class has, or only the stored value."""
    own = getattr(cls, _FIELDS.get(class_tag(cls) or "", ""), ())
    return len(set(own).symmetric_difference(fields))


def _search(module: str, qualname: str, tag: str, fields: Collection[str]) -> type | None:
    """Finds a class defined in a function, or in a module that now has another name."""
    seen: dict[int, type] = {}
    pending: list[type] = [object]
    while pending:
        below: list[type] = type.__subclasses__(pending.pop())
        fresh = [cls for cls in below if id(cls) not in seen]
        seen.update((id(cls), cls) for cls in fresh)
        pending += fresh
    named = [c for c in seen.values() if c.__qualname__ == qualname and class_tag(c) == tag]
    exact = [cls for cls in named if cls.__module__ == module]
    if exact:
        return min(reversed(exact), key=lambda cls: _misfit(cls, fields))
    last = module.rpartition(".")[2]
    moved = [
        cls
        for cls in named
        if "__main__" in (module, cls.__module__) or cls.__module__.rpartition(".")[2] == last
    ]
    return moved[0] if len(moved) == 1 else None


def rebuild(cls: Any, tag: str, stored: dict[str, Any]) -> Any:
    """An instance with the stored fields. Validators and `__init__` do not run a second time."""
    parts = stored["v"]
    if tag == "namedtuple":
        plain: Any = next(base for base in cls.__mro__ if "_fields" in vars(base))
        return plain.__new__(cls, **parts)
    if tag == "model":
        return _rebuild_model(cls, stored)
    if tag != "dataclass":
        return cls(parts)
    value = cls.__new__(cls)
    for field in dataclasses.fields(cls):
        if field.name in parts:
            continue
        if field.default_factory is not dataclasses.MISSING:
            parts[field.name] = field.default_factory()
        elif field.default is not dataclasses.MISSING:
            parts[field.name] = field.default
        elif field.init:
            raise ResumeError(f'{cls.__name__} now needs "{field.name}", which was not stored')
    for name, part in parts.items():
        object.__setattr__(value, name, part)
    return value


def _rebuild_model(cls: Any, stored: dict[str, Any]) -> Any:
    fields = stored["v"]
    given = set(stored.get("set", fields))
    for name in cls.__pydantic_fields__.keys() - fields.keys():
        field = cls.__pydantic_fields__[name]
        if field.is_required():
            raise ResumeError(f'{cls.__name__} now needs "{name}", which was not stored')
        fields[name] = field.get_default(call_default_factory=True)
    value = cls.__new__(cls)
    object.__setattr__(value, "__dict__", fields)
    object.__setattr__(value, "__pydantic_fields_set__", given)
    if not cls.__pydantic_root_model__:
        object.__setattr__(value, "__pydantic_extra__", stored.get("extra"))
        object.__setattr__(value, "__pydantic_private__", stored.get("private"))
    return value
