"""A value edited as JSON gets back the types of the value that it replaces."""

import dataclasses
import sys
from enum import Enum
from typing import Any

from edgewise.trace.codec import to_json
from edgewise.trace.kinds import tag_of

_FROM_TEXT = ("decimal", "uuid", "path", "fraction")


def conform(old: Any, new: Any) -> Any:
    """`new` in the types of `old`, where it has their shape. An untouched part is kept as it is."""
    if old is None or new is None:
        return new
    if repr(to_json(old)) == repr(new):
        return old
    cls = type(old)
    if isinstance(old, Enum):
        return cls(new)
    if isinstance(new, str) and tag_of(cls) in ("datetime", "date", "time"):
        return cls.fromisoformat(new)
    if isinstance(new, str) and tag_of(cls) in _FROM_TEXT:
        return cls(new)
    if isinstance(new, list) and cls in (list, tuple, set, frozenset):
        items = list(old) or [None]
        return cls(conform(items[min(at, len(items) - 1)], item) for at, item in enumerate(new))
    return _conform_fields(old, new) if isinstance(new, dict) else new


def _conform_fields(old: Any, new: dict[str, Any]) -> Any:
    messages = sys.modules.get("langchain_core.messages")
    if messages and isinstance(old, messages.BaseMessage):
        if "role" in new:
            return messages.convert_to_messages([new])[0]
        return messages.messages_from_dict([{"type": new.get("type", old.type), "data": new}])[0]
    if isinstance(old, dict):
        keys = {next(iter(to_json({key: None}))): key for key in old}
        return {keys.get(k, k): conform(old.get(keys.get(k)), item) for k, item in new.items()}
    fields = {name: conform(getattr(old, name, None), item) for name, item in new.items()}
    if hasattr(old, "model_validate"):
        return type(old).model_validate(fields)
    if dataclasses.is_dataclass(old) or hasattr(old, "_fields"):
        cls: Any = type(old)
        return cls(**fields)
    return new
