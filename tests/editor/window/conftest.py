import pytest

from edgewise_editor.examples import copy_example, find_example
from tests.editor.window.user import user, user_of

__all__ = ["user", "user_of"]


@pytest.fixture
def inbox(tmp_path):
    """The module of a copy of the example that has prompt nodes."""
    return copy_example(find_example("extraction"), tmp_path / "extraction").resolve()


@pytest.fixture
def node_file(inbox):
    return inbox.parents[1] / "nodes" / "extract_job" / "node.yaml"
