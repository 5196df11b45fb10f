"""Earlier runs: list, replay, compare, cover and keep as tests."""

import subprocess
import sys

from edgewise.graph.topology import END, START, Edge
from edgewise.trace.store import RunStore, store_path
from edgewise_editor.debugger import viewer

SPAM = Edge("classify", END, "route", "spam")


def test_an_old_run_is_drawn_from_its_own_source(tester):
    tester.run(email="crash")
    tester.rewrite("file_ticket", "open_issue")
    tester.run(email="lottery")
    tester.pick_run(1)
    assert "file_ticket" in tester.nodes
    assert "def file_ticket" in tester.window.code.editor.toPlainText()
    assert tester.overlay.edges[Edge("file_ticket", "draft")] == 1
    tester.pick_run(0)
    assert "open_issue" in tester.nodes
    assert tester.bench.past is None


def test_runs_are_searched_and_deleted(tester):
    tester.run(email="lottery first")
    tester.run(email="lottery two")
    tester.click("Search runs")
    tester.type("first")
    assert tester.runs == ["#1  done"]
    tester.pick_run(0)
    tester.press("Del")
    tester.confirm("Delete")
    tester.click("Search runs")
    assert (tester.runs, tester.overlay) == (["#2  done"], None)
    with RunStore.in_project(tester.bench.root) as store:
        assert [run.number for run in store.runs()] == [2]


def test_the_scrubber_replays_a_run_read_in_slices(tester, monkeypatch):
    tester.run()
    tester.choose("Revise")
    whole = tester.overlay
    monkeypatch.setattr(viewer, "SLICE", 2)
    tester.pick_run(0)
    tester.until(lambda: not tester.control.viewer.trace.growing)
    assert tester.overlay == whole
    tester.debugger.trace.table.scrubber.slider.setFocus()
    tester.press("Home")
    assert (tester.overlay.edges, tester.card) == ({Edge(START, "classify"): 1}, None)
    tester.press(*["Right"] * 5, "Left")
    assert tester.overlay.current == Edge("review", "draft", "route", "revise")
    assert tester.overlay.edges[Edge("draft", "review")] == tester.overlay.nodes["draft"].count == 1
    tester.press("End")
    assert tester.overlay == whole
    assert tester.card


def test_two_runs_are_compared_and_their_edges_counted(tester):
    tester.run(email="crash")
    tester.run(email="lottery")
    compare, coverage = tester.debugger.compare, tester.debugger.coverage
    tester.tab(compare)
    tester.until(compare.verdict.text)
    assert compare.verdict.text() == "They part after 1 edge."
    assert compare.sides[1].text() == '#2  classify → END  by_intent = "spam"'
    assert {("- intent", '"bug"'), ("+ intent", '"spam"')} <= set(compare.changes.lines())
    tester.click("Show that crossing")
    assert tester.bench.selection == (SPAM,)

    tester.tab(coverage)
    tester.until(lambda: tester.overlay.coverage)
    assert coverage.summary.text() == "5 of 9 edges crossed in 2 runs."
    assert tester.overlay.edges[Edge(START, "classify")] == 2
    tester.tab(tester.debugger.trace)
    assert not tester.overlay.coverage


def test_saved_tests_pass(tester):
    tester.run()
    tester.choose("Approve")
    tester.click("Save as test")
    assert tester.messages.replace("\\", "/") == "Saved tests/test_triage_run_1.py."
    tester.command("Save a topology test")
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:pytest-qt"]
    done = subprocess.run(command, cwd=tester.bench.root, capture_output=True, text=True)
    assert "2 passed" in done.stdout
    tester.run()
    assert tester.messages == ""


def test_a_damaged_store_is_named_and_left_alone(tester_of, triage):
    path = store_path(triage.parent.parent)
    path.parent.mkdir()
    path.write_text("not a database" * 100)
    tester = tester_of(triage)
    assert "is damaged" in tester.control.viewer.problem
    tester.tab(tester.debugger.coverage)
    tester.run()
    assert "is damaged" in tester.messages
    assert path.read_text() == "not a database" * 100


def test_each_tab_keeps_its_own_run(tester, triage):
    tester.run()
    shown = tester.overlay
    other = triage.with_name("other.py")
    other.write_text(triage.read_text())
    tester.window.open(other)
    assert (tester.runs, tester.overlay, tester.card) == ([], None, None)
    tester.window.open(triage)
    assert tester.overlay == shown
    assert tester.card


def test_a_run_resumed_after_a_change_opens_on_the_new_code_and_offers_the_old(tester):
    tester.run(email="crash")
    tester.rewrite("file_ticket", "open_issue")
    tester.choose("Approve")
    tester.pick_run(0)
    assert tester.bench.past is None
    tester.pick_crossing(len(tester.column(1)) - 1)
    assert "Code" not in tester.section.facts
    tester.pick_crossing(1)
    tester.click("Show earlier code")
    assert "def file_ticket" in tester.window.code.editor.toPlainText()
    assert tester.overlay.edges[Edge("file_ticket", "draft")] == 1
