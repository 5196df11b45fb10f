"""The steps by which a document's texts can be undone and redone."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from edgewise_codegen.merging import merged

Texts = dict[Path, str]


class _Change(NamedTuple):
    before: Texts
    after: Texts
    typed: bool = False


class History:
    def __init__(self) -> None:
        self.done: list[_Change] = []
        self.undone: list[_Change] = []

    def record(self, before: Texts, after: Texts, *, typed: bool) -> None:
        self.done.append(_Change(before, after, typed))
        self.undone.clear()

    def join(self, path: Path, text: str) -> bool:
        """Make `text` the end of the last step, if that was typing in the same file."""
        last = self.done[-1] if self.done and not self.undone else None
        if last and last.typed and path in last.after:
            last.after[path] = text
            return True
        return False

    def undo(self) -> Texts:
        """The texts to go back to; none if there is no step."""
        return _travel(self.done, self.undone)

    def redo(self) -> Texts:
        return _travel(self.undone, self.done)

    def move(self, old: Path, new: Path) -> None:
        for texts in self._holding(old):
            texts[new] = texts.pop(old)

    def rebase(self, path: Path, old: str, new: str) -> None:
        """Make a change to a file part of every step, so that no undo takes it back.

        A step that touches the same lines leaves the file as it is from now on.
        """
        for texts in self._holding(path):
            both = merged(old, texts[path], new) if texts[path] else None
            texts[path] = new if both is None else both

    def _holding(self, path: Path) -> Iterator[Texts]:
        sides = (side for step in self.done + self.undone for side in (step.before, step.after))
        return (texts for texts in sides if path in texts)


def _travel(origin: list[_Change], destination: list[_Change]) -> Texts:
    if not origin:
        return {}
    change = origin.pop()
    destination.append(_Change(change.after, change.before))
    return change.before
