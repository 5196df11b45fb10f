"""The lists, dicts and objects inside a value, which can change in place, and their paths."""

from collections import deque
from collections.abc import Iterable, Mapping, MutableMapping, MutableSequence
from typing import Any, NamedTuple

from edgewise.graph.schema import is_model, is_schema
from edgewise.graph.state import ATOMS

# Keys, indexes and names of attributes.
Path = tuple[str | int, ...]
DEEPEST = 100
_CONTAINERS = (list, dict, set, deque, bytearray)


class Place(NamedTuple):
    """Where a part is in a state. A patch can address only the first `depth` steps of its path."""

    path: Path
    depth: int


def is_mutable(value: Any) -> bool:
    return isinstance(value, _CONTAINERS) or is_schema(type(value))


def _attributes(value: Any) -> dict[str, Any]:
    names = getattr(value, "__dataclass_fields__", ())
    slots = {name: getattr(value, name) for name in names if hasattr(value, name)}
    return slots | getattr(value, "__dict__", {})


def _children(value: Any) -> Iterable[tuple[Any, Any]]:
    """Copies, since another task may be changing `value`."""
    if isinstance(value, list | tuple | deque):
        return () if ATOMS.issuperset(map(type, value)) else enumerate([*value])
    if isinstance(value, dict):
        return () if ATOMS.issuperset(map(type, value.values())) else [*value.items()]
    return _attributes(value).items() if is_mutable(value) else ()


def _steps(value: Any) -> list[tuple[str | int, Any]]:
    """The children that a path can lead to, and that may hold a part."""
    pairs = _children(value)
    return [pair for pair in pairs if type(pair[1]) not in ATOMS and type(pair[0]) in (str, int)]


def places_in(state: Mapping[str, Any]) -> dict[int, Place]:
    """The place of each part of a state, by its `id`. Of several, one nearest to the top."""
    places: dict[int, Place] = {}
    pending = deque((value, Place((key,), 1)) for key, value in state.items())
    while pending:
        value, place = pending.popleft()
        if id(value) in places or len(place.path) > DEEPEST:
            continue
        if is_mutable(value):
            places[id(value)] = place
        if steps := _steps(value):
            depth = place.depth + (place.depth == len(place.path) and _is_addressable(value))
            pending += [(child, Place((*place.path, step), depth)) for step, child in steps]
    return places


def _is_addressable(value: Any) -> bool:
    if type(value) is dict:
        return "$" not in value and {str}.issuperset(map(type, value))
    return type(value) is list or is_schema(type(value))


def parts_among(value: Any, places: Mapping[int, Place], path: Path = ()) -> list[tuple[Path, Any]]:
    """The outermost parts of `value` that are among `places`, with their paths in `value`."""
    found, seen, pending = [], set(), deque([(path, value)])
    while pending:
        path, value = pending.popleft()
        if id(value) in places:
            found.append((path, value))
        elif id(value) not in seen and len(path) < DEEPEST:
            seen.add(id(value))
            pending += [((*path, step), child) for step, child in _steps(value)]
    return found


def part_at(value: Any, path: Path) -> Any:
    """Raises `LookupError` if nothing is there."""
    for step in path:
        if isinstance(value, list | tuple | deque) and isinstance(step, int):
            value = value[step]
            continue
        named: Any = _attributes(value) if is_schema(type(value)) else value
        if not isinstance(named, dict) or step not in named:
            raise KeyError(step)
        value = named[step]
    return value


def with_part(value: Any, path: Path, part: Any) -> Any:
    """`value` with `part` at a path that it has. It is changed in place, except for tuples."""
    if not path:
        return part
    step: Any = path[0]
    part = with_part(part_at(value, path[:1]), path[1:], part)
    if isinstance(value, tuple):
        return tuple.__new__(type(value), (*value[:step], part, *value[step + 1 :]))
    if isinstance(value, MutableSequence | MutableMapping):
        value[step] = part
    else:
        object.__setattr__(value, step, part)
    return value


def overwrite(target: Any, source: Any) -> Any:
    """`source`'s contents in `target`'s own parts, as far as it has such, for all who hold them."""
    if type(target) is not type(source):
        return source
    own = dict(_children(target))
    for step, child in [*_children(source)]:
        if step in own and type(child) not in ATOMS:
            source = with_part(source, (step,), overwrite(own[step], child))
    if not is_mutable(target):
        return source
    if isinstance(target, list | bytearray):
        target[:] = source
    elif isinstance(target, dict):
        for key in target.keys() - source.keys():
            del target[key]
        for key, item in source.items():
            target[key] = item
    elif isinstance(target, set):
        target &= source
        target |= source
    elif isinstance(target, deque):
        target.clear()
        target += source
    elif is_model(type(target)):
        target.__setstate__(source.__getstate__())
    else:
        for name, item in _attributes(source).items():
            object.__setattr__(target, name, item)
    return target
