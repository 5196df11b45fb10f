import json
import runpy

import pytest

from edgewise import Command, InMemorySaver
from edgewise.nodes import ModelError
from edgewise_codegen.checks import check_paths
from edgewise_editor.examples import copy_example, examples, find_example
from tests.command import edgewise
from tests.model_server import Reply


@pytest.fixture
def load(tmp_path):
    """Start a project from an example, and return its builder and its sample input."""

    def load(name):
        module = copy_example(find_example(name), tmp_path / "my project")
        sample = json.loads((module.parents[1] / "input.json").read_bytes())
        return runpy.run_path(str(module))["builder"], sample

    return load


@pytest.mark.parametrize("example", examples(), ids=lambda example: example.name)
def test_an_example_has_no_problems_and_runs_or_says_what_it_needs(example, load, tmp_path):
    builder, sample = load(example.name)
    assert check_paths([tmp_path]) == []
    if example.needs:
        with pytest.raises(ModelError, match="Set EDGEWISE_MODEL"):
            builder.compile().invoke(sample)
    else:
        assert builder.compile().invoke(sample).keys() > sample.keys()


def test_triage_comes_first_and_sends_once_approved(load):
    assert (examples()[0].name, examples()[0].needs) == ("triage", "")
    builder, sample = load("triage")
    graph, thread = builder.compile(InMemorySaver()), {"configurable": {"thread_id": "t"}}
    assert "__interrupt__" in graph.invoke(sample, thread)
    assert graph.invoke(Command(resume="approve"), thread)["log"][-1] == "sent"


def test_map_reduce_counts_words_also_of_no_documents(load):
    builder, sample = load("map-reduce")
    assert builder.compile().invoke(sample)["commonest"] == {"edges": 3, "a": 2, "nodes": 2}
    assert builder.compile().invoke({"documents": []})["commonest"] == {}


def test_subgraphs_ship_or_decline_an_order(load):
    builder, sample = load("subgraphs")
    assert builder.compile().invoke(sample)["status"] == "2 parcels sent to 12 Mill Lane"
    declined = builder.compile().invoke({"item": "desk", "quantity": 1})
    assert declined["status"] == "declined: no address, only 0 in stock"


def test_extraction_picks_a_prompt_by_rule_or_falls_back(load, model):
    builder, sample = load("extraction")
    job = {"company": "Northwind", "title": "Data engineer", "skills": ["SQL"]}
    invoice = {"seller": "北风", "total": 12.5}
    model.say(job, invoice, {"node": "(none)"}, "A greeting.")
    assert builder.compile().invoke(sample)["job"] == job
    assert builder.compile().invoke({"text": "这是发票"})["invoice"] == invoice
    assert builder.compile().invoke({"text": "Hello"})["note"] == "A greeting."


def test_the_agent_answers_with_its_tools(load, model):
    builder, sample = load("agent")
    model.say(
        Reply(calls=[("find_order", {"number": "A-17"})]),
        Reply(calls=[("add_days", {"day": "2026-03-02", "days": 4})]),
    )
    model.respond = lambda request: f"On {request.prompt}"
    assert builder.compile().invoke(sample)["answer"] == 'On "2026-03-06"'
    assert "lamp" in model.requests[1].prompt


def test_a_new_project_says_what_it_needs_in_a_sentence(tmp_path):
    assert "\nNeeds a model: set it in" in edgewise("new", "extraction", tmp_path / "new").stdout
