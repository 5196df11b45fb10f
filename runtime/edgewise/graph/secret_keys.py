"""Keys declared to hold a `SecretStr`. They may be given plain text, which is just as secret."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, get_args, get_origin, get_type_hints

from edgewise.graph.commands import Overwrite, as_overwrite
from edgewise.graph.schema import Field, is_model, is_schema


def _field_hints(hint: Any) -> dict[str, Any]:
    if is_model(hint):
        fields = hint.model_fields.items()
        return {key: f.annotation for name, f in fields for key in (name, f.alias or name)}
    try:
        return get_type_hints(hint) if is_schema(hint) else {}
    except (NameError, TypeError):
        # It names something that only a type checker sees.
        return {}


def holds_secret(hint: Any) -> bool:
    hints, seen = [hint], set()
    for inner in hints:
        if hasattr(inner, "get_secret_value"):
            return True
        if is_schema(inner) and inner not in seen:
            seen.add(inner)
            hints += _field_hints(inner).values()
        hints += get_args(inner)
    return False


def as_declared(fields: Mapping[str, Field], writes: Iterable[tuple[str, Any]]) -> list[Any]:
    """The writes to these fields as pydantic would convert them, or else their secret parts."""
    found = []
    for key, value in writes:
        if key in fields:
            from pydantic import PydanticUserError, SecretStr, TypeAdapter

            write, hint = as_overwrite(value), fields[key].hint
            given = write.value if type(write) is Overwrite else write
            try:
                found.append(TypeAdapter(hint).validate_python(given))
            except (ValueError, PydanticUserError):
                found += map(SecretStr, _secret_texts(hint, given))
    return found


def _secret_texts(hint: Any, value: Any) -> Iterator[str]:
    """The texts that stand where `hint` has a secret, however the rest fails to fit it."""
    if type(value) in (list, tuple, set):
        for item in value:
            yield from _secret_texts(hint, item)
    elif hasattr(hint, "get_secret_value"):
        if isinstance(value, str):
            yield value
    elif isinstance(value, dict) and get_origin(hint) in (dict, Mapping):
        for inner in get_args(hint)[1:]:
            yield from _secret_texts(inner, [*value.values()])
    else:
        for name, inner in _field_hints(hint).items():
            part = value.get(name) if isinstance(value, dict) else getattr(value, name, None)
            if part is not None:
                yield from _secret_texts(inner, part)
        for inner in get_args(hint):
            yield from _secret_texts(inner, value)
