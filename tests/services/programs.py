"""Install real servers from conda-forge, once for each machine, and run them on loopback."""

import shutil
import socket
import subprocess
import time
from contextlib import contextmanager

import pytest
from platformdirs import user_cache_path

CACHE = user_cache_path("edgewise") / "services"


def install(package, program, cache=CACHE):
    """The path of `program`, from the conda-forge `package` (a name, or a name with a version)."""
    prefix = cache / package.partition("=")[0]
    finished = prefix / ".installed"
    if not finished.exists():
        if not shutil.which("micromamba"):
            pytest.fail(f"Install micromamba: these tests use it to get {package}.", pytrace=False)
        shutil.rmtree(prefix, ignore_errors=True)
        command = ["micromamba", "create", "--yes", "--quiet", "--prefix", prefix]
        subprocess.run([*command, "--channel", "conda-forge", package], check=True)
        finished.touch()
    return prefix / "bin" / program


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def running(command, is_ready, log, seconds=60, **options):
    """Start a server, wait until `is_ready()`, and end it after the block. `log` is a path.

    `options` go to `Popen`.
    """
    with log.open("wb") as output:
        process = subprocess.Popen(list(map(str, command)), stdout=output, stderr=output, **options)
    try:
        deadline = time.monotonic() + seconds
        while not is_ready():
            if process.poll() is not None or time.monotonic() > deadline:
                pytest.fail(f"{command[0]} did not start:\n{log.read_text()}", pytrace=False)
            time.sleep(0.05)
        yield process
    finally:
        process.terminate()
        try:
            process.wait(10)
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()
