from textwrap import dedent

import pytest

from edgewise.engine.context import CURRENT_TASK
from tests.model_server import model

__all__ = ["model"]


@pytest.fixture
def write_node(tmp_path):
    """Write `nodes/<name>/node.yaml` in a project at `tmp_path`, and return its path."""
    (tmp_path / "edgewise.toml").touch()

    def write(text, name="sample"):
        path = tmp_path / "nodes" / name / "node.yaml"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else dedent(text).lstrip("\n").encode())
        return path

    return write


class Notes:
    id = node = "task"

    def __init__(self):
        self.made = []

    def note(self, kind, data):
        self.made.append((kind, data))

    def of(self, wanted):
        return [data for kind, data in self.made if kind == wanted]


@pytest.fixture
def notes():
    """What the code under test puts in the trace, as if it ran in a task."""
    task = Notes()
    token = CURRENT_TASK.set(task)
    yield task
    CURRENT_TASK.reset(token)
