"""A graph's keys, and how writes change their values."""

import dataclasses
import operator
from collections import OrderedDict, defaultdict, deque
from collections.abc import Iterable, Sequence
from copy import copy
from typing import Any, Protocol

from edgewise.errors import InvalidGraphError, InvalidUpdateError
from edgewise.graph.commands import ABSENT, Overwrite, as_overwrite
from edgewise.graph.functions import function_name
from edgewise.graph.reducers import add_messages, append, merge
from edgewise.graph.schema import OWN_REDUCERS, WHOLE, Field, Reducer, Schema, is_model, is_schema
from edgewise.graph.secret_keys import holds_secret

State = dict[str, Any]
Writes = Sequence[tuple[str, Any]]

_PURE = {*OWN_REDUCERS, operator.add, operator.concat, operator.or_, max, min}
ATOMS = frozenset({str, int, float, bool, bytes, type(None)})


class Writer(Protocol):
    """A task, as far as its writes go."""

    writes: Writes

    @property
    def title(self) -> str: ...


class Rejected(Exception):
    """The state cannot take a task's writes; `error` says why."""

    def __init__(self, writer: Any, error: Exception) -> None:
        self.writer = writer
        self.error = error


class Keys:
    """The keys of all the schemas that a graph uses."""

    def __init__(self) -> None:
        self.fields: dict[str, Field] = {}
        self.reducers: dict[str, Reducer] = {}
        # Keys whose reducer may change its arguments.
        self.impure: set[str] = set()
        self.secret: dict[str, Field] = {}
        self.models: list[Schema] = []
        self.whole = False
        self._schemas: dict[Any, Schema] = {}

    def schema(self, cls: Any) -> Schema:
        """Reads a schema, and adds its keys."""
        if cls not in self._schemas:
            schema = self._schemas[cls] = Schema(cls)
            if schema.validates:
                self.models.append(schema)
            for key, field in schema.fields.items():
                self._add(key, field)
            self.whole = WHOLE in self.fields
            if self.whole and len(self.fields) > 1:
                raise InvalidGraphError(
                    "A state that is a plain dict cannot be mixed with other schemas. Declare its"
                    " keys in a TypedDict."
                )
        return self._schemas[cls]

    def _add(self, key: str, field: Field) -> None:
        known = self.fields.setdefault(key, field)
        if holds_secret(field.hint):
            self.secret[key] = field
        if field.reducer is None:
            return
        if known is field:
            self.reducers[key] = field.reducer
            if field.reducer not in _PURE:
                self.impure.add(key)
        elif known.reducer is None or function_name(known.reducer) != function_name(field.reducer):
            raise InvalidGraphError(f'The graph\'s schemas give "{key}" different reducers.')

    def start(self) -> State:
        starts = ((key, self.fields[key].start()) for key in self.reducers)
        return {key: value for key, value in starts if value is not ABSENT}

    def view(self, schema: Schema, state: State) -> State:
        """A new dict with a schema's part of the state."""
        if len(schema.fields) == len(self.fields):
            return state.copy()
        return {key: state[key] for key in schema.fields if key in state}

    def shown(self, values: State) -> Any:
        """Values as a caller sees them."""
        return copy(values.get(WHOLE, {})) if self.whole else values

    def applied(self, state: State, writers: Sequence[Writer], trial: bool = False) -> State:
        """The state after one step's writes. A `trial` leaves the old values as they are."""
        state = state.copy()
        reducers = self.reducers
        # Who replaced each key's value in this step.
        replaced: dict[str, Writer] = {}
        # Lists that a reducer made in this step. Copying them for each `Send` would be quadratic.
        fresh: tuple[str, ...] = ()
        for writer in writers:
            for key, value in writer.writes:
                if type(value) is dict and key in reducers:
                    value = as_overwrite(value)
                overwrites = type(value) is Overwrite
                if overwrites or key not in reducers:
                    if key in replaced:
                        raise Rejected(writer, _conflict(key, replaced[key], writer, overwrites))
                    replaced[key] = writer
                    state[key] = value.value if overwrites else value
                elif key in fresh and key not in replaced and only_adds(reducers[key], value):
                    state[key] += reducers[key]([], value)
                elif key not in replaced:
                    old = state.get(key, ABSENT)
                    if trial and key in self.impure:
                        old, value = isolated(old), isolated(value)
                    try:
                        if old is not ABSENT:
                            value = reducers[key](old, value)
                        elif reducers[key] in OWN_REDUCERS:
                            value = reducers[key](None, value)
                    except Exception as error:
                        raise Rejected(writer, self._refusal(key, writer, error)) from None
                    state[key] = value
                    if type(old) is list and type(value) is list and key not in self.impure:
                        fresh += (key,)
        return state

    def _refusal(self, key: str, writer: Writer, error: Exception) -> Exception:
        if self.reducers[key] is merge:
            return InvalidUpdateError(f'{writer.title} wrote to "{key}", but {error}.')
        error.add_note(f'In the reducer of "{key}", with what {writer.title} wrote.')
        return error


def only_adds(reducer: Reducer | None, value: Any) -> bool:
    """Whether writing `value` is known to just add its items to the end of a list."""
    if reducer is operator.add:
        return type(value) is list
    if reducer not in (append, add_messages) or type(as_overwrite(value)) is Overwrite:
        return False
    for item in value if isinstance(value, list) else (value,):
        if isinstance(item, dict) and "__remove__" in item:
            return False
        if reducer is add_messages:
            id = item.get("id") if isinstance(item, dict) else getattr(item, "id", None)
            if id is not None or (isinstance(item, tuple) and len(item) != 2):
                return False
    return True


def _conflict(key: str, first: Writer, second: Writer, overwrites: bool) -> InvalidUpdateError:
    who = f"{first.title} wrote" if first is second else f"{first.title} and {second.title} wrote"
    if key == WHOLE:
        return InvalidUpdateError(
            f"{who} in one step, and each write replaces a state that is a plain dict. Declare its"
            " keys in a TypedDict."
        )
    if overwrites:
        return InvalidUpdateError(f'{who} two Overwrites to "{key}" in one step. Keep one.')
    return InvalidUpdateError(
        f'{who} "{key}" twice in one step, and it has no reducer. Give it one, as in'
        f" `{key}: Annotated[list, append]`, or let one of them write it."
    )


def pairs_of(update: Any) -> Iterable[tuple[str, Any]] | None:
    """The writes in a dict, a list of pairs or an instance of a schema; `None` if it is none."""
    if isinstance(update, dict):
        return update.items()
    cls = type(update)
    if cls in (list, tuple):
        return update if all(type(pair) is tuple and len(pair) == 2 for pair in update) else None
    if is_model(cls):
        given = update.model_fields_set
        return [
            (key, value)
            for key, field in cls.model_fields.items()
            if (value := getattr(update, key)) is not None
            or field.default is not None
            or key in given
        ]
    if is_schema(cls):
        return [(f.name, getattr(update, f.name)) for f in dataclasses.fields(update) if f.init]
    return None


def isolated(value: Any, copies: dict[int, Any] | None = None) -> Any:
    """A deep copy of containers, dataclasses and models. Clients and the like stay shared."""
    cls = type(value)
    if cls in ATOMS:
        return value
    copies = {} if copies is None else copies
    if id(value) in copies:
        return copies[id(value)]
    new: Any
    if cls is list:
        new = copies[id(value)] = value.copy()
        if not ATOMS.issuperset(map(type, new)):
            new[:] = [item if type(item) in ATOMS else isolated(item, copies) for item in new]
    elif cls is dict or isinstance(value, OrderedDict | defaultdict):
        new = copies[id(value)] = value.copy()
        for key, item in value.items():
            if type(item) not in ATOMS:
                new[key] = isolated(item, copies)
    elif cls is tuple:
        new = tuple(isolated(item, copies) for item in value)
    elif cls is deque:
        new = deque((isolated(item, copies) for item in value), value.maxlen)
    elif isinstance(value, dict | list | set | bytearray):
        new = copy(value)
    elif is_schema(cls):
        new = copies[id(value)] = copy(value)
        for name, item in pairs_of(value) or ():
            if type(item) not in ATOMS:
                object.__setattr__(new, name, isolated(item, copies))
    else:
        return value
    return new
