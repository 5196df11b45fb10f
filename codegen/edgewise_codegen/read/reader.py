"""Reads a module's graphs, and finds one by name."""

from collections import Counter
from collections.abc import Mapping
from functools import cache
from pathlib import Path

from edgewise.collector import collector_paused
from edgewise.errors import did_you_mean
from edgewise_codegen.model import Graph, Module, ReadError, Source
from edgewise_codegen.read.assemble import Assembler
from edgewise_codegen.read.factories import explore_factories
from edgewise_codegen.read.frames import World
from edgewise_codegen.read.imports import module_frame
from edgewise_codegen.read.naming import Naming
from edgewise_codegen.read.sources import TOO_DEEP, Files
from edgewise_codegen.read.statements import run_module


class Reader:
    """Reads modules without running them, and parses a file again only when its text changes."""

    def __init__(self) -> None:
        self._parsed: dict[Path, Source] = {}
        self._real = cache(Path.resolve)

    def read(self, path: Path, texts: Mapping[Path, str] | None = None) -> Module:
        """The graphs that a file creates. `texts` stand in for files that are not saved yet."""
        path = path.resolve()
        files = self.files(texts)
        with collector_paused():
            world = World(files, files.source(path), run_module)
            try:
                return Module(path, _graphs(world), files.opened)
            except RecursionError as error:
                frame = world.modules.get(path)
                raise ReadError(
                    path, TOO_DEEP, frame.statement.lineno if frame else None
                ) from error
            finally:
                world.release()

    def files(self, texts: Mapping[Path, str] | None = None) -> Files:
        """The project's files, with the same trees as this reader's graphs point into."""
        return Files(texts or {}, self._parsed, self._real)

    def forget(self, path: Path) -> None:
        """Free a file's tree, where it is unlikely to be read again."""
        self._parsed.pop(path.resolve(), None)


def _graphs(world: World) -> tuple[Graph, ...]:
    module = module_frame(world, world.root.path)
    assert module is not None
    world.refuel()
    naming = Naming(module, explore_factories(world, module))
    world.refuel()
    repeats = Counter[object](
        wire.arguments.site.node for builder in naming.builders for wire in builder.wires
    )
    assembler = Assembler(world, naming, repeats)
    return tuple(done[0] for builder in naming.builders if (done := assembler.graph(builder)))


def read_module(path: Path, texts: Mapping[Path, str] | None = None) -> Module:
    return Reader().read(path, texts)


def find_graph(module: Module, name: str | None = None) -> Graph:
    """The graph with this id, compiled name or factory; by default the last outermost one."""
    if not module.graphs:
        raise ReadError(module.path, "There is no graph here: nothing calls StateGraph(...).")
    inner = {id(inner) for graph in module.graphs for inner in graph.subgraphs.values()}
    outer_first = sorted(module.graphs, key=lambda graph: (id(graph) in inner, -graph.line))
    if name is None:
        return outer_first[0]
    known: dict[str, Graph] = {}
    for graph in reversed(outer_first):
        known.update(dict.fromkeys((*graph.factories, graph.id.rpartition(".")[2]), graph))
    known.update({graph.id: graph for graph in module.graphs})
    known.update({alias: graph for graph in module.graphs for alias in graph.compiled})
    # As another file's subgraph, a graph goes by its file's name too.
    if found := known.get(name) or known.get(name.removeprefix(f"{module.path.stem}.")):
        return found
    ids = ", ".join(graph.id for graph in module.graphs)
    hint = did_you_mean(name, known) or f" It has: {ids}."
    raise ReadError(module.path, f'There is no graph named "{name}".{hint}')
