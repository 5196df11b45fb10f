"""Finds faults in a graph without running it. A check that is not sure stays silent."""

from edgewise_codegen.checks.files import check_paths
from edgewise_codegen.checks.graphs import check_graph, check_module
from edgewise_codegen.checks.problem import Fix, Problem

__all__ = ["Fix", "Problem", "check_graph", "check_module", "check_paths"]
