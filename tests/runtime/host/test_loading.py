import os
from dataclasses import dataclass, field
from enum import Enum
from typing import Annotated, Literal, NotRequired, TypedDict

import pytest
from pydantic import BaseModel, Field

from edgewise.host.failures import describe
from edgewise.host.finding import NoGraphError, find_graph
from edgewise.host.modules import import_file
from edgewise.host.schema import json_schema

HEAD = """
from contextlib import asynccontextmanager
from typing import TypedDict
from edgewise import START, StateGraph

class State(TypedDict):
    n: int

Builder = StateGraph
make = lambda name, action=dict: Builder(State).add_node(name, action).add_edge(START, name)
"""
BUILD = "StateGraph(State).add_node('a', dict).add_edge(START, 'a')"


def found(project, body, name=None, file="flow.py"):
    path = project / file
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(HEAD + body, encoding="utf-8")
    name, adapter = find_graph(import_file(path, project), name)
    return name, [node.name for node in adapter.topology.nodes]


@pytest.mark.parametrize(
    ("body", "name", "expected"),
    [
        ("builder = make('a')", None, "builder"),
        ("builder = make('a'); app = builder.compile()", None, "app"),
        ("builder = make('a'); app = builder.compile()", "builder", "app"),
        ("sub = make('b').compile(); top = make('a', sub).compile()", None, "top"),
        ("graph = make('a').compile(); other = make('b').compile()", None, "graph"),
        (f"def wire(): return {BUILD}\ndef build(config): return wire().compile()", None, "build"),
        (f"async def build(): return {BUILD}", None, "build"),
        (f"@asynccontextmanager\nasync def build(): yield {BUILD}", None, "build"),
        ("class Agent:\n def build(self): return make('a')", "Agent.build", "Agent.build"),
    ],
)
def test_the_graph_is_found(project, body, name, expected):
    assert found(project, body, name) == (expected, ["a"])


@pytest.mark.parametrize(
    ("body", "name", "message"),
    [
        ("", None, "has no graph"),
        (f"def main(): {BUILD}.compile().invoke({{}})", None, "has no graph"),
        ("one, two = make('a'), make('b')", None, "several graphs: one, two"),
        ("graph = make('a')", "grpah", 'Did you mean "graph"'),
        ("size = 3", "size", "gives int"),
        (f"def build(model): return {BUILD}", None, "build needs model"),
    ],
)
def test_a_graph_that_cannot_be_found_gets_the_reason(project, body, name, message):
    with pytest.raises(NoGraphError, match=message):
        found(project, body, name)


@pytest.mark.parametrize("line", ["from .names import NAME", "from graphs.names import NAME"])
@pytest.mark.parametrize("is_package", [False, True])
def test_a_module_can_import_the_rest_of_its_project(project, line, is_package):
    (project / "graphs").mkdir()
    (project / "graphs/names.py").write_text("NAME = 'a'")
    if is_package:
        (project / "graphs/__init__.py").touch()

    assert found(project, f"{line}\ngraph = make(NAME)", file="graphs/flow.py")[1] == ["a"]


def test_a_module_named_like_one_of_pythons_does_not_replace_it(project):
    assert found(project, "import os\ngraph = make(os.curdir + 'a')", file="os.py")[1] == [".a"]
    assert os.curdir == "."


@pytest.mark.parametrize(
    ("body", "message"),
    [("import yaml_missing_here", "pip install"), ("def (", "flow.py:11: ")],
)
def test_a_module_that_cannot_be_imported_gets_one_message(project, body, message):
    with pytest.raises((ImportError, SyntaxError)) as caught:
        found(project, body)

    failure = describe(caught.value)
    assert (failure.path, failure.line, failure.traceback) == (str(project / "flow.py"), 11, "")
    assert message in failure.message


class Size(Enum):
    SMALL = "s"


class Person(BaseModel):
    name: str = Field(description="In full")
    age: int = 30
    boss: "Person | None" = None


@dataclass
class Order:
    size: Size
    tags: list[str] = field(default_factory=list)


def test_a_state_is_described_for_a_form():
    class State(TypedDict):
        mode: Literal["a", "b"]
        log: NotRequired[Annotated[list[float], max]]
        who: Person
        order: Order

    fields = json_schema(State)["properties"]

    assert fields["mode"] == {"enum": ["a", "b"]}
    assert fields["log"] == {"type": "array", "items": {"type": "number"}}
    assert fields["who"]["required"] == ["name"]
    assert fields["who"]["properties"] == {
        "name": {"type": "string", "description": "In full"},
        "age": {"type": "integer", "default": 30},
        "boss": {"anyOf": [{}, {"type": "null"}], "default": None},
    }
    assert fields["order"]["required"] == ["size"]
    assert fields["order"]["properties"]["size"] == {"enum": ["s"]}
