"""Checks each step's writes against a pydantic state, and makes what functions are given."""

from collections.abc import Sequence
from typing import Any

from edgewise.errors import InvalidUpdateError
from edgewise.graph.by_field import OnDemand
from edgewise.graph.commands import ABSENT
from edgewise.graph.schema import Schema
from edgewise.graph.state import Keys, Rejected, State, Writer
from edgewise.graph.uses import leaves_alone, uses_of


class Instances:
    """Those of one model in one running graph. What a check has made serves the next function.

    Once a whole state has passed, only the fields that are written or read are validated again,
    unless the model or the functions need it whole.
    """

    def __init__(self, schema: Schema, keys: Keys) -> None:
        self._schema = schema
        self._keys = keys
        self._passed = False
        self._wanted_whole = True
        # The state that was checked last, and its instance or else its written fields.
        self._checked: State | None = None
        self._whole: list[Any] = []
        self._fields: dict[str, Any] = {}

    def check(self, state: State, writers: Sequence[Writer]) -> None:
        """Raises `Rejected` if the model does not take what was written."""
        schema = self._schema
        by_key = {key: writer for writer in writers for key, _ in writer.writes}
        written = [key for key in schema.fields if key in by_key]
        self._checked, self._whole, self._fields = None, [], {}
        try:
            if self._passed and not self._wanted_whole and schema.by_field:
                self._fields = {key: schema.by_field(key, state) for key in written}
            elif written and schema.build:
                self._whole = [schema.build(self._keys.view(schema, state))]
                self._passed = True
        except ValueError as error:
            self._passed = False
            _blame(schema, error, by_key)
        self._checked = state

    def given(self, state: State, values: State, function: Any, last: bool) -> Any:
        """The instance for a function. One that is not the `last` to see `state` may share it."""
        schema, checked = self._schema, state is self._checked
        assert schema.build
        uses = uses_of(function, by_attribute=True)
        lazy = uses and uses.named <= schema.fields.keys() and schema.by_field
        self._wanted_whole = not lazy
        shares = not last and uses and leaves_alone(uses, schema.fields, values)
        if checked and (whole := self._whole):
            try:
                return whole[0] if shares else whole.pop()
            except IndexError:
                # A parallel task took it first.
                pass
        if checked and lazy and self._passed:
            fields = self._fields.copy() if shares else self._fields
            return OnDemand(_Attributes(schema, values, fields))
        return schema.build(values)


class _Attributes:
    """Makes those of one `OnDemand`."""

    def __init__(self, schema: Schema, values: State, unused: dict[str, Any]) -> None:
        self._schema = schema
        self._values = values
        self._unused = unused
        self._whole = None

    def __call__(self, name: str, made: dict[str, Any]) -> Any:
        schema, values = self._schema, self._values
        assert schema.by_field and schema.build
        if name in schema.fields:
            value = self._unused.pop(name, ABSENT)
            made[name] = schema.by_field(name, values) if value is ABSENT else value
            return made[name]
        if self._whole is None:
            self._whole = schema.build(values)
            fields = vars(self._whole) | made
            made.clear()
            made |= fields
            # Both hold one dict from here on, so that what a method assigns shows.
            object.__setattr__(self._whole, "__dict__", made)
        return getattr(self._whole, name)


def _blame(schema: Schema, error: Any, by_key: dict[str, Writer]) -> None:
    # A field that nobody has written yet is no fault of this step.
    for fault in error.errors():
        place = fault["loc"]
        if not place or place[0] in by_key:
            writer = by_key[place[0]] if place else next(reversed(by_key.values()))
            where = f' to "{".".join(map(str, place))}"' if place else ""
            message = f"{writer.title} wrote a value{where} that {schema.cls.__name__} rejects"
            raise Rejected(writer, InvalidUpdateError(f"{message}: {fault['msg']}.")) from None
