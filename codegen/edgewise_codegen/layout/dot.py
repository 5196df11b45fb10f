"""Ask Graphviz for each node's `x`. As a program, this reads a task and writes the answer as JSON.

Graphviz holds the interpreter's lock while it works, so a thread would still freeze a window.
"""

import json
import sys
from typing import TypedDict

COLUMN_GAP = 56
POINTS_PER_INCH = 72


class Task(TypedDict):
    """Nodes are numbers. A link is its source, its target, the rows between them and a weight."""

    widths: list[float]
    links: list[tuple[int, int, int, int]]


def solve(task: Task) -> list[float]:
    import pygraphviz

    lines = [
        f"digraph {{ nodesep={COLUMN_GAP / POINTS_PER_INCH:.3f} splines=none nslimit=20",
        'node [shape=box fixedsize=true label=""]',
        *(f"{n} [width={w / POINTS_PER_INCH:.3f}]" for n, w in enumerate(task["widths"])),
        *(f"{a} -> {b} [minlen={span} weight={weight}]" for a, b, span, weight in task["links"]),
        "}",
    ]
    graph = pygraphviz.AGraph(string="\n".join(lines))
    graph.layout("dot")
    places = (graph.get_node(n).attr["pos"] for n in range(len(task["widths"])))
    return [float(place.partition(",")[0]) for place in places]


if __name__ == "__main__":
    json.dump(solve(json.load(sys.stdin)), sys.stdout)
