"""Finds the graphs in Python source without running it."""

from edgewise_codegen.read.fill import fill_in
from edgewise_codegen.read.reader import Reader, find_graph, read_module

__all__ = ["Reader", "fill_in", "find_graph", "read_module"]
