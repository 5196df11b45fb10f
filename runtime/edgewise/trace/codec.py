"""Values to tagged JSON text and back."""

import json
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from edgewise.errors import ResumeError
from edgewise.trace.classes import find_class, rebuild
from edgewise.trace.kinds import KINDS
from edgewise.trace.packed import Packed
from edgewise.trace.repeats import folded, unfolded
from edgewise.trace.secrets import Secrets, environment_secrets, show_names
from edgewise.trace.shadow import TAG, Guard, Number, Secret, capture

WITHHELD_TEXT = "**********"
_ESCAPES = re.compile(r"\\\\|(?:\\u[0-9a-f]{4})+")


@dataclass(frozen=True, slots=True)
class Instance:
    """An object of the user's own class, read without that class. `cls` is `module:Name`."""

    kind: str
    cls: str
    fields: Any = field(hash=False)


@dataclass(frozen=True, slots=True)
class Unstored:
    """Stands for a value of a type that cannot be stored."""

    type: str


class Encoder:
    """Turns shadows into ASCII text that holds no secret."""

    def __init__(self) -> None:
        self.secrets = Secrets()
        self._dumps = compact_dumper(self._stored)
        self._kept: dict[int, tuple[Any, str]] = {}

    def __call__(self, shadow: Any) -> str:
        return self.secrets.hide(self._dump(shadow))

    def together(self, shadows: Sequence[Any], keep: bool = False) -> list[str]:
        """A `SecretStr` in one of them is hidden in the others too.

        With `keep`, each one's text also serves the next time that it is asked for.
        """
        kept = self._kept
        texts = [kept.pop(id(s))[1] if id(s) in kept else self._dump(s) for s in shadows]
        if keep:
            self._kept = {id(s): (s, text) for s, text in zip(shadows, texts, strict=True)}
        return list(map(self.secrets.hide, texts))

    def withhold(self, shadow: Any) -> None:
        compact_dumper(partial(self._stored, however_short=True))(shadow)

    def _dump(self, shadow: Any) -> str:
        cls = type(shadow)
        if cls is Number and type(shadow.stored) is int:
            return str(shadow.stored)
        if isinstance(shadow, Packed):
            return shadow.text
        if cls is list and shadow and type(shadow[0]) is Packed:
            return folded(shadow, self._item)
        return self._dumps(shadow)

    def _item(self, shadow: Any) -> str:
        return shadow.text if type(shadow) is Packed else self._dumps(shadow)

    def _stored(self, guard: Guard, however_short: bool = False) -> Any:
        if type(guard) is Secret:
            secret = guard.value.get_secret_value()
            if isinstance(secret, bytes) and secret:
                self.secrets.withhold(secret.decode(errors="surrogateescape"), however_short)
            elif isinstance(secret, str):
                if not secret or secret in environment_secrets():
                    return {**guard.stored, "v": secret}
                self.secrets.withhold(secret, however_short)
        return guard.stored


def compact_dumper(default: Callable[[Any], Any] | None = None) -> Callable[[Any], str]:
    return json.JSONEncoder(separators=(",", ":"), check_circular=False, default=default).encode


def readable(stored: str) -> str:
    """Stored text, or the start of it, with other scripts spelled out and secrets named."""
    text = _ESCAPES.sub(lambda m: m[0] if m[0] == "\\\\" else json.loads(f'"{m[0]}"'), stored)
    return show_names(text).encode(errors="replace").decode()


def revive(tree: Any, build: Callable[[dict[str, Any]], Any]) -> Any:
    """Replaces, in place and from the leaves up, each tagged dict with what `build` makes of it."""
    if type(tree) is list:
        for index, item in enumerate(tree):
            if type(item) is dict or type(item) is list:
                tree[index] = revive(item, build)
    elif type(tree) is dict:
        for key, item in tree.items():
            if type(item) is dict or type(item) is list:
                tree[key] = revive(item, build)
        if TAG in tree:
            return build(tree)
    return tree


def inert(stored: dict[str, Any]) -> Any:
    """The standard library's values as they were; a description of anything else."""
    tag = stored[TAG]
    if tag in KINDS:
        return KINDS[tag].rebuilt(stored["v"])
    if tag == "unstored":
        return Unstored(stored["v"])
    return Instance(tag, stored["class"], _fields(stored))


def live(stored: dict[str, Any]) -> Any:
    """The value as it was, or a `ResumeError` that says why it cannot be."""
    tag = stored[TAG]
    if tag in KINDS:
        return KINDS[tag].rebuilt(stored["v"])
    if tag == "unstored":
        raise ResumeError(f"it holds a {stored['v']}, which cannot be stored")
    name = stored["class"].rpartition(":")[2]
    if tag == "secret" and stored["v"] is None:
        raise ResumeError(f"it holds a {name}, which is withheld from the store")
    try:
        return rebuild(find_class(stored["class"], tag, stored["v"]), tag, stored)
    except (TypeError, ValueError, AttributeError) as error:
        raise ResumeError(f"its {name} no longer fits that class ({error})") from error


def lenient(stored: dict[str, Any]) -> Any:
    """The value as it was where that is possible, else its description."""
    try:
        return live(stored)
    except ResumeError:
        return inert(stored)


def plain(stored: dict[str, Any]) -> Any:
    """The nearest thing that JSON has."""
    tag, parts = stored[TAG], stored["v"]
    match tag:
        case "map" | "ordered":
            return {k if type(k) is str else json.dumps(k): item for k, item in parts}
        case "datetime" | "time" | "deque":
            return parts[0]
        case "bytes" | "bytearray" | "defaultdict":
            return parts[1]
        case "timedelta" | "fraction":
            return str(inert(stored))
        case "int":
            # Python refuses to print an integer of thousands of digits.
            return inert(stored) if len(parts) < 3000 else parts
        case "unstored":
            return f"<{parts}>"
    return _fields(stored)


def _fields(stored: dict[str, Any]) -> Any:
    if stored[TAG] == "secret":
        return stored["v"] or WITHHELD_TEXT
    return stored["v"] | stored["extra"] if stored.get("extra") else stored["v"]


def to_json(value: Any, encode: Encoder | None = None) -> Any:
    """A live value as plain JSON data, just as the store would show it."""
    return revive(unfolded(json.loads(show_names((encode or Encoder())(capture(value))))), plain)


def alike(one: Any, other: Any) -> bool:
    """Whether two restored values are equal, though they hold a NaN or lack an `==`."""
    return bool(one == other or to_json(one) == to_json(other))
