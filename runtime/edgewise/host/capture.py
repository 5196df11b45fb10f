"""Files what user code prints and logs under the task that did so, without its secrets."""

import codecs
import io
import os
import sys
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from edgewise.engine.context import CURRENT_TASK, TaskHandle
from edgewise.host.modules import after_import
from edgewise.host.protocol import Printed
from edgewise.trace.secrets import Secrets, redact
from edgewise.trace.streaming import StreamRedactor
from edgewise.trace.writer import RunWriter

_Decoder = codecs.getincrementaldecoder("utf-8")


@dataclass(slots=True)
class _Line:
    """What one task has written to one stream since its last line end."""

    task: TaskHandle | None
    stream: str
    text: str = ""
    decoder: codecs.IncrementalDecoder = field(default_factory=lambda: _Decoder("replace"))
    redactor: StreamRedactor = field(default_factory=StreamRedactor)


class Capture:
    """Takes over this process's standard streams. `writer` is that of the run under way."""

    def __init__(self, emit: Callable[[Printed], None]) -> None:
        self.writer: RunWriter | None = None
        self._emit = emit
        self._lock = threading.RLock()
        self._lines: dict[tuple[str, int, str], _Line] = {}
        self._logging = threading.local()
        sys.stdout, sys.stderr = (
            io.TextIOWrapper(
                _Sink(self, name), "utf-8", "backslashreplace", "\n", write_through=True
            )
            for name in ("stdout", "stderr")
        )
        self._is_forked = False
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=self._let_go)
        after_import("logging", self._watch_logging)
        after_import("pydantic.types", _watch_secret_strings)

    def write(self, stream: str, data: bytes, flush: bool = False) -> None:
        if self._is_forked:
            os.write(2, data)
        if self._is_forked or getattr(self._logging, "active", False):
            return
        task = CURRENT_TASK.get()
        key = (task.id if task else "", id(task), stream)
        with self._lock:
            line = self._lines.get(key) or self._lines.setdefault(key, _Line(task, stream))
            text = line.text + line.decoder.decode(data)
            cut = len(text) if flush else text.rfind("\n") + 1
            line.text = text[cut:]
            if cut:
                self._printed(line, line.redactor.feed(text[:cut]))

    def settle(self, tasks_within: str = "") -> None:
        """Sends the unfinished lines of the tasks whose ids start so, which have ended."""
        with self._lock:
            for key in [key for key in self._lines if key[0].startswith(tasks_within)]:
                line = self._lines.pop(key)
                self._printed(line, line.redactor.feed(line.text) + line.redactor.rest())

    def _let_go(self) -> None:
        """A process that a node forks must not write to our store or our pipe."""
        self._is_forked = True

    def _printed(self, line: _Line, text: str) -> None:
        if text:
            self._note(line.task, "print", {"stream": line.stream, "text": text})

    def _note(self, task: TaskHandle | None, kind: str, data: dict[str, str]) -> None:
        if self.writer:
            self.writer.note(task.id if task else "", kind, data)
        elif task:
            # A worker has the tasks of many runs, each with its own log.
            task.note(kind, data)
        self._emit(Printed.of(task.node if task else None, kind, data))

    def _watch_logging(self) -> None:
        """A handler of ours would turn the module's own `basicConfig` into a no-op."""
        import logging

        hand_on = logging.Logger.callHandlers
        formatter = logging.Formatter()

        def call_handlers(logger: logging.Logger, record: logging.LogRecord) -> None:
            if self._is_forked:
                return hand_on(logger, record)
            try:
                text = redact(formatter.format(record))
            except Exception:
                # Logging reports a bad format string itself.
                return hand_on(logger, record)
            task = CURRENT_TASK.get()
            self._note(
                task, "log", {"level": record.levelname, "logger": record.name, "text": text}
            )
            self._logging.active = True
            try:
                hand_on(logger, record)
            finally:
                self._logging.active = False

        setattr(logging.Logger, "callHandlers", call_handlers)  # noqa: B010


class _Sink(io.RawIOBase):
    def __init__(self, capture: Capture, stream: str) -> None:
        self._capture = capture
        self._stream = stream
        self.name = f"<{stream}>"

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        self._capture.write(self._stream, bytes(data))
        return len(data)

    def flush(self) -> None:
        self._capture.write(self._stream, b"", flush=True)

    def fileno(self) -> int:
        return 2

    def close(self) -> None:
        """A module that wraps `sys.stdout.buffer` anew would have the old wrapper close it."""


def _watch_secret_strings() -> None:
    """A node may print a `SecretStr`'s text before the store has met it."""
    cls = sys.modules["pydantic.types"].SecretStr
    create, seen = cls.__init__, Secrets()

    def __init__(self: object, secret_value: str) -> None:
        create(self, secret_value)
        if isinstance(secret_value, str):
            seen.withhold(secret_value)

    cls.__init__ = __init__
