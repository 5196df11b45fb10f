"""Runs every check on a graph or a module."""

from edgewise.collector import collector_paused
from edgewise_codegen.checks import jumps, names, parallel, paths, prompts
from edgewise_codegen.checks.problem import Problem
from edgewise_codegen.model import Graph, Module

_CHECKS = (
    names.unknown_nodes,
    names.unmapped_routes,
    names.unknown_keys,
    paths.entry_and_reach,
    paths.endless_loops,
    paths.starved_joins,
    parallel.parallel_branches,
    jumps.gotos,
    jumps.stale_annotations,
    prompts.prompt_nodes,
)


def check_graph(graph: Graph) -> list[Problem]:
    """What is surely wrong with a graph, in source order. Its subgraphs are not looked into."""
    if graph.code is None:
        return []
    with collector_paused():
        return in_order([problem for check in _CHECKS for problem in check(graph, graph.code)])


def check_module(module: Module) -> list[Problem]:
    return in_order([problem for graph in module.graphs for problem in check_graph(graph)])


def in_order(problems: list[Problem]) -> list[Problem]:
    """Sorted by place, with a fault in code that several graphs share told once."""
    distinct = {(p.path, p.line, p.code, p.message): p for p in reversed(problems)}
    return [distinct[key] for key in sorted(distinct)]
