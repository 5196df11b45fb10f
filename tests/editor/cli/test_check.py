import json

import pytest

from edgewise_codegen.checks.files import BATCH, check_files, files_to_check
from edgewise_editor.cli import main
from tests.codegen.read.snippets import line_of, write

GOOD = 'g = StateGraph(State).add_node(a).add_edge(START, "a")\n'
BROKEN = GOOD + 'g.add_edge("a", "gone\\x1b")\n'


def check(capsys, *arguments):
    with pytest.raises(SystemExit) as stopped:
        main(["check", *map(str, arguments)])
    return stopped.value.code, capsys.readouterr().out


def test_a_folder_is_searched_for_graphs_and_node_files_but_not_its_environments(tmp_path, capsys):
    broken = write(tmp_path, BROKEN, "graphs/flow.py")
    write(tmp_path, BROKEN, "env/flow.py")
    write(tmp_path, "", "env/pyvenv.cfg")
    write(tmp_path, "g = StateGraph(", "graphs/half.py", prelude="")
    write(tmp_path, "name: ask\nprompt: Hi\nnext: b\n", "nodes/ask/node.yaml", prelude="")

    status, out = check(capsys, tmp_path, "--format", "json")

    assert status == 1
    assert [
        (p["code"], p["severity"], p["path"], p["line"]) for p in json.loads(out)["problems"]
    ] == [
        ("unknown-node", "error", str(broken), line_of(broken, "gone")),
        ("unreadable", "error", str(tmp_path / "graphs/half.py"), 1),
        ("flow-in-yaml", "error", str(tmp_path / "nodes/ask/node.yaml"), 3),
    ]


def test_warnings_alone_do_not_fail(tmp_path, capsys):
    status, out = check(capsys, write(tmp_path, GOOD + "g.add_node(b)"))
    assert (status, out.splitlines()[-1]) == (0, "0 errors, 1 warning.")


def test_a_name_cannot_send_codes_to_the_terminal(tmp_path, capsys):
    assert '"gone\\x1b"' in check(capsys, write(tmp_path, BROKEN))[1]


def test_a_missing_path_or_one_without_a_graph_is_an_error(tmp_path, capsys):
    assert "no such file" in check(capsys, tmp_path / "absent.py")[0]
    assert "no graph" in check(capsys, write(tmp_path, ""))[0]


def test_several_processes_find_what_one_does(tmp_path):
    for number in range(3 * BATCH):
        write(tmp_path, BROKEN, f"flow_{number}.py")
    files = files_to_check([tmp_path])
    problems, graphs = check_files(files, processes=2)

    assert len(problems) == graphs == 3 * BATCH
    assert problems == check_files(files)[0]
