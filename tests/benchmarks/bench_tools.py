"""A pooled tool call beside the bare SDK's, and how often a request finds its tool."""

import asyncio
import os
import tempfile
import time
from pathlib import Path
from statistics import median

import tomlkit
from mcp import Client, StdioServerParameters

from edgewise.tools import acall_tool, call_tool
from edgewise.tools.instance import ToolSpec
from edgewise.tools.ranking import DEFAULT_MODEL, rank
from tests.benchmarks.report import against_limit, heading
from tests.services.programs import free_port
from tests.tool_server import COMMAND, HttpServer

ROUNDS, CALLS = 15, 40
SUM = {"a": 1, "b": 2}


async def overhead(title, server, table, root):
    (root / "edgewise.toml").write_text(tomlkit.dumps({"tools": {"s": table}}))

    async def blocking():
        call_tool("s", "add", SUM, root=root)

    async with Client(server, validate_tool_results=False) as client:
        ways = {
            "bare": lambda: client.call_tool("add", SUM),
            "call_tool": blocking,
            "acall_tool": lambda: acall_tool("s", "add", SUM, root=root),
        }
        times = {name: [] for name in ways}
        # In rows, so that what a call leaves to be cleaned up is charged to its own kind.
        for _ in range(ROUNDS):
            for name, way in ways.items():
                started = time.perf_counter()
                for _ in range(CALLS):
                    await way()
                times[name].append((time.perf_counter() - started) * 1000 / CALLS)
    bare = median(times.pop("bare"))
    for name, taken in times.items():
        work = f"`{name}` over {title}, beyond the SDK's {bare:.2f} ms"
        against_limit(work, median(taken) - bare, "ms", 1)


def accuracy():
    lines = Path(__file__).with_name("tool_requests.tsv").read_text("utf-8").splitlines()
    rows = [line.split("\t") for line in lines if not line.startswith("#")]
    tools = [ToolSpec(name, description, {}) for name, description, *_ in rows]
    # By whether a request is in the language of its tool's description.
    asked = {True: [], False: []}
    for tool, (_, _, *requests) in zip(tools, rows, strict=True):
        for request in requests:
            asked[request.isascii() == tool.description.isascii()].append((request, tool))
    print(f"\n## The right tool first, of {len(tools)}\n")
    print("| Ranking | Request in the tool's language | In the other language |\n|---|---|---|")
    for model in (False, *os.environ.get("EMBEDDING_MODELS", DEFAULT_MODEL).split()):
        cells = []
        for pairs in asked.values():
            right = sum([t for t, _ in rank(r, tools, model)[:1]] == [tool] for r, tool in pairs)
            cells.append(f"{right} of {len(pairs)} ({right / len(pairs):.0%})")
        print(f"| {model or 'Words'} | {' | '.join(cells)} |")


def main():
    heading("Tool calls")
    http = HttpServer(free_port())
    try:
        with tempfile.TemporaryDirectory() as folder:
            stdio = StdioServerParameters(command=COMMAND[0], args=COMMAND[1:])
            asyncio.run(overhead("HTTP", http.wait().url, {"urls": [http.url]}, Path(folder)))
            asyncio.run(overhead("stdio", stdio, {"command": COMMAND}, Path(folder)))
    finally:
        http.kill()
    accuracy()


if __name__ == "__main__":
    main()
