"""Any file gives a reading or one clear error. EDGEWISE_FUZZ sets the number of random modules."""

import ast
import copy
import os
import random
from pathlib import Path
from textwrap import dedent

import pytest

from edgewise_codegen.checks import check_module
from edgewise_codegen.model import ReadError
from edgewise_codegen.read import Reader, read_module
from edgewise_codegen.read.sources import MAX_BYTES
from tests.codegen.read.snippets import PRELUDE, drawn, read
from tests.codegen.read.test_idioms import SPELLINGS

ROUNDS = int(os.environ.get("EDGEWISE_FUZZ", "300"))
WIRED = 'g = StateGraph(State)\ng.add_node("起草", a)  # é\nif g:\n    g.add_edge(START, "起草")\n'


@pytest.mark.parametrize(
    "saved",
    [
        (PRELUDE + WIRED).encode("utf-8-sig"),
        (PRELUDE + WIRED).replace("\n", "\r\n").encode(),
        (PRELUDE + WIRED).replace("    ", "\t").rstrip().encode(),
        ("# coding: gbk\n" + PRELUDE + WIRED).encode("gbk"),
    ],
    ids=["bom", "crlf", "tabs", "gbk"],
)
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, saved):
    (tmp_path / "flow.py").write_bytes(saved)
    assert drawn(read_module(tmp_path / "flow.py").graphs[0]) == {"START>起草"}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"x = 1\ndef f(:\n", r"flow\.py:2: Syntax error"),
        (b"x = 1\n\0", "null bytes"),
        (b"x = '\xe9'", "not UTF-8"),
        (b"#" * (MAX_BYTES + 1), "limit of 5 MB"),
        (b"x = " + b"(" * 300 + b")" * 300, "too many nested parentheses"),
        (b"x = 1" + b" + 1" * 100_000, "nested too deeply"),
        (b"".join(b"if x: v%d = 1\n" % n for n in range(5000)), "too many branches"),
        (b"\nx = y" + b".z" * 900, r"flow\.py:2: .*nested too deeply"),
    ],
    ids=["syntax", "null", "encoding", "size", "brackets", "sum", "branches", "attributes"],
)
def test_a_file_that_cannot_be_read_is_refused_with_the_cause(tmp_path, content, message):
    (tmp_path / "flow.py").write_bytes(content)
    with pytest.raises(ReadError, match=message):
        read_module(tmp_path / "flow.py")


def test_a_long_chain_of_calls_is_not_nesting(tmp_path):
    chain = "".join(f'.add_node("n{n}", a)' for n in range(600))
    assert len(read(tmp_path, f"g = StateGraph(State){chain}").topology.nodes) == 600


@pytest.mark.parametrize(
    "runaway",
    [
        "while True: name += 'x'",
        "for i in range(10**9):\n for j in range(9999):\n  for k in range(9999): name = str(k)",
        "name = name + name\n" * 80,
        "name = f'{name}{name}'\n" * 80,
        "name = [name]\n" + "name += name\n" * 80,
        "def f(x): return f(x) + f(x) + f(x)\nname = f(name)",
        "def f0(): pass\n"
        + "".join(f"def f{n + 1}(): {f'f{n}();' * 9}\n" for n in range(14))
        + "name = f14()",
        "name = '{:>999999999999}'.format(1)",
    ],
    ids=["while", "loops", "text", "f-string", "list", "recursion", "calls", "format"],
)
def test_code_that_would_run_away_leaves_its_result_unknown(tmp_path, runaway):
    graph = read(
        tmp_path, f"name = 'n'\n{runaway}\ng = StateGraph(State).add_node(a).add_node(name, b)"
    )
    assert graph.topology.nodes[0].name == "a"
    assert graph.unresolved


def _samples():
    examples = Path(__file__).parents[3] / "assets"
    texts = [path.read_text(encoding="utf-8") for path in sorted(examples.rglob("triage.py"))]
    return texts + [PRELUDE + dedent(body) for body, _ in SPELLINGS.values()]


def _mutated(rng, trees):
    """One sample with a few expressions or statements swapped for those of others."""
    tree = copy.deepcopy(rng.choice(trees))
    donors = list(ast.walk(rng.choice(trees)))
    slots = [
        (values, index)
        for node in ast.walk(tree)
        if not isinstance(node, ast.JoinedStr | ast.FormattedValue)
        for name, value in ast.iter_fields(node)
        for values, index in (
            [(value, i) for i in range(len(value))] if type(value) is list else [(vars(node), name)]
        )
    ]
    for values, index in rng.sample(slots, 12):
        for kind in (ast.expr, ast.stmt):
            if isinstance(values[index], kind):
                values[index] = rng.choice([node for node in donors if isinstance(node, kind)])
    return ast.unparse(tree)


def test_scrambled_modules_give_a_reading_or_a_read_error(tmp_path):
    rng, path = random.Random(1), tmp_path / "flow.py"
    trees = [ast.parse(text) for text in _samples()]
    graphs = 0
    for _ in range(ROUNDS):
        try:
            module = read_module(path, {path: _mutated(rng, trees)})
        except ReadError:
            continue
        check_module(module)
        graphs += len(module.graphs)
    assert graphs > ROUNDS / 4


def test_reading_an_edited_text_gives_the_tree_of_a_fresh_parse(tmp_path):
    rng, path, reader = random.Random(2), tmp_path / "flow.py", Reader()
    typed = ["", "\n", '"""', "(", ")", "\\", "    x = 1", "else: pass", "@a", "; y = 2", "#", "z"]
    samples = _samples()
    for _ in range(ROUNDS):
        text = rng.choice(samples)
        reader.read(path, {path: text})
        lines = text.split("\n")
        for index in rng.sample(range(len(lines)), 2):
            lines[index] = rng.choice(["", lines[index]]) + rng.choice(typed)
        text = "\n".join(lines)
        try:
            expected = ast.dump(ast.parse(text), include_attributes=True)
        except SyntaxError as error:
            with pytest.raises(ReadError) as refusal:
                reader.read(path, {path: text})
            assert refusal.value.line == error.lineno
        else:
            tree = reader.read(path, {path: text}).sources[path].tree
            assert ast.dump(tree, include_attributes=True) == expected
