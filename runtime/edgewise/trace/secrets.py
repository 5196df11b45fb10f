"""Keeps secrets out of stored text, and puts those of the environment back on resume."""

import json
import os
import re

SECRET_NAME = re.compile(
    r"KEY|TOKEN|SECRET|PASSWORD|PASSWD|PASSPHRASE|CREDENTIAL|_PASS$|_PWD$", re.I
)
SHORTEST_VARIABLE = 12
# A shorter `SecretStr` is withheld too, but is not looked for inside other text.
SHORTEST_WITHHELD = 8
WITHHELD = "withheld secret"

# Stored JSON is printable ASCII, so this character can only be a mark of ours.
MARK = "\x7f"
_MARKED = re.compile(f"{MARK}([^{MARK}]*){MARK}")
_JSON_STRING = re.compile(r'"[^"\\]*(?:\\.[^"\\]*)*"')
# Pydantic's errors show both ends of a long value, and so may cut a secret in two.
_SHORTENED = re.compile(r"(?<=input_value=)(.{1,25})\.\.\.(.{1,25})(?=, input_type=)")

_withheld_in_process: set[str] = set()
_environment: tuple[object, dict[str, str]] = (None, {})


def _escaped(text: str) -> str:
    return json.dumps(text)[1:-1]


def secrets_among(variables: dict[str, str]) -> dict[str, str]:
    """The name of each variable that holds a secret, by its value."""
    named = sorted(variables.items(), reverse=True)
    return {v: n for n, v in named if len(v) >= SHORTEST_VARIABLE and SECRET_NAME.search(n)}


def environment_secrets() -> dict[str, str]:
    global _environment
    # Every step asks, and decoding the environment costs more than a step does.
    raw = vars(os.environ)["_data"]
    if raw != _environment[0]:
        seen = raw.copy()
        _environment = (seen, secrets_among(os.environ.copy()))
    return _environment[1]


def _pattern(secrets: dict[str, str]) -> re.Pattern[str]:
    return re.compile("|".join(map(re.escape, sorted(secrets, key=len, reverse=True))))


def redact(text: str) -> str:
    """`text` with `«NAME»` for each secret of the environment and each `SecretStr` met so far."""
    names = dict.fromkeys(_withheld_in_process.copy(), WITHHELD) | environment_secrets()
    # A traceback or a print often holds the `repr` of a value.
    names |= {repr(value)[1:-1]: name for value, name in names.items()}

    def without_pieces(ends: re.Match[str]) -> str:
        pieces = ends[1][-SHORTEST_WITHHELD:], ends[2][:SHORTEST_WITHHELD]
        cut = (name for value, name in names.items() if any(piece in value for piece in pieces))
        return next((f"«{name}»" for name in cut), ends[0])

    if "input_value=" in text:
        text = _SHORTENED.sub(without_pieces, text)
    found = {value: name for value, name in names.items() if value in text}
    return _pattern(found).sub(lambda hit: f"«{found[hit[0]]}»", text) if found else text


class Secrets:
    """The secrets that one run must not store."""

    def __init__(self) -> None:
        self._withheld: dict[str, str] = {}
        self._short: set[str] = set()
        self._variables: dict[str, str] | None = None
        self._names: dict[str, str] = {}
        self._needles: list[str] = []

    def withhold(self, value: str, however_short: bool = False) -> None:
        """A short secret is hidden only on request, and only where it is a whole string."""
        if len(value) < SHORTEST_WITHHELD:
            if however_short:
                self._short.add(json.dumps(value))
                self._variables = None
        elif value not in self._withheld:
            self._withheld[value] = WITHHELD
            _withheld_in_process.add(value)
            self._variables = None

    def hide(self, stored: str) -> str:
        """JSON text with a mark in place of each secret."""
        variables = environment_secrets()
        if variables is not self._variables:
            self._variables = variables
            self._names = self._withheld | variables
            self._needles = [*map(_escaped, self._names), *self._short]
        for needle in self._needles:
            if needle in stored:
                return _JSON_STRING.sub(self._hide_string, stored)
        return stored

    def _hide_string(self, match: re.Match[str]) -> str:
        if match[0] in self._short:
            return f'"{MARK}{WITHHELD}{MARK}"'
        if not any(_escaped(value) in match[0] for value in self._names):
            return match[0]
        pieces = re.split(f"({_pattern(self._names).pattern})", json.loads(match[0]))
        marked = (
            MARK + _escaped(self._names[piece]) + MARK if odd % 2 else _escaped(piece)
            for odd, piece in enumerate(pieces)
        )
        return '"' + "".join(marked) + '"'


def show_names(stored: str) -> str:
    """Stored JSON with `«NAME»` for each secret."""
    return _MARKED.sub(r"«\1»", stored) if MARK in stored else stored


def reveal(stored: str, missing: dict[str, str]) -> str:
    """Stored JSON with each secret read from the environment again.

    One that cannot be had becomes a random word, which `missing` maps to the reason.
    """
    salt = os.urandom(8).hex() if MARK in stored else ""

    def value(match: re.Match[str]) -> str:
        name: str = json.loads(f'"{match[1]}"')
        if name in os.environ:
            return _escaped(os.environ[name])
        word = salt + name.encode(errors="replace").hex() + salt
        missing[word] = (
            "it holds the text of a SecretStr, which is withheld from the store"
            if name == WITHHELD
            else f"it holds the environment variable {name}, which is not set"
        )
        return word

    return _MARKED.sub(value, stored) if MARK in stored else stored
