"""The LangGraph tests again, on LangGraph 1.0 in an environment that has no Edgewise."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.command import edgewise
from tests.services.programs import CACHE

PACKAGES = ["langgraph==1.0.0", "langgraph-prebuilt==1.0.1", "pytest"]
ROOT = Path(__file__).parents[2]

pytestmark = pytest.mark.timeout(600)


@pytest.fixture(scope="module")
def python():
    folder, uv = CACHE / "langgraph-1.0", [sys.executable, "-m", "uv"]
    subprocess.run(
        [*uv, "venv", "--allow-existing", "--python", sys.executable, folder], check=True
    )
    subprocess.run([*uv, "pip", "install", "--python", folder, *PACKAGES], check=True)
    return folder


def test_wrapped_runs_equal_plain_ones(python):
    files = [f"tests/runtime/host/test_{name}.py" for name in ("langgraph", "random_graphs")]

    result = edgewise("test", "--python", python, *files, cwd=ROOT)

    assert result.returncode == 0, result.stdout + result.stderr


def test_run_control_and_edge_coverage_work(python):
    folder = "tests/editor/runs"
    command = [sys.executable, "-m", "pytest", folder, "-k", "langgraph and not random"]
    env = os.environ | {"LANGGRAPH_PYTHON": str(python)}

    result = subprocess.run(command, cwd=ROOT, env=env, capture_output=True, encoding="utf-8")

    assert result.returncode == 0, result.stdout + result.stderr
