import pytest

from edgewise_codegen import AddPrompt, Batch, EditRefused, Paste, RenameKey, RenameNode
from edgewise_codegen.checks import check_module, check_paths
from edgewise_codegen.files import FileError
from tests.codegen.edits.documents import opened

MODULE = """\
from typing import TypedDict

from edgewise import START, Send, StateGraph
from edgewise.nodes import match_router, prompt_node


class State(TypedDict, total=False):
    text: str
    answer: str
    ask: str


builder = StateGraph(State)
builder.add_node("ask", prompt_node("ask"))
builder.add_edge(START, "ask")
graph = builder.compile()
"""
PLAIN = "name: ask  # mine\noutput: answer\nprompt: Say {{ text }}\n"
ENTRY = 'builder.add_edge(START, "ask")'


@pytest.fixture
def project(tmp_path):
    def project(node_file=PLAIN, module=MODULE):
        (tmp_path / "nodes/ask").mkdir(parents=True)
        (tmp_path / "nodes/ask/node.yaml").write_bytes(node_file.encode())
        return opened(tmp_path, module)

    return project


def on_disk(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes().decode() for path in files}


@pytest.mark.parametrize(
    "marked",
    [
        "input: @  # the text\noutput: answer\nprompt: The text is {{ @ }} {#text#}",
        "\ufeffoutput: answer\r\nprompt:\r\n  user: |  # text\r\n    文本 text {{@|trim}}\r\n",
        "input: '@'\noutput: answer\nprompt: \"text\\n{{\\n@ }} {{ ask.text }} {{ 'text' }}\"\n",
        "output: answer\nprompt:\n  system: '{% if @ %}text{% endif %}'\n  user: >\n   {{\n   @ }}",
        "output: answer\nprompt: a {% raw %}{{ text }}{% endraw %} {{ dict(text=@) }}\n",
        '# coding: questions\noutput: "@"\nprompt: text\noutput_schema: {title: text}\n',
        "{output: answer, prompt: '{{ @ }}', description: text}",
    ],
)
def test_a_key_is_renamed_where_a_node_file_means_it_and_nowhere_else(project, tmp_path, marked):
    document = project(marked.replace("@", "text"))
    before = on_disk(tmp_path)
    assert document.apply(RenameKey("builder", "text", "body")).notices == ()
    assert check_module(document.reading) == []
    assert on_disk(tmp_path) == before
    document.save()
    assert on_disk(tmp_path)["nodes/ask/node.yaml"] == marked.replace("@", "body")
    document.undo()
    document.save()
    assert on_disk(tmp_path) == before


def test_an_output_that_went_by_the_nodes_name_is_written_out(project, tmp_path):
    document = project("version: 2\n# Be kind.\nprompt: Say {{ text }}")
    document.apply(Batch((RenameKey("builder", "ask", "said"), RenameKey("builder", "text", "文"))))
    document.save()
    written = on_disk(tmp_path)["nodes/ask/node.yaml"]
    assert written == "version: 2\noutput: said\n# Be kind.\nprompt: Say {{ 文 }}"
    assert check_paths([tmp_path]) == []


@pytest.mark.parametrize(
    "wiring",
    [
        'match_router("@", ["ask"])',
        'match_router("answer", ["ask"], choice="@")',
        'lambda state: [Send("ask", {"@": "a"}), Send("ask", state)], ["ask"]',
    ],
)
def test_a_key_is_renamed_in_what_leads_to_a_prompt(project, wiring):
    marked = MODULE.replace(ENTRY, f"builder.add_conditional_edges(\n    START, {wiring}\n)")
    document = project(module=marked.replace("@", "text"))
    document.apply(RenameKey("builder", "text", "body"))
    assert document.text == marked.replace("@", "body").replace("text:", "body:")


@pytest.mark.parametrize(
    ("node_file", "more", "reason"),
    [
        (PLAIN + "next: text\n", "", "Correct this first"),
        ("prompt: '{% for body in ask %}{{ text }}{% endfor %}'", "", "cannot be changed safely"),
        ("description: &a '{{ text }}'\nprompt: *a", "", "cannot be changed safely"),
        (PLAIN, 'StateGraph(dict).add_node(prompt_node("ask"))', "flow.py:17 runs it too"),
        (PLAIN, 'def inner(state):\n    return prompt_node("ask")(state)', "flow.py:18 runs it"),
        (PLAIN, 'builder.add_node("b", prompt_node("ask", root="a"))', "Only a run can tell"),
        (PLAIN, 'builder.add_conditional_edges("ask", lambda s: Send("ask", s["ask"]))', "Send"),
    ],
)
def test_a_key_is_not_renamed_if_a_prompt_cannot_follow(project, node_file, more, reason):
    document = project(node_file, MODULE + more)
    with pytest.raises(EditRefused, match=reason):
        document.apply(RenameKey("builder", "text", "body"))
    assert not document.dirty


def test_a_prompt_that_another_module_runs_keeps_its_keys_and_its_folder(project, tmp_path):
    document = project()
    (tmp_path / "other.py").write_text(MODULE)
    with pytest.raises(EditRefused, match=r"other\.py runs it too"):
        document.apply(RenameKey("builder", "text", "body"))
    document.apply(RenameKey("builder", "ask", "unused"))
    assert "other.py" in document.apply(RenameNode("builder", "ask", "say")).notices[0]
    assert list(document.unsaved) == [document.path]


def test_a_prompts_folder_follows_its_node_and_comes_back(project, tmp_path):
    document = project("\ufeffname: ask  # mine\r\nprompt: Say {{ text }}\r\n")
    before = on_disk(tmp_path)
    assert document.apply(RenameNode("builder", "ask", "say it")).notices == ()
    document.save()
    after = on_disk(tmp_path)
    assert 'add_node("say it", prompt_node("say it"))' in after.pop("flow.py")
    moved = '\ufeffname: "say it"  # mine\r\noutput: ask\r\nprompt: Say {{ text }}\r\n'
    assert after == {"nodes/say it/node.yaml": moved}
    assert check_paths([tmp_path]) == []
    document.undo()
    document.save()
    assert on_disk(tmp_path) == before
    assert [folder.name for folder in (tmp_path / "nodes").iterdir()] == ["ask"]


@pytest.mark.parametrize(
    ("name", "more", "file", "reason"),
    [
        ("a/b", "", None, "cannot name a folder"),
        ("say", "", "say/notes.txt", "already a folder"),
        ("say", "", "ask/notes.txt", "other files"),
        ("say", 'builder.add_node("again", prompt_node("ask"))', None, "Another node"),
        ("say", 'route = match_router("text", ["ask"])', None, "flow.py:16 may name"),
    ],
)
def test_a_folder_that_cannot_follow_stays_with_a_notice(
    project, tmp_path, name, more, file, reason
):
    document = project(module=MODULE.replace("graph = builder.compile()", more))
    if file:
        (tmp_path / "nodes" / file).parent.mkdir(exist_ok=True)
        (tmp_path / "nodes" / file).touch()
    (notice,) = document.apply(RenameNode("builder", "ask", name)).notices
    assert notice.startswith("Its prompt stays in nodes/ask/node.yaml.")
    assert reason in notice
    assert list(document.unsaved) == [document.path]


def test_a_move_that_cannot_be_saved_leaves_all_as_it_was(project, tmp_path):
    document = project()
    document.apply(RenameNode("builder", "ask", "say"))
    (tmp_path / "nodes/say").touch()
    before = on_disk(tmp_path)
    with pytest.raises(FileError):
        document.save()
    assert on_disk(tmp_path) == before


def test_undo_keeps_what_was_written_in_a_prompt_since(project, tmp_path):
    document = project(PLAIN + "\nversion: 1\n")
    document.apply(RenameKey("builder", "text", "body"))
    document.save()
    path = tmp_path / "nodes/ask/node.yaml"
    path.write_text(path.read_text().replace("version: 1", "version: 2"))
    document.sync()
    document.undo()
    document.save()
    assert on_disk(tmp_path) == {"flow.py": MODULE, "nodes/ask/node.yaml": PLAIN + "\nversion: 2\n"}


@pytest.mark.parametrize("edited", [False, True])
def test_undoing_a_new_prompt_removes_its_file_unless_that_was_edited(project, tmp_path, edited):
    document, path = project(), tmp_path / "nodes/new/node.yaml"
    prompt = AddPrompt("builder", path, "output: answer\nprompt: hi\n")
    document.apply(Batch((prompt, Paste("builder", MODULE.replace('"ask"', '"new"')))))
    document.save()
    if edited:
        path.write_text(path.read_text() + "# mine\n")
        document.sync()
    document.undo()
    document.save()
    assert (document.text, path.parent.exists()) == (MODULE, edited)
