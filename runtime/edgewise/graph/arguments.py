"""Arguments that LangGraph takes and Edgewise lacks."""

from collections.abc import Mapping
from typing import Any

from edgewise.errors import InvalidGraphError

# With these values they ask for nothing, and so are accepted.
TURNED_OFF: dict[str, tuple[Any, ...]] = {
    "cache": (None,),
    "cache_policy": (None,),
    "debug": (None, False),
    "error_handler": (None,),
    "output_keys": (None,),
    "print_mode": ((),),
    "version": ("v1",),
}


def refuse_unsupported(taker: str, arguments: Mapping[str, Any]) -> None:
    for name, value in arguments.items():
        if value not in TURNED_OFF.get(name, ()):
            shown = f"{name}={value!r}" if isinstance(value, bool | str) else name
            raise InvalidGraphError(f"{taker} does not support {shown} on Edgewise. Leave it out.")
