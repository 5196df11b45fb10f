"""Keeps all that is unsaved where it outlives a crash, down to the text in a field."""

from collections import deque
from collections.abc import Iterable, Mapping
from concurrent.futures import Future
from functools import partial
from typing import TYPE_CHECKING, Protocol

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtWidgets import QApplication

from edgewise_editor.workspace.open_file import OpenFile
from edgewise_editor.workspace.recovery import Typed, Unfinished

if TYPE_CHECKING:
    from edgewise_editor.workspace.workbench import Workbench

KEEP_MS = 200


class Fields(Protocol):
    """Somewhere that text is typed before it becomes an edit."""

    def typed(self) -> Typed | None:
        """The text that the current file does not have yet."""

    def commit(self) -> None:
        """Make the edit that the text stands for. Text that is refused may stay."""

    def resume(self, typed: Typed) -> bool:
        """Put text back as it was being typed, and say whether it still has a place."""


class Drafts(QObject):
    noted = Signal()
    """The current file's `unfinished` has changed."""

    def __init__(self, bench: "Workbench") -> None:
        super().__init__(bench)
        self.fields: dict[str, Fields] = {}
        """By the name under which their text is stored."""
        self._bench = bench
        self._in_fields: OpenFile | None = None
        self._unkept: set[OpenFile] = set()
        self._writing: deque[Future[None]] = deque()
        self._started = False
        self._keeping = QTimer(self, interval=KEEP_MS)
        self._keeping.timeout.connect(self._keep)
        self._keeping.start()
        bench.graph_changed.connect(lambda: self.outdate(bench.file))
        bench.typing.typed.connect(lambda: self.outdate(bench.file))
        bench.file_changed.connect(self._arrive)

    def start(self) -> None:
        """From now on all fields are there to take their text back."""
        self._started = True
        self._arrive()

    def stop(self) -> None:
        self._keeping.stop()

    def outdate(self, file: OpenFile | None) -> None:
        if file:
            self._unkept.add(file)

    def commit(self) -> None:
        """Return once the file has all that was typed, except what it refuses."""
        QApplication.inputMethod().commit()
        self._bench.typing.settle()
        for fields in self.fields.values() if self._in_fields else ():
            fields.commit()
        self._note()

    def leave(self) -> None:
        """The fields are about to show another file. This one keeps what it had in them."""
        self._in_fields = None

    def hand_back(self, texts: Mapping[str, str]) -> None:
        """Show the user text that has lost its field, so that they can use it elsewhere."""
        for title, text in texts.items():
            self._bench.banners.post(
                f"unused {text}",
                f"What you were editing changed or went away. You had typed, as {title}: {text}",
                ("Copy", partial(QApplication.clipboard().setText, text)),
                tone="warning",
            )

    def _arrive(self) -> None:
        file = self._bench.file
        if not (file and file.unfinished):
            self._in_fields = file
        elif self._started:
            QTimer.singleShot(0, self, self._resume)

    def _resume(self) -> None:
        bench, file = self._bench, self._bench.file
        if file is None or file is self._in_fields:
            return
        for left in file.unfinished:
            here = bench.graph and bench.graph.id
            if left.graph and (left.graph, left.trail) != (here, bench.trail):
                bench.pick(left.graph)
                bench.enter(left.trail)
            there = (left.graph, left.trail) == (bench.graph and bench.graph.id, bench.trail)
            fields = self.fields.get(left.fields)
            if not (there and fields and fields.resume(left.typed)):
                self.hand_back(left.typed.texts)
        self._in_fields = file

    def _unfinished(self) -> Iterable[Unfinished]:
        bench = self._bench
        for name, fields in self.fields.items():
            if typed := fields.typed():
                yield Unfinished(name, bench.graph.id if bench.graph else None, bench.trail, typed)

    def _note(self) -> None:
        if (file := self._in_fields) and (now := tuple(self._unfinished())) != file.unfinished:
            file.unfinished = now
            self.outdate(file)
            self.noted.emit()

    def _keep(self) -> None:
        bench = self._bench
        while self._writing and self._writing[0].done():
            self._writing.popleft().result()
        if bench.typing.reading or self._writing:
            return
        self._note()
        files, self._unkept = self._unkept, set()
        for file in files.intersection(bench.files):
            self._writing.append(file.keep_draft(bench.typing.unread(file)))
