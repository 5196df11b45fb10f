"""Breakpoints, steps, edits, forks, pins and single nodes."""

import pytest

from edgewise.graph.topology import Edge
from edgewise_editor.debugger.trace_table import EDGE, WHY
from tests.command import edgewise

BUG = Edge("classify", "file_ticket", "route", "bug")


@pytest.mark.parametrize("engine", ["edgewise", "langgraph"])
def test_break_edit_step_fork_run_alone_and_pin(tester_of, triage, engine):
    if engine == "langgraph":
        exported = triage.with_name("exported.py")
        edgewise("export", str(triage), "--to", "langgraph", "-o", str(exported))
        triage = exported
    tester = tester_of(triage)
    tester.select(BUG)
    tester.press("F9")
    tester.run()
    assert tester.messages == (
        "Paused after step 1, before file_ticket. Breakpoint on classify → file_ticket."
    )
    assert tester.overlay.nodes["file_ticket"].status == "paused"

    tester.click("Edit state")
    tester.submit(intent="question")
    tester.until(lambda: "before draft" in tester.messages)
    assert tester.messages == "Paused after step 1, before draft."
    assert tester.column(WHY)[1:] == ['not taken: by_intent = "bug"', 'by_intent = "question"']
    assert BUG not in tester.overlay.edges
    assert "file_ticket" not in tester.overlay.nodes
    tester.pick_crossing(2)
    assert tester.section.trees[0].topLevelItem(1).text(2) == "you"

    tester.press("F10")
    tester.wait()
    assert tester.messages == "Paused after step 2, before review."
    tester.press("F5")
    tester.wait()
    assert tester.state["log"] == ["classified as bug", "drafted"]

    tester.select("draft")
    tester.choose("Run alone")
    assert ("reply", '"Thanks for your question report."') in tester.card.update_tree.lines()
    tester.click("Close")
    assert tester.card.title.text() == "Send this reply?"
    tester.command("Remove all breakpoints")
    tester.click("Pin output")

    tester.pick_crossing(0)
    tester.click("Fork from here")
    tester.submit(email="another crash")
    tester.wait()
    assert [run[:2] for run in tester.runs] == ["#2", "#1"]
    assert tester.section.facts == {"Run": "#2, paused", "Fork of": "#1"}
    tester.pick_run(0)
    assert tester.bench.past is None
    assert "classify → file_ticket" in tester.column(EDGE)
    assert (tester.state["intent"], tester.state["reply"]) == (
        "bug",
        "Thanks for your question report.",
    )
    tester.select("draft")
    assert tester.section.facts["Took"] == "pinned, so it was not called"

    tester.pick_run(1)
    tester.pick_crossing(1)
    tester.click("Fork from here")
    tester.submit()
    tester.wait()
    assert tester.column(EDGE)[1:3] == ["classify → file_ticket", "file_ticket → draft"]


def test_a_breakpoint_holds_only_when_its_condition_is_true(tester, tester_of, triage):
    tester.select("draft")
    tester.press("Shift+F9")
    tester.enter_dialog()
    tester.type("intent ==\n")
    assert "not a Python expression" in tester.control.dialog.problem.text()
    tester.submit(Condition='intent == "question"')
    tester.run(email="crash")
    assert tester.messages == ""
    tester.window.close()
    again = tester_of(triage)
    again.run(email="why")
    assert again.messages.endswith('Breakpoint on draft if intent == "question".')


LOOP = """
    class State(TypedDict, total=False):
        n: int

    def count(state):
        time.sleep(0.005)
        return {"n": state.get("n", 0) + 1}

    inner = StateGraph(State)
    inner.add_node("count", count)
    inner.add_edge(START, "count")
    inner.add_conditional_edges("count", lambda s: s["n"] < 0, {True: END, False: "count"})

    builder = StateGraph(State)
    builder.add_node("loop", inner.compile())
    builder.add_edge(START, "loop")
    graph = builder.compile()
"""


def test_a_loop_in_a_subgraph_is_paused_and_edited_out_of(tester_with):
    tester = tester_with(LOOP)
    tester.run("F10")
    assert tester.messages == "Paused after step 0, before loop."
    tester.bench.enter(["loop"])
    tester.press("F5")
    tester.until(lambda: tester.overlay.edges.get(Edge("count", "count", "route", "False")))
    tester.choose("Pause")
    assert "before loop::count" in tester.messages
    tester.click("Edit state")
    tester.submit(n="-5")
    tester.until(lambda: tester.column(EDGE)[-1] == "loop::count → loop::END")
    tester.choose("Continue")
    assert (tester.runs, tester.state) == (["#1  done"], {"n": -5})
