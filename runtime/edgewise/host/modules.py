"""Import a user's module by its path, as their own tools would."""

import re
import sys
from collections.abc import Callable, Iterable, Sequence
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import CodeType, ModuleType

from edgewise.project import ProjectError

RUNTIME_FOLDER = Path(__file__).parents[1]


class FreshLoader(SourceFileLoader):
    """Ignores cached bytecode, which misses a same-size edit made within a second of the last."""

    def get_code(self, fullname: str) -> CodeType:
        data = self.get_data(self.path)
        if b"\0" in data:
            # Python's own message for this names no file.
            raise ProjectError(f"{self.path} is not UTF-8 text. Save it as UTF-8.")
        return self.source_to_code(data, self.path)


class ProjectFinder:
    """Has the project's own modules compiled from their source, and remembers their files."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self.files: list[str] = []

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path, target)
        if spec and spec.origin and type(spec.loader) is SourceFileLoader:
            file = Path(spec.origin)
            if file.is_relative_to(self._root) and is_users(spec.origin):
                spec.loader = FreshLoader(name, spec.origin)
                self.files.append(spec.origin)
        return spec

    def install(self) -> None:
        sys.meta_path.insert(sys.meta_path.index(PathFinder), self)


class _ImportWatch:
    def __init__(self, name: str, action: Callable[[], None]) -> None:
        self._name, self._action = name, action

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name != self._name or not (spec := PathFinder.find_spec(name, path)) or not spec.origin:
            return None
        action = self._action

        class Loader(SourceFileLoader):
            def exec_module(self, module: ModuleType) -> None:
                super().exec_module(module)
                action()

        spec.loader = Loader(name, spec.origin)
        return spec


def after_import(name: str, action: Callable[[], None]) -> None:
    """Call `action` once the module `name` is imported, without importing it."""
    if name in sys.modules:
        action()
    else:
        sys.meta_path.insert(0, _ImportWatch(name, action))


def is_users(file: str) -> bool:
    """Whether a file is the user's own, and not Python's, ours or an installed package's."""
    path = Path(file)
    libraries = (RUNTIME_FOLDER, Path(re.__file__).parents[1])
    return not (
        file.startswith("<")
        or {"site-packages", "dist-packages"} & set(path.parts)
        or any(path.is_relative_to(folder) for folder in libraries)
    )


def import_file(path: Path, root: Path, folders: Iterable[Path] = ()) -> ModuleType:
    """The module at `path`, able to import its siblings, its package and the project's root."""
    base = path.parent
    while (base / "__init__.py").is_file() and base.name.isidentifier():
        base = base.parent
    relative = re.search(rb"^\s*from\s+\.", path.read_bytes(), re.MULTILINE)
    if relative and base == path.parent:
        base = root if base != root else base.parent
    sources = [folder / part for folder in (root, *folders) for part in ("", "src")]
    wanted = [str(folder) for folder in dict.fromkeys((base, *sources)) if folder.is_dir()]
    sys.path[:0] = [folder for folder in wanted if folder not in sys.path]

    parts = [*path.parent.relative_to(base).parts, path.stem.replace(".", "_")]
    if parts[-1] == "__init__":
        parts.pop()
    if len(parts) > 1:
        import_module(".".join(parts[:-1]))
    name = ".".join(parts)
    if name in sys.stdlib_module_names or name in ("edgewise", "langgraph", "__main__"):
        name += "_graph"
    if getattr(sys.modules.get(name), "__file__", None) == str(path):
        return sys.modules[name]
    spec = spec_from_file_location(name, path, loader=FreshLoader(name, str(path)))
    assert spec and spec.loader
    sys.modules[name] = module = module_from_spec(spec)
    try:
        spec.loader.exec_module(module)
    except BaseException:
        del sys.modules[name]
        raise
    return module
