"""Saved tests, and the pytest plugin that measures what they cover."""

import collections
import datetime
import decimal
import math
import os
import runpy
import sys
import uuid

import pytest

from edgewise.project import Target
from edgewise_codegen.read import find_graph, read_module
from edgewise_editor.runs.literals import Literals
from edgewise_editor.runs.test_writer import replay_test, suggested_path, topology_test
from tests.command import edgewise
from tests.editor.runs.lab import LANGGRAPH_PYTHON, write_lab
from tests.runtime.host.conftest import project
from tests.runtime.host.player import Player
from tests.runtime.random_graphs import FEATURES, random_graph

__all__ = ["project"]

GRAPHS = int(os.environ.get("WRAPPED_GRAPHS", "5"))


def run_saved(file, source):
    file.parent.mkdir(exist_ok=True)
    file.write_text(source, encoding="utf-8")
    (test,) = [
        value for name, value in runpy.run_path(str(file)).items() if name.startswith("test_")
    ]
    test()


@pytest.mark.parametrize("dialect", ["edgewise", "langgraph"])
@pytest.mark.parametrize("seed", range(GRAPHS))
def test_the_saved_tests_of_a_random_graph_pass(project, dialect, seed):
    graph, path = random_graph(seed, FEATURES - {"conflicts"}), project / "flow.py"
    path.write_text(graph.source(dialect))
    module = graph.load(dialect)
    player = Player(module.graph, module=str(path), config={"recursion_limit": 200})
    for input in (module.INPUT, {"topic": "again"}):
        player.finish(lambda: player.start(input, "t"), lambda _: "yes", module.Flaky)  # noqa: B023
        file = suggested_path(project, "flow")
        source = replay_test(player.store, "last", file)
        run_saved(file, source)
        assert "assert run.edges ==" in source
        if player.log.waiting():
            break

    drawn = find_graph(read_module(path), "graph").topology
    run_saved(file, topology_test(Target(path, "graph"), drawn, file))


def test_a_topology_test_fails_when_an_edge_is_added(project):
    path, file = write_lab(project, "edgewise"), suggested_path(project, "lab")
    source = topology_test(Target(path), find_graph(read_module(path), None).topology, file)
    path.write_text(path.read_text().replace("graph = ", 'builder.add_edge("note", END)\ngraph = '))

    with pytest.raises(AssertionError):
        run_saved(file, source)


@pytest.mark.parametrize(
    "value",
    [
        'quotes " \' """ \\ and\nlines \x00 \ud800 中文 😀',
        {1: (2,), (3, "a"): {4}, "": set(), None: frozenset("a")},
        [b"\xff", bytearray(b"a"), math.inf, 1j, range(3), True, 2**70],
        [datetime.datetime(2024, 1, 2, tzinfo=datetime.UTC), datetime.timedelta(1, 2)],
        [decimal.Decimal("1.10"), uuid.UUID(int=5), collections.deque([1], 3)],
        collections.defaultdict(list, a=[1]),
        {"long": [{"text": "x" * 60}] * 3},
    ],
    ids=range(7),
)
def test_a_value_is_written_as_source_that_gives_it_back(value):
    literals = Literals()
    source = literals.text(value)

    modules = {name: sys.modules[name] for name in literals.modules}
    assert repr(eval(source, modules)) == repr(value)
    assert max(map(len, source.split("\n"))) <= 100


@pytest.mark.parametrize("engine", ["edgewise", "langgraph"])
def test_edge_coverage_lists_what_no_test_crossed_and_fails_under_a_threshold(project, engine):
    write_lab(project, engine)
    python = ["--python", LANGGRAPH_PYTHON] if LANGGRAPH_PYTHON and engine == "langgraph" else []
    (project / "test_plain.py").write_text(
        "from lab import graph\ndef test_it(): assert graph.invoke({'mode': 'plain'})"
    )
    env = os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}

    result = edgewise("test", *python, "--edge-cov-fail-under=80", cwd=project, env=env)

    assert (result.returncode, "1 passed" in result.stdout) == (1, True)
    missed = {line.split(": ")[1] for line in result.stdout.split("\n") if "never crossed" in line}
    assert missed == {"sort -> large [large]", "polish -> __end__", "draft -> polish [no]"}
    assert "Edge coverage: 70%" in result.stdout


def test_pytest_does_not_warn_that_edgewise_was_imported_first(project):
    # pytest makes this call for each package of an installed plugin.
    (project / "test_it.py").write_text(
        "import pytest\ndef test_it(): pytest.register_assert_rewrite('edgewise')"
    )
    env = os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}

    result = edgewise("test", cwd=project, env=env)

    assert "1 passed in" in result.stdout
