"""Open a text as a document, run it, and see what an edit changed."""

import difflib
import sys
import types

from edgewise_codegen import Document


def opened(folder, text, name="flow.py"):
    path = folder / name
    path.write_bytes(text.encode())
    return Document.open(path)


def executed(text):
    module = sys.modules["edited"] = types.ModuleType("edited")
    try:
        exec(compile(text, "edited.py", "exec"), vars(module))
    finally:
        del sys.modules["edited"]
    return module


def changed_lines(document, edit):
    """Apply an edit and give the lines that it took out and put in."""
    before = document.source().split("\n")
    document.apply(edit)
    lines = difflib.unified_diff(before, document.source().split("\n"), n=0, lineterm="")
    return [line for line in list(lines)[2:] if not line.startswith("@@")]


def arrows(document, graph=None):
    topology = (document.graph(graph) if graph else document.graphs[-1]).topology
    return {(edge.source, edge.label, edge.target) for edge in topology.edges}
