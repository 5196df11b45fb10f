"""A Temporal dev server, PostgreSQL and workers on loopback, and the command line against them."""

import json
import os
import pwd
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

import psycopg
from platformdirs import site_cache_path

from edgewise.trace.store import RunStore
from tests.services.programs import CACHE, free_port, install, running

PASSWORD = "open-sesame-4711"
EDGEWISE = [sys.executable, "-m", "edgewise_editor"]


def eventually(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "It did not happen in time."
        time.sleep(0.05)
    return value


class Temporal:
    """With `durable`, what it knows outlasts `restart`."""

    def __init__(self, folder, durable=False):
        self._program = install("temporalio-cli", "temporal")
        self._log = folder / "temporal.log"
        port = free_port()
        self.address = f"127.0.0.1:{port}"
        self._command = [self._program, "server", "start-dev", "--headless"]
        self._command += ["--ip", "127.0.0.1", "--port", port]
        self._command += ["--db-filename", folder / "temporal.db"] * durable
        self._stack = ExitStack()

    def __enter__(self):
        self._process = self._stack.enter_context(running(self._command, self._is_up, self._log))
        return self

    def __exit__(self, *_):
        self._stack.close()

    def restart(self):
        self._process.kill()
        self._stack.close()
        self.__enter__()

    def ask(self, *arguments):
        command = [self._program, *arguments, "--address", self.address]
        return subprocess.run(command, capture_output=True, text=True)

    def _is_up(self):
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", int(self.address.rpartition(":")[2]))):
                return False
        return self.ask("operator", "namespace", "describe", "-n", "default").returncode == 0


@contextmanager
def postgres():
    """The URL of an empty database that asks for a password."""
    # PostgreSQL refuses to run as root, and no other user can reach root's own cache.
    is_root = os.geteuid() == 0
    cache = site_cache_path("edgewise") / "services" if is_root else CACHE
    prefix = install("postgresql", "postgres", cache).parents[1]
    with tempfile.TemporaryDirectory(prefix="edgewise-postgres-") as name:
        folder, user = Path(name), {}
        (folder / "password").write_text(PASSWORD)
        if is_root:
            nobody = pwd.getpwnam("nobody")
            user = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
            os.chown(folder, nobody.pw_uid, nobody.pw_gid)
        data, port = folder / "data", free_port()
        setup = [prefix / "bin/initdb", "-D", data, "-U", "edgewise", "-A", "scram-sha-256"]
        setup += ["--pwfile", folder / "password", "--no-sync", "--no-locale", "-E", "UTF8"]
        subprocess.run(setup, check=True, stdout=subprocess.DEVNULL, cwd=folder, **user)
        url = f"postgresql://edgewise:{PASSWORD}@127.0.0.1:{port}/postgres"
        serve = [prefix / "bin/postgres", "-D", data, "-h", "127.0.0.1", "-p", port, "-k", folder]
        with running(serve, lambda: _answers(url), folder / "log", cwd=folder, **user):
            yield url


def _answers(url):
    try:
        psycopg.connect(url).close()
    except psycopg.OperationalError:
        return False
    return True


@dataclass
class Worker:
    process: subprocess.Popen
    log: Path


class Project:
    """A folder with one module. Leaving the block ends the processes that it has started."""

    def __init__(self, folder, source, temporal, store, name="flow.py"):
        folder.mkdir(exist_ok=True)
        self.folder, self.module, self.url = folder, folder / name, store
        self.module.write_text(source, encoding="utf-8")
        self.site = ["--temporal", temporal.address, "--store", store]
        self.environment = dict(os.environ)
        self._stack = ExitStack()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._stack.close()

    def worker(self, name, *options):
        log = self.folder / f"{name}.log"
        command = [*EDGEWISE, "worker", self.module, *self.site, "--name", name, *options]
        started = running(command, lambda: "is ready" in log.read_text(), log, env=self.environment)
        return Worker(self._stack.enter_context(started), log)

    def start(self, *arguments):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        command = [*EDGEWISE, *map(str, arguments)]
        process = subprocess.Popen(command, cwd=self.folder, env=self.environment, **pipes)
        self._stack.enter_context(process)
        self._stack.callback(process.kill)
        return process

    def start_run(self, input, *options):
        (self.folder / "input.json").write_text(json.dumps(input))
        return self.start("run", self.module, "--input", "@input.json", *self.site, *options)

    def run(self, input, *options, status=0):
        return outcome(self.start_run(input, *options), status)

    def command(self, *arguments, status=0):
        return outcome(self.start(*arguments, "--store", self.url), status)

    def log(self):
        """That of the newest run of this module, if there is one."""
        store = self._stack.enter_context(RunStore.at(self.folder, self.url))
        runs = eventually(lambda: store.runs(module=str(self.module), limit=1))
        return store.log(runs[0].number)


@dataclass
class Outcome:
    stdout: str
    stderr: str

    @property
    def json(self):
        return json.loads(self.stdout)


def outcome(process, status=0):
    found = Outcome(*process.communicate())
    assert process.returncode == status, found.stderr[-3000:]
    return found
