"""Discovery through a real etcd, the Nacos stand-in and, if NACOS_URL is set, a real Nacos."""

import asyncio
import os
import secrets
from contextlib import ExitStack
from types import SimpleNamespace

import httpx
import pytest

from edgewise.tools import ToolError, call_tool, match_tool
from edgewise.tools.instance import Instance
from edgewise.tools.registries import Offer, nacos, open_registry
from edgewise.tools.settings import RegistryTable
from tests.services import nacos_stand_in
from tests.services.programs import free_port, install, running
from tests.tool_projects import eventually, project, served

__all__ = ["project"]
pytestmark = pytest.mark.timeout(600)

ECHO = '''"""Repeat a greeting, as a parrot does."""
import os
from typing import TypedDict
from edgewise import START, StateGraph

class State(TypedDict, total=False):
    server: int

builder = StateGraph(State).add_node("a", lambda state: {"server": os.getppid()})
graph = builder.add_edge(START, "a").compile()
'''


def etcd(tmp_path):
    url, peer = (f"http://127.0.0.1:{free_port()}" for _ in range(2))
    program, stack = install("etcd", "etcd"), ExitStack()

    def is_ready():
        try:
            return httpx.get(f"{url}/health").is_success
        except httpx.TransportError:
            return False

    def start():
        command = [program, "--data-dir", tmp_path / secrets.token_hex(4)]
        command += ["--listen-client-urls", url, "--advertise-client-urls", url]
        command += ["--listen-peer-urls", peer, "--initial-advertise-peer-urls", peer]
        command += ["--initial-cluster", f"default={peer}"]
        stack.enter_context(running(command, is_ready, tmp_path / "etcd.log"))

    return {"kind": "etcd", "url": url}, start, stack.close


def stand_in(tmp_path):
    server = nacos_stand_in.StandIn(free_port())
    (tmp_path / ".env").write_text(f"NACOS_PASSWORD={nacos_stand_in.PASSWORD}")
    return nacos_table(f"http://127.0.0.1:{server.port}"), server.start, server.stop


def real_nacos(tmp_path):
    return nacos_table(os.environ["NACOS_URL"]), None, None


def nacos_table(url):
    login = {
        "username": os.environ.get("NACOS_USERNAME", "nacos"),
        "password_env": "NACOS_PASSWORD",
    }
    return {"kind": "nacos", "url": url, **login}


@pytest.fixture(params=[etcd, stand_in, *[real_nacos] * ("NACOS_URL" in os.environ)])
def registry(request, tmp_path, project):
    """`start` begins with no data. Each test has a service name of its own."""
    table, start, stop = request.param(tmp_path)
    table |= {"refresh": 0.2, "heartbeat": 0.5}
    root, name = project(registry=table), f"echo_{secrets.token_hex(4)}"
    (root / f"{name}.py").write_text(ECHO)

    def ask(question, **changed):
        async def asking():
            client = open_registry(root, RegistryTable(**table | changed))
            try:
                return await question(client)
            finally:
                await client.close()

        return asyncio.run(asking())

    if start:
        start()
    yield SimpleNamespace(
        name=name,
        root=root,
        kind=table["kind"],
        url=table["url"],
        start=start,
        stop=stop,
        ask=ask,
        serve=lambda: served(root / f"{name}.py"),
        listed=lambda: {i.url for i in ask(lambda client: client.instances(name))},
        call=lambda: call_tool(name, name, root=root)["state"]["server"],
    )
    if stop:
        stop()


def test_instances_that_come_and_go_are_noticed(registry):
    with registry.serve() as first:
        eventually(lambda: registry.listed() == {f"{first.url}/mcp"})
        assert registry.call() == first.pid
        assert match_tool("a parrot", root=registry.root).server.startswith("echo_")
        with registry.serve() as second:
            eventually(lambda: registry.call() == second.pid)
            assert {registry.call(), registry.call()} == {first.pid, second.pid}
            first.terminate()
            assert first.wait() == 0
            assert registry.listed() == {f"{second.url}/mcp"}
            assert {registry.call() for _ in range(4)} == {second.pid}
            second.kill()
            eventually(lambda: not registry.listed(), seconds=60)


def test_the_last_list_serves_while_the_registry_is_down(registry):
    if not registry.stop:
        pytest.skip("This test stops the registry, and did not start this one.")
    with registry.serve() as server:
        assert registry.call() == server.pid
        registry.stop()
        assert "Still trying" in server.stderr.readline()
        assert {registry.call() for _ in range(30)} == {server.pid}
        registry.start()
        eventually(lambda: registry.listed() == {f"{server.url}/mcp"})


def test_every_page_of_services_is_read(registry, monkeypatch):
    monkeypatch.setattr(nacos, "PAGE_SIZE", 2)
    names = [f"{registry.name}{'x' * length}" for length in range(5)]

    async def register(client):
        offers = [Offer(name, f"http://127.0.0.1:{free_port()}/mcp", "", ()) for name in names]
        for offer in offers:
            await client.register(offer)
        return offers

    offers = registry.ask(register)
    eventually(lambda: set(names) <= set(registry.ask(lambda client: client.services())))
    assert registry.ask(lambda client: client.instances(names[0])) == [Instance(offers[0].url)]


def test_a_login_is_used_and_a_wrong_one_is_named(registry, monkeypatch):
    login = {}
    if registry.kind == "etcd":
        monkeypatch.setenv("ROOT_PASSWORD", "right")
        login = {"username": "root", "password_env": "ROOT_PASSWORD"}
        for method, fields in [
            ("user/add", {"name": "root", "password": "right"}),
            ("role/add", {"name": "root"}),
            ("user/grant", {"user": "root", "role": "root"}),
            ("enable", {}),
        ]:
            httpx.post(f"{registry.url}/v3/auth/{method}", json=fields).raise_for_status()
    assert registry.name not in registry.ask(lambda client: client.services(), **login)
    monkeypatch.setenv("WRONG_PASSWORD", "wrong")
    with pytest.raises(ToolError, match="refused access"):
        registry.ask(lambda client: client.services(), **login | {"password_env": "WRONG_PASSWORD"})
