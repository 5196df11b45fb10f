"""A rename reaches all that depends on the name, so the module still gives its result."""

import pytest

from edgewise_codegen import Disconnect, EditRefused, RemoveNode, RenameKey, RenameLabel, RenameNode
from edgewise_codegen.checks import check_module
from tests.codegen.edits.documents import arrows, executed, opened

MODULE = """\
from typing import Annotated, Literal, TypedDict
from edgewise import END, START, Command, Send, StateGraph, append

class State(TypedDict, total=False):
    text: str
    log: Annotated[list, append]

%s

g = StateGraph(State)
g.add_node("a", a)
g.add_node("b", lambda state: {"log": state["text"]})
g.add_edge(START, "a")
%s
graph = g.compile()
result = graph.invoke({"text": "hi"})["log"]
"""
IDLE = "def a(state): return {}\n"
ROUTED = 'g.add_conditional_edges("a", r)'
PICK = """\
def pick(s): return "b" if s else END
def a(state): return {"log": pick(state)}
def r(state): return pick(state)"""
SENDS = IDLE + 'def r(state)%s: return [Send("b", {"text": t}) for t in state["text"]]'
RENAME, RENAME_KEY = RenameNode("g", "b", "z"), RenameKey("g", "text", "body")


@pytest.mark.parametrize(
    ("functions", "wiring", "edit"),
    [
        (
            IDLE + 'def r(s):\n to = "b" if s else END\n assert to == "b"\n return to',
            ROUTED,
            RENAME,
        ),
        (
            'def a(s):\n to = "b" if s else END\n assert to in ("b",)\n return Command(goto=to)',
            "",
            RENAME,
        ),
        (PICK, ROUTED, RENAME),
        (SENDS % "", ROUTED, RENAME_KEY),
        ('def h(s): return s["text"]\ndef a(state): return {"log": h(state)}', "", RENAME_KEY),
        (
            'def h(s): return s.get("text")\ndef a(state): return {"log": h({"text": 1})}',
            "",
            RENAME_KEY,
        ),
    ],
)
def test_a_rename_keeps_the_result(tmp_path, functions, wiring, edit):
    document = opened(tmp_path, MODULE % (functions, wiring))
    expected = executed(document.text).result
    document.apply(edit)
    assert executed(document.text).result == expected


def test_a_renamed_label_that_is_also_data_gives_a_notice(tmp_path):
    document = opened(tmp_path, MODULE % (PICK, 'g.add_conditional_edges("a", r, {"b": "b"})'))
    (notice,) = document.apply(RenameLabel("g", "a", "r", "b", "yes")).notices
    assert "flow.py:9" in notice


def test_a_key_left_behind_is_told_of_though_a_node_has_its_name(tmp_path):
    functions = 'def a(state):\n    copy = state | {}\n    return {"log": copy["text"]}'
    document = opened(tmp_path, MODULE % (functions, 'g.add_node("text", a)'))
    (notice,) = document.apply(RENAME_KEY).notices
    assert "at flow.py:10." in notice


def test_a_rename_reaches_the_files_that_only_run_the_graph(tmp_path):
    (tmp_path / "pyproject.toml").touch()
    (tmp_path / "tests").mkdir()
    user = tmp_path / "tests/test_flow.py"
    text = (
        "from flow import graph\r\nfrom other import second\r\n"
        "graph.invoke('b', interrupt_before=['%(name)s'])\r\n"
        "graph.update_state({}, {}, '%(name)s')\r\n"
        "second.update_state({}, {}, as_node='b')\r\n"
    )
    user.write_bytes((text % {"name": "b"}).encode())
    document = opened(tmp_path, MODULE % (IDLE, ""))
    document.apply(RENAME)
    document.save()
    assert user.read_bytes().decode() == text % {"name": "z"}
    document.undo()
    document.save()
    assert user.read_bytes().decode() == text % {"name": "b"}


@pytest.mark.parametrize(
    ("functions", "wiring"),
    [
        (SENDS % "", ROUTED),
        (SENDS % ' -> Literal["b"]', ROUTED),
        (SENDS % "", 'g.add_conditional_edges("a", r, ["b", END])'),
        (SENDS % "", 'g.add_conditional_edges("a", r, {"each": "b"})'),
        ('def a(state) -> Command[Literal["b"]]: return Command(goto=Send("b", state))', ""),
    ],
)
def test_removing_the_target_of_a_send_leaves_the_send_as_a_problem(tmp_path, functions, wiring):
    document = opened(tmp_path, MODULE % (functions, wiring))
    with pytest.raises(EditRefused, match="sends to"):
        document.apply(Disconnect("g", "a", "b"))
    (notice,) = document.apply(RemoveNode("g", "b")).notices
    assert 'still sends to "b"' in notice
    assert ("a", None, "b") in arrows(document)
    assert [problem.code for problem in check_module(document.reading)] == ["unknown-node"]
    assert executed(document.text.rpartition("result")[0]).graph
