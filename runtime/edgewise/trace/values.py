"""A stored value, read only when it is asked for."""

import json
from collections.abc import Callable, Iterable, Sequence
from itertools import chain, groupby
from operator import itemgetter
from typing import Any

from edgewise.collector import collector_paused
from edgewise.errors import ResumeError, StoreError
from edgewise.trace import codec
from edgewise.trace.backend import Backend
from edgewise.trace.patches import EDIT, EXTEND, SET, apply
from edgewise.trace.repeats import unfolded
from edgewise.trace.secrets import reveal, show_names
from edgewise.trace.shadow import TAG

LARGEST_PREVIEWED = 200_000
# Text that stays in the processor's cache is copied and parsed much faster.
PATCHES_READ_AT_ONCE = 256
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

    @property
    def repeated(self) -> int:
        """How much of its `size` is that of the value which it changes."""
        return self._base.size if self._base else 0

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
        patches = self._patches()
        edited = any(value._slot[0] == EDIT for value in patches)
        first = patches[0] if edited else next(v for v in patches if v._slot[2] - v._slot[1] > 2)
        data = self._backend.data([first._row])[first._row]
        text = codec.readable(data[first._slot[1] : first._slot[2]].decode())
        return text[: 1 if edited else limit - 1] + "…"

    def _patches(self) -> list["Value"]:
        patches = [self]
        value = self._base
        while value is not None:
            patches.append(value)
            value = value._base
        return patches[::-1]

    def _text(self, patches: Sequence["Value"]) -> str:
        """A JSON list of what some patches hold."""
        rows = self._backend.data([value._row for value in patches])
        pieces = [
            rows[value._row][slot[1] : slot[2]]
            if len(slot := value._slot) == 3
            else self._backend.blob(slot[3])
            for value in patches
        ]
        return (b"[%b]" % b",".join(pieces)).decode()

    def _decode(self, build: Callable[[Any], Any], with_secrets: bool = False) -> Any:
        patches = self._patches()
        missing: dict[str, str] = {}
        parsed, tagged = [], False
        with collector_paused():
            try:
                for start in range(0, len(patches), PATCHES_READ_AT_ONCE):
                    text = self._text(patches[start : start + PATCHES_READ_AT_ONCE])
                    text = reveal(text, missing) if with_secrets else show_names(text)
                    tagged = tagged or TAG in text
                    parsed += json.loads(text)
                operations = [value._slot[0] for value in patches]
                tree = _patched(operations, map(unfolded, parsed) if tagged else parsed)
                # A later patch may have taken a secret out again.
                kept = json.dumps(tree) if missing else ""
                if reason := next((missing[word] for word in missing if word in kept), None):
                    raise ResumeError(reason)
                return codec.revive(tree, build) if tagged else tree
            except _DAMAGE as error:
                raise StoreError(f"A stored value is damaged: {error!r}") from error


def _patched(operations: Iterable[str], parsed: Iterable[Any]) -> Any:
    tree: Any = None
    for operation, group in groupby(zip(operations, parsed, strict=True), itemgetter(0)):
        alike: Iterable[Any] = map(itemgetter(1), group)
        if operation == EXTEND:
            # Extending a string copies it, so all that comes in a row is added at once.
            alike = ["".join(alike) if type(tree) is str else [*chain.from_iterable(alike)]]
        for data in alike:
            tree = apply(tree, operation, data)
    return tree
