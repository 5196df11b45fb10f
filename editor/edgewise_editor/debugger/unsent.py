"""Keeps what is typed for a run until it is sent, so that it outlives its form and a crash."""

import json
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from platformdirs import user_state_path
from PySide6.QtCore import QObject, QTimer

from edgewise.errors import GraphError
from edgewise.project import project_root
from edgewise.trace.secrets import secrets_among
from edgewise_codegen.files import write_atomically
from edgewise_editor.debugger.form import Form
from edgewise_editor.runs.environment import child_environment, nearest_manifest
from edgewise_editor.workspace.drafts import KEEP_MS
from edgewise_editor.workspace.workbench import Workbench

Texts = Mapping[str, str]
Place = tuple[str, str]
"""The run or the module that a text is for, and which of its texts that is."""


class Unsent(QObject):
    def __init__(self, parent: QObject, bench: Workbench) -> None:
        super().__init__(parent)
        self._bench = bench
        self._folder = user_state_path("edgewise", appauthor=False) / "unsent"
        self._texts: dict[Place, Texts] = {}
        self._unwritten: dict[Place, Path] = {}
        self._disk = ThreadPoolExecutor(1, "unsent")
        self._soon = QTimer(self, interval=KEEP_MS, singleShot=True)
        self._soon.timeout.connect(self._write)

    def follow(self, form: Form, place: Place) -> bool:
        """Keep what is typed into a form from now on, and say whether it got earlier text back."""
        if texts := self.get(place):
            form.resume(texts)
            self.put(place, form.texts())
        form.typed.connect(lambda: self.put(place, form.texts()))
        return bool(texts)

    def get(self, place: Place) -> Texts:
        if place not in self._texts:
            try:
                stored = json.loads(self._file(place).read_bytes())
            except (OSError, ValueError):
                return {}
            self._texts[place] = stored
        return self._texts[place]

    def put(self, place: Place, texts: Texts) -> None:
        """Texts that are all empty take the place of any that were kept."""
        self._texts[place] = texts if any(texts.values()) else {}
        if file := self._bench.file:
            self._unwritten[place] = file.path
        if not self._soon.isActive():
            self._soon.start()

    def forget_run(self, run: str) -> None:
        self._write()
        self._disk.submit(_remove, self._folder, f"{_digest(run)}.*")

    def close(self) -> None:
        self._write()
        self._disk.submit(int).result()

    def _write(self) -> None:
        self._soon.stop()
        while self._unwritten:
            place, module = self._unwritten.popitem()
            self._disk.submit(_store, self._file(place), self._texts[place], module)

    def _file(self, place: Place) -> Path:
        return self._folder / f"{'.'.join(map(_digest, place))}.json"


def _store(file: Path, texts: Texts, module: Path) -> None:
    """Leaves out a text that holds a secret of the environment in which `module` runs."""
    if not texts:
        file.unlink(missing_ok=True)
        return
    # A run reports a `.env` that cannot be read. Until it is mended, no secret can be told.
    with suppress(GraphError):
        variables = child_environment(project_root(module), nearest_manifest(module))
        secrets = [*secrets_among(variables)]
        secrets += [json.dumps(secret, ensure_ascii=False)[1:-1] for secret in secrets]
        kept = {key: text for key, text in texts.items() if not any(s in text for s in secrets)}
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        write_atomically(file, json.dumps(kept).encode())


def _remove(folder: Path, pattern: str) -> None:
    for file in folder.glob(pattern):
        file.unlink(missing_ok=True)


def _digest(text: str) -> str:
    return sha256(text.encode(errors="surrogatepass")).hexdigest()[:24]
