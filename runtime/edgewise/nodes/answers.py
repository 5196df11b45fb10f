"""Hold a model's answers to a JSON Schema, and merge the answers for the chunks of one text."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any, NoReturn

from jsonschema import Draft202012Validator, ValidationError
from jsonschema.exceptions import best_match
from jsonschema.validators import validator_for
from referencing import Registry, Resource
from referencing.exceptions import Unresolvable
from referencing.jsonschema import DRAFT202012

from edgewise.nodes.fields import Trail

Schema = dict[str, Any]

_WRAPPING = re.compile(r"\s*(?:<think>.*?</think>\s*)?(?:```(?:json)?(.*)```\s*|(.*))", re.DOTALL)
_ONLY_FOR_THE_WHOLE = {
    "required",
    "dependentRequired",
    "minItems",
    "minProperties",
    "contains",
    "uniqueItems",
}
_SHARED = ("$defs", "definitions")


class BadAnswer(ValueError):
    """An answer is not JSON, or does not meet the schema. The message completes "The answer"."""


class AnswerSchema:
    """A valid schema. A *part* is the answer for one chunk, which may lack what others supply."""

    def __init__(self, schema: Schema) -> None:
        self.schema = schema
        # An empty registry, because the default one would download a remote $ref.
        self._validator = validator_for(schema, Draft202012Validator)(schema, registry=Registry())
        self._is_object = schema.get("type") == "object" or "properties" in schema

    def request(self, *, part: bool = False) -> Schema:
        """The schema to send. Endpoints want an object, so anything else goes under "value"."""
        if self._is_object:
            return (_nullable(self.schema) if part else self.schema) | {"type": "object"}
        inner = {key: value for key, value in self.schema.items() if key not in _SHARED}
        return {
            "type": "object",
            "properties": {"value": _nullable(inner) if part else inner},
            "required": ["value"],
            "additionalProperties": False,
            **{key: self.schema[key] for key in _SHARED if key in self.schema},
        }

    def parse(self, text: str, *, part: bool = False) -> Any:
        wrapping = _WRAPPING.fullmatch(text)
        assert wrapping
        try:
            value = json.loads(wrapping[1] or wrapping[2] or "", parse_constant=_not_json)
        except (ValueError, RecursionError) as error:
            raise BadAnswer(f"is not JSON ({error})") from None
        if not self._is_object and isinstance(value, dict) and value.keys() == {"value"}:
            value = value["value"]
        self._check(value, part)
        return value

    def merge(self, parts: Sequence[Any]) -> Any:
        """Lists join, objects merge by key, and the first scalar that is not null wins."""
        whole = _merge(parts)
        for error in list(self._validator.iter_errors(whole)):
            whole = _settle(whole, error)
        self._check(whole, part=False)
        return whole

    def empty(self) -> Any:
        """The answer for no text at all: empty lists where the schema allows that, else None."""
        value = _empty(self.schema)
        return value if self._validator.is_valid(value) else None

    def _check(self, value: Any, part: bool) -> None:
        errors = self._validator.iter_errors(value)
        try:
            error = best_match(e for e in errors if not (part and _left_to_others(e)))
        except RecursionError:
            raise BadAnswer(
                "cannot be checked: a $ref in the schema leads only to itself"
            ) from None
        if error:
            place = f" at {error.json_path.removeprefix('$.')}" if error.absolute_path else ""
            raise BadAnswer(f"does not meet the schema{place}: {error.message[-300:]}")


def schema_faults(schema: Schema) -> Iterator[tuple[Trail, str]]:
    """Each mistake in a schema, with the way to it."""
    if not isinstance(schema.get("$schema", ""), str):
        yield ("$schema",), "$schema must be text"
        return
    kind = validator_for(schema, Draft202012Validator)
    checker = kind(kind.META_SCHEMA, format_checker=kind.FORMAT_CHECKER)
    errors = (best_match([error]) for error in checker.iter_errors(schema))
    faults = {tuple(error.absolute_path): error.message for error in errors}
    yield from faults.items()
    if faults:
        return
    root = Resource.from_contents(schema, default_specification=DRAFT202012)
    resolver = Registry().resolver_with_root(root)
    for trail, reference in _references(schema, ()):
        try:
            resolver.lookup(reference)
        except (Unresolvable, ValueError):
            yield trail, f'"{reference}" is not a place in this schema'


def _references(value: object, trail: Trail) -> Iterator[tuple[Trail, str]]:
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _references(inner, (*trail, key))
    elif isinstance(value, list):
        for index, inner in enumerate(value):
            yield from _references(inner, (*trail, index))
    elif isinstance(value, str) and trail[-1] == "$ref":
        yield trail, value


def _not_json(word: str) -> NoReturn:
    raise ValueError(f"{word} is not a JSON number")


def _outside_lists(error: ValidationError) -> bool:
    return all(isinstance(step, str) for step in error.absolute_path)


def _left_to_others(error: ValidationError) -> bool:
    """Whether the only fault is that something is lacking, in at least one branch of a choice."""
    branches: dict[object, list[ValidationError]] = {}
    for inner in error.context or ():
        branches.setdefault(inner.relative_schema_path[0], []).append(inner)
    if any(all(map(_left_to_others, errors)) for errors in branches.values()):
        return True
    lacking = error.instance is None or error.validator in _ONLY_FOR_THE_WHOLE
    return lacking and _outside_lists(error)


def _nullable(schema: Any) -> Any:
    """Let a model say null for what its chunk does not hold, rather than make something up."""
    if not isinstance(schema, dict):
        return schema
    loose = {key: value for key, value in schema.items() if key != "minItems"}
    if "type" in schema:
        kinds = schema["type"] if isinstance(schema["type"], list) else [schema["type"]]
        loose["type"] = list(dict.fromkeys([*kinds, "null"]))
    if None not in schema.get("enum", [None]):
        loose["enum"] = [*schema["enum"], None]
    if "properties" in schema:
        loose["properties"] = {key: _nullable(inner) for key, inner in schema["properties"].items()}
    return loose


def _merge(parts: Sequence[Any]) -> Any:
    given = [part for part in parts if part is not None]
    if not given:
        return None
    if isinstance(given[0], list):
        return [item for part in given if isinstance(part, list) for item in part]
    if isinstance(given[0], dict):
        objects = [part for part in given if isinstance(part, dict)]
        keys = dict.fromkeys(key for part in objects for key in part)
        return {key: _merge([part.get(key) for part in objects]) for key in keys}
    return given[0]


def _settle(whole: Any, error: ValidationError) -> Any:
    """Undo what chunking itself caused: a null that no chunk filled, or an item found twice."""
    if not _outside_lists(error):
        return whole
    if error.validator == "uniqueItems" and isinstance(error.instance, list):
        settled = list({json.dumps(v, sort_keys=True): v for v in error.instance}.values())
    elif error.instance is None:
        settled = _empty(error.schema)
    else:
        return whole
    if not error.absolute_path:
        return settled
    *steps, key = error.absolute_path
    holder = whole
    for step in steps:
        holder = holder[step]
    if isinstance(settled, list):
        holder[key] = settled
    else:
        holder.pop(key, None)
    return whole


def _empty(schema: Any) -> Any:
    if not isinstance(schema, dict):
        return None
    if schema.get("type") == "array":
        return []
    if schema.get("type") == "object" or "properties" in schema:
        values = {key: _empty(inner) for key, inner in schema.get("properties", {}).items()}
        required = schema.get("required", ())
        return {key: value for key, value in values.items() if value == [] or key in required}
    return None
