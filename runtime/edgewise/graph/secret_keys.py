"""Keys declared to hold a `SecretStr`. They may be given plain text, which is just as secret."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any, get_args

from edgewise.graph.commands import Overwrite
from edgewise.graph.schema import Field, is_model


def holds_secret(hint: Any, seen: frozenset[type] = frozenset()) -> bool:
    if hasattr(hint, "get_secret_value"):
        return True
    if is_model(hint) and hint not in seen:
        fields = hint.model_fields.values()
        return any(holds_secret(field.annotation, seen | {hint}) for field in fields)
    return any(holds_secret(argument, seen) for argument in get_args(hint))


def as_declared(fields: Mapping[str, Field], writes: Iterable[tuple[str, Any]]) -> list[Any]:
    """The writes to these fields as pydantic would convert them."""
    found = []
    for key, value in writes:
        if key in fields:
            from pydantic import PydanticUserError, TypeAdapter

            with suppress(ValueError, PydanticUserError):
                given = value.value if type(value) is Overwrite else value
                found.append(TypeAdapter(fields[key].hint).validate_python(given))
    return found
