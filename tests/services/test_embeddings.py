import pytest

from edgewise.tools import find_tools
from tests.tool_projects import project
from tests.tool_server import COMMAND

__all__ = ["project"]


@pytest.mark.timeout(600)
def test_embeddings_find_a_tool_that_shares_no_word_with_the_request(project):
    tools, request = {"w": {"command": COMMAND}}, "should I bring an umbrella"
    assert find_tools(request, root=project(tools=tools)) == []
    [(best, _)] = find_tools(request, limit=1, root=project(tools=tools, find={"embeddings": True}))
    assert best.name == "forecast"
