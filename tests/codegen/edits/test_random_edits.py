"""Properties of any run of edits. EDIT_SEEDS=200 tries many more runs."""

import os
import re
import subprocess
import sys
from contextlib import suppress
from random import Random
from unittest.mock import patch

import pytest

import edgewise_codegen as edits
from edgewise import END, START, StateGraph
from edgewise_codegen import Document, EditRefused
from tests.codegen.edits.documents import executed, opened
from tests.codegen.edits.random_edits import random_edit
from tests.codegen.edits.styles import HEAD, STYLES

SEEDS = range(int(os.environ.get("EDIT_SEEDS", "4")))


def texts_after_edits(document, seed, count):
    random, graph = Random(seed), document.graphs[-1].id
    for _ in range(count):
        edit, before = random_edit(random, document, graph), document.text
        try:
            document.apply(edit)
        except EditRefused as refusal:
            assert document.text == before
            assert "cannot be read" not in str(refusal), edit
        else:
            yield edit


def built_topologies(text):
    """What each builder holds at `compile`, which would reject a graph that is half drawn."""
    built = []
    real = StateGraph.compile

    def compile_unchecked(builder, *arguments, **options):
        built.append(builder.topology())
        return real(builder)

    with patch.object(StateGraph, "compile", compile_unchecked), patch.object(StateGraph, "_check"):
        executed(text)
    return built


def outline(topology):
    return (
        {(node.name, node.defer) for node in topology.nodes},
        set(topology.edges),
        {(frozenset(join.sources), join.target) for join in topology.joins},
        {(key.name, key.reducer is None) for key in topology.keys},
    )


def comments(text):
    return set(re.findall(r"# (?!no)[\w ]+", text))


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("style", STYLES)
def test_edited_code_builds_what_is_drawn_and_undoes_to_the_same_bytes(tmp_path, style, seed):
    document = opened(tmp_path, STYLES[style])
    graph = document.graphs[-1].id
    functions = set(re.findall(r"def (?!pick|choose)\w+", document.text))
    for edit in texts_after_edits(document, f"{style}{seed}", 25):
        drawn = outline(document.graph(graph).topology)
        assert outline(built_topologies(document.text)[-1]) == drawn, edit
        assert comments(document.text) >= comments(STYLES[style]), edit
        assert functions <= set(re.findall(r"def \w+", document.text)), edit
    edited = document.text
    document.save()
    assert Document.open(document.path).text == edited != STYLES[style]
    while document.undo():
        pass
    document.save()
    assert document.path.read_bytes() == STYLES[style].encode()
    while document.redo():
        pass
    assert document.text == edited


def run_tool(folder, *arguments):
    done = subprocess.run(
        [sys.executable, "-m", *arguments], cwd=folder, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, (done.stdout + done.stderr)[:6000]


def test_a_graph_drawn_from_nothing_stays_typed_linted_and_formatted(tmp_path):
    for seed in range(2 * len(SEEDS)):
        folder = tmp_path / f"run{seed}"
        folder.mkdir()
        if seed % 2:
            (folder / "pyproject.toml").write_text("[tool.ruff]\nline-length = 100\n")
        document = Document.new(folder / "drawn.py")
        for number, _ in enumerate(texts_after_edits(document, seed, 60)):
            (folder / f"drawn_{seed}_{number}.py").write_text(document.text, encoding="utf-8")
        (tmp_path / f"last{seed}.py").write_text(document.text, encoding="utf-8")
    runs = [folder.name for folder in tmp_path.glob("run*")]
    run_tool(tmp_path, "ruff", "check", "--no-cache", "--select", "E4,E7,E9,F,I,UP,B", *runs)
    run_tool(tmp_path, "ruff", "format", "--no-cache", "--diff", *runs)
    last = [path.name for path in tmp_path.glob("last*.py")]
    run_tool(tmp_path, "mypy", "--strict", "--follow-imports=silent", *last)


def random_flow(random):
    """A graph without cycles whose nodes log their order and what they saw."""
    names = list("abcdef")
    lines = [
        f'def {name}(state):\n    return {{"log": ["{name}" + str(len(state["log"]))]}}\n'
        for name in names
    ]
    lines += ["builder = StateGraph(State)", *(f'builder.add_node("{n}", {n})' for n in names)]
    lines.append('builder.add_edge(START, "a")')
    for index, name in enumerate(names):
        later = [*names[index + 1 :], END]
        first, second = later[0], random.choice(later)
        lines += random.choice(
            [
                *[[f"builder.add_edge({name!r}, {first!r})"]] * 4,
                [f"builder.add_edge({name!r}, {one!r})" for one in {first: 0, second: 0}],
                [
                    f"builder.add_conditional_edges({name!r}, pick, "
                    f"{{'easy': {first!r}, 'hard': {second!r}}})"
                ],
                [f"builder.add_edge({[names[index - 1], name]!r}, {first!r})"],
                [],
            ]
        )
    return HEAD + "\n".join([*lines, "graph = builder.compile()\n"])


def results(document):
    graph = executed(document.text).graph
    return [graph.invoke({"text": text, "log": []}) for text in ("hi", "why?")]


def test_extract_and_inline_keep_results_whenever_they_are_allowed(tmp_path):
    moved = 0
    for seed in range(15 * len(SEEDS)):
        random = Random(seed)
        document = opened(tmp_path, random_flow(random))
        expected = results(document)
        start = random.randrange(5)
        part = tuple("abcdef"[start : start + random.choice([1, 2, 3, 4])])
        with suppress(EditRefused):
            document.apply(edits.Extract("builder", part, "part"))
            assert results(document) == expected, (seed, document.text)
            document.apply(edits.Inline("builder", "part"))
            assert results(document) == expected, (seed, document.text)
            moved += 1
    assert moved >= 3 * len(SEEDS)


def test_a_new_router_runs_as_soon_as_it_is_wired(tmp_path):
    document, router = Document.new(tmp_path / "new.py"), ("builder", "ask", "choose")
    document.apply(edits.AddKey("builder", "text"))
    document.apply(edits.AddNode("builder", "ask"))
    document.apply(edits.Connect("builder", START, "ask"))
    for edit in [
        edits.AddRouter(*router),
        edits.AddLabel(*router, "stop", END),
        edits.AddLabel(*router, "quit", END),
        edits.RemoveLabel(*router, "stop"),
        edits.RenameLabel(*router, "quit", "done"),
    ]:
        document.apply(edit)
        assert executed(document.text).graph.invoke({"text": "hi"}) == {"text": "hi"}
    assert 'def choose(state: State) -> Literal["done"]:\n    return "done"\n' in document.text
