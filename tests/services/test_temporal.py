"""Runs on a real Temporal server give what local runs give."""

import json
import os
import venv
from queue import SimpleQueue

import pytest

from edgewise.deploy.temporal.board import Board
from edgewise.host.protocol import (
    Breakpoint,
    Controls,
    EditState,
    Finished,
    Fork,
    Held,
    Pause,
    Proceed,
    Resume,
    Start,
)
from edgewise.project import Target
from edgewise.trace.diff import path_taken
from edgewise.trace.store import RunStore
from edgewise_editor.runs.session import BlockingSession, Session
from edgewise_editor.runs.site import Site
from tests.runtime.random_graphs import random_graph
from tests.services import temporal_graphs as graphs
from tests.services.cluster import PASSWORD, eventually, outcome
from tests.services.programs import free_port

pytestmark = pytest.mark.timeout(600)  # The first test installs the servers.

RANDOM_GRAPHS = int(os.environ.get("TEMPORAL_GRAPHS", "10"))


def site_of(project):
    return Site(*project.site[1::2])


def test_two_thousand_steps_of_large_messages(project):
    loop = project(graphs.LOOP)
    result = loop.run({"size": 2000}, "--recursion-limit", "2000", "-q").json
    assert result["log"] == [f"{n:05}" * 4000 for n in range(2000)]


def test_five_thousand_sends_from_a_command_spread_over_the_workers(project):
    wide = project(graphs.MAP, workers=2)
    assert wide.run({"size": 5000}, "-q").json["log"] == [i * i for i in range(5000)]
    squares = [task for task in wide.log().tasks.values() if task.node == "square"]
    assert {task.worker for task in squares} == {"worker0", "worker1"}


def test_a_large_input_and_the_stores_password_stay_out_of_temporal(project, temporal):
    large = project(graphs.MAP)
    done = large.run({"size": 3, "text": "confidential" * 900_000})
    assert done.json["n"] == 5 + 10_800_000

    queue = f"WorkflowId STARTS_WITH 'edgewise/{large.module.name}'"
    listed = lambda: temporal.ask("workflow", "list", "-q", queue, "-o", "json").stdout  # noqa: E731
    [workflow] = eventually(lambda: json.loads(listed()))
    shown = ("workflow", "show", "--detailed", "-w", workflow["execution"]["workflowId"])
    history = temporal.ask(*shown).stdout
    assert "square:2:1" in history and len(history) < 100_000
    trace = large.command("trace", "--format", "json", "--no-state").stdout
    assert "confidential" not in history
    assert PASSWORD not in history + trace + done.stderr + large.workers[0].log.read_text()
    assert PASSWORD not in str([note.data.json() for note in large.log().notes])


def test_a_polling_node_runs_each_time_on_a_sqlite_store(project, tmp_path):
    polling = project(graphs.POLLING, store=str(tmp_path / "shared runs.db"))
    assert polling.run({}).json["n"] == 4
    assert polling.command("trace").stdout.count("on worker0") == 4


def test_a_question_waits_for_a_resume_on_other_workers(project):
    asking = project(graphs.ASKING)
    paused = asking.run({}, status=3)
    assert paused.json["n"] == 5 and paused.json["__interrupt__"][0]["value"] == "Send hello?"
    assert "drafting" in paused.stderr
    assert "--store postgresql://edgewise@127.0.0.1" in paused.stderr

    asking.workers[0].process.terminate()
    asking.workers[0].process.wait()
    asking.worker("later")
    assert asking.command("resume", "last", "--answer", '"yes"').json["log"] == ["yes"]
    tasks = asking.command("trace", "--format", "json").json["tasks"]
    workers = {task["node"]: task["worker"] for task in tasks}
    assert workers == {
        "__start__": None,
        "draft": "worker0",
        "approve": "later",
        "count": "worker0",
    }
    assert asking.command("coverage", asking.module, "--format", "json").json["percent"] == 100
    assert "same" in asking.command("diff", "last", "last").stdout
    deleted = asking.command("runs", "--delete", "last", "--format", "json").json["deleted"]
    assert deleted[0]["run"] not in asking.command("runs").stdout


def test_retries_follow_the_nodes_policy_and_a_failed_run_can_be_resumed(project):
    flaky = project(graphs.FLAKY)
    failed = flaky.run({"size": 5}, status=1)
    assert "fetch raised ConnectionError: no answer" in failed.stderr
    assert (flaky.folder / "tries").read_text() == "..."
    assert flaky.command("resume", "last").json["n"] == 1
    assert len(flaky.log().tasks["fetch:1"].failures) == 4


def test_the_step_limit_names_the_cycle(project):
    failed = project(graphs.LOOP).run({"size": 50}, "--recursion-limit", "5", status=1)
    assert "after 5 steps in the cycle say -> say" in failed.stderr


def test_a_change_in_place_is_kept_alone_and_refused_beside_other_tasks(project):
    changing = project(graphs.IN_PLACE)
    assert changing.run({"size": 0}).json == {"size": 0, "log": ["alone"], "n": 1}
    assert 'left changed "log" in place' in changing.run({"size": 1}, status=1).stderr


def test_a_worker_with_another_module_says_so(project):
    old = project(graphs.MAP, folder="old")
    new = project(graphs.MAP.replace("i * i", "i + i"), workers=0, folder="new")
    refused = new.run({"size": 4}, status=1)
    assert "The module of worker worker0 differs" in refused.stderr
    assert "module differs" in old.workers[0].log.read_text()

    new.worker("fresh")
    assert new.command("resume", "last").json["log"] == [0, 2, 4, 6]


def test_a_missing_package_is_named_with_its_install_command(project, tmp_path):
    venv.create(tmp_path / "bare")
    refused = project(graphs.MAP, workers=0).run({}, "--python", tmp_path / "bare", status=1)
    assert "pip install temporalio" in refused.stderr


def test_a_worker_with_another_store_says_so(project, tmp_path):
    project(graphs.MAP, folder="there", store=str(tmp_path / "other.db"))
    refused = project(graphs.MAP, workers=0).run({"size": 1}, status=1)
    assert "the same --store" in refused.stderr


def test_what_cannot_be_reached_or_run_is_named_without_the_password(project, postgres):
    lone, nowhere = project(graphs.MAP, workers=0), f"127.0.0.1:{free_port()}"
    wrong = postgres.replace(PASSWORD, f"{PASSWORD}-not")
    for options, status, said in [
        (["--temporal", nowhere], 1, f"Cannot use Temporal at {nowhere}"),
        (["--temporal", "nowhere"], 2, "HOST:PORT"),
        (["--store", wrong], 1, "password authentication failed"),
        (["--store", postgres.replace(PASSWORD, f"{PASSWORD}%zz")], 1, "%25"),
        (["--store", postgres.replace(PASSWORD, f"a@{PASSWORD}")], 2, "%40"),
    ]:
        refused = outcome(lone.start("run", lone.module, *options), status).stderr
        assert said in refused and PASSWORD not in refused and "Traceback" not in refused

    lone.module.write_text(random_graph(0).source("langgraph"))
    assert "--to edgewise" in lone.run({}, status=1).stderr


def test_breakpoints_steps_edits_pins_and_forks_work_as_in_a_local_run(project):
    staged = project(graphs.STAGES)
    events = SimpleQueue()

    def until(kind, *messages):
        for message in messages:
            session.send(message)
        while not isinstance(event := events.get(), Held | Finished):
            pass
        assert isinstance(event, kind), event
        return event

    with Session(Target(staged.module), events.put, site=site_of(staged)) as session:
        point = Breakpoint("inner::inner_two")
        controls = Controls((point,), pins={"last": {"log": ["pinned"]}})
        held = until(Held, controls, Start({}))
        assert (held.scope, held.breakpoint) == ("inner:2", point)
        assert until(Held, Proceed(one_step=True)).next == ()
        assert until(Held, Proceed(one_step=True)).next == ("work",) * 8
        until(Held, EditState({"log": ["edited"]}))
        done = until(Finished, Proceed())
        works = [f"work{i}" for i in range(8)]
        assert done.result["log"] == ["edited", *works, "pinned"]

        (staged.folder / "block").write_text("work3")
        session.send(Controls())
        session.send(Fork(done.run, 2, {"log": ["forked"]}))
        eventually((staged.folder / "blocked").exists)
        session.send(Pause())
        # The fork inherits the first run's holds, and the board tells them from this one.
        eventually(lambda: Board(staged.log().notes).hold)
        (staged.folder / "block").unlink()
        assert until(Held).next == ("last",)
        assert until(Finished, Proceed()).result["log"] == ["forked", *works, "last"]
    assert {t.worker for t in staged.log().tasks.values() if t.step} == {"worker0"}


def played(module, input, site):
    """What a user sees who answers each question and resumes after each failure."""
    seen = []
    with BlockingSession(Target(module), site=site) as session:
        request = Start(input, configurable={"mark": "!"}, recursion_limit=200)
        while request:
            *_, end = session.perform(request)
            request = Resume(end.run, {q.id: str(len(str(q.value))) for q in end.questions})
            if end.failure and "Flaky" in end.failure.message:
                continue
            said = end.failure and end.failure.message
            seen.append((end.status, end.result, said, [q.value for q in end.questions]))
            request = request if end.status == "paused" else None
    with RunStore.at(module.parent, site.store) as store:
        edges = [(c.task, c.edge) for c in path_taken(store.log(end.run))]
    return seen, edges


@pytest.mark.parametrize("seed", range(RANDOM_GRAPHS))
def test_a_random_graph_gives_the_local_result(project, seed):
    graph = random_graph(seed)
    made, input = project(graph.source(), workers=1 + seed % 2), graph.load().INPUT
    (remote, crossed), (local, edges) = (
        played(made.module, input, site) for site in (site_of(made), Site())
    )
    assert crossed == edges
    # Which tasks a failure cuts off is a matter of timing, and so is what the next pause shows.
    assert remote[-1] == local[-1] if graph.may_fail else remote == local
