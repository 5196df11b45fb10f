"""An answer that a test rules out is neither drawn nor reported."""

import pytest

from edgewise_codegen.checks import check_graph
from tests.codegen.read.snippets import drawn, read

MODULE = """
def pick(state):
    if state["text"]:
        return "b"
    return %s

def a(state):
    %s

g = StateGraph(State).add_node(a).add_node(b).add_node(c).add_edge(START, "a").add_edge("b", "c")
"""
GO = "\n    return Command(goto=to)"


@pytest.mark.parametrize(
    ("spare", "body"),
    [
        ('"FINISH"', 'to = pick(state)\n    if to == "FINISH": to = END' + GO),
        ('"FINISH"', 'to = pick(state)\n    to = END if to == "FINISH" else to' + GO),
        (
            '"Finish"',
            'to = pick(state)\n    if state["log"] or to.lower() == "finish": to = END' + GO,
        ),
        (
            '"FINISH"',
            'to = pick(state)\n    if to not in ("b", "c"): return Command(goto=END)' + GO,
        ),
        ('"FINISH"', 'to = pick(state)\n    match to:\n        case "FINISH" | "": to = END' + GO),
        ('""', "if not (to := pick(state)): to = END" + GO),
        ('""', "to = pick(state) or END" + GO),
    ],
)
def test_a_name_that_is_replaced_before_it_is_returned_is_no_edge(tmp_path, spare, body):
    graph = read(tmp_path, MODULE % (spare, body))
    assert drawn(graph) == {"START>a", "a!b", "a!END", "b>c"}
    assert check_graph(graph) == []


@pytest.mark.parametrize("test", ['to == "FINISH" and state["log"]', "is_done(to)"])
def test_a_name_that_may_get_past_a_test_is_reported(tmp_path, test):
    graph = read(tmp_path, MODULE % ('"FINISH"', f"to = pick(state)\n    if {test}: to = END{GO}"))
    assert [problem.code for problem in check_graph(graph)] == ["unknown-node"]


@pytest.mark.parametrize(
    "body",
    [
        'found = look(state)\n    return {} if "error" in found else found',
        'found = look(state)\n    if found.get("error"): return {}\n    return found',
        'out = {}\n    for key in ("text", "error"):\n        if key in state: out[key] = ""\n'
        "    return out",
    ],
)
def test_a_key_that_a_test_keeps_from_being_returned_is_no_error(tmp_path, body):
    look = 'def look(state):\n    return {"error": state["text"]} if state["log"] else {"text": ""}'
    graph = read(tmp_path, look + MODULE % ("None", body) + 'g.add_edge("a", "b")')
    assert check_graph(graph) == []
