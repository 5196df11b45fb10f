"""`edgewise coverage`: which of a graph's edges the stored runs have crossed."""

import sys
from dataclasses import asdict

import click

from edgewise.project import Target, project_root
from edgewise.trace.coverage import Coverage, edge_text, measure, stored_coverage
from edgewise.trace.store import RunStore, store_path
from edgewise_codegen.read import fill_in, find_graph, read_module
from edgewise_editor.cli.options import with_file, with_format, with_store
from edgewise_editor.cli.printing import counted, plain_text, print_json
from edgewise_editor.runs.environment import resolve_target
from edgewise_editor.runs.history import names_of


@click.command()
@with_file
@with_format
@click.option(
    "--fail-under",
    type=click.FloatRange(0, 100),
    default=0,
    metavar="PERCENT",
    help="Exit with 1 below this.",
)
@with_store
def coverage(file: str, format: str, fail_under: float, store: str | None) -> None:
    """Count each edge's crossings in all stored runs. Nothing is run."""
    found = _measured(resolve_target(Target.parse(file)), store)
    total = len(found.counts)
    crossed = total - len(found.missed)
    if format == "json":
        edges = [asdict(edge) | {"count": count} for edge, count in found.counts.items()]
        sums = {"runs": found.runs, "crossed": crossed, "total": total, "percent": found.percent}
        print_json(sums | {"edges": edges, "missed": list(map(asdict, found.missed))})
    else:
        for edge, count in found.counts.items():
            print(plain_text(f"{count or 'never':>7}  {edge_text(edge)}"))
        runs = counted(found.runs, "run")
        print(f"{crossed} of {total} edges ({int(found.percent)}%) crossed in {runs}.")
    sys.exit(1 if found.percent < fail_under else 0)


def _measured(target: Target, address: str | None) -> Coverage:
    module, root = read_module(target.path), project_root(target.path)
    if not address and not store_path(root).exists():
        return measure(find_graph(module, target.name).topology, ())
    with RunStore.at(root, address, create=False) as store:
        runs = store.runs(module=str(target.path))
        named = [run for run in runs if target.name in (None, run.graph)]
        if named and not module.graphs:
            # A library built the graph, so only a run can tell its shape.
            return stored_coverage(
                store, target.path, store.topology(named[0].id), {named[0].graph}
            )
        graph = find_graph(module, target.name)
        names = names_of(graph) if len(module.graphs) > 1 else None
        own = [run for run in runs if not names or run.graph in names]
        if own and graph.unresolved:
            graph = fill_in(graph, store.topology(own[0].id))
        return stored_coverage(store, target.path, graph.topology, names)
