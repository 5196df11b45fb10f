"""Spans as a collector on loopback receives them."""

import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from tests.command import edgewise
from tests.runtime.random_graphs import IMPORTS
from tests.services.cluster import eventually

pytestmark = pytest.mark.timeout(600)

KEY = "sk-telemetry-0123456789"
GRAPH = """
import operator, os
from typing import Annotated, TypedDict

class State(TypedDict, total=False):
    ask: bool
    fail: bool
    log: Annotated[list, operator.add]

def plan(state):
    if state.get("fail"):
        raise ValueError("bad key " + os.environ["MODEL_KEY"])

def work(i):
    return {"log": ["private"]}

def check(state):
    if state.get("ask"):
        interrupt("Go on?")

def finish(state):
    pass

inner = StateGraph(State).add_node(check).add_edge(START, "check").compile()
builder = StateGraph(State).add_node(plan).add_node(work).add_node("review", inner).add_node(finish)
builder.add_edge(START, "plan").add_edge("work", "review").add_edge(["plan", "review"], "finish")
builder.add_conditional_edges("plan", lambda state: [Send("work", i) for i in range(2)])
graph = builder.compile()
"""
EDGES = {
    ("run", "direct", "plan:1"),
    ("plan:1", "send", "work:2:0"),
    ("plan:1", "send", "work:2:1"),
    ("work:2:0", "direct", "review:3"),
    ("work:2:1", "direct", "review:3"),
    ("review:3", "direct", "review:3|check:1"),
    ("plan:1", "join", "finish:4"),
    ("review:3", "join", "finish:4"),
}


def attributes(item):
    return {a.key: getattr(a.value, a.value.WhichOneof("value")) for a in item.attributes}


class Collector(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Receiver)
        self.spans, self.services, self.received = [], set(), b""
        self.variables = {
            "OTEL_EXPORTER_OTLP_ENDPOINT": f"http://127.0.0.1:{self.server_port}",
            "OTEL_SERVICE_NAME": "desk",
            "MODEL_KEY": KEY,
        }

    def named(self, name):
        return [span for span in self.spans if span.name == name]

    def edges(self):
        tasks = {span.span_id: attributes(span).get("edgewise.task", "run") for span in self.spans}
        return {
            (tasks.get(link.span_id), attributes(link)["edgewise.edge.kind"], tasks[span.span_id])
            for span in self.spans
            for link in span.links
        }


class Receiver(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.received += body
        for source in ExportTraceServiceRequest.FromString(body).resource_spans:
            self.server.services.add(attributes(source.resource)["service.name"])
            self.server.spans += [span for scope in source.scope_spans for span in scope.spans]
        self.send_response(200)
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def collector():
    with Collector() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def script(folder, code, variables):
    (folder / "script.py").write_text(IMPORTS["edgewise"] + GRAPH + code)
    command = [sys.executable, folder / "script.py"]
    done = subprocess.run(command, env=os.environ | variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done


@pytest.mark.parametrize("call", ["graph.invoke({})", "asyncio.run(graph.ainvoke({}))"])
def test_a_library_run_has_a_span_for_each_task_and_a_link_for_each_edge(collector, tmp_path, call):
    script(tmp_path, f"import asyncio\n{call}", collector.variables)

    assert collector.edges() == EDGES and len(collector.spans) == 7
    [run], [review], [check] = (
        [span for span in collector.spans if not span.parent_span_id],
        *map(collector.named, ("review", "review::check")),
    )
    assert (review.parent_span_id, check.parent_span_id) == (run.span_id, review.span_id)
    assert collector.services == {"desk"} and b"private" not in collector.received


def test_a_run_nests_below_its_callers_span_and_a_nodes_spans_below_its_own(collector, tmp_path):
    code = """
from opentelemetry.sdk.trace import TracerProvider
own = TracerProvider().get_tracer("app")
async def call_model(state):
    with own.start_as_current_span("model") as span:
        print(f"{span.parent.span_id:016x}")
with own.start_as_current_span("request") as span:
    print(f"{span.context.span_id:016x}")
    StateGraph(State).add_node(call_model).add_edge(START, "call_model").compile().invoke({})
"""
    request, above_model = script(tmp_path, code, collector.variables).stdout.split()
    task, run = collector.spans
    assert (run.parent_span_id.hex(), task.span_id.hex()) == (request, above_model)


@pytest.mark.parametrize("dialect", IMPORTS)
def test_links_reach_across_a_resume_on_either_engine(collector, tmp_path, dialect):
    (tmp_path / "flow.py").write_text(IMPORTS[dialect] + GRAPH)
    place = {"cwd": tmp_path, "env": os.environ | collector.variables}
    edgewise("run", "flow.py", "--input", '{"ask": true}', **place)
    assert attributes(collector.named("review::check")[0])["edgewise.status"] == "paused"
    edgewise("resume", "last", "--answer", "true", **place)
    assert collector.edges() == EDGES

    edgewise("run", "flow.py", "--input", '{"fail": true}', **place)
    assert collector.named("plan")[-1].status.message == "bad key «MODEL_KEY»"
    assert KEY.encode() not in collector.received


def test_the_workers_of_a_run_on_temporal_make_one_trace(collector, project):
    made = project(IMPORTS["edgewise"] + GRAPH, workers=0)
    made.environment |= collector.variables
    made.worker("left"), made.worker("right")
    made.run({})

    eventually(lambda: len(collector.spans) == 7)
    assert collector.edges() == EDGES and len({span.trace_id for span in collector.spans}) == 1
    assert attributes(collector.named("plan")[0])["edgewise.worker"] in ("left", "right")


@pytest.mark.parametrize("switch", ["", "OTEL_SDK_DISABLED=true", "OTEL_TRACES_EXPORTER=none"])
def test_nothing_is_loaded_or_sent_unless_it_is_asked_for(collector, tmp_path, switch):
    variables = collector.variables | dict([switch.split("=")]) if switch else {}
    code = "import sys\ngraph.invoke({})\nassert 'opentelemetry' not in sys.modules"
    script(tmp_path, code, variables)
    assert collector.spans == []


def test_without_the_packages_the_run_goes_on_and_says_what_to_install(collector, tmp_path):
    code = "import sys\nsys.modules['opentelemetry'] = None\nprint(graph.invoke({}))"
    done = script(tmp_path, code, collector.variables)
    assert "private" in done.stdout
    assert "pip install opentelemetry-sdk opentelemetry-exporter-otlp-proto-http" in done.stderr
