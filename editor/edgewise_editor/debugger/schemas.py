"""What a form asks for: JSON schemas from state keys and from the value given to `interrupt()`."""

import ast
import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from edgewise.errors import GraphError
from edgewise.graph.topology import Key, Topology

Schema = Mapping[str, Any]

MESSAGES = "messages"

_JSON_TYPES = {
    "str": "string",
    "int": "integer",
    "float": "number",
    "bool": "boolean",
    "list": "array",
    "List": "array",
    "Sequence": "array",
    "dict": "object",
    "Dict": "object",
    "Mapping": "object",
}
_WRAPPERS = {"Optional", "Annotated", "Required", "NotRequired", "ReadOnly"}
_TITLE_KEYS = ("question", "prompt", "message", "title", "instruction")
_CHOICE_KEYS = ("choices", "options")
_PLAIN = {*_JSON_TYPES, *_WRAPPERS, "Any", "Literal", "Union", "tuple", "set"}
_SECRET = re.compile(r'"writeOnly": true|"format": "password"|"\$ref"')


class BadValue(GraphError):
    """What was typed is not what the form asks for."""


@dataclass(frozen=True, slots=True)
class Prompt:
    """A question taken apart. `details` is whatever else the node passed along with it."""

    title: str
    details: dict[str, Any]
    choices: tuple[Any, ...]
    schema: Schema | None


def prompt_of(value: Any, schema: Schema | None = None) -> Prompt:
    """The parts of a value given to `interrupt()`."""
    plain = {"question": value} if isinstance(value, str) else {"value": value}
    rest = dict(value) if isinstance(value, dict) else {} if value is None else plain

    def take(keys: tuple[str, ...], kind: type) -> Any:
        return next((rest.pop(key) for key in keys if isinstance(rest.get(key), kind)), None)

    title = take(_TITLE_KEYS, str) or "Your answer"
    schema = schema or take(("schema", "response_schema"), dict)
    choices = take(_CHOICE_KEYS, list) or (choices_of(schema) if schema else ())
    return Prompt(title, rest, tuple(choices), schema)


def choices_of(schema: Schema) -> tuple[Any, ...]:
    """Every value that a schema allows, if it lists them."""
    if isinstance(schema.get("enum"), list):
        return tuple(schema["enum"])
    return (True, False) if schema.get("type") == "boolean" else ()


def choice_text(choice: Any) -> str:
    if isinstance(choice, bool):
        return "Yes" if choice else "No"
    return choice if isinstance(choice, str) else json.dumps(choice, ensure_ascii=False)


def input_schema(topology: Topology, built: Schema | None = None) -> tuple[Schema, frozenset[str]]:
    """The schema of a graph's input, and the keys in it that nodes fill in themselves.

    `built` is the schema of the graph once it has been loaded, which knows the keys for certain.
    """
    written = {key for node in topology.nodes for key in node.writes} - {MESSAGES}
    properties = {key.name: _key_schema(key) for key in topology.keys}
    if built and built.get("properties"):
        real = {key: field_schema(part, built) for key, part in built["properties"].items()}
        properties = {key: {**part, **properties.get(key, {})} for key, part in real.items()}
    if properties.get(MESSAGES, {}).get("type") == "array":
        properties[MESSAGES] = {"format": MESSAGES, "description": "your message"}
    later = frozenset(written & properties.keys())
    schema = {"type": "object", "properties": properties}
    return schema, later if later != properties.keys() else frozenset()


def user_message(text: str) -> list[dict[str, str]]:
    return [{"role": "user", "content": text}]


def _key_schema(key: Key) -> Schema:
    try:
        annotation = ast.parse(key.type, mode="eval").body
    except SyntaxError:
        return {"description": key.type}
    names = {node.id for node in ast.walk(annotation) if isinstance(node, ast.Name)}
    secret = {} if names <= _PLAIN else {"writeOnly": True}
    return {**_annotation_schema(annotation), **secret, "description": key.type}


def _annotation_schema(node: ast.expr) -> Schema:
    match node:
        case ast.BinOp(left, ast.BitOr(), ast.Constant(None)):
            return _annotation_schema(left)
        case ast.Name(name) | ast.Attribute(attr=name) if name in _JSON_TYPES:
            return {"type": _JSON_TYPES[name]}
        case ast.Subscript(ast.Name(name) | ast.Attribute(attr=name) as outer, inner):
            items = inner.elts if isinstance(inner, ast.Tuple) else [inner]
            if name in _WRAPPERS:
                return _annotation_schema(items[0])
            if name == "Literal":
                values = [item.value for item in items if isinstance(item, ast.Constant)]
                return {"enum": values} if len(values) == len(items) else {}
            return _annotation_schema(outer)
    return {}


def field_schema(schema: Any, root: Schema) -> Schema:
    """A property's schema, through a reference within `root` and through "or null"."""
    match schema:
        case {"anyOf": [dict(only), {"type": "null"}], **rest}:
            return field_schema(only | rest, root)
        case {"$ref": str(name), **rest} if isinstance(root.get("$defs"), dict):
            named = root["$defs"].get(name.removeprefix("#/$defs/"))
            schema = named | rest if isinstance(named, dict) else rest
    return schema if isinstance(schema, Mapping) else {}


def may_be_secret(schema: Schema) -> bool:
    """Also true of a class whose fields the schema does not show."""
    return bool(_SECRET.search(json.dumps(dict(schema))))


def validate(value: Any, schema: Schema) -> None:
    """Refuse a value that does not fit. References outside the schema are never fetched."""
    from jsonschema import Draft202012Validator, SchemaError
    from jsonschema.exceptions import best_match
    from referencing import Registry
    from referencing.exceptions import Unresolvable

    try:
        Draft202012Validator.check_schema(dict(schema))
        fault = best_match(Draft202012Validator(schema, registry=Registry()).iter_errors(value))
    except (SchemaError, Unresolvable) as error:
        reason = str(error).splitlines()[0]
        raise BadValue(f"The schema is not valid: {reason}. Give the value as JSON.") from error
    if fault:
        place = ".".join(map(str, fault.absolute_path))
        raise BadValue(f"{place}: {fault.message}" if place else fault.message)
