"""One child process that has a module loaded, and the conversation with it."""

import contextlib
import os
import queue
import threading
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Self

import edgewise.host
from edgewise.host.protocol import (
    Event,
    Failure,
    Finished,
    Load,
    Loaded,
    Order,
    Printed,
    Request,
    Started,
    dumps,
    loads,
)
from edgewise.project import SETTINGS_FILE, ProjectError, Target, project_root
from edgewise.trace.streaming import StreamRedactor, secrets_among
from edgewise_editor.runs.environment import (
    child_environment,
    nearest_manifest,
    resolve_target,
    variable_files,
)
from edgewise_editor.runs.history import mark_stopped, node_cut_off
from edgewise_editor.runs.interpreter import choose_interpreter
from edgewise_editor.runs.process import ProcessGroup
from edgewise_editor.runs.site import HERE, Site

BOOT = Path(edgewise.host.__file__).with_name("boot.py")
EXIT_WAIT = 2.0


class Session:
    """Starts the child at once. `on_event` is called on another thread, one event at a time.

    Every request is answered by one `Finished`, whatever becomes of the child.
    """

    def __init__(
        self,
        target: Target,
        on_event: Callable[[Event], None],
        python: str | Path | None = None,
        site: Site = HERE,
    ) -> None:
        self.site = site
        self.target = target = resolve_target(target)
        if not target.path.is_file():
            raise ProjectError(f"{target.path} does not exist.")
        self.root = root = project_root(target.path)
        manifest = nearest_manifest(target.path)
        self.interpreter = choose_interpreter(root, python)
        self._stamps = _stamps([target.path, root / SETTINGS_FILE, *variable_files(root, manifest)])
        self._on_event = on_event
        self._lock = threading.RLock()
        self._open_requests = 0
        self._run: str | None = None
        self._loaded = self._stopped = self._ended = self._leaving = False
        self._load_failure: Finished | None = None
        self._last_words = ""
        self._outgoing: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        environment = child_environment(root, manifest)
        self._redactor = StreamRedactor(secrets_among(environment))
        self._process = ProcessGroup([str(self.interpreter.path), str(BOOT)], root, environment)
        folders = (manifest.folder, *manifest.dependencies) if manifest else ()
        named = None if python is None else str(self.interpreter.path)
        load = Load(str(target.path), target.name, str(root), tuple(map(str, folders)), named)
        self._outgoing.put(dumps(replace(load, store=site.store, temporal=site.temporal)))
        self._pumps = [_thread(pump) for pump in (self._write, self._read_events, self._read_raw)]
        self._keeper = _thread(self._keep)

    @property
    def alive(self) -> bool:
        return not (self._ended or self._stopped or self._load_failure)

    @property
    def busy(self) -> bool:
        return self._open_requests > 0

    @property
    def stale(self) -> bool:
        """Whether a file that the child has read has changed since."""
        return _stamps(list(self._stamps)) != self._stamps

    def send(self, message: Request | Order) -> None:
        data = dumps(message)
        with self._lock:
            if isinstance(message, Request):
                if self._ended:
                    gone = Finished("failed", failure=Failure("The run's process has ended."))
                    self._on_event(self._load_failure or gone)
                    return
                self._open_requests += 1
            self._outgoing.put(data)

    def stop(self) -> None:
        self._stopped = True
        self._process.kill()

    def close(self) -> None:
        """End the child: an idle one may first run its exit handlers. Temporal's runs go on."""
        self._leaving = not self._stopped
        if self._loaded and not self.busy:
            self._stopped = True
            self._outgoing.put(None)
            self._keeper.join(EXIT_WAIT)
        self.stop()
        self._keeper.join()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _write(self) -> None:
        with contextlib.suppress(OSError), self._process.stdin as pipe:
            while (data := self._outgoing.get()) is not None:
                pipe.write(data)
                pipe.flush()

    def _read_events(self) -> None:
        with self._process.stdout as pipe:
            for line in pipe:
                # A kill can cut the last line short, and a start-up script can print a first one.
                if line.startswith(b'["') and line.endswith(b"\n"):
                    self._deliver(loads(line))

    def _read_raw(self) -> None:
        """What Python's own streams did not carry: the output of C code and of subprocesses."""
        with self._process.stderr as pipe:
            for line in pipe:
                self._raw(self._redactor.feed(line.decode(errors="replace")))
        self._raw(self._redactor.rest())

    def _raw(self, text: str) -> None:
        if text:
            self._last_words = text.strip() or self._last_words
            self._deliver(Printed(None, "stderr", text))

    def _deliver(self, event: Event) -> None:
        with self._lock:
            match event:
                case Loaded():
                    self._loaded = True
                    self._stamps = _stamps([Path(file) for file in event.files]) | self._stamps
                case Started():
                    self._run = event.run
                case Finished():
                    if not self._loaded:
                        self._load_failure = event
                    self._open_requests = max(self._open_requests - 1, 0)
                    self._run = None
            self._on_event(event)

    def _keep(self) -> None:
        code = self._process.wait()
        self._outgoing.put(None)
        for pump in self._pumps:
            pump.join(EXIT_WAIT)
        if self._stopped and self._run:
            mark_stopped(self.root, self._run, self.site, self._leaving)
        with self._lock:
            self._ended = True
            silent = not (self._loaded or self._stopped or self._load_failure)
            for _ in range(max(self._open_requests, silent)):
                self._deliver(self._load_failure or self._ending(code))

    def _ending(self, code: int) -> Finished:
        if self._stopped:
            return Finished("stopped", self._run)
        how = f"was killed by signal {-code}" if code < 0 else f"exited with code {code}"
        said = f": {self._last_words}" if self._last_words and not self._loaded else "."
        node = self._run and node_cut_off(self.root, self._run, self.site)
        message = f"{self.interpreter.path} {how}{f' in {node}' if node else ''}{said}"
        return Finished("failed", self._run, failure=Failure(message, node))


class BlockingSession(Session):
    """A session for callers that wait: the command line and batches of cases."""

    def __init__(self, target: Target, python: str | Path | None = None, site: Site = HERE) -> None:
        self._events: queue.SimpleQueue[Event] = queue.SimpleQueue()
        super().__init__(target, self._events.put, python, site)

    def perform(self, request: Request) -> Iterator[Event]:
        """The events of one request, of which the last is its `Finished`."""
        self.send(request)
        yield from self.events()

    def unread(self) -> Iterator[Event]:
        while not self._events.empty():
            yield self._events.get()

    def events(self) -> Iterator[Event]:
        while True:
            # With a time limit, because on Windows Ctrl+C does not end an endless wait.
            with contextlib.suppress(queue.Empty):
                event = self._events.get(timeout=0.5)
                yield event
                if isinstance(event, Finished):
                    return


def _thread(work: Callable[[], None]) -> threading.Thread:
    thread = threading.Thread(target=work, name="edgewise-session", daemon=True)
    thread.start()
    return thread


def _stamps(files: list[Path]) -> dict[Path, tuple[int, int] | None]:
    stamps: dict[Path, tuple[int, int] | None] = dict.fromkeys(files)
    for file in files:
        with contextlib.suppress(OSError):
            status = os.stat(file)
            stamps[file] = (status.st_mtime_ns, status.st_size)
    return stamps
