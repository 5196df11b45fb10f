"""Follows the project's own imports as text, and knows the few library names that matter."""

import ast
from functools import partial
from pathlib import Path

from edgewise.graph.topology import END, START
from edgewise_codegen.model import ReadError
from edgewise_codegen.read.frames import Frame, World
from edgewise_codegen.read.sources import is_library
from edgewise_codegen.read.values import UNKNOWN, Const, External, Lazy, Namespace, Value, force

ENGINES = ("langgraph.", "edgewise.")
_TERMINALS = {"START": START, "END": END}
_STARRED = ("StateGraph", "MessagesState", "Command", "Send", "interrupt", *_TERMINALS)
_STARRED_TYPES = ("Annotated", "Literal", "Optional", "TypedDict", "Union")


def engine_name(dotted: str) -> str | None:
    """The last part of a name that comes from either engine, wherever it is exported."""
    return dotted.rpartition(".")[2] if dotted.startswith(ENGINES) else None


def external(dotted: str) -> Value:
    if (name := engine_name(dotted)) in _TERMINALS:
        return Const(_TERMINALS[name])
    return External(dotted.replace("typing_extensions", "typing", 1))


def module_frame(world: World, path: Path) -> Frame | None:
    """A module's variables after its top level; None if it cannot be read."""
    if path not in world.modules:
        world.modules[path] = None
        try:
            source = world.root if path == world.root.path else world.files.source(path)
        except ReadError:
            return None
        frame = world.modules[path] = Frame(world, source)

        def run() -> Value:
            world.run_module(frame)
            return UNKNOWN

        world.within((), (), False, run)
    return world.modules[path]


def module_attribute(world: World, module: Namespace, name: str) -> Value:
    path = module.path
    value = UNKNOWN
    if path.suffix == ".py":
        frame = module_frame(world, path)
        value = force(frame.names.get(name, UNKNOWN)) if frame else UNKNOWN
        if path.name != "__init__.py":
            return value
        path = path.parent
    if value is UNKNOWN and (inner := world.files.module_at(path / name)):
        return Namespace(inner)
    return value


def run_import(frame: Frame, statement: ast.Import) -> None:
    for alias in statement.names:
        dotted = alias.name if alias.asname else alias.name.partition(".")[0]
        frame.names[alias.asname or dotted] = _imported(frame, dotted, 0, None)


def run_import_from(frame: Frame, statement: ast.ImportFrom) -> None:
    module = statement.module or ""
    for alias in statement.names:
        if alias.name != "*":
            value = _imported(frame, module, statement.level, alias.name)
            frame.names[alias.asname or alias.name] = value
        elif path := frame.world.files.locate(frame.source.path, module, statement.level):
            if other := module_frame(frame.world, path):
                frame.names.update({n: v for n, v in other.names.items() if n[0] != "_"})
        elif f"{module}.".startswith(ENGINES):
            frame.names.update({name: external(f"{module}.{name}") for name in _STARRED})
        elif module.startswith("typing"):
            frame.names.update({name: external(f"typing.{name}") for name in _STARRED_TYPES})


def _imported(frame: Frame, module: str, level: int, name: str | None) -> Value:
    work = partial(_resolve, frame, module, level, name)
    return work() if not level and is_library(module) else Lazy(work)


def _resolve(frame: Frame, module: str, level: int, name: str | None) -> Value:
    path = frame.world.files.locate(frame.source.path, module, level)
    if path is None:
        return UNKNOWN if level else external(f"{module}.{name}" if name else module)
    return module_attribute(frame.world, Namespace(path), name) if name else Namespace(path)
