import pytest

from edgewise_codegen.export.project import ExportRefused, export_module
from tests.codegen.export.modules import one_node, result, write
from tests.codegen.export.test_to_langgraph import SEEDS
from tests.runtime.random_graphs import UNATTENDED, random_graph

PLAIN = one_node("class State(TypedDict):\n k: Annotated[list, operator.add]", '{"k": [1]}')
WITH_DEFAULT = " d: Annotated[list, operator.add] = [0]\n"
SUBGRAPH = """outer = StateGraph(State)
outer.add_node("s", builder.compile())
outer.add_edge(START, "s")
graph = outer"""
SWALLOWS = """def a(state):
    try:
        interrupt(1)
    except Exception:
        pass"""


@pytest.mark.parametrize("seed", SEEDS)
def test_random_graphs_give_the_same_result(tmp_path, seed):
    path, out = tmp_path / "m.py", tmp_path / "out.py"
    path.write_text(random_graph(seed, UNATTENDED - {"subgraphs"}).source("langgraph"))
    export_module(path, "edgewise", out)
    assert "langgraph" not in out.read_text()
    assert result(out) == result(path)


def test_an_old_name_keeps_working(tmp_path):
    body = "from langgraph.checkpoint.memory import MemorySaver\n" + PLAIN
    path = write(
        tmp_path / "m.py", body.replace("compile()", "compile(MemorySaver())"), "langgraph"
    )
    export_module(path, "edgewise", out := tmp_path / "out.py")
    assert result(out) == {"k": [1]}


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        ("class S", "from langgraph.prebuilt import ToolNode\nclass S", "ToolNode has no equiv"),
        ('"a", a)', '"a", a, cache_policy=object())', "has no cache_policy"),
        ("operator.add]", 'operator.add, "doc"]', "ignores the reducer"),
        ("(TypedDict):\n", f"(BaseModel):\n{WITH_DEFAULT}", "ignores the default"),
        ("graph = builder", SUBGRAPH, 'hands all of "k" back'),
        ("def a(state):", SWALLOWS, "swallows the pause"),
        ("compile()", "compile()\ngraph.get_graph()", "no get_graph"),
        ("compile()", 'compile()\ngraph.stream({}, stream_mode="debug")', 'stream_mode "debug"'),
        ("class S", "def last(s: MessagesState): return s[-1].content\nclass S", r"\.content"),
        ('{"k": [1]}', '{"kk": [1]}', '"kk"'),
    ],
)
def test_what_has_no_equivalent_is_listed_with_its_line(tmp_path, old, new, reason):
    body = "from pydantic import BaseModel\n" + PLAIN.replace(old, new)
    with pytest.raises(ExportRefused, match=rf"m\.py:\d+: .*{reason}"):
        export_module(write(tmp_path / "m.py", body, "langgraph"), "edgewise", tmp_path / "out.py")


def test_a_key_that_only_a_router_sees_is_refused(tmp_path):
    router = 'builder.add_conditional_edges("a", lambda s: s["next"], [END])\ngraph ='
    body = PLAIN.replace('{"k": [1]}', '{"next": END}').replace("graph =", router)
    with pytest.raises(ExportRefused, match='writes "next"'):
        export_module(write(tmp_path / "m.py", body, "langgraph"), "edgewise", tmp_path / "out.py")


def test_a_module_in_that_dialect_already_is_refused(tmp_path):
    with pytest.raises(ExportRefused, match="already imports from edgewise"):
        export_module(write(tmp_path / "m.py", PLAIN), "edgewise", tmp_path / "out.py")
