"""Each command from start to exit, on a small and a large project, in processor time."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import httpx
import tomlkit

from tests.benchmarks.report import LARGE, against_limit, best_of, heading
from tests.tool_projects import served
from tests.tool_server import COMMAND

SCALE = 10 if LARGE else 1
HEAD = """
from dataclasses import dataclass, field
from typing import Annotated

from edgewise import END, START, StateGraph, append, interrupt


@dataclass
class Order:
    rounds: int = 1
    ask: bool = False
    notes: Annotated[list[str], append] = field(default_factory=list)


def close(order):
    note = interrupt("Close?") if order.ask and order.rounds == 1 else "closed"
    return {"rounds": order.rounds - 1, "notes": note}
"""
STAGE = """

def price_{0}(order):
    try:
        return {{"notes": f"priced at {{order.rounds * {0}}}"}}
    except ValueError:
        return None


def stock_{0}(order):
    return None
"""


def module_text(stages):
    """A loop of stages, each two parallel nodes and their join, built in a factory."""
    lines = ["\n\ndef build():", 'flow = StateGraph(Order).add_node("close", close)']
    before = "gate_0"
    lines += ['flow.add_node("gate_0", stock_0).add_edge(START, "gate_0")']
    for n in range(stages):
        pair, gate = [f"price_{n}", f"stock_{n}"], f"gate_{n + 1}"
        lines += [f'flow.add_node({name}).add_edge("{before}", "{name}")' for name in pair]
        lines += [f'flow.add_node("{gate}", stock_{n}).add_edge({pair}, "{gate}")']
        before = gate
    lines += [
        f'flow.add_edge("{before}", "close")',
        'flow.add_conditional_edges("close", lambda o: "gate_0" if o.rounds else END)',
        "return flow.compile()\n",
    ]
    return HEAD + "".join(map(STAGE.format, range(stages))) + "\n    ".join(lines)


def seconds(root, *arguments):
    """User and system time, with that of the command's own children."""
    before = os.times()
    command = [sys.executable, "-m", "edgewise_editor", *map(str, arguments)]
    done = subprocess.run(command, cwd=root, capture_output=True, encoding="utf-8", errors="ignore")
    after = os.times()
    assert done.returncode in (0, 3), done.stderr[-2000:]
    return sum(after[2:4]) - sum(before[2:4])


def project(root, stages, rounds, cases, tries):
    root.mkdir()
    (root / "edgewise.toml").touch()
    (root / "orders.py").write_text(module_text(stages))
    (root / "cases.jsonl").write_text('{"input": {}, "expect": {"rounds": 0}}\n' * cases)
    nodes, edges = f"{3 * stages + 2:,} nodes", f"{(4 * stages + 2) * rounds + 1:,} edges"

    def row(size, command, *more):
        took = min(seconds(root, *command.split(), *more) for _ in range(tries))
        against_limit(f"`{command.replace(' orders.py', '')}`, {size}", took * 1e3, "ms")

    def run(**input):
        return "--input", json.dumps(input), "--recursion-limit", 10**9

    for format in ("json", "mermaid", "svg", "png"):
        row(nodes, f"show orders.py --format {format}")
    row(nodes, "check orders.py")
    row(nodes, "export orders.py --to langgraph", "-o", "theirs.py")
    row(edges, "run orders.py", *run(rounds=rounds))
    for command in ("trace", "trace --format json", "coverage orders.py"):
        row(edges, command)
    seconds(root, "run", "orders.py", *run(rounds=rounds, ask=True))
    took = seconds(root, "resume", "last", "--answer", "true")
    against_limit(f"`resume` at the end of {edges}", took * 1e3, "ms")
    row(f"two runs of {edges}", "diff", 1, "last")
    (root / "orders.py").write_text(module_text(1))
    row(f"{cases:,} cases", "run orders.py --cases", "cases.jsonl")
    row(f"over {cases:,} runs", "runs")


def others(root):
    against_limit("`new`", seconds(root, "new", "triage", "demo") * 1e3, "ms")
    root /= "demo"
    (root / "test_it.py").write_text("def test_nothing(): ...\n")
    (root / "edgewise.toml").write_text(tomlkit.dumps({"tools": {"w": {"command": COMMAND}}}))
    against_limit("`test`, one test", seconds(root, "test") * 1e3, "ms")
    for command in (["list"], ["find", "rain"], ["call", "w", "add", '{"a": 1, "b": 2}']):
        took = seconds(root, "tools", *command)
        against_limit(f"`tools {command[0]}`, with the server that it starts", took * 1e3, "ms")
    with served(root / "graphs/triage.py") as server, httpx.Client(base_url=server.url) as client:
        body = {"input": {"email": "lottery"}}
        took = best_of(lambda: client.post("/run", json=body).raise_for_status(), rounds=20)
    against_limit("`serve`, one stored run over HTTP, by the clock", took * 1e3, "ms")


def main():
    heading("Commands, in processor time")
    with tempfile.TemporaryDirectory() as scratch:
        project(Path(scratch, "small"), stages=2, rounds=1, cases=10, tries=3)
        project(Path(scratch, "large"), 100 * SCALE, rounds=50, cases=500 * SCALE, tries=1)
        others(Path(scratch))


if __name__ == "__main__":
    main()
