"""Set KILLS to kill more often."""

import multiprocessing
import os
import random
import time
from collections import Counter

import pytest

pytest.importorskip("resource", reason="These tests fork and set limits on processes")

from tests.runtime.graphs import edges
from tests.runtime.trace import durable_graph
from tests.runtime.trace.durable_graph import REFUSED, build, finish, finished_tasks

KILLS = int(os.environ.get("KILLS", "200"))
PROCESSES = multiprocessing.get_context("fork")
pytestmark = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")


def start(folder, thread="t", largest_file=0):
    child = PROCESSES.Process(target=durable_graph.work, args=(folder, thread, largest_file))
    child.start()
    return child


def outcome(folder, thread="t"):
    """The result and the trace, once the run has been brought to its end."""
    graph = build(folder)
    with graph.checkpointer as saver:
        result = finish(graph, thread)
        [run] = saver.store.runs(thread=thread)
        return result, Counter(edges(saver.store.log(run.number).crossings))


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    return outcome(tmp_path_factory.mktemp("unbroken"))


def started(folder):
    file = folder / "started.txt"
    return file.read_text().split() if file.exists() else []


def kill_soon(folder, rng):
    """Kills a child at a random moment near a random task, and says whether it was still alive."""
    tasks = len(started(folder)) + rng.choice([0, 1, 1, 2, 3, 5, 8])
    child = start(folder)
    while len(started(folder)) < tasks and child.is_alive():
        time.sleep(0.0002)
    time.sleep(rng.random() * 0.003)
    child.kill()
    child.join()
    return child.exitcode != 0


def test_after_a_kill_at_any_moment_no_stored_task_reruns_and_the_result_is_the_same(
    tmp_path, unbroken
):
    rng, kills, statuses = random.Random(0), 0, set()
    while kills < KILLS:
        folder = tmp_path / f"after {kills} kills {rng.random()}"
        folder.mkdir()
        stored, seen = set(), 0
        while (alive := kill_soon(folder, rng)) or seen < len(started(folder)):
            assert stored.isdisjoint(started(folder)[seen:])
            stored, seen = finished_tasks(folder), len(started(folder))
            kills += alive
            with build(folder).checkpointer as saver:
                status = {run.status for run in saver.store.runs()}
            statuses |= status
            if status == {"done"}:
                break
        assert outcome(folder) == unbroken
    assert "crashed" in statuses and statuses <= {"crashed", "done"}


@pytest.mark.parametrize("largest_file", range(20_000, 260_000, 30_000))
def test_after_a_full_disk_the_run_resumes(tmp_path, unbroken, largest_file):
    child = start(tmp_path, largest_file=largest_file)
    child.join()
    assert child.exitcode == REFUSED
    stored, seen = finished_tasks(tmp_path), len(started(tmp_path))
    assert outcome(tmp_path) == unbroken
    assert stored.isdisjoint(started(tmp_path)[seen:])


def test_several_processes_share_a_new_store_while_one_is_killed(tmp_path, unbroken):
    children = [start(tmp_path, thread=str(n)) for n in range(6)]
    while len(started(tmp_path)) < 20:
        time.sleep(0.001)
    children[0].kill()
    for child in children:
        child.join()
    assert [child.exitcode for child in children[1:]] == [0] * 5
    assert [outcome(tmp_path, str(n)) for n in range(6)] == [unbroken] * 6


def test_processes_that_resume_one_run_together_run_each_task_once(tmp_path, unbroken):
    graph = build(tmp_path)
    with graph.checkpointer:
        input = {"round": 0, "tally": {"rounds": []}}
        graph.invoke(input, {"thread_id": "t"}, interrupt_before=["plan"])
    children = [start(tmp_path) for _ in range(4)]
    for child in children:
        child.join()
    assert {child.exitcode for child in children} <= {0, REFUSED}
    assert outcome(tmp_path) == unbroken
    assert max(Counter(started(tmp_path)).values()) == 1
