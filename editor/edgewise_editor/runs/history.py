"""Between stored runs and the modules that they ran."""

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from edgewise.errors import StoreError
from edgewise.host.recorded import launch_of, node_under_way
from edgewise.project import Target, project_root
from edgewise.trace.log import RunLog
from edgewise.trace.store import RunStore
from edgewise.trace.values import Value
from edgewise_editor.runs.site import Site

if TYPE_CHECKING:
    from edgewise_codegen.model import Graph


def store_here(address: str | None = None) -> RunStore:
    """The store at `address`, or else that of the project that the current folder is in."""
    return RunStore.at(project_root(Path.cwd()), address, create=False)


def target_of(graph: "Graph") -> Target:
    """How to run a graph that the reader found."""
    return Target(graph.path, (*graph.compiled, *graph.factories, graph.id)[0])


def names_of(graph: "Graph") -> set[str]:
    """The names under which a graph's runs may be stored."""
    return {graph.id, *graph.compiled, *graph.factories}


def launch_in(root: Path, log: RunLog) -> tuple[Target, str | None]:
    """The graph that a run ran, and the interpreter if one was named for it."""
    launch = launch_of(log, Value.load)
    return Target(root / launch.module, log.info.graph or None), launch.python


def node_cut_off(root: Path, run: str, site: Site) -> str | None:
    with suppress(StoreError), RunStore.at(root, site.store, create=False) as store:
        return node_under_way(store.log(run))
    return None


def mark_stopped(root: Path, run: str, site: Site, leaving: bool) -> None:
    """A killed child cannot say so itself, and its run would show as crashed.

    A run on Temporal does not need the child, so it goes on if we are only `leaving`.
    """
    with suppress(StoreError), RunStore.at(root, site.store, create=False) as store:
        info = store.run(run)
        if lease := store.leases.of(info.number):
            if not leaving:
                store.leases.end(info.number, lease, "stopped")
        elif info.status in ("crashed", "paused"):
            store.reopen(run).finish("stopped")
