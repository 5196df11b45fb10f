"""Prompt nodes against a real llama-server. The model is tiny, so only the form is asserted."""

from typing import Any, TypedDict

import httpx
import pytest

from edgewise import START, SqliteSaver, StateGraph
from edgewise.nodes import ModelError, prompt_node
from tests.services.programs import free_port, install, running
from tests.services.smol_model import smol_model

pytestmark = pytest.mark.timeout(1800)  # The first run downloads the server and the model.

KEY = "llama-test-key-0123456789"
PERSON = """\
input: text
output: answer
chunking: {max_chars: 40, overlap_chars: 0}
prompt: "Give the name and age as JSON: {{ text }}"
output_schema:
  type: object
  properties:
    name: {type: string, maxLength: 20}
    age: {type: integer, minimum: 0, maximum: 120}
    tags: {type: array, items: {enum: [adult, child]}, maxItems: 2}
  required: [name, age, tags]
  additionalProperties: false
"""


class State(TypedDict, total=False):
    text: str
    answer: Any


@pytest.fixture(scope="module")
def llama(tmp_path_factory):
    port = free_port()
    url = f"http://127.0.0.1:{port}"
    command = [install("llama.cpp=*=cpu*", "llama-server"), "--model", smol_model()]
    command += ["--host", "127.0.0.1", "--port", port, "--api-key", KEY, "--alias", "smol"]
    command += ["--ctx-size", 1024, "--n-predict", 100, "--temp", 0, "--threads", 1, "--offline"]

    def is_ready():
        try:
            return httpx.get(f"{url}/health").is_success
        except httpx.TransportError:
            return False

    with running(command, is_ready, tmp_path_factory.mktemp("llama") / "log"):
        yield f"{url}/v1"


@pytest.fixture
def run(llama, tmp_path, monkeypatch):
    """Run a graph of one prompt node, and return its answer and its notes by kind."""
    monkeypatch.setenv("OPENAI_BASE_URL", llama)
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setenv("EDGEWISE_MODEL", "smol")

    def run(node_file, text):
        folder = tmp_path / "nodes" / "ask"
        folder.mkdir(parents=True)
        (folder / "node.yaml").write_text(node_file)
        builder = StateGraph(State).add_node(prompt_node("ask", root=tmp_path))
        saver = SqliteSaver(tmp_path / "runs.db")
        graph = builder.add_edge(START, "ask").compile(checkpointer=saver)
        answer = graph.invoke({"text": text}, {"configurable": {"thread_id": "t"}})["answer"]
        notes = {}
        for note in saver.store.log("last").notes:
            notes.setdefault(note.kind, []).append(note.data.json())
        return answer, notes

    return run


def test_an_answer_streams_into_the_trace_with_its_token_count(run):
    answer, notes = run('output: answer\nprompt: "{{ text }}"', "What is the capital of France?")
    assert "Paris" in answer
    assert "".join(notes["token"]) == answer
    (call,) = notes["model"]
    assert call["output_tokens"] > 1
    assert call["tokens"] == call["input_tokens"] + call["output_tokens"]


def test_the_server_fills_the_schema_at_the_first_try(run):
    answer, notes = run(PERSON, "Ada is 36 years old.")
    assert answer.keys() == {"name", "age", "tags"}
    assert len(notes["model"]) == 1


def test_a_schema_that_is_no_object_is_filled_too(run):
    answer, _ = run(
        "output: answer\nprompt: Name a colour.\noutput_schema: {enum: [red, blue]}", ""
    )
    assert answer in ("red", "blue")


def test_chunks_are_answered_and_merged(run):
    unique = PERSON.replace("maxItems: 2", "maxItems: 2, uniqueItems: true")
    answer, notes = run(unique, "Ada is 36 years old today.\n\nAda is an adult from London.")
    assert answer.keys() == {"name", "age", "tags"}
    assert {call["chunk"] for call in notes["model"]} == {"1 of 2", "2 of 2"}


def test_an_answer_that_reaches_the_token_limit_is_reported(run):
    with pytest.raises(ModelError, match="cut off"):
        run("output: answer\nprompt: Write.\noutput_schema: {type: string, minLength: 900}", "")


def test_a_wrong_key_is_reported(run, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "another-key-altogether")
    with pytest.raises(ModelError, match="refused the API key"):
        run("prompt: Hello", "")
