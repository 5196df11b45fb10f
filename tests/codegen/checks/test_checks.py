"""Each check finds its fault at its line, its fix removes it, and working code is left alone."""

from pathlib import Path

import pytest

from edgewise_codegen.checks import check_module, check_paths
from edgewise_codegen.document import Document
from edgewise_codegen.edits.kinds import Batch
from edgewise_codegen.read import read_module
from tests.codegen.read.snippets import line_of, write


def module(folder, wiring, functions=""):
    """Nodes a, b and c, which `functions` may define anew. `a>b` stands for an edge."""
    lines = [functions, "g = StateGraph(State)", *(f'g.add_node("{n}", {n})' for n in "abc")]
    for part in wiring:
        source, arrow, target = part.partition(">")
        ends = [end if end.isupper() else f'"{end}"' for end in (source, target)]
        lines.append(f"g.add_edge({', '.join(ends)})" if arrow else f"g.{part}")
    return write(folder, "\n".join([*lines, "graph = g.compile()\n"]))


LINE = ["START>a", "a>b", "b>c"]
FORK = ["START>a", "a>b", "a>c"]
ROUTED = ["START>a", 'add_conditional_edges("a", r, {"x": "b", "y": "c"})']
PICKS_ONE = 'def r(state):\n    return "x" if state else "y"'
BOTH_WRITE = 'def b(state):\n    return {"text": "b"}\ndef c(state):\n    return {"text": "c"}'
IN_PLACE = 'def %s(state):\n    %sstate["text"] = "%s"\n    return state\n'
GOES = 'def a(state):\n    return Command(goto="b" if state else END)'
MAPS = 'def r(state):\n    return [Send("b", x) for x in state["log"]]\n'
MAPPED = ["START>a", 'add_conditional_edges("a", r, ["b"])', "b>c"]

# A fault: its code, the wiring, the functions, and a fragment of the line that is reported.
FAULTS = [
    ("unknown-node", [*LINE, "c>audit"], "", '"audit"'),
    ("unknown-node", LINE, 'def c(state):\n    return Command(goto="z" if state else END)', '"z"'),
    ("unknown-node", [*LINE, 'add_conditional_edges("c", a, {"x": "END"})'], "", '"END"'),
    ("no-entry", ["a>b", "b>c"], "", "g = StateGraph"),
    ("endless-loop", [*LINE, "c>b"], "", '("c", "b")'),
    ("unmapped-route", ROUTED, 'def r(state):\n    return "x" if state else "z"', '"z"'),
    (
        "unmapped-route",
        ["START>a", 'add_conditional_edges("a", r)', "b>c"],
        'def r(state) -> Literal["b"]:\n    return "b" if state else END',
        "else END",
    ),
    ("unknown-key", LINE, 'def b(state):\n    return {"texts": ""}', '"texts"'),
    ("unknown-key", LINE, 'def b(state):\n    return Command(update={"score": 1})', '"score"'),
    ("write-conflict", FORK, BOTH_WRITE, '"text": "c"'),
    (
        "write-conflict",
        ROUTED,
        f'def r(state):\n    return ["x", "y"]\n{BOTH_WRITE}',
        '"text": "c"',
    ),
    ("write-conflict", FORK, IN_PLACE % ("b", "", "b") + IN_PLACE % ("c", "", "c"), '= "c"'),
    ("write-conflict", MAPPED, MAPS + BOTH_WRITE, '"text": "b"'),
    (
        "starved-join",
        [*ROUTED, 'add_node("d", a)', 'add_edge(["b", "c"], "d")'],
        PICKS_ONE,
        '["b", "c"]',
    ),
    ("unreachable-node", ["START>a", "a>b"], "", 'add_node("c"'),
    ("runs-twice", [*FORK, "b>c"], "", 'add_node("c"'),
    ("goto-and-edge", ["START>a", "a>c"], GOES, '("a", "c")'),
    ("static-goto", ["START>a", "b>c"], 'def a(state):\n    return Command(goto="b")', "goto="),
    ("stale-annotation", ROUTED, PICKS_ONE.replace("):", ') -> Literal["x", "z"]:'), "def r"),
    (
        "stale-annotation",
        ["START>a", "b>c"],
        GOES.replace("):", ') -> Command[Literal["b"]]:'),
        "-> Command",
    ),
]


@pytest.mark.parametrize(("code", "wiring", "functions", "fragment"), FAULTS)
def test_a_fault_is_reported_once_at_its_line(tmp_path, code, wiring, functions, fragment):
    path = module(tmp_path, wiring, functions)
    problems = check_module(read_module(path))
    assert [(problem.code, problem.line) for problem in problems] == [
        (code, line_of(path, fragment))
    ]


@pytest.mark.parametrize(("code", "wiring", "functions"), [fault[:3] for fault in FAULTS])
def test_a_fix_removes_its_fault(tmp_path, code, wiring, functions):
    document = Document.open(module(tmp_path, wiring, functions))
    (problem,) = check_module(document.reading)
    document.apply(Batch(problem.fix.edits))
    assert code not in {problem.code for problem in check_module(document.reading)}


SENDS = 'def b(state): return {"text": "b"}\ndef r(state):\n'
WORKING = {
    "a Send for the first item": (
        MAPPED,
        SENDS + '    return [Send("b", x) for x in state["log"][:1]]',
    ),
    "the first of many Sends": (
        MAPPED,
        SENDS + '    return [Send("b", x) for x in state["log"]][:1]',
    ),
    "a loop of Sends that is left": (
        MAPPED,
        SENDS + '    out = []\n    for x in state["log"]:\n'
        '        out.append(Send("b", x))\n        break\n    return out',
    ),
    "names that a test thins out": (
        ["START>a", 'add_conditional_edges("a", r)'],
        'def r(state): return [n for n in ["b", "c", "z"] if n in state["log"]]',
    ),
    "an update that its flag rules out": (
        LINE,
        'def attempt(s): return (False, {"error": 1}) if s else (True, {"text": ""})\n'
        "def a(state):\n    ok, update = attempt(state)\n    return update if ok else {}",
    ),
    "a reducer from a later base": (
        FORK,
        "class Adds(TypedDict):\n    text: Annotated[str, operator.add]\n"
        "class Plain(TypedDict):\n    text: str\n"
        f"class State(Plain, Adds): pass\n{BOTH_WRITE}",
    ),
    "a loop that pauses": ([*LINE, "c>b"], 'def c(state): return {"text": interrupt("?")}'),
    "a loop that may pause in a helper": (
        [*LINE, "c>b"],
        'def ask(): return interrupt("?")\ndef c(state): return {"text": ask()}',
    ),
    "a loop with a breakpoint": ([*LINE, "c>b", 'compile(interrupt_before=["b"])'], ""),
    "writes on branches that exclude each other": (ROUTED, f"{PICKS_ONE}\n{BOTH_WRITE}"),
    "parallel writes with a reducer": (FORK, BOTH_WRITE.replace("text", "log")),
    "parallel writes that are conditional": (
        FORK,
        BOTH_WRITE.replace('"c"}', '"c"} if state else {}'),
    ),
    "changes in place that are conditional": (
        FORK,
        IN_PLACE % ("b", "", "b") + IN_PLACE % ("c", "if state: ", "c"),
    ),
    "one Send to each of several nodes": (
        ["START>a", 'add_conditional_edges("a", r, ["b", "c"])'],
        'def r(state): return [Send(n, state) for n in ("b", "c") if n in state]\n'
        'def b(state): return {"text": ""}',
    ),
    "uneven branches with a join": (
        [*FORK, 'add_node("d", a)', "c>d", 'add_node("e", a)', 'add_edge(["b", "d"], "e")'],
        "",
    ),
    "uneven branches with defer": ([*LINE, 'add_node("d", a, defer=True)', "a>d", "c>d"], ""),
    "a join after a router that picks both": (
        [*ROUTED, 'add_node("d", a)', 'add_edge(["b", "c"], "d")'],
        'def r(state): return ["x", "y"] if state else "x"',
    ),
    "a join whose sources take turns in a loop": (
        [*ROUTED, "b>a", 'add_node("d", a)', 'add_edge(["b", "c"], "d")'],
        PICKS_ONE,
    ),
    "a shared router with narrower tables": (
        [
            "START>a",
            'add_conditional_edges("a", r, {"x": "b"})',
            'add_conditional_edges("b", r, {"y": "c"})',
        ],
        PICKS_ONE,
    ),
    "an answer that is tested before it is returned": (
        ROUTED,
        'def r(state):\n    way = state.get("text") or "none"\n'
        '    return way if way != "none" else "x"',
    ),
    "a key of a node's own input class": (
        LINE,
        'class Own(TypedDict):\n    n: int\ndef a(state): return {"n": 1}\ndef b(state: Own): pass',
    ),
    "a key that LangGraph hands only to the node's router": (
        ROUTED,
        'def a(state): return {"next": "x"}\ndef r(state): return state["next"]',
    ),
    "a key that is taken out again": (
        LINE,
        'def a(state):\n    update = {"scratch": 1}\n    update.pop("scratch")\n    return update',
    ),
    "a decorator that may change the result": (
        LINE,
        'from tracing import adapt\n@adapt\ndef a(state): return {"result": 1}',
    ),
    "a node from a library, which may jump": (["START>a", "a>b"], "from agents import b"),
    "wiring that a plug-in may complete": (
        ["a>elsewhere", "add_node(plugin.name, a)"],
        "import plugin",
    ),
    "a router that was just drawn": (ROUTED, 'def r(state) -> Literal["x", "y"]: return "x"'),
}


@pytest.mark.parametrize("case", WORKING)
def test_code_that_may_work_has_no_problem(tmp_path, case):
    assert check_module(read_module(module(tmp_path, *WORKING[case]))) == []


def test_a_loop_through_a_fork_and_its_join_never_ends(tmp_path):
    path = module(tmp_path, [*FORK, 'add_edge(["b", "c"], "a")'])
    (problem,) = check_module(read_module(path))
    assert (problem.code, problem.line) == ("endless-loop", line_of(path, '["b", "c"]'))


def test_a_loop_through_a_join_ends_if_one_branch_runs_only_once(tmp_path):
    path = module(tmp_path, ["START>a", "START>c", "a>b", 'add_edge(["b", "c"], "a")'])
    assert "endless-loop" not in {problem.code for problem in check_module(read_module(path))}


def test_a_misspelt_key_is_offered_the_nearest_one(tmp_path):
    path = module(tmp_path, LINE, 'def b(state): return {"texts": ""}')
    (problem,) = check_module(read_module(path))
    assert problem.message == 'b writes "texts", which State does not have. Did you mean "text"?'


def test_the_examples_have_no_problem():
    assert check_paths([Path(__file__).parents[3] / "assets/edgewise_assets/examples"]) == []


def test_a_router_that_other_graphs_share_may_have_answers_that_this_table_lacks(tmp_path):
    write(tmp_path, 'def general(state): return state["text"] or "help"', "routers.py")
    functions = f"""from routers import general\n{PICKS_ONE}
other = StateGraph(State).add_conditional_edges(START, r, {{"y": END}})"""
    narrow = [
        f'add_conditional_edges("{n}", {r}, {{"x": "c"}})'
        for n, r in (("a", "r"), ("b", "general"))
    ]
    assert (
        check_module(
            read_module(
                module(
                    tmp_path,
                    ["START>a", "c>END", *narrow, 'add_conditional_edges("a", a, ["b"])'],
                    functions,
                )
            )
        )
        == []
    )


def test_a_module_saved_as_utf_16_is_not_passed_over(tmp_path):
    path = module(tmp_path, LINE)
    path.write_text(path.read_text(), encoding="utf-16")
    assert [problem.code for problem in check_paths([tmp_path])] == ["unreadable"]
