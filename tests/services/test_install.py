"""An installed Edgewise does its main job far from the checkout."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
UV = [sys.executable, "-m", "uv", "--quiet"]

pytestmark = pytest.mark.timeout(600)


def wheel(folder):
    subprocess.run([*UV, "build", "--wheel", "--out-dir", folder, ROOT], check=True)
    return next(folder.glob("*.whl"))


def repository(folder):
    return f"git+{ROOT.as_uri()}"


@pytest.mark.parametrize("source", [wheel, repository])
def test_an_install_starts_runs_and_draws_an_example(tmp_path, source):
    home = tmp_path / "environment"
    subprocess.run([*UV, "venv", "--python", sys.executable, home], check=True)
    install = ["pip", "install", "--python", home, "--constraint", "constraints.txt"]
    subprocess.run([*UV, *install, source(tmp_path)], cwd=ROOT, check=True)
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}

    def edgewise(*arguments, status=0):
        command = [home / "bin/edgewise", *arguments]
        done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True)
        assert done.returncode == status, done.stderr.decode()
        return done.stdout

    edgewise("new", "triage", "demo")
    module = "demo/graphs/triage.py"
    assert edgewise("show", module, "--format", "png").startswith(b"\x89PNG")
    edgewise("export", module, "--to", "langgraph", "-o", "exported.py")
    edgewise("run", module, "--input", "@demo/input.json", status=3)
    tmp_path /= "demo"
    assert json.loads(edgewise("resume", "last", "--answer", '"approve"'))["log"][-1] == "sent"

    tracked = subprocess.check_output(["git", "ls-files", "."], cwd=ROOT / "assets", text=True)
    [packages] = home.glob("lib/*/site-packages")
    assert [name for name in tracked.splitlines() if not (packages / name).exists()] == []
