"""Run, watch, answer, fail and stop."""

import subprocess
import sys

import pytest
from PySide6.QtWidgets import QApplication

from edgewise.graph.topology import START, Edge
from edgewise_editor.debugger.crossings import spans
from edgewise_editor.debugger.trace_table import CARRIED, EDGE, STEP, TIME, WHY

BUG = Edge("classify", "file_ticket", "route", "bug")
ENGINES = ["edgewise", "langgraph"]

CHAIN = """
    class State(TypedDict, total=False):
        n: int

    def first(state):
        with open("calls", "a") as calls:
            calls.write("x")
        return {"n": 1}

    def second(state):
        return {"n": BODY}

    builder = StateGraph(State)
    builder.add_node("first", first)
    builder.add_node("second", second)
    builder.add_edge(START, "first")
    builder.add_edge("first", "second")
    builder.add_edge("second", END)
    graph = builder.compile()
"""


def test_a_run_lights_its_edges_and_says_why_each_was_taken(tester):
    tester.run(email="It crashes")
    assert tester.column(EDGE)[:2] == ["START → classify", "classify → file_ticket"]
    assert tester.column(WHY) == ["direct", 'by_intent = "bug"', "direct", "direct"]
    assert tester.column(CARRIED) == ["email", "intent, log", "log", "reply, log"]
    assert tester.overlay.edges[BUG] == 1
    assert tester.overlay.nodes["review"].status == "waiting"

    tester.select(BUG)
    assert tester.control.viewer.position == 1
    assert tester.section.facts["Not taken"] == '"question", "spam"'
    tree = tester.section.trees[0]
    assert tree.lines() == [
        ("email", '"It crashes"'),
        ("+ intent", '"bug"'),
        ("+ log[0]", '"classified as bug"'),
    ]
    assert [tree.topLevelItem(row).text(2) for row in range(2)] == ["input", "classify"]

    tester.choose("Revise")
    assert tester.overlay.edges[Edge("draft", "review")] == 2
    tester.choose("Approve")
    assert (tester.card, tester.runs, tester.state["log"][-1]) == (None, ["#1  done"], "sent")
    assert "after waiting" in tester.column(TIME)[3]


def test_a_question_and_the_input_survive_quitting(tester, tester_of, triage):
    tester.run(email="A question")
    tester.press("Return")  # one Enter too many approves nothing
    tester.window.close()
    again = tester_of(triage)
    assert again.card.title.text() == "Send this reply?"
    assert again.control.runner.target is None
    again.choose("Approve")
    assert again.runs == ["#1  done"]
    again.press("F5")
    assert again.control.dialog.form.value() == {"email": "A question"}


def test_the_trace_follows_a_run_that_goes_on_after_an_answer(tester):
    tester.run(email="A question")
    for answer in ("Revise", "Revise", "Revise", "Approve"):
        tester.choose(answer)
    bar = tester.debugger.trace.table.verticalScrollBar()
    assert bar.value() == bar.maximum() > 0


def test_the_trace_follows_a_run_that_ends_before_its_start_is_told(tester):
    tester.run(email="A question")
    for _ in range(3):
        tester.choose("Revise")
    viewer = tester.control.viewer
    resume = [sys.executable, "-m", "edgewise_editor", "resume", "last", "--answer", '"approve"']
    subprocess.run(resume, cwd=tester.bench.root, check=True, capture_output=True)
    viewer.refresh()
    viewer.move(None)
    tester.settle()
    bar = tester.debugger.trace.table.verticalScrollBar()
    assert viewer.trace.info.status == "done"
    assert bar.value() == bar.maximum() > 0


def test_looking_around_runs_nothing_and_stores_nothing(tester_with):
    tester = tester_with('Path(__file__).with_name("ran").touch()\n' + "if True:" + CHAIN)
    for panel in (tester.debugger.coverage, tester.debugger.chat, tester.debugger.compare):
        tester.tab(panel)
    assert tester.control.runner.target is None
    assert [path.name for path in tester.bench.root.iterdir()] == ["flow.py"]


def test_input_that_is_not_json_keeps_the_form_open(tester_with):
    tester = tester_with(CHAIN.replace("BODY", "2"))
    tester.press("F5")
    tester.enter_dialog()
    tester.type("1,\n")
    assert tester.control.dialog.problem.text() == "n is not JSON: Extra data at line 1, column 2."
    assert tester.runs == []


@pytest.mark.parametrize("engine", ENGINES)
def test_a_failing_node_is_fixed_and_the_run_goes_on_from_it(tester_with, engine):
    tester = tester_with(CHAIN.replace("BODY", 'int("<b>x</b>")'), engine)
    tester.run()
    assert tester.runs == ["#1  failed in second"]
    assert "'<b>x</b>'" in tester.card.title.text()
    assert tester.overlay.nodes["second"].error.startswith("ValueError")
    line = next(n for n, text in enumerate(tester.text.splitlines(), 1) if "<b>" in text)
    assert tester.card.traceback.toPlainText().startswith(f'  File "flow.py", line {line}')
    tester.click(f"Go to line {line}")
    assert tester.window.code.editor.textCursor().blockNumber() + 1 == line
    assert tester.window.code.editor.hasFocus()

    tester.rewrite('int("<b>x</b>")', 'state["n"] + 41')
    tester.choose("Go on")
    assert (tester.runs, tester.state, tester.card) == (["#1  done"], {"n": 42}, None)
    assert (tester.bench.root / "calls").read_text() == "x"


def test_stop_ends_a_node_that_hangs(tester_with):
    tester = tester_with(CHAIN.replace("BODY", "time.sleep(600)"))
    tester.press("F5")
    tester.submit()
    tester.until(lambda: tester.overlay and "second" in tester.overlay.nodes)
    tester.until(lambda: tester.overlay.nodes["second"].status == "running")
    assert tester.overlay.edges == {Edge(START, "first"): 1, Edge("first", "second"): 1}
    tester.choose("Stop")
    assert tester.runs == ["#1  stopped"]
    assert tester.messages == "Run #1 was stopped at second."


def test_a_child_that_dies_is_reported(tester_with):
    tester = tester_with(CHAIN.replace("BODY", "os._exit(7)"))
    tester.run()
    assert "exited with code 7" in tester.messages
    assert tester.runs == ["#1  cut short"]


def test_a_missing_package_gives_the_command_that_installs_it(tester_with):
    tester = tester_with("\n    import not_installed_here" + CHAIN)
    tester.run()
    tester.click("Copy the command")
    assert "install" in QApplication.clipboard().text()
    assert "not_installed_here" in QApplication.clipboard().text().replace("-", "_")


def test_the_picked_interpreter_is_written_to_the_settings(tester, monkeypatch):
    for name in ("VIRTUAL_ENV", "CONDA_PREFIX"):
        monkeypatch.delenv(name, raising=False)
    picker = tester.debugger.interpreter
    assert picker.text() == "Built-in  Python {}.{}".format(*sys.version_info)
    python = tester.bench.root / "venv" / "bin" / "python"
    python.parent.mkdir(parents=True)
    python.touch()
    (python.parent.parent / "pyvenv.cfg").write_text("version = 3.13.1\n")
    picker.choices.popup(picker.mapToGlobal(picker.rect().center()))
    picker.choices.setActiveAction(picker.choices.actions()[1])
    tester.press("Return")
    assert picker.text() == "venv  Python 3.13"
    assert 'python = "venv/bin/python"' in (tester.bench.root / "edgewise.toml").read_text()


FAN = """
    class State(TypedDict, total=False):
        done: Annotated[list, operator.add]

    tries = []

    def work(job):
        print("working on", job["item"])
        if job["item"] == "b" and not tries:
            tries.append(1)
            raise ConnectionError("once")
        return {"done": [job["item"]]}

    def ask(state):
        logging.getLogger("app").warning("asking")
        schema = {"properties": {"n": {"type": "integer", "minimum": 1}}, "required": ["n"]}
        return {"done": [interrupt({"question": "How many?", "schema": schema})]}

    def spread(state):
        return [Send("work", {"item": item}) for item in "ab"]

    inner = StateGraph(State)
    inner.add_node("ask", ask)
    inner.add_edge(START, "ask")

    builder = StateGraph(State)
    builder.add_node("work", work, retry_policy=RetryPolicy(initial_interval=0.01, jitter=False))
    for name in ["x" + str(len(os.sep))]:
        builder.add_node(name, inner.compile())
        builder.add_edge("work", name)
    builder.add_conditional_edges(START, spread, ["work"])
    graph = builder.compile()
"""


@pytest.mark.parametrize("engine", ENGINES)
def test_sends_retries_output_and_a_question_inside_a_subgraph(tester_with, engine):
    tester = tester_with(FAN, engine)
    assert "x1" not in tester.nodes
    tester.run()
    assert "x1" in tester.nodes
    assert tester.column(CARRIED)[:2] == ['{"item": "a"}', '{"item": "b"}']
    assert (tester.column(STEP)[-1], tester.column(EDGE)[-1]) == ("2.0", "x1::START → x1::ask")
    trace = tester.control.viewer.trace
    kinds = [[s.kind for s in spans(trace, trace.target_of(c))] for c in trace.log.crossings[:2]]
    assert kinds == [["done"], ["done", "failed"]]
    tester.pick_crossing(1)
    assert tester.section.trees[0].lines() == [("item", '"b"')]
    assert "2 attempts" in tester.section.facts["Then"]

    tester.tab(tester.debugger.output)
    output = tester.debugger.output.text.toPlainText()
    assert "work #1, step 1\nworking on b\nworking on b\n" in output
    assert "x1::ask, step 1\nWARNING app: asking\n" in output

    tester.fill("n", "0\n")
    assert tester.card.problem.text() == "n: 0 is less than the minimum of 1"
    tester.fill("n", "3\n")
    tester.wait()
    assert tester.state["done"][-1] == {"n": 3}


def test_parallel_questions_are_answered_one_at_a_time(tester_with):
    tester = tester_with("""
        class State(TypedDict):
            said: Annotated[list, operator.add]

        builder = StateGraph(State)
        builder.add_node("ask", lambda who: {"said": [(who, interrupt(f"Well, {who}?"))]})
        builder.add_conditional_edges(START, lambda s: [Send("ask", x) for x in "ab"], ["ask"])
        graph = builder.compile()
    """)
    tester.run()
    first = tester.card.title.text()
    tester.press("Return")  # an empty answer takes the button
    assert tester.control.runner.phase == "idle"
    tester.click("Next question")
    assert {first, tester.card.title.text()} == {"Well, a?", "Well, b?"}
    for _ in "ab":
        tester.fill("Answer", f"1 for {tester.card.title.text()[-2]}\n")
        tester.wait()
    assert tester.state["said"] == [["a", "1 for a"], ["b", "1 for b"]]


def test_a_chat_keeps_its_thread_and_shows_the_models_work(tester_with):
    tester = tester_with("""
        from edgewise import MessagesState, note

        def reply(state):
            text = f"<i>{len(state['messages'])}</i>"
            note("token", text)
            note("model", {"prompt": state["messages"], "version": "v3", "tokens": 1204})
            return {"messages": [{"role": "assistant", "content": text}]}

        builder = StateGraph(MessagesState)
        builder.add_node("reply", reply)
        builder.add_edge(START, "reply")
        graph = builder.compile()
    """)
    chat = tester.debugger.chat
    tester.tab(chat)
    for text in ("hello", "again"):
        tester.fill("Message", text + "\n")
        tester.wait()
    turns = "You hello Assistant <i>1</i> You again Assistant <i>3</i>"
    assert chat.text.toPlainText().split() == turns.split()
    assert tester.window.bottom.note.text().endswith("1,204 tokens")
    tester.click("New chat")
    tester.fill("Message", "fresh\n")
    tester.wait()
    assert len(tester.state["messages"]) == 2
    tester.tab(tester.debugger.output)
    output = tester.debugger.output.text.toPlainText()
    assert all(part in output for part in ("<i>1</i>\nmodel", "[user] fresh", "version: v3"))


def test_a_secret_is_shown_by_its_name_everywhere(tester_with, monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", "0123456789abcdef")
    body = 'print(os.environ["SHOP_TOKEN"]) or int(os.environ["SHOP_TOKEN"])'
    tester = tester_with(CHAIN.replace("BODY", body))
    tester.run()
    tester.tab(tester.debugger.output)
    for text in (tester.debugger.output.text.toPlainText(), tester.card.traceback.toPlainText()):
        assert "«SHOP_TOKEN»" in text
        assert "0123456789abcdef" not in text


def test_a_routers_wrong_answer_points_at_the_module_without_the_engines_frames(tester_with):
    routed = 'add_conditional_edges("second", lambda s: "nope", ["first"])'
    tester = tester_with(CHAIN.replace("BODY", "2").replace('add_edge("second", END)', routed))
    tester.run()
    assert "answered 'nope'" in tester.card.title.text()
    assert tester.card.traceback.isHidden()
    assert next(iter(tester.card.buttons)).startswith("Go to line")


def test_a_field_that_is_left_shows_no_selection(tester):
    tester.press("F5")
    tester.enter_dialog()
    field = tester.find("email")
    assert field.textCursor().hasSelection()
    tester.press("Tab")
    assert not field.textCursor().hasSelection()
