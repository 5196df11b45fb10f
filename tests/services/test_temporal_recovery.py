"""A run on Temporal outlasts its workers, its server and its client."""

import os
import signal
from collections import Counter

import psycopg
import pytest

from edgewise.trace.leases import Superseded
from edgewise.trace.store import Origin, RunStore
from tests.services.cluster import Temporal, eventually, outcome
from tests.services.temporal_graphs import STAGES

pytestmark = pytest.mark.timeout(600)


def blocked_at(place, staged):
    """Starts a run, and gives its process and the id of the worker on which it is stuck."""
    (staged.folder / "block").write_text(place)
    run, blocked = staged.start_run({}), staged.folder / "blocked"
    return run, int(eventually(lambda: blocked.exists() and blocked.read_text()))


def ends_as_a_local_run(run, staged):
    (staged.folder / "block").unlink()
    result, log = outcome(run).json, staged.log()
    assert (staged.folder / "inner_calls").read_text() == "."
    assert result == outcome(staged.start("run", staged.module)).json
    with RunStore.in_project(staged.folder) as store:
        local = store.log("last").crossings
    assert Counter((c.task, c.edge) for c in log.crossings) == Counter(
        (c.task, c.edge) for c in local
    )
    return log


@pytest.mark.parametrize(
    ("place", "task"), [("inner_two", "inner:2|inner_two:2"), ("work5", "work:3:5")]
)
def test_another_worker_goes_on_after_a_kill(project, place, task):
    staged = project(STAGES, workers=2)
    run, pid = blocked_at(place, staged)
    [victim] = [worker for worker in staged.workers if worker.process.pid == pid]
    victim.process.kill()
    victim.process.wait()
    assert ends_as_a_local_run(run, staged).tasks[task].worker != victim.log.stem


def test_a_run_outlasts_a_restart_of_the_server(project, tmp_path):
    with Temporal(tmp_path, durable=True) as server:
        staged = project(STAGES, workers=2, temporal=server)
        run, _ = blocked_at("work5", staged)
        server.restart()
        ends_as_a_local_run(run, staged)


def test_a_run_outlasts_its_client_and_its_connections_to_the_store(project, postgres):
    staged = project(STAGES)
    run, _ = blocked_at("work5", staged)
    run.kill()
    with psycopg.connect(postgres) as connection:
        others = "pid <> pg_backend_pid() AND backend_type = 'client backend'"
        connection.execute(f"SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE {others}")
    assert staged.log().info.status == "running"
    ends_as_a_local_run(staged.start("resume", "last", "--store", postgres), staged)


def test_ctrl_c_stops_a_run_and_what_its_task_then_returns_is_dropped(project):
    # A shell's background job ignores the signal, and so would the processes that it starts.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    staged = project(STAGES)
    run, _ = blocked_at("first", staged)
    os.kill(run.pid, signal.SIGINT)
    assert "Stopped" in outcome(run, 1).stderr
    assert staged.log().info.status == "stopped"
    ends_as_a_local_run(staged.start("resume", "last", "--store", staged.url), staged)


@pytest.mark.parametrize("kind", ["postgres", "sqlite"])
def test_only_the_latest_holder_of_a_task_is_stored(postgres, tmp_path, kind):
    with RunStore.at(tmp_path, postgres if kind == "postgres" else None) as store:
        opener, leases = store.begin(Origin()), store.leases
        run = opener.info
        opener.finish("paused")
        leases.begin(run.number, "lease")
        lost, latest = (
            leases.writer(run, "a:1", leases.take(run.number, "lease", "a:1")) for _ in range(2)
        )
        for writer, said in ((lost, "lost"), (latest, "latest")):
            writer.done("a:1", 0, [("said", said)], ())
        latest.flush()
        with pytest.raises(Superseded):
            lost.flush()
        leases.end(run.number, "lease", "stopped")

        assert leases.take(run.number, "lease", "a:1") is None
        [(_, stored)] = store.log(run.number).tasks["a:1"].update
        assert stored.load() == "latest"
