"""Change a project's `edgewise.toml`, and keep its comments, order and line ends."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import tomlkit

from edgewise.project import SETTINGS_FILE, read_settings
from edgewise_codegen.files import read_bytes, write_atomically


@contextmanager
def editing_settings(root: Path) -> Iterator[tomlkit.TOMLDocument]:
    """A file that cannot be read is refused with its line, and an error leaves it as it was."""
    read_settings(root)
    path = root / SETTINGS_FILE
    text = (read_bytes(path) or b"").decode("utf-8-sig")
    document = tomlkit.parse(text.replace("\r\n", "\n"))
    yield document
    line_end = "\r\n" if "\r\n" in text else "\n"
    write_atomically(path, tomlkit.dumps(document).replace("\n", line_end).encode())
