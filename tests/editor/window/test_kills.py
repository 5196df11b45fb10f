"""Windows in processes of their own: killed at random moments, and two on one project.

KILLS in the environment gives a longer run.
"""

import os
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path
from random import Random

import pytest

from edgewise.trace.store import RunStore
from edgewise_codegen import AddKey
from edgewise_codegen.layout.file import load_layouts
from edgewise_codegen.read import read_module
from tests.editor.debugger.conftest import Tester

KILLS = int(os.environ.get("KILLS", 1))
COUNTING = """\
import operator, time
from pathlib import Path
from typing import Annotated, TypedDict

from edgewise import END, START, StateGraph


class State(TypedDict, total=False):
    seen: Annotated[list[int], operator.add]


def count(state):
    time.sleep(0.002)
    return {"seen": [len(state["seen"])]}


def again(state):
    return "stop" if Path(__file__).with_name("stop").exists() else "more"


builder = StateGraph(State)
builder.add_node("count", count)
builder.add_edge(START, "count")
builder.add_conditional_edges("count", again, {"more": "count", "stop": END})
graph = builder.compile().with_config({"recursion_limit": 1_000_000})
"""

pytestmark = pytest.mark.timeout(120 + 30 * KILLS)


@pytest.fixture
def start_window():
    """Start a window that plays a part of `other_window`, and wait until it has begun."""
    with ExitStack() as stack:

        def start(part, path):
            command = [sys.executable, "-m", "tests.editor.window.other_window", part, path]
            top, pipe = Path(__file__).parents[3], subprocess.PIPE
            child = stack.enter_context(subprocess.Popen(command, cwd=top, stdin=pipe, stdout=pipe))
            stack.callback(child.kill)
            assert child.stdout.readline().strip() == b"begun"
            return child

        yield start


@pytest.fixture
def counting(tmp_path):
    path = tmp_path / "a project" / "counting.py"
    path.parent.mkdir()
    path.write_text(COUNTING)
    return path


def kill_soon(child, seed):
    time.sleep(Random(seed).uniform(0, 0.3))
    child.kill()
    child.wait()


def names_in(path):
    return [node.name for node in read_module(path).graphs[0].topology.nodes]


@pytest.mark.parametrize("seed", range(KILLS))
def test_a_kill_while_saving_leaves_whole_files_and_all_that_was_saved(
    start_window, user_of, triage, seed
):
    child = start_window("save_for_ever", triage)
    kill_soon(child, seed)
    saved = 1 + len(child.stdout.readlines())
    (name,) = (name for name in names_in(triage) if name.startswith("send"))
    assert name in (f"send_{saved}", f"send_{saved + 1}")
    assert load_layouts(triage)[1] is None

    user = user_of(triage)
    assert len(user.nodes) == len(names_in(triage))
    assert not {"conflict", "warning", "drafts"} & {k.split()[0] for k in user.window.banners.texts}
    user.press("Ctrl+S")
    assert user.nodes == names_in(triage)


@pytest.mark.parametrize("seed", range(KILLS))
def test_a_run_ends_with_its_killed_window_and_the_next_window_finishes_it(
    start_window, open_window, qtbot, counting, seed
):
    kill_soon(start_window("run", counting), seed)
    tester = Tester(open_window(counting, features=False), qtbot)
    tester.until(lambda: tester.runs == ["#1  cut short"])
    counting.with_name("stop").touch()
    tester.pick_run(0)
    tester.window.commands.trigger("run.resume")
    tester.until(lambda: tester.runs == ["#1  done"])
    seen = tester.state["seen"]
    assert seen == list(range(max(len(seen), 1)))


def test_two_windows_run_at_once_and_each_lists_both_runs(
    start_window, open_window, qtbot, counting
):
    start_window("run", counting)
    tester = Tester(open_window(counting, features=False), qtbot)
    tester.press("F5")
    tester.submit()
    tester.until(lambda: tester.runs == ["#2  running", "#1  running"])
    counting.with_name("stop").touch()
    tester.until(lambda: tester.runs == ["#2  done", "#1  done"])
    store = RunStore.in_project(counting.parent)
    for number in (1, 2):
        seen = store.log(number).state()["seen"].json()
        assert seen == list(range(max(len(seen), 1)))


def test_two_windows_that_save_one_file_in_turn_and_at_once_lose_no_edit(
    start_window, user_of, triage
):
    user = user_of(triage)
    child = start_window("save_for_ever", triage)
    for number in range(10 * KILLS):
        user.bench.apply(AddKey("builder", f"key_{number}", "int"))
        user.press("Ctrl+S")
        assert not user.bench.file.modified, user.messages
    child.kill()
    child.wait()
    saved = 1 + len(child.stdout.readlines())
    topology = read_module(triage).graphs[0].topology
    assert {f"key_{n}" for n in range(10 * KILLS)} <= {key.name for key in topology.keys}
    assert {f"send_{saved}", f"send_{saved + 1}"} & {*names_in(triage)}
