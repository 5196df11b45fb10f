"""The keys of a `TypedDict`, a dataclass or a pydantic model."""

import dataclasses
import inspect
import re
from collections import abc
from collections.abc import Callable, Mapping
from copy import deepcopy
from functools import cached_property, partial
from typing import Annotated, Any, NamedTuple, TypedDict, get_args, get_origin, get_type_hints

from edgewise.errors import InvalidGraphError
from edgewise.graph.by_field import FieldValidator, field_validator
from edgewise.graph.commands import ABSENT
from edgewise.graph.reducers import add_messages, append, merge

Reducer = Callable[[Any, Any], Any]

# The one key of a state that is a plain `dict`. Each write replaces all of it.
WHOLE = "__root__"
OWN_REDUCERS: dict[Reducer, type] = {append: list, add_messages: list, merge: dict}
_CONCRETE: dict[Any, type] = {
    **dict.fromkeys((abc.Sequence, abc.MutableSequence), list),
    **dict.fromkeys((abc.Set, abc.MutableSet), set),
    **dict.fromkeys((abc.Mapping, abc.MutableMapping), dict),
}


class MessagesState(TypedDict):
    """The state of a chat."""

    messages: Annotated[list[Any], add_messages]


class Field(NamedTuple):
    hint: Any
    reducer: Reducer | None
    default: Callable[[], Any] | None

    def start(self) -> Any:
        """A reducer key's value before its first write: its default, else its type's empty one."""
        if self.default and (value := self.default()) is not None:
            return value
        cls = get_origin(self.hint) or self.hint
        try:
            empty = _CONCRETE.get(cls, cls)()
        except Exception:
            return ABSENT
        return OWN_REDUCERS[self.reducer]() if self.reducer in OWN_REDUCERS else empty

    @property
    def type_text(self) -> str:
        text = self.hint.__name__ if isinstance(self.hint, type) else str(self.hint)
        return re.sub(r"(?:[\w<>]+\.)+(?=\w)", "", text)


def is_model(cls: Any) -> bool:
    return hasattr(cls, "model_fields") and hasattr(cls, "model_validate")


def is_schema(cls: Any) -> bool:
    if not isinstance(cls, type) or get_origin(cls):
        return False
    return hasattr(cls, "__total__") or dataclasses.is_dataclass(cls) or is_model(cls)


class Schema:
    """`build` makes an instance from a dict of values; a `TypedDict` needs none."""

    def __init__(self, cls: Any) -> None:
        cls = get_origin(cls) or cls
        if cls is not dict and not is_schema(cls):
            raise InvalidGraphError(
                f"A state is a TypedDict, a dataclass, a pydantic model or dict, not {cls!r}."
            )
        self.cls = cls
        self.validates = is_model(cls)
        self.build: Callable[[Mapping[str, Any]], Any] | None = None
        if cls is dict:
            self.fields = {WHOLE: Field(dict, None, None)}
            self.build = lambda values: values.get(WHOLE, {})
        elif self.validates:
            self.fields = _model_fields(cls)
            aliased = any(field.validation_alias for field in cls.model_fields.values())
            self.build = (
                partial(cls.model_validate, by_name=True) if aliased else cls.model_validate
            )
        elif dataclasses.is_dataclass(cls):
            self.fields = _dataclass_fields(cls)
            self.build = lambda values: self.cls(**values)
        else:
            self.fields = {key: _field(key, hint) for key, hint in _hints(cls).items()}

    @cached_property
    def by_field(self) -> FieldValidator | None:
        return field_validator(self.cls)


def _hints(cls: Any) -> dict[str, Any]:
    try:
        return get_type_hints(cls, include_extras=True)
    except NameError as error:
        raise InvalidGraphError(
            f"The annotations of {cls.__name__} cannot be read: {error}. Define or import that name"
            " at the top level of the module."
        ) from None


def _model_fields(cls: Any) -> dict[str, Field]:
    cls.model_rebuild(raise_errors=False)
    fields = {}
    for key, field in cls.model_fields.items():
        known = not field.is_required() and not field.default_factory_takes_validated_data
        default = partial(field.get_default, call_default_factory=True) if known else None
        fields[key] = Field(field.annotation, _reducer(key, field.metadata), default)
    return fields


def _dataclass_fields(cls: Any) -> dict[str, Field]:
    hints, fields = _hints(cls), {}
    for field in dataclasses.fields(cls):
        default: Any = None
        if field.default_factory is not dataclasses.MISSING:
            default = field.default_factory
        elif field.default is not dataclasses.MISSING:
            default = partial(deepcopy, field.default)
        if field.init:
            fields[field.name] = _field(field.name, hints[field.name])._replace(default=default)
    return fields


def _field(key: str, hint: Any) -> Field:
    marks: list[Any] = []
    while (origin := get_origin(hint)) is Annotated or (
        getattr(origin, "_name", None) in ("Required", "NotRequired", "ReadOnly")
    ):
        hint, *more = get_args(hint)
        marks = more + marks
    return Field(hint, _reducer(key, marks), None)


def _reducer(key: str, marks: list[Any]) -> Reducer | None:
    found: Reducer | None = next((m for m in reversed(marks) if callable(m)), None)
    if found is None:
        return None
    try:
        inspect.signature(found).bind(None, None)
    except ValueError:
        # Some functions written in C, such as `max`, have no signature.
        pass
    except TypeError:
        raise InvalidGraphError(f'The reducer of "{key}" must take (old, new).') from None
    return found
