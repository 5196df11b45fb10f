import pytest

from edgewise import END
from edgewise_codegen import (
    AddNode,
    Batch,
    Connect,
    Disconnect,
    Document,
    EditRefused,
    RemoveNode,
    RenameNode,
    SetDefer,
    SetRetry,
    SetTimeout,
    Settings,
)
from tests.codegen.edits.documents import arrows, changed_lines, executed, opened
from tests.codegen.edits.styles import BY_NAME, CHAIN, COMMANDS, CONSTANTS, FUNCTION, PLAIN, STYLES


def log_of(document, text="why?"):
    return executed(document.source()).graph.invoke({"text": text})["log"]


def test_a_new_node_gets_a_typed_function_and_one_line_of_wiring(tmp_path):
    assert changed_lines(opened(tmp_path, PLAIN), AddNode("builder", "audit")) == [
        "+def audit(state: State) -> State:",
        "+    return {}",
        "+",
        "+",
        '+builder.add_node("audit", audit)',
    ]


def test_new_code_takes_the_quotes_indent_and_line_ends_of_the_file(tmp_path):
    document = opened(tmp_path, STYLES["windows"])
    document.apply(AddNode("builder", "audit"))
    document.save()
    data = document.path.read_bytes()
    assert b"State:\r\n\treturn {}\r\n" in data
    assert b"builder.add_node('audit', audit)\r\n" in data
    assert data.startswith(b"\xef\xbb\xbf'''")
    assert data.endswith(b"compile()")
    assert data.count(b"\n") == data.count(b"\r\n")


def test_a_chain_gets_a_link(tmp_path):
    added = changed_lines(opened(tmp_path, CHAIN), AddNode("graph", "again", "think"))
    assert added == ['+    .add_node("again", think)']


@pytest.mark.parametrize(
    ("name", "reason"),
    [("", "empty"), ("read", "already"), (END, "reserved"), ("a:b", '":"'), ("a\nb", "line break")],
)
def test_an_impossible_name_is_refused_with_the_reason(tmp_path, name, reason):
    with pytest.raises(EditRefused, match=reason):
        opened(tmp_path, PLAIN).apply(AddNode("builder", name))


def test_a_name_that_looks_like_code_stays_text(tmp_path):
    document, name = opened(tmp_path, PLAIN), "\"); print('x') #"
    document.apply(RenameNode("builder", "think", name))
    assert ("read", "hard", name) in arrows(document)
    assert log_of(document) == ["read", "think", "answer"]


def test_an_unknown_function_is_refused(tmp_path):
    with pytest.raises(EditRefused, match='has no name "missing"'):
        opened(tmp_path, PLAIN).apply(AddNode("builder", "x", "missing"))


def test_a_rename_leaves_look_alike_strings_and_the_function_alone(tmp_path):
    assert changed_lines(opened(tmp_path, PLAIN), RenameNode("builder", "think", "muse"))[1::2] == [
        '+builder.add_node("muse", think)  # the slow one',
        '-builder.add_edge("think", "answer")',
        '+builder.add_edge("muse", "answer")',
    ]


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize("node", ["read", "think", "answer"])
def test_a_rename_keeps_the_result(tmp_path, style, node):
    document = opened(tmp_path, STYLES[style])
    before = [log_of(document, text) for text in ("hi", "why?")]
    document.apply(RenameNode(document.graphs[0].id, node, "other"))
    assert [log_of(document, text) for text in ("hi", "why?")] == before


def test_a_rename_changes_a_constant_where_it_is_defined(tmp_path):
    lines = changed_lines(opened(tmp_path, CONSTANTS), RenameNode("g", "think", "muse"))
    assert lines == ['-READ, THINK = "read", "think"', '+READ, THINK = "read", "muse"']


def test_a_constant_that_is_also_data_keeps_its_value(tmp_path):
    document = opened(tmp_path, CONSTANTS.replace('["想"]', "[THINK]"))
    document.apply(RenameNode("g", "think", "muse"))
    assert log_of(document)[1] == "think"


def test_a_router_that_answers_from_data_keeps_its_labels(tmp_path):
    text = FUNCTION.replace('"think" if "?" in state["text"] else "answer"', 'state["text"]')
    document = opened(tmp_path, text)
    document.apply(RenameNode("flow", "think", "muse"))
    assert log_of(document, "think") == ["read", "think", "answer"]


def test_a_rename_reaches_other_files_in_one_undo_step(tmp_path):
    (tmp_path / "parts.py").write_text(BY_NAME)
    imports = (
        "from edgewise import StateGraph\nfrom parts import State, answer, pick, read, think\n"
    )
    document = opened(tmp_path, imports + FUNCTION[FUNCTION.index("def build") :])
    document.apply(RenameNode("flow", "think", "muse"))
    document.save()
    parts = (tmp_path / "parts.py").read_text()
    assert 'Literal["answer", "muse"]:\n    return "muse" if' in parts
    assert '["think"]' in parts
    document.undo()
    document.save()
    assert (tmp_path / "parts.py").read_text() == BY_NAME


def test_a_rename_that_would_break_another_graph_is_refused(tmp_path):
    wiring = COMMANDS[COMMANDS.index("builder =") :].replace("builder", "second")
    with pytest.raises(EditRefused, match='"second", which shares this code'):
        opened(tmp_path, COMMANDS + wiring).apply(RenameNode("builder", "think", "muse"))


def test_a_rename_says_when_parallel_writes_change_order(tmp_path):
    document = opened(tmp_path, PLAIN)
    assert document.apply(RenameNode("builder", "think", "aaa")).notices == ()
    document.apply(Batch((Connect("builder", "read", "aaa"), Connect("builder", "read", "answer"))))
    (notice,) = document.apply(RenameNode("builder", "aaa", "think")).notices
    assert '"think" now writes "log" after "answer"' in notice


def test_a_drawn_node_takes_its_function_along_until_someone_writes_it(tmp_path):
    document = Document.new(tmp_path / "new.py")
    empty = document.text
    document.apply(AddNode("builder", "audit"))
    document.apply(RenameNode("builder", "audit", "verify"))
    assert "audit" not in document.text
    document.apply(RemoveNode("builder", "verify"))
    assert document.text == empty
    document.undo()
    document.replace_text(document.text.replace("return {}", "return {}  # later"))
    document.apply(RemoveNode("builder", "verify"))
    assert "def verify" in document.text


def test_removing_a_node_keeps_its_function_and_comments(tmp_path):
    document = opened(tmp_path, PLAIN)
    (notice,) = document.apply(RemoveNode("builder", "think")).notices
    assert 'pick still answers "hard"' in notice
    assert "def think" in document.text
    assert "\n# the slow one\n" in document.text


@pytest.mark.parametrize(
    "body",
    [
        'return Command(update={}, goto="answer")',
        'return Command(goto=["answer"])',
        'goto = "answer"\n    return Command(goto=goto)',
    ],
)
def test_removing_a_node_reaches_gotos_literals_and_interrupt_lists(tmp_path, body):
    document = opened(tmp_path, COMMANDS.replace('return Command(goto="answer")', body))
    document.apply(RemoveNode("builder", "answer"))
    assert '"answer"' not in document.text.partition("def decide")[2]
    assert log_of(document) == ["think", "think"]


def test_a_selection_that_overlaps_is_removed_in_one_step(tmp_path):
    document = opened(tmp_path, PLAIN)
    parts = (RemoveNode("builder", "read"), Disconnect("builder", "read", "think"))
    document.apply(Batch(parts))
    assert arrows(document) == {("think", None, "answer"), ("answer", None, END)}
    assert "START" not in document.text
    assert document.depth == 1


def test_a_batch_that_fails_changes_nothing(tmp_path):
    document = opened(tmp_path, PLAIN)
    with pytest.raises(EditRefused, match='Did you mean "think"'):
        document.apply(Batch((AddNode("builder", "x"), Connect("builder", "x", "thinc"))))
    assert (document.text, document.can_undo) == (PLAIN, False)


def test_a_node_made_by_a_loop_is_locked(tmp_path):
    loop = 'for name in ("x", "y"):\n    builder.add_node(name, read)\ngraph ='
    with pytest.raises(EditRefused, match="loop"):
        opened(tmp_path, PLAIN.replace("graph =", loop)).apply(RemoveNode("builder", "x"))


def test_settings_are_written_read_back_and_cleared(tmp_path):
    document, at = opened(tmp_path, PLAIN), ("builder", "think")
    document.apply(Batch((SetDefer(*at, True), SetRetry(*at, 5, 0.1), SetTimeout(*at, 2.5))))
    assert document.settings(*at) == Settings(True, 5, 0.1, 2.5)
    assert log_of(document) == ["read", "think", "answer"]
    document.apply(Batch((SetRetry(*at, None), SetDefer(*at, False), SetTimeout(*at, None))))
    assert document.text == PLAIN


def test_a_rename_reaches_the_calls_that_run_the_graph(tmp_path):
    runs = (
        'graph.invoke({}, interrupt_before=["think"])\ngraph.update_state(c, {}, as_node="think")\n'
    )
    document = opened(tmp_path, PLAIN + runs)
    document.apply(RenameNode("builder", "think", "muse"))
    assert document.text.endswith(runs.replace("think", "muse"))


def test_a_bare_function_in_a_sequence_becomes_a_pair(tmp_path):
    document = opened(tmp_path, BY_NAME + "b = StateGraph(State).add_sequence([read, think])\n")
    document.apply(RenameNode("b", "think", "muse"))
    assert document.text.endswith('add_sequence([read, ("muse", think)])\n')
