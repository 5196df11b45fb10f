"""A graph under test, which is what saved tests are written against."""

import copy
import os
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

from edgewise.engine.context import CURRENT_TASK
from edgewise.graph.topology import END, SEPARATOR, START, Node
from edgewise.host.adapter import Watch
from edgewise.host.finding import find_graph
from edgewise.host.gate import Boundary
from edgewise.host.modules import import_file
from edgewise.project import project_root
from edgewise.trace.classes import class_tag, find_class, rebuild
from edgewise.trace.coverage import edge_text
from edgewise.trace.diff import path_taken
from edgewise.trace.records import task_id
from edgewise.trace.store import Origin, RunStore

THREAD = "replay"
# A replay ends with its outputs, so it needs no limit of its own.
NO_LIMIT = 10**9


@dataclass(frozen=True, slots=True)
class Replayed:
    """The edges crossed, as in `classify -> draft [question]`, and the last state as plain JSON."""

    edges: list[str]
    state: dict[str, Any]


class _OutputsEnd(Exception):
    """The run is about to reach a task that has no recorded output."""


class GraphUnderTest:
    """Imports the module at `path`. `name` is the graph or factory, where it has several."""

    def __init__(self, path: str | os.PathLike[str], name: str | None = None) -> None:
        file = Path(path).resolve()
        _, self._adapter = find_graph(import_file(file, project_root(file)), name)
        self.topology = self._adapter.topology

    @property
    def nodes(self) -> list[str]:
        return sorted(node.name for node in self.topology.nodes)

    @property
    def edges(self) -> list[str]:
        """The direct edges, joins and routers' table entries, sorted."""
        return sorted(edge_text(edge) for edge in self.topology.edges if edge.kind != "goto")

    def command(
        self, update: Any = None, goto: Iterable[str | tuple[str, Any]] = (), parent: bool = False
    ) -> Any:
        """A `Command` of the graph's engine. A pair in `goto` is a `Send`."""
        return self._adapter.command(update, goto, parent)

    def stored_class(self, name: str, kind: str) -> Callable[..., Any]:
        """What makes recorded instances of the class `module:Name`, without validating them."""
        import_module(name.partition(":")[0])
        cls = find_class(name, kind)
        if class_tag(cls) == "dataclass":
            return lambda **fields: rebuild(cls, kind, {"v": fields})
        maker: Callable[..., Any] = getattr(cls, "model_construct", cls)
        return maker

    def replay(
        self,
        input: Any,
        outputs: Mapping[str, Any],
        *,
        state: dict[str, Any] | None = None,
        edits: Mapping[int | tuple[str, int], dict[str, Any]] | None = None,
        context: Mapping[str, Any] | None = None,
        configurable: Mapping[str, Any] | None = None,
    ) -> Replayed:
        """Runs the real routers and reducers, with `outputs` in place of the nodes' functions.

        Outputs are by task: `draft:2` is the node at step 2. The run ends before a step for which
        there are none. `state` is the thread's earlier state, and `edits` are made after a step.
        """
        nodes = self.topology.expanded().nodes
        recorded = {lead for task in outputs for lead in _leads(task)}
        waiting = dict(edits or {})

        def stand_in(_: Any) -> Any:
            task = CURRENT_TASK.get()
            assert task and task.id in outputs, f"There is no output for {task and task.id}."
            return copy.deepcopy(outputs[task.id])

        stand_ins = {node.name: stand_in for node in nodes if is_replaced(node)}

        def gate(at: Boundary) -> None:
            if values := waiting.pop((at.path, at.step) if at.path else at.step, None):
                at.edit(values)
            for node in at.next:
                due = task_id(at.path, node.rpartition(SEPARATOR)[2], at.step + 1)
                if due not in recorded and (node in stand_ins or not at.path):
                    raise _OutputsEnd

        with RunStore.in_memory() as store:
            origin = Origin(engine=self._adapter.engine, topology=self.topology)
            config = {"recursion_limit": NO_LIMIT, "configurable": dict(configurable or {})}
            watch = Watch(store, origin, lambda _: None, gate, stand_ins, context, config)
            if state:
                store.begin(origin, THREAD, state=state).finish("done")
            with suppress(_OutputsEnd):
                self._adapter.start(input, THREAD, watch)
                while (run := store.run("last")).status == "paused":
                    assert not store.log(run.id).questions(), "A router called interrupt()."
                    self._adapter.resume(run.id, {}, watch)
            log = store.log("last")
            edges = [edge_text(crossing.edge) for crossing in path_taken(log)]
            return Replayed(edges, {key: value.json() for key, value in log.state().items()})


def is_replaced(node: Node) -> bool:
    """A replay runs only subgraphs for real: a function that calls one may do anything else too."""
    is_frame = node.name.rpartition(SEPARATOR)[2] in (START, END)
    return not is_frame and (node.function is not None or node.subgraph is None)


def _leads(task: str) -> Iterable[str]:
    """The id of a task and of each task around it, with and without the place of its `Send`."""
    parts = task.split("|")
    for depth, part in enumerate(parts):
        yield "|".join([*parts[:depth], ":".join(part.split(":")[:2])])
