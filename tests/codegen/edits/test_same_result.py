"""An edit that is not meant to change a result keeps it, or says what it could not follow."""

import pytest

from edgewise.graph.topology import Edge
from edgewise_codegen import (
    AddLabel,
    Disconnect,
    EditRefused,
    Extract,
    InsertNode,
    RenameKey,
    RenameLabel,
    RenameNode,
)
from tests.codegen.edits.documents import executed, opened

MODULE = """\
from dataclasses import dataclass, replace
from typing import Annotated, Literal, TypedDict
from pydantic import BaseModel, field_validator
from edgewise import END, START, Command, InMemorySaver, Send, StateGraph, append

class State(TypedDict, total=False):
    text: str
    log: Annotated[list, append]

def a(state): return {{}}
def b(state): return {{"log": "done"}}
{functions}

g = StateGraph(State)
g.add_node("a", a)
g.add_node("b", b)
g.add_edge(START, "a")
{wiring}
graph = g.compile(InMemorySaver())
config = {{"configurable": {{"thread_id": "t"}}}}
{run}
"""
RUN = 'result = graph.invoke({"text": "b"}, config)["log"]'
MODEL = "class State(BaseModel):\n text: str = ''\n log: Annotated[list, append] = []\n"
RECORD = "@dataclass\nclass State:\n text: str = ''\n log: str = ''\n"
SHOWS = "\ndef b(state): return {'log': state.text}"
ROUTED = 'g.add_conditional_edges("a", r%s)'
FROM_STATE = 'def a(state) -> Command[Literal["a", "b"]]: return Command(goto=state["text"])'
ALSO_DATA = (
    'def a(state):\n to = "b" if state else END\n return Command(goto=to, update={"log": to})'
)
ANY_NODE = {"functions": 'def r(state): return state["text"] or END', "wiring": ROUTED % ""}
GOTO, ROUTE = Edge("a", "b", "goto"), Edge("a", "b", "route", "b")
RENAME, RENAME_KEY = RenameNode("g", "b", "z"), RenameKey("g", "text", "body")
EXTRACT = Extract("g", ("b",), "part")


def module(folder, functions="", wiring='g.add_edge("a", "b")', run=RUN):
    return opened(folder, MODULE.format(functions=functions, wiring=wiring, run=run))


@pytest.mark.parametrize(
    ("edit", "parts"),
    [
        *(
            (RENAME_KEY, {"functions": functions})
            for functions in [
                'def b(state):\n own = dict(state)\n return {"log": own["text"]}',
                'def b(state):\n own = {**state, "text": "x"}\n return {"log": own["text"]}',
                'def b(state):\n out = {"text": "x"}\n out["log"] = out["text"]\n return out',
                'def b(state): return {"log": [state["text"] for state in [{"text": 1}]]}',
                'def b(state):\n match state:\n  case {"text": text}: return {"log": text}',
                MODEL + "def a(state): return State(text='new')" + SHOWS,
                MODEL + "def a(state): return state.model_copy(update={'text': 'new'})" + SHOWS,
                MODEL + " @field_validator('text')\n def loud(cls, v): return v.upper()" + SHOWS,
                RECORD + " def __post_init__(self): self.text += '!'" + SHOWS,
                RECORD + "def a(state): return replace(state, text='new')" + SHOWS,
            ]
        ),
        (RENAME_KEY, {"run": 'given = {"text": "b"}\nresult = graph.invoke(given, config)["log"]'}),
        (RENAME_KEY, {"run": 'result = graph.invoke(State(text="b"), config)["log"]'}),
        (RENAME, {"run": RUN + '\nresult = graph.invoke(Command(goto="b"), config)'}),
        (
            RENAME,
            {"run": 'STOPS = ["b"]\nresult = graph.invoke({}, config, interrupt_before=STOPS)'},
        ),
        (
            InsertNode("g", ROUTE, "between"),
            {
                "functions": 'TEAM = ["b"]\ndef r(state): return (TEAM + ["b"])[len(state["log"])]',
                "wiring": ROUTED % ", TEAM",
            },
        ),
        (
            InsertNode("g", GOTO, "between"),
            {
                "functions": 'def a(state):\n to = "b" if state else END\n'
                ' return Command(goto=to, update={"log": to == "b"})',
                "wiring": "",
            },
        ),
    ],
)
def test_the_result_is_kept(tmp_path, edit, parts):
    document = module(tmp_path, **parts)
    expected = executed(document.text).result
    document.apply(edit)
    assert executed(document.text).result == expected


@pytest.mark.parametrize(
    ("edit", "parts", "notice"),
    [
        (RENAME, {"functions": FROM_STATE, "wiring": ""}, "works out its goto"),
        (RENAME, {"run": 'result = [u["b"] for u in graph.stream({}, config)]'}, "at flow.py:21"),
        (EXTRACT, {"run": 'result = "b" in graph.get_state(config).next'}, "at flow.py:"),
        (InsertNode("g", GOTO, "z"), {"functions": ALSO_DATA, "wiring": ""}, 'now gets "z"'),
        (Disconnect.of("g", GOTO), {"functions": FROM_STATE, "wiring": ""}, 'no longer gives "b"'),
        (AddLabel("g", "a", "r", "again", "a"), ANY_NODE, "now has a table"),
        (
            RENAME_KEY,
            {"functions": 'def h(text="", **rest): pass\ndef b(state): return h(**state)'},
            "at flow.py:12",
        ),
        (
            RenameLabel("g", "a", "r", "x", "y"),
            {
                "functions": 'def r(state): return "x"\ndef b(state): return {"log": r(state)}',
                "wiring": ROUTED % ', {"x": "b"}',
            },
            "at flow.py:13",
        ),
        (
            RenameLabel("g", "a", "r", "x", "y"),
            {
                "functions": 'def r(state): return "x"\nWAYS = {"x": "b"}\nFIRST = WAYS["x"]',
                "wiring": ROUTED % ", WAYS",
            },
            "at flow.py:14",
        ),
    ],
)
def test_what_the_edit_cannot_follow_gets_a_notice(tmp_path, edit, parts, notice):
    (given,) = module(tmp_path, **parts).apply(edit).notices
    assert notice in given


@pytest.mark.parametrize(
    ("edit", "parts", "reason"),
    [
        (InsertNode("g", GOTO, "z"), {"functions": FROM_STATE, "wiring": ""}, "only declares"),
        (InsertNode("g", Edge("a", "__end__", "route", "__end__"), "z"), ANY_NODE, "shut"),
        (EXTRACT, {"functions": FROM_STATE, "wiring": ""}, "works out its goto"),
        (EXTRACT, {"functions": ALSO_DATA, "wiring": ""}, "also uses it"),
        (EXTRACT, {"run": 'graph.update_state(config, {}, as_node="b")'}, "would be gone"),
    ],
)
def test_an_edit_that_would_break_the_run_is_refused(tmp_path, edit, parts, reason):
    with pytest.raises(EditRefused, match=reason):
        module(tmp_path, **parts).apply(edit)


def test_a_key_that_an_importer_still_reads_gets_a_notice(tmp_path):
    (tmp_path / "main.py").write_text('from flow import graph\nprint(graph.invoke({})["text"])\n')
    (notice,) = module(tmp_path).apply(RENAME_KEY).notices
    assert "at main.py:2." in notice
