"""Run control through a real child process. Every test runs on both engines."""

import runpy
import sys
from collections import Counter

import pytest

from edgewise.graph.topology import Edge
from edgewise.host.protocol import (
    Advanced,
    Breakpoint,
    Controls,
    EditState,
    Finished,
    Fork,
    Held,
    Pause,
    Printed,
    Proceed,
    Recorded,
    Resume,
    RunNode,
    Start,
)
from edgewise.trace.coverage import edge_text, stored_coverage
from edgewise_editor.runs.test_writer import replay_test
from tests.editor.runs.lab import SECRET, SMALL_PATH, Lab, write_lab

PLAIN = Start({"mode": "plain"})
TO_SMALL = Edge("sort", "small", "route", "small")


@pytest.fixture(scope="module", params=["edgewise", "langgraph"])
def shared_lab(request, tmp_path_factory):
    """One child for many tests, since importing LangGraph takes a second."""
    lab = Lab(write_lab(tmp_path_factory.mktemp("a project"), request.param), request.param)
    yield lab
    lab.session.close()


@pytest.fixture
def lab(shared_lab):
    if shared_lab.session.busy or not shared_lab.session.alive:
        shared_lab.restart()
    shared_lab.session.send(Controls())
    shared_lab.seen.clear()
    shared_lab.calls()
    return shared_lab


def breaking_at(*places, condition=""):
    return Controls(tuple(Breakpoint(place, condition) for place in places))


def test_a_run_reports_its_edges_as_it_goes_and_stores_them(lab):
    finished = lab.send(PLAIN)

    assert finished.result["log"] == ["sort", "note", "small ('new',)"]
    live = [edge for event in lab.seen if isinstance(event, Advanced) for edge in event.edges]
    assert list(map(edge_text, live)) == lab.path(finished.run) == SMALL_PATH


def test_a_run_id_in_the_config_is_the_users_own(lab):
    first = lab.send(PLAIN)

    assert lab.send(Start(PLAIN.input, configurable={"run_id": first.run})).result == first.result


def test_a_print_is_filed_under_its_node(lab):
    lab.send(PLAIN)

    assert Printed("sort", "print", "sorting plain\n") in lab.seen
    with lab.store() as store:
        notes = store.log("last").tasks["sort:1"].notes
        assert [note.data.json() for note in notes] == [
            {"stream": "stdout", "text": "sorting plain\n"}
        ]


def test_a_breakpoint_on_an_edge_holds_before_its_target_runs(lab):
    held = lab.send(breaking_at(TO_SMALL), PLAIN)

    assert held == Held("", 1, ("note", "small"), Breakpoint(TO_SMALL))
    assert lab.calls() == ["sort"]
    with lab.store() as store:
        assert store.run("last").status == "paused"
    assert lab.send(Proceed()).status == "done"


def test_a_condition_decides_whether_a_breakpoint_holds(lab):
    controls = breaking_at("small", condition="mode == 'other' and len(state['log']) == 1")

    assert lab.send(controls, PLAIN).status == "done"
    assert lab.send(Start({"mode": "other"})).next == ("note", "small")
    lab.send(Proceed())


def test_a_condition_that_raises_holds_and_says_why(lab):
    held = lab.send(breaking_at("small", condition="mdoe == 1"), PLAIN)

    assert held.problem == 'The state has no key "mdoe". Did you mean "mode"?'
    lab.send(Proceed())


def test_a_key_with_no_value_yet_is_none_in_a_condition(lab):
    assert lab.send(breaking_at("small", condition="len(verdict) > 1"), PLAIN).status == "done"
    held = lab.send(breaking_at("small", condition="verdict == 'no' or mode == 'plain'"), PLAIN)

    assert (held.next, held.problem) == (("note", "small"), None)
    lab.send(Proceed())


def test_stepping_goes_through_a_subgraph(lab):
    event, places = lab.send(Start({"mode": "plain"}, hold=True)), []
    while isinstance(event, Held):
        places.append((event.scope, event.step))
        event = lab.send(Proceed(one_step=True))

    assert places == [("", 0), ("", 1), ("", 2), ("review:3", 0), ("review:3", 1), ("", 3)]


def test_a_pause_that_comes_too_late_does_not_hold_the_next_run(lab):
    assert lab.send(Pause(), PLAIN).status == "done"


def test_an_edit_skips_reducers_asks_the_router_again_and_keeps_other_tasks(lab):
    lab.send(breaking_at(TO_SMALL), PLAIN)

    held = lab.send(EditState({"size": "large", "log": ["by hand"]}))
    finished = lab.send(Proceed())

    assert held.next == ("large", "note")
    assert finished.result["log"] == ["by hand", "large", "note", "work 1", "work 2"]
    assert lab.calls() == ["note", "sort"]
    with lab.store() as store:
        assert [c.edge for c in store.log("last").crossings if c.superseded] == [TO_SMALL]


def test_an_edited_value_gets_its_types_back(lab):
    lab.send(breaking_at("small"), PLAIN)
    lab.send(EditState({"ticket": {"tags": ["a", "b"]}}))

    assert lab.send(Proceed()).result["log"][-1] == "small ('a', 'b')"


@pytest.mark.parametrize(("values", "said"), [({"sise": 1}, '"size"'), ({"size": "huge"}, "huge")])
def test_a_bad_edit_is_refused_and_changes_nothing(lab, values, said):
    lab.send(breaking_at("small"), PLAIN)

    assert said in lab.send(EditState(values)).problem
    assert lab.send(Proceed()).result["size"] == "small"
    assert lab.path() == SMALL_PATH


def test_state_can_be_edited_inside_a_subgraph(lab):
    edge = Edge("review::draft", "review::__end__", "route", "yes")
    lab.send(breaking_at(edge), PLAIN)

    assert lab.send(EditState({"verdict": "no"})).next == ("review::polish",)
    assert lab.send(Proceed()).result["verdict"] == "polished"
    assert lab.calls() == ["draft", "note", "small", "sort"]


def test_a_fork_goes_its_own_way_and_leaves_the_run_alone(lab):
    first = lab.send(PLAIN)
    lab.calls()

    fork = lab.send(Fork(first.run, 1, {"size": "large"}))

    assert fork.result["log"] == ["sort", "large", "note", "work 1", "work 2"]
    assert lab.calls() == ["note"]
    assert lab.path(first.run) == SMALL_PATH


def test_a_fork_is_listed_under_what_was_changed(lab):
    first = lab.send(PLAIN)
    other_input = lab.send(Fork(first.run, 0, {"mode": "other"}))
    edited_later = lab.send(Fork(other_input.run, 1, {"size": "large"}))
    unedited = lab.send(Fork(other_input.run, 0, edition=0))

    with lab.store() as store:
        assert [store.run(r.run).summary for r in (first, other_input, edited_later, unedited)] == [
            'mode: "plain"',
            'mode: "other"',
            'size: "large", mode: "other"',
            'mode: "plain"',
        ]


def test_a_fork_adds_only_its_own_crossings_to_coverage(lab):
    def counts():
        with lab.store() as store:
            return Counter(stored_coverage(store, lab.module, store.topology("last")).counts)

    first = lab.send(PLAIN)
    before = counts()

    lab.send(Fork(first.run, 2))

    assert sorted(map(edge_text, (counts() - before).elements())) == sorted(SMALL_PATH[4:])


def test_a_fork_can_start_inside_a_subgraph(lab):
    first = lab.send(PLAIN)
    lab.calls()

    fork = lab.send(Fork(first.run, 1, {"verdict": "no"}, path="review:3"))

    assert fork.result["verdict"] == "polished"
    assert lab.calls() == []


def test_a_node_runs_alone_on_its_recorded_input(lab):
    first = lab.send(PLAIN)
    fork = lab.send(Fork(first.run, 1, {"size": "large"}))
    lab.calls()

    assert lab.send(RunNode(first.run, "small")).result == {"log": ["small ('new',)"]}
    assert lab.send(RunNode(first.run, "review::draft")).result == {"verdict": "yes"}
    assert lab.send(RunNode(fork.run, "work", task="work:3:0")).result == {"log": ["work 1"]}
    assert lab.calls() == ["draft", "small"]
    assert "did not run" in lab.send(RunNode(first.run, "large")).failure.message
    with lab.store() as store:
        assert store.run("last").id == fork.run


def test_a_pinned_node_is_not_called_and_its_router_is(lab):
    first = lab.send(Controls(pins={"sort": {"size": "large"}}), PLAIN)
    assert lab.calls() == ["note"]

    pins = {"small": Recorded(first.run, "large:2")}
    second = lab.send(Controls(pins=pins), PLAIN)

    assert second.result["log"] == ["sort", "note", "large", "work 1", "work 2"]


def test_new_input_on_a_thread_keeps_its_state(lab):
    lab.send(Start({"mode": "plain"}, thread="chat"))

    assert len(lab.send(Start({"mode": "plain"}, thread="chat")).result["log"]) == 6
    assert lab.path() == SMALL_PATH


def test_a_secret_is_in_no_event_and_not_in_the_store(lab):
    finished = lab.send(Start({"mode": "leak"}))
    if Printed(None, "stderr", "«LAB_API_KEY»\n") not in lab.seen:
        lab.until(lambda event: event == Printed(None, "stderr", "«LAB_API_KEY»\n"))

    assert "refused «LAB_API_KEY»" in finished.failure.traceback
    assert Printed("small", "log", "WARNING lab: using «LAB_API_KEY»\n") in lab.seen
    stored = b"".join(file.read_bytes() for file in lab.root.glob(".edgewise/*") if file.is_file())
    for piece in (SECRET[:9], SECRET[9:]):
        assert piece not in repr(lab.seen)
        assert piece.encode() not in stored


def test_a_value_that_cannot_be_stored_is_named_and_the_run_goes_on(lab):
    finished = lab.send(Start({"mode": "odd"}))

    assert finished.status == "done"
    assert any('"ticket"' in event.text for event in lab.seen if isinstance(event, Printed))
    assert "cannot be stored" in lab.send(Fork(finished.run, 2)).failure.message


def test_a_saved_test_replays_the_run_and_fails_when_a_router_changes(lab, monkeypatch):
    monkeypatch.setattr("sys.path", list(sys.path))
    first = lab.send(Start({"mode": "keep"}))
    fork = lab.send(Fork(first.run, 1, {"verdict": "no"}, path="review:3"))
    file = lab.root / "test_saved.py"
    with lab.store() as store:
        file.write_text(replay_test(store, fork.run, file), encoding="utf-8")
    saved = runpy.run_path(str(file))

    saved["test_lab_takes_the_recorded_path"]()

    assert SECRET not in file.read_text(encoding="utf-8")
    by_size = sys.modules["lab"].by_size
    monkeypatch.setattr(by_size, "__code__", (lambda state: "large").__code__)
    with pytest.raises(AssertionError):
        saved["test_lab_takes_the_recorded_path"]()


def test_a_question_a_failure_and_a_stop_all_survive_the_process(lab):
    asking = lab.send(Start({"mode": "ask"}))
    failed = lab.send(Start({"mode": "fail"}))
    (lab.root / "hang").touch()
    lab.session.send(Start({"mode": "hang"}))
    lab.until(lambda event: isinstance(event, Printed) and "hanging" in event.text)
    lab.session.stop()
    stopped = lab.until(lambda event: isinstance(event, Finished))

    (question,) = asking.questions
    assert (question.node, question.value) == ("review::draft", "Send it?")
    failure = failed.failure
    assert failure.message == f"small raised ValueError: not yet fixed (lab.py:{failure.line})"
    assert "not yet fixed" in lab.module.read_text().split("\n")[failure.line - 1]
    assert failure.traceback.count("File ") == 1
    with lab.store() as store:
        assert stopped.status == store.run(stopped.run).status == "stopped"

    (lab.root / "hang").unlink()
    lab.module.write_text(lab.module.read_text().replace('== "fail"', '== "none"'))
    assert lab.session.stale
    lab.restart()
    lab.calls()

    assert lab.send(Resume(asking.run, {question.id: "no"})).result["verdict"] == "polished"
    assert lab.calls() == ["draft"]
    assert "answered already" in lab.send(Resume(asking.run, {question.id: "no"})).failure.message
    assert lab.send(Resume(failed.run)).status == "done"
    assert lab.calls() == ["draft", "small"]
    assert lab.path(failed.run) == SMALL_PATH
    assert lab.send(Resume(stopped.run)).result["log"] == ["sort", "note", "small ('new',)"]
