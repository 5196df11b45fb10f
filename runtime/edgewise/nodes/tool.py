"""Describe any Python callable so that a model can call it."""

import inspect
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any, get_type_hints

from pydantic import ConfigDict, Field, PydanticUserError, create_model
from pydantic.json_schema import GenerateJsonSchema

from edgewise.nodes.faults import PromptError

_Parameter = inspect.Parameter


@dataclass(frozen=True, slots=True)
class Tool:
    """A tool that describes itself. `function`, sync or async, takes the arguments by keyword."""

    name: str
    description: str
    input_schema: Mapping[str, Any]
    function: Callable[..., Any]

    def __call__(self, /, **arguments: Any) -> Any:
        return self.function(**arguments)


def as_tool(thing: Callable[..., Any]) -> Tool:
    """A callable with a `name` and an `input_schema` speaks for itself; any other is inspected."""
    if not callable(thing):
        raise PromptError(f"{thing!r} is not a tool. Pass the function itself, without calling it.")
    schema = getattr(thing, "input_schema", None)
    if isinstance(schema, Mapping) and (name := getattr(thing, "name", None)):
        return Tool(name, getattr(thing, "description", None) or "", schema, thing)
    return _inspected(thing)


def wire_name(name: str, taken: Mapping[str, object]) -> str:
    """A name that endpoints accept, and that is not yet taken."""
    base = re.sub(r"[^A-Za-z0-9_-]+", "_", name).strip("_")[:60] or "tool"
    names = (base if number == 1 else f"{base}_{number}" for number in range(1, len(taken) + 2))
    return next(name for name in names if name not in taken)


class _Schemas(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: object) -> bool:
        return False

    def handle_invalid_for_json_schema(self, schema: object, error_info: str) -> dict[str, Any]:
        return {}


def _inspected(function: Callable[..., Any]) -> Tool:
    inner = function
    bound: set[str] = set()
    while isinstance(inner, partial):
        # What a partial fixes, such as an account or a key, is not the model's to see or change.
        bound |= inner.keywords.keys()
        inner = inner.func
    name = getattr(inner, "__name__", type(inner).__name__)
    try:
        every = list(inspect.signature(function).parameters.values())
    except ValueError:
        raise PromptError(f"{name} has no signature. Wrap it in a function of yours.") from None
    parameters = [p for p in every if p.name not in bound and p.kind is not p.VAR_KEYWORD]
    # Fields are numbered, since pydantic reserves names such as "schema" and "_id".
    fields: dict[str, Any] = {f"p{i}": _field(p, inner) for i, p in enumerate(parameters)}
    is_open = any(p.kind is p.VAR_KEYWORD for p in every)
    config = ConfigDict(extra="allow" if is_open else "forbid", arbitrary_types_allowed=True)
    try:
        model = create_model(name, __config__=config, **fields)
        schema = model.model_json_schema(schema_generator=_Schemas)
    except PydanticUserError as error:
        raise PromptError(f"The parameters of {name} cannot be described: {error}") from None

    def call(**arguments: Any) -> Any:
        given = model.model_validate(arguments)
        ordered: list[Any] = []
        named = {key: value for key, value in (given.model_extra or {}).items() if key not in bound}
        for slot, parameter in zip(fields, parameters, strict=True):
            value = getattr(given, slot) if slot in given.model_fields_set else parameter.default
            if parameter.kind is parameter.KEYWORD_ONLY:
                named[parameter.name] = value
            elif parameter.kind is not parameter.VAR_POSITIONAL:
                ordered.append(value)
            elif value is not parameter.empty:
                ordered += value
        return function(*ordered, **named)

    return Tool(name, inspect.getdoc(inner) or "", schema, call)


def _field(parameter: _Parameter, owner: object) -> Any:
    kind = _annotation(parameter, owner)
    if parameter.kind is parameter.VAR_POSITIONAL:
        kind = list[kind]  # type: ignore[valid-type]
    elif parameter.default is parameter.empty:
        return Annotated[kind, Field(alias=parameter.name)]
    # A factory keeps the default, which may be a client or a secret, out of the schema.
    return Annotated[kind, Field(alias=parameter.name, default_factory=lambda: None)]


def _annotation(parameter: _Parameter, owner: Any) -> Any:
    """The parameter's type. One that exists only for type checkers allows anything."""
    if parameter.annotation is parameter.empty:
        return Any
    holder = type("Holder", (), {"__annotations__": {"value": parameter.annotation}})
    names = getattr(inspect.unwrap(owner), "__globals__", None)
    module = inspect.getmodule(owner)
    try:
        hints = get_type_hints(holder, names or (vars(module) if module else {}), {}, True)
    except NameError:
        return Any
    return hints["value"]
