"""Writes pytest files: one that replays a stored run, and one that holds a graph's shape."""

import os
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any

from edgewise.graph.topology import START, Edge, Topology
from edgewise.host.recorded import launch_of, output_of
from edgewise.project import Target, project_root
from edgewise.testing.subject import is_replaced
from edgewise.trace.coverage import edge_text
from edgewise.trace.diff import path_taken, place_of
from edgewise.trace.log import RunLog
from edgewise.trace.records import Step, Task
from edgewise.trace.store import RunRef, RunStore
from edgewise.trace.values import Value
from edgewise_codegen.read import find_graph, read_module
from edgewise_editor.runs.history import launch_in
from edgewise_editor.runs.literals import Call, Literals

LARGEST_CHECKED_VALUE = 2_000


def suggested_path(root: Path, stem: str) -> Path:
    """A file under the project's `tests` folder that does not exist yet."""
    names = (f"test_{_identifier(stem)}{f'_{n}' * (n > 1)}.py" for n in count(1))
    return next(path for name in names if not (path := root / "tests" / name).exists())


def replay_test(store: RunStore, run: RunRef, destination: Path) -> str:
    """A test that a run's finished steps take the same edges, given the same node outputs."""
    log, literals = store.log(run), Literals()
    replaced = {node.name for node in store.topology(run).expanded().nodes if is_replaced(node)}
    tasks = {task.id: task for task in _replayed_tasks(log, "", replaced)}
    outputs = {
        task.id: _output(log, task)
        for task in sorted(tasks.values(), key=lambda task: place_of(task.id))
        if task.node in replaced
    }
    launch = launch_of(log, Value.load)
    extras = {
        "state": _loaded(log.starting_state()) if _continues_a_thread(store, log) else None,
        "edits": _edits(log, tasks),
        "context": launch.context,
        "configurable": launch.config.get("configurable"),
    }
    options = {"input": _loaded(dict(log.input)), "outputs": outputs}
    options |= {name: value for name, value in extras.items() if value}
    edges = [edge_text(crossing.edge) for crossing in path_taken(log) if crossing.task in tasks]
    body = [
        literals.text(Call("graph.replay", options=options), "run = ", 1),
        "",
        literals.text(edges, "assert run.edges == ", 1),
    ]
    for key, value in _checked_state(log).items():
        body.append(literals.text(value, f"assert run.state[{literals.text(key)}] == ", 1))
    target = launch_in(project_root(destination), log)[0]
    if not target.path.exists():
        target = replace(target, path=Path(log.info.module))
    summary = "A recorded run, replayed with its nodes' outputs and the real routers and reducers."
    return _module(summary, "takes_the_recorded_path", body, target, destination, literals)


def topology_test(target: Target, topology: Topology, destination: Path) -> str:
    """A test that the graph keeps its nodes, and the edges that its builder is given."""
    literals = Literals()
    edges = sorted(set(map(edge_text, _declared_edges(target, topology))))
    body = [
        literals.text(sorted(node.name for node in topology.nodes), "assert graph.nodes == ", 1),
        literals.text(edges, "assert graph.edges == ", 1),
    ]
    summary = "The graph's nodes and edges. A change to its wiring must be made here too."
    return _module(summary, "keeps_its_shape", body, target, destination, literals)


def _module(
    summary: str, claim: str, body: list[str], target: Target, destination: Path, literals: Literals
) -> str:
    relative = Path(os.path.relpath(target.path.resolve(), destination.resolve().parent))
    file = f"Path(__file__).parent / {literals.text(relative.as_posix())}"
    name = f", {literals.text(target.name)}" if target.name else ""
    lines = [
        f'"""{summary}"""',
        "",
        *(f"import {module}" for module in sorted(literals.modules)),
        "from pathlib import Path",
        "",
        "from edgewise.testing import GraphUnderTest",
        "",
        f"graph = GraphUnderTest({file}{name})",
        *(
            literals.text(Call("graph.stored_class", stored), f"{own} = ")
            for stored, own in literals.classes.items()
        ),
        "",
        "",
        f"def test_{_identifier(target.path.stem)}_{claim}():",
        *body,
    ]
    return "\n".join(lines) + "\n"


def _replayed_tasks(log: RunLog, path: str, replaced: set[str]) -> Iterator[Task]:
    """Those of finished steps, and within them those of the subgraphs that a replay runs."""
    steps = log.steps_at(path)
    ids = [id for step in steps for id in step.tasks]
    if path and steps:
        ids += [id for id in steps[-1].next if log.tasks[id].status == "done"]
    for id in dict.fromkeys(ids):
        yield log.tasks[id]
        if log.tasks[id].node not in replaced:
            yield from _replayed_tasks(log, id, replaced)


def _output(log: RunLog, task: Task) -> Any:
    if task.left and task.path:
        owner = log.tasks[task.path]
        if all(c.source in (owner.node, task.node) for c in owner.crossings):
            update, goto = output_of(owner, Value.load)
            return Call("graph.command", (update,), {"goto": goto, "parent": True})
    update, goto = output_of(task, Value.load)
    if goto or not isinstance(update, dict):
        return Call("graph.command", (update,), {"goto": goto})
    return update


def _edits(log: RunLog, tasks: dict[str, Task]) -> dict[Any, dict[str, Any]]:
    """What changed other than by a node's update: by hand, or in place."""
    edits: dict[Any, dict[str, Any]] = {}
    for step in log.steps:
        if step.tasks and step.tasks[0] in tasks and (keys := _unwritten(log, step)):
            state = log.state(step)
            at = (step.path, step.number) if step.path else step.number
            edits.setdefault(at, {}).update({k: state[k].load() for k in keys if k in state})
    return edits


def _unwritten(log: RunLog, step: Step) -> list[str]:
    if step.kind == "edit":
        return list(step.changed)
    tasks = [log.tasks[id] for id in step.tasks]
    if tasks[0].node.endswith(START):
        return []
    written = {key for task in tasks for key, _ in task.update}
    return [key for key in step.changed if key not in written]


def _checked_state(log: RunLog) -> dict[str, Any]:
    """Objects are left out, because a reducer may give them new ids each time."""
    last = log.last_step()
    state = log.state(last) if last else {}
    small = {key: value for key, value in state.items() if value.size <= LARGEST_CHECKED_VALUE}
    return {key: value.json() for key, value in small.items() if value.load() == value.json()}


def _continues_a_thread(store: RunStore, log: RunLog) -> bool:
    return any(run.number < log.info.number for run in store.runs(thread=log.info.thread))


def _declared_edges(target: Target, topology: Topology) -> Iterator[Edge]:
    """The reader also draws what functions' bodies say, of which the builder knows nothing."""
    yield from (edge for edge in topology.edges if edge.kind in ("direct", "join"))
    module = read_module(target.path)
    code = find_graph(module, target.name).code if module.graphs else None
    routers, mentions = (code.routers, code.mentions) if code else ({}, ())
    without_table = {(r.source, r.name) for r, how in routers.items() if how.form == "none"}
    for router in topology.routers:
        if (router.source, router.name) in without_table:
            continue
        labels = {m.node: m.label for m in mentions if m.owner == router and m.role == "table"}
        for edge in router.edges:
            label = labels.get(edge.target) or edge.target
            yield edge if edge.kind == "route" else replace(edge, kind="route", label=label)


def _loaded(values: dict[str, Value]) -> dict[str, Any]:
    return {key: value.load() for key, value in values.items()}


def _identifier(text: str) -> str:
    return re.sub(r"\W+", "_", text).strip("_").lower() or "graph"
