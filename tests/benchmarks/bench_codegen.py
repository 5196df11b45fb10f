"""How fast a module is read, edited and checked."""

import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

from edgewise import END
from edgewise_codegen import (
    AddKey,
    AddNode,
    Batch,
    Connect,
    Document,
    Duplicate,
    Extract,
    Inline,
    Paste,
    RemoveNode,
    RenameKey,
    RenameNode,
)
from edgewise_codegen.checks import check_module
from edgewise_codegen.export.project import export_module
from edgewise_codegen.read import read_module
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
    path.write_text(module_text(nodes))
    document = Document.open(path)
    part = ("n6", "n7", "n8")
    works = {
        "Connect": Connect("builder", "n20", END),
        "Add a node": AddNode("builder", "audit"),
        "Add a key": AddKey("builder", "note", "str"),
        "Rename a node": RenameNode("builder", "n1", "step"),
        "Rename a key that every node uses": RenameKey("builder", "score", "mark"),
        "Delete 100 nodes": Batch(tuple(RemoveNode("builder", f"n{n}") for n in range(50, 150))),
        "Paste three nodes": Paste("builder", document.copy("builder", part)),
        "Extract three nodes": Extract("builder", part, "part"),
    }

    def measure(name, change):
        def to_problems():
            started = time.perf_counter()
            change()
            check_module(document.reading)
            took = time.perf_counter() - started
            document.undo()
            return took

        took = min(to_problems() for _ in range(5)) * 1000
        against_limit(f"{name}, to topology and problems, {nodes:,} nodes", took, "ms", limit)

    typed = document.text.replace("    text = state", "\n    text = state", 1)
    measure("Type a line at the top", partial(document.replace_text, typed))
    for name, edit in works.items():
        measure(name, partial(document.apply, edit))
    document.apply(works["Extract three nodes"])
    measure("Inline three nodes", partial(document.apply, Inline("builder", "part")))


def library_calls(folder, nodes):
    path = folder / f"library_{nodes}.py"
    path.write_text(module_text(nodes))
    document = Document.open(path)
    tenth = tuple(f"n{n}" for n in range(nodes // 10))
    rename = partial(document.apply, RenameKey("builder", "score", "mark"))

    def measure(name, work, before=None, after=None):
        def once():
            if before:
                before()
            took = best_of(work, rounds=1)
            if after:
                after()
            return took

        against_limit(f"{name}, {nodes:,} nodes", min(once() for _ in range(3)) * 1000, "ms")

    def change_both():
        rename()
        path.write_text("# Changed elsewhere.\n" + module_text(nodes))

    def put_back():
        document.replace_text(module_text(nodes))
        document.save(overwrite=True)

    export = partial(export_module, path, "langgraph", folder / "exported.py", replace=True)
    duplicate = partial(document.apply, Duplicate("builder", tenth))
    measure("`Document.open`", partial(Document.open, path))
    measure("`read_module`", partial(read_module, path))
    measure("`check_module`", partial(check_module, document.reading))
    measure("`copy` a tenth of the nodes", partial(document.copy, "builder", tenth))
    measure("`Duplicate` a tenth of the nodes", duplicate, after=document.undo)
    measure("`undo` a new node", document.undo, partial(document.apply, AddNode("builder", "a")))
    measure("`save`", document.save, rename, put_back)
    measure("`sync` with a key renamed in every node", document.sync, change_both, put_back)
    measure("`export_module`", export)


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
        library_calls(Path(scratch), 200 * scale)
        library_calls(Path(scratch), 2000 * scale)
        whole_project(Path(scratch), 500 * scale, 2 * scale)


if __name__ == "__main__":
    main()
