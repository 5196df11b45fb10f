"""A stored value, read only when it is asked for."""

import json
from collections.abc import Callable, Sequence
from typing import Any

from edgewise.collector import collector_paused
from edgewise.errors import ResumeError, StoreError
from edgewise.trace import codec
from edgewise.trace.backend import Backend
from edgewise.trace.patches import EDIT, SET, apply
from edgewise.trace.repeats import unfolded
from edgewise.trace.secrets import reveal, show_names
from edgewise.trace.shadow import TAG

LARGEST_PREVIEWED = 200_000
_DAMAGE = (ArithmeticError, AttributeError, LookupError, RecursionError, TypeError, ValueError)


class Value:
    """A patch on an earlier value. `size` is about how many bytes loading it reads.

    `slot` is `[operation, start, stop]` within a row's data. That of a large value adds the digest
    and length of its blob, and the row then holds only its first characters.
    """

    __slots__ = ("_backend", "_base", "_row", "_slot", "size")

    def __init__(
        self, backend: Backend, row: int, slot: Sequence[Any], base: "Value | None" = None
    ) -> None:
        self._backend = backend
        self._row = row
        self._slot = slot
        self.size: int = slot[2] - slot[1] if len(slot) == 3 else slot[4]
        if base is None or slot[0] == SET:
            self._base = None
        else:
            self._base = base
            self.size += base.size

    def __repr__(self) -> str:
        return f"<Value of {self.size} bytes>"

    def load(self) -> Any:
        """As inert Python data. None of the user's code runs."""
        return self._decode(codec.inert)

    def json(self) -> Any:
        """As plain JSON data."""
        return self._decode(codec.plain)

    def restore(self) -> Any:
        """As it was when stored, or a `ResumeError` that says what is missing."""
        return self._decode(codec.live, with_secrets=True)

    def peek(self) -> Any:
        """As it was when stored, with descriptions in place of what is missing."""
        try:
            return self.restore()
        except ResumeError:
            return self._decode(codec.lenient)

    def preview(self, limit: int = 200) -> str:
        """Its start as one line of JSON. A large value is not loaded."""
        if self.size <= LARGEST_PREVIEWED:
            text = json.dumps(self.json(), ensure_ascii=False).encode(errors="replace").decode()
            return text if len(text) <= limit else text[: limit - 1] + "…"
        chain = self._chain()
        edited = any(value._slot[0] == EDIT for value in chain)
        first = chain[0] if edited else next(v for v in chain if v._slot[2] - v._slot[1] > 2)
        data = self._backend.data([first._row])[first._row]
        text = codec.readable(data[first._slot[1] : first._slot[2]].decode())
        return text[: 1 if edited else limit - 1] + "…"

    def _chain(self) -> list["Value"]:
        chain = [self]
        value = self._base
        while value is not None:
            chain.append(value)
            value = value._base
        return chain[::-1]

    def _decode(self, build: Callable[[Any], Any], with_secrets: bool = False) -> Any:
        with collector_paused():
            chain = self._chain()
            backend = self._backend
            rows = backend.data([value._row for value in chain])
            pieces = [
                rows[value._row][slot[1] : slot[2]]
                if len(slot := value._slot) == 3
                else backend.blob(slot[3])
                for value in chain
            ]
            try:
                missing: dict[str, str] = {}
                text = "[" + b",".join(pieces).decode() + "]"
                text = reveal(text, missing) if with_secrets else show_names(text)
                tree = None
                for value, data in zip(chain, json.loads(text), strict=True):
                    tree = apply(tree, value._slot[0], unfolded(data))
                for word, reason in missing.items():
                    # A later patch may have taken it out again.
                    if word in json.dumps(tree):
                        raise ResumeError(reason)
                return codec.revive(tree, build) if TAG in text else tree
            except _DAMAGE as error:
                raise StoreError(f"A stored value is damaged: {error!r}") from error
