"""The standard library's types that can be stored: how each is taken apart and built again.

Modules are imported on first use, so that importing Edgewise stays quick.
"""

from collections.abc import Callable
from importlib import import_module
from typing import Any, NamedTuple

from edgewise.trace.secrets import environment_secrets


class Kind(NamedTuple):
    """`parts(value)` gives simpler values, from which `build(cls, parts)` makes an equal one."""

    module: str
    name: str
    parts: Callable[[Any], Any]
    build: Callable[[Any, Any], Any] = lambda cls, parts: cls(parts)
    mutable: bool = False

    def rebuilt(self, parts: Any) -> Any:
        return self.build(getattr(import_module(self.module), self.name), parts)


FACTORIES = {cls.__name__: cls for cls in (list, dict, set, int, float, str, bool, tuple)}


def _pairs(mapping: Any) -> list[list[Any]]:
    return [list(pair) for pair in mapping.copy().items()]


def _bytes_parts(value: bytes) -> list[str]:
    from base64 import b64encode

    # Base64 would carry a secret past the search for it.
    if value.isascii() or any(s.encode(errors="replace") in value for s in environment_secrets()):
        return ["text", value.decode(errors="surrogateescape")]
    return ["base64", b64encode(value).decode()]


def _build_bytes(cls: Any, parts: list[str]) -> Any:
    from base64 import b64decode

    form, text = parts
    return cls(b64decode(text) if form == "base64" else text.encode(errors="surrogateescape"))


def _moment_parts(value: Any) -> list[Any]:
    return [value.isoformat(), getattr(value.tzinfo, "key", None), value.fold]


def _build_moment(cls: Any, parts: list[Any]) -> Any:
    text, zone, fold = parts
    moment = cls.fromisoformat(text).replace(fold=fold)
    return moment.replace(tzinfo=import_module("zoneinfo").ZoneInfo(zone)) if zone else moment


def _defaultdict_parts(value: Any) -> list[Any]:
    factory = value.default_factory
    return [factory.__name__ if factory in FACTORIES.values() else factory, dict(value)]


def _spread(cls: Any, parts: list[Any]) -> Any:
    return cls(*parts)


KINDS = {
    "int": Kind("builtins", "int", hex, lambda cls, text: cls(text, 16)),
    "float": Kind("builtins", "float", repr),
    "complex": Kind("builtins", "complex", repr),
    "bytes": Kind("builtins", "bytes", _bytes_parts, _build_bytes),
    "bytearray": Kind("builtins", "bytearray", _bytes_parts, _build_bytes, mutable=True),
    "range": Kind("builtins", "range", lambda r: [r.start, r.stop, r.step], _spread),
    "tuple": Kind("builtins", "tuple", list, mutable=True),
    "set": Kind("builtins", "set", list, mutable=True),
    "frozenset": Kind("builtins", "frozenset", list),
    "map": Kind("builtins", "dict", _pairs, mutable=True),
    "ordered": Kind("collections", "OrderedDict", _pairs, mutable=True),
    "counter": Kind("collections", "Counter", dict, mutable=True),
    "deque": Kind("collections", "deque", lambda d: [list(d), d.maxlen], _spread, mutable=True),
    "defaultdict": Kind(
        "collections",
        "defaultdict",
        _defaultdict_parts,
        lambda cls, parts: cls(FACTORIES.get(parts[0]), parts[1]),
        mutable=True,
    ),
    "datetime": Kind("datetime", "datetime", _moment_parts, _build_moment),
    "time": Kind("datetime", "time", _moment_parts, _build_moment),
    "date": Kind("datetime", "date", str, lambda cls, text: cls.fromisoformat(text)),
    "timedelta": Kind(
        "datetime", "timedelta", lambda t: [t.days, t.seconds, t.microseconds], _spread
    ),
    "decimal": Kind("decimal", "Decimal", str),
    "fraction": Kind(
        "fractions",
        "Fraction",
        lambda f: [f.numerator, f.denominator],
        lambda cls, parts: cls(parts[0], parts[1]),
    ),
    "uuid": Kind("uuid", "UUID", str),
    "path": Kind("pathlib", "Path", str),
    "posixpath": Kind("pathlib", "PurePosixPath", str),
    "windowspath": Kind("pathlib", "PureWindowsPath", str),
    "ipv4": Kind("ipaddress", "IPv4Address", str),
    "ipv6": Kind("ipaddress", "IPv6Address", str),
}

_TAGS = {(kind.module, kind.name): tag for tag, kind in KINDS.items()}
_TAGS |= {("pathlib", "PosixPath"): "path", ("pathlib", "WindowsPath"): "path"}


def tag_of(cls: type) -> str | None:
    """The tag of exactly this class, if it is one of `KINDS`."""
    return _TAGS.get((cls.__module__.partition(".")[0], cls.__qualname__))
