"""Writes a test into the project, under a name that no file has yet."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from edgewise.errors import GraphError
from edgewise_codegen.files import write_atomically
from edgewise_editor.debugger.viewer import Viewer
from edgewise_editor.runs.history import target_of
from edgewise_editor.workspace.workbench import Workbench


def save_replay_test(bench: Workbench, viewer: Viewer) -> None:
    from edgewise_editor.runs.test_writer import replay_test

    if (store := viewer.store) and (trace := viewer.trace):
        number = trace.info.number
        _save(bench, f"run_{number}", partial(replay_test, store, number))


def save_topology_test(bench: Workbench, viewer: Viewer) -> None:
    """From the graph as a run built it, which the source alone may not show."""
    from edgewise_editor.runs.test_writer import topology_test

    runs, store, graph = viewer.runs(limit=1), viewer.store, bench.graph
    if not (runs and store and graph and viewer.is_current(runs[0].number)):
        raise GraphError("Run the graph once as it is now, and then save its topology test.")
    topology = store.topology(runs[0].number)
    _save(bench, "topology", partial(topology_test, target_of(graph), topology))


def _save(bench: Workbench, suffix: str, source: Callable[[Path], str]) -> None:
    from edgewise_editor.runs.test_writer import suggested_path

    if not (bench.root and bench.file):
        return
    path = suggested_path(bench.root, f"{bench.file.path.stem}_{suffix}")
    text = source(path)
    path.parent.mkdir(exist_ok=True)
    write_atomically(path, text.encode())
    show = ("Show it", partial(bench.jump_to, path, 1))
    bench.banners.post("saved test", f"Saved {path.relative_to(bench.root)}.", show)
