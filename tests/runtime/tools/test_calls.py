import asyncio
import json
import os
import signal
import subprocess
import sys
from typing import TypedDict

import pytest

from edgewise import START, InMemorySaver, StateGraph
from edgewise.nodes import run_agent
from edgewise.project import ProjectError
from edgewise.tools import (
    CallInDoubt,
    ToolError,
    Unreachable,
    acall_tool,
    call_tool,
    match_tool,
    server_tools,
)
from edgewise.tools.loop import disconnect
from edgewise_editor.cli import main
from tests.model_server import Reply, model
from tests.services.programs import free_port
from tests.tool_projects import eventually
from tests.tool_server import COMMAND

__all__ = ["model"]


def notes_of(work):
    """What `work` adds to the trace when a node does it."""

    class State(TypedDict):
        done: bool

    builder = StateGraph(State).add_node("a", lambda state: {"done": bool(work())})
    graph = builder.add_edge(START, "a").compile(saver := InMemorySaver())
    graph.invoke({}, {"configurable": {"thread_id": "t"}})
    return [note.data.json() for note in saver.store.log("last").notes]


def is_gone(pid):
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return True
    return False


def test_a_command_is_started_once_and_gets_only_the_variables_named(project, monkeypatch):
    root = project(tools={"w": {"command": COMMAND, "env": ["WANTED"]}})
    (root / ".env").write_text("WANTED=yes")
    monkeypatch.setenv("OTHER_KEY", "private")
    pid = call_tool("w", "forecast", {"city": "北京"}, root=root)["pid"]
    again = asyncio.run(acall_tool("w", "forecast", {"city": "Oslo"}, root=root))
    assert again == {"city": "Oslo", "days": 1, "sky": "rain", "pid": pid}
    assert call_tool("w", "variable", {"name": "WANTED"}, root=root) == {"result": "yes"}
    assert call_tool("w", "variable", {"name": "OTHER_KEY"}, root=root) == {"result": "unset"}
    with pytest.raises(ToolError, match=r'no tool "forcast"\. Did you mean "forecast"'):
        call_tool("w", "forcast", root=root)
    with pytest.raises(ToolError, match=r"(?s)w\.add failed.*integer"):
        call_tool("w", "add", {"a": "one", "b": 2}, root=root)
    disconnect()
    assert is_gone(pid)


def test_a_command_that_ended_is_started_again_but_no_call_is_sent_twice(project):
    root = project(tools={"w": {"command": COMMAND}})
    ledger = {"ledger": str(root / "ledger")}
    with pytest.raises(CallInDoubt, match="may have run"):
        call_tool("w", "book", ledger | {"die": True}, root=root)
    pid = call_tool("w", "book", ledger, root=root)["result"]
    os.kill(pid, signal.SIGKILL)
    eventually(lambda: is_gone(pid))
    assert call_tool("w", "book", ledger, root=root)["result"] != pid
    assert (root / "ledger").read_text() == "booked\n" * 3


def test_calls_take_turns_and_move_only_when_that_is_safe(project, http_servers):
    servers = http_servers(3)
    nowhere = f"http://127.0.0.1:{free_port()}/mcp"
    root = project(tools={"w": {"urls": [f"{nowhere}?key=hush", *(s.url for s in servers)]}})
    ledger = {"ledger": str(root / "ledger")}

    [note] = notes_of(lambda: call_tool("w", "book", ledger, root=root))
    assert note["instance"] == servers[0].url
    assert note["failovers"] == [{"instance": nowhere, "reason": "it cannot be reached"}]
    pids = [call_tool("w", "forecast", {"city": ""}, root=root)["pid"] for _ in range(6)]
    assert sorted(pids) == sorted(2 * [server.process.pid for server in servers])

    [note] = notes_of(lambda: call_tool("w", "die_once", {"mark": str(root / "m")}, root=root))
    assert [left["reason"] for left in note["failovers"]] == ["the connection was lost"]
    with pytest.raises(CallInDoubt):
        call_tool("w", "book", ledger | {"die": True}, root=root)
    assert (root / "ledger").read_text() == "booked\n" * 2

    for server in servers:
        server.kill()
    with pytest.raises(Unreachable, match=servers[2].url):
        call_tool("w", "book", ledger, root=root)


def test_tools_reach_an_agent_a_node_and_the_command_line(
    project, http_servers, model, monkeypatch, capsys
):
    [server] = http_servers(1)
    monkeypatch.chdir(root := project(tools={"w": {"urls": [server.url], "timeout": 3}}))

    model.say(Reply(calls=[("add", {"a": 2, "b": 3})]), "five")
    assert run_agent("2 + 3?", server_tools("w"), root=root) == "five"
    assert json.loads(model.requests[-1].prompt) == {"result": 5}

    assert notes_of(lambda: match_tool("will it rain"))[0]["picked"] == "w.forecast"
    assert match_tool("这个环境变量是什么").name == "variable"
    with pytest.raises(ToolError, match="shares a word"):
        match_tool('zebra" OR *')

    def tools(*arguments):
        with pytest.raises(SystemExit) as stopped:
            main(["tools", *arguments])
        assert not stopped.value.code
        return capsys.readouterr().out

    assert json.loads(tools("call", "w", "add", '{"a": 1, "b": 1}')) == {"result": 2}
    assert tools("find", "reserving tables").startswith("w book")
    assert len(json.loads(tools("list", "--format", "json"))["tools"]) == 5

    with pytest.raises(CallInDoubt, match="no answer came in time"):
        call_tool("w", "book", {"ledger": str(root / "ledger"), "seconds": 60})


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"url": "http://127.0.0.1:1"}, r'tools\.w\.url is not a setting\. Did you mean "urls"'),
        ({"urls": "http://127.0.0.1:1"}, "must be a list"),
        ({"urls": ["127.0.0.1:1"]}, "not a web address"),
        ({"urls": ["http://me:hush@127.0.0.1:1"]}, "holds a password"),
        ({"command": ["x"], "service": "y"}, "only one of"),
        ({"command": ["x"], "token_env": "sk-hush"}, "name of a variable"),
        ({"command": ["x"], "env": ["NOT_SET_ANYWHERE"]}, "NOT_SET_ANYWHERE, which is not set"),
        ({}, r"needs urls or a command"),
    ],
)
def test_bad_settings_name_the_cause(project, table, message):
    with pytest.raises(ProjectError, match=message) as raised:
        call_tool("w", "add", root=project(tools={"w": table}))
    assert "hush" not in str(raised.value)


def test_an_unknown_server_or_program_is_named(project):
    root = project(tools={"weather": {"command": ["no-such-program"]}})
    with pytest.raises(ToolError, match='Did you mean "weather"'):
        call_tool("wether", "add", root=root)
    with pytest.raises(Unreachable, match="no-such-program: it cannot be started"):
        call_tool("weather", "add", root=root)


def test_arguments_that_cannot_be_sent_leave_the_server_running(project):
    root = project(tools={"w": {"command": COMMAND}})
    pid = call_tool("w", "forecast", {"city": ""}, root=root)["pid"]
    for city in (object(), "\ud800", b"\xff"):
        with pytest.raises(ToolError, match=r"'city' of w\.forecast is not JSON"):
            call_tool("w", "forecast", {"city": city}, root=root)
    assert call_tool("w", "forecast", {"city": ""}, root=root)["pid"] == pid


def test_a_token_that_no_header_can_carry_is_named(project, monkeypatch):
    monkeypatch.setenv("W_TOKEN", "two\nlines")
    table = {"urls": [f"http://127.0.0.1:{free_port()}/mcp"], "token_env": "W_TOKEN"}
    with pytest.raises(ToolError, match="W_TOKEN holds characters"):
        call_tool("w", "add", root=project(tools={"w": table}))


@pytest.mark.skipif(not hasattr(os, "fork"), reason="forks")
def test_a_forked_process_opens_its_own_connections(project):
    script = """
import multiprocessing
from edgewise.tools import call_tool

def pid():
    return call_tool("w", "forecast", {"city": ""})["pid"]

before = pid()
with multiprocessing.get_context("fork").Pool(1) as pool:
    assert pool.apply_async(pid).get(60) != before == pid()
"""
    root = project(tools={"w": {"command": COMMAND}})
    assert subprocess.run([sys.executable, "-c", script], cwd=root).returncode == 0
