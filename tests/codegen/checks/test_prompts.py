import pytest

from edgewise_codegen import Batch, Document
from edgewise_codegen.checks import check_module, check_paths

MODULE = """\
from typing import TypedDict
from edgewise import START, Send, StateGraph
from edgewise.nodes import prompt_node

class State(TypedDict):
    text: str
    answer: str

builder = StateGraph(State)
builder.add_node("ask", prompt_node("sample"))
builder.add_edge(START, "ask")
"""
SENT = 'add_conditional_edges(START, lambda state: [Send("ask", {"page": 1})], ["ask"])'


@pytest.fixture
def check(tmp_path):
    def check(node_file, module=MODULE):
        (tmp_path / "graph.py").write_text(module)
        if node_file:
            (tmp_path / "nodes/sample").mkdir(parents=True)
            (tmp_path / "nodes/sample/node.yaml").write_text(node_file)
        return [(p.code, p.path.name, p.line) for p in check_paths([tmp_path])]

    return check


@pytest.mark.parametrize(
    ("node_file", "problems"),
    [
        ("output: answer\nprompt: Say {{ text }} {{ tone | default('') }}", []),
        ("output: answer\nprompt: hi\nnext: draft", [("flow-in-yaml", "node.yaml", 3)]),
        ("output: answer\nprompt: Say {{ txet }}", [("unknown-key", "node.yaml", 2)]),
        ("prompt: hi\noutput: anser", [("unknown-key", "node.yaml", 2)]),
        ("output: [", [("bad-node-file", "node.yaml", 1)]),
        (None, [("missing-node-file", "graph.py", 10)]),
    ],
)
def test_a_fault_in_a_prompt_node_is_found_once(check, node_file, problems):
    assert check(node_file) == problems


def test_a_prompt_may_use_the_keys_of_a_payload(check):
    module = MODULE.replace('add_edge(START, "ask")', SENT)
    assert check("output: answer\nprompt: Say {{ page }}", module) == []


@pytest.mark.parametrize(
    ("enum", "answer", "codes"),
    [
        ("[good, bad]", 'state["answer"]', []),
        ("[good, bad, odd]", 'state["answer"]', ["unmapped-route"]),
        ("[good, poor]", 'state["answer"]', ["stale-annotation", "unmapped-route"]),
        ("[GOOD, BAD]", 'state["answer"].lower()', []),
    ],
)
def test_a_router_that_passes_on_an_answer_needs_the_labels_of_its_enum(check, enum, answer, codes):
    wiring = 'builder.add_conditional_edges("ask", pick, {"good": "__end__", "bad": "ask"})'
    module = f"{MODULE}def pick(state):\n    return {answer}\n{wiring}\n"
    node_file = f"output: answer\nprompt: hi\noutput_schema: {{type: string, enum: {enum}}}"
    assert [code for code, *_ in check(node_file, module)] == codes


@pytest.mark.parametrize(
    ("schema", "declared", "wrong"),
    [
        ("object", "str", True),
        ("array", "str | None", True),
        ("string", "str", False),
        ("[object, string]", "str", False),
        ("object", "str | dict", False),
        ("object", "Annotated[str, lambda old, new: str(new)]", False),
    ],
)
def test_a_structured_answer_does_not_fit_a_key_that_is_text(check, schema, declared, wrong):
    module = "from typing import Annotated\n" + MODULE.replace("answer: str", f"answer: {declared}")
    problems = check(f"output: answer\nprompt: hi\noutput_schema: {{type: {schema}}}", module)
    assert problems == ([("wrong-type", "graph.py", 8)] if wrong else [])


def test_the_fix_declares_the_answers_type(check, tmp_path):
    check("output: answer\nprompt: hi\noutput_schema: {type: object}")
    document = Document.open(tmp_path / "graph.py")
    (problem,) = check_module(document.reading)
    document.apply(Batch(problem.fix.edits))
    assert "answer: dict[str, Any]" in document.text
    assert "import Any, TypedDict" in document.text
    assert check_module(document.reading) == []
