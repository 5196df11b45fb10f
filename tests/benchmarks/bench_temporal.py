"""Runs on Temporal beside `temporalio-langgraph`, on one dev server and with PostgreSQL."""

import asyncio
import tempfile
from contextlib import contextmanager
from pathlib import Path

from edgewise.host.protocol import Start
from edgewise.project import Target
from edgewise_editor.runs.session import BlockingSession
from edgewise_editor.runs.site import Site
from tests.benchmarks.report import LARGE, against_limit, against_peer, best_of, heading
from tests.benchmarks.temporal_peer import peer_seconds
from tests.services import temporal_graphs as graphs
from tests.services.cluster import Project, Temporal, postgres

PEER = "temporalio-langgraph"
STEPS = 50
CPU_TASKS = 32
ROUNDS = 3 if LARGE else 2

COUNTING = graphs.LOOP.replace('[f"{n:05}" * 4000]', '["x" * len(state["text"])]')
SPINNING = graphs.MAP.replace("[i * i]", "[sum(n * n for n in range(i, 6_000_000))]")


@contextmanager
def timer(project):
    """Gives a function that times whole runs, as a client that has the module loaded sees them."""
    with (
        project,
        BlockingSession(Target(project.module), site=Site(*project.site[1::2])) as session,
    ):

        def run(input):
            *_, end = session.perform(Start(input, recursion_limit=10_000))
            assert end.status == "done", end

        project.worker("first")
        run({"size": 1, "text": ""})
        yield lambda input, rounds=ROUNDS: best_of(lambda: run(input), rounds)


def main():
    heading("Temporal")
    with tempfile.TemporaryDirectory() as name, Temporal(Path(name)) as server, postgres() as url:

        def project(title, source):
            return Project(Path(name, title), source, server, url, f"{title}.py")

        sizes = {"small": 10, "20 KB": 20_000}
        inputs = [{"size": STEPS, "text": "x" * size} for size in sizes.values()]
        with timer(project("counting", COUNTING)) as seconds:
            theirs = asyncio.run(peer_seconds(server.address, inputs, ROUNDS))
            for size, input, peer in zip(sizes, inputs, theirs, strict=True):
                ours, peer = (1000 * total / STEPS for total in (seconds(input), peer))
                work = f"A step, in a loop of {STEPS} with {size} messages"
                against_peer(work, ours, PEER, peer, "ms", 2)
            if LARGE:
                long = seconds({"size": 2000, "text": "x" * 20_000}, 1)
                against_limit("2,000 steps of 20 KB messages", long, "s")

        with timer(spinning := project("spinning", SPINNING)) as seconds:
            one = seconds({"size": CPU_TASKS})
            spinning.worker("second")
            two = seconds({"size": CPU_TASKS})
        against_peer(f"{CPU_TASKS} CPU-bound Sends, two workers", two, "one worker", one, "s", 1.7)

        sends = 5000 if LARGE else 500
        with timer(project("wide", graphs.MAP)) as seconds:
            against_limit(f"{sends:,} Sends, one worker", seconds({"size": sends}, 1), "s")


if __name__ == "__main__":
    main()
