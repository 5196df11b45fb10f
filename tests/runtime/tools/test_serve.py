import json
import os
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from edgewise.deploy.server import Address
from edgewise.errors import GraphError
from edgewise.tools import ToolError, Unreachable, call_tool
from edgewise.trace.store import RunStore
from edgewise_editor.examples import copy_example, find_example
from tests.tool_projects import eventually, served

CRASH = {"input": {"email": "a crash"}}
TOKEN = "a-token-long-enough"
FRAGILE = """
import os, pathlib, time
from typing import TypedDict
from edgewise import START, StateGraph

class State(TypedDict, total=False):
    do: str

def act(state):
    if state["do"] == "exit":
        os._exit(1)
    if state["do"] == "meet":
        pathlib.Path(f"{os.getpid()}.here").touch()
        while len(list(pathlib.Path().glob("*.here"))) < 2:
            time.sleep(0.01)
    return {"do": os.environ["EDGEWISE_TOKEN"]}

graph = StateGraph(State).add_node(act).add_edge(START, "act").compile()
"""
ON_LANGGRAPH = """
import os, time
from typing import TypedDict
from langgraph.graph import START, StateGraph

class State(TypedDict):
    marked: str

def act(state):
    open("began", "w").close()
    while not os.path.exists("go"):
        time.sleep(0.01)
    return {"marked": os.environ["EDGEWISE_PROJECT_VARIABLES"]}

graph = StateGraph(State).add_node(act).add_edge(START, "act").compile()
"""
STRICT = """
import operator
from typing import Annotated
from pydantic import BaseModel
from {package} import START, StateGraph

class State(BaseModel):
    n: int
    log: Annotated[list, operator.add] = []

graph = StateGraph(State).add_node("act", lambda s: {{"n": 6 // s.n}})
graph.add_edge(START, "act")
"""


@pytest.fixture(scope="module")
def triage(tmp_path_factory):
    root = tmp_path_factory.mktemp("served")
    with (
        served(copy_example(find_example("triage"), root)) as process,
        httpx.Client(base_url=process.url, timeout=60) as client,
    ):
        client.root = root
        yield client


def events(response):
    blocks = (block.split("\n") for block in response.text.strip().split("\n\n"))
    return [(name[len("event: ") :], json.loads(data[len("data: ") :])) for name, data in blocks]


def test_a_run_pauses_resumes_and_is_stored(triage):
    paused = triage.post("/run", json=CRASH).json()
    assert (paused["status"], paused["questions"][0]["node"]) == ("paused", "review")
    answer = {"run": paused["run"], "answer": "approve"}
    assert triage.post("/resume", json=answer).json()["state"]["log"][-1] == "sent"
    assert triage.post("/resume", json=answer).status_code == 409
    assert triage.post("/resume", json=answer | {"run": "last"}).status_code == 404
    assert triage.get(f"/runs/{paused['run']}").json()["edges"][-1]["target"] == "__end__"
    with RunStore.in_project(triage.root) as store:
        assert store.run(paused["run"]).status == "done"


def test_a_stream_gives_each_edge_once(triage):
    first = events(triage.post("/stream", json=CRASH))
    assert [name for name, _ in first] == ["started", *["edge"] * 4, "outcome"]
    bug = {"step": 1, "source": "classify", "target": "file_ticket", "kind": "route"}
    assert first[2][1] == bug | {"label": "bug"}
    rest = events(
        triage.post("/resume/stream", json={"run": first[0][1]["run"], "answer": "approve"})
    )
    assert [data["target"] for name, data in rest if name == "edge"] == ["send", "__end__"]


def test_the_graph_is_an_mcp_tool(triage, project):
    root = project(tools={"mail": {"urls": [f"{triage.base_url}/mcp"]}})
    paused = call_tool("mail", "triage", CRASH["input"], root=root)
    done = call_tool(
        "mail", "resume_triage", {"run": paused["run"], "answer": "approve"}, root=root
    )
    assert (paused["status"], done["status"]) == ("paused", "done")
    with pytest.raises(ToolError, match='Did you mean "email"'):
        call_tool("mail", "triage", {"emial": ""}, root=root)


def test_the_api_page_needs_no_other_host(triage):
    assert "://" not in triage.get("/docs").text.replace("window.location.origin", "")
    schema = triage.get("/openapi.json").json()["components"]["schemas"]["Beginning"]
    assert "email" in schema["properties"]["input"]["properties"]


@pytest.mark.parametrize("path", ["/run", "/mcp"])
def test_foreign_and_oversized_requests_are_refused(triage, path):
    def status(**headers):
        return triage.post(path, json=CRASH, headers=headers).status_code

    assert status(Host="other.example") == 421
    assert status(Origin="http://other.example") == status(Origin="http://127.0.0.1:1") == 403
    assert triage.post(path, content=b" " * 4_000_001).status_code == 413
    assert triage.post(path, content=iter([b" " * 1_000_000] * 5)).status_code == 413


def test_a_callers_mistake_is_not_a_fault_of_the_server(triage):
    def post(body, type="application/json", path="/run"):
        return triage.post(path, content=body, headers={"Content-Type": type})

    assert post(b'{"input": {"emial": ""}}').status_code == 422
    assert post(b"\xe9", "text/plain").status_code == 415
    assert post(rb'{"run": "\ud800"}', path="/resume").status_code == 422
    for body in (b'{"input": NaN}', b'{"input": "a password"}'):
        assert (reply := post(body)).status_code == 422
        assert "password" not in reply.text
    halved = post(rb'{"input": {"email": "lottery \ud83d"}}').json()
    assert halved["state"]["email"] == "lottery \ud83d"


def test_an_empty_answer_does_not_replace_answers_by_id(triage):
    paused = triage.post("/run", json=CRASH).json()
    body = {"run": paused["run"], "answers": {paused["questions"][0]["id"]: "approve"}}
    assert triage.post("/resume", json=body | {"answer": "revise"}).status_code == 409
    assert triage.post("/resume", json=body | {"answer": None}).json()["status"] == "done"


def test_a_langgraph_module_is_served_and_its_projects_variables_stay_marked(tmp_path):
    (tmp_path / "langgraph.json").write_text('{"env": {"OPENAI_BASE_URL": "http://127.0.0.1:1"}}')
    (tmp_path / "m.py").write_text(ON_LANGGRAPH)
    env = {name: value for name, value in os.environ.items() if name != "OPENAI_BASE_URL"}
    with served(tmp_path / "m.py", env=env) as process:

        def run():
            return httpx.post(f"{process.url}/run", json={"input": {}, "thread": "t"}, timeout=60)

        with ThreadPoolExecutor() as pool:
            first = pool.submit(run)
            try:
                eventually((tmp_path / "began").exists)
                assert run().status_code == 409
            finally:
                (tmp_path / "go").touch()
        assert first.result().json()["state"] == {"marked": "OPENAI_BASE_URL"}


def test_any_other_address_needs_a_token():
    for options in ({"host": "0.0.0.0"}, {"advertise": "https://graphs.example"}):
        with pytest.raises(GraphError, match="EDGEWISE_TOKEN"):
            Address(**{"host": "127.0.0.1", "port": 0} | options)


def test_a_token_is_asked_for_runs_overlap_and_a_crash_is_survived(project, monkeypatch):
    root = project()
    (root / "fragile.py").write_text(FRAGILE)
    with served(root / "fragile.py", env=os.environ | {"EDGEWISE_TOKEN": TOKEN}) as process:

        def run(do, token=TOKEN):
            headers = {"Authorization": f"Bearer {token}"}
            body = {"input": {"do": do}}
            return httpx.post(f"{process.url}/run", json=body, headers=headers, timeout=60)

        assert run("", token="wrong").status_code == 401
        assert httpx.get(f"{process.url}/docs", auth=("", TOKEN)).status_code == 200
        assert run("exit").status_code == 500
        with ThreadPoolExecutor() as pool:
            replies = list(pool.map(run, ["meet", "meet"]))
        assert [reply.json()["state"] for reply in replies] == [{"do": "«EDGEWISE_TOKEN»"}] * 2

        table = {"urls": [f"{process.url}/mcp"]}
        with pytest.raises(Unreachable, match="token_env"):
            call_tool("s", "fragile", {"do": ""}, root=project(tools={"s": table}))
        monkeypatch.setenv("MY_TOKEN", TOKEN)
        project(tools={"s": table | {"token_env": "MY_TOKEN"}})
        assert call_tool("s", "fragile", {"do": ""}, root=root)["status"] == "done"


@pytest.mark.parametrize("package", ["edgewise", "langgraph.graph"])
def test_input_that_makes_no_state_is_the_callers_fault(tmp_path, package):
    (tmp_path / "strict.py").write_text(STRICT.format(package=package))
    inputs = [{"n": "many"}, {}, {"n": 1, "log": 3}, {"n": 0}, {"n": 2}]
    with served(tmp_path / "strict.py") as process:
        replies = [httpx.post(f"{process.url}/run", json={"input": i}, timeout=60) for i in inputs]
    assert [reply.status_code for reply in replies] == [422, 422, 422, 500, 200]
    assert "valid integer" in replies[0].json()["error"]
    assert replies[1].json()["error"] == "The input lacks n."
