"""The engines' differences, written in other ways than the plainest."""

import runpy
import sys

import pytest

from edgewise_codegen.checks import check_paths
from edgewise_codegen.export.project import ExportRefused, export_module
from tests.codegen.export.modules import ONE_NODE, one_node, result, write
from tests.codegen.export.test_to_langgraph import round_trip, same_result

MODELS = "from pydantic import BaseModel, Field\n"
PLAIN = "class State(TypedDict):\n k: Any\n"
ROUTER = 'builder.add_conditional_edges("a", lambda state: END, [END])\ngraph ='
NESTED = 'Log = Annotated[list, operator.add]\nclass State(TypedDict):\n k: Annotated[Log, "doc"]'


@pytest.mark.parametrize(
    ("state", "expected"),
    [
        ('State = TypedDict("State", {"k": Annotated[Any, append, "doc"]})', [2]),
        ("add = append\nclass State(TypedDict):\n k: Annotated[Any, add]", [2]),
        ("class State(TypedDict):\n k: 'Annotated[list, append]'", [2]),
        (MODELS + "class State(BaseModel):\n k: Annotated[int, Field(default=5), operator.add]", 7),
        ("@dataclass\nclass State:\n BASE = 5\n k: Annotated[int, operator.add] = BASE", 7),
    ],
)
def test_a_reducer_is_found_however_its_key_is_declared(tmp_path, state, expected):
    assert round_trip(write(tmp_path / "m.py", one_node(state, '{"k": 2}'))) == {"k": expected}


def test_a_reducer_in_a_nodes_own_schema_is_kept(tmp_path):
    body = f"""{PLAIN}
class Private(TypedDict):
    p: Annotated[Any, append, "doc"]
def b(state: Private):
    return {{"k": state["p"]}}
""" + one_node("", '{"p": 1}').replace("graph =", 'builder.add_node(b).add_edge("a", "b")\ngraph =')
    assert round_trip(write(tmp_path / "m.py", body)) == {"k": [1]}


@pytest.mark.parametrize("change", ["out = old or []; out += new", "out = old; fill(out, new)"])
def test_a_reducer_that_mutates_indirectly_is_applied_once(tmp_path, change):
    state = f"""
        def fill(items, more):
            items.extend(more)
        def grow(old, new):
            {change}
            return out
        class State(TypedDict):
            k: Annotated[list, grow]
    """
    path = write(tmp_path / "m.py", one_node(state, '{"k": [1]}').replace("graph =", ROUTER))
    assert round_trip(path, {"k": [0]}) == {"k": [0, 1]}


def test_a_subgraph_under_a_computed_name_hands_up_only_its_writes(tmp_path):
    body = one_node(
        "import copy, os\nclass State(TypedDict):\n k: Annotated[list, append]", '{"k": 1}'
    )
    body += """
outer, name = StateGraph(State), os.name
outer.add_node(name, graph).add_edge(START, name)
graph = outer.compile()
"""
    assert same_result(write(tmp_path / "m.py", body), {"k": [0]})[0] == {"k": [0, 1]}


@pytest.mark.parametrize(
    ("before", "asks"),
    [("ask = interrupt", "ask(1)"), ("", "given()"), ("from asking import ask as get", "get()")],
)
def test_a_pause_is_kept_through_aliases_wrappers_and_other_files(
    tmp_path, monkeypatch, before, asks
):
    write(tmp_path / "asking.py", "def ask():\n return interrupt(1)\n")
    careful = f"{before}\ndef careful(given):\n try:\n  return {asks}\n except Exception:\n  pass\n"
    path = write(
        tmp_path / "m.py", one_node(PLAIN + careful, '{"k": careful(lambda: interrupt(1))}')
    )
    export_module(path, "langgraph", out := tmp_path / "out")
    monkeypatch.syspath_prepend(out)
    assert result(out / "m.py", {}, ["yes"]) == {"k": "yes"}


def test_config_is_given_whatever_its_annotation(tmp_path):
    node = (
        'def a(state, config: dict = None):\n return {"k": config["configurable"]["thread_id"]}\n'
    )
    assert round_trip(write(tmp_path / "m.py", PLAIN + node + ONE_NODE)) == {"k": "t"}


def test_a_reducer_inside_an_annotated_alias_is_read(tmp_path):
    twin = 'builder.add_node("b", a).add_edge(START, "b")\ngraph ='
    path = write(tmp_path / "m.py", one_node(NESTED, '{"k": [1]}').replace("graph =", twin))
    assert result(path) == {"k": [1, 1]}
    assert check_paths([path]) == []


@pytest.mark.parametrize(
    ("to", "old", "new", "reason"),
    [
        ("langgraph", "Any\n", "'Annotated[Any, append]'\n", "Take its quotes off"),
        ("langgraph", PLAIN, NESTED, "as one Annotated"),
        ("langgraph", "compile()", "compile()\nCommand(resume={})", "{} as an answer"),
        ("langgraph", "return {}", "try: interrupt(1)\n    except* Exception: pass", "swallow"),
        ("langgraph", "def a(", "import edgewise as e\nf = lambda END: e.END\ndef a(", '"END"'),
        ("edgewise", PLAIN, NESTED, "ignores the reducer"),
        ("edgewise", "StateGraph(State)", "StateGraph(list)", "a state is a TypedDict"),
        ("edgewise", '"a", a)', '"a", prompt | model)', "LangChain runnable"),
        ("edgewise", "compile()", "compile(checkpointer=True)", "no state between calls"),
        ("edgewise", "compile()", "compile()\ngraph.invoke({}, stream_mode='tasks')", "no stream"),
        ("edgewise", "Graph(State)", "Graph(dict)\nCommand(update={})", "takes no Command"),
        ("edgewise", "compile()", "compile()\ngraph.invoke({}, debug=True)", "has no debug"),
        ("edgewise", "compile()", "compile()\ngraph.invoke({'z': 1})", 'input has "z"'),
        (
            "edgewise",
            "graph = builder",
            "def f():\n app = g()\n app.batch([])\ndef g():\n return builder",
            "no batch",
        ),
        ("edgewise", "return {}", "state['z'] = 1\n    return state", 'writes "z"'),
        ("edgewise", "a(state)", "a(state, config: dict = None)", "does not fill config"),
        ("edgewise", "def a(", "def f(message: MessagesState): message.type\ndef a(", r"\.type"),
    ],
)
def test_what_would_differ_is_refused(tmp_path, to, old, new, reason):
    body = one_node(PLAIN, "{}")
    assert old in body
    origin = "edgewise" if to == "langgraph" else "langgraph"
    with pytest.raises(ExportRefused, match=rf"m\.py:\d+: .*{reason}"):
        export_module(
            write(tmp_path / "m.py", body.replace(old, new), origin), to, tmp_path / "o.py"
        )


def test_a_dict_state_and_arguments_that_edgewise_takes_are_carried_over(tmp_path):
    body = one_node(PLAIN, "{'b': state['a']}").replace("Graph(State)", "Graph(dict)")
    call = "result = graph.invoke({'a': 1}, stream_mode='updates', durability='sync', debug=False)"
    body = body.replace("compile()", f"compile(debug=False)\n{call}")
    export_module(write(tmp_path / "m.py", body, "langgraph"), "edgewise", tmp_path / "o.py")
    assert runpy.run_path(str(tmp_path / "o.py"))["result"] == [{"a": {"b": 1}}]


def test_a_folder_gets_the_prompt_files_beside_the_module(tmp_path):
    (tmp_path / "edgewise.toml").touch()
    (file := tmp_path / "app/nodes/k/node.yaml").parent.mkdir(parents=True)
    file.write_text("prompt: Hello")
    body = f"from edgewise.nodes import prompt_node\n{PLAIN}a = prompt_node('k')\n{ONE_NODE}"
    export_module(write(tmp_path / "app/m.py", body), "langgraph", tmp_path / "out")
    assert (tmp_path / "out/app/nodes/k/node.yaml").read_text() == "prompt: Hello"

    file.write_text("prompt: Hello\noutput: missing")
    with pytest.raises(ExportRefused, match='"missing"'):
        export_module(tmp_path / "app/m.py", "langgraph", tmp_path / "again")


@pytest.mark.skipif(sys.platform == "win32", reason="makes a symbolic link")
def test_a_linked_package_is_put_where_its_link_is(tmp_path):
    write(tmp_path / "elsewhere/__init__.py", PLAIN)
    path = write(tmp_path / "project/m.py", "from parts import State\n" + one_node("", "{}"))
    (tmp_path / "project/parts").symlink_to(tmp_path / "elsewhere")
    export_module(path, "langgraph", out := tmp_path / "out")
    assert set(out.rglob("*.py")) == {out / "m.py", out / "parts/__init__.py"}
