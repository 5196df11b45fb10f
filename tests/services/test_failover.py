from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from edgewise.tools import call_tool
from tests.tool_projects import eventually, http_servers, project

__all__ = ["http_servers", "project"]


@pytest.mark.parametrize("callers", [1, 8])
def test_no_call_fails_when_one_of_three_servers_is_killed(project, http_servers, callers):
    victim, *others = servers = http_servers(3)
    root = project(tools={"w": {"urls": [server.url for server in servers]}})

    def call(number=0):
        if number == 300:
            victim.kill()
        return call_tool("w", "forecast", {"city": str(number)}, root=root)

    with ThreadPoolExecutor(callers) as pool:
        results = list(pool.map(call, range(1000)))
    assert [result["city"] for result in results] == [str(number) for number in range(1000)]
    shares = Counter(result["pid"] for result in results)
    assert 90 <= shares[victim.process.pid] <= 120
    assert all(shares[other.process.pid] > 400 for other in others)

    victim.start().wait()
    eventually(lambda: call()["pid"] == victim.process.pid)
