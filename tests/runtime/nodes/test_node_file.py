import pytest

from edgewise.nodes import NodeFileError, PromptError, prompt_node
from edgewise.nodes.location import find_node
from edgewise.nodes.spec import load_node, node_faults

CLEAN = """\
# 抽取岗位
name: sample
version: 1.10
match:
  keywords: [招聘, 2024, no]  # as people type them
prompt:
  system: |
    你是助手。
    Be brief.
  user: "{{ text }}"
"""


@pytest.mark.parametrize(
    "saved",
    [CLEAN, "\ufeff" + CLEAN, CLEAN.replace("\n", "\r\n"), "---\n" + CLEAN + "domain:\n\n\n"],
    ids=["clean", "bom", "crlf", "empty field"],
)
def test_a_file_loads_however_it_was_saved(write_node, saved):
    spec = load_node(write_node(saved.encode())).spec
    assert spec.version == "1.10"
    assert spec.match.keywords == ("招聘", "2024", "no")
    assert spec.prompt.system == "你是助手。\nBe brief.\n"


@pytest.mark.parametrize("field", ["next: draft", "edges: [a, b]", "goto:", "actions: [save]"])
def test_control_flow_is_refused_with_a_pointer_to_the_graph(write_node, field):
    (fault,) = node_faults(write_node(f"domain: job\nprompt: hi\n{field}\n"))
    assert (fault.code, fault.line) == ("flow-in-yaml", 3)
    assert "graphs/job.py" in fault.message


BOMB = "a: &a [x, x, x, x, x, x, x, x, x]\n" + "".join(
    f"{new}: &{new} [{', '.join([f'*{old}'] * 9)}]\n"
    for old, new in zip("abcdefgh", "bcdefghi", strict=True)
)


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ("prompt: hi\nouput: x", 2, 'Did you mean "output"'),
        ("prompt: hi\nmatch:\n  keyword: [a]", 3, 'Did you mean "keywords"'),
        ("prompt: hi\nmatch:\n  keywords: a", 3, "must be a list"),
        ("prompt: hi\nmatch:\n  priority: 101", 3, "100"),
        ("prompt: hi\nchunking: {max_chars: 10, overlap_chars: 10}", 2, "less than max_chars"),
        ("prompt: hi\nchunking: {strategy: magic}", 2, "by_section"),
        ("prompt: hi\nname: other", 2, 'the folder is "sample"'),
        ("prompt: hi\ninput: text", 2, "never uses its input"),
        ("prompt: hi\nprompt: again", 2, "given twice"),
        ("name: sample", 1, '"prompt" is missing'),
        ("", 1, "Expected fields"),
        ("name: sample\nprompt: !!python/object/apply:os.getcwd []", 2, "!!python/object"),
        ("name: sample\nprompt: {{ text }}", 2, "Put quotes"),
        ("prompt:\n\tuser: hi", 2, "tabs"),
        ("name: sample\nprompt: a\x01", 2, "control character"),
        ("prompt: |\n  fine\n  {{ text | nope }}\n", 3, "nope"),
        ("prompt: hi\noutput_schema:\n  properties:\n    a: {type: text}", 4, "'text'"),
        ("prompt: hi\noutput_schema:\n  $ref: other.json", 3, "not a place in this schema"),
        ("prompt: hi\noutput_schema:\n  pattern: '('", 3, "regex"),
        ("prompt: hi\noutput_schema:\n  maximum: .inf", 3, "JSON"),
        ("prompt: |\n  {% include 'other' %}", 2, "other template files"),
        ("%YAML 1.5\n---\nprompt: hi", 1, "not valid YAML"),
        ("name:\xa0sample\nprompt: hi", 2, "plain colon and space"),
        pytest.param(BOMB, 1, "limits", id="aliases"),
        pytest.param("- " * 3000, 1, "levels", id="deep"),
        pytest.param("#" * 200_001, 1, "200 kB", id="large"),
        ("prompt: 你好".encode("gbk"), 1, "UTF-8"),
    ],
)
def test_a_mistake_is_named_with_its_file_and_line(write_node, text, line, words):
    path = write_node(text)
    with pytest.raises(NodeFileError) as raised:
        load_node(path)
    assert str(raised.value).startswith(f"{path}:{line}: ")
    assert words in str(raised.value)


def test_checking_a_file_evaluates_nothing_in_its_prompt(write_node):
    assert node_faults(write_node('prompt: "{{ 9 ** (9 ** (9 ** 9)) }}"')) == []


def test_anchors_merges_and_a_bare_null_type_work_in_a_schema(write_node):
    path = write_node("""
        prompt: hi
        output_schema:
          properties:
            a: &short {type: [string, null], maxLength: 5}
            b: {<<: *short, maxLength: 9, default: null}
    """)
    wanted = {"type": ["string", "null"], "maxLength": 9, "default": None}
    assert load_node(path).spec.output_schema["properties"]["b"] == wanted


def test_a_module_finds_nodes_beside_its_graphs_folder_without_a_root_mark(write_node, tmp_path):
    path = write_node("prompt: hi\noutput: result")
    (tmp_path / "edgewise.toml").unlink()
    assert find_node(tmp_path / "graphs" / "job.py", "sample") == path
    assert find_node(tmp_path, "../nodes/sample") is None


def test_an_unknown_node_is_answered_with_the_nearest_name(write_node, tmp_path):
    write_node("prompt: hi")
    with pytest.raises(PromptError, match='Did you mean "sample"'):
        prompt_node("sampel", root=tmp_path)
