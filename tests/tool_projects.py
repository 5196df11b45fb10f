"""Fixtures for tests of tools: servers, a project that names them, and a served graph."""

import re
import subprocess
import sys
import time
from contextlib import contextmanager

import pytest
import tomlkit

from tests.services.programs import free_port
from tests.tool_server import HttpServer


@pytest.fixture
def project(tmp_path):
    """Writes the settings given, and returns the root. Its connections close after the test."""
    from edgewise.tools.loop import disconnect

    def write(**tables):
        (tmp_path / "edgewise.toml").write_text(tomlkit.dumps(tables))
        return tmp_path

    yield write
    disconnect()


@pytest.fixture
def http_servers():
    servers = []

    def start(number):
        new = [HttpServer(free_port()) for _ in range(number)]
        servers.extend(new)
        return [server.wait() for server in new]

    yield start
    for server in servers:
        server.kill()


@contextmanager
def served(module, *options, env=None):
    """`edgewise serve` on a free loopback port; gives its process, with its `url`."""
    command = [sys.executable, "-m", "edgewise_editor", "serve", module, "--port", "0", *options]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=env) as process:
        try:
            said = ""
            while not (found := re.search(r"Serving \S+ at (\S+)", said)):
                said += (line := process.stderr.readline())
                assert line, said
            process.url = found[1]
            yield process
        finally:
            process.terminate()


def eventually(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)
