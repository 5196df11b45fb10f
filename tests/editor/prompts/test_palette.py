"""Each entry is dropped into a module, as the window does, and the module is then run."""

import runpy
import subprocess
import sys

import pytest

from edgewise import END, START
from edgewise.graph.topology import Edge
from edgewise_codegen import Document, EditRefused
from edgewise_codegen.checks import check_paths
from edgewise_editor.examples import copy_example, find_example
from edgewise_editor.panels.palette_entries import built_in_entries
from edgewise_editor.prompts.drops import project_entries
from tests.model_server import Reply

ENTRIES = {entry.title: entry for entry in built_in_entries()}
MODULE = """\
from typing import TypedDict

from {engine} import END, START, StateGraph


class State(TypedDict, total=False):
    email: str


builder = StateGraph(State)
builder.add_edge(START, END)

graph = builder.compile()
"""
COUNT = Reply(calls=[("count_words", {"text": "a b"})])
RUNS = [
    ("Prompt", {"email": "Hi"}, ["Hello"], {"reply": "Hello"}),
    ("Classify", {"email": "Bad!"}, [{"value": "complaint"}], {"category": "complaint"}),
    ("Map over a list", {"items": ["a", "b"], "results": ["old"]}, [], {"summary": "A, B"}),
    ("Map over a list", {"items": []}, [], {"summary": ""}),
    ("HTTP request", {}, [], {"response": '{"path": "/v1"}'}),
    ("Agent", {"task": "Count"}, [COUNT, "Two"], {"outcome": "Two"}),
    ("First of", {"query": "x"}, [], {"found": "a fresh result for x"}),
]
TITLES = [*dict.fromkeys(title for title, *_ in RUNS), "Ask a person"]
engines = pytest.mark.parametrize("engine", ["edgewise", "langgraph.graph"])


def dropped(folder, entry, engine="edgewise"):
    folder.mkdir(exist_ok=True)
    (folder / "flow.py").write_text(MODULE.format(engine=engine))
    document = Document.open(folder / "flow.py")
    entry.add_to(document, "builder", Edge(START, END))
    document.save()
    return document


def graph_of(document):
    return runpy.run_path(str(document.path))["graph"]


@engines
@pytest.mark.parametrize(("title", "given", "replies", "wanted"), RUNS)
def test_a_dropped_entry_runs(tmp_path, model, engine, title, given, replies, wanted):
    model.say(*replies)
    document = dropped(tmp_path, ENTRIES[title], engine)
    assert check_paths([tmp_path]) == []
    result = graph_of(document).invoke(given or {"url": model.url})
    assert result.items() >= wanted.items()


@engines
def test_ask_a_person_pauses_with_its_question(tmp_path, engine):
    result = graph_of(dropped(tmp_path, ENTRIES["Ask a person"], engine)).invoke({})
    assert result["__interrupt__"][0].value["choices"] == ["yes", "no"]


def test_entries_dropped_twice_do_not_clash_and_pass_ruff(tmp_path):
    for number, title in enumerate(TITLES):
        document = dropped(tmp_path / str(number), ENTRIES[title])
        into = next(e for e in document.graphs[0].topology.edges if e.source == START)
        ENTRIES[title].add_to(document, "builder", into)
        document.save()
    assert [problem for problem in check_paths([tmp_path]) if problem.severity == "error"] == []
    for command in (["check", "--select", "E,F,I,B,UP"], ["format", "--diff"]):
        ruff = [sys.executable, "-m", "ruff", *command, "--no-cache"]
        done = subprocess.run(ruff, cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout


def test_a_second_prompt_gets_a_file_and_a_key_of_its_own(tmp_path):
    document = dropped(tmp_path, ENTRIES["Prompt"])
    first = tmp_path / "nodes/ask_model/node.yaml"
    first.write_text(mine := first.read_text() + "# mine\n")
    ENTRIES["Prompt"].add_to(document, "builder", None)
    assert [node.writes for node in document.graphs[0].topology.nodes] == [("reply",), ("reply_2",)]
    document.save()
    assert "{{ email }}" in (tmp_path / "nodes/ask_model_2/node.yaml").read_text()
    assert first.read_text() == mine


def test_a_refused_drop_leaves_no_file(tmp_path):
    (tmp_path / "flow.py").write_text(MODULE.format(engine="edgewise"))
    with pytest.raises(EditRefused):
        ENTRIES["Prompt"].add_to(Document.open(tmp_path / "flow.py"), "builder", Edge("a", "b"))
    with pytest.raises(EditRefused, match="Save the graph first"):
        ENTRIES["Prompt"].add_to(Document.new(tmp_path / "new.py"), "builder", None)
    assert list(tmp_path.rglob("node.yaml")) == []


def test_the_projects_nodes_are_listed_by_domain_and_bring_their_keys(tmp_path, model):
    copy_example(find_example("extraction"), tmp_path)
    entries = {(entry.section, entry.title): entry for entry in project_entries(tmp_path)}
    assert set(entries) == {
        ("billing", "extract_invoice"),
        ("jobs", "extract_job"),
        ("notes", "take_note"),
    }
    model.say("Short.")
    document = dropped(tmp_path, entries["notes", "take_note"])
    assert graph_of(document).invoke({"text": "Long"})["note"] == "Short."
