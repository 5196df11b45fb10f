"""What earlier releases stored opens whole. Each folder here was written by the release that
brought its format, with neutral folder names in place of the real ones, and is never rewritten.
"""

import json
import os
import shutil
from pathlib import Path

import pytest

from edgewise.graph.topology import Edge
from edgewise.host.protocol import Fork, Resume, Start
from edgewise.nodes.settings import model_settings
from edgewise.project import Target
from edgewise.tools.settings import read_tool_settings
from edgewise.trace.coverage import edge_text
from edgewise.trace.diff import path_taken
from edgewise.trace.store import RunStore, store_path
from edgewise_codegen.layout.file import Layout, Note, read_layouts
from edgewise_editor.debugger.marks import Marks
from edgewise_editor.runs.session import BlockingSession
from edgewise_editor.workspace.preferences import Preferences

FORMAT_1 = Path(__file__).with_name("format1")
OUR_IMPORT = "from edgewise import END, START, Send, StateGraph, interrupt"
THEIR_IMPORT = "from langgraph.graph import END, START, StateGraph\n" + (
    "from langgraph.types import Send, interrupt"
)
UP_TO_CHECK = ["__start__ -> fill", *["fill -> work (send)"] * 2, *["work -> check"] * 2]
UP_TO_ASK = [*UP_TO_CHECK, "check -> review", "review::__start__ -> review::ask"]
WORKED = ["fill", "work 1", "work 2"]

on_both_engines = pytest.mark.parametrize("module", ["flow.py", "theirs.py"])


@pytest.fixture
def root(tmp_path, monkeypatch):
    root = shutil.copytree(FORMAT_1, tmp_path / "moved here").resolve()
    store_path(root).parent.mkdir()
    (root / "runs.db").rename(store_path(root))
    source = (root / "flow.py").read_text(encoding="utf-8")
    (root / "theirs.py").write_text(source.replace(OUR_IMPORT, THEIR_IMPORT), encoding="utf-8")
    monkeypatch.setenv("SAMPLE_API_KEY", "another-unreal-key")
    return root


@pytest.fixture
def store(root):
    with RunStore.in_project(root) as store:
        yield store


def logs_of(store, module):
    return [store.log(run.number) for run in reversed(store.runs(module=str(module)))]


def path(log):
    return [edge_text(crossing.edge) for crossing in path_taken(log)]


@on_both_engines
def test_runs_of_format_1_are_read_whole(root, store, module):
    done, paused, failed, fork, later = logs = logs_of(store, root / module)
    assert [log.info.status for log in logs] == ["done", "paused", "failed", "done", "paused"]
    assert path(done) == [*UP_TO_ASK, "review -> finish [yes]", "finish -> __end__"]
    assert (path(paused), path(failed)) == (UP_TO_ASK, UP_TO_CHECK)
    assert path(fork) == [*UP_TO_ASK, "review -> __end__ [no]"]
    assert [crossing.label for crossing in fork.crossings if crossing.superseded] == ["yes"]
    assert later.state()["log"].load() == WORKED * 2
    assert [question.value.load() for question in paused.questions()] == ["Send it?"]
    assert failed.tasks["check:3"].error.message == "not yet mended"
    assert done.tasks["fill:1"].notes[0].data.load()["text"] == "filling\n"
    assert done.tasks["work:2:1"].payload.load() == 2
    assert done.writer_of("log").node == "finish"
    assert "def every_kind" in store.source(done.info.id)
    assert len(store.topology(done.info.id).nodes) == 5
    state = {key: value.json() for key, value in done.state().items()}
    assert (state["plan"], state["kinds"]["key"]) == ({"done": True}, "«SAMPLE_API_KEY»")
    assert state["kinds"]["classes"] == [
        "red",
        {"left": 1, "right": 2},
        {"tags": ["new"]},
        {"text": "hi"},
    ]
    for log in logs:
        for step in log.steps:
            assert json.dumps([value.json() for value in log.state(step).values()]) != "[]"


@on_both_engines
def test_runs_of_format_1_go_on_with_every_value_intact(root, store, module):
    done, paused, failed, _, later = logs_of(store, root / module)
    (root / "mended").touch()
    requests = [
        Resume(paused.info.id, {paused.questions()[0].id: "yes"}),
        Resume(failed.info.id),
        Resume(later.info.id, {later.questions()[0].id: "yes"}),
        Start({"mode": "plain"}, later.info.thread),
        Fork(done.info.id, 2),
    ]
    with BlockingSession(Target(root / module)) as session:
        ends = [list(session.perform(request))[-1] for request in requests]
    assert [end.failure for end in ends] == [None] * 5
    once = [*WORKED, "intact: True"]
    logs = [once, once, WORKED + once, WORKED + once + once, once]
    assert [end.result["log"] for end in ends] == logs


def test_a_layout_of_format_1_is_read():
    positions = {"fill": (0, 120), "review": (-40, 480), "review::ask": (0, 0)}
    note = Note("n1", 200, 40, text="Ask first\n先问")
    assert read_layouts(FORMAT_1 / "flow.py") == {
        "builder": Layout(positions, (note,), frozenset({"review"}))
    }


def test_settings_of_format_1_are_read(qapp, monkeypatch):
    assert model_settings(FORMAT_1).name == "local"
    assert list(read_tool_settings(FORMAT_1).tools) == ["files"]
    folder = Path(os.environ["XDG_CONFIG_HOME"], "edgewise")
    folder.mkdir(parents=True)
    shutil.copy(FORMAT_1 / "window.ini", folder)
    monkeypatch.chdir(FORMAT_1)
    assert (Preferences().value("theme"), Preferences().recent) == ("dark", [Path("flow.py")])
    assert Marks(None).breakpoints(Target(Path("flow.py"), "graph")) == {
        "check": "mode == 'ask'",
        Edge("review", "finish", "route", "yes"): "",
    }
