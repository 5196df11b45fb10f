"""Redacts text that arrives in pieces, where a secret may be split between two of them."""

from collections.abc import Mapping

from edgewise.trace import secrets


def secrets_among(variables: Mapping[str, str]) -> dict[str, str]:
    """The name of each secret of another process's environment, by its value."""
    return {
        value: name
        for name, value in variables.items()
        if len(value) >= secrets.SHORTEST_VARIABLE and secrets.SECRET_NAME.search(name)
    }


class StreamRedactor:
    """`others` are secrets to hide beside this process's own, as names by value."""

    def __init__(self, others: Mapping[str, str] | None = None) -> None:
        self._others = others or {}
        self._held = ""

    def feed(self, piece: str) -> str:
        """The text that is now safe to show. An end that could begin a secret is held back."""
        text = self._held + piece
        for value, name in self._others.items():
            text = text.replace(value, f"«{name}»")
        text = secrets.redact(text)
        known = (*self._others, *secrets.environment_secrets(), *secrets._withheld_in_process)
        cut = min((_start_of_prefix(text, secret) for secret in known), default=len(text))
        self._held = text[cut:]
        return text[:cut]

    def rest(self) -> str:
        """What was held back, once no more will come."""
        held, self._held = self._held, ""
        return held


def _start_of_prefix(text: str, secret: str) -> int:
    start = text.find(secret[0], max(len(text) - len(secret), 0))
    while start >= 0 and not secret.startswith(text[start:]):
        start = text.find(secret[0], start + 1)
    return start if start >= 0 else len(text)
