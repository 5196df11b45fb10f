import os
import subprocess
import sys
from random import Random

import pytest

from edgewise_codegen.checks import check_paths
from edgewise_codegen.export.project import ExportRefused, export_module
from edgewise_codegen.read import find_graph, read_module
from edgewise_editor.examples import copy_example, find_example
from tests.codegen.export.modules import ONE_NODE, one_node, result, write
from tests.runtime.random_graphs import UNATTENDED, random_graph

SEEDS = range(int(os.environ.get("EXPORT_SEEDS", 12)))
WITHOUT_EDGEWISE = "import sys; sys.modules['edgewise'] = None\n"


def same_result(path, input=None, answers=()):
    out, back = path.with_name("there.py"), path.with_name("back.py")
    export_module(path, "langgraph", out)
    ours = result(path, input, answers)
    assert "edgewise" not in out.read_text("utf-8-sig")
    assert result(out, input, answers) == ours
    return ours, out, back


def round_trip(path, input=None, answers=()):
    ours, out, back = same_result(path, input, answers)
    export_module(out, "edgewise", back)
    assert "langgraph" not in back.read_text("utf-8-sig")
    assert result(back, input, answers) == ours
    return ours


def test_triage_gives_the_same_result_and_comes_back_unchanged(tmp_path):
    path = copy_example(find_example("triage"), tmp_path)
    state = round_trip(path, {"email": "a crash"}, ["revise", "approve"])
    assert state["log"] == ["classified as bug", "ticket filed", "drafted", "drafted", "sent"]
    assert path.with_name("back.py").read_text() == path.read_text()


def test_an_export_is_drawn_like_its_source_and_passes_the_checks(tmp_path):
    path = copy_example(find_example("subgraphs"), tmp_path)
    export_module(path, "langgraph", out := tmp_path / "out.py")
    assert find_graph(read_module(out)).topology == find_graph(read_module(path)).topology
    assert check_paths([out]) == []


@pytest.mark.parametrize(
    ("state", "returns", "expected"),
    [
        ('class State(TypedDict):\n k: Annotated[list, operator.add, "doc"]', "[2]", [1, 2]),
        ("class State(TypedDict):\n k: Annotated[list, append]", "[2, Remove(1)]", [2]),
        ("class State(TypedDict):\n k: Annotated[list, append]", "'text'", [1, "text"]),
        (
            "@dataclass\nclass State:\n"
            " k: Annotated[list, operator.add] = field(default_factory=lambda: [0])",
            "[2]",
            [0, 1, 2],
        ),
        (
            "from pydantic import BaseModel\nclass State(BaseModel):\n"
            " k: Annotated[list, append] = [0]",
            "2",
            [0, 1, 2],
        ),
    ],
)
def test_reducers_keep_their_effect(tmp_path, state, returns, expected):
    path = write(tmp_path / "m.py", one_node(state, f'{{"k": {returns}}}'))
    assert round_trip(path, {"k": [1]}) == {"k": expected}


@pytest.mark.parametrize("type", ["list | None", "Any", "str"])
def test_the_first_write_goes_through_the_reducer(tmp_path, type):
    state = f"class State(TypedDict):\n k: Annotated[{type}, append]\n u: Annotated[Any, merge]"
    assert round_trip(write(tmp_path / "m.py", one_node(state, '{"k": "x"}'))) == {"k": ["x"]}


def test_messages_stay_dicts(tmp_path):
    body = one_node("class State(MessagesState): ...", '{"messages": [("ai", "hi")]}')
    assert round_trip(write(tmp_path / "m.py", body), {"messages": "yo"})["messages"] == [
        {"role": "user", "content": "yo"},
        {"role": "assistant", "content": "hi"},
    ]


def test_a_reducer_that_mutates_is_applied_once(tmp_path):
    state = """
        def grow(old, new):
            old.extend(new)
            return old
        class State(TypedDict):
            k: Annotated[list, grow]
    """
    router = 'builder.add_conditional_edges("a", lambda state: END, [END])\ngraph ='
    body = one_node(state, '{"k": [1]}').replace("graph =", router)
    assert round_trip(write(tmp_path / "m.py", body)) == {"k": [1]}


def test_a_pause_is_not_swallowed(tmp_path):
    state = """
        class State(TypedDict):
            k: str
        def ask():
            return interrupt("?")
        def careful():
            try:
                return ask()
            except Exception:
                return "swallowed"
    """
    path = write(tmp_path / "m.py", one_node(state, '{"k": careful()}'))
    assert round_trip(path, {}, ["yes"]) == {"k": "yes"}


ASKS = "class State(TypedDict):\n k: str\ndef ask(): return interrupt('?')\n"
CAREFUL = "def careful():\n try: return %s\n except%s: return 'swallowed'"


@pytest.mark.parametrize(
    ("functions", "expected"),
    [
        ("WAYS = {1: ask}\n" + CAREFUL % ("WAYS[1]()", " Exception"), "yes"),
        (
            "class Safe:\n def __init__(self, f): self.f = f\n def __call__(self):\n"
            "  try: return self.f()\n  except Exception: return 'swallowed'\ncareful = Safe(ask)",
            "yes",
        ),
        (
            "import contextlib\n@contextlib.contextmanager\ndef safe():\n try: yield\n"
            " except Exception: pass\ndef careful():\n with safe(): return ask()",
            "yes",
        ),
        (CAREFUL % ("ask()", ""), "swallowed"),
    ],
)
def test_a_guard_at_a_distance_does_what_it_did(tmp_path, functions, expected):
    path = write(tmp_path / "m.py", one_node(ASKS + functions, '{"k": careful()}'))
    assert round_trip(path, {}, ["yes"] if expected == "yes" else []) == {"k": expected}


@pytest.mark.parametrize(
    "reducer",
    [
        "keep = max",
        "def keep(old, new, most=5): return (old + new)[-most:]",
        "class Keep:\n def __call__(self, old, new):\n  old += new\n  return old\nkeep = Keep()",
    ],
)
def test_any_callable_serves_as_a_reducer(tmp_path, reducer):
    state = f"{reducer}\nclass State(TypedDict):\n k: Annotated[list, keep]"
    router = 'builder.add_conditional_edges("a", lambda state: END, [END])\ngraph ='
    body = one_node(state, '{"k": [1]}').replace("graph =", router)
    assert round_trip(write(tmp_path / "m.py", body)) == {"k": [1]}


def test_a_decorators_wrapper_still_gets_its_config(tmp_path):
    state = "class State(TypedDict):\n k: int\n"
    state += "def logged(f):\n def run(state, config: dict): return f(state)\n return run"
    body = one_node(state, '{"k": 1}').replace("def a(", "@logged\ndef a(")
    assert round_trip(write(tmp_path / "m.py", body)) == {"k": 1}


@pytest.mark.filterwarnings("ignore:The .config. parameter")
def test_a_config_that_partial_gives_stays_that_one(tmp_path):
    state = "from functools import partial\nclass State(TypedDict):\n k: int"
    body = one_node(state, '{"k": config["k"]}').replace("a(state)", "a(state, config: dict)")
    body = body.replace('"a", a)', '"a", partial(a, config={"k": 1}))')
    assert round_trip(write(tmp_path / "m.py", body)) == {"k": 1}
    with pytest.raises(ExportRefused, match="replaces the config"):
        same_result(write(tmp_path / "m.py", body.replace("config: dict", "config")))


def test_a_decorator_with_a_wrapper_of_each_kind_leaves_a_node_sync(tmp_path):
    state = """
        import inspect
        class State(TypedDict):
            k: int
        def logged(f):
            async def arun(state): return await f(state)
            def run(state): return f(state)
            return arun if inspect.iscoroutinefunction(f) else run
    """
    body = one_node(state, '{"k": 1}').replace("def a(", "@logged\ndef a(") + "graph.invoke({})"
    assert round_trip(write(tmp_path / "m.py", body)) == {"k": 1}


def nested_module(rng):
    """Three levels of graphs that share keys with every kind of reducer, and write at random."""
    writes = [
        '"log": ["{}"]', '"log": "{}"', '"log": Remove("first")', '"total": 2',
        '"seen": {{"{}": 1}}', '"word": "{}"',
    ]  # fmt: skip
    lines = [
        "class State(TypedDict, total=False):",
        " log: Annotated[list, append]",
        " total: Annotated[int, operator.add]",
        " seen: Annotated[dict, merge]",
        " word: Annotated[str, lambda old, new: old + new]",
        " last: str",
        'INPUT = {"log": ["first"], "total": 1, "last": "nobody"}',
    ]
    for depth in range(3):
        builder, in_a_row = f"b{depth}", rng.random() < 0.6
        lines.append(f"{builder} = StateGraph(State)")
        names, inner = [f"n{depth}{i}" for i in range(3)], rng.randrange(3)
        for index, name in enumerate(names):
            update = rng.sample(writes, 2) + ['"last": "{}"'] * (in_a_row and depth == 2)
            update = "{" + ", ".join(write.format(name) for write in update) + "}"
            if in_a_row and rng.random() < 0.15:
                update = '{"total": Overwrite(7)}'
            action = f"lambda s: {rng.choice([update, f'Command(update={update})'])}"
            action = f"b{depth - 1}.compile()" if depth and index == inner else action
            source = repr(names[index - 1]) if in_a_row and index else "START"
            lines += [f"{builder}.add_node({name!r}, {action})"]
            lines += [f"{builder}.add_edge({source}, {name!r})"]
    return "\n".join([*lines, "graph = b2.compile()\n"])


@pytest.mark.parametrize("seed", SEEDS)
def test_subgraphs_hand_up_only_what_they_wrote(tmp_path, seed):
    round_trip(write(tmp_path / "m.py", nested_module(Random(seed))))


def test_a_subgraph_that_pauses_keeps_its_earlier_writes(tmp_path):
    body = """
        class State(TypedDict):
            log: Annotated[list, append]
        inner = StateGraph(State)
        inner.add_sequence([("x", lambda s: {"log": "x"}), ("y", lambda s: {"log": interrupt(1)})])
        inner.add_edge(START, "x")
        builder = StateGraph(State)
        builder.add_node("a", lambda s: {"log": "a"})
        builder.add_node("s", inner.compile())
        builder.add_edge(START, "a")
        builder.add_edge("a", "s")
        graph = builder.compile()
    """
    assert round_trip(write(tmp_path / "m.py", body), {}, ["y"]) == {"log": ["a", "x", "y"]}


@pytest.mark.parametrize("seed", SEEDS)
def test_random_graphs_give_the_same_result(tmp_path, seed):
    path = tmp_path / "m.py"
    path.write_text(random_graph(seed, UNATTENDED).source())
    same_result(path)


@pytest.mark.parametrize(
    "imports",
    [
        "import edgewise as ew\nSG, BEGIN, add = ew.StateGraph, ew.START, ew.append",
        "from edgewise import StateGraph as SG, START as BEGIN, append as add",
        "from edgewise import *\nSG, BEGIN, add = StateGraph, START, append",
    ],
)
def test_every_form_of_import_is_redirected(tmp_path, imports):
    body = one_node("class State(TypedDict):\n k: Annotated[list, add]", '{"k": 1}')
    body = body.replace("StateGraph", "SG").replace("START", "BEGIN")
    (path := tmp_path / "m.py").write_text(
        f"from typing import Annotated, TypedDict\n{imports}\n{body}"
    )
    assert round_trip(path) == {"k": [1]}


def test_the_saver_gets_a_connection_and_loses_it_again(tmp_path):
    state = "from edgewise import SqliteSaver\nclass State(TypedDict):\n k: int"
    body = one_node(state, '{"k": 1}').replace("compile()", 'compile(SqliteSaver(":memory:"))')
    assert round_trip(write(tmp_path / "m.py", body)) == {"k": 1}
    assert "sqlite3" not in (tmp_path / "back.py").read_text()


def test_line_ends_and_the_byte_order_mark_are_kept(tmp_path):
    path = copy_example(find_example("triage"), tmp_path)
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    export_module(path, "langgraph", out := tmp_path / "out.py")
    data = out.read_bytes()
    assert data.startswith(b'\xef\xbb\xbf"""')
    assert data.count(b"\n") == data.count(b"\r\n")


def test_a_project_goes_to_a_folder_and_runs_without_edgewise(tmp_path):
    project, out = tmp_path / "project", tmp_path / "out"
    state = "class State(TypedDict):\n k: Annotated[list, append]"
    write(project / "parts/state.py", state)
    (project / "parts/__init__.py").touch()
    (project / ".env").write_text("API_KEY=never-to-be-copied")
    own = state.replace("State", "Own")
    body = f'from parts.state import State\n{own}\ndef a(state: Own):\n return {{"k": 1}}\n'
    path = write(project / "m.py", body + ONE_NODE)
    with pytest.raises(ExportRefused, match=r"state\.py.*folder"):
        export_module(path, "langgraph", tmp_path / "m.py")
    export_module(path, "langgraph", out)
    assert sorted(p.name for p in out.rglob("*.*")) == ["__init__.py", "m.py", "state.py"]
    script = WITHOUT_EDGEWISE + "import m; print(m.graph.invoke({}))"
    shown = subprocess.check_output([sys.executable, "-c", script], cwd=out, text=True)
    assert shown == "{'k': [1]}\n"


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        ('"a", a)', '"a", a, timeout=2)', "times out async functions only"),
        ("compile()", 'compile()\ngraph.stream({}, stream_mode="edges")', 'stream_mode "edges"'),
        ("compile()", "compile()\ngraph.invoke(Command(resume=None))", "None as an answer"),
        ("compile()", "compile()\nfrom edgewise import StoreError", "StoreError has no equiv"),
        ('{"k": ()}', '{"kk": ()}', '"kk"'),
        ('{"k": ()}', '{"k": interrupt(1)}', "holds a tuple"),
        ("def a(", "def run():\n graph.invoke({})\nasync def a(", "Use ainvoke"),
        ("def a(", "def same(f): return lambda s: f(s)\n@same\nasync def a(", "would not await"),
        (
            "def a(",
            "def run():\n graph.invoke({})\n"
            "def later(f):\n async def run(s): return f(s)\n return run\n@later\ndef a(",
            "Use ainvoke",
        ),
        (
            "class State(TypedDict):\n k: tuple",
            "from pydantic import BaseModel, Field\n"
            "class State(BaseModel):\n k: tuple = Field((), alias='K')",
            "has an alias",
        ),
        (
            "class State(TypedDict):\n k: tuple",
            "def run():\n graph.invoke(State())\n"
            "@dataclass\nclass State:\n k: Annotated[tuple, operator.add] = (1,)",
            "Give a dict",
        ),
    ],
)
def test_what_would_differ_is_refused_with_its_line(tmp_path, old, new, reason):
    body = one_node("class State(TypedDict):\n k: tuple", '{"k": ()}').replace(old, new)
    with pytest.raises(ExportRefused, match=rf"m\.py:\d+: .*{reason}"):
        export_module(write(tmp_path / "m.py", body), "langgraph", tmp_path / "out.py")
    assert not (tmp_path / "out.py").exists()


def test_a_file_is_replaced_only_on_request(tmp_path):
    path = copy_example(find_example("triage"), tmp_path)
    before = path.read_text()
    with pytest.raises(ExportRefused, match="--force"):
        export_module(path, "langgraph", path)
    assert path.read_text() == before
    export_module(path, "langgraph", path, replace=True)
    assert "from langgraph" in path.read_text()
