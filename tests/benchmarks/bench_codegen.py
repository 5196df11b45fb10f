"""How fast a module is read and checked."""

import itertools
import subprocess
import sys
import tempfile
from pathlib import Path

from edgewise_codegen import Connect, Document, RenameNode
from edgewise_codegen.checks import check_graph, check_module
from edgewise_codegen.read import Reader
from tests.benchmarks.report import LARGE, against_limit, best_of, heading

HEADER = '''"""A generated pipeline."""

from typing import Annotated, Literal, TypedDict

from edgewise import END, START, StateGraph, append


class State(TypedDict, total=False):
    text: str
    score: int
    log: Annotated[list[str], append]
'''
NODE = """

def n{0}(state: State) -> State:
    text = state["text"].strip()
    return {{"score": len(text) + {0}, "log": ["n{0}"]}}
"""
ROUTER = """

def after_n{0}(state: State) -> Literal["again", "next"]:
    if state["score"] < {0}:
        return "again"
    return "next"
"""


def module_text(nodes):
    """A chain in the canvas's own form, with a router that loops back at every tenth node."""
    routed = range(5, nodes - 1, 10)
    parts = [HEADER, *map(NODE.format, range(nodes)), *map(ROUTER.format, routed)]
    parts.append("\n\nbuilder = StateGraph(State)\n")
    parts += [f'builder.add_node("n{n}", n{n})\n' for n in range(nodes)]
    parts.append('builder.add_edge(START, "n0")\n')
    for n in range(nodes - 1):
        table = f'{{"again": "n{n - 3}", "next": "n{n + 1}"}}'
        router = f'builder.add_conditional_edges("n{n}", after_n{n}, {table})\n'
        parts.append(router if n in routed else f'builder.add_edge("n{n}", "n{n + 1}")\n')
    parts.append(f'builder.add_edge("n{nodes - 1}", END)\n\ngraph = builder.compile()\n')
    return "".join(parts)


def edits(folder, nodes, limit):
    path = folder / f"pipeline_{nodes}.py"
    text = module_text(nodes)
    path.write_text(text)
    turns = itertools.count()
    reader = Reader()

    def type_in_first_node():
        typed = text.replace("    text = state", "\n" * next(turns) + "    text = state", 1)
        assert not check_module(reader.read(path, {path: typed}))

    document = Document.open(path)

    def apply(edit):
        document.apply(edit)
        check_graph(document.graphs[0])

    names = itertools.pairwise(itertools.chain(["n1"], (f"step_{n}" for n in turns)))
    works = {
        "Type a line": type_in_first_node,
        "Connect": lambda: apply(Connect("builder", f"n{next(turns) + 20}", "__end__")),
        "Rename a node": lambda: apply(RenameNode("builder", *next(names))),
    }
    for name, work in works.items():
        took = best_of(work, rounds=7) * 1000
        against_limit(f"{name}, to topology and problems, {nodes:,} nodes", took, "ms", limit)


def whole_project(folder, files, limit):
    """Every file holds a graph, so none can be skipped."""
    text = module_text(51)
    (folder / "project").mkdir()
    for number in range(files):
        (folder / "project" / f"graph_{number}.py").write_text(text.replace("strip", f"s{number}"))
    command = [sys.executable, "-c", "from edgewise_editor.cli import main; main()", "check"]
    command.append(str(folder / "project"))
    took = best_of(lambda: subprocess.run(command, check=True, capture_output=True), rounds=3)
    lines = files * text.count("\n")
    against_limit(f"`edgewise check`, {files:,} graph files, {lines:,} lines", took, "s", limit)


def main():
    heading("Reading and checking")
    scale = 10 if LARGE else 1
    with tempfile.TemporaryDirectory() as scratch:
        edits(Path(scratch), 200 * scale, 30 * scale)
        edits(Path(scratch), 2000 * scale, 300 * scale)
        whole_project(Path(scratch), 500 * scale, 2 * scale)


if __name__ == "__main__":
    main()
