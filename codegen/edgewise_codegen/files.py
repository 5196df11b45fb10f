"""Read and write users' files so that nothing in them is lost."""

import codecs
import io
import os
import re
import shutil
import tokenize
from collections import Counter
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from importlib.util import decode_source
from pathlib import Path

from edgewise.errors import GraphError
from edgewise_codegen.merging import common_lines
from edgewise_codegen.model import ReadError

MAX_BYTES = 5_000_000
TOO_BIG = f"The file is over the limit of {MAX_BYTES // 1_000_000} MB. Split it into modules."
DATA_SUFFIXES = (".yaml", ".yml", ".toml", ".json")
_LINE_END = re.compile(rb"\r\n?|\n")


class FileError(GraphError):
    """A file cannot be read or written."""


def write_atomically(path: Path, data: bytes) -> None:
    """Replace a file's contents all at once or not at all, keeping its links and permissions."""
    real = Path(os.path.realpath(path))
    scratch = real.with_name(f".edgewise-{os.urandom(6).hex()}.tmp")
    try:
        exists = real.exists()
        if exists and not real.is_file():
            raise FileError(f"{path} is not a file, so nothing was saved there.")
        if exists and not os.access(real, os.W_OK):
            raise FileError(f"{path} is read-only, so it was not saved.")
        real.parent.mkdir(parents=True, exist_ok=True)
        try:
            with scratch.open("xb") as file:
                if exists:
                    shutil.copymode(real, scratch)
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            scratch.replace(real)
        finally:
            scratch.unlink(missing_ok=True)
    except OSError as error:
        raise FileError(f"{path} was not saved: {error.strerror}.") from error


def write_together(files: Mapping[Path, bytes | None]) -> None:
    """Write several files, then remove those given as None. A failure undoes what went before."""
    with ExitStack() as undo:
        for path, data in sorted(files.items(), key=lambda file: file[1] is None):
            old = read_bytes(path)
            _put(path, data)
            undo.callback(_put, path, old)
        undo.pop_all()


def _put(path: Path, data: bytes | None) -> None:
    """A file that is removed takes its folder along, if that is left empty."""
    if data is not None:
        write_atomically(path, data)
        return
    try:
        path.unlink(missing_ok=True)
    except OSError as error:
        raise FileError(f"{path} was not removed: {error.strerror}.") from error
    with suppress(OSError):
        path.parent.rmdir()


def read_bytes(path: Path) -> bytes | None:
    """A file's contents, or `None` if there is no such file."""
    try:
        return path.read_bytes()
    except FileNotFoundError:
        return None
    except OSError as error:
        raise FileError(f"{path} cannot be read: {error.strerror}.") from error


def may_hold(path: Path, *words: str) -> bool:
    """Whether a file's bytes hold one of these ASCII words; true if it cannot be read."""
    try:
        if not path.is_file():
            return False
        with path.open("rb") as file:
            start = file.read(min(path.stat().st_size, MAX_BYTES))
    except OSError:
        return True
    return any(word.encode() in start for word in words)


def with_plain_line_ends(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


@dataclass(frozen=True, slots=True)
class SourceFile:
    """A file as it is on disk. `text` has no BOM, and its lines end in a line feed."""

    path: Path
    data: bytes
    text: str

    @classmethod
    def read(cls, path: Path) -> "SourceFile":
        try:
            if not path.exists():
                raise ReadError(path, "The file does not exist.")
            if not path.is_file():
                raise ReadError(path, "This is not a file. Name a Python module.")
            if path.stat().st_size > MAX_BYTES:
                raise ReadError(path, TOO_BIG)
            return cls.decode(path, path.read_bytes())
        except OSError as error:
            raise ReadError(path, f"The file cannot be read: {error.strerror}.") from error

    @classmethod
    def absent(cls, path: Path) -> "SourceFile":
        return cls(path, b"", "")

    @classmethod
    def decode(cls, path: Path, data: bytes) -> "SourceFile":
        plain = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        try:
            is_data = path.suffix in DATA_SUFFIXES
            return cls(path, data, plain.decode("utf-8-sig") if is_data else decode_source(plain))
        except (SyntaxError, UnicodeError, LookupError) as error:
            raise ReadError(path, "The file is not UTF-8 text. Save it as UTF-8.") from error

    def with_line_ends(self, text: str) -> str:
        """`text` with this file's line ends: a kept line has its own, a new one the commonest."""
        if b"\r" not in self.data:
            return text
        ends = [end.decode() for end in _LINE_END.findall(self.data)]
        counts = Counter(ends)
        usual = counts.most_common(1)[0][0]
        if len(counts) == 1:
            return text.replace("\n", usual)
        *lines, last = text.split("\n")
        chosen = [usual] * len(lines)
        for old, new, size in common_lines(self.text.split("\n")[:-1], lines):
            chosen[new : new + size] = ends[old : old + size]
        return "".join(line + end for line, end in zip(lines, chosen, strict=True)) + last

    def encode(self, text: str) -> bytes:
        """`text` as bytes, with this file's BOM and line ends, in the coding that it declares."""
        if text == self.text:
            return self.data
        text = self.with_line_ends(text)
        marked = self.data.startswith(codecs.BOM_UTF8)
        data = text.encode("utf-8-sig" if marked else "utf-8")
        if self.path.suffix in DATA_SUFFIXES:
            return data
        try:
            # Python reads a module in the coding that it declares, so it has to be written in that.
            return text.encode(tokenize.detect_encoding(io.BytesIO(data).readline)[0])
        except UnicodeEncodeError as error:
            line = text.count("\n", 0, error.start) + 1
            raise FileError(
                f"{self.path}:{line}: the file's coding, {error.encoding}, has no "
                f"{text[error.start]!r}. Change its coding line to utf-8."
            ) from error
        except SyntaxError as error:
            raise FileError(f"{self.path}: {error.msg}. Correct its coding line.") from error
