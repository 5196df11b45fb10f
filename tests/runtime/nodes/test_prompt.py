import subprocess
import sys
import threading
from dataclasses import dataclass
from pathlib import Path

import pytest
from pydantic import BaseModel

import edgewise
from edgewise.nodes import ModelError, PromptError, prompt_node
from tests.model_server import Reply

JOB = """
    version: 3
    input: text
    output: job
    chunking: {strategy: by_paragraph, max_chars: 12, overlap_chars: 0}
    prompt: "{{ text }}"
    output_schema:
      type: object
      properties:
        title: {type: string}
        place: {type: string}
        skills: {type: array, items: {type: string}}
      required: [title, skills]
"""


@pytest.fixture
def node(write_node, tmp_path):
    return lambda text: prompt_node(write_node(text).parent.name, root=tmp_path)


def test_the_answer_goes_under_the_nodes_name_and_into_the_trace(node, model, notes):
    model.say("Hello to you")
    sample = node('version: 2\nprompt: {system: Be kind., user: "Greet {{ who }}"}')
    assert sample({"who": "世界"}) == {"sample": "Hello to you"}
    prompt = [{"role": "system", "content": "Be kind."}, {"role": "user", "content": "Greet 世界"}]
    assert model.requests[0].body["messages"] == prompt
    assert notes.of("token") == ["Hello", " to y", "ou"]
    (call,) = notes.of("model")
    assert (call["prompt"], call["answer"]) == (prompt, "Hello to you")
    assert (call["version"], call["tokens"]) == ("2", 15)


def test_an_edit_to_the_file_applies_to_the_next_call(node, write_node, model):
    model.respond = lambda request: request.prompt
    sample = node("prompt: one")
    write_node("prompt: two")
    assert sample({}) == {"sample": "two"}


@dataclass
class Plain:
    text: str


class Checked(BaseModel):
    text: str


@pytest.mark.parametrize(
    ("template", "state", "sent"),
    [
        ("{{ text }}", {"text": "{{ 7 * 7 }} <b>"}, "{{ 7 * 7 }} <b>"),
        ("{{ text }}", Plain("a"), "a"),
        ("{{ text }}", Checked(text="a"), "a"),
        ("{{ order.items }}", {"order": {"items": ["灯", None]}}, '["灯", null]'),
        ("{{ range }}", {"range": "1 to 5"}, "1 to 5"),
        ("{{ tone | default(1) }}", {}, "1"),
    ],
)
def test_state_values_reach_the_prompt_as_text(node, model, template, state, sent):
    model.respond = lambda request: request.prompt
    assert node(f'prompt: "{template}"')(state) == {"sample": sent}


@pytest.mark.parametrize(
    ("template", "words"),
    [
        ("{{ txet }}", 'no value for "txet". Did you mean "text"'),
        ("{{ [txet] }}", 'no value for "txet"'),
        ("{{ text.__class__ }}", "unsafe"),
        ("{{ log.append(1) }}", "unsafe"),
    ],
)
def test_a_prompt_that_cannot_be_filled_in_calls_no_model(node, model, template, words):
    with pytest.raises(PromptError, match=r"node\.yaml:3: ") as raised:
        node(f"prompt: |\n  First line\n  {template}\n")({"text": "a", "log": []})
    assert words in str(raised.value)
    assert model.requests == []


def test_a_wrong_answer_is_sent_back_with_its_fault(node, model):
    model.say({"title": 5, "skills": []}, '```json\n{"title": "Cook", "skills": []}\n```')
    assert node(JOB)({"text": "short"}) == {"job": {"title": "Cook", "skills": []}}
    assert "at title: 5 is not of type 'string'" in model.requests[1].prompt
    sent = model.requests[0].body["response_format"]["json_schema"]["schema"]
    assert sent["required"] == ["title", "skills"]


def test_repair_gives_up_after_three_tries(node, model):
    model.respond = lambda request: "Sure!"
    with pytest.raises(ModelError, match=r"sample: After 3 tries.*is not JSON"):
        node(JOB)({"text": "short"})
    assert len(model.requests) == 3


@pytest.mark.parametrize("answer", [{"value": "bug"}, '"bug"'])
def test_a_schema_need_not_be_an_object(node, model, answer):
    model.say(answer)
    assert node("prompt: hi\noutput_schema: {enum: [bug, spam]}")({}) == {"sample": "bug"}


def test_an_endpoint_without_schema_output_gets_the_schema_in_the_prompt(node, model):
    model.say(Reply("response_format is unavailable", status=400), {"title": "a", "skills": []})
    assert node(JOB)({"text": "short"})["job"]["title"] == "a"
    assert '"required": ["title", "skills"]' in model.requests[1].prompt


@pytest.mark.parametrize(
    ("schema", "empty"),
    [
        ("", ""),
        ("{type: array}", []),
        ("{properties: {a: {type: array}, b: {type: string}}}", {"a": []}),
        ("{properties: {b: {type: string}}, required: [b]}", None),
    ],
)
def test_a_blank_input_gives_an_empty_answer_and_calls_no_model(node, model, schema, empty):
    sample = node(f'input: text\nprompt: "{{{{ text }}}}"\noutput_schema: {schema}')
    assert sample({"text": " \n"}) == {"sample": empty}
    assert model.requests == []


def test_forty_chunks_run_at_once_and_merge_in_order(node, model, notes):
    parts = [f"part {number:02}" for number in range(40)]
    later_one_answered = threading.Event()

    def respond(request):
        if request.prompt == "part 00":
            assert later_one_answered.wait(30)
        if request.prompt == "part 39":
            later_one_answered.set()
        title = request.prompt if request.prompt >= "part 07" else None
        return {"title": title, "place": None, "skills": [request.prompt]}

    model.respond = respond
    job = node(JOB)({"text": "\n\n".join(parts)})["job"]
    assert job == {"title": "part 07", "skills": parts}
    assert len({call["chunk"] for call in notes.of("model")}) == len(model.requests) == 40


def test_the_merged_answer_is_validated_again(node, model):
    model.respond = lambda request: {"skills": []}
    with pytest.raises(ModelError, match=r"merged from 2 chunks.*'title' is a required"):
        node(JOB)({"text": "part one\n\npart two"})


def test_an_item_found_in_two_chunks_counts_once_where_items_are_unique(node, model):
    model.respond = lambda request: {"title": "a", "skills": ["sql", request.prompt]}
    sample = node(JOB.replace("type: array,", "type: array, uniqueItems: true,"))
    assert sample({"text": "part one\n\npart two"})["job"]["skills"] == [
        "sql",
        "part one",
        "part two",
    ]


@pytest.mark.parametrize("strategy", ["by_paragraph", "by_section", "by_length"])
def test_plain_answers_for_chunks_are_joined_and_no_text_is_lost(node, model, strategy):
    model.respond = lambda request: request.prompt
    chunking = f"chunking: {{strategy: {strategy}, max_chars: 9, overlap_chars: 0}}"
    text = "# 一\n\n没有空格的一个很长的句子。\n\n# Two\n\nmore words"
    answer = node(f'input: text\nprompt: "{{{{ text }}}}"\n{chunking}')({"text": text})["sample"]
    assert "".join(answer.split()) == "".join(text.split())
    assert max(len(request.prompt) for request in model.requests) <= 9


def test_a_failed_chunk_is_named(node, model):
    model.respond = lambda request: Reply(
        "{}", finish="length" if "two" in request.prompt else "stop"
    )
    with pytest.raises(ModelError, match=r"cut off.*chunk 2 of 2"):
        node(JOB)({"text": "part one\n\npart two"})


def test_a_text_past_the_chunk_limit_is_refused_before_any_call(node, model):
    with pytest.raises(PromptError, match="1,000 chunks"):
        node(JOB)({"text": "word " * 1_000_000})
    assert model.requests == []


def test_an_interpreter_without_the_packages_is_told_what_to_install():
    runtime = Path(edgewise.__file__).parents[1]
    code = "from edgewise.nodes import first_of; print('fine'); from edgewise.nodes import Tool"
    done = subprocess.run([sys.executable, "-S", "-c", code], cwd=runtime, capture_output=True)
    assert done.stdout.strip() == b"fine"
    assert b"-m pip install python-dotenv jinja2 jsonschema openai" in done.stderr
