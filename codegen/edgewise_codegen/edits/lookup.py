"""Find a module's graphs, and the code behind them."""

from pathlib import Path

from edgewise.errors import did_you_mean
from edgewise.graph.topology import SEPARATOR
from edgewise_codegen.edits.kinds import EditRefused
from edgewise_codegen.model import (
    Code,
    Graph,
    Module,
    Site,
)


def every_graph(module: Module) -> dict[tuple[Path, str], Graph]:
    """A module's graphs, then the subgraphs that it takes from elsewhere."""
    found: dict[tuple[Path, str], Graph] = {}
    queue = list(module.graphs)
    for graph in queue:
        if found.setdefault((graph.path, graph.id), graph) is graph:
            queue += graph.subgraphs.values()
    return found


def graph_named(module: Module, name: str) -> Graph:
    """The graph with that id, or for `id::node` the subgraph behind that node."""
    outer, *inner = name.split(SEPARATOR)
    graphs = every_graph(module).values()
    graph = next((graph for graph in graphs if graph.id == outer), None)
    for node in inner:
        graph = graph and graph.subgraphs.get(node)
    if graph is None:
        hint = did_you_mean(name, (graph.id for graph in graphs))
        raise EditRefused(f'{module.path.name} has no graph "{name}".{hint}')
    return graph


def code_of(graph: Graph) -> Code:
    assert graph.code is not None
    return graph.code


def functions_of(code: Code) -> list[Site]:
    """The functions behind a graph's nodes and routers, as far as they are the project's."""
    sites = [node.function for node in code.nodes.values()]
    sites += [router.function for router in code.routers.values()]
    return [site for site in sites if site]


def where(*sites: Site) -> str:
    return ", ".join(dict.fromkeys(f"{s.source.path.name}:{s.node.lineno}" for s in sites))
