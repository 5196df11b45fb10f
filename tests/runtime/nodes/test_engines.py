"""The same module, run by the command line on each engine, gives the same result and notes."""

import json

import pytest

from edgewise.trace.store import RunStore
from edgewise_editor.examples import copy_example, find_example
from tests.command import edgewise


@pytest.mark.parametrize("engine", ["edgewise", "langgraph.graph"])
def test_the_trace_has_the_rule_the_prompt_and_the_answer(tmp_path, model, engine):
    module = copy_example(find_example("extraction"), tmp_path)
    module.write_text(module.read_text().replace("from edgewise import", f"from {engine} import"))
    job = {"company": "Northwind", "title": "Cook", "skills": []}
    model.say(job)

    done = edgewise("run", module, "--input", '{"text": "We are hiring"}', cwd=tmp_path)

    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout)["job"] == job
    with RunStore.in_project(tmp_path) as store:
        notes = {note.kind: note.data.json() for note in store.log("last").notes}
    assert notes["match"]["reason"] == 'keyword "hiring" at priority 80'
    assert notes["model"]["prompt"][-1]["content"] == "We are hiring"
    assert json.loads(notes["model"]["answer"]) == job
    assert (notes["model"]["version"], notes["model"]["tokens"]) == ("1", 15)
    assert "token" in notes
