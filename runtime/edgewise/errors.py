"""The root of every error that Edgewise raises itself."""

from collections.abc import Iterable


class GraphError(Exception):
    """A fault whose message says what is wrong, where, and what to do."""


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """A sentence, led by a space, that offers the nearest known word; empty if none is near."""
    from difflib import get_close_matches

    near = get_close_matches(word, list(known), n=1)
    return f' Did you mean "{near[0]}"?' if near else ""
