"""What lists, dicts and strings do, as far as their contents are known."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from edgewise_codegen.read.classes import enum_members
from edgewise_codegen.read.frames import World
from edgewise_codegen.read.values import (
    MAX_ITEMS,
    NONE,
    UNKNOWN,
    Arguments,
    Class,
    Const,
    Items,
    Table,
    Value,
    force,
    one_of,
    options,
)

MAX_TEXT = 2_000
_STRING_METHODS = (
    *("lower", "upper", "title", "capitalize", "strip", "lstrip", "rstrip", "replace"),
    *("removeprefix", "removesuffix", "startswith", "endswith", "split", "rsplit"),
)


def constant(compute: Callable[[], object]) -> Value:
    """The result of an operation on known constants; unknown if it fails or grows too large."""
    try:
        result = compute()
    except (TypeError, ValueError, ArithmeticError, LookupError):
        return UNKNOWN
    if isinstance(result, list):
        return Items([Const(item) for item in result], ())
    large = isinstance(result, str) and len(result) > MAX_TEXT
    return UNKNOWN if large or (isinstance(result, int) and abs(result) > 2**63) else Const(result)


def plain(values: Sequence[Value]) -> list[Any] | None:
    """The Python values, if all are known constants of a modest size."""
    found = []
    for value in map(force, values):
        if type(value) is not Const or (
            isinstance(value.value, str) and len(value.value) > MAX_TEXT
        ):
            return None
        found.append(value.value)
    return found


def iterate(world: World, value: Value) -> tuple[list[Value], bool]:
    """What looping over a value gives, and whether that is exactly so."""
    found: list[Value] = []
    choices = options(value)
    exact = len(choices) == 1
    for choice in choices:
        match choice:
            case Items():
                found += choice.items
                exact &= choice.exact
            case Table():
                found += [key for key, _ in choice.entries.values()]
                found += [UNKNOWN] if choice.others else []
                exact &= choice.exact
            case Class() if (listed := enum_members(choice)) is not None:
                found += listed.values()
            case Const(None):
                exact = False
            case _:
                found.append(UNKNOWN)
                exact = False
    if len(found) > MAX_ITEMS or not world.spend(len(found) // 8):
        return [UNKNOWN], False
    return found, exact


def extend(world: World, items: Items, more: Value) -> None:
    found, exact = iterate(world, more)
    if len(items.items) > MAX_ITEMS:
        items.items, exact = [UNKNOWN], False
    items.items += found
    items.exact &= exact and not world.doubt(items.guards)


def store(world: World, table: Table, key: Value, value: Value, sure: bool = True) -> None:
    keys = options(key)
    sure = sure and len(keys) == 1 and not world.doubt(table.guards)
    for choice in keys:
        if type(choice) is not Const:
            table.others = [one_of((*table.others, value))]
        elif sure:
            table.entries[choice.value] = choice, value
            table.maybe.discard(choice.value)
        elif old := table.entries.get(choice.value):
            table.entries[choice.value] = old[0], one_of((old[1], value))
        else:
            table.entries[choice.value] = choice, value
            table.maybe.add(choice.value)


def update(world: World, table: Table, more: Value) -> None:
    choices = options(more)
    for choice in choices:
        if type(choice) is Table and world.spend(len(choice.entries) // 8):
            table.filtered |= choice.filtered
            for name, (key, value) in list(choice.entries.items()):
                store(world, table, key, value, len(choices) == 1 and name not in choice.maybe)
            for value in choice.others:
                store(world, table, UNKNOWN, value)
        elif type(choice) is Items:
            for pair in map(force, choice.items):
                key_, value = unpack(world, pair, 2)
                store(world, table, key_, value, len(choices) == 1 and choice.exact)
        else:
            store(world, table, UNKNOWN, UNKNOWN)


def unpack(world: World, value: Value, count: int) -> list[Value]:
    rows = []
    for choice in options(value):
        found, exact = iterate(world, choice)
        rows.append(found if exact and len(found) == count else [UNKNOWN] * count)
    if len(rows) > 1:
        # As in `ok, update = attempt()`, where one item says whether to use the other.
        rows = [[replace(v, filtered=True) if type(v) is Table else v for v in row] for row in rows]
    return [one_of(column) for column in zip(*rows, strict=True)]


def copied(value: Value) -> Value:
    if type(value) is Items:
        return replace(value, items=value.items.copy())
    if type(value) is Table:
        return replace(value, entries=value.entries.copy(), maybe=value.maybe.copy())
    return value


def blur(value: Value) -> None:
    """Forget what exactly a list or dict holds, because unseen code may have changed it."""
    if type(value) is Items:
        value.exact = False
        value.items = [*(item for item in value.items if item is not UNKNOWN), UNKNOWN]
    elif type(value) is Table:
        value.maybe.update(value.entries)
        value.others = [UNKNOWN]
        value.filtered = True


def item(container: Value, key: Value, default: Value | None = None) -> Value:
    """`container[key]`, or any of its items if the key is not known."""
    found: list[Value] = []
    fallback = [default] if default else []
    for choice in options(key):
        match container, choice:
            case Table(entries), Const(name):
                found += [entries[name][1]] if name in entries else []
                if name not in entries or name in container.maybe:
                    found += container.others + fallback
            case Table(entries), _:
                found += [*(value for _, value in entries.values()), *container.others, *fallback]
            case Items(items, exact=True), Const(int(index)):
                found += [items[index]] if -len(items) <= index < len(items) else []
            case Items(items), _:
                found += items
            case _:
                found.append(UNKNOWN)
    return one_of(found)


def call_method(world: World, receiver: Value, name: str, call: Arguments) -> Value:
    match receiver:
        case Items():
            return _list_method(world, receiver, name, call.args)
        case Table():
            return _dict_method(world, receiver, name, call)
        case Const(str(text)):
            return _string_method(world, text, name, call)
        case _:
            return UNKNOWN


def _list_method(world: World, items: Items, name: str, args: list[Value]) -> Value:
    match name, args:
        case (("append" | "add"), [value]):
            extend(world, items, Items([value], ()))
        case (("extend" | "update"), [more]):
            extend(world, items, more)
        case "insert", [index, value]:
            match force(index):
                case Const(int(position)) if not world.doubt(items.guards):
                    items.items.insert(max(min(position, MAX_ITEMS), -MAX_ITEMS), value)
                case _:
                    items.items.append(value)
                    items.exact = False
        case "copy", _:
            return replace(items, items=items.items.copy(), guards=world.guards)
        case (("pop" | "remove" | "discard" | "clear" | "sort" | "reverse"), _):
            items.exact = False
            items.filtered |= name not in ("sort", "reverse")
            return one_of(items.items)
    return UNKNOWN


def _dict_method(world: World, table: Table, name: str, call: Arguments) -> Value:
    pairs: list[tuple[Value, Value]]
    match name, call.args:
        case "get", [key, *default]:
            return item(table, key, default[0] if default else NONE)
        case (("items" | "keys" | "values"), []):
            pairs = [*table.entries.values(), *((UNKNOWN, value) for value in table.others)]
            column = {"keys": 0, "values": 1}.get(name)
            rows = [Items(list(p), ()) if column is None else p[column] for p in pairs]
            return (
                Items(rows, world.guards, table.exact) if world.spend(len(rows) // 8) else UNKNOWN
            )
        case "update", _:
            fill(world, table, call)
        case "setdefault", [key, value]:
            store(world, table, key, value, sure=False)
            return item(table, key)
        case "copy", []:
            copy = Table({}, world.guards, table.site)
            update(world, copy, table)
            return copy
        case "pop", [key, *_]:
            discard(world, table, key)
        case (("clear" | "popitem"), _):
            blur(table)
    return UNKNOWN


def discard(world: World, table: Table, key: Value) -> None:
    key = force(key)
    if type(key) is not Const:
        table.maybe.update(table.entries)
        table.filtered = True
    elif not world.doubt(table.guards):
        table.entries.pop(key.value, None)
    elif key.value in table.entries:
        table.maybe.add(key.value)
        table.filtered = True


def fill(world: World, table: Table, call: Arguments) -> Table:
    """Add what `dict(...)` or `update(...)` is given."""
    for more in [*call.args, UNKNOWN] if call.open else call.args:
        update(world, table, more)
    for name, value in call.keywords.items():
        store(world, table, Const(name, None, call.site), value)
    return table


def _string_method(world: World, text: str, name: str, call: Arguments) -> Value:
    if len(text) > MAX_TEXT or call.open:
        return UNKNOWN
    if name == "join" and len(call.args) == 1:
        found, exact = iterate(world, call.args[0])
        parts = plain(found) if exact and len(found) < 100 else None
        return UNKNOWN if parts is None else constant(lambda: text.join(parts))
    # A format with a width or a field path could ask for any amount of memory, or any attribute.
    if name not in _STRING_METHODS and not (name == "format" and not set(text) & set(":.[")):
        return UNKNOWN
    args, values = plain(call.args), plain(list(call.keywords.values()))
    if args is None or values is None:
        return UNKNOWN
    keywords = dict(zip(call.keywords, values, strict=True))
    return constant(lambda: getattr(text, name)(*args, **keywords))
