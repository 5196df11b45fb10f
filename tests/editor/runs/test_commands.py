"""The commands about runs, as a user types them."""

import json
import os
import signal
import subprocess
import sys
import time
import venv

import pytest

from edgewise.trace.store import RunStore
from edgewise_editor.cli import main
from tests.editor.runs.lab import IMPORTS, WAIT, write_lab

PLAIN = '{"mode": "plain"}'
posix = pytest.mark.skipif(sys.platform == "win32", reason="uses signals")


@pytest.fixture
def root(tmp_path, monkeypatch):
    root = tmp_path / "my 项目"
    root.mkdir()
    write_lab(root, "edgewise")
    monkeypatch.chdir(root)
    return root


@pytest.fixture
def cli(root, capsys):
    def run(*arguments):
        with pytest.raises(SystemExit) as exit:
            main(list(map(str, arguments)))
        out, err = capsys.readouterr()
        code = exit.value.code
        return (1, out, err + code) if isinstance(code, str) else (code, out, err)

    return run


def test_run_prints_only_the_state_on_stdout_and_the_history_commands_read_it(cli, root):
    (root / "in.json").write_bytes(b'\xef\xbb\xbf{\r\n\t"mode": "\xe4\xb8\xad"\r\n}')

    code, out, err = cli("run", "lab.py", "--input", "@in.json")

    assert (code, json.loads(out)["mode"]) == (0, "中")
    assert "sorting 中\n" in err
    assert "sort -> small [small]\n" in err
    trace = json.loads(cli("trace", "last", "--format", "json")[1])
    assert (trace["status"], len(trace["edges"])) == ("done", 7)
    routed = trace["edges"][2]
    assert (routed["step"], routed["kind"], routed["label"]) == (1, "route", "small")
    assert (routed["router"], routed["untaken"]) == ("by_size", ["large"])
    assert routed["update"]["size"] == routed["state"]["size"] == "small"
    assert (
        json.loads(cli("runs", "--search", "中", "--format", "json")[1])["runs"][0]["id"]
        == trace["run"]
    )
    assert cli("runs", "--search", "other")[1] == "No runs.\n"
    assert cli("runs", "--delete", "last")[0] == 0
    assert "No runs are stored" in cli("trace", "last")[2]


def test_a_paused_run_is_answered_then_compared_and_counted(cli, root):
    cli("run", "lab.py", "--input", PLAIN)
    code, out, _ = cli("run", "lab.py", "--input", '{"mode": "ask"}')
    assert (code, json.loads(out)["__interrupt__"][0]["value"]) == (3, "Send it?")
    assert cli("resume", "last")[0] == 3
    assert cli("resume", "last", "--answer", "no")[0] == 2

    code, out, _ = cli("resume", "last", "--answer", '"no"')

    assert (code, json.loads(out)["verdict"]) == (0, "polished")
    assert "waits for no answer" in cli("resume", "last", "--answer", '"no"')[2]
    diff = json.loads(cli("diff", "1", "2", "--format", "json")[1])
    assert (diff["shared"], [side["label"] for side in diff["parting"].values()]) == (
        5,
        ["yes", "no"],
    )
    assert {"path": "verdict", "a": "yes", "b": "polished"} in diff["changes"]
    coverage = json.loads(cli("coverage", "lab.py", "--format", "json")[1])
    assert {edge["target"] for edge in coverage["missed"]} == {"large", "work"}
    assert cli("coverage", "lab.py", "--fail-under", "90")[0] == 1


def test_cases_are_checked_and_a_crash_does_not_end_the_batch(cli, root):
    cases = [
        {"input": {"mode": "ask"}, "answers": ["no"], "expect": {"verdict": "polished"}},
        {"input": {"mode": "crash"}},
        {"name": "wrong", "input": {"mode": "a"}, "expect": {"size": "large"}, "path": ["sort"]},
        {"input": {"mode": "ask"}},
    ]
    (root / "cases.jsonl").write_text("\r\n\r\n".join(map(json.dumps, cases)), "utf-8-sig")

    code, out, err = cli("run", "lab.py", "--cases", "cases.jsonl")

    assert code == 1
    assert [case["passed"] for case in json.loads(out)["cases"]] == [True, False, False, False]
    assert "exited with code 7" in err
    assert 'cases.jsonl:5: wrong: size: expected "large", got "small"' in err
    assert "got sort -> note -> small -> review" in err
    assert '"answers" has no more' in err


@pytest.mark.parametrize(
    ("arguments", "code", "said"),
    [
        (["run", "gone.py"], 1, "gone.py does not exist"),
        (["run", "lab.py", "--input", '{"a": }'], 2, "column 7"),
        (["run", "lab.py", "--input", "[1]"], 2, "must be an object"),
        (["run", "lab.py", "--input", "@gone.json"], 2, "gone.json"),
        (["run", "lab.py", "--input", '{"mdoe": 1}'], 1, '"mode"'),
        (["run", "lab.py", "--python", "no/python"], 1, "no/python, which does not exist"),
        (["run", "lab.py", "--cases", "lab.py"], 2, "line 1, column 1"),
        (["run", "lab.py", "--cases", "gone.jsonl"], 2, "gone.jsonl"),
        (["run", "edgewise.toml"], 1, "has no graph"),
        (["resume", "last"], 1, "No runs are stored"),
    ],
)
def test_bad_input_gets_one_message(cli, arguments, code, said):
    status, out, err = cli(*arguments)

    assert (status, out) == (code, "")
    assert said in " ".join(err.replace("│", " ").split())
    assert "Traceback" not in err


def test_the_projects_own_environment_runs_the_graph_without_having_edgewise(cli, root):
    venv.create(root / ".venv", symlinks=sys.platform != "win32")
    module = root / "lab.py"
    module.write_text(module.read_text() + "print(sys.prefix)")

    code, _, err = cli("run", "lab.py", "--input", PLAIN)
    assert (code, str(root / ".venv") in err) == (0, True)

    module.write_text(IMPORTS["langgraph"])
    code, _, err = cli("run", "lab.py")
    assert code == 1
    assert "uv pip install --python" in err
    assert " langgraph\n" in err


def test_a_manifest_names_the_graph_and_its_variables(cli, root):
    (root / "edgewise.toml").unlink()
    (root / "src").mkdir()
    (root / "lab.py").rename(root / "src/agent.py")
    (root / ".env").rename(root / "other.env")
    manifest = {
        "graphs": {"inner": "./src/agent.py:review", "all": "agent:graph"},
        "env": "other.env",
    }
    (root / "langgraph.json").write_text(json.dumps(manifest))

    assert "langgraph.json:inner" in cli("run", "langgraph.json")[2]
    out = cli("run", "langgraph.json:all", "--input", '{"mode": "keep"}')[1]
    assert json.loads(out)["log"][-1] == "«LAB_API_KEY»"


def test_the_modules_own_store_is_never_written(cli, root):
    module = root / "lab.py"
    own = (
        'from edgewise import SqliteSaver\ngraph = builder.compile(SqliteSaver("production.db"))\n'
    )
    trial = 'graph.invoke({"mode": "plain"}, {"configurable": {"thread_id": "t"}})'
    module.write_text(module.read_text() + own + trial)

    assert cli("run", "lab.py", "--input", PLAIN)[0] == 0

    with RunStore.open(root / "production.db") as production:
        assert production.runs() == []


@posix
@pytest.mark.parametrize(("sent", "status"), [("SIGKILL", "crashed"), ("SIGINT", "stopped")])
def test_the_child_ends_with_its_parent_and_the_run_can_be_resumed(cli, root, sent, status):
    (root / "hang").touch()
    os.mkfifo(root / "fifo")
    command = [
        sys.executable,
        "-m",
        "edgewise_editor",
        "run",
        "lab.py",
        "--input",
        '{"mode": "hang"}',
    ]
    # A shell that runs the tests in the background has them ignore SIGINT.
    heed = {"preexec_fn": lambda: signal.signal(signal.SIGINT, signal.default_int_handler)}
    with subprocess.Popen(command, stderr=subprocess.PIPE, encoding="utf-8", **heed) as parent:
        with open(root / "fifo") as held_by_a_grandchild:
            next(line for line in parent.stderr if line.startswith("hanging"))
            os.kill(parent.pid, getattr(signal, sent))
            assert held_by_a_grandchild.read() == ""
        parent.communicate()

    deadline = time.monotonic() + WAIT
    while status not in cli("runs")[1]:
        assert time.monotonic() < deadline
        time.sleep(0.01)
    (root / "hang").unlink()
    code, out, _ = cli("resume", "last")
    assert (code, json.loads(out)["log"]) == (0, ["sort", "note", "small ('new',)"])
    assert (root / "calls.txt").read_text().split().count("sort") == 1


@pytest.mark.parametrize("engine", IMPORTS)
def test_plain_text_for_a_secret_key_is_neither_printed_nor_stored(root, cli, engine):
    (root / "login.py").write_text(f"""{IMPORTS[engine]}
from pydantic import BaseModel, SecretStr

class State(BaseModel):
    password: SecretStr
    pin: SecretStr | None = None
    header: str = ""

def sign(state):
    return {{"pin": "9q7x"[::-1], "header": "Basic " + state.password.get_secret_value()}}

graph = StateGraph(State).add_node(sign).add_edge(START, "sign").compile()
""")
    code, out, err = cli("run", "login.py", "--input", '{"password": "open-sesame"}')

    assert (code, json.loads(out)["header"]) == (0, "Basic «withheld secret»")
    stored = b"".join(
        file.read_bytes() for file in root.glob(".edgewise/runs.db*") if file.is_file()
    )
    for secret in ("open-sesame", "x7q9"):
        assert secret not in out + err + stored.decode("latin-1")


def test_a_trace_names_models_rules_instances_and_failovers(root, cli):
    (root / "noted.py").write_text("""
from typing import TypedDict
from edgewise import START, StateGraph, note

def work(state):
    note("match", {"rule": "keyword", "picked": "work", "reason": "invoice"})
    note("model", {"model": "small", "version": 2, "tokens": 40, "prompt": [], "answer": "a\\nb"})
    left = [{"instance": "http://one/mcp", "reason": "it cannot be reached"}]
    note("tool", {"server": "w", "tool": "add", "instance": "http://two/mcp", "failovers": left})

State = TypedDict("State", {"n": int})
graph = StateGraph(State).add_node(work).add_edge(START, "work").compile()
""")
    cli("run", "noted.py")

    assert [line.strip() for line in cli("trace")[1].splitlines()[2:]] == [
        "1  work: rule keyword, picked work, reason invoice",
        '1  work: model small, version 2, tokens 40, answer "a\\nb"',
        "1  work: tool add, server w, instance http://two/mcp",
        "failover from http://one/mcp: it cannot be reached",
    ]


@pytest.mark.parametrize("engine", IMPORTS)
def test_a_run_resumed_after_a_fix_keeps_both_versions_of_its_code(cli, root, engine):
    module = write_lab(root, engine)
    broken = module.read_text()
    assert cli("run", "lab.py", "--input", '{"mode": "fail"}')[0] == 1
    assert cli("resume", "last")[0] == 1
    module.write_text(broken.replace('== "fail"', '== "mended"'))
    assert cli("resume", "last")[0] == 0

    lines = [line.strip() for line in cli("trace")[1].splitlines()]
    assert lines[lines.index("Resumed with changed code.") + 1] == "2  small -> review"
    with RunStore.in_project(root) as store:
        assert store.source("last") == module.read_text()
        assert [code.source for code in store.earlier_code(store.log("last"))] == [broken]


def test_the_runs_of_a_renamed_project_are_still_those_of_its_module(cli, root, monkeypatch):
    cli("run", "lab.py", "--input", PLAIN)
    monkeypatch.chdir(root.parent)
    monkeypatch.chdir(root.rename(root.with_name("renamed")))
    cli("run", "lab.py", "--input", PLAIN)
    assert "crossed in 2 runs" in cli("coverage", "lab.py")[1]


@posix
def test_a_read_only_store_is_traced_and_left_as_it_is(cli, root):
    cli("run", "lab.py", "--input", '{"mode": "ask"}')
    folder = root / ".edgewise"
    before = sorted(folder.iterdir())
    for path in (*before, folder):
        path.chmod(0o500)
    bound = ["setpriv", "--bounding-set=-dac_override"] if os.getuid() == 0 else []

    def edgewise(*arguments):
        command = [*bound, sys.executable, "-m", "edgewise_editor", *arguments]
        return subprocess.run(command, capture_output=True, text=True)

    traced, resumed = edgewise("trace"), edgewise("resume", "last", "--answer", '"yes"')
    for path in (*before, folder):
        path.chmod(0o700)
    assert "sort -> small [small]" in traced.stdout
    assert (resumed.returncode, "Cannot use the run store" in resumed.stderr) == (1, True)
    assert sorted(folder.iterdir()) == before


OPENING = """
import asyncio
from contextlib import asynccontextmanager

@asynccontextmanager
async def opening():
    task = asyncio.current_task()
    yield graph
    await asyncio.sleep(0)
    print("closed by its own task:", task is asyncio.current_task())
"""


def test_what_a_factory_opened_is_closed_after_a_run_and_after_tests(cli, root):
    with (root / "lab.py").open("a") as module:
        module.write(OPENING)
    assert "closed by its own task: True" in cli("run", "lab.py:opening", "--input", PLAIN)[2]
    (root / "test_it.py").write_text(
        "from edgewise.testing import GraphUnderTest\n"
        "def test_it(): assert GraphUnderTest('lab.py', 'opening').nodes\n"
    )
    command = [sys.executable, "-m", "edgewise_editor", "test"]
    alone = os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    tested = subprocess.run(command, capture_output=True, text=True, env=alone)
    assert ("closed by its own task: True" in tested.stdout, tested.stderr) == (True, "")


GROWING = """
from typing import TypedDict
from edgewise import END, START, StateGraph
builder = StateGraph(TypedDict("State", {"text": str})).add_edge(START, "add")
builder.add_node("add", lambda s: {"text": s.get("text", "") + "x" * 1000})
builder.add_conditional_edges("add", lambda s: "add" if len(s["text"]) < 160_000 else END)
"""


def test_a_trace_leaves_out_updates_that_repeat_a_growing_value_unless_asked(cli, root):
    (root / "growing.py").write_text(GROWING)
    cli("run", "growing.py")
    _, out, err = cli("trace", "--format", "json")
    assert "update" not in json.loads(out)["edges"][-1]
    assert "The update on each edge is left out" in err
    last = json.loads(cli("trace", "--format", "json", "--state")[1])["edges"][-1]
    assert last["update"] == last["state"] == {"text": "x" * 160_000}


@pytest.mark.parametrize("engine", IMPORTS)
def test_subgraphs_that_double_at_each_level_are_refused(cli, root, engine):
    lines = [
        IMPORTS[engine],
        "g0 = StateGraph(dict).add_node('x', lambda s: s).add_edge(START, 'x')",
    ]
    for n in range(30):
        lines += [f"g{n} = g{n}.compile()", f"g{n + 1} = StateGraph(dict).add_edge(START, 'x')"]
        lines += [f"g{n + 1}.add_node('x', g{n}).add_node('y', g{n})"]
    (root / "nested.py").write_text("\n".join(lines))
    code, _, err = cli("run", "nested.py")
    assert (code, "over 200,000 nodes" in err) == (1, True)
