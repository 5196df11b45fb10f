"""A loopback server that speaks OpenAI's chat protocol and answers from a script."""

import json
import sys
import threading
from collections import deque
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

KEY = "sk-test-0123456789abcdef"


@dataclass
class Reply:
    """`calls` are (tool, arguments) pairs. With `finish=None` the stream just stops."""

    text: str = ""
    calls: tuple = ()
    finish: str | None = "stop"
    status: int = 200
    stall: bool = False
    content_type: str = "text/event-stream"


@dataclass
class Request:
    path: str
    headers: dict
    body: dict = field(default_factory=dict)

    @property
    def prompt(self):
        return self.body["messages"][-1]["content"]


class ModelServer(ThreadingHTTPServer):
    """Gives the queued replies in order, then those of `respond(request)`.

    A reply is a `Reply`, a text, or any other value, which is sent as JSON.
    """

    request_queue_size = 128

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.requests = []
        self.script = deque()
        self.respond = lambda request: Reply("Nothing is scripted.", status=418)
        self.closing = threading.Event()

    def say(self, *replies):
        self.script.extend(replies)

    @property
    def environment(self):
        return {"OPENAI_BASE_URL": self.url, "OPENAI_API_KEY": KEY, "EDGEWISE_MODEL": "scripted"}

    def handle_error(self, request, address):
        # A client may hang up on an answer that it does not like.
        if not isinstance(sys.exception(), ConnectionError):
            super().handle_error(request, address)

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.005,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()


@pytest.fixture
def model(monkeypatch):
    """A running server, which the environment names as the model's endpoint."""
    with ModelServer() as server:
        for name, value in server.environment.items():
            monkeypatch.setenv(name, value)
        yield server


class _Handler(BaseHTTPRequestHandler):
    disable_nagle_algorithm = True

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        headers = {name.lower(): value for name, value in self.headers.items()}
        request = Request(self.path, headers, body)
        self.server.requests.append(request)
        reply = self.server.script.popleft() if self.server.script else self.server.respond(request)
        if not isinstance(reply, Reply):
            reply = Reply(reply if isinstance(reply, str) else json.dumps(reply))
        if self.path != "/v1/chat/completions":
            reply = Reply("No such route", status=404)
        if reply.status != 200:
            self._send(reply.status, "application/json", {"error": {"message": reply.text}})
            return
        self._send(200, reply.content_type)
        events = [f"data: {json.dumps(chunk)}\n\n" for chunk in _chunks(reply, body)]
        self.wfile.write("".join(events).encode())
        if reply.stall:
            self.server.closing.wait()
        elif reply.finish:
            self.wfile.write(b"data: [DONE]\n\n")

    def do_GET(self):
        """Any page is a small JSON document, for graphs that fetch one."""
        self._send(200, "application/json", {"path": self.path})

    def _send(self, status, content_type, document=None):
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        self.send_header("Retry-After-Ms", "1")
        self.end_headers()
        if document:
            self.wfile.write(json.dumps(document).encode())

    def log_message(self, *_):
        pass


def _chunks(reply, body):
    head = {"id": "c", "object": "chat.completion.chunk", "created": 0, "model": body["model"]}

    def chunk(delta, finish=None):
        return head | {"choices": [{"index": 0, "delta": delta, "finish_reason": finish}]}

    yield chunk({"role": "assistant", "content": ""})
    step = max(4, len(reply.text) // 3 + 1)
    for start in range(0, len(reply.text), step):
        yield chunk({"content": reply.text[start : start + step]})
    for index, (name, arguments) in enumerate(reply.calls):
        text = arguments if isinstance(arguments, str) else json.dumps(arguments)
        first = {"id": f"call_{index}", "type": "function"}
        first["function"] = {"name": name, "arguments": text[:3]}
        yield chunk({"tool_calls": [{"index": index, **first}]})
        yield chunk({"tool_calls": [{"index": index, "function": {"arguments": text[3:]}}]})
    if reply.finish and not reply.stall:
        yield chunk({}, "tool_calls" if reply.calls else reply.finish)
        if body.get("stream_options", {}).get("include_usage"):
            usage = {"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 15}
            yield head | {"choices": [], "usage": usage}
