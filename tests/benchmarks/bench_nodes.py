"""What a prompt node costs beyond the `openai` call that it makes."""

import json
import multiprocessing
import os
import statistics
import tempfile
import time
from pathlib import Path

import openai

from edgewise.nodes import match_router, prompt_node
from edgewise.nodes.spec import load_node
from edgewise_editor.examples import copy_example, find_example
from tests.benchmarks.report import LARGE, against_limit, against_peer, best_of, heading
from tests.model_server import KEY, ModelServer

CALLS = 3000 if LARGE else 300
CHUNKS = 400 if LARGE else 40
JOB = {"company": "Northwind", "title": "Engineer", "location": None, "skills": ["SQL", "Python"]}
PARAGRAPH = "Northwind is hiring a data engineer in Leeds. You know Python and SQL. " * 80


def serve(pipe):
    with ModelServer() as server:
        server.respond = lambda request: server.requests.clear() or JOB
        pipe.send(server.environment)
        pipe.recv()


def paired_times(first, second):
    """The times of each in milliseconds, call by call in turn, so that load hits both alike."""
    times = [], []
    for _ in range(CALLS):
        for work, taken in zip((first, second), times, strict=True):
            started = time.perf_counter()
            work()
            taken.append((time.perf_counter() - started) * 1000)
    return times


def measure(root):
    node = prompt_node("extract_job", root=root)
    file = load_node(root / "nodes/extract_job/node.yaml")
    state = {"text": PARAGRAPH}
    client = openai.OpenAI(base_url=os.environ["OPENAI_BASE_URL"], api_key=KEY)
    form = {"name": "answer", "schema": file.spec.output_schema}
    request = {
        "model": "scripted",
        "messages": file.messages(state),
        "response_format": {"type": "json_schema", "json_schema": form},
        "stream_options": {"include_usage": True},
    }

    def bare():
        stream = client.chat.completions.create(stream=True, **request)
        return "".join(chunk.choices[0].delta.content or "" for chunk in stream if chunk.choices)

    assert node(state)["job"] == json.loads(bare()) == JOB
    ours, theirs = paired_times(lambda: node(state), bare)
    extra = statistics.median(a - b for a, b in zip(ours, theirs, strict=True))
    heading("Prompt nodes")
    work = f"One call with a schema, {len(PARAGRAPH):,} characters"
    against_peer(work, statistics.median(ours), "openai", statistics.median(theirs), "ms")
    against_limit("Our cost beyond the `openai` call", extra, "ms", 2)

    long = {"text": "\n\n".join([PARAGRAPH] * CHUNKS)}
    ours = best_of(lambda: node(long), rounds=3)
    theirs = best_of(lambda: [bare() for _ in range(CHUNKS)], rounds=3)
    against_peer(f"{CHUNKS} chunks, cut and merged", ours * 1e3, "openai alone", theirs * 1e3, "ms")
    route = match_router("text", ["extract_job", "extract_invoice"], root=root)
    against_limit("`match_router` by keyword", best_of(lambda: route(state), 50) * 1e3, "ms")


def main():
    # The server has a process of its own, so that its work is not counted as the client's.
    pipe, far_end = multiprocessing.Pipe()
    server = multiprocessing.Process(target=serve, args=(far_end,), daemon=True)
    server.start()
    os.environ.update(pipe.recv())
    with tempfile.TemporaryDirectory() as folder:
        copy_example(find_example("extraction"), Path(folder))
        measure(Path(folder))
    pipe.send("done")
    server.join()


if __name__ == "__main__":
    main()
