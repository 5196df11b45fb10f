"""Validates a pydantic state one field at a time, where that gives what the whole model would."""

from collections.abc import Callable, Mapping
from functools import cache
from typing import Any

Values = Mapping[str, Any]
# Gives a field's validated value, or its default if the values lack it.
FieldValidator = Callable[[str, Values], Any]


def field_validator(cls: Any) -> FieldValidator | None:
    """Nothing if the model's own code may see, or give, more than one field."""
    from pydantic import BaseModel
    from pydantic_core import SchemaValidator

    whole = cls.__pydantic_core_schema__
    model = whole["schema"] if whole["type"] == "definitions" else whole
    if (
        model["type"] != "model"
        or model["schema"]["type"] != "model-fields"
        or model.get("custom_init")
        or model.get("post_init")
        or cls.model_validate.__func__ is not vars(BaseModel)["model_validate"].__func__
        or cls.__getattribute__ is not object.__getattribute__
        or any(field.validation_alias or field.deprecated for field in cls.model_fields.values())
        or _sees_other_fields(whole, set())
    ):
        return None

    @cache
    def validator(key: str) -> SchemaValidator:
        one = {**model["schema"], "fields": {key: model["schema"]["fields"][key]}}
        return SchemaValidator(one if whole is model else {**whole, "schema": one}, model["config"])

    def validate(key: str, values: Values) -> Any:
        return validator(key).validate_python({key: values[key]} if key in values else {})[0][key]

    return validate


def _sees_other_fields(part: Any, seen: set[int]) -> bool:
    if not isinstance(part, dict | list | tuple) or id(part) in seen:
        return False
    seen.add(id(part))
    if isinstance(part, dict):
        if part.get("type") == "with-info" or part.get("default_factory_takes_data"):
            return True
        part = part.values()
    return any(_sees_other_fields(item, seen) for item in part)


class OnDemand:
    """Stands for a model in a function that only takes its attributes. Each is made when asked."""

    __slots__ = ("__dict__", "__make")

    def __init__(self, make: Callable[[str, dict[str, Any]], Any]) -> None:
        self.__make = make

    def __getattr__(self, name: str) -> Any:
        return self.__make(name, self.__dict__)

    def __repr__(self) -> str:
        return str(self.__getattr__("__repr__")())
