import json
import re
from xml.etree import ElementTree

import pytest

from edgewise.graph.topology import END, START, Edge, Node, Topology
from edgewise_codegen.export.diagrams import as_mermaid, as_plantuml
from edgewise_editor.cli import main
from edgewise_editor.examples import copy_example, find_example

ODD = ['a"]\n@enduml', "end", "<b>x</b> & `y`", "__bold__", "审核 --> #1;", "%%{init}%% $$x$$"]


def chain(names):
    edges = (Edge(a, b, "route", b) for a, b in zip([START, *names], [*names, END], strict=True))
    return Topology(tuple(map(Node, names)), tuple(edges))


@pytest.fixture
def show(tmp_path, capsysbinary):
    def run(example, *arguments):
        folder = tmp_path / example
        path = folder / find_example(example).module
        if not folder.exists():
            copy_example(find_example(example), folder)
        with pytest.raises(SystemExit) as stopped:
            main(["show", str(path), *arguments])
        assert not stopped.value.code
        return capsysbinary.readouterr().out

    return run


def test_odd_names_stay_text_in_mermaid():
    written = re.findall(r'^ +n\d+\["([\w #;]*)"\]$', as_mermaid(chain(ODD)), re.MULTILINE)
    assert [re.sub(r"#(\d+);", lambda m: chr(int(m[1])), name) for name in written] == ODD


def test_odd_names_stay_text_in_plantuml():
    text = as_plantuml(chain(ODD))
    written = re.findall(r'^state "((?:[\w ]|<U\+\w+>)*)" as n\d+$', text, re.MULTILINE)
    assert [re.sub(r"<U\+(\w+)>", lambda m: chr(int(m[1], 16)), name) for name in written] == ODD
    assert text.count("@enduml") == 1


def test_json_has_the_documented_shape(show):
    [graph] = json.loads(show("triage", "--format", "json"))["graphs"]
    assert (graph["id"], graph["unresolved"]) == ("builder", [])
    assert [node["name"] for node in graph["nodes"]][:2] == ["classify", "file_ticket"]
    assert {"source": "classify", "target": END, "kind": "route", "label": "spam"} in graph["edges"]


def test_expand_flattens_subgraphs(show):
    def names(*more):
        graph = json.loads(show("subgraphs", "--format", "json", *more))["graphs"][-1]
        return {node["name"] for node in graph["nodes"]}

    assert {"ship::pack", "ship::dispatch"} <= names("--expand") - names()
    assert b"subgraph" in show("subgraphs", "--expand")
    assert b"subgraph" not in show("subgraphs")


def test_pictures_are_real_files(show, qapp):
    assert "file_ticket" in ElementTree.fromstring(show("triage", "--format", "svg")).itertext()
    assert show("triage", "--format", "png").startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("text", "message"),
    [(None, "m.py does not exist"), ("x = (\n", "m.py:1: Syntax error"), ("x = 1\n", "no graph")],
)
@pytest.mark.parametrize("command", [["show"], ["export", "--to", "langgraph", "-o", "out.py"]])
def test_bad_input_gets_one_message(tmp_path, monkeypatch, text, message, command):
    monkeypatch.chdir(tmp_path)
    if text:
        (tmp_path / "m.py").write_text(text)
    with pytest.raises(SystemExit, match=message):
        main([*command, "m.py"])
    assert not (tmp_path / "out.py").exists()
